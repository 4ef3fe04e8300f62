#!/usr/bin/env bash
# Usage: dialect-reference.sh LLVM_PREFIX
# Prints docs/dialect-reference.md.
set -euo pipefail
cd "$(dirname "$0")/../dialects/include"

cat <<'TEXT'
# Dialect reference

`make docs` generates this page from the ODS in `dialects/include/gc-mlir`.
[The gc dialect](dialect.md) shows the ops in use, and has the attributes.
TEXT
# Upstream's site has a marker for a table of contents.
"$1/bin/mlir-tblgen" -gen-dialect-doc -dialect=gc -I . -I "$1/include" gc-mlir/GcOps.td |
  sed -e '1,/^\[TOC\]$/d' -e 's/ *$//' | cat -s
