; A thread that is cancelled runs its cleanups as a running thread, and never ends inside a
; collection.
;
; RUN: on_each_collector %s %S/inputs/cancellation.c | FileCheck %s --match-full-lines
; CHECK:      gc_mlir_call_native: cancelled, 1 cleaned up
; CHECK-NEXT: gc_mlir_join: cancelled, 1 cleaned up
; CHECK-NEXT: collection: cancelled, 2 cleaned up
; CHECK-NEXT: pad that resumes: cancelled, 2 cleaned up
; CHECK-NEXT: pad that catches: cancelled, 2 cleaned up
; CHECK-NEXT: a spawned thread that exits gives null

declare i32 @gc_mlir_personality(...)
declare ptr addrspace(1) @gc_mlir_catch(ptr) nounwind "gc-leaf-function"
declare void @block_natively()
declare void @count() nounwind "gc-leaf-function"

; Inlining leaves pads like these, which clean up and also catch everything.
define void @pad_that_resumes() gc "gc-mlir" personality ptr @gc_mlir_personality {
  invoke void @block_natively() to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup catch ptr null
  call void @count()
  resume { ptr, i32 } %exception
}

define void @pad_that_catches() gc "gc-mlir" personality ptr @gc_mlir_personality {
  invoke void @block_natively() to label %done unwind label %pad
done:
  ret void
pad:
  %exception = landingpad { ptr, i32 } cleanup catch ptr null
  call void @count()
  %pointer = extractvalue { ptr, i32 } %exception, 0
  %object = call ptr addrspace(1) @gc_mlir_catch(ptr %pointer)
  ret void
}
