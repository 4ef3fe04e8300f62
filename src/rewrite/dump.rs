//! The debugging dumps. They go to standard error, and name values as the rewritten function does.

use std::io::{self, BufWriter, Write};

use gc_mlir_dialects::{
    gc::{Relocate, Segment, Statepoint},
    ir::{Callee, Op, ValueNames},
};

use crate::model::Program;

/// What to print for each statepoint.
#[derive(Clone, Copy, Default)]
pub struct Dumps {
    pub live_lists: bool,
    pub sizes: bool,
    pub bases: bool,
}

impl Dumps {
    pub fn print(self, program: &Program) {
        if self.live_lists || self.sizes || self.bases {
            let mut out = BufWriter::new(io::stderr().lock());
            // A reader that has gone away is no reason to fail the pass.
            _ = program.functions.iter().try_for_each(|f| self.function(&mut out, f.op));
        }
    }

    fn function(self, out: &mut impl Write, function: Op) -> io::Result<()> {
        let names = ValueNames::inside(function);
        let caller = function.symbol().map(|symbol| symbol.to_string()).unwrap_or_default();
        for statepoint in function.children().filter_map(Statepoint::of) {
            let callee = match statepoint.callee() {
                Callee::Direct(symbol) => symbol.to_string(),
                Callee::Indirect(value) => names.of(value),
            };
            let token = names.of(statepoint.op().result());
            writeln!(out, "{caller}: statepoint {token} calls {callee}")?;
            let live: Vec<String> =
                statepoint.operands(Segment::Live).map(|value| names.of(value)).collect();
            if self.sizes {
                writeln!(out, "  live values: {}", live.len())?;
            }
            if self.live_lists {
                writeln!(out, "  live: [{}]", live.join(", "))?;
            }
            let relocates =
                statepoint.projections().filter_map(Relocate::of).filter(|_| self.bases);
            let mut pairs: Vec<_> =
                relocates.map(|r| (r.derived_index(), r.base_index())).collect();
            pairs.sort_unstable();
            pairs.dedup();
            for (derived, base) in pairs {
                writeln!(out, "  derived {} base {}", live[derived], live[base])?;
            }
        }
        Ok(())
    }
}
