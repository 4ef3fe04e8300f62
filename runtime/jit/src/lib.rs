//! A JIT for gc-mlir, on LLVM's ORC. It brings the runtime, and tells that of each module's stack maps,
//! roots and unwind tables.
//!
//! ```
//! use gc_mlir::melior::{Context, dialect::DialectRegistry, ir::Module};
//!
//! let registry = DialectRegistry::new();
//! gc_mlir::register_dialect(&registry);
//! let context = Context::new_with_registry(&registry, true);
//! let source = "
//!     gc.layout @Box fields(i64)
//!     func.func @boxed(%number: i64) -> i64 {
//!       %box = gc.alloc @Box : !gc.ref
//!       gc.store %number, %box field @Box[0] : i64, !gc.ref
//!       %again = gc.load %box field @Box[0] : !gc.ref -> i64
//!       return %again : i64
//!     }";
//!
//! let mut jit = gc_mlir_jit::Jit::new(&gc_mlir::Options::default())?;
//! let module = jit.add(&mut Module::parse(&context, source).unwrap())?;
//! // SAFETY: the function has this type.
//! let boxed: extern "C" fn(i64) -> i64 = unsafe { std::mem::transmute(jit.lookup("boxed").unwrap()) };
//! assert_eq!(boxed(42), 42);
//! jit.unload(module);
//! # Ok::<(), gc_mlir_jit::Error>(())
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | `names` | What each symbol stands for, as modules come and go |
//! | `code` | Links, starts and frees a module |
//! | `host` | The runtime, and the other symbols of the process |
//! | [`program`] | Runs objects as a process of their own |

#![allow(unsafe_code)]

mod code;
mod host;
mod names;
#[doc(hidden)]
pub mod program;

use std::{ffi::c_void, ptr::NonNull};

use gc_mlir::{
    Options,
    commands::{self, Destination, Interface, Names as Collecting, loadable::Loadable},
    melior::ir::Module,
};
use gc_mlir_dialects::ir::{Op, Severity};

use crate::{code::Code, names::Names};

/// Why there is no JIT, or a module has not been added. The JIT is then as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The options or the module are wrong.
    #[error(transparent)]
    Compiler(#[from] gc_mlir::Error),
    /// Nothing defines these symbols.
    #[error("nothing defines {}", Vec::from_iter(.0.iter().map(|name| format!("{name:?}"))).join(", "))]
    Undefined(Vec<String>),
    /// The code or the runtime cannot be loaded, for this reason.
    #[error("{0}")]
    Load(String),
}

/// A module that has been added. No two get the same number, and none gets 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleId(pub u64);

/// Modules in this process, each of which may use those before it. All JITs of a process share one heap.
///
/// Dropping it unloads them all. What is still in use then stays for good.
pub struct Jit {
    options: Options,
    names: Names,
    code: Code,
}

impl Jit {
    /// One that compiles with `options`. The first loads the runtime with their collector, unless the
    /// process exports a runtime.
    pub fn new(options: &Options) -> Result<Self, Error> {
        let code = Code::new(options.collector).map_err(Error::Load)?;
        Ok(Self { options: options.clone(), names: Names::new(), code })
    }

    /// Compiles and loads `module`, and runs its constructors. It is left in the LLVM dialect. What is
    /// wrong with it goes to the diagnostic handlers of its context.
    ///
    /// Its public symbols hide those of the same names from later modules. Earlier ones keep what they have.
    pub fn add(&mut self, module: &mut Module) -> Result<ModuleId, Error> {
        let reported = gc_mlir::Error::from;
        commands::disown_library(module, self.names.collecting());
        commands::check_calls_of(module, &self.options, self.names.collecting())
            .map_err(reported)?;
        let lowered = gc_mlir::run_pipeline(module, &self.options)?;
        let mut interface = Interface::default();
        interface.add_definitions(Op::of_module(lowered.module())).map_err(reported)?;
        let object = lowered.emit_object_for(Destination::Jit, &|_, _| {})?;
        let collecting = Interface::collecting_in([&interface].into_iter());
        self.add_objects(&[object], &collecting)
            .map_err(|error| report(Op::of_module(module), &error))
    }

    /// Links `objects` as one module, of whose functions those in `collecting` may collect.
    fn add_objects(
        &mut self,
        objects: &[Vec<u8>],
        collecting: &Collecting,
    ) -> Result<ModuleId, Error> {
        let mut loadable = Loadable::new(objects).map_err(Error::Load)?;
        loadable.yield_to(|name| self.names.has_shared(name));
        let (imports, exports) = (self.names.resolve(&loadable.imports())?, loadable.exports());
        let (module, addresses) =
            self.code.load(loadable, &imports, &exports).map_err(Error::Load)?;
        self.names.add(module, exports.into_iter().zip(addresses), collecting);
        self.code.start(module);
        Ok(module)
    }

    /// Gives later modules a function or a variable of the host. They also find all that the process exports.
    pub fn define(&mut self, name: &str, address: *const c_void) {
        self.names.define(name.as_bytes(), address.expose_provenance());
    }

    /// The address that a module would get for `name` now, unless that is a thread-local variable. This
    /// finds the runtime's functions too.
    pub fn lookup(&self, name: &str) -> Option<NonNull<c_void>> {
        NonNull::new(std::ptr::with_exposed_provenance_mut(self.names.address_of(name.as_bytes())?))
    }

    /// Runs the destructors of a module, and takes its names away. Its memory is freed once no frame, no
    /// live object and no other module has an address in it. This may collect, and looks for such
    /// modules as often as is cheap.
    ///
    /// An address that only native memory holds does not count: forget those first.
    pub fn unload(&mut self, module: ModuleId) {
        self.code.retire(module);
        self.names.hide(module);
        if self.code.is_worth_a_search() {
            self.free_unused();
        }
    }

    /// Frees the unloaded modules that are no longer in use, now. Returns how many still are. It stops
    /// all threads, and may collect.
    pub fn free_unused(&mut self) -> usize {
        self.code.free_unused().into_iter().for_each(|module| self.names.forget(module));
        self.code.retired_count()
    }
}

/// Tells the handlers of the module's context why it cannot be loaded.
fn report(module: Op, error: &Error) -> Error {
    let Error::Undefined(names) = error else {
        module.location().emit(Severity::Error, &format!("cannot load this module: {error}"), &[]);
        return gc_mlir::Error::Reported.into();
    };
    let help = "define it in this module or an earlier one, or give the JIT its address";
    for name in names {
        let declares = |op: &Op| op.symbol().and_then(|symbol| symbol.as_str()) == Some(name);
        let place = module.children().find(declares).unwrap_or(module).location();
        place.emit(Severity::Error, &format!("nothing defines {name:?}\nhelp: {help}"), &[]);
    }
    gc_mlir::Error::Reported.into()
}
