//! Other people's dialects and passes.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use gc_mlir_dialects::driver::{self, PluginKind};

use crate::failure::Failure;

const FLAGS: [(&str, PluginKind); 2] =
    [("load-dialect-plugin", PluginKind::Dialects), ("load-pass-plugin", PluginKind::Passes)];

/// Loads the plug-ins on a command line, before the rest is parsed: that may name their passes.
pub fn load_named_in(words: impl Iterator<Item = OsString>) -> Result<(), Failure> {
    let mut words = words.take_while(|word| word != "--");
    while let Some(word) = words.next() {
        let Some(flag) = word.as_bytes().strip_prefix(b"-") else { continue };
        let flag = flag.strip_prefix(b"-").unwrap_or(flag);
        for (name, kind) in FLAGS {
            let path = match flag.strip_prefix(name.as_bytes()) {
                Some([]) => words.next(),
                Some([b'=', path @ ..]) => Some(OsStr::from_bytes(path).to_owned()),
                _ => None,
            };
            path.filter(|path| !path.is_empty())
                .map_or(Ok(()), |path| load(path.as_ref(), kind))?;
        }
    }
    Ok(())
}

/// A bare name is a file here if there is one, and otherwise on the loader's search path.
pub fn load(path: &Path, kind: PluginKind) -> Result<(), Failure> {
    if option_env!("MLIR_SYS_LINK_SHARED") != Some("1") {
        let reason = "this command has its own copy of MLIR, which a plug-in cannot share: build it \
                      with MLIR_SYS_LINK_SHARED=1";
        return Err(Failure::Plugin(reason.to_owned()));
    }
    let path = if path.exists() { Path::new(".").join(path) } else { PathBuf::from(path) };
    driver::load_plugin(path.as_os_str(), kind).map_err(Failure::Plugin)
}
