; Intrinsics that move references between lanes, or load only some lanes, keep the base of each.
; The lanes of %high point into their objects. Each line of output has a digit for each lane.
;
; RUN: native %s %S/inputs/print.c --strategy=gc-mlir --warnings-as-errors \
; RUN:   | FileCheck %s --match-full-lines
; RUN: native %s %S/inputs/print.c --warnings-as-errors | FileCheck %s --match-full-lines

%ref = type ptr addrspace(1)
%lanes = type <4 x %ref>
%pair = type <2 x %ref>

@box_layout = private constant [5 x i32] [i32 1, i32 24, i32 0, i32 0, i32 0], align 8
@array_layout = private constant [5 x i32] [i32 1, i32 16, i32 8, i32 1, i32 0], align 8
@odd_lanes = global i8 10
declare %ref @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare void @print(i64) "gc-leaf-function"

; Both fields hold the digit, so it is 8 bytes behind the object, and behind its first field too.
define %ref @box(i64 %digit) noinline gc "statepoint-example" {
  %box = call %ref @gc_mlir_allocate(ptr @box_layout, i64 0)
  %first = getelementptr i8, %ref %box, i64 8
  store i64 %digit, %ref %first
  %second = getelementptr i8, %ref %box, i64 16
  store i64 %digit, %ref %second
  ret %ref %box
}

define void @show(<4 x i64> %digits) "gc-leaf-function" {
  %weighted = mul <4 x i64> %digits, <i64 1000, i64 100, i64 10, i64 1>
  %number = call i64 @llvm.vector.reduce.add(<4 x i64> %weighted)
  call void @print(i64 %number)
  ret void
}

define i32 @main() gc "statepoint-example" {
  %box1 = call %ref @box(i64 1)
  %low0 = insertelement %lanes poison, %ref %box1, i64 0
  %box2 = call %ref @box(i64 2)
  %low1 = insertelement %lanes %low0, %ref %box2, i64 1
  %box3 = call %ref @box(i64 3)
  %low2 = insertelement %lanes %low1, %ref %box3, i64 2
  %box4 = call %ref @box(i64 4)
  %low = insertelement %lanes %low2, %ref %box4, i64 3
  %box5 = call %ref @box(i64 5)
  %boxes0 = insertelement %lanes poison, %ref %box5, i64 0
  %box6 = call %ref @box(i64 6)
  %boxes1 = insertelement %lanes %boxes0, %ref %box6, i64 1
  %box7 = call %ref @box(i64 7)
  %boxes2 = insertelement %lanes %boxes1, %ref %box7, i64 2
  %box8 = call %ref @box(i64 8)
  %boxes = insertelement %lanes %boxes2, %ref %box8, i64 3
  %high = getelementptr i8, %lanes %boxes, i64 8
  %array = call %ref @gc_mlir_allocate(ptr @array_layout, i64 4)
  %elements = getelementptr i8, %ref %array, i64 16
  store %lanes %low, %ref %elements, align 8
  %backwards = getelementptr %ref, %ref %elements, <4 x i64> <i64 3, i64 2, i64 1, i64 0>
  %byte = load volatile i8, ptr @odd_lanes
  %bits = trunc i8 %byte to i4
  %odd = bitcast i4 %bits to <4 x i1>

  %reverse = call %lanes @llvm.vector.reverse(%lanes %low)
  %splice = call %lanes @llvm.vector.splice.left(%lanes %low, %lanes %high, i32 1)
  %compress = call %lanes @llvm.experimental.vector.compress(%lanes %low, <4 x i1> %odd, %lanes %high)
  %merge = call %lanes @llvm.vp.merge(<4 x i1> %odd, %lanes %low, %lanes %high, i32 2)
  %loaded = call %lanes @llvm.masked.load(%ref align 8 %elements, <4 x i1> %odd, %lanes %high)
  %gathered = call %lanes @llvm.masked.gather(%lanes align 8 %backwards, <4 x i1> %odd, %lanes %high)
  %predicated = call %lanes @llvm.vp.load(%ref align 8 %elements, <4 x i1> splat (i1 true), i32 4)
  %upper = call %pair @llvm.vector.extract(%lanes %high, i64 2)
  %inserted = call %lanes @llvm.vector.insert(%lanes %low, %pair %upper, i64 0)
  %halves = call {%pair, %pair} @llvm.vector.deinterleave2(%lanes %low)
  %even = extractvalue {%pair, %pair} %halves, 1
  %woven = call %lanes @llvm.vector.interleave2(%pair %even, %pair %upper)
  call void @gc_mlir_collect()

  ; CHECK: 4321
  %reverse.fields = getelementptr i8, %lanes %reverse, i64 8
  %reverse.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %reverse.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %reverse.digits)

  ; CHECK-NEXT: 2345
  %splice.fields = getelementptr i8, %lanes %splice, i64 8
  %splice.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %splice.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %splice.digits)

  ; CHECK-NEXT: 2478
  %compress.fields = getelementptr i8, %lanes %compress, i64 8
  %compress.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %compress.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %compress.digits)

  ; CHECK-NEXT: 5278
  %merge.fields = getelementptr i8, %lanes %merge, i64 8
  %merge.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %merge.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %merge.digits)

  ; CHECK-NEXT: 5274
  %loaded.fields = getelementptr i8, %lanes %loaded, i64 8
  %loaded.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %loaded.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %loaded.digits)

  ; CHECK-NEXT: 5371
  %gathered.fields = getelementptr i8, %lanes %gathered, i64 8
  %gathered.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %gathered.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %gathered.digits)

  ; CHECK-NEXT: 1234
  %predicated.fields = getelementptr i8, %lanes %predicated, i64 8
  %predicated.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %predicated.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %predicated.digits)

  ; CHECK-NEXT: 7834
  %inserted.fields = getelementptr i8, %lanes %inserted, i64 8
  %inserted.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %inserted.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %inserted.digits)

  ; CHECK-NEXT: 2748
  %woven.fields = getelementptr i8, %lanes %woven, i64 8
  %woven.digits = call <4 x i64> @llvm.masked.gather(%lanes align 8 %woven.fields, <4 x i1> splat (i1 true), <4 x i64> poison)
  call void @show(<4 x i64> %woven.digits)
  ret i32 0
}
