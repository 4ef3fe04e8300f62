# shellcheck shell=bash
# Sends the passes of a RUN line through unmodified mlir-opt with the plug-in. The real command is
# left only with what mlir-opt cannot do: reading and printing LLVM IR, and choosing severities.

gc-mlir-opt() {
  local arguments=("$@") passes=() flags=() split=() input=- output=- emit=mlir pipeline='' name
  while [ $# -gt 0 ]; do
    case $1 in
      -o) output=$2; shift ;;
      --emit=*) emit=${1#*=} ;;
      --pass-pipeline=*) pipeline=${1#*=} ;;
      --split-input-file) split=("$1") ;;
      --verify-* | --allow-unregistered-dialect | --mlir-*) flags+=("$1") ;;
      --warnings-as-errors | --allow-unsafe) command gc-mlir-opt "${arguments[@]}"; return ;;
      --*=*) name=${1%%=*}; passes+=("${name#--}{${1#*=}}") ;;
      --*) passes+=("${1#--}") ;;
      *) input=$1 ;;
    esac
    shift
  done

  if [[ $input == *.ll ]]; then
    # Comments that expect diagnostics would not survive the import.
    if [[ ${flags[*]} == *--verify-diagnostics* ]]; then
      command gc-mlir-opt "${arguments[@]}"
      return
    fi
    name=$(mktemp "${t:?}.XXXXXX")
    command gc-mlir-opt "$input" "${split[@]}" --mlir-print-debuginfo -o "$name" || return
    input=$name
  fi
  [ "$emit" != llvm ] || passes+=(gc-lower)
  pipeline=${pipeline:-"builtin.module($(IFS=,; echo "${passes[*]}"))"}
  local run=(stock_mlir_opt "$input" "${split[@]}" "${flags[@]}" "--pass-pipeline=$pipeline")
  case $emit in
    mlir) "${run[@]}" -o "$output" ;;
    bytecode) "${run[@]}" --emit-bytecode -o "$output" ;;
    llvm) "${run[@]}" --mlir-print-debuginfo | command gc-mlir-opt "${split[@]}" --emit=llvm -o "$output" ;;
  esac
}
