//! Times each pass beside LLVM's, and prints a table of the medians.
//!
//! `GC_MLIR_BENCH_INPUTS` may name more `.ll` files, separated by colons.

mod contestants;
#[expect(dead_code, reason = "the table of goals uses the rest")]
mod shapes;

use std::{
    env, fs,
    path::{Path, PathBuf},
    time::Duration,
};

use contestants::PEER_LIMIT_SECONDS;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, measurement::WallTime};

/// One of our passes, and the pipeline that does its job in `opt`.
type Pair = (&'static str, &'static str);

const REWRITE: Pair = ("gc-rewrite", "rewrite-statepoints-for-gc");
/// Each pair, and whether it takes its own side's rewritten code.
const PAIRS: [(Pair, bool); 3] = [
    (("gc-place-safepoints", "function(place-safepoints)"), false),
    (REWRITE, false),
    (("gc-simplify", "function(instcombine<no-verify-fixpoint>)"), true),
];

/// A slower run of `opt` is not repeated.
const SAMPLED_BELOW: Duration = Duration::from_millis(700);

struct Row {
    pass: &'static str,
    input: String,
    ours: Duration,
    /// Nothing if `opt` was given up.
    peer: Option<Duration>,
    /// How many relocates each side leaves.
    relocates: (usize, Option<usize>),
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
            measure(&mut criterion, &path)
        });
        for row in large {
            let tenth = small.iter().find(|other| other.pass == row.pass);
            let growth = tenth.map(|tenth| row.ours.div_duration_f64(tenth.ours));
            table.push((row, growth));
        }
    }
    let extra = env::var_os("GC_MLIR_BENCH_INPUTS").unwrap_or_default();
    for path in env::split_paths(&extra).filter(|path| *path != PathBuf::new()) {
        let rows = measure(&mut criterion, &path);
        table.extend(rows.into_iter().map(|row| (row, None)));
    }
    table.sort_by_key(|(row, _)| row.pass);
    print(&table);
}

fn measure(criterion: &mut Criterion, source: &Path) -> Vec<Row> {
    let input = source.file_stem().unwrap().to_string_lossy();
    let context = contestants::context();
    let module = contestants::import(&context, source);
    let scratch = tempfile::tempdir().unwrap();
    let [output, peer_rewritten] =
        ["output.bc", "rewritten.bc"].map(|name| scratch.path().join(name));
    let rewritten = contestants::ours(&context, &module, REWRITE.0).1;

    let rows = PAIRS.into_iter().filter_map(|((pass, peer_pipeline), takes_rewritten)| {
        let module = if takes_rewritten { &rewritten } else { &module };
        let mut group = criterion.benchmark_group(format!("{pass}/{input}"));
        group.sampling_mode(SamplingMode::Flat);
        let ours = median(&mut group, "gc-mlir", || contestants::ours(&context, module, pass).0)?;
        let path = if takes_rewritten { &*peer_rewritten } else { source };
        let output = if pass == REWRITE.0 { &peer_rewritten } else { &output };
        // A filter may have left out the rewrite.
        if !path.exists() {
            contestants::peer(source, REWRITE.1, path);
        }
        let run_peer = || path.exists().then(|| contestants::peer(path, peer_pipeline, output))?;
        let limit = Duration::from_secs(PEER_LIMIT_SECONDS.into());
        let peer = match run_peer() {
            Some(time) if time < SAMPLED_BELOW => {
                Some(median(&mut group, "opt", || run_peer().unwrap_or(limit))?)
            }
            once => once,
        };
        let relocates = (
            contestants::our_relocates(&contestants::ours(&context, module, pass).1),
            peer.map(|_| contestants::peer_relocates(output)),
        );
        Some(Row { pass, input: input.to_string(), ours, peer, relocates })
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
            time.mul_f64(iterations as f64)
        });
    });
    times.sort();
    times.get(times.len() / 2).copied()
}

fn print(table: &[(Row, Option<f64>)]) {
    println!(
        "\n| Pass | Input | gc-mlir, ms | opt, ms | opt / gc-mlir | Time for 10 times the size | Relocates | opt's |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for (Row { pass, input, ours, peer, relocates }, growth) in table {
        let over = if peer.is_none() { "over " } else { "" };
        let peer = peer.unwrap_or(Duration::from_secs(PEER_LIMIT_SECONDS.into()));
        let [ours, peer] = [*ours, peer].map(|time| time.as_secs_f64() * 1000.0);
        let growth = growth.map_or(String::new(), |growth| format!("{growth:.1}"));
        let ratio = peer / ours;
        let (left, peer_left) =
            (relocates.0, relocates.1.map_or(String::new(), |count| count.to_string()));
        println!(
            "| {pass} | {input} | {ours:.1} | {over}{peer:.0} | {over}{ratio:.1} | {growth} | {left} | {peer_left} |"
        );
    }
}
