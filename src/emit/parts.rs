//! Divides a large module into parts that threads compile on their own.
//!
//! The division depends on the module alone, so the object is the same for any number of threads.

use gc_mlir_dialects::llvm::{FunctionOutline, Share};

/// No part is cut smaller than this many instructions: each reads all declarations again.
const SMALLEST_PART: usize = 8_000;
const MOST_PARTS: usize = 32;
/// A part gets a copy of each callee with at most this many instructions, to inline it.
const LARGEST_COPY: usize = 100;

pub struct Part {
    /// What it has of each function.
    pub shares: Vec<Share>,
    /// The instructions of its own functions.
    pub size: usize,
}

/// Runs of consecutive functions. The first part is to own the variables, and so all that shares a
/// comdat with them.
pub fn divide(functions: &[FunctionOutline]) -> Vec<Part> {
    let total: usize = functions.iter().map(|function| function.size).sum();
    let budget = SMALLEST_PART.max(total / MOST_PARTS);
    let empty = || Part { shares: vec![Share::Declaration; functions.len()], size: 0 };
    let (mut parts, mut left) = (vec![empty()], total);
    for (index, function) in functions.iter().enumerate().filter(|entry| entry.1.size > 0) {
        if parts[parts.len() - 1].size >= budget && left >= budget / 2 && !function.in_comdat {
            parts.push(empty());
        }
        let owner = if function.in_comdat { 0 } else { parts.len() - 1 };
        parts[owner].shares[index] = Share::Definition;
        parts[owner].size += function.size;
        left -= function.size;
    }
    parts.iter_mut().for_each(|part| add_copies(functions, &mut part.shares));
    parts
}

fn add_copies(functions: &[FunctionOutline], shares: &mut [Share]) {
    let mut open = Vec::from_iter((0..shares.len()).filter(|&at| shares[at] == Share::Definition));
    while let Some(caller) = open.pop() {
        for &callee in &functions[caller].callees {
            let FunctionOutline { size, is_exact, .. } = functions[callee];
            if shares[callee] == Share::Declaration
                && is_exact
                && (1..=LARGEST_COPY).contains(&size)
            {
                shares[callee] = Share::Copy;
                open.push(callee);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use Share::{Copy, Declaration, Definition};

    use super::*;

    fn function(size: usize, callees: &[usize]) -> FunctionOutline {
        FunctionOutline { size, callees: callees.to_vec(), in_comdat: false, is_exact: true }
    }

    #[test]
    fn a_small_module_stays_whole() {
        assert_eq!(divide(&[function(SMALLEST_PART, &[]), function(50, &[])]).len(), 1);
    }

    #[test]
    fn a_part_gets_copies_of_the_small_callees_that_cannot_be_replaced() {
        let weak = FunctionOutline { is_exact: false, ..function(5, &[]) };
        let large = |callees| function(SMALLEST_PART, callees);
        let parts =
            divide(&[function(5, &[1]), function(5, &[]), weak, large(&[]), large(&[0, 2, 3])]);
        assert_eq!(parts[1].shares, [Copy, Copy, Declaration, Declaration, Definition]);
    }
}
