//! What the passes know about a module as a whole: which functions are managed, under which
//! strategy, and what its symbols are.

use std::{collections::BTreeSet, sync::Arc};

use gc_mlir_dialects::{
    gc::Layout,
    ir::{Attribute, Block, Builder, DataLayout, Op, Region, Value},
};
use hashbrown::{HashMap, HashSet};

use super::{
    Calls, Cast, Class, Collector, Collects, DEFAULT_STRATEGY, Dialect, Hook, Kind, Meaning,
    ObjectLayout, Order, Strategy, Tagging, UNTOUCHED, attr, body_of, direct_callee, directives,
    is_declared_leaf, runtime, target::OWN_SPACES,
};
use crate::diagnostic::{Diagnostic, Outcome};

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
    /// Whether the module shows that it runs on the bundled runtime, which can pin and knows all
    /// kinds of root. Another is taken to know only what LLVM's own passes give it.
    pub has_bundled_runtime: bool,
    allows_unsafe: bool,
    pub(super) barriers: Barriers,
    pub data_layout: DataLayout<'c>,
}

/// What the module's hooks mean for the barriers of one function.
#[derive(Default)]
pub(super) struct Barriers {
    /// Whether the function is a hook, or one calls it in any number of steps.
    are_its_job: bool,
    pub collect: bool,
}

impl<'c> Function<'c> {
    pub fn entry(&self) -> Block<'c> {
        self.body.entry().expect("it has a body")
    }

    /// A refusal of what may go wrong as objects move, which the user can make a warning of.
    pub fn unsafe_code(&self, refusal: Diagnostic<'c>) -> Diagnostic<'c> {
        refusal.only_warn_if(self.allows_unsafe)
    }

    /// Whether `op` is a variable of the LLVM dialect that can be given references.
    pub fn is_root_variable(&self, op: Op<'c>) -> bool {
        let ty = || op.inherent(attr::GLOBAL_TYPE).and_then(Attribute::as_type);
        op.kind() == Kind::Variable
            && !op.has(attr::CONSTANT)
            && ty().is_some_and(|ty| self.strategy.holds_reference(ty))
    }

    /// Whether the collector follows a derived pointer that is taken for a base.
    pub fn has_interior_pointers(&self) -> bool {
        self.strategy.interior_pointers && !self.has_bundled_runtime
    }

    /// Whether placement has been over it.
    pub fn is_placed(&self) -> bool {
        self.op.has(attr::PLACED) || self.op.has(attr::INFERRED_LEAF)
    }

    /// Inserts ahead of all its ops.
    pub fn prologue(&self) -> Builder<'c> {
        Builder::at_start(self.entry(), self.op.location())
    }

    /// The hooks that go with each of its writes of a reference into the heap. The code of a
    /// barrier makes the write that it stands in for.
    pub fn write_barriers(&self) -> impl Iterator<Item = Hook> {
        let hooks = [Hook::Remember, Hook::WriteBarrier].into_iter();
        let hooks = hooks.take(2 - usize::from(self.barriers.are_its_job));
        hooks.filter(|&hook| self.strategy.hook(hook).is_some())
    }
}

/// One symbol table: the outermost module, or one inside it.
pub struct Program<'c> {
    pub module: Op<'c>,
    /// The managed functions, in the order of the text.
    pub functions: Vec<Function<'c>>,
    pub calls: Calls<'c>,
    /// The functions that the strategies' hooks call.
    hook_callees: HashSet<Attribute<'c>>,
    symbols: HashMap<Attribute<'c>, Op<'c>>,
    layouts: HashMap<Attribute<'c>, Class<'c>>,
    /// The strategy of the functions that name none.
    default: Option<Arc<Strategy<'c>>>,
}

/// The strategies that a symbol table can name, and the one that its functions get by default.
#[derive(Clone, Default)]
struct Scope<'c> {
    strategies: HashMap<&'c str, Arc<Strategy<'c>>>,
    collector: Collector,
    allows_unsafe: bool,
    default: Option<(Op<'c>, &'c str)>,
}

impl<'c> Scope<'c> {
    fn add(&mut self, strategy: Strategy<'c>) {
        self.strategies.insert(strategy.name, Arc::new(strategy.built_for(self.collector)));
    }

    /// The strategy that `owner` names; none for a collector without statepoints.
    fn find(&mut self, owner: Op<'c>, name: &'c str) -> Outcome<'c, Option<Arc<Strategy<'c>>>> {
        if UNTOUCHED.contains(&name) {
            return Ok(None);
        }
        if !self.strategies.contains_key(name) {
            let strategy = Strategy::built_in(owner.context(), name);
            self.add(strategy.ok_or_else(|| unknown_strategy(owner, name))?);
        }
        Ok(self.strategies.get(name).cloned())
    }
}

