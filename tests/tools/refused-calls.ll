; What no statepoint can do is refused where it stands.
;
; RUN: status 1 gc-mlir-opt %s --split-input-file --gc-rewrite --gc-lower 2>&1 | FileCheck %s

declare void @work()

; CHECK: error: {{.*}}a swifterror slot cannot hold a reference
; CHECK: refused-calls.ll:[[@LINE+2]]
define swiftcc void @error_object(ptr swifterror %error, ptr addrspace(1) %object) gc "coreclr" {
  store ptr addrspace(1) %object, ptr %error
  call void @work()
  ret void
}

; // -----

declare x86_fp80 @long_double()

; CHECK: error: {{.*}}a statepoint with patch bytes cannot have a result of this type
; CHECK: refused-calls.ll:[[@LINE+2]]
define x86_fp80 @patched() gc "coreclr" {
  %result = call x86_fp80 @long_double() "statepoint-num-patch-bytes"="16"
  ret x86_fp80 %result
}

; // -----

declare void @work()
declare i32 @__gxx_personality_v0(...)

; CHECK: error: {{.*}}cannot lower an exception of type i64
; CHECK: refused-calls.ll:[[@LINE+6]]
define i64 @odd_exception() gc "coreclr" personality ptr @__gxx_personality_v0 {
  invoke void @work() to label %returned unwind label %pad
returned:
  ret i64 0
pad:
  %exception = landingpad i64 catch ptr null
  ret i64 %exception
}

; // -----

declare void @work()
declare preserve_mostcc void @next(ptr addrspace(1))

; CHECK: error: {{.*}}under this convention a tail call can only pass on
; CHECK: refused-calls.ll:[[@LINE+3]]
define preserve_mostcc void @restores(ptr addrspace(1) %object) gc "coreclr" {
  call void @work()
  musttail call preserve_mostcc void @next(ptr addrspace(1) %object)
  ret void
}
