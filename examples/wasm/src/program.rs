//! One MLIR module, which holds any number of instances.

use std::collections::BTreeSet;

use wasmparser::{Validator, types::TypesRef};

use crate::{
    body::{Body, Value},
    link::Entity,
    module::FEATURES,
    text::{Text, emit, list, quoted},
    trap::Trap,
    types::{Layouts, Signature, Type},
};

pub struct Program {
    pub text: Text,
    pub layouts: Layouts,
    pub validator: Validator,
    /// If any function makes a tail call, all have the convention that guarantees it.
    has_tail_calls: bool,
    /// The symbols that are defined on first use.
    defined: BTreeSet<String>,
    traps: BTreeSet<Trap>,
    count: usize,
    /// How many elements constant expressions have asked for.
    pub repeated_elements: u64,
}

impl Program {
    pub fn new(has_tail_calls: bool) -> Self {
        let (text, layouts, defined, traps) = Default::default();
        let validator = Validator::new_with_features(FEATURES);
        Self {
            text,
            layouts,
            validator,
            has_tail_calls,
            defined,
            traps,
            count: 0,
            repeated_elements: 0,
        }
    }

    /// A symbol that no other has.
    pub fn symbol(&mut self, stem: &str) -> String {
        self.count += 1;
        format!("@{stem}{}", self.count)
    }

    /// Whether this is the first time that `symbol` is needed.
    pub fn is_new(&mut self, symbol: &str) -> bool {
        !self.defined.contains(symbol) && self.defined.insert(symbol.to_owned())
    }

    /// The attribute that a function or an indirect call needs, if any.
    pub fn convention(&self) -> Option<&'static str> {
        self.has_tail_calls.then_some("CConv = #llvm.cconv<tailcc>")
    }

    /// The constant that a reference to a function refers to.
    pub fn function_object(&mut self, types: TypesRef, function: &Entity) -> String {
        let (code, object) = (&function.symbol, format!("{}.object", function.symbol));
        if self.is_new(&object) {
            let layout = self.layouts.of(types, function.type_id());
            emit!(self.text, "gc.constant private {object} : {layout} fields [{code}]");
        }
        object
    }

    /// The cell that a result goes through if it is not returned.
    pub fn result_cell(&mut self, index: usize, ty: Type) -> String {
        let cell = format!("{}.result{index}", ty.cell());
        if self.is_new(&cell) {
            let zero = if ty == Type::Ref { "0".to_owned() } else { ty.literal(0) };
            emit!(self.text, "gc.constant private {cell} : {} fields [{zero}]", ty.cell());
        }
        cell
    }

    /// Defines a function that WebAssembly can call.
    pub fn define(
        &mut self,
        symbol: &str,
        signature: &Signature,
        parameters: &[Value],
        body: Body,
        catches: bool,
    ) {
        // Recursion without end must run out of stack, and not become a loop.
        let keeps_frames = Some(r#"passthrough = [["disable-tail-calls", "true"]]"#);
        let personality = catches.then_some("personality = @gc_mlir_personality");
        let attributes = [self.convention(), keeps_frames, personality];
        let attributes = list(attributes.into_iter().flatten());
        let parameters = list(parameters.iter().map(|it| format!("{it}: {}", it.ty)));
        let results = list(signature.split_results().0);
        emit!(
            self.text,
            "func.func private {symbol}({parameters}) -> ({results}) attributes {{{attributes}}} {{"
        );
        self.traps.extend(&body.traps);
        body.finish(&mut self.text);
        emit!(self.text, "}}");
    }

    /// The whole module. With one thread, only a program that catches a stack overflow needs `polls`.
    pub fn finish(mut self, polls: bool) -> String {
        for trap in self.traps {
            let reason = quoted(&[trap.reason().as_bytes(), b"\0"].concat());
            emit!(self.text, "llvm.mlir.global private constant {}({reason})", trap.symbol());
        }
        format!(
            "!ref = !llvm.ptr<1>\nmodule attributes {{gc.strategy = \"wasm\"}} {{\n\
             gc.strategy @wasm extends \"gc-mlir\" {{polls = {polls}}}\n{}{}{}}}\n",
            include_str!("../runtime/prelude.mlir"),
            self.layouts.text.0,
            self.text.0
        )
    }
}
