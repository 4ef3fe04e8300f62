//! Follows addresses from the casts that expose them.

use gc_mlir_dialects::ir::{Block, Op, Region, Value};
use hashbrown::HashMap;

use crate::{
    ir::{Kind, Kinds, constant_integer},
    program::Function,
};

/// A mask below this keeps no more of an address than its tag or its offset in a page.
const PAGE: i64 = 4096;

/// How far an address is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// As long as it is plainly still an address.
    Address,
    /// Into all that is computed from it, which may be a hash or an address in disguise.
    Trace,
    /// The same, and into and out of regions by types alone.
    Regions,
}

/// Maps each value that is reached to the op that it comes from.
pub type Origins<'c> = HashMap<Value<'c>, Op<'c>>;

/// A set of the outermost members of an aggregate, modulo 64. Any other value has all.
type Members = u64;

pub struct Spread<'a, 'c> {
    pub kinds: &'a Kinds<'c>,
    pub function: &'a Function<'c>,
    pub reach: Reach,
}

impl<'c> Spread<'_, 'c> {
    pub fn from(&self, sources: &[Op<'c>]) -> Origins<'c> {
        // Whether a difference is an address depends on whether its right side is one.
        self.round(sources, &self.round(sources, &Origins::new()))
    }

    /// Subtracting one of `known` gives no address; with none known, no subtraction does.
    fn round(&self, sources: &[Op<'c>], known: &Origins<'c>) -> Origins<'c> {
        let results = |&op: &Op<'c>| op.results().map(move |result| (result, op, Members::MAX));
        let mut open = Vec::from_iter(sources.iter().rev().flat_map(results));
        let mut reached: HashMap<Value, (Op, Members)> = HashMap::new();
        while let Some((value, source, members)) = open.pop() {
            if !self.has_room(value) {
                continue;
            }
            let (_, seen) = reached.entry(value).or_insert((source, 0));
            if members & !std::mem::replace(seen, *seen | members) == 0 {
                continue;
            }
            for (user, position) in value.uses() {
                let passed = match user.name().as_str() {
                    "llvm.insertvalue" if position == 1 => member_of(user),
                    "llvm.insertvalue" => members,
                    "llvm.extractvalue" if members & member_of(user) != 0 => Members::MAX,
                    "llvm.extractvalue" => continue,
                    _ if self.carries(user, position, known) => members,
                    _ => {
                        let next = self.receivers(user, position).into_iter();
                        open.extend(next.map(|next| (next, source, members)));
                        continue;
                    }
                };
                open.extend(user.results().map(|result| (result, source, passed)));
            }
        }
        reached.into_iter().map(|(value, (source, _))| (value, source)).collect()
    }

    fn has_room(&self, value: Value<'c>) -> bool {
        // A heap may be small enough for 32 bits to say where in it an object is.
        let least = if self.reach == Reach::Address { 64 } else { 32 };
        value.ty().integer_width().is_none_or(|width| width >= least)
            && !self.function.strategy.is_movable(value.ty())
            && !value.ty().is_token()
    }

    /// Whether the results of `user` are reached from its operand at `position`.
    fn carries(&self, user: Op<'c>, position: usize, known: &Origins<'c>) -> bool {
        let (other, name) = (|| user.operand(1 - position), user.name().as_str());
        let is_trace = self.reach != Reach::Address;
        match name.split_once('.').unwrap_or_default() {
            ("arith", "subi") | ("llvm", "sub") => {
                position == 0 && !known.is_empty() && !known.contains_key(&other())
            }
            ("arith", "andi") | ("llvm", "and") => {
                !constant_integer(other()).is_some_and(|mask| (0..PAGE).contains(&mask))
            }
            ("arith", "remsi" | "remui") | ("llvm", "srem" | "urem") => false,
            ("arith", "xori") | ("llvm", "xor") => {
                is_trace || constant_integer(other()).is_some_and(|mask| mask != -1)
            }
            ("arith", "shli" | "shrsi" | "shrui") | ("llvm", "ashr" | "lshr" | "shl") => {
                position == 0
            }
            ("arith", "addi" | "bitcast" | "extsi" | "extui" | "ori" | "trunci")
            | ("arith", "index_cast" | "index_castui")
            | ("llvm", "add" | "or" | "ptrtoint" | "sext" | "trunc" | "zext") => true,
            (dialect, _) => match self.kinds.of(user) {
                Kind::Cast | Kind::Select => true,
                // A hash may be an index.
                Kind::Offset => position == 0 || !is_trace,
                Kind::Lanes => is_trace,
                Kind::Other => {
                    let is_arithmetic = ["arith", "index", "llvm", "vector"].contains(&dialect);
                    is_trace
                        && is_arithmetic
                        && user.is_pure()
                        && !user.has_regions()
                        && user.successors().len() == 0
                }
                _ => false,
            },
        }
    }

    /// The arguments of blocks, and the results of ops with regions, that an operand may become.
    fn receivers(&self, user: Op<'c>, position: usize) -> Vec<Value<'c>> {
        let is_yield = user.next().is_none() && user.successors().len() == 0;
        let holder = if is_yield { user.block().parent() } else { user };
        if self.reach != Reach::Regions || !holder.has_regions() || holder == self.function.op {
            return Vec::from_iter(argument_for(user, position));
        }
        let arguments = holder.regions().filter_map(Region::entry).flat_map(Block::arguments);
        let ty = user.operand(position).ty();
        arguments.chain(holder.results()).filter(|value| value.ty() == ty).collect()
    }
}

/// The outermost member that an insertion or an extraction names.
fn member_of(op: Op) -> Members {
    let first = op.inherent("position").and_then(|position| position.i64_elements().next());
    first.map_or(Members::MAX, |index| 1 << (index % 64))
}

/// The block argument that an operand of a branch becomes.
fn argument_for(branch: Op<'_>, position: usize) -> Option<Value<'_>> {
    branch.successors().enumerate().find_map(|(arm, block)| {
        let operands =
            branch.forwarded_operands(arm).filter(|operands| operands.contains(&position))?;
        block.arguments().nth(block.arguments().len() - (operands.end - position))
    })
}
