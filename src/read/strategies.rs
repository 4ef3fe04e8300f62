//! Adds the strategies of another file to a module, which may have been LLVM IR.

use gc_mlir_dialects::{
    ir::{Attribute, Builder, Op, Region},
    pass::Reported,
};
use hashbrown::HashMap;

use crate::{
    diagnostic::Diagnostic,
    model::{
        Hook, Kind, Meaning, Strategy, attr, body_of, functions_in, hide_function, strategy_name,
    },
};

fn symbols_of(module: Op<'_>) -> HashMap<Attribute<'_>, Op<'_>> {
    module.children().filter_map(|op| Some((op.symbol()?, op))).collect()
}

/// Copies those strategies of `source` that `module` names or that are `chosen`, with what they
/// need. `source` has not been verified, since their functions may be the module's.
pub fn adopt<'c>(module: Op<'c>, source: Op<'c>, chosen: &[&str]) -> Result<(), Reported> {
    let strategies = Vec::from_iter(source.children().filter(|op| op.kind() == Kind::Strategy));
    if strategies.is_empty() {
        let help = "write a line like: gc.strategy @mine extends \"statepoint-example\"";
        return Err(Diagnostic::error(source.location(), "this file has no strategy", help).into());
    }
    let (offered, mut own) = (symbols_of(source), symbols_of(module));
    let body = body_of(module).and_then(Region::entry).expect("a module has a block");
    let copy = |op| Builder::at_end(body, module.location()).clone_op(op);
    let mut needed = Vec::new();
    for definition in strategies {
        definition.verify().then_some(()).ok_or(Reported)?;
        let strategy = Strategy::defined_by(definition)?;
        let symbol = definition.symbol().expect("it has been verified");
        let is_user = |op: &Op<'c>| strategy_name(*op) == Some(strategy.name);
        let users = Vec::from_iter(functions_in(module).chain([module]).filter(is_user));
        let namesake = own.get(&symbol).map(|op| op.kind());
        if namesake == Some(Kind::Strategy)
            || (users.is_empty() && !chosen.contains(&strategy.name))
        {
            continue;
        }
        let adopted = copy(definition);
        // In LLVM IR, a function may be called like its collector.
        if namesake.is_some() {
            let name = module.context().string(&format!("gc.strategy.{}", strategy.name));
            adopted.set_attribute(attr::SYM_NAME, name);
            users.into_iter().for_each(|user| user.set_attribute(attr::STRATEGY, name));
        }
        needed.extend(Hook::ALL.into_iter().filter_map(|hook| strategy.hook_symbol(hook)));
    }
    let is_definition = |op: Op| op.traits().function && body_of(op).is_some();
    while let Some(symbol) = needed.pop() {
        let Some(&offer) = offered.get(&symbol) else { continue };
        match own.get(&symbol) {
            Some(&old) if is_definition(old) || !is_definition(offer) => continue,
            Some(&old) if old.traits().function => old.erase(),
            _ => {}
        }
        let adopted = copy(offer);
        // Each file of a program gets a copy.
        is_definition(adopted).then(|| hide_function(adopted));
        own.insert(symbol, adopted);
        needed.extend(adopted.symbols_mentioned());
    }
    Ok(())
}
