//! Pages.

pub const PAGE: usize = 4 << 10;
pub const HUGE_PAGE: usize = 2 << 20;
