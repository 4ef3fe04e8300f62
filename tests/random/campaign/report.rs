//! Groups findings by their suspects and symptoms.

use std::{collections::BTreeMap, fmt::Write};

use super::trial::{Finding, Verdict};

/// A paragraph for each group, with its simplest program.
pub fn groups(findings: &[Finding]) -> String {
    let mut groups: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    let mut findings = Vec::from_iter(findings);
    findings.sort_by_key(|Finding { program, .. }| {
        (program.kinds.len(), program.variants.len(), program.seed)
    });
    for finding in findings {
        let Finding { verdict, suspects, symptom, .. } = finding;
        // A program of two kinds joins a group of one of them, if that has shown the same.
        let mut keys = suspects.split(" + ").map(|kind| (*verdict, kind, symptom));
        let key = keys.find(|key| groups.contains_key(key));
        groups.entry(key.unwrap_or((*verdict, suspects, symptom))).or_default().push(finding);
    }
    let mut text = String::new();
    for ((verdict, suspects, symptom), group) in groups {
        let verdict = match verdict {
            Verdict::Spoiled => "spoiled by upstream's passes",
            Verdict::Refused => "refused needlessly",
            Verdict::Wrong => "wrong",
        };
        writeln!(text, "{} {verdict}: {suspects}: {symptom}", group.len()).unwrap();
        writeln!(text, "    {}", example(group[0])).unwrap();
    }
    text
}

pub fn example(Finding { program, commands, .. }: &Finding) -> String {
    let variants = Vec::from_iter(program.variants.iter().copied()).join(", ");
    format!("seed {} [{variants}]: {commands}", program.seed)
}
