//! The deopt state of a frame that is stopped at a statepoint.

use std::ptr;

use gc_mlir_maps::{Entry, Frame as _, Location};

use super::walker::Walker;
use crate::{
    support::error::Fatal,
    target::{anchor::Anchor, frame::Frame},
};

/// `gc_mlir_value` in the C header.
#[repr(C)]
pub struct Value {
    size: usize,
    bits: u64,
    address: *const u8,
}

/// `gc_mlir_frame` in the C header.
#[repr(C)]
pub struct Summary {
    pub id: u64,
    pub count: usize,
}

impl Value {
    /// Reads what the stack map says is at `location` in `frame`.
    fn read(frame: &Frame, location: Location) -> Self {
        let word = |bits: u64| Self { size: size_of::<u64>(), bits, address: ptr::null() };
        match location {
            Location::Constant(bits) => word(bits.cast_unsigned()),
            Location::Address(slot) => word(frame.address_of(slot) as u64),
            Location::Spilled(slot, size) => {
                let (address, mut bytes) = (frame.address_of(slot) as *const u8, [0; 8]);
                // SAFETY: the stack map says that this live frame has `size` bytes there.
                unsafe { address.copy_to_nonoverlapping(bytes.as_mut_ptr(), size.min(8)) };
                Self { size, bits: u64::from_le_bytes(bytes), address }
            }
            Location::InRegister(register, size) => match frame.preserved_register(register) {
                Some(bits) if (1..=8).contains(&size) => {
                    Self { size, ..word(bits as u64 & (u64::MAX >> (64 - 8 * size))) }
                }
                _ => Self { size: 0, ..word(0) },
            },
            Location::Elsewhere => Self { size: 0, ..word(0) },
        }
    }
}

/// Gives `take` each deopt value of the managed frame that has `depth` others inside it, with
/// its index. Returns none if the stack has no such frame.
///
/// # Safety
///
/// The anchor's frame must last until this returns.
pub unsafe fn read_frame(
    walker: &mut Walker,
    (anchor, depth): (&Anchor, usize),
    take: &mut dyn FnMut(usize, Value),
) -> Result<Option<Summary>, Fatal> {
    walker.program.refresh()?;
    let (mut passed, mut summary) = (0, None);
    let visit = |frame: &Frame, entry: Entry| {
        if passed == depth {
            let record = entry.decode()?;
            summary = Some(Summary { id: record.id, count: record.deopt.len() });
            for (index, &location) in record.deopt.iter().enumerate() {
                take(index, Value::read(frame, location));
            }
        }
        passed += 1;
        Ok(())
    };
    // SAFETY: the caller vouches for the anchor.
    unsafe { walker.walk(anchor, visit) }.map(|_| summary)
}
