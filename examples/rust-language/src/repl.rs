//! Makes a module of each entry, and has a JIT run it.

use std::{
    error::Error,
    ffi::c_void,
    io::{self, IsTerminal},
    mem,
};

use gc_mlir::Options;
use gc_mlir_jit::Jit;
use melior::Context;

use crate::{
    compile::{self, Known},
    syntax,
};

pub fn run() -> Result<(), Box<dyn Error>> {
    let (context, mut jit) = (crate::context(), Jit::new(&Options::default())?);
    let (mut known, mut entry) = (Known::default(), String::new());
    loop {
        if io::stdin().is_terminal() {
            eprint!("{}", if entry.is_empty() { "> " } else { "  " });
        }
        let has_ended = io::stdin().read_line(&mut entry)? == 0;
        if has_ended || !syntax::is_open(&entry) {
            let outcome = evaluate(&context, &mut jit, &mut known, &mem::take(&mut entry));
            outcome.unwrap_or_else(|error| eprintln!("{error}"));
        }
        if has_ended {
            return Ok(());
        }
    }
}

fn evaluate(
    context: &Context,
    jit: &mut Jit,
    known: &mut Known,
    entry: &str,
) -> Result<(), Box<dyn Error>> {
    let (mut module, now_known) =
        compile::program(context, "entry", &syntax::parse(entry)?, known)?;
    let added = jit.add(&mut module)?;
    let main = jit.lookup("main").expect("each module has one");
    // SAFETY: it takes nothing, and returns nothing.
    unsafe { mem::transmute::<*mut c_void, extern "C" fn()>(main.as_ptr())() };
    if mem::replace(known, now_known) == *known {
        jit.unload(added);
    }
    Ok(())
}
