; What a call says besides its callee and arguments comes back out, also by way of MLIR's text and
; bytecode.
;
; RUN: gc-mlir-opt %s --warnings-as-errors --emit=llvm | FileCheck %s
; RUN: gc-mlir-opt %s | gc-mlir-opt --emit=bytecode | gc-mlir-opt --emit=llvm | FileCheck %s
; RUN: gc-mlir-opt %s | FileCheck %s --check-prefix=MLIR

declare void @work()
declare void @takes(ptr)
declare i32 @handler(...)

; CHECK: declare cc300 void @numbered()
; MLIR: llvm.func @numbered() attributes {gc.cconv = 300 : i32}
declare cc300 void @numbered()

; CHECK: declare void @swift(ptr swiftself, ptr swifterror, float nofpclass(nan) "own"="mark")
declare void @swift(ptr swiftself, ptr swifterror, float nofpclass(nan) "own"="mark")

; CHECK-LABEL: @bundles(
; CHECK: call void @work() [ "deopt"(i32 4, ptr addrspace(1) %0), "gc-transition"(), "own"(ptr @work) ]
; CHECK: invoke void @work() [ "deopt"(ptr addrspace(1) %0) ]
; MLIR: llvm.call @work() ["deopt"(%{{.*}}, %arg0 : i32, !llvm.ptr<1>), "gc-transition"(), "own"(
define void @bundles(ptr addrspace(1) %object) personality ptr @handler {
  call void @work() [ "deopt"(i32 4, ptr addrspace(1) %object), "gc-transition"(), "own"(ptr @work) ]
  invoke void @work() [ "deopt"(ptr addrspace(1) %object) ] to label %done unwind label %caught
caught:
  %exception = landingpad { ptr, i32 } cleanup
  br label %done
done:
  ret void
}

; CHECK-LABEL: @attributes(
; CHECK: %[[ERROR:.*]] = alloca swifterror ptr
; CHECK: call cc300 void @numbered() #[[DIRECTIVES:[0-9]+]]
; CHECK: call void @takes(ptr noundef captures(address) initializes((0, 4), (8, 16)) %0){{$}}
; CHECK: call void @swift(ptr swiftself %0, ptr swifterror %[[ERROR]],
; MLIR: gc.cconv = 300 : i32, gc.passthrough = ["cold", "gc-leaf-function", ["statepoint-id", "9"]]
define void @attributes(ptr %buffer) {
  %error = alloca swifterror ptr
  call cc300 void @numbered() cold "gc-leaf-function" "statepoint-id"="9"
  call void @takes(ptr noundef captures(address) initializes((0, 4), (8, 16)) %buffer)
  call void @swift(ptr swiftself %buffer, ptr swifterror %error, float 1.0)
  ret void
}

; CHECK-LABEL: @intrinsics(
; CHECK: tail call range(i32 0, 33) i32 @llvm.ctpop.i32(i32 noundef %0)
; CHECK: call i64 @llvm.read_register.i64(metadata ![[REGISTER:[0-9]+]])
; CHECK: call void @llvm.not.known.yet()
; CHECK: call i32 (...) @llvm.experimental.deoptimize.i32(i32 %0) [ "deopt"() ]
define i32 @intrinsics(i32 %bits) {
  %count = tail call range(i32 0, 33) i32 @llvm.ctpop.i32(i32 noundef %bits)
  %stack = call i64 @llvm.read_register.i64(metadata !{!"rsp"})
  call void @llvm.not.known.yet()
  %result = call i32 (...) @llvm.experimental.deoptimize.i32(i32 %bits) [ "deopt"() ]
  ret i32 %result
}
declare void @llvm.not.known.yet()

; CHECK-LABEL: @callee_of_another_type(
; CHECK-NEXT: call void (ptr, ...) @takes(ptr null, i8 2)
define void @callee_of_another_type() {
  call void (ptr, ...) @takes(ptr null, i8 2)
  ret void
}

; A call does not inherit its callee's effects, which the rewrite may have to remove.
; CHECK-LABEL: @own_effects_only(
; CHECK-NEXT: call void @pure(){{$}}
; CHECK-NEXT: call void @pure() #[[READS:[0-9]+]]
; CHECK-NEXT: call void asm sideeffect unwind "nop", ""()
declare void @pure() memory(none)
define void @own_effects_only() {
  call void @pure()
  call void @pure() memory(argmem: read)
  call void asm sideeffect unwind "nop", ""()
  ret void
}

; CHECK-DAG: attributes #[[DIRECTIVES]] = { cold "gc-leaf-function" "statepoint-id"="9" }
; CHECK-DAG: attributes #[[READS]] = { memory(argmem: read) }
; CHECK-DAG: ![[REGISTER]] = !{!"rsp"}
