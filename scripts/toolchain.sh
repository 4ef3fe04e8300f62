#!/usr/bin/env bash
# Usage: toolchain.sh PREFIX DEBIAN_PREFIX
# Makes sure that LLVM and MLIR 22 are in PREFIX, installing Debian's packages if it is theirs.
set -euo pipefail
prefix=$1 debian_prefix=$2

packages=(llvm-22-dev llvm-22-tools libmlir-22-dev mlir-22-tools clang-22 libclang-22-dev
  libpolly-22-dev lld-22 libzstd-dev libxml2-dev zlib1g-dev g++ cmake graphviz jq)
files=(bin/llvm-config bin/clang++ bin/mlir-tblgen bin/mlir-opt bin/mlir-runner bin/mlir-translate bin/FileCheck
  bin/opt bin/llc bin/ld.lld include/llvm/IR/Module.h include/mlir/IR/Operation.h
  lib/libMLIR.so lib/libMLIRCAPIIR.a)

give_up() {
  cat >&2 <<TEXT
error: $1
gc-mlir needs LLVM, MLIR, Clang and LLD 22 under one prefix, with their headers, tools and shared
libraries. On Debian or Ubuntu:
    apt-get install ${packages[*]}
Anywhere else, install or build them, and name their prefix:
    make LLVM_PREFIX=DIR
TEXT
  exit 1
}

first_missing_file() {
  for file in "${files[@]}"; do
    [ -e "$prefix/$file" ] || { echo "$prefix/$file"; return; }
  done
}

all_packages_installed() {
  local states
  states=$(dpkg-query --show --showformat='${db:Status-Status}\n' "${packages[@]}" 2>/dev/null) &&
    ! grep -qvx installed <<<"$states"
}

install_packages() {
  local as_root=()
  if [ "$(id -u)" != 0 ]; then
    command -v sudo >/dev/null || give_up "installing packages needs root or sudo"
    as_root=(sudo)
  fi
  echo "Installing ${packages[*]}"
  # One unreachable source among several need not matter.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq "${packages[@]}" >/dev/null ||
    give_up "apt-get could not install the packages"
}

if ! command -v cargo >/dev/null; then
  echo "error: gc-mlir needs Rust 1.95 or later, with cargo on the PATH; rustup installs it" >&2
  exit 1
fi
if [ "$prefix" = "$debian_prefix" ] && command -v apt-get >/dev/null && ! all_packages_installed; then
  install_packages
fi
missing=$(first_missing_file)
[ -z "$missing" ] || give_up "$missing is missing"
version=$("$prefix/bin/llvm-config" --version)
[[ $version == 22.* ]] || give_up "$prefix holds LLVM $version"
