/* The optimiser cannot see through these. */
long identity(long value) { return value; }
void touch(void *memory) { (void)memory; }
