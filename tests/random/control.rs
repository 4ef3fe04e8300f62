//! The control flow of the random programs: blocks, structured ops and null tests.

use super::{Generator, Pointer, STRATEGIES, Scope};
use crate::shape::Shape;

impl Generator {
    /// Branches on whether a reference is null, and tests it again on each arm and behind them.
    pub fn null_tests(&mut self, scope: &mut Scope, depth: usize) {
        let (condition, object) = (self.condition(scope), self.pick(&scope.objects));
        let null = self.value("gc.null : !gc.ref".to_owned());
        let maybe = self.value(format!("arith.select {condition}, {null}, {object} : !gc.ref"));
        let mut test = self.test_for_null(&maybe);
        if self.random.bool() {
            let (other, logic) = (self.condition(scope), self.pick(&["andi", "ori"]));
            test = self.value(format!("arith.{logic} {test}, {other} : i1"));
        }
        let [hash, passed] = [(); 2].map(|()| self.name());
        self.line(format!("{hash}, {passed} = scf.if {test} -> (i64, !gc.ref) {{"));
        for end in ["} else {", "}"] {
            let mut arm = scope.clone();
            self.statements(&mut arm, depth + 1);
            self.mix_null_test(&mut arm, &maybe);
            self.line(format!("scf.yield {}, {maybe} : i64, !gc.ref\n  {end}", arm.hash));
        }
        scope.hash = hash;
        self.statement(scope, 2);
        let retested = self.pick(&[maybe, passed]);
        self.mix_null_test(scope, &retested);
    }

    /// Whether `value` is null, or whether it is not, in one of the spellings.
    fn test_for_null(&mut self, value: &str) -> String {
        let Some(predicate) = self.pick(&[None, Some("eq"), Some("ne")]) else {
            return self.value(format!("gc.is_null {value} : !gc.ref"));
        };
        let pointer = self.value(format!("gc.bitcast {value} : !gc.ref to !llvm.ptr<1>"));
        let null = self.value("llvm.mlir.zero : !llvm.ptr<1>".to_owned());
        if self.random.bool() {
            self.line("gc.poll".to_owned());
        }
        self.value(format!("llvm.icmp \"{predicate}\" {pointer}, {null} : !llvm.ptr<1>"))
    }

    fn mix_null_test(&mut self, scope: &mut Scope, value: &str) {
        let (test, salt) = (self.test_for_null(value), self.random.i64(1..));
        let salt = self.number(salt);
        let salted = self.value(format!("arith.xori {}, {salt} : i64", scope.hash));
        scope.hash = self.value(format!("arith.select {test}, {salted}, {} : i64", scope.hash));
    }

    /// The operands that give a block or a region its [`Self::receive`]d values.
    pub fn send(&mut self, scope: &Scope) -> [String; 4] {
        let Pointer { address, offset } = self.pick(&scope.pointers);
        [scope.hash.clone(), self.pick(&scope.objects), address, offset]
    }

    pub fn receive(scope: &mut Scope, [hash, object, address, offset]: [String; 4]) {
        scope.hash = hash;
        scope.objects.push(object);
        scope.pointers.push(Pointer { address, offset });
    }

    pub fn structured(&mut self, scope: &mut Scope, depth: usize, looping: bool) {
        const TYPES: &str = "i64, !gc.ref, !gc.ref, i64";
        let (names, mut inner) = ([(); 4].map(|()| self.name()), scope.clone());
        let results = names.join(", ");
        if looping {
            let [zero, trips, one] = [0, 3, 1].map(|number| self.number(number));
            let (counter, carried) = (self.name(), [(); 4].map(|()| self.name()));
            let pairs = carried
                .iter()
                .zip(self.send(scope))
                .map(|(name, value)| format!("{name} = {value}"));
            let pairs = pairs.collect::<Vec<_>>().join(", ");
            let range = format!("{counter} = {zero} to {trips} step {one}");
            self.line(format!(
                "{results} = scf.for {range} iter_args({pairs}) -> ({TYPES}) : i64 {{"
            ));
            Self::receive(&mut inner, carried);
        } else {
            let condition = self.condition(scope);
            self.line(format!("{results} = scf.if {condition} -> ({TYPES}) {{"));
            let unchanged = self.send(scope).join(", ");
            self.line(format!("scf.yield {unchanged} : {TYPES}\n  }} else {{"));
        }
        self.statements(&mut inner, depth + 1);
        let yielded = self.send(&inner).join(", ");
        self.line(format!("scf.yield {yielded} : {TYPES}\n  }}"));
        Self::receive(scope, names);
    }

    pub fn function(&mut self, name: &str) {
        let shape = Shape::new(&mut self.random, self.most_blocks);
        let strategy = self.pick(&STRATEGIES).0;
        self.function = name.to_owned();
        self.line(format!(
            "func.func private @{name}(%seed: i64, %fuel: i64, %given: !gc.ref) -> i64 \
             attributes {{personality = @__gxx_personality_v0, gc.strategy = \"{strategy}\"}} {{"
        ));
        let object = self.value("func.call @make(%seed) : (i64) -> !gc.ref".to_owned());
        let pointers = vec![self.first_field(&object)];
        let entry = Scope {
            slots: if self.random.usize(0..3) == 0 { self.new_slots(&object) } else { Vec::new() },
            objects: vec![object, "%given".to_owned()],
            pointers,
            hash: "%seed".to_owned(),
            vectors: Vec::new(),
        };

        let mut scopes: Vec<Scope> = Vec::new();
        for (block, &parent) in shape.parents.iter().enumerate() {
            let mut scope = scopes.get(parent).unwrap_or(&entry).clone();
            let fuel = if block == 0 {
                "%fuel".to_owned()
            } else {
                let [fuel, names @ ..] = [(); 5].map(|()| self.name());
                let [hash, object, address, offset] = &names;
                let arguments =
                    format!("{hash}: i64, {object}: !gc.ref, {address}: !gc.ref, {offset}: i64");
                self.line(format!("^b{block}({fuel}: i64, {arguments}):"));
                Self::receive(&mut scope, names);
                fuel
            };
            self.statements(&mut scope, 0);
            self.leave(&scope, &fuel, &shape.targets(block), block);
            scopes.push(scope);
        }
        self.line("}".to_owned());
    }

    fn leave(&mut self, scope: &Scope, fuel: &str, targets: &[usize], block: usize) {
        let one = self.number(1);
        let left = self.value(format!("arith.subi {fuel}, {one} : i64"));
        let spent = self.value(format!("arith.cmpi slt, {left}, {one} : i64"));
        self.line(format!("cf.cond_br {spent}, ^exit{block}, ^on{block}\n^exit{block}:"));
        let mut last = scope.clone();
        for _ in 0..2 {
            let pointer = self.pick(&scope.pointers);
            self.mix(&mut last, pointer);
        }
        self.line(format!("return {} : i64\n^on{block}:", last.hash));

        let cases = self.pick(&[0, 0, 1, 1, 1, 1, 3, 11]);
        let edges = (0..=cases).map(|case| {
            let (target, operands) = (self.pick(targets), self.send(scope).join(", "));
            let label = if case == 0 { "default".to_owned() } else { (case - 1).to_string() };
            format!("{label}: ^b{target}({left}, {operands} : i64, i64, !gc.ref, !gc.ref, i64)")
        });
        let edges = edges.collect::<Vec<_>>().join(",\n    ");
        let modulus = self.number(cases + 1);
        let choice = self.value(format!("arith.remui {}, {modulus} : i64", scope.hash));
        self.line(format!("cf.switch {choice} : i64, [{edges}]"));
    }
}
