#!/usr/bin/env bash
# Usage: install-peers.sh DIRECTORY
# Installs what is missing of the peers: Boehm's collector and OCaml from Debian's packages, and
# HotSpot, V8, Binaryen and Kotlin into DIRECTORY.
set -euo pipefail
if ! command -v ocamlopt >/dev/null || ! cc -E -include gc.h - </dev/null &>/dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq libgc-dev ocaml-nox >/dev/null
fi

peers=$(realpath -m "$1")
packages=(openjdk=25.0.2 nodejs=26.10.0 binaryen=121)
# conda-forge's Kotlin has no standard library for WebAssembly. This is JetBrains' own package.
kotlin="kotlin-compiler@2.4.20"
if [ "$(cat "$peers/installed" 2>/dev/null)" != "${packages[*]} $kotlin" ]; then
  command -v micromamba >/dev/null || { echo "install micromamba, which fetches the peers" >&2; exit 1; }
  micromamba create --quiet --yes --channel conda-forge --prefix "$peers" "${packages[@]}"
  PATH=$peers/bin:$PATH npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock \
    --prefix "$peers/kotlin" "$kotlin"
  echo "${packages[*]} $kotlin" >"$peers/installed"
fi
