//! LLVM's intrinsics that the rewrite has to replace.

use gc_mlir_dialects::{
    gc::{PendingCall, Segment, Statepoint},
    ir::{Attribute, Builder, Callee, NewOp, Op, Type, Value},
};
use hashbrown::HashSet;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    expand::bundled::append,
    ir::{BuildLlvm, cast_reference},
    program::{
        Function, Program,
        strategy::{Hook, Provider},
    },
};

/// The bundled runtime's function for every element-atomic copy.
const BUNDLED_COPY: &str = "gc_mlir_copy";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Intrinsic {
    PointerBase,
    PointerOffset,
    InvariantStart,
    Deoptimize,
    /// An element-atomic `memcpy` or `memmove`, by that name.
    AtomicCopy(&'static str),
}

const PREFIXES: [(&str, Intrinsic); 6] = [
    ("experimental.gc.get.pointer.base", Intrinsic::PointerBase),
    ("experimental.gc.get.pointer.offset", Intrinsic::PointerOffset),
    ("invariant.start", Intrinsic::InvariantStart),
    ("experimental.deoptimize", Intrinsic::Deoptimize),
    ("memcpy.element.unordered.atomic", Intrinsic::AtomicCopy("memcpy")),
    ("memmove.element.unordered.atomic", Intrinsic::AtomicCopy("memmove")),
];

impl Intrinsic {
    /// The one that `op` stands for, as a call, a statepoint or an op of its own.
    pub fn of(op: Op) -> Option<Self> {
        let name = match op.name().as_str() {
            "llvm.intr.invariant.start" => return Some(Self::InvariantStart),
            "llvm.call_intrinsic" => op.inherent("intrin"),
            "llvm.call" | "llvm.invoke" | "gc.call" | "gc.statepoint" | "gc.invoke" => {
                op.inherent("callee")
            }
            _ => None,
        };
        let name = name?.as_str()?.strip_prefix("llvm.")?;
        PREFIXES.iter().find(|entry| name.starts_with(entry.0)).map(|entry| entry.1)
    }
}

fn malformed(op: Op<'_>) -> Diagnostic<'_> {
    let help = "call it, with the operands and the result that LLVM defines; it cannot be invoked";
    Diagnostic::error(op.location(), "this is not a valid call of the intrinsic", help)
}

/// Replaces a question about a pointer's base or offset with what [`base`] and [`offset`] give.
pub fn replace_query<'c>(op: Op<'c>, query: Intrinsic) -> Outcome<'c> {
    let is_whole = op.operand_count() == 1 && op.results().len() == 1 && op.successors().len() == 0;
    let pointer = op.operands().next().filter(|value| is_whole && is_pointer(value.ty()));
    let (pointer, builder) = (pointer.ok_or_else(|| malformed(op))?, Builder::before(op));
    let base = base(builder, pointer);
    let answer =
        if query == Intrinsic::PointerBase { base } else { offset(builder, pointer, base) };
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
    match pointer.ty().is_gc_operand() {
        true => builder.value("gc.pointer_base", &[pointer], pointer.ty()),
        false => pointer,
    }
}

fn offset<'c>(builder: Builder<'c>, pointer: Value<'c>, base: Value<'c>) -> Value<'c> {
    let word = builder.context().integer_type(64);
    let address = |value| builder.value("llvm.ptrtoint", &[as_llvm_pointer(builder, value)], word);
    builder.value("llvm.sub", &[address(pointer), address(base)], word)
}

fn as_llvm_pointer<'c>(builder: Builder<'c>, value: Value<'c>) -> Value<'c> {
    match value.ty().is_gc_ref() {
        true => cast_reference(builder, value, builder.context().pointer_type(1)),
        false => value,
    }
}

/// A function of the runtime that the module may have to declare, with its type.
pub type RuntimeFunction<'c> = (Attribute<'c>, Type<'c>);

/// Declares each function that the module lacks, with the type of its first call.
pub fn declare<'c>(program: &Program<'c>, wanted: impl Iterator<Item = RuntimeFunction<'c>>) {
    let (context, mut declared) = (program.module.context(), HashSet::new());
    for (symbol, ty) in wanted {
        if program.symbol(symbol).is_none() && declared.insert(symbol) {
            let source = context.parse_module("llvm.func @function()");
            let function = append(program.module, source.children().next().expect("it has one"));
            function.set_attribute("sym_name", context.string(symbol.as_bytes().unwrap_or(b"")));
            function.set_attribute("function_type", ty.to_attribute());
        }
    }
}

