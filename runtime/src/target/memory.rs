//! Pages and caches.

use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

pub const PAGE: usize = 4 << 10;
pub const HUGE_PAGE: usize = 2 << 20;

/// Starts to bring `address` into every level of the cache.
#[inline(always)]
pub fn prefetch(address: usize) {
    // SAFETY: a prefetch takes any address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as _) }
}
