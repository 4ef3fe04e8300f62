; RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics --gc-place-safepoints -o /dev/null

define void @missing() gc "coreclr" {
  ; expected-error @+1 {{the poll function @gc.safepoint_poll of strategy "coreclr" is missing}}
  ret void
}

; // -----

; expected-error @+1 {{holds no call}}
define void @gc.safepoint_poll() {
  ret void
}
define void @user() gc "coreclr" {
  ret void
}

; // -----

; expected-error @+1 {{has the wrong type}}
define void @gc.safepoint_poll(i32 %reason) {
  call void @user()
  ret void
}
define void @other() gc "coreclr" {
  ret void
}
declare void @user()
