// A pad keeps its type unless the function relocates on an unwind edge. Only a function that needs
// the exception as well has its personality wrapped.
//
// RUN: gc-mlir-opt %s --emit=llvm | FileCheck %s
// RUN: sed '/^!exception/ s/(ptr, i32)/(i64)/' %s | status 1 gc-mlir-opt --gc-lower 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ODD

// ODD: cannot lower an exception of type !llvm.struct<(i64)>
!exception = !llvm.struct<(ptr, i32)>
llvm.func @unwinder(...) -> i32
func.func private @work() -> (i64, i64, i64, i64)

// CHECK-LABEL: @pending() {{.*}} personality ptr @unwinder
// CHECK-NEXT: invoke { i64, i64, i64, i64 } @work()
// CHECK: landingpad { ptr, i32 }
// CHECK: resume
func.func @pending() attributes {personality = @unwinder} {
  %t = gc.invoke @work() pending to ^done unwind ^pad : () -> (i64, i64, i64, i64)
^done:
  return
^pad:
  %u, %exception = gc.landingpad %t cleanup : !exception
  llvm.resume %exception : !exception
}

// CHECK-LABEL: @relocates({{.*}} personality ptr @unwinder
// CHECK: invoke token {{.*}} ptr sret({ i64, i64, i64, i64 }) %[[SLOT:[0-9]*]],
// CHECK: load { i64, i64, i64, i64 }, ptr %[[SLOT]]
// CHECK: %[[PAD:.*]] = landingpad token
// CHECK: gc.relocate.p1(token %[[PAD]], i32 0, i32 0)
func.func @relocates(%object: !gc.ref) -> i64 attributes {personality = @unwinder} {
  %t = gc.invoke @work() live(%object : !gc.ref) to ^done unwind ^pad : () -> (i64, i64, i64, i64)
^done:
  %numbers:4 = gc.result %t : i64, i64, i64, i64
  return %numbers#3 : i64
^pad:
  %u, %unused = gc.landingpad %t cleanup : !exception
  %moved = gc.relocate %u[0] : !gc.ref
  %header = gc.load %moved : !gc.ref -> i64
  return %header : i64
}

// CHECK-LABEL: @relocates_and_resumes({{.*}} personality ptr @gc.personality.unwinder
// CHECK: landingpad token
// CHECK: @llvm.threadlocal.address.p0(ptr @gc.exception)
// CHECK: call void @_Unwind_Resume(
// CHECK-NEXT: unreachable
// CHECK: define weak hidden i32 @gc.personality.unwinder(
// CHECK-NEXT: call i32 @unwinder(
func.func @relocates_and_resumes(%object: !gc.ref) attributes {personality = @unwinder} {
  %t = gc.invoke @work() live(%object : !gc.ref) to ^done unwind ^pad : () -> (i64, i64, i64, i64)
^done:
  return
^pad:
  %u, %exception = gc.landingpad %t cleanup : !exception
  %moved = gc.relocate %u[0] : !gc.ref
  gc.keep_alive %moved : !gc.ref
  llvm.resume %exception : !exception
}
