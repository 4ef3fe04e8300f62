#!/usr/bin/env bash
# Usage: lint.sh PEERS
# Lints and type-checks the Java, JavaScript and Kotlin of the benchmarks, with what install-peers.sh has put in PEERS.
set -euo pipefail
peers=$(realpath "$1")
modules=$peers/kotlin/node_modules
export CONDA_PREFIX=$peers JAVA_HOME=$peers/lib/jvm PATH=$peers/bin:$modules/.bin:$PATH
cd "$(dirname "$0")/../.."
classes=$(mktemp -d)
trap 'rm -rf "$classes"' EXIT

# No exception is ever serialised.
javac -Xlint:all,-serial -Werror -d "$classes" bench/run_time/*.java
oxlint --deny-warnings bench/run_time/*.mjs
tsc --noEmit --strict --allowJs --module nodenext --typeRoots "$modules/@types" --types node bench/run_time/*.mjs
ktlint --relative 'examples/wasm/kotlin/*.kt'
