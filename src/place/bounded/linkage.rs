//! Whether a call of a symbol is sure to reach the body that the module has for it.

use gc_mlir_dialects::ir::{Attribute, Context, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// No other module can name it.
    Internal,
    /// Others may call it, but cannot stand in for it.
    Exported,
    /// The linker or the loader may choose another definition.
    Replaceable,
}

/// Reads the linkage of functions.
pub struct Linkages<'c> {
    internal: [Attribute<'c>; 2],
    external: Attribute<'c>,
}

impl<'c> Linkages<'c> {
    pub fn new(context: Context<'c>) -> Self {
        let named = |name| context.parse_attribute(&format!("#llvm.linkage<{name}>"));
        Self { internal: ["internal", "private"].map(named), external: named("external") }
    }

    pub fn of(&self, function: Op<'c>) -> Linkage {
        let is_native = function.is("llvm.func");
        let stated = function.attribute(if is_native { "linkage" } else { "llvm.linkage" });
        let visibility = function.attribute("sym_visibility").and_then(Attribute::as_str);
        let is_hidden = function.attribute("visibility_").and_then(Attribute::as_integer) > Some(0);
        match stated {
            Some(linkage) if self.internal.contains(&linkage) => Linkage::Internal,
            // Even `_odr` promises only the same meaning, and another copy may have polls.
            Some(linkage) if linkage != self.external => Linkage::Replaceable,
            None if visibility.is_some_and(|visibility| visibility != "public") => {
                Linkage::Internal
            }
            _ if function.attribute("comdat").is_some() => Linkage::Replaceable,
            // Other dialects cannot say that a function may be interposed.
            _ if !is_native || is_hidden || function.attribute(LOCAL).is_some() => {
                Linkage::Exported
            }
            _ => Linkage::Replaceable,
        }
    }
}

/// The attribute that binds the module's own calls of a symbol to its definition.
pub const LOCAL: &str = "dso_local";
