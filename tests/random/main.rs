//! Random programs, run natively while every object moves.
//!
//! The reference is the same program with no statepoints and a heap that never moves.
//! `generator` writes programs in the gc dialect, and `front_end` in LLVM IR. Those of `heaps` come
//! with their results, and those of `temporaries` are for the optimiser. `settings` has the variables that run more, or others. A failure is shrunk, and left in `target/tmp/random`.

mod campaign;
mod faults;
mod front_end;
mod generator;
mod heaps;
mod settings;
mod shape;
mod shrink;
#[path = "../support/mod.rs"]
mod support;
mod temporaries;

use std::{
    fs, iter,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use campaign::OnFailure;
use faults::Fault;
use generator::batch;
use hashbrown::HashSet;

const REFERENCE: &str = include_str!("reference.sh");

/// A program is one function. So many share a process, to spread the cost of starting and linking.
const LONG_BATCH: usize = 100;
const SHORT_BATCH: usize = 10;
/// How many programs of the front end a quick run has.
const FRONT_END_PROGRAMS: usize = 120;

/// Runs `script` on one batch. If that fails, it shrinks the batch and panics.
fn check(name: &str, script: &str, seed: u64, functions: usize) {
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random/{name}-{seed}"));
    fs::create_dir_all(&scratch).unwrap();
    let run = |program: &str| {
        fs::write(scratch.join("t.mlir"), program).unwrap();
        settings::shell(&[REFERENCE, script].concat(), &scratch)
    };
    if let Err(failure) = run(&batch(seed, functions, &HashSet::new()).text) {
        eprintln!("seed {seed} fails, and is being shrunk in {}", scratch.display());
        let smallest = generator::smallest(seed, functions, |program| run(program).is_err());
        panic!("seed {seed}: {}", run(&smallest).err().unwrap_or(failure));
    }
    let expected = fs::read_to_string(scratch.join("t.expected")).unwrap();
    assert_eq!(expected.lines().count(), functions, "seed {seed}");
    fs::remove_dir_all(scratch).unwrap();
}

#[test]
fn moving_every_object_changes_no_result() {
    let programs = settings::programs().unwrap_or(5 * SHORT_BATCH);
    let (first_seed, next) = (settings::seed().unwrap_or(1), AtomicUsize::new(0));
    let work = || {
        let batches = iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in batches.take_while(|index| index * LONG_BATCH < programs) {
            let (seed, functions) =
                (first_seed + index, LONG_BATCH.min(programs - index * LONG_BATCH));
            check("levels", include_str!("levels.sh"), seed as u64, functions);
            println!("seed {seed}: {functions} programs agree");
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
}

#[test]
fn unusual_pipelines_change_no_result() {
    let seed = settings::seed().unwrap_or(0) as u64;
    check("pipelines", include_str!("pipelines.sh"), seed, SHORT_BATCH);
}

#[test]
fn upstream_passes_change_no_result() {
    let seed = settings::seed().unwrap_or(0) as u64;
    check("upstream", include_str!("upstream.sh"), seed, SHORT_BATCH);
}

#[test]
fn heaps_are_what_a_model_says() {
    let (first, scratch) = (settings::seed().unwrap_or(0), tempfile::tempdir().unwrap());
    for seed in first..first + settings::programs().unwrap_or(4) {
        let heap = heaps::Heap::of(seed as u64);
        fs::write(scratch.path().join("t.mlir"), &heap.text).unwrap();
        let printed = settings::shell("on_each_collector $t.mlir", scratch.path());
        assert_eq!(printed, Ok(heap.expected), "seed {seed}");
    }
}

#[test]
fn optimising_temporaries_changes_no_result() {
    let (first, scratch) = (settings::seed().unwrap_or(0), tempfile::tempdir().unwrap());
    let shell = |script: &str| settings::shell(script, scratch.path());
    for seed in first..first + settings::programs().unwrap_or(8) {
        fs::write(scratch.path().join("t.mlir"), temporaries::program(seed as u64)).unwrap();
        let collector = format!("$(set -- $COLLECTORS; shift $(({seed} % $#)); echo $1)");
        let printed = shell(&format!("COLLECTOR={collector} native $t.mlir"));
        assert_eq!(printed.map(|text| text.lines().count()), Ok(12), "seed {seed}");
    }
    // The last of them shows that there was something to optimise.
    let removed = shell("gc-mlir explain -O2 $t.mlir | grep -c ': removed: '").unwrap();
    assert!(removed.trim().parse::<usize>().unwrap() > 20, "{removed}");
}

#[test]
fn front_end_programs_are_right_or_refused() {
    let first = settings::seed().unwrap_or(0) as u64;
    let count = settings::programs().unwrap_or(FRONT_END_PROGRAMS) as u64;
    let on_failure = if settings::keep_going() { OnFailure::KeepGoing } else { OnFailure::Shrink };
    campaign::check(first..first + count, on_failure);
}

#[test]
fn planted_faults_are_caught_by_a_run_and_by_the_verifier() {
    let scratch = tempfile::tempdir().unwrap();
    let shell = |script: &str| settings::shell(script, scratch.path());
    fs::write(scratch.path().join("t.mlir"), batch(0, SHORT_BATCH, &HashSet::new()).text).unwrap();
    shell(REFERENCE).unwrap();
    let passes = "--gc-place-safepoints --gc-rewrite='remat-threshold=0 roots=relocates' --mlir-print-op-generic";
    let relocated = shell(&format!("gc-mlir-opt $t.mlir {passes}")).unwrap();

    for fault in
        [None, Some(Fault::DroppedRoot), Some(Fault::WrongBase), Some(Fault::SkippedRepair)]
    {
        let program =
            fault.map_or_else(|| relocated.clone().into_bytes(), |fault| fault.plant(&relocated));
        fs::write(scratch.path().join("t.faulty"), program).unwrap();
        // This way round the verifier has no say.
        shell("gc-mlir-opt $t.faulty --emit=llvm | llc -O0 -relocation-model=pic -filetype=obj -o $t.o
               gc-mlir build $t.o $(cxx_library) -o $t.program").unwrap();
        let run = shell("GC_MLIR_STRESS=1 timeout 60 $t.program | cmp $t.expected -");
        assert_eq!(run.is_err(), fault.is_some(), "{fault:?}: {run:?}");

        let verdict = shell("gc-mlir-opt $t.faulty --gc-verify=strict -o /dev/null");
        match fault {
            None => _ = verdict.unwrap(),
            Some(fault) => assert!(verdict.unwrap_err().contains(fault.diagnostic()), "{fault:?}"),
        }
    }
}

#[test]
#[cfg(feature = "mmtk")]
fn a_run_without_the_write_barrier_fails() {
    let scratch = tempfile::tempdir().unwrap();
    let shell = |script: &str| settings::shell(script, scratch.path());
    fs::write(scratch.path().join("t.mlir"), batch(0, SHORT_BATCH, &HashSet::new()).text).unwrap();
    shell(REFERENCE).unwrap();
    shell("gc-mlir build -c -O0 --collector=mmtk $t.mlir -o $t.o").unwrap();
    for (source, passes) in [("", true), ("void gc_mlir_remember_slow(void *object) {}", false)] {
        fs::write(scratch.path().join("t.c"), source).unwrap();
        shell("gc-mlir build --collector=mmtk $t.o $t.c $(cxx_library) -o $t.program").unwrap();
        let run = shell("GC_MLIR_STRESS=1 timeout 60 $t.program | cmp $t.expected -");
        assert_eq!(run.is_ok(), passes, "{run:?}");
    }
}

#[test]
fn a_failure_shrinks_to_the_part_that_causes_it() {
    let fails = |program: &str| program.contains("gc.invoke");
    let (whole, smallest) =
        (batch(0, LONG_BATCH, &HashSet::new()).text, generator::smallest(0, LONG_BATCH, fails));
    assert_eq!(smallest.matches("gc.invoke").count(), 1);
    assert!(smallest.len() < whole.len() / 20, "{} of {}", smallest.len(), whole.len());
}
