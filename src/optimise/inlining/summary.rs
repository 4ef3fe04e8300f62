//! What it costs to inline a function, and what that may save.

use gc_mlir_dialects::{
    gc::Statepoint,
    ir::{Attribute, Block, Op, Value},
};
use hashbrown::HashSet;

use super::{handlers, legality};
use crate::model::{
    Function, Kind, Meaning, Program, arguments_of, attr, directives, is_reference_cast, receivers,
};

/// The most ops of a callee that is inlined anywhere.
const SMALL: usize = 32;
/// The most of one that may let its caller do without an object.
const LARGEST: usize = 120;
/// How many names of one reference are followed.
const MOST_NAMES: usize = 16;

pub struct Summary {
    /// In ops, without constants, casts and the ways into a trap.
    pub size: usize,
    pub is_forced: bool,
    /// Whether it is part of a cycle of calls.
    pub is_recursive: bool,
    pub can_be_handled: bool,
    /// Whether it may return an object that it makes, and does nothing else with.
    gives_object: bool,
    /// For each parameter, whether it reads that and does not keep it.
    only_reads: Vec<bool>,
}

/// What a function does with a reference.
#[derive(Default)]
struct Fate {
    is_read: bool,
    is_returned: bool,
    is_kept: bool,
}

impl Fate {
    fn of<'c>(function: Op<'c>, reference: Value<'c>) -> Self {
        let (mut fate, mut open, mut seen) =
            (Self::default(), vec![reference], HashSet::<_>::from([reference]));
        while let Some(name) = open.pop().filter(|_| seen.len() <= MOST_NAMES) {
            for (user, position) in name.uses() {
                let mut aliases = Vec::new();
                match user.kind() {
                    _ if is_reference_cast(user) => aliases.push(user.result()),
                    Kind::Jump | Kind::Branch | Kind::Switch => {
                        aliases = receivers(function, user, position)
                    }
                    Kind::HeapStore if position == 1 => {}
                    Kind::HeapLoad | Kind::LayoutData | Kind::Length | Kind::IsInstance => {
                        fate.is_read = true
                    }
                    // The callee may turn out to do no more.
                    Kind::Call | Kind::Statepoint => fate.is_read = true,
                    Kind::IsNull | Kind::Equal | Kind::KeepAlive => {}
                    Kind::Return => fate.is_returned = true,
                    _ => fate.is_kept = true,
                }
                open.extend(aliases.into_iter().filter(|&alias| seen.insert(alias)));
            }
        }
        fate
    }
}

fn is_cold(block: Block) -> bool {
    block.terminator().is_some_and(|op| op.kind() == Kind::Unreachable)
}

impl Summary {
    /// None, if the function cannot be inlined anywhere.
    pub fn of<'c>(
        program: &Program<'c>,
        function: &Function<'c>,
        is_recursive: bool,
    ) -> Option<Self> {
        let op = function.op;
        let is_copied = |attributes: Attribute| attributes.get(attr::BYVAL).is_some();
        let stays = op.has(attr::NO_INLINE) || directives::has(op, "noinline");
        if stays || op.signature()?.1.len() > 1 || op.list(attr::ARG_ATTRS).any(is_copied) {
            return None;
        }
        let is_forced = op.has(attr::ALWAYS_INLINE) || directives::has(op, "alwaysinline");
        let (mut size, mut can_be_handled, mut gives_object) = (0, true, false);
        for inner in op.descendants().filter(|op| !op.traits().constant) {
            let is_free = inner.kind().is_literal()
                || is_reference_cast(inner)
                || matches!(inner.kind(), Kind::Debug | Kind::KeepAlive | Kind::Unreachable);
            size += usize::from(!is_free);
            if (size > LARGEST && !is_forced) || !legality::can_move(program, inner) {
                return None;
            }
            can_be_handled &= handlers::can_be_handled(program, op, inner);
            if inner.kind() == Kind::Alloc {
                let fate = Fate::of(op, inner.result());
                gives_object |= fate.is_returned && !fate.is_kept;
            }
        }
        let only_reads = function.entry().arguments().map(|parameter| {
            let fate = parameter.ty().is_gc_operand().then(|| Fate::of(op, parameter));
            fate.is_some_and(|it| it.is_read && !it.is_kept)
        });
        Some(Self {
            size,
            is_forced,
            is_recursive,
            can_be_handled,
            gives_object,
            only_reads: only_reads.collect(),
        })
    }

    pub fn is_small(&self) -> bool {
        self.size <= SMALL
    }

    pub fn is_worth_it<'c>(&self, program: &Program<'c>, call: Op<'c>) -> bool {
        if self.is_forced || self.is_small() {
            return self.is_forced
                || !program.has_layouts()
                || !is_cold(call.block())
                || call.block().region().entry() == Some(call.block());
        }
        let caller = call.block().parent();
        let is_temporary = |reference: Value<'c>| {
            let fate = Fate::of(caller, reference);
            fate.is_read && !fate.is_kept && !fate.is_returned
        };
        let is_new = |argument| match program.object_of(argument) {
            Some(crate::model::Object::New(op)) => is_temporary(op.result()),
            _ => false,
        };
        let result =
            Statepoint::of(call).map_or(Some(call), |it| it.on_return().projections().next());
        let mut arguments = arguments_of(call).into_iter().zip(&self.only_reads);
        !is_cold(call.block())
            && !self.is_recursive
            && ((self.gives_object && result.is_some_and(|op| is_temporary(op.result())))
                || arguments.any(|(argument, &only_reads)| only_reads && is_new(argument)))
    }
}
