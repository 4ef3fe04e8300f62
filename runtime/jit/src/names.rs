//! What each symbol stands for. The newest definition wins, and the process comes last.

use gc_mlir::commands::{self, Interface, Names as Collecting, loadable::Shared};
use hashbrown::HashMap;

use crate::{Error, ModuleId, host};

/// The owner of what the host has defined.
const HOST: ModuleId = ModuleId(0);

struct Definition {
    module: ModuleId,
    address: usize,
    is_weak: bool,
    is_thread_local: bool,
    collects: bool,
}

pub struct Names {
    /// From the oldest to the newest.
    definitions: HashMap<Vec<u8>, Vec<Definition>>,
    by_module: HashMap<ModuleId, Vec<Vec<u8>>>,
    /// The functions that may collect, as their names are now defined.
    collecting: Collecting,
}

impl Names {
    pub fn new() -> Self {
        let collecting = Interface::collecting_in(std::iter::empty());
        Self { definitions: HashMap::new(), by_module: HashMap::new(), collecting }
    }

    pub fn collecting(&self) -> &Collecting {
        &self.collecting
    }

    fn newest(&self, name: &[u8]) -> Option<&Definition> {
        self.definitions.get(name)?.last()
    }

    pub fn is_defined_here(&self, name: &[u8]) -> bool {
        self.newest(name).is_some()
    }

    /// Whether a weak definition of this name would be a second one. A layout is also shared with the host.
    pub fn has_shared(&self, name: &[u8]) -> bool {
        let is_layout = str::from_utf8(name).ok().and_then(commands::layout_in).is_some();
        self.is_defined_here(name) || (is_layout && host::address_of(name).is_some())
    }

    pub fn address_of(&self, name: &[u8]) -> Option<usize> {
        let own = |it: &Definition| (!it.is_thread_local).then_some(it.address);
        self.newest(name).map_or_else(|| host::address_of(name), own)
    }

    /// The address of each import, but for the weak ones that nothing defines.
    pub fn resolve(&self, imports: &[Shared]) -> Result<Vec<(Vec<u8>, usize)>, Error> {
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for Shared { name, is_weak, is_thread_local } in imports {
            let (own, text) = (self.newest(name), || String::from_utf8_lossy(name).into_owned());
            match own.map(|it| it.address).or_else(|| host::address_of(name)) {
                None => missing.extend((!is_weak).then(text)),
                Some(_) if *is_thread_local != own.is_some_and(|it| it.is_thread_local) => {
                    let rule = "must be thread-local in all modules or in none, and then be a module's own";
                    return Err(Error::Load(format!("{:?} {rule}", text())));
                }
                Some(address) => found.push((name.clone(), address)),
            }
        }
        if missing.is_empty() { Ok(found) } else { Err(Error::Undefined(missing)) }
    }

    pub fn add(
        &mut self,
        module: ModuleId,
        exports: impl Iterator<Item = (Shared, usize)>,
        collecting: &Collecting,
    ) {
        for (Shared { name, is_weak, is_thread_local }, address) in exports {
            let collects = collecting.contains(&name);
            let new = Definition { module, address, is_weak, is_thread_local, collects };
            self.change(&name, |all| all.push(new));
            self.by_module.entry(module).or_default().push(name);
        }
    }

    pub fn define(&mut self, name: &[u8], address: usize) {
        let new = Definition {
            module: HOST,
            address,
            is_weak: false,
            is_thread_local: false,
            collects: false,
        };
        self.change(name, |all| {
            all.retain(|old| old.module != HOST);
            all.push(new);
        });
    }

    /// Takes away a module's names, but for the weak ones: objects of its layouts may live on, and later
    /// modules must know them.
    pub fn hide(&mut self, module: ModuleId) {
        for name in self.by_module.get(&module).cloned().unwrap_or_default() {
            self.change(&name, |all| all.retain(|it| it.module != module || it.is_weak));
        }
    }

    /// Takes away all of them.
    pub fn forget(&mut self, module: ModuleId) {
        for name in self.by_module.remove(&module).unwrap_or_default() {
            self.change(&name, |all| all.retain(|it| it.module != module));
        }
    }

    fn change(&mut self, name: &[u8], change: impl FnOnce(&mut Vec<Definition>)) {
        let all = self.definitions.entry_ref(name).or_default();
        change(all);
        match all.last().map(|newest| newest.collects) {
            Some(true) => _ = self.collecting.insert(name.to_vec()),
            Some(false) => _ = self.collecting.remove(name),
            None => _ = (self.collecting.remove(name), self.definitions.remove(name)),
        }
    }
}
