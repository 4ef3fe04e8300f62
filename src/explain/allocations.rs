//! Which allocations the optimiser has removed, and why it has left each other one.

use gc_mlir_dialects::{
    ir::{Attribute, Location, Op},
    pass::Reported,
};
use hashbrown::{HashMap, HashSet};

use crate::{
    model::{Kind, Meaning, Program, attr},
    optimise::{self, Removed},
};

/// What has become of an allocation.
pub struct Allocation<'c> {
    /// Where the input has it, perhaps in a function that has been inlined.
    pub location: Location<'c>,
    /// The layout of its object.
    pub layout: Attribute<'c>,
    /// One of `removed`, `moved` and `kept`.
    pub fate: &'static str,
    /// Why, as a sentence.
    pub reason: String,
    /// The op that the reason speaks of.
    pub cause: Option<Location<'c>>,
}

/// Those of each function in `root`. If the optimiser has run, it has `removed` these.
pub fn allocations<'c>(
    root: Op<'c>,
    removed: Option<Vec<Removed<'c>>>,
) -> Result<HashMap<Op<'c>, Vec<Allocation<'c>>>, Reported> {
    let (mut all, Some(removed)) = (HashMap::<_, Vec<_>>::new(), removed) else {
        return Ok(HashMap::new());
    };
    let gone: HashSet<_> = removed.iter().map(|it| (it.function, it.location)).collect();
    let mut shown = HashSet::new();
    for program in &Program::all(root)? {
        for function in &program.functions {
            for op in function.op.descendants().filter(|op| op.kind() == Kind::Alloc) {
                let (reason, cause) = optimise::why_it_stays(program, function, op);
                let (location, layout) =
                    (op.location(), op.inherent(attr::LAYOUT).expect("it is verified"));
                let fate = if gone.contains(&(function.op, location)) { "moved" } else { "kept" };
                shown.insert((function.op, location));
                let cause = cause.map(Op::location);
                all.entry(function.op).or_default().push(Allocation {
                    location,
                    layout,
                    fate,
                    reason,
                    cause,
                });
            }
        }
    }
    for Removed { function, location, layout } in removed {
        if shown.insert((function, location)) {
            let (fate, reason) = ("removed", "it never leaves the function".to_owned());
            all.entry(function).or_default().push(Allocation {
                location,
                layout,
                fate,
                reason,
                cause: None,
            });
        }
    }
    Ok(all)
}
