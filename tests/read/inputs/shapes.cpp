// Exceptions, virtual calls, static members, atomics, vectors, an alias and inline assembly.
extern "C" int printf(const char *, ...);

struct Shape {
  static int made;
  Shape() { __atomic_fetch_add(&made, 1, __ATOMIC_ACQ_REL); }
  virtual int area() const { throw 7; }
};
int Shape::made;

struct Square : Shape {
  int side = 3;
  int area() const override { return side * side; }
};

using Four = int __attribute__((vector_size(16)));

extern "C" __attribute__((noinline)) int measure(const Shape *shape) {
  try {
    return shape->area();
  } catch (int code) {
    asm("negl %0" : "+r"(code));
    return code;
  }
}
extern "C" int gauge(const Shape *) __attribute__((alias("measure")));

int main() {
  Shape plain;
  Square square;
  Four sums = Four{measure(&plain), gauge(&square), Shape::made, 0} * 2;
  printf("%d %d %d\n", sums[0], sums[1], sums[2]);
}
