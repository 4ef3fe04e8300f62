//! What the passes know about a module as a whole: which functions are managed, under which
//! strategy, and what its symbols are.

mod calls;
pub mod directives;
pub mod layout;
pub mod leaves;
pub mod resumptions;
pub mod strategy;
pub mod words;

use std::sync::Arc;

pub use calls::{CallClass, Calls};
use gc_mlir_dialects::{
    gc::{Layout, Statepoint},
    ir::{Attribute, Block, Callee, Op, Region, Value},
    pass::Reported,
};
use hashbrown::{HashMap, HashSet};
use layout::ObjectLayout;
use strategy::{Hook, Strategy};

use crate::{
    diagnostic::{Diagnostic, Outcome, report},
    expand::bundled,
    ir::Kinds,
};

/// The attribute that names the strategy of a function or a module.
pub const STRATEGY: &str = "gc.strategy";
/// LLVM's spelling of it.
pub const LLVM_STRATEGY: &str = "garbageCollector";

/// What a managed function is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Ordinary,
    /// Its callers count on nothing moving while it runs.
    Leaf,
    /// A strategy inlines it in place of an op.
    Hook,
    /// A poll function calls it, so a poll of its own would never end.
    PollHelper,
}

/// A function with a body and a strategy.
pub struct Function<'c> {
    pub op: Op<'c>,
    pub body: Region<'c>,
    pub strategy: Arc<Strategy<'c>>,
    pub role: Role,
}

impl<'c> Function<'c> {
    pub fn entry(&self) -> Block<'c> {
        self.body.entry().expect("it has a body")
    }
}

/// One symbol table: the outermost module, or one inside it.
pub struct Program<'c> {
    pub module: Op<'c>,
    /// The managed functions, in the order of the text.
    pub functions: Vec<Function<'c>>,
    pub calls: Calls<'c>,
    pub kinds: Kinds<'c>,
    /// The functions that the strategies' hooks call.
    hook_callees: HashSet<Attribute<'c>>,
    symbols: HashMap<Attribute<'c>, Op<'c>>,
    layouts: HashMap<Attribute<'c>, ObjectLayout>,
}

/// The strategies that a symbol table can name, and the one that its functions get by default.
#[derive(Clone, Default)]
struct Scope<'c> {
    strategies: HashMap<&'c str, Arc<Strategy<'c>>>,
    default: Option<(Op<'c>, &'c str)>,
}

impl<'c> Scope<'c> {
    /// The strategy that `owner` names; none for a collector without statepoints.
    fn find(&mut self, owner: Op<'c>, name: &'c str) -> Outcome<'c, Option<Arc<Strategy<'c>>>> {
        if strategy::UNTOUCHED.contains(&name) {
            return Ok(None);
        }
        if !self.strategies.contains_key(name) {
            let strategy = Strategy::built_in(owner.context(), name).ok_or_else(|| {
                let help = "use \"gc-mlir\", \"statepoint-example\" or \"coreclr\", or define it \
                            with a gc.strategy op";
                Diagnostic::error(owner.location(), format!("unknown strategy \"{name}\""), help)
            })?;
            self.strategies.insert(name, Arc::new(strategy));
        }
        Ok(self.strategies.get(name).cloned())
    }
}

