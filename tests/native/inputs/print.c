/* Output for test programs, one value a line. */
#include <stdio.h>

void print(long value) { printf("%ld\n", value); }
void print_double(double value) { printf("%.2f\n", value); }
