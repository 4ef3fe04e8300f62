define internal void @link700(ptr addrspace(1) %box) {
  ret void
}

define internal void @report(i64 %sum) noinline "gc-leaf-function" {
  %calls = load i64, ptr @calls
  call i32 (ptr, ...) @printf(ptr @0, i64 %sum, i64 %calls)
  ret void
}
