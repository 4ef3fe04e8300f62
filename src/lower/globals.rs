//! Makes roots of the variables of the LLVM dialect whose types hold references.
//!
//! A table in a section of its own tells the bundled runtime of the global ones. A thread tells it of
//! its thread-local ones as it enters a function that names them.

use gc_mlir_dialects::ir::{Attribute, Builder, Callee, Op, Value};
use hashbrown::HashMap;

use super::image::Image;
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Build, Function, Kind, Meaning, NewCall, Program, Words, attr, body_of, define,
        define_like, functions_in, named_symbol, runtime, symbol_in, target::WORD,
    },
};

/// References at even distances: the offset of the first, their number, and that distance.
pub type Run = [u64; 3];

/// `constants` are the roots in constant objects.
pub fn lower<'c>(program: &Program<'c>, constants: Vec<(Attribute<'c>, Run)>) -> Outcome<'c> {
    let mut table = Image::default();
    constants.into_iter().for_each(|(symbol, run)| add_entry(&mut table, 0, symbol, run));
    if let Some(function) = program.functions.iter().find(|it| it.has_bundled_runtime) {
        add_variables(program, function, &mut table)?;
    }
    let (module, name) = (program.module, program.module.context().symbol(runtime::RUNS));
    if table.size() > 0 && program.symbol(name).is_none() {
        table.define(module, name, symbol_in(module.parse_beside(runtime::VARIABLES), "runs"));
        retain(program, name);
    }
    Ok(())
}

fn add_entry<'c>(table: &mut Image<'c>, space: u32, symbol: Attribute<'c>, run: Run) {
    table.address_in(space, symbol, run[0] as i64);
    run[1..].iter().for_each(|&word| table.word(word));
}

fn add_variables<'c>(
    program: &Program<'c>,
    function: &Function<'c>,
    table: &mut Image<'c>,
) -> Outcome<'c> {
    let is_due = |&op: &Op<'c>| function.is_root_variable(op) && !runtime::is_root(op);
    let variables = Vec::from_iter(program.module.children().filter(is_due));
    if variables.is_empty() {
        return Ok(());
    }
    let mut users = HashMap::<Attribute, Vec<Op>>::new();
    for user in functions_in(program.module) {
        for symbol in user.descendants().filter_map(named_symbol) {
            let list = users.entry(symbol).or_default();
            list.extend((list.last() != Some(&user)).then_some(user));
        }
    }
    for variable in variables {
        let symbol = variable.symbol().expect("it is a variable");
        let users = users.get(&symbol).map_or(&[][..], Vec::as_slice);
        // To name a declaration that nothing else does would ask the linker for it.
        if users.is_empty() && body_of(variable).is_none() && !variable.has(attr::VALUE) {
            continue;
        }
        let runs = runs_in(function, variable)?;
        if variable.has(attr::THREAD_LOCAL) {
            announce(program, variable, &runs, users);
        } else {
            let space = variable.number(attr::ADDRESS_SPACE).unwrap_or(0) as u32;
            runs.into_iter().for_each(|run| add_entry(table, space, symbol, run));
        }
    }
    Ok(())
}

fn runs_in<'c>(function: &Function<'c>, variable: Op<'c>) -> Outcome<'c, Vec<Run>> {
    let ty = variable.inherent(attr::GLOBAL_TYPE).and_then(Attribute::as_type);
    let words = ty.and_then(|ty| Words::of(function, ty)).ok_or_else(|| {
        let message = "this variable holds references, but cannot be a root";
        let help = "align them to 8 bytes, and keep them in the first 512 KiB of a struct";
        Diagnostic::error(variable.location(), message, help)
    })?;
    let bytes = |words: u32| u64::from(words) * u64::from(WORD);
    Ok(if words.count == 1 {
        let neighbours = words.references.chunk_by(|a, b| a + 1 == *b);
        neighbours.map(|all| [bytes(all[0]), all.len() as u64, bytes(1)]).collect()
    } else {
        words.references.iter().map(|&at| [bytes(at), words.count, bytes(words.stride)]).collect()
    })
}

/// The start, the count and the stride of a run of the variable at `address`.
fn describe<'c>(builder: Builder<'c>, address: Value<'c>, run: Run) -> [Value<'c>; 3] {
    let [offset, count, stride] = run.map(|number| builder.constant(64, number as i64));
    [builder.offset(address, offset, 1), count, stride]
}

/// Adds a variable to the list of those that neither LLVM nor the linker drops.
fn retain<'c>(program: &Program<'c>, variable: Attribute<'c>) {
    let name = program.module.context().symbol(runtime::RETAINED);
    let old = program.symbol(name).and_then(|list| list.children().last());
    let count = old.and_then(|exit| exit.operand(0).ty().array_length()).unwrap_or(0);
    let new = define(program.module, name, &runtime::retained(count + 1)).children().last();
    let exit = new.expect("it has an initialiser");
    let (builder, mut whole) = (Builder::before(exit), exit.operand(0));
    let mut members = vec![builder.address_of(variable)];
    if let Some(old) = old {
        let (list, ty) = (old.operand(0), members[0].ty());
        old.block().ops().filter(|&op| op != old).for_each(|op| op.move_before(exit));
        members.extend((0..count as i64).map(|index| builder.extract(list, &[index], ty)));
    }
    program.symbol(name).into_iter().for_each(Op::erase);
    for (index, member) in (0..).zip(members) {
        whole = builder.insert_into(whole, &[index], member);
    }
    exit.set_operand(0, whole);
}

/// Has each of `users` make sure that the runtime knows its thread's copy of `variable`.
fn announce<'c>(program: &Program<'c>, variable: Op<'c>, runs: &[Run], users: &[Op<'c>]) {
    let (module, context) = (program.module, program.module.context());
    let symbol = variable.symbol().expect("it is a variable");
    let named = |prefix: &str| [prefix.as_bytes(), symbol.as_bytes().unwrap_or_default()].concat();
    let [flag, name] = ["gc.announced.", "gc.announce."].map(|it| context.symbol(&named(it)));
    if program.symbol(name).is_some() || users.is_empty() {
        return;
    }
    let source = module.parse_beside(runtime::THREAD_LOCALS);
    let add = context.symbol(runtime::ADD_THREAD_ROOTS);
    if !module.children().any(|op| op.symbol() == Some(add)) {
        define_like(module, add, symbol_in(source, runtime::ADD_THREAD_ROOTS));
    }
    define_like(module, flag, symbol_in(source, "announced"));
    let announcer = define_like(module, name, symbol_in(source, "announce"));
    announcer.children().next().expect("it names the flag").set_attribute(attr::GLOBAL_NAME, flag);
    let store = announcer.children().find(|op| op.kind() == Kind::Store);
    let builder = Builder::before(store.expect("it sets the flag"));
    for &run in runs {
        let arguments = describe(builder, builder.thread_local(symbol), run);
        NewCall::leaf(builder, runtime::ADD_THREAD_ROOTS, &arguments, None);
    }
    for entry in users.iter().filter_map(|&user| body_of(user)?.entry()) {
        let builder = Builder::at_start(entry, entry.parent().location());
        NewCall::of(Callee::Direct(name)).build(builder);
    }
}
