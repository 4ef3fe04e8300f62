//! Diagnostics for code that a moving collector cannot be right about.

use cranelift_entity::SecondaryMap;
use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Op, Value},
};

use super::{
    bases::Bases,
    plan::{Doubt, MOST_VALUES, Plan, Recipe},
    scan::Handles,
    snapshot::{Origin, Ref, Snapshot},
    stack::Obstacle,
};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{Function, Program, body_of, is_foreign, is_literal},
};

/// Derived pointers that go where they would be taken for bases.
pub fn escapes<'c>(
    function: &Function<'c>,
    handles: &Handles<'c>,
    bases: &Bases,
) -> impl Iterator<Item = Diagnostic<'c>> {
    let is_lost = |&&(value, _): &&(Ref, Op<'c>)| {
        bases.is_derived(value) && !function.has_interior_pointers()
    };
    let derived = handles.escapes.iter().filter(is_lost);
    derived.map(|&(value, op)| {
        let value = handles.values[value];
        let message = "a derived pointer escapes without its base";
        let help =
            "pass or store the object and an offset, and derive the pointer where it is used";
        let error = Diagnostic::error(op.location(), message, help)
            .with_note(value.location(), "it is defined here");
        function.unsafe_code(error)
    })
}

const UNKNOWN_BASE: &str = "name the op that makes it in the strategy's leaf_ops or deriving_ops, \
                            lower that op first, or compute it again after the safepoint";

/// References that a foreign op may have derived, and that go where they would be taken for bases.
pub fn unknown_escapes<'c>(snapshot: &Snapshot, handles: &Handles<'c>) -> Vec<Diagnostic<'c>> {
    let is_unknown = |&value: &Ref| {
        snapshot.definitions[value].origin == Origin::Opaque
            && handles.values[value].defining_op().is_some_and(is_foreign)
    };
    let mut open = Vec::from_iter(snapshot.definitions.keys().filter(is_unknown).map(|v| (v, v)));
    if open.is_empty() {
        return Vec::new();
    }
    let mut flows: SecondaryMap<Ref, Vec<Ref>> = SecondaryMap::new();
    for value in snapshot.definitions.keys() {
        snapshot.sources(value).iter().for_each(|&source| flows[source].push(value));
    }
    let mut blamed: SecondaryMap<Ref, Option<Ref>> = SecondaryMap::new();
    while let Some((value, unknown)) = open.pop() {
        if blamed[value].replace(unknown).is_none() {
            open.extend(flows[value].iter().map(|&next| (next, unknown)));
        }
    }
    let errors = handles.escapes.iter().filter_map(|&(value, op)| {
        let message = "this takes the start of an object, but the base of the reference is unknown";
        let help = "name the op that makes it in the strategy's leaf_ops, or lower that op first";
        let maker = handles.values[blamed[value]?].location();
        Some(Diagnostic::error(op.location(), message, help).with_note(maker, "it is made here"))
    });
    errors.collect()
}

pub fn doubt<'c>(function: &Function<'c>, handles: &Handles<'c>, doubt: &Doubt) -> Diagnostic<'c> {
    let value = handles.values[doubt.value];
    let is_reference = function.strategy.is_movable(value.ty());
    let (message, help) = match is_reference {
        true => (
            "the base of this reference is unknown, but it is needed across a safepoint".to_owned(),
            UNKNOWN_BASE,
        ),
        false => (
            format!("a {} holds a reference across a safepoint", value.ty()),
            "take the reference out before the safepoint, and put it back afterwards",
        ),
    };
    let mut error = Diagnostic::error(value.location(), message, help);
    if let Some(user) = doubt.user {
        error = error.with_note(handles.uses[user].op.location(), "this later use needs it");
    }
    function.unsafe_code(error)
}

pub fn too_large<'c>(function: &Function<'c>) -> Diagnostic<'c> {
    let message =
        format!("this function needs more than {MOST_VALUES} relocates and block arguments");
    let help =
        "split it, or keep fewer references alive across its calls by putting them in an object";
    Diagnostic::error(function.op.location(), message, help)
}

