// The rule in cells.rules decides this test.
func.func @is_nil_empty() -> i1 {
  %nil = cells.nil
  %answer = cells.is_empty %nil
  return %answer : i1
}
