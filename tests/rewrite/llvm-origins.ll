; The bases of what LLVM's other instructions give.
;
; RUN: gc-mlir-opt %s --warnings-as-errors --gc-rewrite -o %t && FileCheck %s < %t
; RUN: gc-mlir-opt %t --gc-rewrite | diff %t -

declare void @work()
declare void @use(...) "gc-leaf-function"

; CHECK-LABEL: @new_bases(
; CHECK: gc.statepoint @work() live(
; CHECK-COUNT-3: gc.relocate %{{.*}}] : !llvm.ptr<1>
; CHECK-NEXT: llvm.call @use
define void @new_bases(ptr %slot, i64 %address) gc "coreclr" {
  %swapped = atomicrmw xchg ptr %slot, ptr addrspace(1) null seq_cst
  %pair = cmpxchg ptr %slot, ptr addrspace(1) null, ptr addrspace(1) %swapped seq_cst seq_cst
  %found = extractvalue {ptr addrspace(1), i1} %pair, 0
  %made = inttoptr i64 %address to ptr addrspace(1)
  call void @work()
  call void (...) @use(ptr addrspace(1) %swapped, ptr addrspace(1) %found, ptr addrspace(1) %made)
  ret void
}

; A mask depends on the address, so it is relocated and not computed again.
; CHECK-LABEL: @masked_pointer(
; CHECK: gc.statepoint @work() live(%arg0, %
; CHECK: %[[FROZEN:.*]] = gc.relocate %{{.*}}[1] base 0
; CHECK-NEXT: llvm.call @use(%[[FROZEN]])
define void @masked_pointer(ptr addrspace(1) %object) gc "coreclr" {
  %masked = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %object, i64 -16)
  %frozen = freeze ptr addrspace(1) %masked
  call void @work()
  call void (...) @use(ptr addrspace(1) %frozen)
  ret void
}

; CHECK-LABEL: @other_names_share_one_relocate(
; CHECK: gc.statepoint @work() live(%arg0 : !llvm.ptr<1>)
; CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
; CHECK-NEXT: llvm.call @use(%[[MOVED]], %[[MOVED]], %[[MOVED]], %[[MOVED]])
define void @other_names_share_one_relocate(ptr addrspace(1) %object) gc "coreclr" {
entry:
  %cast = bitcast ptr addrspace(1) %object to ptr addrspace(1)
  %away = addrspacecast ptr addrspace(1) %object to ptr
  %back = addrspacecast ptr %away to ptr addrspace(1)
  br label %next
next:
  %only = phi ptr addrspace(1) [%object, %entry]
  call void @work()
  call void (...) @use(ptr addrspace(1) %object, ptr addrspace(1) %cast, ptr addrspace(1) %back, ptr addrspace(1) %only)
  ret void
}

; A merge of bases is the root of a chain as it stands: no second phi is made for it.
; CHECK-LABEL: @chain_from_a_phi(
; CHECK: ^{{.*}}(%[[EITHER:[0-9]*]]: !llvm.ptr<1>):
; CHECK-NEXT: gc.statepoint @work() live(%[[EITHER]] : !llvm.ptr<1>)
; CHECK-NEXT: %[[MOVED:.*]] = gc.relocate
; CHECK-NEXT: llvm.getelementptr %[[MOVED]]
define void @chain_from_a_phi(i1 %which, ptr addrspace(1) %left, ptr addrspace(1) %right) gc "coreclr" {
entry:
  br i1 %which, label %other, label %join
other:
  br label %join
join:
  %either = phi ptr addrspace(1) [%left, %entry], [%right, %other]
  %field = getelementptr i8, ptr addrspace(1) %either, i64 8
  call void @work()
  call void (...) @use(ptr addrspace(1) %field)
  ret void
}
