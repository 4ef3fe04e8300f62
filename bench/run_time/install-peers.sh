#!/usr/bin/env bash
# Usage: install-peers.sh DIRECTORY
# Installs what is missing of the peers: Boehm's collector, OCaml and GNU time from Debian's packages,
# and HotSpot, V8, Binaryen, Kotlin and their languages' linters into DIRECTORY.
set -euo pipefail
if ! type -P ocamlopt time >/dev/null || ! cc -E -include gc.h - </dev/null &>/dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq libgc-dev ocaml-nox time >/dev/null
fi

peers=$(realpath -m "$1")
packages=(openjdk=25.0.2 nodejs=26.10.0 binaryen=121 ktlint=1.5.0)
# conda-forge's Kotlin has no standard library for WebAssembly. This is JetBrains' own package.
modules=(kotlin-compiler@2.4.20 typescript@5.9.3 @types/node@24.10.1 oxlint@1.30.0)
if [ "$(cat "$peers/installed" 2>/dev/null)" != "${packages[*]} ${modules[*]}" ]; then
  command -v micromamba >/dev/null || { echo "install micromamba, which fetches the peers" >&2; exit 1; }
  micromamba create --quiet --yes --channel conda-forge --prefix "$peers" "${packages[@]}"
  PATH=$peers/bin:$PATH npm install --silent --ignore-scripts --no-audit --no-fund --no-package-lock \
    --prefix "$peers/kotlin" "${modules[@]}"
  echo "${packages[*]} ${modules[*]}" >"$peers/installed"
fi
