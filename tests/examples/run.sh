#!/usr/bin/env bash
# Usage: run.sh DIST_DIRECTORY TARGET_DIRECTORY
# Unpacks the tarball outside the checkout and moves it. With that tree alone, follows the tutorial,
# which builds the C++ example; then builds the Rust example. Every program runs under stress.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../..")
dist=$(realpath "$1") target=$(realpath "$2")
version=$("$target/release/gc-mlir" --version)
llvm=${MLIR_SYS_220_PREFIX:?make examples sets it}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
tar -xf "$dist/gc-mlir-${version##* }-x86_64-linux.tar.gz"
mv gc-mlir-* moved
export PREFIX=$work/moved PATH=$work/moved/bin:$llvm/bin:$PATH t=$work/t
# shellcheck source=tests/support/prelude.sh
source "$source/tests/support/prelude.sh"

step() { echo "== $* (at ${SECONDS}s)"; }
expect() { diff <(printf '%s\n' "$@") -; }

step 'binary trees, from the tarball'
native "$PREFIX/share/doc/gc-mlir/examples/binary-trees.mlir" -- 6 >trees
"$target/release/gc-mlir" run "$source/examples/binary-trees.mlir" -- 6 | diff - trees
JIT=1 native "$PREFIX/share/doc/gc-mlir/examples/binary-trees.mlir" -- 6 | diff - trees

step 'the tutorial'
cp -r "$source/examples/cpp-dialect" cells
(cd cells && "$source/tests/examples/follow.sh" "$source/docs/tutorial.md")

step 'the C++ dialect in each host'
cells=$work/cells/build/libCells.so lists=cells/lists.mlir
pipeline='--pass-pipeline=builtin.module(cells-declare-heap,gc-pipeline)'
plugins=("--load-dialect-plugin=$cells" "--load-pass-plugin=$cells")
cells/build/cells-opt "$lists" "$pipeline" -o own.mlir
gc-mlir-opt "${plugins[@]}" "$lists" --cells-declare-heap --gc-pipeline | diff own.mlir -
mlir-opt "${plugins[@]}" "--load-pass-plugin=$PREFIX/lib/libgc_mlir_plugin.so" "$lists" "$pipeline" |
  diff own.mlir -
native own.mlir | expect 5050 338350
cells/build/cells-opt "$lists" --cells-declare-heap -o declared.mlir
native "${plugins[0]}" declared.mlir | expect 5050 338350
native "${plugins[0]}" declared.mlir --collector=mmtk | expect 5050 338350

step 'the editor, with the dialect'
"$source/tests/tools/inputs/editor.sh" "$lists" "${plugins[0]}" | grep -F '"diagnostics":[]'
sed 's/cells\.cons/cells.conz/' "$lists" >typo.mlir
"$source/tests/tools/inputs/editor.sh" typo.mlir "${plugins[0]}" | grep -o "op 'cells.conz' is unknown"

step 'MLIR, linked statically'
cmake --build cells/build --target cellsc-static >/dev/null
ldd cells/build/cellsc-static | status 1 grep -e libMLIR -e libgc_mlir
cells/build/cellsc-static "$lists" static.o
native static.o | expect 5050 338350

step 'a strategy that says too little, or what is false'
wrong() { sed "$1" declared.mlir | gc-mlir build "${plugins[0]}" - -O0 -o wrong; }
status 1 wrong 's/deriving_ops = [^]]*\],//' 2>&1 | grep 'the base of this reference is unknown'
status 1 wrong 's/deriving_ops = [^]]*\],//; s/leaf_ops = \[/&"cells.head", /' 2>&1 | grep 'base'

step 'a C program, through CMake'
mkdir c
cat >c/CMakeLists.txt <<TEXT
cmake_minimum_required(VERSION 3.20)
project(Compiler C)
find_package(GcMlir REQUIRED)
add_executable(compiler "$source/tests/embedding/inputs/compiler.c")
target_link_libraries(compiler GcMlir::CAPI)
add_custom_command(OUTPUT list.o COMMAND GcMlir::gc-mlir
  build -c --collector=mmtk "$source/examples/linked-list.mlir" -o list.o)
add_executable(list list.o)
set_target_properties(list PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(list GcMlir::MMTk)
TEXT
{ cmake -S c -B c/build -DCMAKE_PREFIX_PATH="$PREFIX" && cmake --build c/build; } >/dev/null
c/build/compiler 'gc.global @root : !gc.ref' 2 | llvm-nm - | grep root
GC_MLIR_STRESS=1 c/build/list | expect 'first 1, sum 5050'

step 'the Rust language'
cp -r "$source/examples/rust-language" lambda
sed -i "s|path = \"../..|path = \"$source|" lambda/Cargo.toml
# With the same versions, features and directory, neither melior nor the shim is built again.
printf '[build-dependencies]\nsyn = { version = "3", features = ["fold", "visit"] }\n' >>lambda/Cargo.toml
cp "$source/Cargo.lock" lambda
(cd lambda && MLIR_SYS_LINK_SHARED=1 cargo run --quiet --release --target-dir "$target" \
  --config profile.release.package.gc-mlir.opt-level=0 -- closures.lambda closures.o)
native lambda/closures.o | expect 5050 15150 1210 165
GC_MLIR_STRESS=1 "$target/release/lambda" <lambda/session.lambda 2>mistakes | expect 55 210
expect 'line 1: number is no variable' <mistakes
step 'done'
