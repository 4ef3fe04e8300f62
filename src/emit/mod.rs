//! From a lowered module to LLVM IR and to an object file.

mod parts;

use std::{
    cmp::Reverse,
    sync::atomic::{AtomicUsize, Ordering},
};

use gc_mlir_dialects::{
    ir::{Builder, Context, Op},
    llvm::{self, Target},
    pass::Reported,
};
use gc_mlir_maps::Format;

use crate::{
    diagnostic::{Diagnostic, report},
    model::{Build, Collector, Kind, Meaning, attr, body_of, directives, target},
};

/// Is told how much work is done, and how much there is.
pub type Progress<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// What an object file is made for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// The system's linker.
    Linker,
    /// A process that is running already.
    Jit,
}

/// The module as LLVM IR, with nothing optimised.
pub fn llvm_ir(module: Op) -> Result<String, Reported> {
    Ok(translate(module)?.to_text())
}

/// An x86-64 ELF object with stack maps, optimised at a `level` from 0 to 3.
pub fn object(
    module: Op,
    level: u8,
    destination: Destination,
    progress: Progress,
) -> Result<Vec<u8>, Reported> {
    let refuse = |message: String, help| Diagnostic::error(module.location(), message, help);
    // The back end crashes on these.
    let resumes_token = |op: &Op| op.kind() == Kind::Resume && op.operand(0).ty().is_llvm_token();
    let mut throwing = module.children().filter(|op| op.inherent(attr::PERSONALITY).is_some());
    if let Some(resume) = throwing.find_map(|function| function.children().find(resumes_token)) {
        let help = "give the landing pad the type { ptr, i32 }, and resume that";
        let message = "a token does not say which exception to resume";
        return Err(Diagnostic::error(resume.location(), message, help).into());
    }
    module.children().filter(is_main_without_result).for_each(return_zero);
    let mut translated = translate(module)?;
    let triple = translated.triple();
    if !target::accepts(&triple) {
        let message =
            format!("the module is for {triple}, but gc-mlir builds for {}", target::NAME);
        return Err(refuse(message, "remove the target triple").into());
    }

    // Constants have been folded under it, and the back end would lay the same types out otherwise.
    if let Some(entry) = target::data_layout::contradiction(&translated.data_layout()) {
        let message = format!("the data layout says {entry}, which is not so on {}", target::NAME);
        return Err(refuse(message, "remove the data layout, or that entry").into());
    }

    let target = Target::new(level);
    translated.set_target(&target);
    if destination == Destination::Jit {
        translated.make_loadable();
    }
    translated.assume_static_thread_local(c"gc_mlir_mutator");
    // The runtime finds frames by unwinding, and one without a table would hide all behind it.
    translated.require_unwind_tables();

    let format = if module.has(attr::COMPACT_MAPS) { Format::Compact } else { Format::Llvm };
    let generated =
        generate(module.context(), translated, level, progress).and_then(|mut object| {
            target::maps::finish(&mut object, format)
                .map_err(|reason| format!("bad stack maps: {reason}"))?;
            target::functions::list(&mut object, module);
            target::notes::add(&mut object);
            object.to_bytes().map_err(|reason| reason.to_string())
        });
    generated.map_err(|reason| {
        let help = "`gc-mlir-opt --emit=llvm` shows what LLVM was given";
        refuse(format!("cannot generate code: {reason}"), help).into()
    })
}

/// Optimises and compiles `module`: if it is large, in parts, on the context's threads.
fn generate(
    context: Context,
    mut module: llvm::Module,
    level: u8,
    progress: Progress,
) -> Result<target::elf::Object, String> {
    let compile = |mut module: llvm::Module| {
        let target = Target::new(level);
        module.optimise(&format!("default<O{level}>"), &target)?;
        module.allow_optimisation_of(directives::KEEPS_SLOTS);
        // A large frame would step over the guard of its stack, and into another fiber's.
        module.probe_large_frames();
        module.into_object(&target)
    };
    let join = |objects: &[_], locals: &[_]| {
        target::merge::merge(objects, locals).map_err(|e| e.to_string())
    };
    // Any assembly but our own mark may define something, which must happen once.
    let is_mark = |line: &str| Collector::ALL.iter().any(|collector| collector.mark() == line);
    let divide = |module: &llvm::Module| {
        let outline = module.assembly().lines().all(is_mark).then(|| module.outline()).flatten();
        outline.map(|functions| parts::divide(&functions))
    };
    let mut parts = divide(&module);
    // Once it is split, no part can tell that a function has no user.
    if level > 0 && parts.as_ref().is_none_or(|parts| parts.len() > 1) {
        module.optimise("globaldce", &Target::new(level))?;
        parts = divide(&module);
    }
    let parts = parts.unwrap_or_default();
    if parts.len() < 2 {
        return join(&[compile(module)?], &[]);
    }

    let (bitcode, locals) = module.into_shared();
    let (done, total) = (AtomicUsize::new(0), parts.iter().map(|part| part.size).sum());
    // The largest go first, so that the threads finish together.
    let mut order = Vec::from_iter(0..parts.len());
    order.sort_by_key(|&index| Reverse(parts[index].size));
    let mut objects = context.map_in_parallel(&order, |&index| {
        let (part, object) =
            (&parts[index], compile(bitcode.load(&parts[index].shares, index == 0)));
        progress(done.fetch_add(part.size, Ordering::Relaxed) + part.size, total);
        (index, object)
    });
    objects.sort_by_key(|entry| entry.0);
    join(&objects.into_iter().map(|entry| entry.1).collect::<Result<Vec<_>, _>>()?, &locals)
}

fn translate(module: Op) -> Result<llvm::Module, Reported> {
    let refuse = |op: Op<'_>, message: String, help| -> Reported {
        Diagnostic::error(op.location(), message, help).into()
    };
    // The translation would skip it, with all its functions.
    if let Some(nested) = module.children().find(|op| op.kind() == Kind::Module) {
        let message = "LLVM IR has no nested modules".to_owned();
        return Err(refuse(nested, message, "compile each module on its own"));
    }
    let mut translated = llvm::Module::translate(module).ok_or(Reported)?;
    if let Err(reason) = translated.verify() {
        if !translated.strip_debug_info() || translated.verify().is_err() {
            let message = format!("LLVM rejects this module: {}", reason.trim_end());
            return Err(refuse(module, message, "correct the op that the instruction comes from"));
        }
        let reason = reason.lines().next().unwrap_or_default();
        let message = format!("dropped the debug information, which LLVM rejects: {reason}");
        let help = "the program means the same without it";
        report([Diagnostic::error(module.location(), message, help).only_warn()])?;
    }
    Ok(translated)
}

fn is_main_without_result(op: &Op) -> bool {
    op.symbol().and_then(|symbol| symbol.as_str()) == Some("main")
        && body_of(*op).is_some()
        && op.signature().is_some_and(|(_, results)| results.is_empty())
}

/// Otherwise the exit status would be whatever a register holds.
fn return_zero(main: Op) {
    let (context, (parameters, _)) = (main.context(), main.signature().unwrap_or_default());
    let ty = context.llvm_function_type(&parameters, Some(context.integer_type(32)));
    main.set_attribute(attr::FUNCTION_TYPE, ty.to_attribute());
    for exit in main.children().filter(|op| op.kind() == Kind::Return) {
        let builder = Builder::before(exit);
        builder.perform(Kind::Return, &[builder.constant(32, 0)]);
        exit.erase();
    }
}
