//! Where in its memory a pointer may point.

use gc_mlir_dialects::ir::{Op, Value};

use super::{
    Dialect, Function, Kind, Meaning, Operator, constant_integer, indices_of, member_offset,
    size_of, slot_type,
};

/// Numbers of bytes: `first`, and each multiple of `stride` behind it as far as `last`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Offsets {
    pub first: i64,
    /// Zero if there is just one.
    pub stride: u64,
    pub last: i64,
}

impl Offsets {
    pub const ANY: Self = Self { first: 0, stride: 1, last: i64::MAX };

    pub fn exactly(bytes: i64) -> Self {
        Self { first: bytes, stride: 0, last: bytes }
    }

    pub fn exact(self) -> Option<i64> {
        (self.stride == 0).then_some(self.first)
    }

    /// Each sum of one of these and one of the others.
    pub fn plus(self, other: Self) -> Self {
        Self {
            first: self.first.saturating_add(other.first),
            stride: common_divisor(self.stride, other.stride),
            last: self.last.saturating_add(other.last),
        }
    }

    /// At least those of both. It gives up both ends at once, so that a loop settles soon.
    pub fn or(self, other: Self) -> Self {
        let strides = common_divisor(self.stride, other.stride);
        let stride = common_divisor(strides, self.first.abs_diff(other.first));
        let lowest = || other.first.rem_euclid(stride.min(1 << 62) as i64);
        match () {
            () if self == other => self,
            () if other.first < self.first => Self { first: lowest(), stride, last: i64::MAX },
            () => Self { first: self.first, stride, last: i64::MAX },
        }
    }

    /// What an `llvm.getelementptr` adds. An index that is not known is taken not to be negative.
    pub fn added_by<'c>(function: &Function<'c>, op: Op<'c>) -> Option<Self> {
        let mut ty = slot_type(op).filter(|_| op.is_of(Dialect::Llvm, Kind::Offset))?;
        let (mut total, mut operands) = (Self::exactly(0), op.operands().skip(1));
        for (depth, index) in indices_of(op).enumerate() {
            let length = ty.array_length().filter(|_| depth > 0);
            if depth > 0 && length.is_none() {
                let member = usize::try_from(index?).ok()?;
                total = total.plus(Self::exactly(member_offset(function, ty, member)?));
                ty = *ty.members().get(member)?;
                continue;
            }
            ty = if depth > 0 { ty.members()[0] } else { ty };
            let size = i64::try_from(size_of(function, ty)?.bytes).ok()?;
            total = total.plus(match index {
                Some(index) => Self::exactly(index.checked_mul(size)?),
                None => {
                    let index = operands.find(|&it| constant_integer(it).is_none())?;
                    let last =
                        length.filter(|&it| it > 1).map(|it| (it as i64 - 1).saturating_mul(size));
                    let stride = (size as u64).checked_mul(factor(index))?.max(1);
                    Self { first: 0, stride, last: last.unwrap_or(i64::MAX) }
                }
            });
        }
        Some(total)
    }
}

/// A number that `index` is plainly a multiple of.
fn factor(index: Value) -> u64 {
    let scaled = |op: Op| match (op.kind(), constant_integer(op.operands().nth(1)?)?) {
        (Kind::Binary(Operator::Multiply), factor @ 1..) => Some(factor as u64),
        (Kind::Binary(Operator::ShiftLeft), bits @ 0..32) => Some(1 << bits),
        _ => None,
    };
    index.defining_op().and_then(scaled).unwrap_or(1)
}

/// The greatest common divisor.
pub fn common_divisor(first: u64, second: u64) -> u64 {
    if second == 0 { first } else { common_divisor(second, first % second) }
}

/// The pointer that a reachable `address` is made from by `llvm.getelementptr` alone, and what
/// those add.
pub fn offsets_from<'c>(function: &Function<'c>, mut address: Value<'c>) -> (Value<'c>, Offsets) {
    // Only code that cannot be reached can make the chain a cycle.
    const LONGEST_CHAIN: usize = 1000;
    let mut total = Offsets::exactly(0);
    for _ in 0..LONGEST_CHAIN {
        let Some(op) = address.defining_op().filter(|op| op.is_of(Dialect::Llvm, Kind::Offset))
        else {
            break;
        };
        total = total.plus(Offsets::added_by(function, op).unwrap_or(Offsets::ANY));
        address = op.operand(0);
    }
    (address, total)
}

/// The same, if that is a constant.
pub fn constant_offset_from<'c>(
    function: &Function<'c>,
    address: Value<'c>,
) -> Option<(Value<'c>, i64)> {
    let (start, offsets) = offsets_from(function, address);
    Some((start, offsets.exact()?))
}
