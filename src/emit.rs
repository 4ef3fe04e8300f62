//! From a lowered module to LLVM IR and to an object file.

use std::mem::offset_of;

use gc_mlir_dialects::{
    ir::{Builder, NewOp, Op},
    llvm::{self, Target},
    pass::Reported,
};
use object::{
    LittleEndian,
    elf::{self, FileHeader64, SectionHeader64},
    read::elf::{FileHeader, SectionHeader},
};

use crate::{
    diagnostic::{Diagnostic, report},
    ir::BuildLlvm,
    program::body_of,
};

/// The module as LLVM IR, with nothing optimised.
pub fn llvm_ir(module: Op) -> Result<String, Reported> {
    Ok(translate(module)?.to_text())
}

/// An x86-64 ELF object with stack maps, optimised at a `level` from 0 to 3.
pub fn object(module: Op, level: u8) -> Result<Vec<u8>, Reported> {
    let refuse = |message: String, help| Diagnostic::error(module.location(), message, help);
    // The back end crashes on these.
    let resumes_token = |op: &Op| op.is("llvm.resume") && op.operand(0).ty().is_llvm_token();
    let mut throwing = module.children().filter(|op| op.inherent("personality").is_some());
    if let Some(resume) = throwing.find_map(|function| function.children().find(resumes_token)) {
        let help = "give the landing pad the type { ptr, i32 }, and resume that";
        let message = "a token does not say which exception to resume";
        return Err(Diagnostic::error(resume.location(), message, help).into());
    }
    module.children().filter(is_main_without_result).for_each(return_zero);
    let mut translated = translate(module)?;
    let triple = translated.triple();
    if !(triple.is_empty() || (triple.starts_with("x86_64-") && triple.contains("linux"))) {
        let message = format!("the module is for {triple}, but gc-mlir builds for x86-64 Linux");
        return Err(refuse(message, "remove the target triple").into());
    }

    let target = Target::new(level);
    translated.set_target(&target);
    translated.assume_static_thread_local(c"gc_mlir_mutator");
    // The runtime finds frames by unwinding, and one without a table would hide all behind it.
    translated.require_unwind_tables();
    let generated = translated
        .optimise(&format!("default<O{level}>"), &target)
        .and_then(|()| translated.into_object(&target))
        .and_then(|object| make_stack_maps_linkable(object).map_err(|error| error.to_string()));
    generated.map_err(|reason| {
        let help = "`gc-mlir-opt --emit=llvm` shows what LLVM was given";
        refuse(format!("cannot generate code: {reason}"), help).into()
    })
}

fn translate(module: Op) -> Result<llvm::Module, Reported> {
    let refuse = |op: Op<'_>, message: String, help| -> Reported {
        Diagnostic::error(op.location(), message, help).into()
    };
    // The translation would skip it, with all its functions.
    if let Some(nested) = module.children().find(|op| op.is("builtin.module")) {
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
    main.set_attribute("function_type", ty.to_attribute());
    for exit in main.children().filter(|op| op.is("llvm.return")) {
        let builder = Builder::before(exit);
        builder
            .create(NewOp { operands: &[builder.constant(32, 0)], ..NewOp::named("llvm.return") });
        exit.erase();
    }
}

/// LLVM's stack maps hold absolute addresses in a read-only section that nothing refers to. Making
/// it writable avoids text relocations, and retaining it keeps it from `--gc-sections`.
fn make_stack_maps_linkable(mut object: Vec<u8>) -> object::Result<Vec<u8>> {
    let header = FileHeader64::<LittleEndian>::parse(&*object)?;
    let sections = header.sections(LittleEndian, &*object)?;
    if let Some((index, section)) = sections.section_by_name(LittleEndian, b".llvm_stackmaps") {
        let flags = section.sh_flags(LittleEndian) | elf::SHF_WRITE | elf::SHF_GNU_RETAIN;
        let start = header.e_shoff(LittleEndian) as usize
            + index.0 * size_of::<SectionHeader64<LittleEndian>>()
            + offset_of!(SectionHeader64<LittleEndian>, sh_flags);
        object[start..][..8].copy_from_slice(&flags.0.to_le_bytes());
        // GNU ld knows the retain flag only in objects of its own ABI.
        object[offset_of!(elf::Ident, os_abi)] = elf::ELFOSABI_GNU.0;
    }
    Ok(object)
}
