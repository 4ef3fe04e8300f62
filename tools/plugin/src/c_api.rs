//! The functions of `include/gc-mlir-c/GcMlir.h`, which documents them.
//!
//! As in MLIR's C API, the caller promises that every handle is live and that a string has its
//! length. Each block below relies on that.

#![allow(non_snake_case, reason = "the names follow MLIR's C API")]

use std::{
    ffi::{OsStr, c_uint, c_void},
    mem::ManuallyDrop,
    os::unix::ffi::OsStrExt,
    panic::{self, AssertUnwindSafe},
    slice,
};

use gc_mlir::melior::{
    ContextRef,
    ir::{Module, Type, TypeLike},
};
use gc_mlir::{Error, Lowered, Options};
use gc_mlir_dialects::mlir_sys::{
    self, MlirContext, MlirDialectHandle, MlirLogicalResult, MlirModule, MlirStringCallback,
    MlirStringRef, MlirType,
};
use gc_mlir_dialects::{
    gc,
    ir::{Op, Severity},
};

/// `GcMlirOptions` or `GcMlirJit`: a struct of one pointer, which may be null.
#[repr(C)]
pub struct Handle<Pointer>(pub Option<Pointer>);

fn result(succeeded: bool) -> MlirLogicalResult {
    MlirLogicalResult { value: succeeded.into() }
}

pub fn bytes(string: &MlirStringRef) -> &[u8] {
    match string.length {
        0 => &[],
        // SAFETY: the string comes from the caller, and outlives the call.
        length => unsafe { slice::from_raw_parts(string.data.cast(), length) },
    }
}

#[unsafe(no_mangle)]
extern "C" fn mlirGetDialectHandle__gc__() -> MlirDialectHandle {
    gc::handle()
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirRegisterPasses() {
    gc_mlir::register_passes();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirRefTypeGet(context: MlirContext, layout: MlirStringRef) -> MlirType {
    // SAFETY: the context is the caller's, and is only borrowed.
    unsafe {
        mlir_sys::mlirDialectHandleLoadDialect(gc::handle(), context);
        // What `to_ref` gives points into this.
        let handle = ContextRef::from_raw(context);
        let context = handle.to_ref();
        match &*String::from_utf8_lossy(bytes(&layout)) {
            "" => gc_mlir::dialect::ref_type(context).to_raw(),
            layout => gc_mlir::dialect::ref_type_of(context, layout).to_raw(),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirTypeIsARef(ty: MlirType) -> bool {
    // SAFETY: the type is the caller's.
    gc::is_ref(unsafe { Type::from_raw(ty) })
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirOptionsCreate() -> Handle<Box<Options>> {
    Handle(Some(Box::default()))
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirOptionsDestroy(_: Handle<Box<Options>>) {}

impl Handle<&mut Options> {
    fn set(self, change: impl FnOnce(&mut Options)) {
        self.0.map(change);
    }
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirOptionsSetLevel(options: Handle<&mut Options>, level: c_uint) {
    options.set(|options| options.level = level.try_into().unwrap_or(u8::MAX));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirOptionsSetStrategy(options: Handle<&mut Options>, name: MlirStringRef) {
    options.set(|options| options.strategy = Some(String::from_utf8_lossy(bytes(&name)).into()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirOptionsAddRules(options: Handle<&mut Options>, path: MlirStringRef) {
    options.set(|options| options.rules.push(OsStr::from_bytes(bytes(&path)).into()));
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirOptionsSetCpu(options: Handle<&mut Options>, name: MlirStringRef) {
    options.set(|options| options.cpu = Some(String::from_utf8_lossy(bytes(&name)).into()));
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirOptionsSetDebugInfo(options: Handle<&mut Options>, enable: bool) {
    options.set(|options| options.debug_info = enable);
}

#[unsafe(no_mangle)]
extern "C" fn gcMlirOptionsSetAllowUnsafe(options: Handle<&mut Options>, enable: bool) {
    options.set(|options| options.allow_unsafe = enable);
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirOptionsSetCollector(
    options: Handle<&mut Options>,
    name: MlirStringRef,
) -> MlirLogicalResult {
    let collector = String::from_utf8_lossy(bytes(&name)).parse();
    result(collector.map(|collector| options.set(|o| o.collector = collector)).is_ok())
}

/// Runs the pipeline and then `finish`.
///
/// # Safety
///
/// The module must be live.
unsafe fn compile<T>(
    module: MlirModule,
    options: Handle<&Options>,
    finish: impl FnOnce(Lowered) -> Result<T, Error>,
) -> Option<T> {
    let options = options.0.cloned().unwrap_or_default();
    // SAFETY: the caller vouches for it.
    unsafe {
        reporting(module, |module| Ok(gc_mlir::run_pipeline(module, &options).and_then(finish)?))
    }
}

/// Runs `work` on a module. Whatever goes wrong becomes a diagnostic.
///
/// # Safety
///
/// The module must be live.
pub unsafe fn reporting<T>(
    module: MlirModule,
    work: impl FnOnce(&mut Module) -> Result<T, gc_mlir_jit::Error>,
) -> Option<T> {
    // SAFETY: the module is live, and stays the caller's.
    let mut module = ManuallyDrop::new(unsafe { Module::from_raw(module) });
    let message = match panic::catch_unwind(AssertUnwindSafe(|| work(&mut module))) {
        Ok(Ok(value)) => return Some(value),
        Ok(Err(gc_mlir_jit::Error::Compiler(Error::Reported))) => return None,
        Ok(Err(error)) => error.to_string(),
        Err(_) => {
            "internal error\nhelp: this is a bug in gc-mlir; report it with this input".into()
        }
    };
    Op::of_module(&module).location().emit(Severity::Error, &message, &[]);
    None
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirRunPipeline(
    module: MlirModule,
    options: Handle<&Options>,
) -> MlirLogicalResult {
    // SAFETY: the module is the caller's.
    result(unsafe { compile(module, options, |_| Ok(())) }.is_some())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn gcMlirEmitObject(
    module: MlirModule,
    options: Handle<&Options>,
    callback: MlirStringCallback,
    data: *mut c_void,
) -> MlirLogicalResult {
    // SAFETY: the module is the caller's.
    let object = unsafe { compile(module, options, |lowered| lowered.emit_object()) };
    if let (Some(object), Some(callback)) = (&object, callback) {
        let object = MlirStringRef { data: object.as_ptr().cast(), length: object.len() };
        // SAFETY: the callback gets its own data, and bytes that outlast the call.
        unsafe { callback(object, data) };
    }
    result(object.is_some())
}
