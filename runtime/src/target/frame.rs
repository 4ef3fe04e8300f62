//! The registers of a frame, as unwind tables and stack maps name them.

use gc_mlir_maps::Slot;

use super::anchor::Anchor;

// Registers, by their DWARF numbers.
const RBX: u16 = 3;
pub const FRAME_POINTER: u16 = 6;
pub const STACK_POINTER: u16 = 7;
pub const RETURN_ADDRESS: u16 = 16;
/// Those that a callee preserves.
pub const PRESERVED: [u16; 6] = [RBX, FRAME_POINTER, 12, 13, 14, 15];
/// Stands for the canonical frame address, which is the caller's stack pointer.
pub const CFA: u16 = 17;
/// A function with a `swiftasync` parameter sets this bit in the frame pointer that it saves.
const ASYNC_FRAME: usize = 1 << 60;

/// A frame that is stopped in a call.
#[derive(Clone, Copy)]
pub struct Frame([usize; CFA as usize + 1]);

impl Frame {
    pub fn at(anchor: &Anchor) -> Self {
        let mut registers = [0; CFA as usize + 1];
        registers[RBX as usize] = anchor.rbx;
        registers[FRAME_POINTER as usize] = anchor.rbp;
        registers[STACK_POINTER as usize] = anchor.rsp;
        registers[12..16].copy_from_slice(&anchor.r12_to_r15);
        registers[RETURN_ADDRESS as usize] = anchor.return_address;
        Self(registers)
    }

    /// What goes on at `address` in this frame, once `arguments` bytes have been popped.
    pub fn anchor_at(&self, address: usize, arguments: usize) -> Anchor {
        let [rbx, rbp, r12_to_r15 @ ..] = PRESERVED.map(|register| self.0[usize::from(register)]);
        let rsp = self.address(STACK_POINTER, 0) + arguments;
        Anchor { rbx, rbp, r12_to_r15, rsp, return_address: address }
    }

    /// Where the call returns to. It is 0 past the outermost frame.
    pub fn return_address(&self) -> usize {
        self.0[RETURN_ADDRESS as usize]
    }

    /// Its lowest address.
    pub fn bottom(&self) -> usize {
        self.address(STACK_POINTER, 0)
    }

    /// Its return address, and what it has in the registers that callees preserve.
    pub fn registers(&self) -> impl Iterator<Item = usize> {
        PRESERVED.into_iter().chain([RETURN_ADDRESS]).map(|register| self.0[usize::from(register)])
    }

    /// What a register holds in this frame, if callees have to preserve it.
    pub fn preserved_register(&self, number: u16) -> Option<usize> {
        PRESERVED.contains(&number).then(|| self.0[usize::from(number)])
    }

    /// What %rsp or a preserved register holds in this frame, plus `offset`.
    pub fn address(&self, register: u16, offset: i32) -> usize {
        let flags = if register == FRAME_POINTER { ASYNC_FRAME } else { 0 };
        (self.0[usize::from(register)] & !flags).wrapping_add_signed(offset as isize)
    }

    pub fn set(&mut self, register: u16, value: usize) {
        self.0[usize::from(register)] = value;
    }
}

impl gc_mlir_maps::Frame for Frame {
    fn address_of(&self, slot: Slot) -> usize {
        self.address(slot.register as u16, slot.offset)
    }

    fn word_in(&self, slot: Slot) -> usize {
        // SAFETY: a `Frame` is only used while it is live, and with the slots of its own stack map.
        unsafe { *(self.address_of(slot) as *const usize) }
    }
}
