// What the verifier says about strategies and the dialect's attributes.
//
// RUN: gc-mlir-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{has no field "pols"}}
gc.strategy @mine extends "gc-mlir" {pols = false}

// -----

// expected-error @+1 {{has alignment 4}}
gc.strategy @mine extends "gc-mlir" {alignment = 4}

// -----

// expected-error @+1 {{has alignment 24}}
gc.strategy @mine extends "gc-mlir" {alignment = 24}

// -----

// expected-error @+1 {{has alignment 8192}}
gc.strategy @mine extends "gc-mlir" {alignment = 8192}

// -----

// expected-error @+1 {{has unknown root form "guessed"}}
gc.strategy @mine extends "gc-mlir" {roots = "guessed"}

// -----

// expected-error @+1 {{names @missing, which is not a function}}
gc.strategy @mine extends "gc-mlir" {write_barrier = @missing}

// -----

// expected-error @+1 {{misplaced or malformed attribute gc.strategy}}
func.func private @by_symbol() attributes {gc.strategy = @mine}

// -----

// expected-error @+1 {{misplaced or malformed attribute gc.leaf}}
func.func private @with_a_value() attributes {gc.leaf = false}

// -----

// expected-error @+1 {{misplaced or malformed attribute gc.placed}}
module attributes {gc.placed} {}

// -----

// expected-error @+1 {{unknown attribute gc.leef}}
func.func private @misspelt() attributes {gc.leef}
