// `gc-mlir maps` finds the same records in an object, in programs and in shared libraries, in both
// formats. Each return address follows a call in the disassembly.
//
// RUN: gc-mlir build -c -O0 %s --strategy=statepoint-example -o %t.llvm.o
// RUN: gc-mlir build -c -O0 %s -o %t.compact.o
// RUN: gc-mlir maps %t.llvm.o | FileCheck %s --check-prefixes=LLVM,CHECK
// RUN: gc-mlir maps - < %t.compact.o | FileCheck %s --check-prefixes=COMPACT,CHECK
// LLVM:      .llvm_stackmaps: {{[0-9]+}} statepoints in {{[0-9]+}} bytes
// COMPACT:   gc_mlir_maps: {{[0-9]+}} statepoints in {{[0-9]+}} bytes
// CHECK:     inner+0x{{.*}}: roots [[BASE:.r[sb]p[-+][0-9]+.]]; [r{{.*}}] derived from [[BASE]]; deopt 7; id 99
// CHECK:     main+0x{{.*}}: no roots
//
// RUN: records() { gc-mlir maps "$1" | awk 'NR > 1 { $1 = ""; print }'; }; \
// RUN: echo 'void work(void) {}' > %t.c; \
// RUN: for object in %t.llvm.o %t.compact.o; do \
// RUN:   for link in 'cc -pie' 'cc -no-pie' 'cc -fuse-ld=lld -Wl,-z,pack-relative-relocs' 'cc -shared'; do \
// RUN:     if [ "$link" = 'cc -shared' ]; then $link $object -o %t; else CC=$link gc-mlir build $object %t.c -o %t; fi; \
// RUN:     diff <(records $object) <(records %t); \
// RUN:     llvm-objdump -d --no-show-raw-insn %t | grep -A1 callq > %t.calls; \
// RUN:     gc-mlir maps %t | awk 'NR > 1 { print $1 }' | while read -r address; do \
// RUN:       grep -q "^ *$(printf %x "$address"):" %t.calls; done; \
// RUN:   done; \
// RUN: done
//
// Without its symbols, a function has no name.
// RUN: llvm-strip %t && gc-mlir maps %t | FileCheck %s --check-prefix=STRIPPED
// STRIPPED: ?: roots
// STRIPPED: main+0x
//
// RUN: cc -c %t.c -o %t.o && gc-mlir maps %t.o | grep 'has no stack maps'
// RUN: status 1 gc-mlir maps %s 2>&1 | grep 'not an ELF file'
// RUN: head -c 200 %t.llvm.o | status 1 gc-mlir maps - 2>&1 | grep 'not an ELF file'
// RUN: printf '\11\0\0\0' > %t.newer && llvm-objcopy --add-section .llvm_stackmaps=%t.newer %t.o %t.bad.o
// RUN: status 1 gc-mlir maps %t.bad.o 2>&1 | grep 'have version 9'
// RUN: llvm-objcopy --add-section gc_mlir_maps=%t.newer %t.o %t.bad.o
// RUN: status 1 gc-mlir maps %t.bad.o 2>&1 | grep 'cut short or corrupt'

gc.layout @Box fields(i64)
func.func private @work()

func.func private @inner(%object: !gc.ref, %flag: i1, %offset: i64) -> i64 attributes {no_inline} {
  %seven = arith.constant 7 : i64
  %inside = gc.derive %object bytes %offset : !gc.ref -> !gc.ref
  %either = arith.select %flag, %object, %inside : !gc.ref
  %call = gc.statepoint @work() pending deopt(%seven : i64) {id = 99} : () -> ()
  %value = gc.load %either : !gc.ref -> i64
  return %value : i64
}

func.func @main() {
  %box = gc.alloc @Box : !gc.ref
  %flag = arith.constant false
  %offset = arith.constant 8 : i64
  %value = call @inner(%box, %flag, %offset) : (!gc.ref, i1, i64) -> i64
  return
}
