//! What the build scripts of the plug-in and of the commands export for other people's C++.

/// Patterns for the mangled names of the dialect's classes, and of their type ids. Whatever builds
/// gc ops must use the one copy of them that has been registered.
pub const DIALECT_SYMBOLS: [&str; 4] =
    ["_ZN4mlir2gc*", "_ZNK4mlir2gc*", "_ZT?N4mlir2gc*", "_ZN4mlir6detail14TypeIDResolverINS_2gc*"];
