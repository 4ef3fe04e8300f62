//! Times each pass beside LLVM's, and prints a table of the medians.
//!
//! `GC_MLIR_BENCH_INPUTS` may name more `.ll` files, separated by colons.

mod contestants;
mod shapes;

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

use contestants::PEER_LIMIT_SECONDS;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, measurement::WallTime};

/// Each of our passes, with the pipeline that does its job in `opt`.
const PAIRS: [(&str, &str); 2] = [
    ("gc-place-safepoints", "function(place-safepoints)"),
    ("gc-rewrite", "rewrite-statepoints-for-gc"),
];

struct Row {
    pass: &'static str,
    input: String,
    ours: Duration,
    /// Nothing if `opt` was given up.
    peer: Option<Duration>,
}

fn main() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .configure_from_args();
    let scratch = tempfile::tempdir().unwrap();

    let mut table = Vec::new();
    for shape in &shapes::SHAPES {
        let [small, large] = [shape.size, 10 * shape.size].map(|size| {
            let path = scratch.path().join(format!("{} {size}.ll", shape.name));
            fs::write(&path, shape.generate(size)).unwrap();
            measure(&mut criterion, &path, scratch.path())
        });
        for row in large {
            let tenth = small.iter().find(|other| other.pass == row.pass);
            let growth = tenth.map(|tenth| row.ours.div_duration_f64(tenth.ours));
            table.push((row, growth));
        }
    }
    let extra = env::var_os("GC_MLIR_BENCH_INPUTS").unwrap_or_default();
    for path in env::split_paths(&extra).filter(|path| *path != PathBuf::new()) {
        let rows = measure(&mut criterion, &path, scratch.path());
        table.extend(rows.into_iter().map(|row| (row, None)));
    }
    table.sort_by_key(|(row, _)| row.pass);
    print(&table);
}

fn measure(criterion: &mut Criterion, path: &Path, scratch: &Path) -> Vec<Row> {
    let input = path.file_stem().unwrap().to_string_lossy();
    let context = contestants::context();
    let module = contestants::import(&context, path);
    let output = scratch.join("output.bc");

    let rows = PAIRS.into_iter().filter_map(|(pass, peer_pipeline)| {
        let mut group = criterion.benchmark_group(format!("{pass}/{input}"));
        group.sampling_mode(SamplingMode::Flat);
        let ours = median(&mut group, "gc-mlir", || contestants::ours(&context, &module, pass).0)?;
        let run_peer = || contestants::peer(path, peer_pipeline, &output);
        let limit = Duration::from_secs(PEER_LIMIT_SECONDS.into());
        let peer = match run_peer() {
            Some(_) => Some(median(&mut group, "opt", || run_peer().unwrap_or(limit))?),
            None => None,
        };
        Some(Row { pass, input: input.to_string(), ours, peer })
    });
    rows.collect()
}

/// Lets criterion sample `run`. There is no median if a filter leaves the benchmark out.
fn median(
    group: &mut BenchmarkGroup<WallTime>,
    name: &str,
    run: impl Fn() -> Duration,
) -> Option<Duration> {
    let mut times = Vec::new();
    group.bench_function(name, |bencher| {
        // Preparing a run takes far longer than the pass, so one run stands for all iterations.
        bencher.iter_custom(|iterations| {
            let time = run();
            times.push(time);
            time * iterations as u32
        });
    });
    times.sort();
    times.get(times.len() / 2).copied()
}

fn print(table: &[(Row, Option<f64>)]) {
    println!(
        "\n| Pass | Input | gc-mlir, ms | opt, ms | opt / gc-mlir | Time for 10 times the size |"
    );
    println!("|---|---|---|---|---|---|");
    for (Row { pass, input, ours, peer }, growth) in table {
        let over = if peer.is_none() { "over " } else { "" };
        let peer = peer.unwrap_or(Duration::from_secs(PEER_LIMIT_SECONDS.into()));
        let [ours, peer] = [*ours, peer].map(|time| time.as_secs_f64() * 1000.0);
        let growth = growth.map_or(String::new(), |growth| format!("{growth:.1}"));
        let ratio = peer / ours;
        println!(
            "| {pass} | {input} | {ours:.1} | {over}{peer:.0} | {over}{ratio:.1} | {growth} |"
        );
    }
}
