//! The rewrite: makes every relocation explicit.
//!
//! Afterwards no reference that is defined before a statepoint is used after it. For each function,
//! [`prepare`] and [`aggregates`] normalise; [`scan`] takes a [`snapshot`]; [`epochs`], [`bases`],
//! [`remat`] and [`plan`] decide, without MLIR; and [`apply`] edits. [`stack`] and [`frame`] see to
//! the roots that stay in the stack frame.

mod aggregates;
mod apply;
mod bases;
mod dump;
mod epochs;
mod frame;
mod intrinsics;
pub mod lifetimes;
mod origins;
mod pins;
mod plan;
mod prepare;
mod refusals;
mod remat;
mod resumptions;
mod scan;
mod snapshot;
mod stack;
mod strip;

use bases::Bases;
pub use dump::Dumps;
use gc_mlir_dialects::{gc::Statepoint, ir::Op};
use hashbrown::HashMap;
use intrinsics::RuntimeFunction;
pub use intrinsics::declare_runtime_functions;
use lifetimes::Lifetimes;
pub use remat::{Remat, RematPlace};
use scan::Scanner;
use snapshot::Origin;
pub use strip::strip_signatures;

use crate::{
    diagnostic::{Diagnostic, Outcome},
    edit::prune,
    model::{Function, Program, RootForm},
};

/// How to depart from what the strategies say.
#[derive(Default)]
pub struct Options {
    pub roots: Option<RootForm>,
    pub remat: Remat,
    pub require_deopt: bool,
    /// Whether a finished statepoint makes null of each reference that it does not relocate.
    pub clobber: bool,
    /// Whether to record what is live at each statepoint, and why.
    pub explain: bool,
}

/// What the rewrite of one function leaves for the module.
#[derive(Default)]
pub struct Findings<'c> {
    pub diagnostics: Vec<Diagnostic<'c>>,
    pub called: Vec<RuntimeFunction<'c>>,
    pub lifetimes: HashMap<Op<'c>, Lifetimes<'c>>,
}

/// One function that is being rewritten. Its public methods are the steps.
pub struct Rewriter<'a, 'c> {
    pub program: &'a Program<'c>,
    pub function: &'a Function<'c>,
    pub options: &'a Options,
    pub findings: Findings<'c>,
}

/// Where a reference may go that is used behind a statepoint.
#[derive(Clone, Copy)]
pub enum Repair {
    Relocates,
    /// Into the frame if that is wanted, in the slots from this number on, and else into relocates.
    Cheapest {
        first_slot: u32,
    },
}

impl<'c> Rewriter<'_, 'c> {
    fn form(&self) -> RootForm {
        self.options.roots.unwrap_or(self.function.strategy.roots)
    }

    /// Repairs every stale use, and finishes every statepoint. Returns the first of those.
    pub fn repair(&mut self, how: Repair) -> Outcome<'c, Option<Op<'c>>> {
        self.repair_with(how, true)
    }

    /// A reload gives a base plus a distance, so escapes are judged before there are any.
    fn repair_with(&mut self, how: Repair, judges_escapes: bool) -> Outcome<'c, Option<Op<'c>>> {
        let (function, flow) = (self.function, prune(self.function.body));
        let (snapshot, handles) = Scanner::new(self, &flow).scan()?;
        let bases = Bases::new(&snapshot);
        if judges_escapes {
            self.findings.diagnostics.extend(refusals::escapes(function, &handles, &bases));
        }
        if let Repair::Cheapest { first_slot } = how
            && self.spill(&flow, (&snapshot, &handles), &bases, first_slot)?
        {
            handles.finish();
            return self.repair_with(Repair::Relocates, false);
        }
        let diagnostics = &mut self.findings.diagnostics;
        diagnostics.extend(refusals::unknown_escapes(&snapshot, &handles));
        let first = handles.sites.values().next().map(|site| site.op);
        let mut origins = snapshot.definitions.values().map(|definition| definition.origin);
        if first.is_none() && !origins.any(|origin| matches!(origin, Origin::BaseOf(_))) {
            return Ok(None);
        }

        let plan = plan::plan(&snapshot, &bases, self.options.remat)
            .ok_or_else(|| refusals::too_large(function))?;
        diagnostics.extend(plan.doubts.iter().map(|d| refusals::doubt(function, &handles, d)));
        refusals::lowered_statepoints(&plan, &handles)?;
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(first);
        }
        if self.options.explain {
            self.findings.lifetimes = lifetimes::of(&plan, &snapshot, &handles);
        }
        apply::apply(&plan, &handles, &flow);
        let statepoints = handles.sites.values().filter_map(|site| Statepoint::of(site.op));
        statepoints.filter(|s| s.is_pending()).for_each(|rootless| rootless.set_live(&[]));
        handles.finish();
        Ok(first)
    }
}
