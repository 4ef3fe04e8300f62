//! Steps from a frame to its caller by the unwind tables.
//!
//! The frame size in a stack map is wrong when a call pushes arguments, is absent with a dynamic
//! alloca, and says nothing about native frames. Unwind tables are right in all three cases. The
//! system's unwinder reads them anew for each frame, and only for its own thread, so this turns a
//! table's row into a [`Step`] that can be kept.

use std::{ffi::c_void, slice};

use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameOffset, Encoding, EndianSlice, LittleEndian, Operation,
    Pointer, RegisterRule, UnwindContext, UnwindExpression, UnwindSection,
};

use super::pads::Pad;
use crate::target::frame::{CFA, Frame, PRESERVED, RETURN_ADDRESS, STACK_POINTER};

unsafe extern "C" {
    /// Knows the loaded files, and what `__register_frame` has been given.
    fn _Unwind_Find_FDE(address: usize, bases: *mut [usize; 3]) -> *const c_void;
    fn gc_mlir_personality();
}

/// What an exception that comes out of a call does in the caller's frame.
#[derive(Clone, Copy)]
pub enum Handling {
    /// Nothing, since the function has no personality.
    None,
    /// What the pad says, once the bytes of the call's `arguments` have been popped.
    Ours { pad: Pad, arguments: usize },
    /// What only another personality knows.
    Foreign,
}

/// A register plus an offset, or the word that is there plus `then`.
#[derive(Clone, Copy)]
struct Source {
    register: u16,
    offset: i32,
    load: bool,
    then: i8,
}

impl Source {
    fn new(register: u16, offset: i64, load: bool) -> Option<Self> {
        let is_known = PRESERVED.contains(&register) || [STACK_POINTER, CFA].contains(&register);
        is_known.then_some(Self { register, offset: offset.try_into().ok()?, load, then: 0 })
    }

    /// Compilers write no other expressions for a frame that makes calls.
    fn of(expression: UnwindExpression<usize>, table: &Table, encoding: Encoding) -> Option<Self> {
        let mut operations = expression.get(table).ok()?.operations(encoding);
        let Operation::RegisterOffset { register, offset, .. } = operations.next().ok()?? else {
            return None;
        };
        let loaded = Self::new(register.0, offset, true)?;
        match [(); 4].map(|()| operations.next().ok()) {
            [Some(None), ..] => Some(Self { load: false, ..loaded }),
            [Some(Some(Operation::Deref { size: 8, .. })), Some(None), ..] => Some(loaded),
            // LLVM pushes the frame pointer around a call whose convention does not preserve it.
            [
                Some(Some(Operation::Deref { size: 8, .. })),
                Some(Some(Operation::SignedConstant { value })),
                Some(Some(Operation::Plus)),
                Some(None),
            ] => Some(Self { then: value.try_into().ok()?, ..loaded }),
            _ => None,
        }
    }

    /// # Safety
    ///
    /// `frame` must be live, and stopped where this was read for.
    unsafe fn read(self, frame: &Frame) -> usize {
        let address = frame.address(self.register, self.offset);
        // SAFETY: the unwind table says that the frame has saved a word there.
        let value = if self.load { unsafe { *(address as *const usize) } } else { address };
        value.wrapping_add_signed(self.then.into())
    }
}

type Table<'a> = EhFrame<EndianSlice<'a, LittleEndian>>;

/// How to get to the caller of a frame that is stopped at one return address.
pub struct Step {
    /// Where the function starts.
    pub function: usize,
    pub handling: Handling,
    cfa: Source,
    /// The caller's registers that the frame has put elsewhere. The outermost frame has no return
    /// address among them.
    saved: Vec<(u16, Source)>,
}

