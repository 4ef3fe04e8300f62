//! Checks that each program of a front end is compiled right. A located error will do only where
//! upstream's passes have spoiled a program that is accepted without them.

mod messages;
mod recipe;
mod report;
mod trial;
mod workshop;

use std::{
    fs,
    ops::Range,
    path::Path,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    thread,
};

use hashbrown::HashSet;
use recipe::Recipe;
use trial::{Finding, Verdict};
use workshop::Workshop;

use crate::{
    front_end::{self, Program},
    shrink,
};

/// Upstream's passes seldom leave a program that cannot be compiled right.
const MOST_SPOILED_PERCENT: usize = 5;

/// What to do about a program that is compiled wrongly, or refused needlessly.
#[derive(Clone, Copy, PartialEq)]
pub enum OnFailure {
    Shrink,
    KeepGoing,
}

pub fn check(seeds: Range<u64>, on_failure: OnFailure) {
    let programs = seeds.clone().count();
    let findings = findings(seeds, on_failure);
    print!("{}", report::groups(&findings));
    let first_failure = findings.iter().find(|finding| finding.is_failure());
    if let (Some(finding), OnFailure::Shrink) = (first_failure, on_failure) {
        panic!("{}", shrunk(finding));
    }
    let [wrong, refused, spoiled] = [Verdict::Wrong, Verdict::Refused, Verdict::Spoiled]
        .map(|verdict| findings.iter().filter(|finding| finding.verdict == verdict).count());
    println!(
        "{programs} programs: {wrong} wrong, {refused} refused needlessly, \
         {spoiled} spoiled by upstream's passes"
    );
    assert!(first_failure.is_none(), "right programs are compiled wrongly, or refused");
    let most = (programs * MOST_SPOILED_PERCENT).div_ceil(100);
    assert!(spoiled <= most, "more than {most} programs are spoiled by upstream's passes");
}

fn workshop(name: &str, seed: u64) -> Workshop {
    let directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random/{name}-{seed}"));
    Workshop::new(directory, Recipe::of(seed))
}

fn program(seed: u64, omitted: &HashSet<u64>) -> Program {
    front_end::program(seed, Recipe::of(seed).ahead.unwritten(), omitted)
}

/// Tries batches on all cores.
fn findings(seeds: Range<u64>, on_failure: OnFailure) -> Vec<Finding> {
    let (batches, next) = (recipe::batches(seeds), AtomicUsize::new(0));
    let all = Mutex::new(Vec::new());
    let work = || {
        while let Some(seeds) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
            let workshop = workshop("front-end", seeds[0]);
            let programs = seeds.iter().map(|&seed| program(seed, &HashSet::new())).collect();
            let findings = trial::findings(&workshop, programs);
            fs::remove_dir_all(workshop.directory).unwrap();
            let failures = findings.iter().filter(|finding| finding.is_failure()).count();
            println!("batch of seed {}: {failures} of {} fail", seeds[0], seeds.len());
            if failures > 0 && on_failure == OnFailure::Shrink {
                next.store(batches.len(), Ordering::Relaxed);
            }
            all.lock().unwrap().extend(findings);
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
    all.into_inner().unwrap()
}

/// Leaves the smallest form of a failing program in a directory, and describes it.
fn shrunk(finding: &Finding) -> String {
    let seed = finding.program.seed;
    let workshop = workshop("shrunk", seed);
    let failure = |program: &Program| {
        let found = trial::finding(&workshop, finding.build, program);
        // A lost root shows in many ways, but another reason for a refusal is another fault.
        found.filter(|found| match found.verdict {
            Verdict::Wrong => finding.verdict == Verdict::Wrong,
            Verdict::Refused => found.symptom == finding.symptom,
            Verdict::Spoiled => false,
        })
    };
    let whole = &finding.program;
    let smallest = match failure(whole) {
        Some(_) => shrink::smallest(
            |omitted| program(seed, omitted),
            |program| &program.parts,
            |program| failure(program).is_some(),
        ),
        // It needs the others of its batch, and shrinking would prove nothing.
        None => whole.clone(),
    };
    // The last attempt may have been one that passed, so this writes the files again.
    let last = failure(&smallest);
    let (finding, directory) = (last.as_ref().unwrap_or(finding), workshop.directory.display());
    let Finding { suspects, symptom, .. } = finding;
    format!("{suspects}: {symptom}\n{}\nIts files are in {directory}", report::example(finding))
}
