#!/usr/bin/env bash
# Usage: build.sh PEERS FILE.kt DIRECTORY
# Makes NAME.wasm and NAME.jar in DIRECTORY, unless they are newer than the source. PEERS is where
# bench/run_time/install-peers.sh has put the tools.
set -euo pipefail
peers=$(realpath "$1") source=$2 name=$(basename "$2" .kt)
output=$3/$name kotlin=$peers/kotlin/node_modules/kotlin-compiler
[ "$output.jar" -nt "$source" ] && exit
mkdir -p "$3"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# The compiler does not run long enough to gain from HotSpot's last tier.
export JAVA_HOME=$peers/lib/jvm JAVA_OPTS='-Xmx2g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC'
for_wasm=("$kotlin/bin/kotlinc-wasm" -Xwasm-target=wasm-wasi -ir-output-dir "$scratch" -ir-output-name "$name"
  -libraries "$kotlin/lib/kotlin-stdlib-wasm-wasi.klib")
"${for_wasm[@]}" "$source"
"${for_wasm[@]}" -Xinclude="$scratch/$name.klib" -Xir-produce-js -Xir-dce -Xwasm-use-new-exception-proposal

# These are the passes of a release build of Kotlin's.
"$peers/bin/wasm-opt" "$scratch/$name.wasm" -o "$output.wasm" --enable-gc --enable-reference-types \
  --enable-exception-handling --enable-bulk-memory --enable-nontrapping-float-to-int --closed-world \
  --no-inline=kotlin.wasm.internal.throwValue --inline-functions-with-loops --traps-never-happen --fast-math \
  --type-ssa -O3 -O3 --gufa -O3 --type-merging -O3 -Oz
"$kotlin/bin/kotlinc-jvm" "$source" -include-runtime -no-reflect -d "$output.jar"
