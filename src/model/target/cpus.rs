//! The processors that code can be built for.

use gc_mlir_dialects::{ir::Op, llvm};

use crate::model::{attr, body_of, directives, functions_in};

/// The one that the compiler runs on.
const NATIVE: &str = "native";

/// A processor, with the features that it has or lacks unlike the others of its name.
pub struct Cpu {
    name: String,
    features: Vec<String>,
}

impl Cpu {
    /// The one that LLVM calls so, or else what to tell the user.
    pub fn named(name: &str) -> Result<Self, String> {
        let names = llvm::cpu_names();
        if name == NATIVE {
            let [name, features] = llvm::host_cpu();
            // LLVM may be older than the processor.
            let name = if names.contains(&name) { name } else { "x86-64".to_owned() };
            return Ok(Self {
                name,
                features: features.split_terminator(',').map(From::from).collect(),
            });
        }
        let unknown = || format!("unknown processor {name:?}: use {NATIVE}, {}", names.join(", "));
        let known = names.iter().find(|known| *known == name).ok_or_else(unknown)?;
        Ok(Self { name: known.clone(), features: Vec::new() })
    }

    /// Has each function of `module` built for it. Features that a function names stay, and win.
    pub fn apply(&self, module: Op) {
        let context = module.context();
        for function in functions_in(module).filter(|&it| body_of(it).is_some()) {
            function.set_attribute(attr::TARGET_CPU, context.string(&self.name));
            if let Some(list) = function.attribute(attr::PASSTHROUGH) {
                let rest =
                    directives::without(list, |it| directives::key(it) == Some("target-cpu"));
                function.set_attribute(attr::PASSTHROUGH, rest);
            }
            if !self.features.is_empty() {
                let own = function.attribute(attr::TARGET_FEATURES).map(|it| it.to_string());
                let own = own.iter().flat_map(|text| text.split('"').skip(1).step_by(2));
                let all = Vec::from_iter(self.features.iter().map(String::as_str).chain(own));
                let text = format!("#llvm.target_features<[\"{}\"]>", all.join("\", \""));
                function.set_attribute(attr::TARGET_FEATURES, context.parse_attribute(&text));
            }
        }
    }
}
