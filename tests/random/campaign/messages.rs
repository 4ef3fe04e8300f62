//! Reads what a command printed when it failed.

use super::workshop::Ending;

/// An error that has a place in the input.
pub struct Refusal {
    /// The program whose function it names, if it names one.
    pub seed: Option<u64>,
    pub reason: String,
}

/// The errors of a build that have a place, if it ended in an orderly way.
pub fn refusals(Ending { status, printed }: &Ending) -> Vec<Refusal> {
    let errors = printed.split("error: ").skip(1);
    let located = errors.filter_map(|error| {
        let (headline, rest) = error.split("warning: ").next()?.split_once('\n')?;
        let seed = headline.split_once("@p").and_then(|(_, name)| leading_number(name));
        let is_refusal = has_place(rest) && !headline.contains("internal error");
        is_refusal.then(|| Refusal { seed, reason: gist(headline) })
    });
    if *status == 1 { located.collect() } else { Vec::new() }
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

fn has_place(text: &str) -> bool {
    let mut lines = [".ll:", ".mlir:"].into_iter().flat_map(|end| text.split(end).skip(1));
    lines.any(|line| leading_number(line).is_some_and(|line| line > 0))
}

/// A message without the function and the numbers that it names, so that like ones are equal.
fn gist(message: &str) -> String {
    let unnamed = message.strip_prefix("in @").and_then(|rest| rest.split_once(": "));
    let words = unnamed.map_or(message, |(_, rest)| rest).split_whitespace();
    let words =
        words.map(|word| if word.contains(|c: char| c.is_ascii_digit()) { "_" } else { word });
    Vec::from_iter(words).join(" ")
}

/// What is wrong with a build that failed and refused nothing.
pub fn build_symptom(Ending { status, printed }: &Ending) -> String {
    let error = printed.lines().find_map(|line| line.split_once("error: "));
    let message = error.map_or(printed.lines().next().unwrap_or_default(), |(_, message)| message);
    format!("the build ends with status {status}: {}", gist(message))
}

/// What is wrong with a run that did not print what it should.
pub fn run_symptom(Ending { status, printed }: &Ending) -> String {
    let complaint = printed.lines().find_map(|line| line.strip_prefix("gc-mlir: "));
    match (status, complaint) {
        (0, _) => "a wrong result".to_owned(),
        (_, Some(complaint)) => format!("the runtime says: {}", gist(complaint)),
        (129.., None) => format!("signal {}", status - 128),
        (_, None) => format!("status {status}"),
    }
}

#[test]
fn only_an_error_with_a_place_is_a_refusal() {
    let seeds = |status, printed: &str| {
        let refusals = refusals(&Ending { status, printed: printed.to_owned() });
        Vec::from_iter(refusals.iter().map(|refusal| refusal.seed))
    };
    let located = "x error: in @p12.3: no\n ,-[input0.ll:5:3]\n";
    assert_eq!(seeds(1, located), [Some(12)]);
    assert_eq!(seeds(139, located), []);
    assert_eq!(seeds(1, &located.replace("no", "internal error")), []);
    assert_eq!(seeds(1, "error: LLVM crashed\n! warning: odd\n ,-[input0.ll:5:3]\n"), []);
}