/// Fails if a value would have to be added behind a statepoint that has been lowered.
pub fn lowered_statepoints<'c>(plan: &Plan, handles: &Handles<'c>) -> Outcome<'c> {
    for (_, recipe) in plan.values.values() {
        if let Recipe::Relocate { site, .. } | Recipe::RecomputeAfter { site, .. } = *recipe
            && handles.sites[site].way.is_none()
        {
            let message = "a reference is live across this statepoint, which is already lowered";
            let help = "run --gc-rewrite before --gc-lower";
            return Err(Diagnostic::error(handles.sites[site].op.location(), message, help));
        }
    }
    Ok(())
}

/// Stack memory that is no root, so that a reference in it goes stale at `safepoint`.
pub fn stack_memory<'c>(
    function: &Function<'c>,
    address: Value<'c>,
    safepoint: Op<'c>,
    obstacle: Obstacle,
) -> Diagnostic<'c> {
    let (reason, help) = match obstacle {
        Obstacle::Life => (
            "it is not the same memory on every way to a safepoint",
            "allocate it in the entry block, or between llvm.stacksave and llvm.stackrestore",
        ),
        Obstacle::Format => (
            "LLVM's stack maps describe only a fixed slot of one reference",
            "give each reference an alloca of its own, or use the strategy \"gc-mlir\"",
        ),
        Obstacle::Layout => (
            "its references are not aligned, or lie too far apart",
            "align them to 8 bytes, and keep them in the first 512 KiB of a struct",
        ),
    };
    let message = format!("this stack memory holds references, but cannot be a root: {reason}");
    let error = Diagnostic::error(address.location(), message, help)
        .with_note(safepoint.location(), "objects may move here");
    function.unsafe_code(error)
}

/// `value` is live across a call that returns twice, and fits in no slot.
pub fn across_second_return<'c>(call: Op<'c>, value: Value<'c>) -> Diagnostic<'c> {
    let message = format!("a {} cannot be kept across a call that returns twice", value.ty());
    let help = "keep its references in stack memory, with volatile loads and stores";
    Diagnostic::error(call.location(), message, help)
        .with_note(value.location(), "it is defined here")
}

/// No stack map describes a coroutine's frame, or what `llvm.eh.sjlj.setjmp` has saved.
pub fn across_suspension<'c>(
    function: &Function<'c>,
    at: Op<'c>,
    value: Value<'c>,
) -> Diagnostic<'c> {
    let message = "the function may resume here after a collection, with a stale reference";
    let help =
        "keep the reference in a handle; or call the library's setjmp, and not the intrinsic";
    let error = Diagnostic::error(at.location(), message, help)
        .with_note(value.location(), "it is defined here");
    function.unsafe_code(error)
}

/// A runtime that was written for LLVM's own rewriter has never met one.
pub fn direct_location<'c>(function: &Function<'c>, slot: Value<'c>) -> Option<Diagnostic<'c>> {
    let message = "this slot goes into the stack map as a Direct location";
    let help = "keep the reference in an SSA value; or, if your runtime updates such slots, set \
                `direct_roots = true` in a strategy";
    let error = Diagnostic::error(slot.location(), message, help);
    (!function.strategy.direct_roots).then(|| function.unsafe_code(error))
}

/// A variadic function keeps its further arguments in memory that no map describes, so a reference
/// among them goes stale at its first safepoint, unless it is pinned.
/// `op` is a statepoint or an `llvm.va_arg`.
pub fn variadic_reference<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    op: Op<'c>,
) -> Option<Diagnostic<'c>> {
    let moves = |value: Value<'c>| {
        let is_pinned = function.has_bundled_runtime && value.ty().is_gc_operand();
        function.strategy.holds_reference(value.ty()) && !is_literal(value) && !is_pinned
    };
    let is_affected = match Statepoint::of(op) {
        None => moves(op.result()),
        Some(statepoint) => {
            let callee = program.callee(op)?;
            let fixed = body_of(callee).and(callee.signature())?.0.len();
            statepoint.operands(Segment::Arguments).skip(fixed).any(moves)
        }
    };
    let message = "a reference among variadic arguments is not updated when its object moves";
    let help = "pass it as a fixed parameter, or in an array on the stack";
    is_affected.then(|| function.unsafe_code(Diagnostic::error(op.location(), message, help)))
}
