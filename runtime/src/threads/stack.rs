//! A stack that managed code runs on: a thread's own, or that of a fiber.

use std::{
    cell::{Cell, RefCell},
    sync::Weak,
};

use crate::target::{anchor::Anchor, stacks::Mapping};

/// Who called the runtime.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Caller {
    /// A safepoint, so that a stack without any managed frame proves that the maps are lost.
    Managed,
    /// Possibly native code.
    Any,
}

/// What a stack that does not run leaves for a collector.
#[derive(Clone, Copy)]
pub(super) struct Departure {
    pub anchor: Anchor,
    /// The objects that its native call was given. The list is in the anchor's frame.
    pub pins: *const [usize],
}

impl Departure {
    pub fn at(anchor: Anchor) -> Self {
        Self { anchor, pins: &[] }
    }
}

/// What an attachment has interrupted, and goes back to when it is undone.
pub(super) enum Before {
    Detached,
    Running,
    Safe(Departure),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    New,
    /// A thread is on it, though perhaps in a native call.
    Current,
    Suspended,
    Ended,
}

/// `gc_mlir_fiber` in the C header.
pub struct Stack {
    pub(super) departure: Cell<Departure>,
    pub(super) attachments: RefCell<Vec<Before>>,
    pub(super) caller: Cell<Caller>,
    /// Whether any of its frames may have a pin.
    pub may_have_pins: Cell<bool>,
    pub(super) phase: Cell<Phase>,
    /// The thread that has run it.
    pub(super) owner: Cell<libc::pthread_t>,
    /// The stack that has last switched to it.
    pub(super) resumer: RefCell<Weak<Stack>>,
    /// The last addresses before it overflows, once they have been guarded.
    pub(super) reserve: Cell<Option<[usize; 2]>>,
    /// Whether they were, when its thread last left it.
    pub(super) is_guarded: Cell<bool>,
    /// A thread's own stack has none.
    pub(super) mapping: Option<Mapping>,
}

// SAFETY: one thread uses a stack while that runs, and others only while the world is stopped.
unsafe impl Send for Stack {}
// SAFETY: as above.
unsafe impl Sync for Stack {}

impl Stack {
    pub(super) fn new(anchor: Anchor, mapping: Option<Mapping>) -> Self {
        Self {
            departure: Cell::new(Departure::at(anchor)),
            attachments: RefCell::default(),
            caller: Cell::new(Caller::Any),
            // A thread may have pinned before it had to attach.
            may_have_pins: Cell::new(mapping.is_none()),
            phase: Cell::new(if mapping.is_some() { Phase::New } else { Phase::Current }),
            // SAFETY: it has no precondition.
            owner: Cell::new(unsafe { libc::pthread_self() }),
            resumer: RefCell::default(),
            reserve: Cell::new(None),
            is_guarded: Cell::new(false),
            mapping,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.phase.get() == Phase::Ended
    }

    pub(super) fn has_frames(&self) -> bool {
        matches!(self.phase.get(), Phase::Current | Phase::Suspended)
    }

    /// Where it is walked from while the world is stopped, and who stopped there.
    pub fn top(&self) -> (Anchor, Caller) {
        (self.departure.get().anchor, self.caller.get())
    }

    /// Gives `visit` the objects that its native calls were given. The world must be stopped.
    pub fn for_each_pin(&self, mut visit: impl FnMut(usize)) {
        let attachments = self.attachments.borrow();
        let outer = attachments.iter().filter_map(|before| match before {
            Before::Safe(departure) => Some(*departure),
            _ => None,
        });
        for departure in outer.chain([self.departure.get()]) {
            // SAFETY: `enter_native` requires the list to last, and the call has not been left.
            unsafe { &*departure.pins }.iter().copied().for_each(&mut visit);
        }
    }
}
