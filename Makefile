# `make LLVM_PREFIX=DIR` uses an LLVM and MLIR 22 that is installed elsewhere.
DEBIAN_PREFIX := /usr/lib/llvm-22
LLVM_PREFIX ?= $(or $(MLIR_SYS_220_PREFIX),$(DEBIAN_PREFIX))
BIN := $(or $(CARGO_TARGET_DIR),target)/release
PREFIX ?= /usr/local
WORKSPACE := --locked --workspace --features gc-mlir-tools/mmtk

export MLIR_SYS_220_PREFIX := $(LLVM_PREFIX)
export TABLEGEN_220_PREFIX := $(LLVM_PREFIX)

.PHONY: build demo test soak specification examples bench bench-passes bench-runtime bench-wasm kotlin lint lint-peers docs install dist toolchain

build: toolchain
	cargo build --release $(WORKSPACE)

demo: build
	@printf '\n== examples/relocation.mlir, with its safepoints and relocations made explicit\n\n'
	$(BIN)/gc-mlir-opt examples/relocation.mlir --gc-place-safepoints=no-entry --gc-rewrite
	@printf '== binary trees, natively, while every object moves at every safepoint\n\n'
	GC_MLIR_STRESS=1 $(BIN)/gc-mlir run examples/binary-trees.mlir -- 6

test: build
	cargo test --release $(WORKSPACE)

# Runs the threads example 200 times on each collector, and the native tests on both of MMTk's, once in a JIT.
soak: build
	tests/runtime/soak.sh '$(BIN)/gc-mlir'
	COLLECTOR=mmtk cargo test --release $(WORKSPACE) --test filecheck native/
	COLLECTOR=mmtk-concurrent JIT=1 cargo test --release $(WORKSPACE) --test filecheck native/

# Runs all of WebAssembly's test scripts, of which `test` runs a part.
specification: build
	cargo test --release $(WORKSPACE) --test specification -- --ignored

# Builds the C++ and the Rust example against an installed tree, and follows the tutorial.
examples: dist
	tests/examples/run.sh '$(BIN)/../dist' '$(BIN)/..'

bench: build
	@bench/run_time/install-peers.sh '$(BIN)/../peers'
	cargo bench $(WORKSPACE) --bench goals

bench-passes: build
	cargo bench $(WORKSPACE) --bench passes -- $(FILTER)

bench-runtime: kotlin
	cargo bench $(WORKSPACE) --bench goals -- collectors

bench-wasm: kotlin
	cargo bench $(WORKSPACE) --bench goals -- wasm

kotlin: build
	@bench/run_time/install-peers.sh '$(BIN)/../peers'
	for source in examples/wasm/kotlin/*.kt; do \
	  examples/wasm/kotlin/build.sh '$(BIN)/../peers' $$source '$(BIN)/../kotlin' || exit; done

lint: toolchain
	cargo fmt --all --check
	cargo clippy --release $(WORKSPACE) --all-targets -- -D warnings
	cargo clippy --release --locked -p gc-mlir-mmtk --features mmtk -- -D warnings
	'$(LLVM_PREFIX)/bin/clang' -fsyntax-only -Wall -Wconversion -Werror -Iruntime/include \
	  examples/wasm/runtime/*.c bench/run_time/growth.c tests/runtime/inputs/memory.c \
	  tests/runtime/inputs/mutation.c tests/runtime/inputs/callers.c
	'$(LLVM_PREFIX)/bin/clang' -fsyntax-only -Wall -Wconversion -Werror -Itools/plugin/include \
	  -isystem '$(LLVM_PREFIX)/include' tests/jit/inputs/host.c

lint-peers:
	@bench/run_time/install-peers.sh '$(BIN)/../peers'
	bench/run_time/lint.sh '$(BIN)/../peers'

docs: toolchain
	scripts/dialect-reference.sh '$(LLVM_PREFIX)' > docs/dialect-reference.md

install: build
	scripts/install.sh '$(DESTDIR)$(PREFIX)' '$(BIN)' '$(LLVM_PREFIX)'

dist: build
	scripts/dist.sh '$(BIN)/../dist' '$(BIN)' '$(LLVM_PREFIX)'

toolchain:
	@scripts/toolchain.sh '$(LLVM_PREFIX)' '$(DEBIAN_PREFIX)'
