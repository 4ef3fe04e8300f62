//! Makes a program of a WASI command. `runtime/wasi.c` has what it may import.

use wasmparser::{
    Import,
    types::{EntityType, TypesRef},
};

use crate::{
    error::{Error, Result},
    function::Translator,
    instantiate::instantiate,
    link::{Constant, Entity, Instance},
    module::{self, Module},
    program::Program,
    text::{emit, list, value},
    types::{I32, I64, Signature, Type},
};

/// The functions that do something, with their parameters.
const FUNCTIONS: [(&str, &[Type]); 16] = [
    ("args_get", &[I32; 2]),
    ("args_sizes_get", &[I32; 2]),
    ("clock_res_get", &[I32; 2]),
    ("clock_time_get", &[I32, I64, I32]),
    ("environ_get", &[I32; 2]),
    ("environ_sizes_get", &[I32; 2]),
    ("fd_close", &[I32]),
    ("fd_fdstat_get", &[I32; 2]),
    ("fd_prestat_get", &[I32; 2]),
    ("fd_read", &[I32; 4]),
    ("fd_seek", &[I32, I64, I32, I32]),
    ("fd_write", &[I32; 4]),
    ("poll_oneoff", &[I32; 4]),
    ("proc_exit", &[I32]),
    ("random_get", &[I32; 2]),
    ("sched_yield", &[]),
];
/// What any other function of WASI gives.
const NOT_SUPPORTED: u64 = 52;

/// The MLIR of a program that instantiates the module, and calls its `_start`.
pub fn translate(bytes: &[u8]) -> Result<String> {
    let mut program = Program::new(module::has_tail_calls(bytes));
    let (module, types) = Module::read(&mut program.validator, bytes)?;
    let types = types.as_ref();
    let instance = instantiate(&mut program, module, types, &mut import)?;
    let is_plain = |it: &&Entity| matches!(it.ty, EntityType::Func(id) if Signature::from(types[id].unwrap_func()) == Signature::default());
    let entry = instance.exports.get("_start").filter(is_plain).ok_or_else(|| {
        Error::Unsupported(
            "the module is no command: export a function `_start` without parameters and results"
                .into(),
        )
    })?;
    let [start, entry] =
        [&instance.start(), &entry.symbol].map(|it| format!("func.call {it}() : () -> ()"));
    emit!(program.text, "func.func @wasm_main() {{\n{start}\n{entry}\nreturn\n}}");
    Ok(program.finish(false))
}

/// Defines a function that passes the instance's memory to WASI.
fn import(
    program: &mut Program,
    types: TypesRef,
    import: &Import,
    instance: &Instance,
) -> Result<Entity, &'static str> {
    let ("wasi_snapshot_preview1", Some(ty @ EntityType::Func(id))) =
        (import.module, types.entity_type_from_import(import))
    else {
        return Err("only the functions of wasi_snapshot_preview1 can be imported");
    };
    let signature = Signature::from(types[id].unwrap_func());
    let known = FUNCTIONS.iter().find(|function| function.0 == import.name);
    let results = if import.name == "proc_exit" { &[][..] } else { &[I32] };
    if signature.results != results || known.is_some_and(|known| signature.parameters != known.1) {
        return Err("WASI gives it another type");
    }
    let symbol = program.symbol("import");
    let mut wrapper = Translator::new(program, instance, types, signature.clone());
    if let Some((name, parameters)) = known {
        let (callee, parameters) =
            (format!("@wasi_{name}"), list([&[Type::Pointer], *parameters].concat()));
        if wrapper.program.is_new(&callee) {
            emit!(
                wrapper.program.text,
                "func.func private {callee}({parameters}) -> ({}) attributes {{gc.leaf}}",
                list(results)
            );
        }
        let memory = match types.memory_count() {
            0 => value!(wrapper, Type::Pointer, "llvm.mlir.zero : !llvm.ptr"),
            _ => value!(
                wrapper,
                Type::Pointer,
                "llvm.mlir.addressof {}.memory0 : !llvm.ptr",
                instance.prefix
            ),
        };
        let arguments = list([&[memory], &wrapper.parameters[..]].concat());
        let call =
            format!("func.call {callee}({arguments}) : ({parameters}) -> ({})", list(results));
        wrapper
            .body
            .values(results, format_args!("{call}"))
            .into_iter()
            .for_each(|it| wrapper.push(it));
    } else {
        wrapper.push_constant(&Constant::Number(NOT_SUPPORTED), I32);
    }
    wrapper.finish(&symbol);
    Ok(Entity { ty, symbol, value: None })
}
