//! Reads the frames of a function that has been lowered.

use std::collections::BTreeMap;

use gc_mlir_dialects::ir::Value;
use hashbrown::HashMap;

use super::{Access, Accesses, access};
use crate::{
    model::{Kind, constant_offset_from, listed_regions, target},
    verify::{ages::Ages, subject::Subject},
};

/// The arrays that spills have been lowered to, with the accesses to each word. A statepoint lists
/// some words and not others, so each is a slot of its own.
pub fn frames<'c>(
    subject: &Subject<'_, 'c>,
    ages: &Ages<'c>,
) -> HashMap<Value<'c>, BTreeMap<u32, Accesses<'c>>> {
    let mut frames: HashMap<_, BTreeMap<_, Accesses>> = HashMap::new();
    for step in subject.steps().filter(|step| step.kind == Kind::Call) {
        for frame in listed_regions(step.op).into_iter().filter(|region| region.stride == 0) {
            let words = frames.entry(frame.start).or_default();
            for word in frame.references {
                words.entry(word).or_default().push((step.time, Access::Root));
            }
        }
    }
    if frames.is_empty() {
        return frames;
    }
    for step in subject.steps() {
        let position = match step.kind {
            Kind::Load => 0,
            Kind::Store => 1,
            _ => continue,
        };
        if let Some((array, word)) = word_at(subject, step.op.operand(position))
            && let Some(words) = frames.get_mut(&array)
        {
            let access = match access(subject, ages, step, position) {
                Some(Access::Write(_, moves)) => Access::Write(array, moves),
                _ => Access::Read(array),
            };
            words.entry(word).or_default().push((step.time, access));
        }
    }
    frames
        .values_mut()
        .flat_map(BTreeMap::values_mut)
        .for_each(|all| all.sort_by_key(|access| access.0));
    frames
}

/// The array and the word of it that `address` names.
fn word_at<'c>(subject: &Subject<'_, 'c>, address: Value<'c>) -> Option<(Value<'c>, u32)> {
    let (array, bytes) = constant_offset_from(subject.function, address)?;
    Some((array, (bytes / i64::from(target::WORD)).try_into().ok()?))
}
