//! The collectors: the semispace one, and MMTk's if its library has been linked.

mod external;
mod interface;
mod semispace;

use std::sync::OnceLock;

use interface::Collector;

use crate::maps::linked;

/// The collector of this program. It makes no heap until it is asked to allocate or collect.
pub fn get() -> &'static dyn Collector {
    static COLLECTOR: OnceLock<Box<dyn Collector>> = OnceLock::new();
    &**COLLECTOR.get_or_init(|| match linked::linked().library() {
        Some(library) => Box::new(external::External::new(library)),
        None => Box::new(semispace::Semispace::new()),
    })
}
