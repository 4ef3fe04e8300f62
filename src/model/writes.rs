//! The ops that may put a reference in the heap.

use gc_mlir_dialects::{
    gc::{Path, Place},
    ir::{Op, Type, Value},
};

use super::{
    Cast, Dialect, Function, Kind, Meaning, Member, Origins, Program, Reach, Remembers, Spread,
    Strategy, arguments_of, attr, constant_offset_from, has_inside, made_by,
};
use crate::diagnostic::{Diagnostic, Outcome};

#[derive(Clone, Copy)]
pub struct Write<'c> {
    pub op: Op<'c>,
    /// A reference whose base is the object that is written to.
    pub target: Value<'c>,
    /// Whether what it writes is seen to be a reference, or is copied. Otherwise it is only not
    /// known to be none.
    pub is_certain: bool,
}

impl<'c> Program<'c> {
    /// What a layout says of the place that a load or a store names, if that is seen at a glance.
    pub fn member_accessed_by(&self, function: &Function<'c>, access: Op<'c>) -> Option<&Member> {
        self.member_starting_at(function, access).filter(|member| !member.has_parts)
    }

    fn member_starting_at(&self, function: &Function<'c>, access: Op<'c>) -> Option<&Member> {
        let named = |op: Op<'c>| match Place::of(op).path {
            Path::Field(layout, field) => Some(&self.layout(layout).fields[field].1),
            Path::Element(layout, _) => self.layout(layout).element.as_ref(),
            _ => None,
        };
        let mut address = match (access.dialect(), access.row().destination) {
            (Dialect::Gc, _) if let Place { object, path: Path::Here } = Place::of(access) => {
                object
            }
            (Dialect::Gc, _) => return named(access),
            (_, destination) => {
                *arguments_of(access).get(destination.or(access.action().destination)?)?
            }
        };
        address = made_by(address, Kind::Cast(Cast::Bits)).map_or(address, |cast| cast.operand(0));
        if let Some(derive) = address.defining_op().filter(|op| op.is_of(Dialect::Gc, Kind::Offset))
        {
            return named(derive);
        }
        let (object, offset) = constant_offset_from(function, address)?;
        self.layout(made_by(object, Kind::Alloc)?.inherent(attr::LAYOUT)?).member_at(offset)
    }
}

/// Every write of `owner` under the strategy of `function`, in order. A certain one whose object
/// cannot be told is an error.
pub fn heap_writes<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    owner: Op<'c>,
) -> Outcome<'c, Vec<Write<'c>>> {
    let strategy = &*function.strategy;
    let casts = Vec::from_iter(owner.descendants().filter(|&op| strategy.exposes_address(op)));
    let exposed = Spread { function: owner, strategy, reach: Reach::Address }.from(&casts);
    let (finder, mut writes) = (Finder { program, function, strategy, exposed }, Vec::new());
    for op in owner.descendants() {
        if let Some((address, is_certain)) = finder.destination(op)? {
            let target = finder.target(op, address);
            let target = if is_certain { target? } else { target.unwrap_or_default() };
            writes.extend(target.map(|target| Write { op, target, is_certain }));
        }
    }
    Ok(writes)
}

/// Whether a value is a word that may have been a reference before it was given another type.
fn may_be_disguised(value: Value) -> bool {
    let is_word = |ty: Type| {
        ty.integer_width().is_some_and(|bits| bits >= 64) || ty.address_space().is_some()
    };
    let is_made = |op: Op| {
        op.kind().is_literal()
            || matches!(
                op.kind(),
                Kind::Extend(_)
                    | Kind::Untag
                    | Kind::Length
                    | Kind::LayoutAddress
                    | Kind::StackSlot
            )
    };
    (is_word(value.ty()) || has_inside(value.ty(), Type::members, is_word))
        && !value.defining_op().is_some_and(is_made)
}

/// Whether `op` is an `llvm.store` that is neither volatile nor atomic.
pub fn is_plain_store(op: Op) -> bool {
    op.kind() == Kind::Store && !op.has("volatile_") && op.number("ordering").unwrap_or(0) == 0
}

struct Finder<'a, 'c> {
    program: &'a Program<'c>,
    function: &'a Function<'c>,
    strategy: &'a Strategy<'c>,
    /// The plain pointers and numbers that may be addresses in the heap.
    exposed: Origins<'c>,
}

impl<'c> Finder<'_, 'c> {
    fn may_be_reference(&self, value: Value<'c>) -> bool {
        self.strategy.holds_reference(value.ty()) || self.exposed.contains_key(&value)
    }

    /// The address to which `op` may write a reference, and whether that is certain.
    fn destination(&self, op: Op<'c>) -> Outcome<'c, Option<(Value<'c>, bool)>> {
        let (row, sees_erasures) =
            (op.action(), self.strategy.remembers == Remembers::OldReferences);
        if let Some(destination) = row.destination {
            let arguments = arguments_of(op);
            let declared =
                || self.program.member_accessed_by(self.function, op).map(Member::is_reference);
            let is_certain = match row.stored.and_then(|stored| arguments.get(stored)) {
                Some(value) if self.strategy.holds_reference(value.ty()) => Some(true),
                Some(&value) if self.exposed.contains_key(&value) => Some(true),
                Some(&value) if may_be_disguised(value) => {
                    declared().map_or(Some(false), |it| it.then_some(true))
                }
                Some(_) => (sees_erasures && declared() != Some(false)).then_some(false),
                // A copy has no stored operand, and may move any bytes.
                None => Some(true),
            };
            return Ok(arguments.get(destination).copied().zip(is_certain));
        }
        // An op that is not known may have both a place in the heap and something to put there.
        let is_unknown = (row.kind == Kind::Assembly
            || (row.kind == Kind::Other && op.may_write()))
            && !op.has_regions();
        let is_unseen = is_unknown
            && op.operands().filter(|value| self.strategy.holds_reference(value.ty())).count() >= 2;
        if is_unseen {
            let message =
                format!("{} may write a reference to the heap, with no barrier", op.name());
            let help = "use gc.store or llvm.store, or lower this op first";
            return Err(Diagnostic::error(op.location(), message, help));
        }
        let erases = sees_erasures && (is_unknown || row.kind == Kind::Fill);
        let place = op.operands().find(|&it| erases && self.may_be_reference(it));
        Ok(place.map(|place| (place, false)))
    }

    /// The reference that `address` is made from, unless it is not in the heap.
    fn target(&self, write: Op<'c>, mut address: Value<'c>) -> Outcome<'c, Option<Value<'c>>> {
        // Only unreachable code can make the chain a cycle.
        for _ in 0..=self.exposed.len() {
            if address.ty().is_gc_operand() {
                return Ok(Some(address));
            } else if !self.may_be_reference(address) {
                return Ok(None);
            }
            let computes = |op: &Op| op.kind() != Kind::Select && !op.has_regions();
            let maker = address
                .defining_op()
                .filter(computes)
                .filter(|_| self.exposed.contains_key(&address));
            let mut sources =
                maker.into_iter().flat_map(Op::operands).filter(|&it| self.may_be_reference(it));
            let (Some(source), None) = (sources.next(), sources.next()) else {
                break;
            };
            address = source;
        }
        let message =
            "this writes a reference to the heap, but the barrier cannot tell to which object";
        let help = "write one reference at a time, through a pointer that is still a reference";
        Err(Diagnostic::error(write.location(), message, help))
    }
}
