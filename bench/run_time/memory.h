/* Where the C peers get their memory: from malloc, or with -DBOEHM from Boehm's collector. */

#ifdef BOEHM
#include <gc.h>
#define START() GC_INIT()
#define ALLOCATE(size) GC_MALLOC(size)
#define MUST_FREE 0
#else
#define START() ((void)0)
#define ALLOCATE(size) malloc(size)
#define MUST_FREE 1
#endif

#include <stdlib.h>
