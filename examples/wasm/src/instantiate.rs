//! Adds an instance of a module to a program.

use wasmparser::{
    DataKind, ElementItems, ElementKind, ExternalKind, Import, Operator, TableInit,
    types::{EntityType, TypesRef},
};

use crate::{
    constants::Evaluator,
    error::{Error, Result},
    function::{self, Translator},
    link::{self, Constant, Entity, Instance},
    module::{Module, all_of},
    program::Program,
    text::{emit, list, quoted},
    trap::Trap,
    types::{I32, Signature, Type},
};

/// No table grows beyond this, as in the JavaScript API.
const LARGEST_TABLE: u64 = 10_000_000;
const MOST_PAGES: u64 = 1 << 16;

/// Finds what an import names, or says why there is none. It is given the instance that is being made.
pub type Resolver<'a> =
    &'a mut dyn FnMut(&mut Program, TypesRef, &Import, &Instance) -> Result<Entity, &'static str>;

/// Compiles a module. Its instance is ready once [`Instance::start`] has run.
pub fn instantiate(
    program: &mut Program,
    module: Module,
    types: TypesRef,
    resolve: Resolver,
) -> Result<Instance> {
    let mut instance = Instance { prefix: program.symbol("m"), ..Instance::default() };
    for &(offset, import) in &module.imports {
        let wanted = instance.next_type(types, import.ty);
        let fitting = |it: Entity| {
            link::fits(types, it.ty, wanted).then_some(it).ok_or("its type does not fit")
        };
        let entity = resolve(program, types, &import, &instance).and_then(fitting);
        let (module, name) = (import.module.to_owned(), import.name.to_owned());
        instance.add(entity.map_err(|reason| Error::Unlinkable {
            module,
            name,
            reason,
            offset,
        })?);
    }
    let imported_tables = instance.tables.len();
    let imports_memory = !instance.memories.is_empty();
    declare(program, &mut instance, types);
    define_globals(program, &mut instance, &module, types)?;
    for export in &module.exports {
        let space = match export.kind {
            ExternalKind::Func | ExternalKind::FuncExact => &instance.functions,
            ExternalKind::Table => &instance.tables,
            ExternalKind::Memory => &instance.memories,
            ExternalKind::Global => &instance.globals,
            ExternalKind::Tag => &instance.tags,
        };
        instance.exports.insert(export.name.to_owned(), space[export.index as usize].clone());
    }

    let mut start = Translator::new(program, &instance, types, Signature::default());
    check_imported_sizes(&mut start, imported_tables, imports_memory);
    make_tables_and_memory(&mut start, &module, imports_memory)?;
    add_segments(&mut start, &module)?;
    module.start.inspect(|&function_index| start.apply(Operator::Call { function_index }));
    start.finish(&instance.start());
    for (validator, body) in module.bodies {
        function::translate(program, &instance, types, validator, &body)?;
    }
    Ok(instance)
}

/// Names all that the module defines, but for its globals.
fn declare(program: &mut Program, instance: &mut Instance, types: TypesRef) {
    let prefix = instance.prefix.clone();
    let entity = |ty, name: &str, index| Entity {
        ty,
        symbol: format!("{prefix}.{name}{index}"),
        value: None,
    };
    for index in instance.functions.len() as u32..types.function_count() {
        instance.add(entity(EntityType::Func(types.core_function_at(index)), "f", index));
    }
    for index in instance.tables.len() as u32..types.table_count() {
        let table = entity(EntityType::Table(types.table_at(index)), "table", index);
        let most = types.table_at(index).maximum.unwrap_or(u64::MAX).min(LARGEST_TABLE);
        emit!(
            program.text,
            "gc.constant private {} : @Table fields [@nothing, {most}]",
            table.symbol
        );
        instance.add(table);
    }
    for index in instance.memories.len() as u32..types.memory_count() {
        let memory = entity(EntityType::Memory(types.memory_at(index)), "memory", index);
        let most = types.memory_at(index).maximum.unwrap_or(MOST_PAGES);
        let words = format!("dense<[0, 0, {most}]> : tensor<3xi64>");
        emit!(
            program.text,
            "llvm.mlir.global internal {}({words}) : !llvm.array<3 x i64>",
            memory.symbol
        );
        instance.add(memory);
    }
    for index in instance.tags.len() as u32..types.tag_count() {
        let tag = entity(EntityType::Tag(types.tag_at(index)), "tag", index);
        let payload = Signature::from(types[tag.type_id()].unwrap_func()).parameters;
        let fields = list(payload.iter().map(|ty| format!("const {ty}")));
        emit!(program.text, "gc.layout private {} extends @Exception fields({fields})", tag.symbol);
        instance.add(tag);
    }
}

