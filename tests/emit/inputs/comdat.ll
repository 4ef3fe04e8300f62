; An inline function, which each object that uses it defines.
$sum = comdat any

declare void @gc_mlir_collect()

define weak_odr i64 @sum(ptr addrspace(1) %a, ptr addrspace(1) %b) comdat gc "STRATEGY" {
  call void @gc_mlir_collect()
  %a.field = getelementptr i8, ptr addrspace(1) %a, i64 8
  %x = load i64, ptr addrspace(1) %a.field
  call void @gc_mlir_collect()
  %b.field = getelementptr i8, ptr addrspace(1) %b, i64 8
  %y = load i64, ptr addrspace(1) %b.field
  %sum = add i64 %x, %y
  ret i64 %sum
}
