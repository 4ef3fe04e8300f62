# `make LLVM_PREFIX=DIR` uses an LLVM and MLIR 22 that is installed elsewhere.
DEBIAN_PREFIX := /usr/lib/llvm-22
LLVM_PREFIX ?= $(or $(MLIR_SYS_220_PREFIX),$(DEBIAN_PREFIX))
BIN := $(or $(CARGO_TARGET_DIR),target)/release

export MLIR_SYS_220_PREFIX := $(LLVM_PREFIX)
export TABLEGEN_220_PREFIX := $(LLVM_PREFIX)

.PHONY: build demo test bench lint toolchain

build: toolchain
	cargo build --release --locked --workspace

demo: build
	@printf '\n== examples/relocation.mlir, with its safepoints and relocations made explicit\n\n'
	$(BIN)/gc-mlir-opt examples/relocation.mlir --gc-place-safepoints=no-entry --gc-rewrite
	@printf '== binary trees, natively, while every object moves at every safepoint\n\n'
	GC_MLIR_STRESS=1 $(BIN)/gc-mlir run examples/binary-trees.mlir -- 6

test: build
	cargo test --release --locked --workspace

bench: build
	cargo bench --locked --workspace --bench passes

lint: toolchain
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets -- -D warnings

toolchain:
	@scripts/toolchain.sh '$(LLVM_PREFIX)' '$(DEBIAN_PREFIX)'
