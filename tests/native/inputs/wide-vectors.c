#pragma GCC target("avx")

typedef long four __attribute__((vector_size(32)));

__attribute__((target("avx"))) four reverse_lanes(four lanes) {
  return (four){lanes[3], lanes[2], lanes[1], lanes[0]};
}
