//! Checks that each program of a front end is compiled right, or refused with a located error.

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

/// The programs are ones that their author would expect to compile, so few may be refused.
const MOST_REFUSED_PERCENT: usize = 5;

/// What to do about a program that is compiled wrongly.
#[derive(Clone, Copy, PartialEq)]
pub enum OnFailure {
    Shrink,
    KeepGoing,
}

pub fn check(seeds: Range<u64>, on_failure: OnFailure) {
    let programs = seeds.clone().count();
    let findings = findings(seeds, on_failure);
    print!("{}", report::groups(&findings));
    let first_wrong = findings.iter().find(|finding| finding.verdict == Verdict::Wrong);
    if let (Some(finding), OnFailure::Shrink) = (first_wrong, on_failure) {
        panic!("{}", shrunk(finding));
    }
    let [wrong, refused] =
        [Verdict::Wrong, Verdict::Refused].map(|verdict| report::count(&findings, verdict));
    println!("{programs} programs: {wrong} wrong, {refused} refused");
    assert_eq!(wrong, 0, "programs are compiled wrongly");
    let most_refused = (programs * MOST_REFUSED_PERCENT).div_ceil(100);
    assert!(refused <= most_refused, "more than {most_refused} programs are refused");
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
            let wrong = report::count(&findings, Verdict::Wrong);
            println!("batch of seed {}: {wrong} of {} wrong", seeds[0], seeds.len());
            if wrong > 0 && on_failure == OnFailure::Shrink {
                next.store(batches.len(), Ordering::Relaxed);
            }
            all.lock().unwrap().extend(findings);
        }
    };
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| (0..cores).for_each(|_| _ = scope.spawn(work)));
    all.into_inner().unwrap()
}

/// Leaves the smallest form of a wrong program in a directory, and describes it.
fn shrunk(finding: &Finding) -> String {
    let seed = finding.program.seed;
    let workshop = workshop("shrunk", seed);
    let failure = |program: &Program| {
        let found = trial::findings(&workshop, vec![program.clone()]).pop();
        found.filter(|found| found.verdict == Verdict::Wrong)
    };
    let smallest = shrink::smallest(
        |omitted| program(seed, omitted),
        |program| &program.parts,
        |program| failure(program).is_some(),
    );
    let last = failure(&smallest);
    let (finding, directory) = (last.as_ref().unwrap_or(finding), workshop.directory.display());
    let Finding { suspects, symptom, .. } = finding;
    format!("{suspects}: {symptom}\n{}\nIts files are in {directory}", report::example(finding))
}
