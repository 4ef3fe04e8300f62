//! LLVM's string attributes, on a function or on a call, and those among them that shape a
//! statepoint.

use std::str::FromStr;

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Context, Op},
};

use super::leaves::passthrough_key;
use crate::diagnostic::{Diagnostic, Outcome};

/// The attribute that holds the string attributes of a call, in the format of `passthrough`.
pub const PASSTHROUGH: &str = "gc.passthrough";

const ID: &str = "statepoint-id";
const PATCH_BYTES: &str = "statepoint-num-patch-bytes";
const DEOPT_LOWERING: &str = "deopt-lowering";
/// The statepoint flag for deopt state that is needed only as the call starts.
const LIVE_IN: i64 = 2;

/// The string attributes of a function or a call.
pub fn entries(op: Op<'_>) -> impl Iterator<Item = Attribute<'_>> {
    let lists = ["passthrough", PASSTHROUGH].map(|name| op.attribute(name));
    lists.into_iter().flatten().flat_map(Attribute::elements)
}

/// The value of the first string attribute with each of `keys`.
fn values_of<'c, const N: usize>(op: Op<'c>, keys: [&str; N]) -> [Option<&'c str>; N] {
    let mut values = [None; N];
    for entry in entries(op) {
        let key = passthrough_key(entry);
        if let Some(index) = keys.iter().position(|&wanted| key == Some(wanted)) {
            values[index].get_or_insert(
                entry.elements().nth(1).and_then(Attribute::as_str).unwrap_or_default(),
            );
        }
    }
    values
}

/// Whether a statepoint says in an attribute of its own what this entry says.
pub fn is_absorbed(entry: Attribute) -> bool {
    matches!(passthrough_key(entry), Some(ID | PATCH_BYTES))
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
        let (op, context) = (statepoint.op(), statepoint.op().context());
        if let Some(id) = self.id {
            op.set_attribute("id", context.integer(64, id.cast_signed()));
        }
        if let Some(count) = self.patch_bytes {
            op.set_attribute("patch_bytes", context.integer(32, count.into()));
        }
        if self.live_in {
            let flags = statepoint.flags().unwrap_or(0) | LIVE_IN;
            op.set_attribute("flags", context.integer(32, flags));
        }
    }
}

/// The string attributes of the plain call that `statepoint` stands for.
pub fn of_plain_call(statepoint: Statepoint<'_>) -> Vec<Attribute<'_>> {
    let context = statepoint.op().context();
    let kept = statepoint.call_attributes().and_then(|kept| kept.get(PASSTHROUGH));
    let mut all: Vec<Attribute> = kept.into_iter().flat_map(Attribute::elements).collect();
    all.extend(statepoint.id().map(|id| pair(context, ID, &id.cast_unsigned().to_string())));
    all.extend(statepoint.patch_bytes().map(|n| pair(context, PATCH_BYTES, &n.to_string())));
    if statepoint.flags().is_some_and(|flags| flags & LIVE_IN != 0) {
        all.retain(|&entry| passthrough_key(entry) != Some(DEOPT_LOWERING));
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
