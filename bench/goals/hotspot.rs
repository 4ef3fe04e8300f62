//! Programs that throw, and programs full of temporaries, beside their twins in Java.

use crate::{
    row::{Goal, Row, geometric_mean},
    run_time::{COLLECTORS, HOTSPOT, Workload},
};

/// The CPU time on each collector, and then HotSpot's.
fn measure(mlir: &'static str, java: &'static str) -> (Vec<f64>, f64) {
    let workload = Workload { arguments: &[], mlir, c: None, ocaml: None, java: Some(java) };
    let figures = workload.measure();
    let cpu = |name| figures.iter().find(|figure| figure.contestant == name).unwrap().cpu_seconds;
    (COLLECTORS.iter().map(|&name| cpu(name)).collect(), cpu(HOTSPOT))
}

pub fn rows() -> Vec<Row> {
    let row = |what: &str, ours, peer, goal| Row {
        measure: format!("{what}: CPU time"),
        peer_name: HOTSPOT,
        unit: "s",
        ours,
        peer,
        goal,
    };
    let (throws, peer) = measure("bench/run_time/throws.mlir", "bench/run_time/Throws.java");
    let throws = COLLECTORS.iter().zip(throws);
    let mut rows = Vec::from_iter(
        throws.map(|(name, ours)| row(&format!("throws, {name}"), ours, peer, Goal::AtMost(1.0))),
    );
    let temporaries = [
        ("nbody", "bench/run_time/nbody.mlir", "bench/run_time/Nbody.java"),
        ("closures", "bench/run_time/closures.mlir", "bench/run_time/Closures.java"),
    ];
    let temporaries = temporaries.map(|(name, mlir, java)| {
        let (ours, peer) = measure(mlir, java);
        row(name, ours[0], peer, Goal::None)
    });
    let mean = |of: fn(&Row) -> f64| geometric_mean(temporaries.iter().map(of));
    let both =
        row("Their geometric mean", mean(|it| it.ours), mean(|it| it.peer), Goal::AtMost(0.35));
    rows.extend(temporaries.into_iter().chain([both]));
    rows
}
