//! LLVM's string attributes, on a function or on a call, and those among them that shape a
//! statepoint.

use std::str::FromStr;

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Context, Op},
};

use super::attr;
use crate::diagnostic::{Diagnostic, Outcome};
use crate::model::Meaning;

/// LLVM's spelling of `gc.leaf`.
pub const LEAF: &str = "gc-leaf-function";
pub const RETURNS_TWICE: &str = "returns_twice";
/// Of a function or a call under any convention: the callee preserves no register.
pub const SAVES_NOTHING: &str = "no_callee_saved_registers";
pub const SWIFT_ASYNC: &str = "swiftasync";
pub const SWIFT_ERROR: &str = "swifterror";
/// Marks a declaration that only shares its name with a function of the C library.
pub const OWN_FUNCTION: &str = "gc-mlir-own-function";
/// Marks a function that has `optnone` only to keep the allocas in its live lists.
pub const KEEPS_SLOTS: &str = "gc-mlir-keeps-slots";

const NO_TAIL_CALLS: &str = "disable-tail-calls";
const ID: &str = "statepoint-id";
const PATCH_BYTES: &str = "statepoint-num-patch-bytes";
const DEOPT_LOWERING: &str = "deopt-lowering";

/// The string attributes of a function or a call.
pub fn entries(op: Op<'_>) -> impl Iterator<Item = Attribute<'_>> {
    op.list(attr::PASSTHROUGH).chain(op.list(attr::CALL_PASSTHROUGH))
}

/// The names of those in the dictionary of a parameter or an argument.
pub fn of_parameter(dictionary: Attribute<'_>) -> impl Iterator<Item = &str> {
    dictionary.get(attr::CALL_PASSTHROUGH).into_iter().flat_map(Attribute::elements).filter_map(key)
}

/// The name of an entry, which is a string or a pair of strings.
pub fn key(entry: Attribute<'_>) -> Option<&str> {
    entry.elements().next().unwrap_or(entry).as_str()
}

/// Whether a function or a call has the string attribute `name`.
pub fn has(op: Op, name: &str) -> bool {
    entries(op).any(|entry| key(entry) == Some(name))
}

/// A list, which may be absent, with one more entry.
pub fn with<'c>(list: Option<Attribute<'c>>, entry: Attribute<'c>) -> Attribute<'c> {
    entry
        .context()
        .array(&Vec::from_iter(list.into_iter().flat_map(Attribute::elements).chain([entry])))
}

/// A list without the entries that `go`.
pub fn without<'c>(list: Attribute<'c>, go: impl Fn(Attribute<'c>) -> bool) -> Attribute<'c> {
    list.context().array(&Vec::from_iter(list.elements().filter(|&entry| !go(entry))))
}

/// Gives a function or a call the string attribute `name`.
pub fn add(op: Op, name: &str) {
    let list = if op.traits().function { attr::PASSTHROUGH } else { attr::CALL_PASSTHROUGH };
    op.set_attribute(list, with(op.attribute(list), op.context().string(name)));
}

/// Keeps LLVM from inlining a function.
pub fn forbid_inlining(function: Op) {
    function.remove_attribute("always_inline");
    function.mark(attr::NO_INLINE);
}

/// Keeps all of LLVM's optimiser away from a function, until its code is generated.
pub fn keep_from_optimiser(function: Op) {
    if !function.has(attr::OPTIMIZE_NONE) {
        add(function, KEEPS_SLOTS);
        drop_size_goals(function);
        forbid_inlining(function);
        function.mark(attr::OPTIMIZE_NONE);
    }
}

/// The same for good, so that its code is generated in the quickest way. The function may be of any dialect.
pub fn forbid_optimisation(function: Op) {
    ["noinline", "optnone"].into_iter().for_each(|name| add(function, name));
    function.remove_attribute("always_inline");
    drop_size_goals(function);
}

/// LLVM refuses these beside `optnone`.
fn drop_size_goals(function: Op) {
    let list = function.attribute(attr::PASSTHROUGH).expect("it has just got one");
    let is_for_size = |entry| matches!(key(entry), Some("minsize" | "optsize"));
    function.set_attribute(attr::PASSTHROUGH, without(list, is_for_size));
}

/// Makes each call in a function leave its frame on the stack.
pub fn forbid_tail_calls(function: Op) {
    let entry = pair(function.context(), NO_TAIL_CALLS, "true");
    function.set_attribute(attr::PASSTHROUGH, with(function.attribute(attr::PASSTHROUGH), entry));
}

/// Whether LLVM makes a jump only of the function's `musttail` calls.
pub fn forbids_tail_calls(function: Op) -> bool {
    values_of(function, [NO_TAIL_CALLS]) == [Some("true")]
}

/// Undoes [`forbid_tail_calls`].
pub fn allow_tail_calls(function: Op) {
    if let Some(list) = function.attribute(attr::PASSTHROUGH) {
        let rest = without(list, |entry| key(entry) == Some(NO_TAIL_CALLS));
        function.set_attribute(attr::PASSTHROUGH, rest);
    }
}

/// The value of the first string attribute with each of `keys`.
fn values_of<'c, const N: usize>(op: Op<'c>, keys: [&str; N]) -> [Option<&'c str>; N] {
    let mut values = [None; N];
    for entry in entries(op) {
        let key = entry.elements().next().unwrap_or(entry).as_bytes();
        if let Some(index) = keys.iter().position(|wanted| key == Some(wanted.as_bytes())) {
            let value = entry.elements().nth(1).and_then(Attribute::as_str);
            values[index].get_or_insert(value.unwrap_or_default());
        }
    }
    values
}

/// Whether a statepoint says in an attribute of its own what this entry says.
pub fn is_absorbed(entry: Attribute) -> bool {
    matches!(key(entry), Some(ID | PATCH_BYTES))
}

/// What the attributes of a call ask of its statepoint.
pub struct Directives {
    id: Option<u64>,
    patch_bytes: Option<i32>,
    live_in: bool,
}

impl Directives {
    /// As in LLVM, only the lowering of deopt state may also come from the callee.
    pub fn of<'c>(call: Op<'c>, callee: Option<Op<'c>>) -> Outcome<'c, Self> {
        let [id, patch_bytes, lowering] = values_of(call, [ID, PATCH_BYTES, DEOPT_LOWERING]);
        let lowering = lowering.or_else(|| values_of(callee?, [DEOPT_LOWERING])[0]);
        if let Some(text) = lowering.filter(|text| !matches!(*text, "live-in" | "live-through")) {
            return Err(malformed(call, DEOPT_LOWERING, text, "use live-in or live-through"));
        }
        Ok(Self {
            id: number(call, ID, id)?,
            patch_bytes: number(call, PATCH_BYTES, patch_bytes)?,
            live_in: lowering == Some("live-in"),
        })
    }

    pub fn apply_to(&self, statepoint: Statepoint) {
        let flags = self.live_in.then(|| statepoint.flags().unwrap_or(0) | Statepoint::LIVE_IN);
        statepoint.set_numbers([
            self.id.map(u64::cast_signed),
            self.patch_bytes.map(i64::from),
            flags,
        ]);
    }
}

/// The string attributes of the plain call that `statepoint` stands for.
pub fn of_plain_call(statepoint: Statepoint<'_>) -> Vec<Attribute<'_>> {
    let context = statepoint.op().context();
    let kept = statepoint.call_attribute(attr::CALL_PASSTHROUGH);
    let mut all: Vec<Attribute> = kept.into_iter().flat_map(Attribute::elements).collect();
    all.extend(statepoint.id().map(|id| pair(context, ID, &id.cast_unsigned().to_string())));
    all.extend(statepoint.patch_bytes().map(|n| pair(context, PATCH_BYTES, &n.to_string())));
    if statepoint.flags().is_some_and(|flags| flags & Statepoint::LIVE_IN != 0) {
        all.retain(|&entry| key(entry) != Some(DEOPT_LOWERING));
        all.push(pair(context, DEOPT_LOWERING, "live-in"));
    }
    all
}

fn pair<'c>(context: Context<'c>, key: &str, value: &str) -> Attribute<'c> {
    context.array(&[context.string(key), context.string(value)])
}

fn number<'c, N: FromStr>(call: Op<'c>, key: &str, text: Option<&str>) -> Outcome<'c, Option<N>> {
    let parse = |text: &str| {
        let number = text.parse().ok().filter(|_| !text.starts_with('-'));
        let help = "give a decimal number that is not negative: 64 bits for an id, 31 for a count";
        number.ok_or_else(|| malformed(call, key, text, help))
    };
    text.map(parse).transpose()
}

fn malformed<'c>(call: Op<'c>, key: &str, text: &str, help: &'static str) -> Diagnostic<'c> {
    Diagnostic::error(call.location(), format!("\"{key}\" cannot be \"{text}\""), help)
}