fn define_globals(
    program: &mut Program,
    instance: &mut Instance,
    module: &Module,
    types: TypesRef,
) -> Result<()> {
    for global in &module.globals {
        let value = Evaluator { program, instance, types }.evaluate(&global.init_expr)?;
        let (index, ty) = (instance.globals.len(), Type::from(global.ty.content_type));
        let symbol = format!("{}.global{index}", instance.prefix);
        if global.ty.mutable {
            emit!(
                program.text,
                "gc.constant private {symbol} : {} fields [{}]",
                ty.cell(),
                value.spelled(ty)
            );
        }
        instance.add(Entity {
            ty: EntityType::Global(types.global_at(index as u32)),
            symbol,
            value: Some(value),
        });
    }
    Ok(())
}

// The rest writes the start function, in WebAssembly's own instructions where it can.

fn check_imported_sizes(start: &mut Translator, tables: usize, has_memory: bool) {
    let types = start.types;
    let tables = (0..tables as u32)
        .map(|table| (Operator::TableSize { table }, types.table_at(table).initial));
    let memory = has_memory.then(|| (Operator::MemorySize { mem: 0 }, types.memory_at(0).initial));
    for (size, least) in tables.chain(memory) {
        start.apply(size);
        start.push_constant(&Constant::Number(least), I32);
        start.apply(Operator::I32LtU);
        start.trap_if_true(Trap::ImportTooSmall);
    }
}

fn make_tables_and_memory(
    start: &mut Translator,
    module: &Module,
    imports_memory: bool,
) -> Result<()> {
    let grow = |start: &mut Translator, size, operator| {
        start.push_constant(&Constant::Number(size), I32);
        start.apply(operator);
        start.trap_if_true(Trap::NoMemory);
    };
    for (index, table) in (start.instance.tables.len() - module.tables.len()..).zip(&module.tables)
    {
        let filler = match &table.init {
            TableInit::RefNull => Constant::Null,
            TableInit::Expr(expression) => start.evaluator().evaluate(expression)?,
        };
        start.push_constant(&filler, Type::Ref);
        grow(start, table.ty.initial, Operator::TableGrow { table: index as u32 });
    }
    if !imports_memory && !start.instance.memories.is_empty() {
        grow(start, start.types.memory_at(0).initial, Operator::MemoryGrow { mem: 0 });
    }
    Ok(())
}

fn add_segments(start: &mut Translator, module: &Module) -> Result<()> {
    let copy = |start: &mut Translator, offset, length: usize, operator| -> Result<()> {
        let offset = start.evaluator().evaluate(offset)?;
        for operand in [offset, Constant::Number(0), Constant::Number(length as u64)] {
            start.push_constant(&operand, I32);
        }
        start.apply(operator);
        Ok(())
    };
    for (elem_index, segment) in (0..).zip(&module.elements) {
        let mut evaluator = start.evaluator();
        let items = match segment.items.clone() {
            ElementItems::Functions(all) => {
                Vec::from_iter(all_of(all)?.into_iter().map(|it| evaluator.function(it)))
            }
            ElementItems::Expressions(_, all) => {
                all_of(all)?.iter().map(|it| evaluator.evaluate(it)).collect::<Result<_>>()?
            }
        };
        let kept = items.iter().filter(|_| !matches!(segment.kind, ElementKind::Declared));
        let (cell, values) =
            (start.instance.elements(elem_index), list(kept.map(|it| it.spelled(Type::Ref))));
        emit!(
            start.program.text,
            "gc.constant private {cell}.items : @References elements [{values}]"
        );
        emit!(start.program.text, "gc.constant private {cell} : @Cell.ref fields [{cell}.items]");
        if let ElementKind::Active { table_index, offset_expr } = &segment.kind {
            let table = table_index.unwrap_or(0);
            copy(start, offset_expr, items.len(), Operator::TableInit { elem_index, table })?;
            start.apply(Operator::ElemDrop { elem_index });
        }
    }
    for (data_index, segment) in (0..).zip(&module.data) {
        let (cell, bytes) = (start.instance.data(data_index), quoted(segment.data));
        emit!(start.program.text, "gc.constant private {cell}.items : @Bytes elements {bytes}");
        emit!(start.program.text, "gc.constant private {cell} : @Cell.ref fields [{cell}.items]");
        if let DataKind::Active { offset_expr, .. } = &segment.kind {
            copy(
                start,
                offset_expr,
                segment.data.len(),
                Operator::MemoryInit { data_index, mem: 0 },
            )?;
            start.apply(Operator::DataDrop { data_index });
        }
    }
    Ok(())
}
