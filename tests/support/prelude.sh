# shellcheck shell=bash
# What every RUN line can use, besides the commands and LLVM's tools. $t is the test's own path
# prefix for scratch files.
set -euo pipefail

# native FILE... [BUILD FLAG]... [-- ARGUMENT...]
# Builds a program at -O0 and -O2, and runs each with and without stress. Prints the output, if all
# four runs succeed and agree. $COLLECTOR may name the collector. With $JIT the runs are in a JIT.
native() {
  local inputs=(${COLLECTOR:+"--collector=$COLLECTOR"}) program level stress
  while [ $# -gt 0 ] && [ "$1" != -- ]; do inputs+=("$1"); shift; done
  [ $# = 0 ] || shift
  for level in 0 2; do
    if [ -n "${JIT:-}" ]; then
      program=(gc-mlir run --jit "${inputs[@]}" "-O$level" --)
    else
      program=("${t:?}.program")
      gc-mlir build "${inputs[@]}" "-O$level" -o "$t.program" || return
    fi
    for stress in 0 1; do
      GC_MLIR_STRESS=$stress timeout 120 "${program[@]}" "$@" >"$t.O$level.stress$stress" || return
      diff "$t.O0.stress0" "$t.O$level.stress$stress" >&2 || return
    done
  done
  cat "$t.O0.stress0"
}

# on_each_collector FILE... [BUILD FLAG]... [-- ARGUMENT...]
# Does that with each collector in $COLLECTORS. Prints the output, if they agree.
on_each_collector() {
  local collector
  for collector in ${COLLECTORS:?}; do
    COLLECTOR=$collector native "$@" >"$t.$collector" || return
    diff "$t.semispace" "$t.$collector" >&2 || return
  done
  cat "$t.semispace"
}

# status CODE COMMAND...
# Runs a command that must end with exactly this exit status.
status() {
  local expected=$1 actual=0
  shift
  "$@" || actual=$?
  [ "$actual" = "$expected" ] || { echo "exit status $actual, not $expected: $*" >&2; return 1; }
}

# The C++ library, for programs that throw.
cxx_library() { cc -print-file-name=libstdc++.so; }

# The plug-in, and unmodified mlir-opt with it.
plugin() { echo "$(dirname "$(type -P gc-mlir)")/libgc_mlir_plugin.so"; }
stock_mlir_opt() {
  mlir-opt --load-dialect-plugin="$(plugin)" --load-pass-plugin="$(plugin)" \
    --mlir-print-op-on-diagnostic=false "$@"
}

# damage FILE FUNCTION SED_SCRIPT MESSAGE
# Edits one function of a file that the verifier accepts, which must then refuse it in these words.
damage() {
  sed "/^  [a-z]*\.func [a-z ]*@$2(/,/^  }/{$3}" "$1" >"$t.damaged"
  status 1 gc-mlir-opt "$t.damaged" --gc-verify=strict -o /dev/null 2>"$t.messages"
  grep -q "error: .*$4" "$t.messages" || { cat "$t.messages" >&2; return 1; }
}
