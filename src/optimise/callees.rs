//! Makes a call direct if its callee is known.
//!
//! The rules find those in `const` fields. A closure or an iterator with a plain field for its code is
//! itself an argument of that code, so this asks whether the code leaves the field alone.

use gc_mlir_dialects::{
    gc::{New, Place, Statepoint},
    ir::{Attribute, Builder, Callee, Op, Value},
};
use hashbrown::HashSet;

use crate::model::{
    Build, Dialect, Kind, Linkage, Meaning, Object, Program, Slot, attr, body_of, call_parts,
    is_reference_cast, made_by, named_symbol, uncast,
};

/// How many uses of one object are looked at, in all functions.
const MOST_USES: usize = 512;
/// How far behind its allocation a field may get its value.
const LONGEST_SETUP: usize = 64;

/// Returns the call that takes the place of `call`, if it is indirect and need not be.
pub fn make_direct<'c>(program: &Program<'c>, call: Op<'c>) -> Option<Op<'c>> {
    let parts = call_parts(call)?;
    let Callee::Indirect(code) = parts.callee else { return None };
    let symbol = function_in(code).or_else(|| code_of_new_object(program, code))?;
    program.symbol(symbol).and_then(body_of)?;
    if let Some(statepoint) = Statepoint::of(call) {
        return Some(statepoint.rebuild(|it| it.callee = Callee::Direct(symbol)).op());
    }
    (call.dialect() == Dialect::Core).then_some(())?;
    let results = Vec::from_iter(call.results().map(Value::ty));
    let direct = Builder::before(call).call(
        symbol,
        &Vec::from_iter(call.operands_at(parts.arguments)),
        &results,
    );
    // A direct call has the convention of its callee.
    for (name, value) in call
        .discardable_attributes()
        .filter(|it| it.0.as_str() != attr::CCONV)
        .chain(call.properties())
    {
        direct.set_attribute(name.as_str(), value);
    }
    call.replace_with(direct.results());
    Some(direct)
}

fn function_in(code: Value<'_>) -> Option<Attribute<'_>> {
    code.defining_op().filter(|_| code.ty().signature().is_some()).and_then(named_symbol)
}

fn code_of_new_object<'c>(program: &Program<'c>, code: Value<'c>) -> Option<Attribute<'c>> {
    let load = made_by(code, Kind::HeapLoad)?;
    let slot = program.slot_of(load).filter(|slot| slot.index.is_none())?;
    let allocation = made_by(uncast(Place::of(load).object), Kind::Alloc)?;
    let (setter, value) = first_value(program, allocation, slot)?;
    let field = Field {
        program,
        slot,
        setter,
        code: function_in(value).filter(|_| value.ty() == code.ty())?,
    };
    field.stays(allocation.result()).then_some(field.code)
}

/// What a member is given before anything reads the object, and the op that does so.
fn first_value<'c>(
    program: &Program<'c>,
    allocation: Op<'c>,
    slot: Slot<'c>,
) -> Option<(Op<'c>, Value<'c>)> {
    let is_it =
        |other: Option<Slot>| other.is_some_and(|it| (it.offset, it.index) == (slot.offset, None));
    let takes_it = |op: &Op| op.operands().any(|operand| uncast(operand) == allocation.result());
    let later = std::iter::successors(allocation.next(), |op| op.next()).take(LONGEST_SETUP);
    let users = later
        .take_while(|op| !op.has_regions())
        .filter(|op| takes_it(op) && !is_reference_cast(*op));
    let mut stores = users
        .filter(|op| op.kind() != Kind::KeepAlive)
        .take_while(|op| op.kind() == Kind::HeapStore);
    if let Some(store) = stores.find(|&op| {
        uncast(Place::of(op).object) == allocation.result() && is_it(program.slot_of(op))
    }) {
        return Some((store, store.operand(0)));
    }
    let (layout, mut given) =
        (Object::New(allocation).layout(), New::of(allocation)?.values().enumerate());
    given.find(|it| is_it(program.slot(layout, it.0))).map(|it| (allocation, it.1))
}

struct Field<'a, 'c> {
    program: &'a Program<'c>,
    slot: Slot<'c>,
    setter: Op<'c>,
    code: Attribute<'c>,
}

impl<'c> Field<'_, 'c> {
    /// Whether all the names that `object` gets, here and in callees, are in sight, and none is used to
    /// write the field again.
    fn stays(&self, object: Value<'c>) -> bool {
        let (mut open, mut seen, mut count) = (vec![object], HashSet::<_>::from([object]), 0);
        while let Some(name) = open.pop() {
            for (user, position) in name.uses() {
                count += 1;
                let alias = match user.kind() {
                    _ if count > MOST_USES => return false,
                    _ if is_reference_cast(user) => Some(user.result()),
                    Kind::HeapLoad | Kind::IsNull | Kind::Equal | Kind::IsInstance => continue,
                    Kind::Length | Kind::LayoutData | Kind::KeepAlive => continue,
                    Kind::HeapStore if position == 1 && self.is_harmless(user) => continue,
                    _ => self.parameter(user, position),
                };
                let Some(alias) = alias else { return false };
                open.extend(seen.insert(alias).then_some(alias));
            }
        }
        true
    }

    fn is_harmless(&self, store: Op<'c>) -> bool {
        store == self.setter
            || self.program.slot_of(store).is_some_and(|it| !it.may_overlap(self.slot))
    }

    /// What an argument of a call is in its callee.
    fn parameter(&self, call: Op<'c>, position: usize) -> Option<Value<'c>> {
        let parts = call_parts(call).filter(|it| it.arguments.contains(&position))?;
        let symbol = match parts.callee {
            Callee::Direct(symbol) => symbol,
            Callee::Indirect(code) => {
                let load = made_by(code, Kind::HeapLoad)?;
                let is_own = uncast(Place::of(load).object) == uncast(call.operand(position));
                let slot = self.program.slot_of(load)?;
                (is_own && (slot.offset, slot.index) == (self.slot.offset, None))
                    .then_some(self.code)?
            }
        };
        let callee =
            self.program.symbol(symbol).filter(|&it| Linkage::of(it) != Linkage::Replaceable)?;
        body_of(callee)?.entry()?.arguments().nth(position - parts.arguments.start)
    }
}
