define internal void @linkTHIS(ptr addrspace(1) %box) noinline gc "gc-mlir" personality ptr @__gxx_personality_v0 {
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  %same = call ptr addrspace(1) @shared(ptr addrspace(1) %box)
  invoke void @linkNEXT(ptr addrspace(1) %same) to label %back unwind label %pad
back:
  call void @count()
  %old = load i64, ptr addrspace(1) %field
  %new = add i64 %old, THIS
  store i64 %new, ptr addrspace(1) %field
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup
  store i64 0, ptr addrspace(1) %field
  resume { ptr, i32 } %exception
}
