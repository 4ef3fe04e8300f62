//! Every frame of a stack, managed or not. Unlike the walker, this takes no lock and never fails.

use hashbrown::HashMap;

use super::unwind::Step;
use crate::target::{anchor::Anchor, frame::Frame};

/// The frames from `anchor` outwards, up to the first whose code has no unwind table.
///
/// # Safety
///
/// The anchor's frame must last for as long as the result is used.
pub unsafe fn frames(anchor: &Anchor) -> impl Iterator<Item = Frame> + use<> {
    let mut steps = HashMap::new();
    let caller = move |&(mut frame): &Frame| {
        let address = frame.return_address();
        let step = steps.entry(address).or_insert_with(|| Step::find(address)).as_ref()?;
        // SAFETY: the callers of a live frame are live, and the step is for this address.
        unsafe { step.take(&mut frame) };
        Some(frame).filter(|frame| frame.return_address() != 0)
    };
    std::iter::successors(Some(Frame::at(anchor)).filter(|it| it.return_address() != 0), caller)
}
