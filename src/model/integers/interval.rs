//! Sets of integers of one width, and comparisons of them.

/// How bits are read as a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Signed,
    Unsigned,
}

impl Sign {
    pub const BOTH: [Self; 2] = [Self::Signed, Self::Unsigned];

    /// The least and the greatest number of `width` bits.
    pub fn limits(self, width: u32) -> (i128, i128) {
        let least = if self == Self::Signed { -1 << (width - 1) } else { 0 };
        (least, least + (1 << width) - 1)
    }

    /// The number that the low `width` bits of `value` stand for.
    pub fn read(self, width: u32, value: i128) -> i128 {
        let (least, _) = self.limits(width);
        value.wrapping_sub(least).rem_euclid(1 << width) + least
    }
}

/// A comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Predicate {
    Equal,
    Unequal,
    Order { sign: Sign, less: bool, or_equal: bool },
}

impl Predicate {
    /// `arith.cmpi` and `llvm.icmp` number theirs alike.
    pub fn numbered(number: i64) -> Option<Self> {
        let sign = if number < 6 { Sign::Signed } else { Sign::Unsigned };
        match number {
            0 => Some(Self::Equal),
            1 => Some(Self::Unequal),
            2..10 => {
                Some(Self::Order { sign, less: (number - 2) % 4 < 2, or_equal: number % 2 == 1 })
            }
            _ => None,
        }
    }

    /// The number that stands for it there.
    pub fn number(self) -> i64 {
        (0..10).find(|&number| Self::numbered(number) == Some(self)).expect("each has one")
    }

    /// Whether it may hold for some members of the two.
    pub fn may_hold(self, left: Interval, right: Interval) -> bool {
        let order =
            |sign, less, or_equal| Self::Order { sign, less, or_equal }.may_hold(left, right);
        match self {
            Self::Equal => Sign::BOTH
                .into_iter()
                .all(|sign| order(sign, true, true) && order(sign, false, true)),
            Self::Unequal => {
                left.as_constant().is_none() || left.as_constant() != right.as_constant()
            }
            Self::Order { less: false, .. } => self.swapped().may_hold(right, left),
            Self::Order { sign, or_equal, .. } => {
                left.read(sign).0 < right.read(sign).1 + i128::from(or_equal)
            }
        }
    }

    /// The one that holds when this does not.
    pub fn negated(self) -> Self {
        match self {
            Self::Equal => Self::Unequal,
            Self::Unequal => Self::Equal,
            Self::Order { sign, less, or_equal } => {
                Self::Order { sign, less: !less, or_equal: !or_equal }
            }
        }
    }

    /// The same comparison, with its operands exchanged.
    pub fn swapped(self) -> Self {
        match self {
            Self::Order { sign, less, or_equal } => Self::Order { sign, less: !less, or_equal },
            symmetric => symmetric,
        }
    }

    pub fn holds(self, width: u32, left: i128, right: i128) -> bool {
        let order = |sign: Sign| sign.read(width, left).cmp(&sign.read(width, right));
        match self {
            Self::Equal => order(Sign::Unsigned).is_eq(),
            Self::Unequal => order(Sign::Unsigned).is_ne(),
            Self::Order { sign, or_equal, .. } if order(sign).is_eq() => or_equal,
            Self::Order { sign, less, .. } => order(sign).is_lt() == less,
        }
    }
}

/// The low `width` bits of the numbers from `low` to `high` that end in `zeros` zero bits. The
/// width is from 1 to 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Interval {
    pub width: u32,
    low: i128,
    high: i128,
    pub zeros: u32,
}

impl Interval {
    pub fn full(width: u32) -> Self {
        Self { width, low: 0, high: (1 << width) - 1, zeros: 0 }
    }

    pub fn between(width: u32, low: i128, high: i128) -> Self {
        match high.checked_sub(low) {
            Some(span) if (0..1 << width).contains(&span) => {
                let low = Sign::Unsigned.read(width, low);
                Self { width, low, high: low + span, zeros: 0 }
            }
            _ => Self::full(width),
        }
    }

    pub fn constant(width: u32, value: i128) -> Self {
        Self::between(width, value, value).with_zeros(value.trailing_zeros())
    }

    /// The members that end in at least that many zero bits.
    pub fn with_zeros(self, zeros: u32) -> Self {
        let zeros = zeros.max(self.zeros).min(self.width);
        let (low, high) = (-(-self.low >> zeros) << zeros, self.high >> zeros << zeros);
        if low <= high { Self { low, high, zeros, ..self } } else { self }
    }

    /// The only member, if there is just one.
    pub fn as_constant(self) -> Option<i128> {
        (self.low == self.high).then(|| Sign::Signed.read(self.width, self.low))
    }

    /// The least and the greatest member.
    pub fn read(self, sign: Sign) -> (i128, i128) {
        let (least, greatest) = sign.limits(self.width);
        let low = sign.read(self.width, self.low);
        match low + self.span() {
            high if high <= greatest => (low, high),
            _ => (least, (greatest >> self.zeros << self.zeros).max(least)),
        }
    }

    fn span(self) -> i128 {
        self.high - self.low
    }

