#include <stdio.h>
#include <unwind.h>

void fail(long value);

void call_back(long value, void *pinned) {
  fail(value);
  printf("%p was not thrown past\n", pinned);
}

static void destroy(_Unwind_Reason_Code reason, struct _Unwind_Exception *exception) {
  puts("destroyed");
}

void throw_foreign(void) {
  static struct _Unwind_Exception exception = {.exception_class = 1, .exception_cleanup = destroy};
  _Unwind_RaiseException(&exception);
}
