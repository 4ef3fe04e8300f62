//! Puts a batch of programs through each build, and finds out which of them are to blame.

use super::{
    messages::{self, Refusal},
    recipe::USUAL_LAUNCH,
    workshop::{Build, Ending, Workshop},
};
use crate::front_end::Program;

const COLLECTORS: [&str; 3] = if cfg!(feature = "mmtk") {
    ["semispace", "mmtk", "mmtk-concurrent"]
} else {
    ["semispace"; 3]
};
/// How a program is linked and started has little to do with its code, so a few are enough.
const UNUSUALLY_LAUNCHED: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// Refused as unsafe only after upstream's passes, or wrong after them even without gc-mlir.
    /// This alone is no failure.
    Spoiled,
    /// Refused with a located error, and with no such excuse.
    Refused,
    Wrong,
}

/// A program that was not right, in the first build that showed it.
pub struct Finding {
    pub program: Program,
    pub verdict: Verdict,
    pub build: Build,
    /// What is likely to have caused it.
    pub suspects: String,
    pub symptom: String,
    pub commands: String,
}

impl Finding {
    pub fn is_failure(&self) -> bool {
        self.verdict != Verdict::Spoiled
    }
}

struct Trial<'a> {
    workshop: &'a Workshop,
    expected: String,
    /// The seeds of the programs that are in the workshop's files.
    written: Vec<u64>,
    findings: Vec<Finding>,
}

/// Tries the programs at each level and on each collector.
pub fn findings(workshop: &Workshop, mut programs: Vec<Program>) -> Vec<Finding> {
    let mut trial = Trial::new(workshop, &programs);
    let [first, second] = workshop.recipe.levels;
    let mut pairs = vec![(COLLECTORS[0], first), (COLLECTORS[1], second), (COLLECTORS[2], first)];
    // Builds take most of the time, so only a seed that is tried alone gets the other pairs.
    if programs.len() == 1 {
        pairs.extend([(COLLECTORS[0], second), (COLLECTORS[1], first), (COLLECTORS[2], second)]);
    }
    for (collector, level) in pairs {
        programs = trial.right_ones(Build { level, collector, launch: USUAL_LAUNCH }, programs);
    }
    programs.truncate(UNUSUALLY_LAUNCHED);
    let launch = workshop.recipe.unusual_launch;
    trial.right_ones(Build { level: 0, collector: COLLECTORS[0], launch }, programs);
    trial.finish()
}

/// Tries one program in one build.
pub fn finding(workshop: &Workshop, build: Build, program: &Program) -> Option<Finding> {
    let programs = vec![program.clone()];
    let mut trial = Trial::new(workshop, &programs);
    trial.right_ones(build, programs);
    trial.finish().pop()
}

impl<'a> Trial<'a> {
    fn new(workshop: &'a Workshop, programs: &[Program]) -> Self {
        let expected = workshop.expected(programs);
        assert_eq!(expected.lines().count(), programs.len());
        Self { workshop, expected, written: Vec::new(), findings: Vec::new() }
    }

    /// Excuses what upstream's passes have caused.
    fn finish(mut self) -> Vec<Finding> {
        for Finding { program, verdict, build, .. } in &mut self.findings {
            let is_excused = match verdict {
                Verdict::Refused => self.workshop.excuses_refusal(*build, program),
                _ => self.workshop.is_miscompiled_ahead(program),
            };
            if is_excused {
                *verdict = Verdict::Spoiled;
            }
        }
        self.findings
    }
    /// Records the other programs as findings.
    fn right_ones(&mut self, build: Build, mut programs: Vec<Program>) -> Vec<Program> {
        while !programs.is_empty() {
            let ending = self.build(build, &programs);
            if ending.status == 0 {
                return self.run(build, programs);
            }
            let (count, refusals) = (programs.len(), messages::refusals(&ending));
            programs.retain(|program| {
                let names_it =
                    |refusal: &&Refusal| count == 1 || refusal.seed == Some(program.seed);
                let refusal = refusals.iter().find(names_it);
                refusal.inspect(|it| self.record(build, program, Verdict::Refused, &it.reason));
                refusal.is_none()
            });
            if programs.len() == count {
                return self.bisect(build, programs, &messages::build_symptom(&ending));
            }
        }
        programs
    }

    fn build(&mut self, build: Build, programs: &[Program]) -> Ending {
        let seeds = Vec::from_iter(programs.iter().map(|program| program.seed));
        if seeds != self.written {
            self.written.clear();
            let ending = self.workshop.write(programs);
            if ending.status != 0 {
                return ending;
            }
            self.written = seeds;
        }
        self.workshop.build(build)
    }

    /// Looks for the cause of a failed build that names no program.
    fn bisect(&mut self, build: Build, mut programs: Vec<Program>, symptom: &str) -> Vec<Program> {
        let count = programs.len();
        if count > 1 {
            let second = programs.split_off(count / 2);
            programs = [programs, second].map(|half| self.right_ones(build, half)).concat();
        }
        if programs.len() == count {
            self.blame_first(build, &mut programs, symptom);
        }
        programs
    }

    fn run(&mut self, build: Build, mut programs: Vec<Program>) -> Vec<Program> {
        let (together, count) = (self.workshop.run(build, None), programs.len());
        let expected: String = programs.iter().map(|program| self.line_of(program)).collect();
        if together.status == 0 && together.printed == expected {
            return programs;
        }
        // One program can spoil the heap for the next, so each gets a process of its own.
        programs.retain(|program| {
            let alone = self.workshop.run(build, Some(program.seed));
            let is_right = alone.status == 0 && alone.printed == self.line_of(program);
            if !is_right {
                self.record(build, program, Verdict::Wrong, &messages::run_symptom(&alone));
            }
            is_right
        });
        if programs.len() == count {
            let pairs = together.printed.lines().zip(expected.lines());
            let right = pairs.take_while(|(printed, expected)| printed == expected).count();
            programs.rotate_left(right);
            self.blame_first(build, &mut programs, &messages::run_symptom(&together));
        }
        programs
    }

    fn blame_first(&mut self, build: Build, programs: &mut Vec<Program>, symptom: &str) {
        let company =
            if programs.len() > 1 { ", but only among the others of its batch" } else { "" };
        self.record(build, &programs.remove(0), Verdict::Wrong, &format!("{symptom}{company}"));
    }

    fn line_of(&self, program: &Program) -> String {
        let start = format!("{} ", program.seed);
        self.expected
            .split_inclusive('\n')
            .find(|line| line.starts_with(&start))
            .unwrap()
            .to_owned()
    }

    fn record(&mut self, build: Build, program: &Program, verdict: Verdict, symptom: &str) {
        let suspects = match build.launch {
            USUAL_LAUNCH => Vec::from_iter(program.kinds.iter().copied()).join(" + "),
            launch => format!("launch by {}{}", launch.link_flags, launch.loader),
        };
        let ahead = self.workshop.recipe.ahead.command();
        self.findings.push(Finding {
            program: program.clone(),
            verdict,
            build,
            suspects,
            symptom: symptom.to_owned(),
            commands: format!("{ahead}; {}", self.workshop.build_command(build)),
        });
    }
}