    /// Whichever of two descriptions of one value says more.
    pub fn tighter(self, other: Self) -> Self {
        let better = if other.span() < self.span() { other } else { self };
        better.with_zeros(self.zeros.max(other.zeros))
    }

    pub fn union(self, other: Self) -> Self {
        let [signed, unsigned] = Sign::BOTH.map(|sign| {
            let (own, other) = (self.read(sign), other.read(sign));
            Self::between(self.width, own.0.min(other.0), own.1.max(other.1))
        });
        signed.tighter(unsigned).with_zeros(self.zeros.min(other.zeros))
    }

    pub fn plus(self, other: Self) -> Self {
        Self::between(self.width, self.low + other.low, self.high + other.high)
            .with_zeros(self.zeros.min(other.zeros))
    }

    pub fn times(self, factor: i128) -> Self {
        let (low, high) = self.read(Sign::Signed);
        let factor = Sign::Signed.read(self.width, factor);
        let ends = if factor.abs() == 1 { [self.low, self.high] } else { [low, high] };
        let [one, other] = ends.map(|end| end * factor);
        Self::between(self.width, one.min(other), one.max(other))
            .with_zeros(self.zeros + factor.trailing_zeros())
    }

    /// The members at another width. `sign` matters only where that is greater.
    pub fn resized(self, width: u32, sign: Sign) -> Self {
        let (low, high) = if width > self.width { self.read(sign) } else { (self.low, self.high) };
        Self::between(width, low, high).with_zeros(self.zeros)
    }

    /// The members that pass all of `guards`, or more.
    pub fn guarded(self, guards: &[(Predicate, Self)]) -> Self {
        // Twice, since an unsigned guard may only bite after a signed one, or the other way round.
        guards.iter().chain(guards).fold(self, |range, guard| range.restricted(guard.0, guard.1))
    }

    /// The members that compare so with some member of `other`, or more.
    pub fn restricted(self, predicate: Predicate, other: Self) -> Self {
        let is = |end| other.as_constant() == Some(Sign::Signed.read(self.width, end));
        let (low, high) = match predicate {
            Predicate::Equal => return self.tighter(other),
            Predicate::Unequal if is(self.low) => (self.low + 1, self.high),
            Predicate::Unequal if is(self.high) => (self.low, self.high - 1),
            Predicate::Unequal => return self,
            Predicate::Order { sign, less, or_equal } => {
                let ((low, high), other) = (self.read(sign), other.read(sign));
                match (less, i128::from(!or_equal)) {
                    (true, gap) => (low, high.min(other.1 - gap)),
                    (false, gap) => (low.max(other.0 + gap), high),
                }
            }
        };
        self.tighter(Self::between(self.width, low, high))
    }
}

#[cfg(test)]
pub mod testing {
    use proptest::prelude::*;

    use super::*;

    /// Narrow enough to try every value.
    pub const WIDTH: u32 = 5;

    /// A range, and one of its members.
    pub fn any_member() -> impl Strategy<Value = (Interval, i128)> {
        let parts = (-32..32i128, prop_oneof![0..1i128, 0..20i128], 0..20i128, 0..3u32);
        parts.prop_map(|(value, below, above, zeros)| {
            let (value, above) = (value >> zeros << zeros, if below == 0 { 0 } else { above });
            (Interval::between(WIDTH, value - below, value + above).with_zeros(zeros), value)
        })
    }

    pub fn has(range: Interval, value: i128) -> bool {
        let within = |sign: Sign| {
            let (low, high) = range.read(sign);
            (low..=high).contains(&sign.read(range.width, value))
        };
        Sign::BOTH.into_iter().all(within)
            && Sign::Unsigned.read(range.width, value - range.low) <= range.span()
            && Sign::Unsigned.read(range.width, value).trailing_zeros() >= range.zeros
    }

    pub fn any_predicate() -> impl Strategy<Value = Predicate> {
        (0..10i64).prop_map(|number| Predicate::numbered(number).unwrap())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{testing::*, *};

    #[test]
    fn predicates_are_numbered_as_in_mlir() {
        let of_minus_one_and_zero =
            (0..10).map(|n| Predicate::numbered(n).unwrap().holds(8, -1, 0));
        let expected = [false, true, true, true, false, false, false, false, true, true];
        assert!(of_minus_one_and_zero.eq(expected));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(20_000))]

        #[test]
        fn no_operation_loses_a_member(
            (left, x) in any_member(), (right, y) in any_member(), predicate in any_predicate(),
        ) {
            prop_assert!(has(left.plus(right), x + y));
            prop_assert!(has(left.times(y), x * y));
            prop_assert!(has(left.union(right), x) && has(left.union(right), y));
            prop_assert!(has(left.resized(3, Sign::Signed), x));
            for sign in Sign::BOTH {
                prop_assert!(has(left.resized(9, sign), sign.read(WIDTH, x)));
            }
            let true_one = if predicate.holds(WIDTH, x, y) { predicate } else { predicate.negated() };
            prop_assert!(true_one.may_hold(left, right));
            prop_assert!(has(left.restricted(true_one, right), x));
            prop_assert!(has(right.restricted(true_one.swapped(), left), y));
        }
    }
}
