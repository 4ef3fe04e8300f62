; RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics -o /dev/null

define void @syntax() {
  ; expected-error @+1 {{expected instruction opcode}}
  retrun void
}

; // -----

define i32 @use_before_definition() {
  %early = add i32 %late, 1
  ; expected-error @+1 {{Instruction does not dominate all uses}}
  %late = add i32 1, 1
  ret i32 %early
}

; // -----

define void @assembly_that_jumps() {
  ; expected-error @+1 {{cannot keep this callbr instruction}}
  callbr void asm "", "!i"() to label %done [label %done]
done:
  ret void
}

; // -----

declare i32 @handler(...)
define void @assembly_that_throws() personality ptr @handler {
  ; expected-error @+1 {{cannot keep an invoke of inline assembly}}
  invoke void asm unwind "", ""() to label %done unwind label %caught
caught:
  %exception = landingpad token cleanup
  br label %done
done:
  ret void
}

; // -----

define void @assembly_with_state() {
  ; expected-error @+1 {{cannot keep the operand bundle "deopt"}}
  call void asm "", ""() [ "deopt"() ]
  ret void
}

; // -----

; expected-error @+1 {{cannot keep a function outside address space 0}}
define void @elsewhere() addrspace(2) {
  ret void
}

; // -----

@table = external global [4 x ptr]
define float @hints(ptr %slot, float %x) {
start:
  ; expected-warning @+1 {{dropped the inrange of a constant address}}
  store ptr getelementptr inbounds inrange(-8, 8) (i8, ptr @table, i64 8), ptr %slot
  ; expected-warning @+1 {{dropped the metadata !own}}
  store i8 0, ptr %slot, !own !{ptr null}
  br label %done
done:
  ; expected-warning @+1 {{dropped these fast-math flags}}
  %fast = phi nnan float [ %x, %start ]
  ; expected-warning @+1 {{dropped the metadata of a phi}}
  %same = phi float [ %x, %start ], !own !{}
  ret float %same
dead:
  ; expected-warning @+1 {{dropped this unreachable block}}
  store i8 1, ptr %slot
  unreachable
}
