//! Functions as symbols: who can call one, and whether a call is sure to reach its body here.

use gc_mlir_dialects::{
    gc::Constant,
    ir::{Attribute, Block, Builder, Op, Region, Type},
};

use super::{Dialect, Kind, Meaning, attr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    /// No other module can name it.
    Internal,
    /// Others may call it, but cannot stand in for it.
    Exported,
    /// The loader may choose another definition, which LLVM takes to mean the same.
    Interposable,
    /// The linker may choose another. Even `_odr` promises only the same meaning, not the same polls.
    Replaceable,
}

impl Linkage {
    pub fn of(function: Op) -> Self {
        let is_native = function.dialect() == Dialect::Llvm;
        let stated = function.attribute(if is_native { "linkage" } else { attr::LINKAGE });
        match stated.map(|linkage| linkage.to_string()).as_deref() {
            Some("#llvm.linkage<internal>" | "#llvm.linkage<private>") => Self::Internal,
            None if is_private(function) => Self::Internal,
            Some(other) if other != "#llvm.linkage<external>" => Self::Replaceable,
            _ if function.has("comdat") => Self::Replaceable,
            // Other dialects cannot say that a function may be interposed.
            _ if !is_native || function.number("visibility_") > Some(0) => Self::Exported,
            _ if function.has(attr::DSO_LOCAL) => Self::Exported,
            _ => Self::Interposable,
        }
    }

    /// Whether a call of the symbol reaches the body that the module has for it.
    pub fn is_exact(self) -> bool {
        self <= Self::Exported
    }
}

/// Whether MLIR keeps a symbol from other modules.
pub fn is_private(symbol: Op) -> bool {
    symbol.attribute("sym_visibility").and_then(Attribute::as_str).is_some_and(|it| it != "public")
}

/// Says in LLVM's words that no other module can name a function.
pub fn make_internal(function: Op) {
    let internal = function.context().parse_attribute("#llvm.linkage<internal>");
    function.set_attribute(attr::LINKAGE, internal);
}

/// Keeps other modules from naming a function of any dialect.
pub fn hide_function(function: Op) {
    let context = function.context();
    match function.dialect() {
        Dialect::Llvm => {
            function.set_attribute("linkage", context.parse_attribute("#llvm.linkage<internal>"))
        }
        _ => function.set_attribute(attr::SYM_VISIBILITY, context.string("private")),
    }
}

/// The region of a function that is not a mere declaration.
pub fn body_of(function: Op<'_>) -> Option<Region<'_>> {
    function.regions().next().filter(|body| body.entry().is_some())
}

/// The functions of a module, managed or not, with or without a body.
pub fn functions_in(module: Op<'_>) -> impl Iterator<Item = Op<'_>> {
    module.children().filter(|op| op.traits().function)
}

/// The symbol whose address `op` gives.
pub fn named_symbol(op: Op<'_>) -> Option<Attribute<'_>> {
    let value = || op.inherent("value").filter(|_| op.is("func.constant"));
    (op.kind() == Kind::Constant).then(|| op.inherent("global_name").or_else(value))?
}

/// The symbols whose addresses a `gc.constant` holds.
pub fn symbols_held_by(op: Op<'_>) -> Vec<Attribute<'_>> {
    let constant = (op.kind() == Kind::ConstantObject).then(|| Constant::of(op)).flatten();
    let (mut open, mut symbols) =
        (Vec::from_iter(constant.into_iter().flat_map(Constant::values)), Vec::new());
    while let Some(value) = open.pop() {
        open.extend(value.elements());
        symbols.extend(value.as_bytes().map(|_| value));
    }
    symbols
}

/// Whether a function of this name is one of LLVM's intrinsics.
pub fn is_intrinsic(name: &str) -> bool {
    name.starts_with("llvm.")
}

/// The symbol called `name` in a module of the program's own.
pub fn symbol_in<'c>(source: Op<'c>, name: &str) -> Op<'c> {
    let is_named = |op: &Op| op.symbol().and_then(Attribute::as_str) == Some(name);
    source.children().find(is_named).expect("the source has it")
}

/// Copies the symbol `model` to the end of `module` as `name`, as if it had been written there.
pub fn define_like<'c>(module: Op<'c>, name: Attribute<'c>, model: Op<'c>) -> Op<'c> {
    let body = body_of(module).and_then(Region::entry).expect("a module has a block");
    let copy = Builder::at_end(body, module.location()).clone_op(model);
    copy.descendants().chain([copy]).for_each(|op| op.set_location(module.location()));
    let name = module.context().string(name.as_bytes().unwrap_or_default());
    copy.set_attribute(attr::SYM_NAME, name);
    copy
}

/// The same for the one symbol in `text`.
pub fn define<'c>(module: Op<'c>, name: Attribute<'c>, text: &str) -> Op<'c> {
    define_like(module, name, module.parse_beside(text).children().next().expect("it has one"))
}

/// Declares a function of an LLVM function type.
pub fn declare_function<'c>(module: Op<'c>, name: Attribute<'c>, ty: Type<'c>) {
    define(module, name, "llvm.func @f()").set_attribute(attr::FUNCTION_TYPE, ty.to_attribute());
}

/// Adds a function that no other module sees, in the dialect of its type. Returns its empty block.
pub fn define_function<'c>(module: Op<'c>, name: Attribute<'c>, ty: Type<'c>) -> Block<'c> {
    let text = match ty.signature() {
        Some(_) => "func.func private @f() { return }",
        None => "llvm.func internal @f() { llvm.return }",
    };
    let function = define(module, name, text);
    function.set_attribute(attr::FUNCTION_TYPE, ty.to_attribute());
    let exit = function.children().next().expect("it returns");
    let (entry, (parameters, _)) = (exit.block(), function.signature().unwrap_or_default());
    parameters.into_iter().for_each(|ty| _ = entry.add_argument(ty, function.location()));
    exit.erase();
    entry
}
