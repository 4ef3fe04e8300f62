gc.layout @"a \"box\"" fields(i32)
gc.global @"wurzel ü" : !gc.ref

func.func @"größe \"of\" a\\b"() -> i32 attributes {no_inline} {
  gc.poll
  %box = gc.load_global @"wurzel ü" : !gc.ref
  %value = gc.load %box field @"a \"box\""[0] : !gc.ref -> i32
  return %value : i32
}

func.func @main() -> i32 {
  %box = gc.alloc @"a \"box\"" : !gc.ref
  gc.store_global %box, @"wurzel ü" : !gc.ref
  %zero = call @"größe \"of\" a\\b"() : () -> i32
  return %zero : i32
}
