//! The library as a host sees it.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, Mutex, Once},
};

use gc_mlir_dialects::{
    ir::{Builder, Edit, NewOp},
    pass::Pass,
};
use melior::{
    Context,
    dialect::DialectRegistry,
    ir::{
        Block, BlockLike, Location, Module, Operation, RegionLike, Type, Value,
        operation::OperationLike,
    },
    pass::PassManager,
};

use gc_mlir::{
    Error, Options, Strategy,
    dialect::{self as gc, Place},
    run_pipeline,
};

static PASS: Pass = Pass {
    name: "test-panic",
    description: "Panics on the thread pool",
    options: &[],
    nested_pipeline: "",
    run: |invocation| {
        invocation.module().context().map_in_parallel(&[0, 1, 2], |&n| assert_ne!(n, 1));
        Ok(())
    },
};

/// A context that knows only the gc dialect, and the diagnostics that it gets.
fn context() -> (Context, Arc<Mutex<String>>) {
    // No test may look up a pass while another registers one.
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        gc_mlir::register_passes();
        PASS.register();
    });
    let registry = DialectRegistry::new();
    gc_mlir::register_dialect(&registry);
    let (context, log) =
        (Context::new_with_registry(&registry, true), Arc::<Mutex<String>>::default());
    let shared = Arc::clone(&log);
    context.attach_diagnostic_handler(move |diagnostic| {
        *shared.lock().unwrap() += &diagnostic.to_string();
        true
    });
    (context, log)
}

fn first_result<'c, 'a>(block: &'a Block<'c>, op: Operation<'c>) -> Value<'c, 'a> {
    block.append_operation(op).result(0).unwrap().into()
}

#[test]
fn each_builder_gives_the_op_that_the_parser_gives() {
    let (context, log) = context();
    let (c, at) = (&context, Location::unknown(&context));
    let (any, row, i64) =
        (gc::ref_type(c), gc::ref_type_of(c, "a row"), Type::parse(c, "i64").unwrap());
    let module = Module::parse(c, "%n = llvm.mlir.constant(1) : i64").unwrap();
    let block = module.body();
    let n = block.first_operation().unwrap().result(0).unwrap().into();
    block.append_operation(gc::layout(c, "a row", &[i64], Some(any), at));
    block.append_operation(gc::global(c, "root", any, at));
    let array = first_result(&block, gc::alloc(c, "a row", Some(n), row, at));
    let null = first_result(&block, gc::null(c, any, at));
    let cast = first_result(&block, gc::bitcast(c, array, any, at));
    for op in [
        gc::length(c, array, "a row", at),
        gc::load(c, array, Place::Field("a row", 0), i64, at),
        gc::load(c, array, Place::Here, i64, at),
        gc::store(c, null, array, Place::Element("a row", n), at),
        gc::derive(c, array, Place::Bytes(n), at),
        gc::is_null(c, null, at),
        gc::equal(c, null, cast, at),
        gc::load_global(c, "root", any, at),
        gc::store_global(c, null, "root", at),
        gc::poll(c, at),
        gc::keep_alive(c, &[array, null], at),
    ] {
        block.append_operation(op);
    }
    let expected = r#"
        !row = !gc.ref<@"a row">
        %n = llvm.mlir.constant(1) : i64
        gc.layout @"a row" fields(i64) elements(!gc.ref)
        gc.global @root : !gc.ref
        %array = gc.alloc @"a row"[%n] : !row
        %null = gc.null : !gc.ref
        %cast = gc.bitcast %array : !row to !gc.ref
        gc.length %array as @"a row" : !row
        gc.load %array field @"a row"[0] : !row -> i64
        gc.load %array : !row -> i64
        gc.store %null, %array element @"a row"[%n] : !gc.ref, !row
        gc.derive %array bytes %n : !row -> !gc.ref
        gc.is_null %null : !gc.ref
        gc.equal %null, %cast : !gc.ref
        gc.load_global @root : !gc.ref
        gc.store_global %null, @root : !gc.ref
        gc.poll
        gc.keep_alive %array, %null : !row, !gc.ref"#;
    let expected = Module::parse(c, expected).unwrap_or_else(|| panic!("{log:?}"));
    assert_eq!(module.as_operation().to_string(), expected.as_operation().to_string());
}