impl<'c> Program<'c> {
    /// Every symbol table in `root`, the outer ones first.
    pub fn all(root: Op<'c>) -> Outcome<'c, Vec<Self>> {
        let mut programs = Vec::new();
        let mut open = vec![(root, Scope::default())];
        while let Some((module, mut scope)) = open.pop() {
            let mut nested = Vec::new();
            programs.push(Self::new(module, &mut scope, &mut nested)?);
            open.extend(nested.into_iter().rev().map(|inner| (inner, scope.clone())));
        }
        Ok(programs)
    }

    /// [`Self::all`], with a warning if no function is managed.
    pub fn all_or_warn(root: Op<'c>) -> Result<Vec<Self>, Reported> {
        let programs = Self::all(root)?;
        if programs.iter().all(|program| program.functions.is_empty()) {
            let help =
                "use the gc dialect, or name a strategy with gc.strategy or garbageCollector";
            let message = "no function is managed, so there is nothing to do";
            report([Diagnostic::error(root.location(), message, help).only_warn()])?;
        }
        report(programs.iter().flat_map(Self::overlooked_functions))?;
        Ok(programs)
    }

    /// Warnings for the functions that have no strategy, but references and calls that may collect.
    fn overlooked_functions(&self) -> impl Iterator<Item = Diagnostic<'c>> {
        let managed = self.functions.iter().map(|function| function.op);
        let strategies = self.functions.iter().map(|function| &function.strategy);
        let hooks = strategies.flat_map(|s| Hook::ALL.into_iter().filter_map(|h| s.hook_symbol(h)));
        let seen: HashSet<Op> = managed.chain(hooks.filter_map(|hook| self.symbol(hook))).collect();
        let is_overlooked = move |&function: &Op<'c>| {
            let takes_reference = |op: Op| op.operands().any(|value| value.ty().is_gc_operand());
            let collects =
                |op: Op<'c>| op.traits().call && self.calls.classify(op) == CallClass::Safepoint;
            !seen.is_empty()
                && !seen.contains(&function)
                && strategy_name(function).is_none()
                && !leaves::is_declared_leaf(function)
                && function.traits().function
                && function.descendants().any(collects)
                && function.descendants().any(takes_reference)
        };
        self.module.children().filter(is_overlooked).map(|function| {
            let message = "this function has references and calls, but no strategy, so no roots";
            let help = "name a strategy on it or on the module, or declare it a leaf";
            Diagnostic::error(function.location(), message, help).only_warn()
        })
    }

    fn new(module: Op<'c>, scope: &mut Scope<'c>, nested: &mut Vec<Op<'c>>) -> Outcome<'c, Self> {
        let mut program = Self {
            module,
            functions: Vec::new(),
            calls: Calls::new(module.context()),
            kinds: Kinds::default(),
            hook_callees: HashSet::new(),
            symbols: HashMap::new(),
            layouts: HashMap::new(),
        };
        let mut definitions = Vec::new();
        for op in module.children() {
            let (traits, symbol) = (op.traits(), op.symbol());
            program.symbols.extend(symbol.map(|symbol| (symbol, op)));
            if let (true, Some(symbol)) = (traits.function, symbol) {
                program.calls.add_function(op, symbol);
                definitions.extend(body_of(op).map(|body| (op, body)));
            } else if let (Some(layout), Some(symbol)) = (Layout::of(op), symbol) {
                program.layouts.insert(symbol, ObjectLayout::of(layout));
            } else if op.is("gc.strategy") {
                let strategy = Strategy::defined_by(op)?;
                scope.strategies.insert(strategy.name, Arc::new(strategy));
            } else if op.has_regions() && !op.is("llvm.mlir.global") {
                nested.push(op);
            }
        }

        if let Some(name) = strategy_name(module) {
            scope.find(module, name)?;
            scope.default = Some((module, name));
        } else if scope.default.is_none()
            && definitions.iter().all(|&(op, _)| strategy_name(op).is_none())
            && module.children().any(uses_gc_dialect)
        {
            scope.default = Some((module, strategy::DEFAULT));
        }
        for (op, body) in definitions {
            let named = strategy_name(op).map(|name| (op, name)).or(scope.default);
            // Leaving such a function unmanaged would lose its roots without a word.
            let implied = || uses_gc_dialect(op).then_some((op, strategy::DEFAULT));
            if let Some((owner, name)) = named.or_else(implied)
                && let Some(strategy) = scope.find(owner, name)?
            {
                let role = Role::Ordinary;
                program.functions.push(Function { op, body, strategy, role });
            }
        }
        program.assign_roles(scope);
        Ok(program)
    }

    fn assign_roles(&mut self, scope: &Scope<'c>) {
        let named = |hooks: &[Hook]| -> HashSet<Op<'c>> {
            let strategies = scope.strategies.values();
            let symbols = strategies.flat_map(|s| hooks.iter().filter_map(|&h| s.hook_symbol(h)));
            symbols.filter_map(|symbol| self.symbol(symbol)).collect()
        };
        let hooks = named(&Hook::ALL);
        let mut helpers = named(&[Hook::Poll]);
        let hook_callees =
            hooks.iter().flat_map(|hook| hook.descendants()).filter_map(direct_callee);
        self.hook_callees = hook_callees.collect();
        let mut open: Vec<Op> = helpers.iter().copied().collect();
        while let Some(function) = open.pop() {
            let callees = function.descendants().filter_map(direct_callee);
            let callees = callees.filter_map(|symbol| self.symbol(symbol));
            open.extend(callees.filter(|&callee| helpers.insert(callee)));
        }
        for function in &mut self.functions {
            if hooks.contains(&function.op) {
                function.role = Role::Hook;
            } else if leaves::is_declared_leaf(function.op) {
                function.role = Role::Leaf;
            } else if helpers.contains(&function.op) {
                function.role = Role::PollHelper;
            }
        }
    }

    /// The op that defines a symbol.
    pub fn symbol(&self, symbol: Attribute<'c>) -> Option<Op<'c>> {
        self.symbols.get(&symbol).copied()
    }

    /// Whether a statepoint rarely runs: it is the slow path of a poll or an allocation, or its
    /// callee is `cold`.
    pub fn is_slow_path(&self, statepoint: Op<'c>) -> bool {
        let Some(callee) = statepoint.inherent("callee").filter(|_| statepoint.is("gc.statepoint"))
        else {
            return false;
        };
        let is_cold = |entry| leaves::passthrough_key(entry) == Some("cold");
        self.hook_callees.contains(&callee)
            || [Hook::Poll, Hook::Allocate]
                .iter()
                .any(|&hook| callee.as_str() == Some(&bundled::slow_path(hook)))
            || self.symbol(callee).is_some_and(|callee| directives::entries(callee).any(is_cold))
    }

    /// The layout that a verified op names.
    pub fn layout(&self, symbol: Attribute<'c>) -> &ObjectLayout {
        &self.layouts[&symbol]
    }

    /// Maps the managed functions in parallel. `work` may edit the function that it is given.
    pub fn map_functions<R: Send>(&self, work: impl Fn(&Function<'c>) -> R + Sync) -> Vec<R> {
        self.module.context().map_in_parallel(&self.functions, work)
    }
}

/// The region of a function that is not a mere declaration.
pub fn body_of(function: Op<'_>) -> Option<Region<'_>> {
    function.regions().next().filter(|body| body.entry().is_some())
}

/// The strategy that a function or a module names.
pub fn strategy_name(op: Op<'_>) -> Option<&str> {
    let name = op.attribute(STRATEGY).or_else(|| op.attribute(LLVM_STRATEGY))?;
    Some(name.as_str().unwrap_or_default())
}

/// The symbol that a call or a statepoint calls.
pub fn direct_callee(op: Op<'_>) -> Option<Attribute<'_>> {
    let marked = Statepoint::of(op).map(Statepoint::callee);
    match marked.or_else(|| Some(op.as_call()?.callee))? {
        Callee::Direct(symbol) => Some(symbol),
        Callee::Indirect(_) => None,
    }
}

fn uses_gc_dialect(outer: Op) -> bool {
    let is_ref = |value: Value| value.ty().is_gc_ref();
    std::iter::once(outer).chain(outer.descendants()).any(|op| {
        let mut arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
        // Predicates say nothing about collection.
        (op.dialect() == "gc" && !op.is("gc.ssa_copy") && !op.is("gc.assume"))
            || op.results().any(is_ref)
            || arguments.any(is_ref)
            || op.attribute("gc.leaf").is_some()
    })
}
