//! Lowers landing pads.
//!
//! LLVM relocates on an unwind edge only from a pad that gives a token, all pads of a function have
//! one type, and a token says nothing about the exception. So where a function needs both, its
//! personality is wrapped in one that saves the exception in a thread-local variable, and its pads
//! read that.

use gc_mlir_dialects::{
    gc::LandingPad,
    ir::{Attribute, Builder, Callee, NewOp, Op, Type, Value},
};
use hashbrown::HashSet;

use super::call::Call;
use crate::{
    diagnostic::{Diagnostic, Outcome},
    expand::bundled::append,
    ir::BuildLlvm,
    program::Program,
};

const SAVED_EXCEPTION: &str = "gc.exception";
const RESUME: &str = "_Unwind_Resume";

/// What a function's pads need from the module.
pub struct Support<'c> {
    /// The personality to wrap, unless the function only resumes.
    wrapped: Option<Attribute<'c>>,
}

/// Puts an `llvm.landingpad` right behind each `gc.landingpad`, which is left with only its token.
pub fn lower(function: Op<'_>) -> Outcome<'_, Option<Support<'_>>> {
    let Some(personality) = function.inherent("personality") else {
        return Ok(None);
    };
    let named = |name| Vec::from_iter(function.descendants().filter(|op| op.is(name)));
    let own: Vec<LandingPad> = function.descendants().filter_map(LandingPad::of).collect();
    if own.is_empty() {
        return Ok(None);
    }
    let (native, mut resumes) = (named("llvm.landingpad"), named("llvm.resume"));
    let token = function.context().parse_type("!llvm.token");
    let relocates = own.iter().any(|pad| pad.continuation().projections().next().is_some())
        || native.iter().any(|pad| pad.result().ty() == token);
    let mut exceptions = (own.iter().filter_map(|pad| pad.exception()))
        .chain(native.iter().map(|pad| pad.result()))
        .chain(resumes.iter().map(|resume| resume.operand(0)));
    let ty = exceptions.next().filter(|_| !relocates).map_or(token, Value::ty);

    let own = own.iter().map(|pad| (pad.op(), pad.exception(), 1));
    let native = native.iter().map(|&pad| (pad, Some(pad.result()), 0));
    let mut wrapped = None;
    for (old, exception, skipped) in own.chain(native.filter(|pad| pad.0.result().ty() != ty)) {
        let builder = Builder::after(old);
        let cleanup = old.inherent("cleanup").map(|unit| ("cleanup", unit));
        let clauses = Vec::from_iter(old.operands().skip(skipped));
        let new = builder.value_with("llvm.landingpad", &clauses, cleanup.as_slice(), ty);
        match exception.filter(|exception| exception.is_used()) {
            Some(exception) if exception.ty() == ty => exception.replace_with(new),
            Some(exception) => {
                check_exception(old, exception.ty(), relocates)?;
                exception.replace_with(saved_exception(builder, exception.ty()));
                wrapped = Some(personality);
            }
            None => {}
        }
        if LandingPad::of(old).is_none() {
            old.erase();
        }
    }
    resumes.retain(|resume| resume.operand(0).ty() != token);
    if !relocates || (wrapped.is_none() && resumes.is_empty()) {
        return Ok(None);
    }
    resumes.into_iter().try_for_each(call_resume)?;
    if let Some(personality) = wrapped {
        if function.attribute("gc.llvm").is_some_and(|rest| rest.get("personality").is_some()) {
            let message = "a handler needs both references and its exception, but the personality \
                           is not a function";
            return Err(Diagnostic::error(function.location(), message, "name a function"));
        }
        function
            .set_attribute("personality", function.context().symbol(&wrapper_name(personality)));
    }
    Ok(Some(Support { wrapped }))
}

fn check_exception<'c>(op: Op<'c>, ty: Type<'c>, relocates: bool) -> Outcome<'c> {
    let is_pair = matches!(ty.members()[..], [pointer, selector]
        if pointer.address_space() == Some(0) && selector.integer_width() == Some(32));
    if is_pair && relocates {
        return Ok(());
    }
    let help = "use !llvm.struct<(ptr, i32)> for every exception of the function";
    Err(Diagnostic::error(op.location(), format!("cannot lower an exception of type {ty}"), help))
}

fn saved_exception<'c>(builder: Builder<'c>, ty: Type<'c>) -> Value<'c> {
    let context = builder.context();
    let variable = builder.address_of(context.symbol(SAVED_EXCEPTION));
    let start = builder.value("llvm.intr.threadlocal.address", &[variable], variable.ty());
    let mut exception = builder.value("llvm.mlir.poison", &[], ty);
    for (field, member) in (0u32..).zip(ty.members()) {
        let address = builder.fixed_offset(start, 8 * field);
        let volatile = [("volatile_", context.unit())];
        let value = builder.value_with("llvm.load", &[address], &volatile, member);
        let position = [("position", context.i64_array(&[field.into()]))];
        exception = builder.value_with("llvm.insertvalue", &[exception, value], &position, ty);
    }
    exception
}

/// `resume` must take the type that the pads give, so this does what the back end would make of it.
fn call_resume(resume: Op<'_>) -> Outcome<'_> {
    let (builder, context) = (Builder::before(resume), resume.context());
    check_exception(resume, resume.operand(0).ty(), true)?;
    let (first, ty) = ([("position", context.i64_array(&[0]))], context.pointer_type(0));
    let pointer = builder.value_with("llvm.extractvalue", &[resume.operand(0)], &first, ty);
    let callee = Callee::Indirect(builder.address_of(context.symbol(RESUME)));
    Call { arguments: vec![(pointer, context.dictionary([]))], ..Call::of(callee) }.build(builder);
    builder.create(NewOp::named("llvm.unreachable"));
    resume.erase();
    Ok(())
}

fn wrapper_name(personality: Attribute) -> Vec<u8> {
    [b"gc.personality.", personality.as_bytes().unwrap_or_default()].concat()
}

/// Adds to the module what it lacks of the support.
pub fn define<'c>(program: &Program<'c>, supports: &[Support<'c>]) {
    if supports.is_empty() {
        return;
    }
    let context = program.module.context();
    let source = context.parse_module(include_str!("personality.mlir"));
    let mut added = HashSet::new();
    let mut add = |model: &str, name: &[u8]| {
        let symbol = context.symbol(name);
        let is_new = program.symbol(symbol).is_none() && added.insert(symbol);
        let mut models = source.children().filter(|_| is_new);
        let copy =
            append(program.module, models.find(|op| op.symbol() == Some(context.symbol(model)))?);
        copy.set_attribute("sym_name", context.string(name));
        Some(copy)
    };
    add(RESUME, RESUME.as_bytes());
    for personality in supports.iter().filter_map(|support| support.wrapped) {
        for name in ["_Unwind_GetGR", SAVED_EXCEPTION] {
            add(name, name.as_bytes());
        }
        let wrapper = add("wrapper", &wrapper_name(personality));
        if let Some(address) = wrapper.and_then(|wrapper| wrapper.children().next()) {
            address.set_attribute("global_name", personality);
        }
    }
}
