; In a module that is compiled in parts, a local function stays the module's own whatever its name,
; and assembly still finds it.
;
; RUN: awk 'BEGIN { for (f = 0; f < 200; ++f) { print "define void @filler" f "(ptr %p) {"; \
; RUN:   for (i = 0; i < 120; ++i) print "store volatile i32 " i ", ptr %p"; print "ret void }" } }' \
; RUN:   | cat %s - > %t.ll
; RUN: gc-mlir build -c %t.ll -o %t.o
; RUN: llvm-readelf --symbols %t.o | grep -c ' FILE ' | grep -qvx 1
; RUN: llvm-nm %t.o | FileCheck %s --check-prefix=SYMBOLS --implicit-check-not=gc.local
; SYMBOLS: t atoi
; SYMBOLS: {{[bd]}} counter
; SYMBOLS: t strlen
; RUN: gc-mlir run %t.o tests/native/inputs/print.c | FileCheck %s --match-full-lines
; CHECK:      49
; CHECK-NEXT: 77
; CHECK-NEXT: 5

@text = private constant [3 x i8] c"12\00"
@counter = internal global i64 4
@llvm.used = appending global [1 x ptr] [ptr @counter], section "llvm.metadata"

declare void @print(i64)

define internal i32 @atoi(ptr %text) noinline "gc-leaf-function" {
  %first = load i8, ptr %text
  %code = zext i8 %first to i32
  ret i32 %code
}

define internal i64 @strlen(ptr %text) noinline "gc-leaf-function" {
  ret i64 77
}

define i32 @main() gc "gc-mlir" {
  %code = call i32 @atoi(ptr @text)
  %wide = sext i32 %code to i64
  call void @print(i64 %wide)
  %length = call i64 @strlen(ptr @text)
  call void @print(i64 %length)
  call void asm sideeffect "incq counter(%rip)", "~{memory},~{flags}"()
  %count = load volatile i64, ptr @counter
  call void @print(i64 %count)
  ret i32 0
}
