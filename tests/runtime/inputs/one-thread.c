void allocate(void);

int main(void) { allocate(); }
