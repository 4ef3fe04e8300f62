; Cases that differ only above their 64th bit stay apart.
;
; RUN: native %s
; RUN: gc-mlir-opt %s -o %t.mlir && native %t.mlir

define i32 @classify(i128 %key) noinline {
  switch i128 %key, label %none [
    i128 -1, label %first
    i128 18446744073709551615, label %second
    i128 18446744073709551616, label %third
  ]
none:
  ret i32 1000
first:
  ret i32 100
second:
  ret i32 10
third:
  ret i32 1
}

define i32 @main() gc "statepoint-example" {
  %first = call i32 @classify(i128 -1)
  %second = call i32 @classify(i128 18446744073709551615)
  %third = call i32 @classify(i128 18446744073709551616)
  %none = call i32 @classify(i128 0)
  %two = add i32 %first, %second
  %three = add i32 %two, %third
  %all = add i32 %three, %none
  %wrong = icmp ne i32 %all, 1111
  %status = zext i1 %wrong to i32
  ret i32 %status
}
