gc.layout @Box fields(i64)
func.func @past_the_end(%box: !gc.ref) {
  %value = gc.load %box field @Box[1] : !gc.ref -> i64
  return
}
