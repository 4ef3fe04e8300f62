//! An explanation as plain data, in the words of the input. Its strings may hold anything.

use std::cell::RefCell;

use gc_mlir::commands::{Account, Definition, LaterUse};
use gc_mlir_dialects::ir::{Attribute, Location};
use hashbrown::HashMap;

use super::names;
use crate::{files::Source, listing::Listing, report::Position};

pub struct Function {
    pub name: String,
    pub place: Option<Position>,
    pub strategy: String,
    pub no_entry_poll: Option<String>,
    pub safepoints: Vec<Safepoint>,
    pub allocations: Vec<Allocation>,
    pub loops: Vec<Loop>,
    /// The successors of each block.
    pub blocks: Vec<Vec<usize>>,
}

pub struct Safepoint {
    pub place: Option<Position>,
    pub kind: &'static str,
    pub reason: String,
    pub block: usize,
    pub live: Vec<Crossing>,
    pub rematerialised: Vec<Crossing>,
}

pub struct Allocation {
    pub place: Option<Position>,
    pub layout: String,
    pub fate: &'static str,
    pub reason: String,
    /// The place of the op that the reason speaks of.
    pub cause: Option<Position>,
}

pub struct Loop {
    pub place: Option<Position>,
    pub is_polled: bool,
    pub reason: String,
}

/// A reference that is needed on the far side of a safepoint.
pub struct Crossing {
    pub value: Value,
    pub base: Option<Value>,
    pub later_use: Option<Use>,
}

pub struct Value {
    /// As in the input, or else a description.
    pub name: String,
    pub ty: String,
    pub place: Option<Position>,
}

pub struct Use {
    /// The op's name, or the call that it is.
    pub op: String,
    pub place: Option<Position>,
    /// The pointer that it takes, if that is derived from the reference.
    pub through: Option<Value>,
}

pub struct Describer<'a> {
    input: &'a Source,
    /// The other files that locations name, such as the one that an earlier tool has read.
    others: RefCell<HashMap<String, Option<Listing>>>,
}

fn place(location: Location) -> Option<Position> {
    Position::of(location.to_melior())
}

impl<'a> Describer<'a> {
    pub fn new(input: &'a Source) -> Self {
        Self { input, others: RefCell::default() }
    }

    pub fn function(&self, account: &Account) -> Function {
        let name = account.function.symbol().and_then(Attribute::as_bytes).unwrap_or_default();
        let safepoints = account.safepoints.iter().map(|safepoint| {
            let (live, again) = (&safepoint.lifetimes.live, &safepoint.lifetimes.rematerialised);
            Safepoint {
                place: place(safepoint.location),
                kind: safepoint.cause.kind,
                reason: safepoint.cause.reason.clone(),
                block: safepoint.block,
                live: live.iter().map(|l| self.crossing(l.value, l.base, l.later_use)).collect(),
                rematerialised: again.iter().map(|r| self.crossing(r.0, None, r.1)).collect(),
            }
        });
        let loops = account.loops.iter().map(|looping| Loop {
            place: place(looping.location),
            is_polled: looping.is_polled,
            reason: looping.reason.clone(),
        });
        let allocations = account.allocations.iter().map(|allocation| Allocation {
            place: place(allocation.location),
            layout: allocation.layout.to_string(),
            fate: allocation.fate,
            reason: allocation.reason.clone(),
            cause: allocation.cause.and_then(place),
        });
        Function {
            name: String::from_utf8_lossy(name).into_owned(),
            place: place(account.function.location()),
            strategy: account.strategy.to_owned(),
            no_entry_poll: account.no_entry_poll.clone(),
            safepoints: safepoints.collect(),
            allocations: allocations.collect(),
            loops: loops.collect(),
            blocks: account.blocks.clone(),
        }
    }

    fn crossing(
        &self,
        value: Definition,
        base: Option<Definition>,
        later_use: Option<LaterUse>,
    ) -> Crossing {
        let value = self.value(value);
        let later_use = later_use.map(|user| Use {
            op: match (user.callee, user.name.as_str()) {
                (Some(callee), _) => format!("a call of {callee}"),
                (None, "gc.statepoint" | "gc.invoke") => "an indirect call".to_owned(),
                (None, name) => name.to_owned(),
            },
            place: place(user.location),
            through: Some(self.value(user.operand))
                .filter(|operand| (&operand.name, &operand.place) != (&value.name, &value.place)),
        });
        Crossing { value, base: base.map(|base| self.value(base)), later_use }
    }

    fn value(&self, definition: Definition) -> Value {
        let place = place(definition.location);
        let written = place.as_ref().and_then(|place| {
            let mut others = self.others.borrow_mut();
            let listing = match place.listing_in(self.input) {
                Some(listing) => listing,
                None => {
                    others.entry_ref(&place.file).or_insert_with(|| place.read_file()).as_ref()?
                }
            };
            let line = listing.line(place.line)?;
            let (before, after) = line.split_at_checked(place.column.saturating_sub(1))?;
            let [before, after] = [before, after].map(String::from_utf8_lossy);
            names::at(&before, &after, definition.maker.is_some(), definition.position)
        });
        let name = written.unwrap_or_else(|| match definition.maker {
            Some(op) => format!("the result of {op}"),
            None => format!("argument {}", definition.position),
        });
        let name = if definition.is_base_of_merge { format!("the base of {name}") } else { name };
        Value { name, ty: definition.ty.to_string(), place }
    }
}
