//! Random programs, run natively while every object moves.
//!
//! The reference is the same program with no statepoints and a heap that never moves.
//! `RANDOM_BATCHES=N` runs more batches. A failure is shrunk, and left in `target/tmp/random`.

mod faults;
mod generator;
mod shrink;
#[path = "../support/mod.rs"]
mod support;

use std::{env, fs, path::Path};

use faults::Fault;
use generator::{FUNCTIONS_IN_BATCH, batch};
use hashbrown::HashSet;

const REFERENCE: &str = include_str!("reference.sh");

#[test]
fn moving_every_object_changes_no_result() {
    let batches = env::var("RANDOM_BATCHES").map_or(2, |count| count.parse().unwrap());
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR")).join("random");
    fs::create_dir_all(&scratch).unwrap();
    let check = |program: &str| {
        fs::write(scratch.join("t.mlir"), program).unwrap();
        support::shell(&[REFERENCE, include_str!("batch.sh")].concat(), &scratch)
    };
    for seed in 0..batches {
        let output = check(&batch(seed, &HashSet::new()).text).unwrap_or_else(|_| {
            let smallest = shrink::smallest(seed, |program| check(program).is_err());
            panic!(
                "seed {seed}, shrunk in {}: {}",
                scratch.display(),
                check(&smallest).unwrap_err()
            )
        });
        assert_eq!(output.lines().count(), FUNCTIONS_IN_BATCH, "seed {seed}");
    }
}

#[test]
fn planted_faults_are_caught_by_a_run_and_by_the_verifier() {
    let scratch = tempfile::tempdir().unwrap();
    let shell = |script: &str| support::shell(script, scratch.path());
    fs::write(scratch.path().join("t.mlir"), batch(0, &HashSet::new()).text).unwrap();
    shell(REFERENCE).unwrap();
    let passes = "--gc-place-safepoints --gc-rewrite=remat-threshold=0 --mlir-print-op-generic";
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
        let run = shell("GC_MLIR_STRESS=1 timeout 60 $t.program | diff $t.expected -");
        assert_eq!(run.is_err(), fault.is_some(), "{fault:?}: {run:?}");

        let verdict = shell("gc-mlir-opt $t.faulty --gc-verify=strict -o /dev/null");
        match fault {
            None => _ = verdict.unwrap(),
            Some(fault) => assert!(verdict.unwrap_err().contains(fault.diagnostic()), "{fault:?}"),
        }
    }
}

#[test]
fn a_failure_shrinks_to_the_part_that_causes_it() {
    let fails = |program: &str| program.contains("gc.invoke");
    let (whole, smallest) = (batch(0, &HashSet::new()).text, shrink::smallest(0, fails));
    assert_eq!(smallest.matches("gc.invoke").count(), 1);
    assert!(smallest.len() < whole.len() / 20, "{} of {}", smallest.len(), whole.len());
}
