#!/usr/bin/env bash
# Installs Boehm's collector and OCaml from Debian's packages, unless they are there.
set -euo pipefail
if ! command -v ocamlopt >/dev/null || ! cc -E -include gc.h - </dev/null &>/dev/null; then
  as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq libgc-dev ocaml-nox >/dev/null
fi