/// Shows the definition that is missing, with the address spaces that the module has.
fn unknown_strategy<'c>(owner: Op<'c>, name: &str) -> Diagnostic<'c> {
    let module = if owner.traits().function { owner.block().parent() } else { owner };
    let spaces = super::foreign::types_in(module).into_iter().filter_map(|ty| ty.address_space());
    let spaces = BTreeSet::from_iter(spaces.filter(|space| OWN_SPACES.contains(space)));
    let types = Vec::from_iter(spaces.iter().map(|space| format!("!llvm.ptr<{space}>"))).join(", ");
    let fields = if types.is_empty() { types } else { format!(" {{references = [{types}]}}") };
    let help = format!(
        "choose \"gc-mlir\", \"statepoint-example\" or \"coreclr\" with --strategy=NAME, or put this \
         line in the module, or in a file for --strategies=FILE:\n\
         gc.strategy {} extends \"statepoint-example\"{fields}",
        owner.context().symbol(name)
    );
    Diagnostic::error(owner.location(), format!("unknown strategy \"{name}\""), help)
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

    fn new(module: Op<'c>, scope: &mut Scope<'c>, nested: &mut Vec<Op<'c>>) -> Outcome<'c, Self> {
        let mut program = Self {
            module,
            functions: Vec::new(),
            calls: Calls::new(module.context()),
            hook_callees: HashSet::new(),
            symbols: HashMap::new(),
            layouts: HashMap::new(),
            default: None,
        };
        let mut layouts = HashMap::new();
        let (data_layout, mut definitions) = (DataLayout::of_target(module.context()), Vec::new());
        scope.collector = Collector::of(module)?.unwrap_or(scope.collector);
        scope.allows_unsafe |= module.has(attr::ALLOW_UNSAFE);
        for inherited in std::mem::take(&mut scope.strategies).into_values() {
            scope.add(Arc::unwrap_or_clone(inherited));
        }
        for op in module.children() {
            let (traits, symbol) = (op.traits(), op.symbol());
            program.symbols.extend(symbol.map(|symbol| (symbol, op)));
            if let (true, Some(symbol)) = (traits.function, symbol) {
                program.calls.add_function(op, symbol);
                definitions.extend(body_of(op).map(|body| (op, body)));
            } else if let (Some(layout), Some(symbol)) = (Layout::of(op), symbol) {
                layouts.insert(symbol, layout);
            } else if op.kind() == Kind::Strategy {
                scope.add(Strategy::defined_by(op)?);
            } else if op.has_regions() && op.kind() != Kind::Variable {
                nested.push(op);
            }
        }

        program.layouts = Class::all(&layouts, data_layout);
        if let Some(name) = strategy_name(module) {
            program.default = scope.find(module, name)?;
            scope.default = Some((module, name));
        } else if scope.default.is_none()
            && definitions.iter().all(|&(op, _)| strategy_name(op).is_none())
            && module.children().any(uses_gc_dialect)
        {
            scope.default = Some((module, DEFAULT_STRATEGY));
        }
        for (op, body) in definitions {
            let named = strategy_name(op).map(|name| (op, name)).or(scope.default);
            // Leaving such a function unmanaged would lose its roots without a word.
            let implied = || uses_gc_dialect(op).then_some((op, DEFAULT_STRATEGY));
            if let Some((owner, name)) = named.or_else(implied)
                && let Some(strategy) = scope.find(owner, name)?
            {
                let (role, barriers) = (Role::Ordinary, Barriers::default());
                program.functions.push(Function {
                    op,
                    body,
                    strategy,
                    role,
                    has_bundled_runtime: false,
                    allows_unsafe: scope.allows_unsafe,
                    barriers,
                    data_layout,
                });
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
        let [helpers, servants] =
            [&named(&[Hook::Poll]), &hooks].map(|start| self.with_callees(start));
        let may_collect = |op: Op<'c>| {
            op.kind() == Kind::Statepoint
                || (op.kind() == Kind::Call && self.calls.classify(op) != Collects::Never)
        };
        let mut collecting = named(&[Hook::ReadBarrier, Hook::WriteBarrier]);
        collecting.retain(|barrier| barrier.descendants().any(may_collect));
        self.hook_callees =
            hooks.iter().flat_map(|hook| hook.descendants()).filter_map(direct_callee).collect();
        let has_bundled_runtime = self.uses_bundled_runtime();
        for function in &mut self.functions {
            function.has_bundled_runtime = has_bundled_runtime;
            let barriers = [Hook::ReadBarrier, Hook::WriteBarrier].into_iter();
            let mut barriers =
                barriers.filter_map(|hook| self.symbols.get(&function.strategy.hook_symbol(hook)?));
            function.barriers.collect = barriers.any(|barrier| collecting.contains(barrier));
            function.barriers.are_its_job = servants.contains(&function.op);
            if hooks.contains(&function.op) {
                function.role = Role::Hook;
            } else if is_declared_leaf(function.op) {
                function.role = Role::Leaf;
            } else if helpers.contains(&function.op) {
                function.role = Role::PollHelper;
            }
        }
    }

    /// `functions`, and all that they call directly, in any number of steps.
    fn with_callees(&self, functions: &HashSet<Op<'c>>) -> HashSet<Op<'c>> {
        let (mut found, mut open) = (functions.clone(), Vec::from_iter(functions.iter().copied()));
        while let Some(function) = open.pop() {
            let callees = function.descendants().filter_map(|op| self.callee(op));
            open.extend(callees.filter(|&callee| found.insert(callee)));
        }
        found
    }

    /// Whether the module shows that it runs on the bundled runtime. Another may walk the stack
    /// in any way, and counts on the frames that LLVM would make.
    pub fn uses_bundled_runtime(&self) -> bool {
        let is_ours = |name: &Attribute| name.as_str().is_some_and(|it| it.starts_with("gc_mlir_"));
        self.functions.iter().any(|function| function.strategy.is_bundled(Hook::Poll))
            || self.symbols.keys().any(is_ours)
    }

    /// Whether the polls of a strategy are those of the bundled runtime, by whatever name.
    pub fn polls_bundled_runtime(&self, strategy: &Strategy<'c>) -> bool {
        let slow_path = self.module.context().symbol(runtime::POLL.slow_path);
        strategy.is_bundled(Hook::Poll) || self.hook_callees.contains(&slow_path)
    }

    /// The function that a call or a statepoint names.
    pub fn callee(&self, call: Op<'c>) -> Option<Op<'c>> {
        self.symbol(direct_callee(call)?)
    }

    /// The op that defines a symbol.
    pub fn symbol(&self, symbol: Attribute<'c>) -> Option<Op<'c>> {
        self.symbols.get(&symbol).copied()
    }

    /// Whether a statepoint rarely runs: it is the slow path of a poll or an allocation, or its
    /// callee is `cold`.
    pub fn is_slow_path(&self, statepoint: Op<'c>) -> bool {
        let is_slow = |callee: Attribute<'c>| {
            self.hook_callees.contains(&callee)
                || [runtime::POLL, runtime::ALLOCATE]
                    .iter()
                    .any(|it| callee.as_str() == Some(it.slow_path))
                || self.symbol(callee).is_some_and(|callee| directives::has(callee, "cold"))
        };
        statepoint.successors().len() == 0 && direct_callee(statepoint).is_some_and(is_slow)
    }

    /// The place of each op of `function`.
    pub fn order_of(&self, function: &Function<'c>) -> Order<'c> {
        Order::new(function.body, |op| self.collects(function, op) > Collects::Perhaps)
    }

    pub fn has_layouts(&self) -> bool {
        !self.layouts.is_empty()
    }

    /// Whether the module shows that the program can tell when an object dies.
    pub fn observes_lifetimes(&self) -> bool {
        let declares = |name| self.symbol(self.module.context().symbol(name)).is_some();
        self.layouts.values().any(Class::has_weak_members)
            || ["gc_mlir_finalize", "gc_mlir_weak"].into_iter().any(declares)
    }

    /// The layout of this name, if there is one.
    pub fn find_class(&self, layout: Attribute<'c>) -> Option<&Class<'c>> {
        self.layouts.get(&layout)
    }

    /// The layout that a verified op names.
    pub fn layout(&self, symbol: Attribute<'c>) -> &ObjectLayout {
        &self.class(symbol).object
    }

    /// The same, with its place among the others.
    pub fn class(&self, layout: Attribute<'c>) -> &Class<'c> {
        &self.layouts[&layout]
    }

    /// How the words of the module are tagged. The low bit agrees with any other way.
    pub fn tagging(&self) -> Outcome<'c, Tagging> {
        let mut all = self.default.as_ref().map_or(Tagging::LOW_BIT, |it| it.tagging);
        for function in self.functions.iter().filter(|it| it.strategy.tagging != Tagging::LOW_BIT) {
            if ![Tagging::LOW_BIT, function.strategy.tagging].contains(&all) {
                let message =
                    "this function's strategy tags words in another way than an earlier one";
                let help = "give all strategies of a program the same `number_bits` and `tag_bits`";
                return Err(Diagnostic::error(function.op.location(), message, help));
            }
            all = function.strategy.tagging;
        }
        Ok(all)
    }

    /// Maps the managed functions in parallel. `work` may edit the function that it is given.
    pub fn map_functions<R: Send>(&self, work: impl Fn(&Function<'c>) -> R + Sync) -> Vec<R> {
        self.module.context().map_in_parallel(&self.functions, work)
    }
}

/// The strategy that a function or a module names.
pub fn strategy_name(op: Op<'_>) -> Option<&str> {
    let name = op.attribute(attr::STRATEGY).or_else(|| op.attribute(attr::LLVM_STRATEGY))?;
    Some(name.as_str().unwrap_or_default())
}

fn uses_gc_dialect(outer: Op) -> bool {
    let is_ref = |value: Value| value.ty().is_gc_ref();
    std::iter::once(outer).chain(outer.descendants()).any(|op| {
        let mut arguments = op.regions().flat_map(Region::blocks).flat_map(Block::arguments);
        // Predicates say nothing about collection.
        (op.dialect() == Dialect::Gc
            && !matches!(op.kind(), Kind::Cast(Cast::Predicated) | Kind::Assume))
            || op.results().any(is_ref)
            || arguments.any(is_ref)
            // Its last op of the dialect may have been folded away since it was placed.
            || [attr::LEAF, attr::PLACED].iter().any(|mark| op.has(mark))
    })
}
