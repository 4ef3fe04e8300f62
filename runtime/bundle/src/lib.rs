//! The runtime's libraries and its header, which travel inside the commands and the JIT.

/// A file's name, and its bytes.
pub type File = (&'static str, &'static [u8]);

/// The header of the C interface.
pub static HEADER: File = ("gc_mlir.h", include_bytes!("../../include/gc_mlir.h"));

/// The runtime with one collector.
pub struct Libraries {
    /// What `--collector` calls that.
    pub collector: &'static str,
    /// What a program links with.
    pub archives: &'static [&'static File],
    /// The same as one shared library, for code that is compiled at run time.
    pub shared: File,
}

macro_rules! built {
    ($name:literal) => {
        ($name, include_bytes!(concat!(env!("OUT_DIR"), "/", $name)))
    };
}

static RUNTIME: File = built!("libgc_mlir_runtime.a");

/// Those of each collector that has been built.
pub static ALL: &[Libraries] = &[
    Libraries {
        collector: "semispace",
        archives: &[&RUNTIME],
        shared: built!("libgc_mlir_jit.so"),
    },
    #[cfg(feature = "mmtk")]
    Libraries {
        collector: "mmtk",
        archives: &[&RUNTIME, &built!("libgc_mlir_mmtk.a")],
        shared: built!("libgc_mlir_jit_mmtk.so"),
    },
    #[cfg(feature = "mmtk")]
    Libraries {
        collector: "mmtk-concurrent",
        archives: &[&RUNTIME, &built!("libgc_mlir_mmtk_concurrent.a")],
        shared: built!("libgc_mlir_jit_mmtk_concurrent.so"),
    },
];

/// Those of a collector, or else why they are missing.
pub fn libraries(collector: &str) -> Result<&'static Libraries, &'static str> {
    ALL.iter().find(|libraries| libraries.collector == collector).ok_or(
        "gc-mlir was built without MMTk: build it with `make build`, or with the Cargo feature `mmtk`",
    )
}
