// Names from the input stay text in every format.
//
// RUN: gc-mlir explain %s > %t && FileCheck %s < %t && status 1 grep -P '[\x00-\x09\x1b]' %t
// CHECK: @a"]; x [label=<b>&lt;\N\n\u{1b}[31m at evil"\u{1b}\l.src:1:1,
//
// RUN: gc-mlir explain %s --format=json | jq -j '.functions[0].name' \
// RUN:   | cmp - <(printf 'a"]; x [label=<b>&lt;\\N\n\033[31m')
//
// RUN: gc-mlir explain %s --format=dot | dot -Tsvg | FileCheck %s --check-prefix=SVG --implicit-check-not='<title>x<'
// SVG: >@a&quot;]; x [label=&lt;b&gt;&amp;lt;\N\n\u{1b}[31m at evil&quot;\u{1b}\l.src:1:1,
//
// Graphviz takes only so long a string.
// RUN: printf 'func.func @%020000d(%%p: !gc.ref) { return }' 0 | sed 's/@/@f/' | gc-mlir explain - --format=dot | nop -p

func.func private @work()
func.func @"a\22]; x [label=<b>&lt;\\N\0A\1B[31m"(%object: !gc.ref) -> !gc.ref {
  call @work() : () -> ()
  return %object : !gc.ref
} loc("evil\22\1B\\l.src":1:1)
