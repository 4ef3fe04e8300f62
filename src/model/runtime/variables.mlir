// The variables that descriptors, constant objects and tables of roots become. Each is given its contents.

llvm.mlir.global internal constant @internal() {alignment = 8} : i8 {
  %nothing = llvm.mlir.zero : i8
  llvm.return %nothing : i8
}

llvm.mlir.global external constant @exported() {alignment = 8} : i8 {
  %nothing = llvm.mlir.zero : i8
  llvm.return %nothing : i8
}

llvm.mlir.global weak_odr constant @merged() {alignment = 8} : i8 {
  %nothing = llvm.mlir.zero : i8
  llvm.return %nothing : i8
}

// It has no size, so that no optimiser takes its fields to lie outside it.
llvm.mlir.global external @declared() {alignment = 8} : !llvm.array<0 x i64>

llvm.mlir.global internal @runs() {alignment = 8, section = "gc_mlir_root_runs"} : i8 {
  %nothing = llvm.mlir.zero : i8
  llvm.return %nothing : i8
}
