/* Compares the descriptors of two modules, one of whose layouts is named like a function of libm. */

#include <math.h>
#include <stdio.h>

void *left1(void), *left2(void), *left3(void), *right1(void), *right2(void), *right3(void);

int main(int argc, char **argv) {
  printf("%d %d %d %d\n", left1() == right1(), left2() == right2(), left3() == right3(),
         (int)(1000 * exp(argc)));
}
