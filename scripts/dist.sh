#!/usr/bin/env bash
# Usage: dist.sh DIRECTORY BUILT LLVM_PREFIX
# Packs an installed tree as DIRECTORY/gc-mlir-VERSION-x86_64-linux.tar.gz.
set -euo pipefail
mkdir -p "$1"
directory=$(realpath "$1")
version=$("$2/gc-mlir" --version)
name=gc-mlir-${version##* }-x86_64-linux

stage=$(mktemp -d -p "$directory")
trap 'rm -rf "$stage"' EXIT
"$(dirname "$0")/install.sh" "$stage/$name" "$2" "$3"
# The same files give the same archive.
tar -C "$stage" --sort=name --mtime=2000-01-01Z --owner=0 --group=0 --numeric-owner -c "$name" |
  gzip -n >"$stage/archive"
mv "$stage/archive" "$directory/$name.tar.gz"
echo "$directory/$name.tar.gz"
