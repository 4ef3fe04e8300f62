//! How often a counter can pass a test.

use crate::model::{Interval, Predicate, Sign};

/// A value that grows by a constant on each trip of a loop.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    /// Its value on the first trip.
    pub start: Interval,
    pub step: i128,
    /// For each [`Sign`], whether to wrap around would make it poison, on which no loop may branch.
    pub never_wraps: [bool; 2],
}

/// What a counter is compared with.
#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub range: Interval,
    /// The limit minus the counter's start, if the limit is the same on every trip.
    pub distance: Option<Interval>,
}

impl Counter {
    /// The most trips in a row on which `counter predicate limit` holds.
    pub fn passes(self, predicate: Predicate, limit: Limit) -> Option<u128> {
        if Sign::Unsigned.read(self.start.width, self.step) == 0 {
            return None;
        }
        let bounds = match predicate {
            Predicate::Equal => [limit.distance.map(|_| 1), None],
            Predicate::Unequal => [self.until_equal(limit), limit.distance.and(self.until_wrap())],
            Predicate::Order { less, .. } if less != (self.step > 0) => [None, None],
            Predicate::Order { sign, or_equal, .. } => {
                let exact = self.until_equal(limit).filter(|_| !or_equal && self.step.abs() == 1);
                [self.until_beyond(sign, or_equal, limit.range), exact]
            }
        };
        bounds.into_iter().flatten().min().map(|trips| trips.max(0) as u128)
    }

    pub fn stays_within(self, sign: Sign) -> bool {
        let rises_from_zero = self.step > 0 && self.start.read(Sign::Signed).0 >= 0;
        self.never_wraps[sign as usize]
            || (self.never_wraps[Sign::Signed as usize] && rises_from_zero)
    }

    /// A counter meets each value that differs from its start by a multiple of the step's lowest
    /// bit.
    fn until_equal(self, limit: Limit) -> Option<i128> {
        let (stride, zeros) = (self.step.abs(), self.step.trailing_zeros());
        let distance = limit.distance?.times(self.step.signum());
        let (least, greatest) = distance.read(Sign::Unsigned);
        let is_multiple = stride == 1 << zeros || (least == greatest && least % stride == 0);
        (distance.zeros >= zeros).then(|| match is_multiple {
            true => greatest / stride,
            false => (1 << (distance.width - zeros)) - 1,
        })
    }

    fn until_wrap(self) -> Option<i128> {
        let signs = Sign::BOTH.into_iter().filter(|&sign| self.stays_within(sign));
        signs
            .filter_map(|sign| self.until_beyond(sign, true, Interval::full(self.start.width)))
            .min()
    }

    fn until_beyond(self, sign: Sign, or_equal: bool, limit: Interval) -> Option<i128> {
        // Counting down is counting up in a mirror.
        let ahead =
            |(low, high): (i128, i128)| if self.step > 0 { (low, high) } else { (-high, -low) };
        let (first, _) = ahead(self.start.read(sign));
        let (_, end) = ahead(sign.limits(self.start.width));
        let zeros = self.start.zeros.min(self.step.trailing_zeros());
        let last = (ahead(limit.read(sign)).1 - i128::from(!or_equal)) >> zeros << zeros;
        let stride = self.step.abs();
        let cannot_skip_the_end = last + stride <= end || self.stays_within(sign);
        cannot_skip_the_end.then(|| (last - first).div_euclid(stride) + 1)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::model::testing::*;

    fn fixed(start: Interval, range: Interval) -> Limit {
        Limit { range, distance: Some(range.plus(start.times(-1))) }
    }

    fn passes(start: i128, step: i128, predicate: i64, range: Interval) -> Option<u128> {
        let start = Interval::constant(range.width, start);
        let counter = Counter { start, step, never_wraps: [false; 2] };
        counter.passes(Predicate::numbered(predicate).unwrap(), fixed(start, range))
    }

    #[test]
    fn constant_bounds_are_exact() {
        let (unequal, less, greater) = (1, 2, 4);
        assert_eq!(passes(1, 1, less, Interval::constant(64, 16)), Some(15));
        assert_eq!(passes(0, 3, less, Interval::constant(64, 10)), Some(4));
        assert_eq!(passes(10, -2, greater, Interval::constant(64, -10)), Some(10));
        assert_eq!(passes(0, 6, unequal, Interval::constant(64, 60)), Some(10));
    }

    #[test]
    fn a_counter_that_can_miss_its_limit_has_no_bound() {
        let (unequal, less, at_most) = (1, 2, 3);
        assert_eq!(passes(0, 1, at_most, Interval::full(8)), None);
        assert_eq!(passes(0, 2, less, Interval::full(8)), None);
        assert_eq!(passes(0, 2, unequal, Interval::constant(8, 7)), None);
        assert_eq!(passes(0, 1, less, Interval::full(8)), Some(127));
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(100_000))]

        #[test]
        fn no_run_outlasts_its_bound(
            (start, first) in any_member(), (range, limit) in any_member(),
            step in -16..16i128, predicate in any_predicate(), never_wraps: [bool; 2],
        ) {
            let counter = Counter { start, step, never_wraps };
            if let Some(bound) = counter.passes(predicate, fixed(start, range)) {
                let is_poison = |trip: i128| Sign::BOTH.into_iter().any(|sign| {
                    let exact = sign.read(WIDTH, first) + trip * step;
                    never_wraps[sign as usize] && exact != sign.read(WIDTH, exact)
                });
                let passes = |&trip: &i128| {
                    !is_poison(trip) && predicate.holds(WIDTH, first + trip * step, limit)
                };
                prop_assert!((0..100).take_while(passes).count() as u128 <= bound);
            }
        }
    }
}
