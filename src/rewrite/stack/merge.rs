//! Makes one array of many slots that live as long as their function, so that a statepoint lists one
//! region in place of each of them.

use gc_mlir_dialects::ir::Builder;
use hashbrown::HashMap;

use super::{Memory, life::Life, zero_at_markers};
use crate::model::{Build, Function, Meaning, attr, constant_integer, is_pin, size_of};

/// So many slots keep their own places, which a debugger can name.
pub const FEW: usize = 16;

type Lives<'c> = Vec<(Memory<'c>, Result<Life, usize>)>;

pub fn merge<'c>(function: &Function<'c>, lives: Lives<'c>) -> Lives<'c> {
    let (mut kept, mut groups, mut indices) = (Vec::new(), Vec::new(), HashMap::new());
    for (memory, life) in lives {
        match shape_of(function, memory).filter(|_| matches!(life, Ok(Life::Whole))) {
            Some(shape) => {
                let index = *indices.entry((memory.element, shape)).or_insert(groups.len());
                groups.extend((index == groups.len()).then_some((shape, Vec::new())));
                groups[index].1.push(memory);
            }
            None => kept.push((memory, life)),
        }
    }
    for ((bytes, alignment), group) in groups {
        let (builder, element) = (function.prologue(), group[0].element);
        let address = builder.stack_array(element, builder.constant(64, group.len() as i64));
        let array = address.defining_op().expect("it has just been made");
        array.set_attribute(attr::ALIGNMENT, builder.context().integer(64, alignment as i64));
        for (index, memory) in (0..).zip(group) {
            let slot = memory.address.defining_op().expect("only slots have a shape");
            zero_at_markers(memory.address, bytes);
            let builder = Builder::before(slot);
            slot.replace_with([builder.offset(
                address,
                builder.constant(64, index * bytes as i64),
                1,
            )]);
        }
        kept.push((Memory { address, element }, Ok(Life::Whole)));
    }
    kept
}

/// The size and the alignment of a slot that can be an element.
fn shape_of<'c>(function: &Function<'c>, memory: Memory<'c>) -> Option<(u64, u64)> {
    let slot =
        memory.address.defining_op().filter(|op| constant_integer(op.operand(0)) == Some(1))?;
    let extent = size_of(function, memory.element)?;
    let alignment = extent.alignment.max(slot.number(attr::ALIGNMENT).unwrap_or(0) as u64);
    let is_plain = memory.address.ty().address_space() == Some(0) && !is_pin(memory.address);
    (is_plain && extent.bytes.is_multiple_of(alignment)).then_some((extent.bytes, alignment))
}
