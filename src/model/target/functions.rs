//! Lists an object's managed functions, so that the runtime can tell a frame that lacks a map from
//! one that needs none.

use gc_mlir_dialects::ir::Op;
use gc_mlir_maps::sections::FUNCTIONS;
use hashbrown::{HashMap, HashSet};
use object::elf;

use super::elf::Object;
use crate::model::{attr, strategy_name};

/// Lists those that `module` has. LLVM may have inlined one into an unmanaged function, so having
/// a statepoint is not enough.
pub fn list(object: &mut Object, module: Op) {
    // A call that these conventions promise to make a jump has no map, and LLVM may yet keep it.
    let tail_conventions = ["tailcc", "swifttailcc"]
        .map(|name| Some(module.context().parse_attribute(&format!("#llvm.cconv<{name}>"))));
    let is_listed = |function: &Op| {
        matches!(strategy_name(*function), Some("statepoint-example" | "coreclr"))
            && !tail_conventions.contains(&function.inherent(attr::CCONV))
    };
    let names = module.children().filter(is_listed).filter_map(|op| op.symbol()?.as_str());
    let names: HashSet<&[u8]> = names.map(str::as_bytes).collect();
    let symbols = object.symbols.iter().filter(|symbol| names.contains(&*symbol.name));
    let places = symbols.filter_map(|it| Some((it.entry.section? as usize, it.entry.st_value)));

    let mut homes = HashMap::new();
    for code in Vec::from_iter(places) {
        let group = object.sections[code.0].group;
        let home = *homes.entry(group).or_insert_with(|| object.add_retained(FUNCTIONS, group));
        let field = object.sections[home].append(&[0; 4], 4, 4);
        object.refer((home, field), elf::R_X86_64_PC32, code);
    }
}
