//! The deopt state of a frame that is stopped at a statepoint.

use std::ptr;

use gc_mlir_maps::{Frame as _, Location};

use super::unwind::Frame;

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
    pub fn read(frame: &Frame, location: Location) -> Self {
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
