//! An explanation as a Graphviz graph: the blocks of each rewritten function, with its safepoints.

use std::fmt::Write;

use super::{model::Function, text};
use crate::report::escaped;

/// Graphviz refuses a longer string, but joins strings with `+`.
const PIECE: usize = 1000;

pub fn render(functions: &[Function]) -> String {
    let mut graph =
        String::from("digraph safepoints {\n  graph [labeljust=l, fontname=monospace];\n");
    graph += "  node [shape=box, fontname=monospace];\n";
    for (number, function) in functions.iter().enumerate() {
        let title = label([text::heading(function)].into_iter().chain(text::remarks(function)));
        _ = writeln!(graph, "  subgraph cluster_{number} {{\n    label={title};");
        let mut lines = Vec::from_iter((0..function.blocks.len()).map(|n| vec![format!("^bb{n}")]));
        for safepoint in &function.safepoints {
            lines[safepoint.block].extend(text::safepoint_lines(function, safepoint));
        }
        for (block, (lines, successors)) in lines.into_iter().zip(&function.blocks).enumerate() {
            let mark = if lines.len() > 1 { ", style=filled, fillcolor=moccasin" } else { "" };
            _ = writeln!(graph, "    f{number}b{block} [label={}{mark}];", label(lines));
            for successor in successors {
                _ = writeln!(graph, "    f{number}b{block} -> f{number}b{successor};");
            }
        }
        graph += "  }\n";
    }
    graph + "}\n"
}

/// Left-aligned lines, in which nothing is an escape, an entity or markup.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let (mut label, mut piece_start) = (String::from('"'), 0);
    for character in lines.into_iter().map(|line| escaped(&line) + "\n").collect::<String>().chars()
    {
        if label.len() - piece_start > PIECE {
            piece_start = label.len();
            label += "\" + \"";
        }
        match character {
            '\n' => label += "\\l",
            '\\' => label += "\\\\",
            '"' => label += "&quot;",
            '&' => label += "&amp;",
            other => label.push(other),
        }
    }
    label + "\""
}
