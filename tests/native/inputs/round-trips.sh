#!/usr/bin/env bash
# Usage: round-trips.sh CONVENTION CALLER_ATTRIBUTES FEATURES TYPE...
# Prints a program that passes a value of each type to a function that collects, gets it back, and
# compares it with a plain copy. For each it prints 0, and then what a kept object holds: 42.
# The type `void` stands for a call with a reference and no result.
convention=$1 attributes=$2 features=$3
shift 3
cat <<END
@layout = constant [5 x i32] [i32 1, i32 16, i32 0, i32 0, i32 0], align 8
@pattern = global [1024 x i8] c"$(printf 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdef%.0s' {1..32})", align 1024
@size = global i64 24
declare ptr addrspace(1) @gc_mlir_allocate(ptr, i64)
declare void @gc_mlir_collect()
declare void @print(i64)
declare i32 @memcmp(ptr, ptr, i64)
attributes #0 = { noinline $features }
attributes #1 = { noinline $features $attributes }
END
number=0
for type in "$@"; do
  number=$((number + 1))
  if [ "$type" = void ]; then
    parameter='ptr addrspace(1) %value' result=void
    call="call $convention void @echo$number(ptr addrspace(1) %box)"
  else
    parameter="$type %value" result=$parameter
    call="%value = load volatile $type, ptr @pattern
  store volatile $type %value, ptr @expected$number
  %back = call $convention $type @echo$number($type %value)
  store volatile $type %back, ptr @found$number"
  fi
  cat <<END
@expected$number = global [1024 x i8] zeroinitializer, align 1024
@found$number = global [1024 x i8] zeroinitializer, align 1024
define $convention $type @echo$number($parameter) #0 {
  call void asm sideeffect "xorl %ebx, %ebx", "~{rbx}"()
  call void @gc_mlir_collect()
  ret $result
}
define void @check$number() #1 {
  ; Such a frame is found from two registers, which a callee may not preserve.
  %size = load volatile i64, ptr @size
  %dynamic = alloca i8, i64 %size
  %aligned = alloca i64, align 64
  store volatile i8 0, ptr %dynamic
  store volatile i64 0, ptr %aligned
  %box = call ptr addrspace(1) @gc_mlir_allocate(ptr @layout, i64 0)
  %field = getelementptr i8, ptr addrspace(1) %box, i64 8
  store i64 42, ptr addrspace(1) %field
  $call
  %order = call i32 @memcmp(ptr @expected$number, ptr @found$number, i64 1024)
  %difference = sext i32 %order to i64
  call void @print(i64 %difference)
  %kept = load i64, ptr addrspace(1) %field
  call void @print(i64 %kept)
  ret void
}
END
done
echo 'define void @main() {'
for ((call = 1; call <= number; call++)); do echo "  call void @check$call()"; done
printf '  ret void\n}\n'
