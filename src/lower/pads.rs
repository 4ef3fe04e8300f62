//! Lowers landing pads.
//!
//! LLVM relocates on an unwind edge only from a pad that gives a token, all pads of a function have
//! one type, and a token says nothing about the exception. So where a function needs both, its pads
//! read the exception from a thread-local variable. The bundled runtime saves it there, and any other
//! personality is wrapped in one that does.

use gc_mlir_dialects::{
    gc::LandingPad,
    ir::{Attribute, Builder, Callee, Op, Type, Value},
};
use hashbrown::HashSet;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Access, Build, Kind, Meaning, NewCall, Program, attr, define_like, runtime, symbol_in,
    },
};

const SAVED_EXCEPTION: &str = "gc.exception";
const RESUME: &str = "_Unwind_Resume";

/// What a function's pads need from the module.
#[derive(Clone, Copy)]
pub struct Support<'c> {
    /// The personality to wrap, unless the function only resumes.
    wrapped: Option<Attribute<'c>>,
    /// Whether the personality is the bundled one.
    is_ours: bool,
}

/// Puts an `llvm.landingpad` right behind each `gc.landingpad`, which is left with only its token.
pub fn lower(function: Op<'_>) -> Outcome<'_, Option<Support<'_>>> {
    let Some(personality) = function.inherent(attr::PERSONALITY) else {
        return Ok(None);
    };
    let named = |kind| Vec::from_iter(function.descendants().filter(|op| op.kind() == kind));
    let own: Vec<LandingPad> = function.descendants().filter_map(LandingPad::of).collect();
    let (native, mut resumes) = (named(Kind::NativePad), named(Kind::Resume));
    let is_ours = personality.as_str() == Some(runtime::OWN_PERSONALITY);
    if !is_ours && own.is_empty() && native.iter().all(|pad| can_land(pad.result().ty())) {
        return Ok(None);
    }
    let token = function.context().parse_type("!llvm.token");
    let relocates = own.iter().any(|pad| pad.continuation().projections().next().is_some())
        || native.iter().any(|pad| pad.result().ty() == token);
    let mut exceptions = (own.iter().filter_map(|pad| pad.exception()))
        .chain(native.iter().map(|pad| pad.result()))
        .chain(resumes.iter().map(|resume| resume.operand(0)));
    let ty = exceptions.next().filter(|_| !relocates).map(Value::ty).filter(|&ty| can_land(ty));
    let ty = ty.unwrap_or(token);

    let own = own.iter().map(|pad| (pad.op(), pad.exception(), 1));
    let native = native.iter().map(|&pad| (pad, Some(pad.result()), 0));
    let mut wrapped = None;
    for (old, exception, skipped) in own.chain(native.filter(|pad| pad.0.result().ty() != ty)) {
        let builder = Builder::after(old);
        let clauses = Vec::from_iter(old.operands().skip(skipped));
        let new = builder.native_pad(&clauses, old.has(attr::CLEANUP), ty);
        match exception.filter(|exception| exception.is_used()) {
            Some(exception) if exception.ty() == ty => exception.replace_with(new),
            Some(exception) => {
                check_exception(old, exception.ty(), relocates)?;
                exception.replace_with(saved_exception(builder, exception.ty(), is_ours));
                wrapped = Some(personality);
            }
            None => {}
        }
        if LandingPad::of(old).is_none() {
            old.erase();
        }
    }
    resumes.retain(|resume| resume.operand(0).ty() != token);
    resumes.retain(|resume| ty == token || (is_ours && is_pair(resume.operand(0).ty())));
    if wrapped.is_none() && resumes.is_empty() {
        return Ok(None);
    }
    let callee = if is_ours { runtime::RESUME } else { RESUME };
    resumes.into_iter().try_for_each(|resume| call_resume(resume, callee))?;
    let wrapped = wrapped.filter(|_| !is_ours);
    if let Some(personality) = wrapped {
        let rest = function.attribute(attr::LLVM_REST);
        if rest.is_some_and(|rest| rest.get(attr::PERSONALITY).is_some()) {
            let message = "a handler needs both references and its exception, but the personality \
                           is not a function";
            return Err(Diagnostic::error(function.location(), message, "name a function"));
        }
        let wrapper = function.context().symbol(&wrapper_name(personality));
        function.set_attribute(attr::PERSONALITY, wrapper);
    }
    Ok(Some(Support { wrapped, is_ours }))
}

