//! One line of the table.

use std::fmt;

/// What our figure should be, beside the peer's.
#[derive(Clone, Copy)]
pub enum Goal {
    /// The peer's divided by ours is at least this.
    Faster(f64),
    /// Ours divided by the peer's is at most this.
    AtMost(f64),
    /// The ratio is only reported.
    None,
}

pub struct Row {
    pub measure: String,
    pub peer_name: &'static str,
    pub unit: &'static str,
    pub ours: f64,
    pub peer: f64,
    pub goal: Goal,
}

pub const NO_GC: &str = "the same without GC support";

pub const HEAD: &str =
    "| Measure | Peer | gc-mlir | Peer's | Ratio | Goal | Met |\n|---|---|---|---|---|---|---|";

pub fn geometric_mean(figures: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = figures.len() as f64;
    figures.product::<f64>().powf(count.recip())
}

/// Three significant digits, and no fewer than the whole number has.
fn rounded(number: f64) -> String {
    let decimals = (2.0 - number.log10().floor()).clamp(0.0, 4.0);
    format!("{number:.*}", decimals as usize)
}

impl fmt::Display for Row {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { measure, peer_name, unit, ours, peer, goal } = self;
        let verdict = |is_met| if is_met { "yes" } else { "**no**" };
        let (ratio, goal, met) = match *goal {
            Goal::Faster(times) => {
                let ratio = format!("{} times faster", rounded(peer / ours));
                (ratio, format!("{times} times"), verdict(peer / ours >= times))
            }
            Goal::AtMost(share) => {
                (rounded(ours / peer), format!("at most {share}"), verdict(ours / peer <= share))
            }
            Goal::None => (rounded(ours / peer), String::new(), ""),
        };
        let [ours, peer] = [ours, peer].map(|&figure| format!("{} {unit}", rounded(figure)));
        write!(
            formatter,
            "| {measure} | {peer_name} | {ours} | {peer} | {ratio} | {goal} | {met} |"
        )
    }
}