#[test]
fn a_strategy_gets_each_field() {
    let (context, log) = context();
    let functions = "func.func private @p() func.func private @a() func.func private @r()
                     func.func private @w()";
    let mut module = Module::parse(&context, functions).unwrap();
    Strategy::new(&context, "mine", "coreclr")
        .references(&[Type::parse(&context, "!llvm.ptr<2>").unwrap()])
        .allocating_ops(&["toy.new"])
        .leaf_ops(&["toy.get"])
        .deriving_ops(&["toy.field"])
        .polls(true)
        .polls(false)
        .poll("p")
        .allocate("a")
        .read_barrier("r")
        .write_barrier("w")
        .alignment(16)
        .set_on(&mut module);
    let expected = format!(
        r#"module attributes {{gc.strategy = "mine"}} {{
             gc.strategy @mine extends "coreclr" {{references = [!llvm.ptr<2>],
               allocating_ops = ["toy.new"], leaf_ops = ["toy.get"], deriving_ops = ["toy.field"],
               polls = false, poll = @p, allocate = @a, read_barrier = @r, write_barrier = @w,
               alignment = 16}}
             {functions} }}"#
    );
    let expected = Module::parse(&context, &expected).unwrap_or_else(|| panic!("{log:?}"));
    assert_eq!(module.as_operation().to_string(), expected.as_operation().to_string());
}

#[test]
fn a_module_that_is_not_valid_is_reported() {
    let (context, log) = context();
    let mut module = Module::parse(&context, "func.func @f() { return }").unwrap();
    let (reference, at) = (gc::ref_type(&context), Location::unknown(&context));
    let function = module.body().first_operation().unwrap();
    let entry = function.region(0).unwrap().first_block().unwrap();
    entry.insert_operation(0, gc::alloc(&context, "Absent", None, reference, at));
    assert_eq!(run_pipeline(&mut module, &Options::default()).err(), Some(Error::Reported));
    assert!(log.lock().unwrap().contains("@Absent, which is not a gc.layout"));
}

#[test]
fn an_option_cannot_add_a_pass() {
    let (context, _) = context();
    let mut options = Options::default();
    options.strategy = Some("x}},cse{{".to_owned());
    let mut module = Module::parse(&context, "").unwrap();
    assert!(matches!(run_pipeline(&mut module, &options), Err(Error::Options(_))));
}

#[test]
fn a_panic_on_any_thread_fails_the_pass_and_spares_the_host() {
    let (context, log) = context();
    let mut module = Module::parse(&context, "").unwrap();
    let passes = PassManager::new(&context);
    melior::utility::parse_pass_pipeline(
        passes.as_operation_pass_manager(),
        "builtin.module(test-panic)",
    )
    .unwrap();
    assert!(passes.run(&mut module).is_err());
    assert!(log.lock().unwrap().contains("internal error in test-panic"));
}

#[test]
fn a_handle_of_an_erased_op_does_not_dangle() {
    let (context, _) = context();
    let text = "%one = llvm.mlir.constant(1) : i64  %two = llvm.add %one, %one : i64";
    let mut module = Module::parse(&context, text).unwrap();
    let edit = Edit::of(&mut module);
    let [one, two] = [0, 1].map(|at| edit.module().children().nth(at).unwrap());
    let panics = |work: &dyn Fn()| catch_unwind(AssertUnwindSafe(work)).is_err();
    assert!(panics(&|| one.erase()), "it still has a use");
    two.erase();
    // Had it been freed, one of these would take its place.
    for _ in 0..100 {
        let (operands, results) = (&[one.result(); 2], &[one.result().ty()]);
        Builder::after(one).create(NewOp { operands, results, ..NewOp::named("llvm.mul") });
    }
    assert_eq!((two.name().as_str(), two.next()), ("llvm.add", None));
    assert!(panics(&|| _ = two.operand(0)) && panics(&|| _ = two.block()));
    assert!(panics(&|| two.erase()) && panics(&|| two.move_before(one)));
}
