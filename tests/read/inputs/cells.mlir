gc.layout @Cell fields(i64, !gc.ref)

func.func @cell(%number: i64, %next: !gc.ref) -> !gc.ref<@Cell> {
  %cell = gc.alloc @Cell : !gc.ref<@Cell>
  gc.store %number, %cell field @Cell[0] : i64, !gc.ref<@Cell>
  gc.store %next, %cell field @Cell[1] : !gc.ref, !gc.ref<@Cell>
  return %cell : !gc.ref<@Cell>
}
