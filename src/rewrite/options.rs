//! The options of `--gc-rewrite`.

use gc_mlir_dialects::pass::{Invocation, OptionKind, PassOption, Reported};

use super::{
    dump::Dumps,
    remat::{Remat, RematPlace},
};
use crate::{diagnostic::Diagnostic, program::strategy::RootForm};

const DEFAULT_REMAT_THRESHOLD: u32 = 6;

const fn flag(name: &'static str, description: &'static str) -> PassOption {
    PassOption { name, kind: OptionKind::Flag, description }
}

const REMAT_THRESHOLD: PassOption = PassOption {
    name: "remat-threshold",
    kind: OptionKind::Number,
    description: "Recompute a derived pointer, not relocate it, if that costs less than N; \
                  a variable offset costs 2 [default: 6]",
};
const NO_REMAT_AT_USES: PassOption =
    flag("no-remat-at-uses", "Recompute derived pointers after each statepoint, not at their uses");
const REQUIRE_DEOPT: PassOption = flag(
    "require-deopt",
    "Refuse a call that may collect and has no deopt state; such an atomic copy is a leaf",
);
const CLOBBER_NON_LIVE: PassOption = flag(
    "clobber-non-live",
    "Make null of each reference that is used after a finished statepoint without its relocate",
);
const PRINT_LIVESET: PassOption = flag("print-liveset", "Print each statepoint's live list");
const PRINT_LIVESET_SIZE: PassOption =
    flag("print-liveset-size", "Print the length of each statepoint's live list");
const PRINT_BASE_POINTERS: PassOption =
    flag("print-base-pointers", "Print the base of each reference that a statepoint relocates");

const ROOTS: PassOption = PassOption {
    name: "roots",
    kind: OptionKind::Text,
    description: "Report roots as cheapest, frames or relocates, whatever the strategy says",
};

pub const ALL: &[PassOption] = &[
    ROOTS,
    REMAT_THRESHOLD,
    NO_REMAT_AT_USES,
    REQUIRE_DEOPT,
    CLOBBER_NON_LIVE,
    PRINT_LIVESET,
    PRINT_LIVESET_SIZE,
    PRINT_BASE_POINTERS,
];

pub struct Options {
    /// In place of each strategy's own.
    pub roots: Option<RootForm>,
    pub remat: Remat,
    pub require_deopt: bool,
    pub clobber: bool,
    pub dumps: Dumps,
    /// Whether to record what is live at each statepoint, and why.
    pub explain: bool,
}

impl Default for Options {
    fn default() -> Self {
        let remat = Remat { threshold: DEFAULT_REMAT_THRESHOLD, place: RematPlace::AtUses };
        Self {
            roots: None,
            remat,
            require_deopt: false,
            clobber: false,
            dumps: Dumps::default(),
            explain: false,
        }
    }
}

impl Options {
    pub fn of(invocation: &Invocation) -> Result<Self, Reported> {
        let roots = invocation.text(&ROOTS).map(|name| name.parse()).transpose();
        let refuse = |reason: String| {
            Diagnostic::error(invocation.module.location(), reason, "correct the option `roots`")
        };
        Ok(Self {
            roots: roots.map_err(refuse)?,
            remat: Remat {
                threshold: invocation.number(&REMAT_THRESHOLD).unwrap_or(DEFAULT_REMAT_THRESHOLD),
                place: match invocation.flag(&NO_REMAT_AT_USES) {
                    true => RematPlace::AfterStatepoints,
                    false => RematPlace::AtUses,
                },
            },
            require_deopt: invocation.flag(&REQUIRE_DEOPT),
            clobber: invocation.flag(&CLOBBER_NON_LIVE),
            dumps: Dumps {
                live_lists: invocation.flag(&PRINT_LIVESET),
                sizes: invocation.flag(&PRINT_LIVESET_SIZE),
                bases: invocation.flag(&PRINT_BASE_POINTERS),
            },
            explain: false,
        })
    }
}
