#!/usr/bin/env bash
# Usage: install.sh PREFIX BUILT LLVM_PREFIX
# Lays out what `make build` has put in BUILT. Nothing in the tree names PREFIX, so it can be moved.
set -euo pipefail
prefix=$1 built=$2 llvm=$3
source=$(dirname "$0")/..

install -D -t "$prefix/bin" "$built"/gc-mlir{,-lsp,-opt,-wasm}
install -D -t "$prefix/lib" "$built/libgc_mlir_plugin.so"
# A tool that links this may be a plug-in itself.
"$llvm/bin/llvm-objcopy" --strip-debug --remove-section=.llvmbc --wildcard \
  --localize-symbol='mlirGet*PluginInfo' "$built/libgc_mlir_plugin.a" "$prefix/lib/libgc_mlir.a"
data() { install -D -m 644 -t "$prefix/$1" "${@:2}"; }
data include/gc-mlir "$source"/dialects/include/gc-mlir/*
data include/gc-mlir-c "$source"/tools/plugin/include/gc-mlir-c/*
data share/doc/gc-mlir "$source/README.md"
data share/doc/gc-mlir/docs "$source"/docs/*.{md,svg}
data share/doc/gc-mlir/examples "$source"/examples/*.mlir
"$built/gc-mlir" runtime "$prefix"

for part in Dialect:dialect Types:typedef Ops:op; do
  "$llvm/bin/mlir-tblgen" "-gen-${part#*:}-decls" -dialect=gc -typedefs-dialect=gc \
    -I "$prefix/include" -I "$llvm/include" "$prefix/include/gc-mlir/GcOps.td" \
    -o "$prefix/include/gc-mlir/Gc${part%:*}.h.inc"
done

version=$("$built/gc-mlir" --version)
mkdir -p "$prefix/lib/cmake/GcMlir"
for template in "$source"/tools/cmake/*.in; do
  text=$(<"$template")
  text=${text//@LLVM_PREFIX@/"$llvm"}
  echo "${text//@VERSION@/"${version##* }"}" >"$prefix/lib/cmake/GcMlir/$(basename "$template" .in)"
done