/// Turns the pending statepoints of intrinsics that may collect into those of runtime functions.
pub struct RuntimeCalls<'a, 'c> {
    pub program: &'a Program<'c>,
    pub function: &'a Function<'c>,
    pub called: &'a mut Vec<RuntimeFunction<'c>>,
}

impl<'c> RuntimeCalls<'_, 'c> {
    /// The runtime goes on in place of the frame, so nothing follows the call.
    pub fn deoptimize(&mut self, statepoint: Statepoint<'c>) -> Outcome<'c> {
        let op = statepoint.op();
        let result = op.next().filter(|next| next.is("gc.result"));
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
        Builder::before(exit).create(NewOp::named("llvm.unreachable"));
        exit.erase();
        result.into_iter().for_each(Op::erase);
        let arguments = Vec::from_iter(statepoint.operands(Segment::Arguments));
        self.redirect(statepoint, "__llvm_deoptimize", &arguments, &["res_attrs"]);
        Ok(())
    }

    /// The objects may move during the copy, so the runtime gets each pointer as a base and an
    /// offset.
    pub fn atomic_copy(&mut self, statepoint: Statepoint<'c>, kind: &str) -> Outcome<'c> {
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
        let size = size.defining_op().and_then(|constant| constant.inherent("value")?.as_integer());
        let size = size.filter(|size| [1, 2, 4, 8, 16].contains(size)).ok_or_else(|| {
            let help = "give a constant element size of 1, 2, 4, 8 or 16";
            Diagnostic::error(op.location(), "no runtime function copies such elements", help)
        })?;

        let mut arguments = Vec::new();
        for pointer in [to, from] {
            let base = base(builder, pointer);
            arguments.extend([base, offset(builder, pointer, base)]);
        }
        let bundled = self.function.strategy.hook(Hook::Allocate) == Some(Provider::Bundled);
        arguments.push(match bundled && width != Some(64) {
            true => builder.value("llvm.zext", &[length], op.context().integer_type(64)),
            false => length,
        });
        let name = match bundled {
            true => BUNDLED_COPY.to_owned(),
            false => format!("__llvm_{kind}_element_unordered_atomic_safepoint_{size}"),
        };
        self.redirect(statepoint, &name, &arguments, &["arg_attrs"]);
        Ok(())
    }

    /// Replaces a statepoint with one of `name`, which returns nothing.
    fn redirect(
        &mut self,
        old: Statepoint<'c>,
        name: &str,
        arguments: &[Value<'c>],
        lost: &[&str],
    ) {
        let (builder, context) = (Builder::before(old.op()), old.op().context());
        let symbol = context.symbol(name);
        let lowered = |value: &Value<'c>| match value.ty() {
            ty if ty.is_gc_ref() => context.pointer_type(1),
            ty => ty,
        };
        let parameters = arguments.iter().map(lowered).filter(|ty| ty.is_llvm_compatible());
        self.called.push((symbol, context.llvm_function_type(&Vec::from_iter(parameters), None)));
        // Each call has a signature of its own, which only a call through an address may have.
        let callee = match self.program.symbol(symbol) {
            Some(function) if !function.is("llvm.func") => Callee::Direct(symbol),
            _ => Callee::Indirect(builder.address_of(symbol)),
        };
        let kept = old.call_attributes().into_iter().flat_map(Attribute::entries);
        let kept: Vec<_> = kept
            .filter(|(key, _)| key.as_str() != "var_callee_type" && !lost.contains(&key.as_str()))
            .collect();
        let [deopt, transition] =
            [Segment::Deopt, Segment::Transition].map(|part| Vec::from_iter(old.operands(part)));
        let new = builder.pending_statepoint(&PendingCall {
            callee,
            arguments,
            results: &[],
            deopt: old.has_deopt().then_some(&deopt),
            transition: (!transition.is_empty()).then_some(&transition),
            attributes: (!kept.is_empty()).then(|| context.dictionary(kept)),
        });
        for name in ["id", "patch_bytes", "flags"] {
            old.op().inherent(name).inspect(|&value| new.op().set_attribute(name, value));
        }
        old.op().erase();
    }
}