/// Whether LLVM's back end has landing pads of this type. It crashes on others.
fn can_land(ty: Type) -> bool {
    let is_word = |member: &Type| member.address_space().or(member.integer_width()).is_some();
    let members = ty.members();
    ty.is_llvm_token() || (members.len() == 2 && members.iter().all(is_word))
}

/// Whether it is a pointer and a selector.
fn is_pair(ty: Type) -> bool {
    matches!(ty.members()[..], [pointer, selector]
        if pointer.address_space() == Some(0) && selector.integer_width() == Some(32))
}

fn check_exception<'c>(op: Op<'c>, ty: Type<'c>, relocates: bool) -> Outcome<'c> {
    if is_pair(ty) && relocates {
        return Ok(());
    }
    let help = "use !llvm.struct<(ptr, i32)> for every exception of the function";
    Err(Diagnostic::error(op.location(), format!("cannot lower an exception of type {ty}"), help))
}

fn saved_exception<'c>(builder: Builder<'c>, ty: Type<'c>, is_ours: bool) -> Value<'c> {
    let (variable, first) =
        if is_ours { (runtime::MUTATOR, runtime::EXCEPTION_WORD) } else { (SAVED_EXCEPTION, 0) };
    let start = builder.thread_local(builder.context().symbol(variable));
    let empty = builder.llvm(Kind::Poison, &[], ty);
    (0u32..).zip(ty.members()).fold(empty, |exception, (field, member)| {
        let value = builder.load(builder.word_of(start, first + field), member, Access::Volatile);
        builder.insert_into(exception, &[field.into()], value)
    })
}

/// `resume` must take the type that the pads give, so this does what the back end would make of it.
fn call_resume<'c>(resume: Op<'c>, callee: &str) -> Outcome<'c> {
    let (builder, context) = (Builder::before(resume), resume.context());
    check_exception(resume, resume.operand(0).ty(), true)?;
    let pointer = builder.extract(resume.operand(0), &[0], context.pointer_type(0));
    let callee = Callee::Indirect(builder.address_of(context.symbol(callee)));
    NewCall { arguments: vec![(pointer, context.dictionary([]))], ..NewCall::of(callee) }
        .build(builder);
    builder.perform(Kind::Unreachable, &[]);
    resume.erase();
    Ok(())
}

fn wrapper_name(personality: Attribute) -> Vec<u8> {
    [b"gc.personality.", personality.as_bytes().unwrap_or_default()].concat()
}

/// Adds to the module what it lacks of the support.
pub fn define<'c>(program: &Program<'c>, supports: impl Iterator<Item = Support<'c>>) {
    let (module, mut source, mut added) = (program.module, None, HashSet::new());
    let mut add = |model: &str, name: &[u8]| {
        let symbol = module.context().symbol(name);
        let source = *source.get_or_insert_with(|| module.parse_beside(runtime::PERSONALITY));
        let is_new = program.symbol(symbol).is_none() && added.insert(symbol);
        is_new.then(|| define_like(module, symbol, symbol_in(source, model)))
    };
    for support in supports {
        let needed =
            if support.is_ours { &[runtime::RESUME, runtime::MUTATOR][..] } else { &[RESUME] };
        needed.iter().for_each(|name| _ = add(name, name.as_bytes()));
        let Some(personality) = support.wrapped else { continue };
        ["_Unwind_GetGR", SAVED_EXCEPTION]
            .into_iter()
            .for_each(|name| _ = add(name, name.as_bytes()));
        let wrapper = add("wrapper", &wrapper_name(personality));
        if let Some(address) = wrapper.and_then(|wrapper| wrapper.children().next()) {
            address.set_attribute(attr::GLOBAL_NAME, personality);
        }
    }
}
