//! LLVM's intrinsics that the rewrite has to replace.

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Attribute, Builder, Callee, Op, Type, Value},
};
use hashbrown::HashSet;
use smallvec::SmallVec;

use super::Rewriter;
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Build, Dialect, Hook, Kind, Meaning, Operator, Program, as_lowered, attr, constant_integer,
        declare_function,
    },
};

/// The bundled runtime's function for every element-atomic copy.
const BUNDLED_COPY: &str = "gc_mlir_copy";

fn malformed(op: Op<'_>) -> Diagnostic<'_> {
    let help = "call it, with the operands and the result that LLVM defines; it cannot be invoked";
    Diagnostic::error(op.location(), "this is not a valid call of the intrinsic", help)
}

/// Replaces a question about a pointer's base or offset with what [`base`] and [`offset`] give.
pub fn replace_query(op: Op<'_>) -> Outcome<'_> {
    let is_whole = op.operand_count() == 1 && op.results().len() == 1 && op.successors().len() == 0;
    let pointer = op.operands().next().filter(|value| is_whole && is_pointer(value.ty()));
    let (pointer, builder) = (pointer.ok_or_else(|| malformed(op))?, Builder::before(op));
    let base = base(builder, pointer);
    let answer =
        if op.action().kind == Kind::BaseQuery { base } else { offset(builder, pointer, base) };
    if answer.ty() != op.result().ty() {
        return Err(malformed(op));
    }
    op.replace_with([answer]);
    Ok(())
}

fn is_pointer(ty: Type) -> bool {
    ty.is_gc_ref() || ty.address_space().is_some()
}

/// A pointer that the collector does not manage is its own base.
fn base<'c>(builder: Builder<'c>, pointer: Value<'c>) -> Value<'c> {
    if pointer.ty().is_gc_operand() { builder.base_of(pointer) } else { pointer }
}

fn offset<'c>(builder: Builder<'c>, pointer: Value<'c>, base: Value<'c>) -> Value<'c> {
    let word = builder.context().integer_type(64);
    let address = |it: Value<'c>| {
        builder.llvm(Kind::ToInteger, &[builder.cast(it, as_lowered(it.ty()))], word)
    };
    builder.llvm(Kind::Binary(Operator::Subtract), &[address(pointer), address(base)], word)
}

/// A function of the runtime that the module may have to declare, with its type.
pub type RuntimeFunction<'c> = (Attribute<'c>, Type<'c>);

/// Declares each function that the module lacks, with the type of its first call.
pub fn declare_runtime_functions<'c>(program: &Program<'c>, called: &[RuntimeFunction<'c>]) {
    let mut declared = HashSet::new();
    for &(symbol, ty) in called {
        if program.symbol(symbol).is_none() && declared.insert(symbol) {
            declare_function(program.module, symbol, ty);
        }
    }
}

/// These turn the pending statepoints of intrinsics that may collect into those of runtime functions.
impl<'c> Rewriter<'_, 'c> {
    /// The runtime goes on in place of the frame, so nothing follows the call.
    pub(super) fn deoptimize(&mut self, statepoint: Statepoint<'c>) -> Outcome<'c> {
        let op = statepoint.op();
        let result = op.next().filter(|next| next.kind() == Kind::Result);
        let exit = result.unwrap_or(op).next().filter(|exit| {
            let mut uses = result.into_iter().flat_map(Op::results).flat_map(Value::uses);
            exit.traits().return_like
                && exit.block().parent() == self.function.op
                && statepoint.projections().count() == result.iter().count()
                && uses.all(|(user, _)| user == *exit)
        });
        let exit = exit.ok_or_else(|| {
            let message = "the function does not return right after it deoptimises";
            Diagnostic::error(op.location(), message, "return the call's result at once")
        })?;
        Builder::before(exit).perform(Kind::Unreachable, &[]);
        exit.erase();
        result.into_iter().for_each(Op::erase);
        let arguments = Vec::from_iter(statepoint.operands(Segment::Arguments));
        self.redirect(statepoint, "__llvm_deoptimize", &arguments, attr::RES_ATTRS);
        Ok(())
    }

    /// The objects may move during the copy, so the runtime gets each pointer as a base and an
    /// offset.
    pub(super) fn atomic_copy(&mut self, statepoint: Statepoint<'c>, kind: &str) -> Outcome<'c> {
        let (op, builder) = (statepoint.op(), Builder::before(statepoint.op()));
        let [to, from, length, size] = Vec::from_iter(statepoint.operands(Segment::Arguments))[..]
        else {
            return Err(malformed(op));
        };
        let width = length.ty().integer_width().filter(|&width| width <= 64);
        if !(is_pointer(to.ty()) && is_pointer(from.ty()) && width.is_some())
            || statepoint.result_types().count() > 0
            || statepoint.landing_pad().is_some()
        {
            return Err(malformed(op));
        }
        let size = constant_integer(size)
            .filter(|size| [1, 2, 4, 8, 16].contains(size))
            .ok_or_else(|| {
                let help = "give a constant element size of 1, 2, 4, 8 or 16";
                Diagnostic::error(op.location(), "no runtime function copies such elements", help)
            })?;

        let mut arguments = Vec::new();
        for pointer in [to, from] {
            let base = base(builder, pointer);
            arguments.extend([base, offset(builder, pointer, base)]);
        }
        let bundled = self.function.strategy.is_bundled(Hook::Allocate);
        arguments.push(if bundled { builder.widened(length) } else { length });
        let name = match bundled {
            true => BUNDLED_COPY.to_owned(),
            false => format!("__llvm_{kind}_element_unordered_atomic_safepoint_{size}"),
        };
        self.redirect(statepoint, &name, &arguments, attr::ARG_ATTRS);
        Ok(())
    }

    /// Replaces a statepoint with one of `name`, which returns nothing.
    fn redirect(&mut self, old: Statepoint<'c>, name: &str, arguments: &[Value<'c>], lost: &str) {
        let (builder, context) = (Builder::before(old.op()), old.op().context());
        let symbol = context.symbol(name);
        let parameters =
            arguments.iter().map(|it| as_lowered(it.ty())).filter(|ty| ty.is_llvm_compatible());
        self.findings
            .called
            .push((symbol, context.llvm_function_type(&Vec::from_iter(parameters), None)));
        // Each call has a signature of its own, which only a call through an address may have.
        let callee = match self.program.symbol(symbol) {
            Some(function) if function.dialect() != Dialect::Llvm => Callee::Direct(symbol),
            _ => Callee::Indirect(builder.address_of(symbol)),
        };
        let kept = old.call_attributes().into_iter().flat_map(Attribute::entries);
        let kept = Vec::from_iter(
            kept.filter(|it| ![attr::VAR_CALLEE_TYPE, lost].contains(&it.0.as_str())),
        );
        old.rebuild(|call| {
            (call.callee, call.arguments, call.results) =
                (callee, arguments.into(), SmallVec::new());
            call.attributes = (!kept.is_empty()).then(|| context.dictionary(kept));
        });
    }
}
