//! Variables whose contents are put together from bytes and addresses.

use gc_mlir_dialects::ir::{Attribute, Builder, Op, Value};

use crate::model::{Build, Cast, Kind, attr, define_like, target::WORD};

/// LLVM copies a constant for each member that is put into it, so a long one is a tree of structs
/// of this many members.
const FAN_OUT: usize = 32;

enum Piece<'c> {
    Bytes(Vec<u8>),
    /// A symbol, its address space, and a number of bytes to add.
    Address(Attribute<'c>, u32, i64),
}

/// The contents of one variable.
#[derive(Default)]
pub struct Image<'c> {
    pieces: Vec<Piece<'c>>,
    size: u64,
}

impl<'c> Image<'c> {
    pub fn size(&self) -> u64 {
        self.size
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.size += bytes.len() as u64;
        match self.pieces.last_mut() {
            Some(Piece::Bytes(last)) => last.extend(bytes),
            _ if bytes.is_empty() => {}
            _ => self.pieces.push(Piece::Bytes(bytes.to_vec())),
        }
    }

    pub fn word(&mut self, word: u64) {
        self.bytes(&word.to_le_bytes());
    }

    /// Adds zeros up to `size`.
    pub fn pad_to(&mut self, size: u64) {
        self.bytes(&vec![0; (size - self.size) as usize]);
    }

    pub fn address(&mut self, symbol: Attribute<'c>, offset: i64) {
        self.address_in(0, symbol, offset);
    }

    pub fn address_in(&mut self, space: u32, symbol: Attribute<'c>, offset: i64) {
        self.size += u64::from(WORD);
        self.pieces.push(Piece::Address(symbol, space, offset));
    }

    /// Adds a variable like `model`, which has an initialiser, to the end of the module.
    pub fn define(self, module: Op<'c>, name: Attribute<'c>, model: Op<'c>) -> Op<'c> {
        let variable = define_like(module, name, model);
        let exit = variable.children().last().expect("it has an initialiser");
        let (builder, empty) = (Builder::before(exit), exit.operand(0).defining_op());
        let mut values = Vec::from_iter(self.pieces.iter().map(|piece| value_of(builder, piece)));
        while {
            values = values.chunks(FAN_OUT).map(|members| builder.packed(members)).collect();
            values.len() > 1
        } {}
        variable.set_attribute(attr::GLOBAL_TYPE, values[0].ty().to_attribute());
        exit.set_operand(0, values[0]);
        empty.into_iter().for_each(Op::erase);
        variable
    }
}

fn value_of<'c>(builder: Builder<'c>, piece: &Piece<'c>) -> Value<'c> {
    let (symbol, space, offset) = match *piece {
        Piece::Bytes(ref bytes) => return builder.bytes(bytes),
        Piece::Address(symbol, space, offset) => (symbol, space, offset),
    };
    let (mut address, plain) =
        (builder.address_in(space, symbol), symbol.context().pointer_type(0));
    if space != 0 {
        address = builder.llvm(Kind::Cast(Cast::AddressSpace), &[address], plain);
    }
    match u16::try_from(offset) {
        Ok(0) => address,
        Ok(near) if u32::from(near).is_multiple_of(WORD) => {
            builder.word_of(address, u32::from(near) / WORD)
        }
        _ => builder.offset(address, builder.constant(64, offset), 1),
    }
}
