; RUN: gc-mlir explain %s | FileCheck %s

%Shape = type { i64, i64 }
declare void @work()

; CHECK: safepoint at [[@LINE+8]]:3: a call of @work
; CHECK-DAG: live %"two, words" {{.*}}: used by llvm.store
; CHECK-DAG: live %loaded {{.*}}: used by llvm.store
; CHECK-DAG: live %state {{.*}}
define void @f(%Shape %value, ptr byval(%Shape) %copy, ptr addrspace(1) %"two, words", ptr addrspace(1) %state) gc "statepoint-example" {
  %loaded = load ptr addrspace(1), ptr addrspace(1) %"two, words"
  br label %next
next:
  call void @work() [ "deopt"(ptr addrspace(1) %state) ]
  store ptr addrspace(1) %loaded, ptr addrspace(1) %"two, words"
  ret void
}
