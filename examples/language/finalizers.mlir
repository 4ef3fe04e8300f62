// A weak map on identity hashes and ephemerons, a weak field, and finalizers.

!Map = !gc.ref<@Map>
!Entry = !gc.ref<@Entry>

gc.layout @File fields(const i64) // its descriptor
gc.layout @Note fields(const !gc.ref) // the file that it is about
gc.layout @Weak fields(weak !gc.ref)
gc.layout @Entry fields(weak !gc.ref, ephemeral !gc.ref, const !Entry) // key, value, next
gc.layout @Map elements(!Entry)

func.func private @gc_mlir_collect()
func.func private @gc_mlir_hash(!gc.ref) -> i64
func.func private @gc_mlir_finalize(!gc.ref, !gc.ref)
func.func private @gc_mlir_take_finalized(i32) -> !gc.ref

func.func private @bucket(%map: !Map, %key: !gc.ref) -> i64 {
  %hash = call @gc_mlir_hash(%key) : (!gc.ref) -> i64
  %count = gc.length %map as @Map : !Map
  %bucket = arith.remui %hash, %count : i64
  return %bucket : i64
}

// The note refers to its own key, which a weak key with a strong value would keep alive.
func.func private @annotate(%map: !Map, %key: !gc.ref) -> !Entry {
  %note = gc.new @Note(%key) : (!gc.ref) -> !gc.ref
  %bucket = call @bucket(%map, %key) : (!Map, !gc.ref) -> i64
  %next = gc.load %map element @Map[%bucket] : !Map -> !Entry
  %entry = gc.new @Entry(%key, %note, %next) : (!gc.ref, !gc.ref, !Entry) -> !Entry
  gc.store %entry, %map element @Map[%bucket] : !Entry, !Map
  return %entry : !Entry
}

// The value of a key that the map has.
func.func private @look_up(%map: !Map, %key: !gc.ref) -> !gc.ref {
  %bucket = call @bucket(%map, %key) : (!Map, !gc.ref) -> i64
  %first = gc.load %map element @Map[%bucket] : !Map -> !Entry
  cf.br ^search(%first : !Entry)
^search(%entry: !Entry):
  %exists = gc.is_instance %entry of @Entry : !Entry
  cf.assert %exists, "a live key is not in its bucket"
  %own = gc.load %entry field @Entry[0] : !Entry -> !gc.ref
  %next = gc.load %entry field @Entry[2] : !Entry -> !Entry
  %is_found = gc.equal %own, %key : !gc.ref
  cf.cond_br %is_found, ^found, ^search(%next : !Entry)
^found:
  %value = gc.load %entry field @Entry[1] : !Entry -> !gc.ref
  return %value : !gc.ref
}

func.func private @open(%descriptor: i64) -> !gc.ref {
  %file = gc.new @File(%descriptor) : (i64) -> !gc.ref
  call @gc_mlir_finalize(%file, %file) : (!gc.ref, !gc.ref) -> ()
  return %file : !gc.ref
}

llvm.mlir.global private constant @format("closed %ld\0A\00")
llvm.func @printf(!llvm.ptr, ...) -> i32

// Exactly one file must have died, with this descriptor.
func.func private @close(%expected: i64) {
  %no_wait = arith.constant 0 : i32
  %file = call @gc_mlir_take_finalized(%no_wait) : (i32) -> !gc.ref
  %is_file = gc.is_instance %file of @File : !gc.ref
  cf.assert %is_file, "a dead file has not been queued"
  %more = call @gc_mlir_take_finalized(%no_wait) : (i32) -> !gc.ref
  %is_last = gc.is_null %more : !gc.ref
  cf.assert %is_last, "a live file has been queued"
  %descriptor = gc.load %file field @File[0] : !gc.ref -> i64
  %is_right = arith.cmpi eq, %descriptor, %expected : i64
  cf.assert %is_right, "the wrong file has died"
  %format = llvm.mlir.addressof @format : !llvm.ptr
  llvm.call @printf(%format, %descriptor) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  return
}

func.func @main() {
  %three = arith.constant 3 : i64
  %four = arith.constant 4 : i64
  %buckets = arith.constant 61 : i64
  %map = gc.alloc @Map[%buckets] : !Map
  %kept = call @open(%three) : (i64) -> !gc.ref
  %lost = call @open(%four) : (i64) -> !gc.ref
  %watcher = gc.new @Weak(%lost) : (!gc.ref) -> !gc.ref
  %kept_entry = call @annotate(%map, %kept) : (!Map, !gc.ref) -> !Entry
  %lost_entry = call @annotate(%map, %lost) : (!Map, !gc.ref) -> !Entry
  call @gc_mlir_collect() : () -> ()

  %watched = gc.load %watcher field @Weak[0] : !gc.ref -> !gc.ref
  %is_cleared = gc.is_null %watched : !gc.ref
  cf.assert %is_cleared, "a weak field still has a dead object"
  %orphan = gc.load %lost_entry field @Entry[1] : !Entry -> !gc.ref
  %is_dropped = gc.is_null %orphan : !gc.ref
  cf.assert %is_dropped, "a value has outlived its key"
  call @close(%four) : (i64) -> ()

  // The key has moved, but has the same hash, and its value has moved with it.
  %note = call @look_up(%map, %kept) : (!Map, !gc.ref) -> !gc.ref
  %subject = gc.load %note field @Note[0] : !gc.ref -> !gc.ref
  %is_about_it = gc.equal %subject, %kept : !gc.ref
  cf.assert %is_about_it, "a live key has lost its value"

  call @gc_mlir_collect() : () -> ()
  call @close(%three) : (i64) -> ()
  gc.keep_alive %map : !Map
  return
}