impl Step {
    /// Reads the unwind table of the code that `return_address` lies in, if it has one.
    pub fn find(return_address: usize) -> Option<Self> {
        // A final call that never returns has its return address past its function.
        let call = return_address - 1;
        // SAFETY: it writes the three bases, and takes any address.
        let entry = unsafe { _Unwind_Find_FDE(call, &mut [0; 3]) }.cast::<[u32; 2]>();
        // SAFETY: an entry starts with its length, and the distance back to its common part.
        let [length, distance] = (!entry.is_null()).then(|| unsafe { entry.read_unaligned() })?;
        let (start, end) =
            (entry.addr() + 4 - distance as usize, entry.addr() + 4 + length as usize);
        // SAFETY: both ends lie in one section, which stays mapped while its code has a frame.
        let bytes = unsafe { slice::from_raw_parts(start as *const u8, end.checked_sub(start)?) };

        let table = EhFrame::new(bytes, LittleEndian);
        let bases = BaseAddresses::default().set_eh_frame(start as u64);
        let offset = EhFrameOffset(entry.addr() - start);
        let entry = table.fde_from_offset(&bases, offset, EhFrame::cie_from_offset).ok()?;
        let mut context = UnwindContext::new();
        let row = entry.unwind_info_for_address(&table, &bases, &mut context, call as u64).ok()?;

        let evaluate = |expression| Source::of(expression, &table, entry.cie().encoding());
        let cfa = match *row.cfa() {
            CfaRule::RegisterAndOffset { register, offset } => {
                Source::new(register.0, offset, false)
            }
            CfaRule::Expression(expression) => evaluate(expression),
        };
        let mut saved = Vec::new();
        for register in PRESERVED.into_iter().chain([RETURN_ADDRESS]) {
            let source = match row.register(gimli::Register(register)) {
                RegisterRule::Undefined | RegisterRule::SameValue => continue,
                RegisterRule::Offset(offset) => Source::new(CFA, offset, true),
                RegisterRule::ValOffset(offset) => Source::new(CFA, offset, false),
                RegisterRule::Register(other) => Source::new(other.0, 0, false),
                RegisterRule::ValExpression(expression) => evaluate(expression),
                RegisterRule::Expression(expression) => (evaluate(expression))
                    .filter(|address| !address.load)
                    .map(|address| Source { load: true, ..address }),
                _ => None,
            };
            saved.push((register, source?));
        }
        let function = entry.initial_address() as usize;
        let address = |pointer| match pointer {
            Pointer::Direct(address) => address as usize,
            // SAFETY: the table says that the loader has put an address there.
            Pointer::Indirect(slot) => unsafe { *(slot as *const usize) },
        };
        let handling = match entry.personality().map(address) {
            None if !entry.is_signal_trampoline() => Handling::None,
            Some(personality) if personality == gc_mlir_personality as *const () as usize => {
                // SAFETY: that is the function's table.
                let pad = unsafe { Pad::of(entry.lsda().map_or(0, address) as _, call - function) };
                let arguments = row.saved_args_size() as usize;
                pad.map_or(Handling::Foreign, |pad| Handling::Ours { pad, arguments })
            }
            _ => Handling::Foreign,
        };
        Some(Self { function, handling, cfa: cfa?, saved })
    }

    /// Turns `frame` into its caller.
    ///
    /// # Safety
    ///
    /// It must be live, and stopped at the return address that this was found for.
    pub unsafe fn take(&self, frame: &mut Frame) {
        // One source may name a register that another overwrites, so all are read first.
        let mut values = [0; PRESERVED.len() + 1];
        // SAFETY: the caller vouches for the frame.
        unsafe {
            frame.set(CFA, self.cfa.read(frame));
            for (value, (_, source)) in values.iter_mut().zip(&self.saved) {
                *value = source.read(frame);
            }
        }
        frame.set(RETURN_ADDRESS, 0);
        frame.set(STACK_POINTER, frame.address(CFA, 0));
        for (value, &(register, _)) in values.into_iter().zip(&self.saved) {
            frame.set(register, value);
        }
    }
}
