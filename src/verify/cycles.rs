//! Finds a cycle in which a thread could run for ever without a chance to stop.

use cranelift_entity::{EntityRef, SecondaryMap};
use gc_mlir_dialects::ir::{Attribute, Op};
use hashbrown::{HashMap, HashSet};

use super::{flow::Flow, subject::Subject};
use crate::{
    analysis::{Edge, Graph, Node, components},
    diagnostic::Diagnostic,
    expand::bundled,
    ir::uncopied,
    place,
    program::{
        Role, body_of, direct_callee,
        strategy::{Hook, Provider},
    },
};

pub fn check<'c>(subject: &Subject<'_, 'c>) -> Vec<Diagnostic<'c>> {
    let (function, flow) = (subject.function, &subject.flow);
    // LLVM's strategies leave it to the user whether to place polls.
    let is_promised = function.strategy.polls
        && function.role == Role::Ordinary
        && (!function.strategy.follows_llvm || function.op.attribute(place::PLACED).is_some());
    if !is_promised || cycles(flow, |_| true).is_empty() {
        return Vec::new();
    }
    let Some(stops) = stops(subject) else {
        return Vec::new();
    };
    let is_free = |edge| !stops[flow.graph.source(edge)];
    if cycles(flow, is_free).is_empty() {
        return Vec::new();
    }

    let width = function.strategy.counted_loop_trip_width;
    let regions = function.op.descendants().flat_map(Op::regions).chain([function.body]);
    let counted: HashSet<_> =
        regions.flat_map(|region| place::counted_edges(region, width)).collect();
    let is_bounded = |edge| match (flow.branch(edge), flow.repeats(edge)) {
        (Some(branch), _) => counted.contains(&branch) || has_narrow_counter(flow, edge, width),
        (_, Some(op)) => !op.traits().loop_like || place::is_short(op, width),
        _ => false,
    };
    let faults = cycles(flow, |edge| is_free(edge) && !is_bounded(edge)).into_iter().map(|edge| {
        let op = flow.branch(edge).map(|(branch, _)| branch).or(flow.repeats(edge));
        let message = "a thread can go around this loop without ever reaching a safepoint";
        let help =
            "run --gc-place-safepoints, add a gc.poll, or use a strategy with `polls = false`";
        Diagnostic::error(op.unwrap_or(function.op).location(), message, help)
    });
    faults.collect()
}

/// For each group of cycles along the `kept` edges, one edge that goes back in time.
fn cycles(flow: &Flow, kept: impl Fn(Edge) -> bool) -> Vec<Edge> {
    let ends = |edge| (flow.graph.source(edge), flow.graph.target(edge));
    let edges: Vec<Edge> = flow.graph.edges().filter(|&edge| kept(edge)).collect();
    let rest = Graph::new(flow.runs.len(), edges.iter().copied().map(ends).collect());
    let (component, mut seen) = (components(&rest, |_| true), HashSet::new());
    let closes_cycle = |&edge: &Edge| {
        let (source, target) = ends(edge);
        component[source.index()] == component[target.index()]
            && flow.runs[target].start <= flow.runs[source].start
            && seen.insert(component[source.index()])
    };
    edges.into_iter().filter(closes_cycle).collect()
}

/// Which runs give a thread the chance to stop. An inlined poll or allocation is known by the call
/// on its slow path. There is no answer if the poll function makes no call.
fn stops<'c>(subject: &Subject<'_, 'c>) -> Option<SecondaryMap<Node, bool>> {
    let mut depths = slow_calls(subject, Hook::Poll)?;
    depths.extend(slow_calls(subject, Hook::Allocate).unwrap_or_default());

    let dominator = immediate_dominators(&subject.flow);
    let mut stops = SecondaryMap::new();
    for &node in &subject.flow.order {
        for step in subject.steps_of(node).filter(|s| subject.is_safepoint(s.op, s.kind)) {
            let depth = depths.get(&direct_callee(step.op)).copied().unwrap_or(0);
            let guards = std::iter::successors(Some(node), |&node| dominator[node]);
            guards.take(depth + 1).for_each(|node| stops[node] = true);
        }
    }
    Some(stops)
}

/// The callee of each safepoint in a hook, with the number of runs that dominate it there.
fn slow_calls<'c>(
    subject: &Subject<'_, 'c>,
    hook: Hook,
) -> Option<HashMap<Option<Attribute<'c>>, usize>> {
    let body = match subject.function.strategy.hook(hook)? {
        Provider::Bundled => {
            let callee = subject.function.op.context().symbol(&bundled::slow_path(hook));
            return Some(HashMap::from([(Some(callee), 1)]));
        }
        Provider::Module(symbol) => body_of(subject.program.symbol(symbol)?)?,
    };
    let flow = Flow::new(body);
    let dominator = immediate_dominators(&flow);
    let mut depths = HashMap::new();
    for (node, run) in &flow.runs {
        for &op in run.ops.iter().filter(|&&op| subject.is_safepoint(op, subject.kind(op))) {
            let depth = std::iter::successors(dominator[node], |&node| dominator[node]).count();
            let deepest = depths.entry(direct_callee(op)).or_insert(depth);
            *deepest = depth.max(*deepest);
        }
    }
    (!depths.is_empty()).then_some(depths)
}

fn immediate_dominators(flow: &Flow) -> SecondaryMap<Node, Option<Node>> {
    let mut dominators = SecondaryMap::new();
    flow.dominators.top_down().for_each(|(node, dominator)| dominators[node] = Some(dominator));
    dominators
}

/// Whether an edge goes back to what is left of a structured loop that its counter's type exempts.
fn has_narrow_counter(flow: &Flow, edge: Edge, width: u32) -> bool {
    let [latch, header] = [flow.graph.source(edge), flow.graph.target(edge)].map(|n| &flow.runs[n]);
    let branch = header.ops.last().filter(|op| op.is("cf.cond_br") && header.start < latch.start);
    let test = branch.and_then(|branch| branch.operand(0).defining_op());
    test.filter(|test| test.is("arith.cmpi")).is_some_and(|test| {
        let counter = uncopied(test.operand(0));
        Some(counter) == header.defined().next() && counter.ty().integer_width() <= Some(width)
    })
}
