//! The control flow of a program: a random graph of blocks, with choices and loops in them.

use std::fmt::Write;

use super::{REFERENCE, Scope, Writer, files::Home, functions::Function};
use crate::shape::Shape;

/// How many blocks of its graph a program enters before it returns.
const FUEL: &str = "5";
const MOST_BLOCKS: usize = 3;
/// What an edge of the graph carries: the fuel, the hash, an object and a field.
const CARRIED: [&str; 4] = ["i64", "i64", REFERENCE, REFERENCE];

/// A phi whose incoming values are written once they are known.
struct Phi {
    name: String,
}

impl Writer {
    pub fn labels<const COUNT: usize>(&mut self) -> [String; COUNT] {
        [(); COUNT].map(|()| self.name("%b"))
    }

    pub fn start_block(&mut self, label: &str) {
        writeln!(self.body.text, "{}:", &label[1..]).unwrap();
        self.body.block = label.to_owned();
    }

    fn phi(&mut self, ty: &str) -> Phi {
        let name = self.name("%v");
        self.line(format!("{name} = phi {ty} ; of {name}."));
        Phi { name }
    }

    /// Gives a phi its value on the edge from `block`.
    fn add_incoming(&mut self, phi: &Phi, value: &str, block: &str) {
        let text = &mut self.body.text;
        let end = text.find(&format!(" ; of {}.", phi.name)).unwrap();
        let comma = if text[..end].ends_with(']') { "," } else { "" };
        text.insert_str(end, &format!("{comma} [{value}, {block}]"));
    }

    /// Runs what `write` writes only if `condition` holds. Only its hash outlives it.
    pub fn when(
        &mut self,
        scope: &mut Scope,
        condition: &str,
        write: impl FnOnce(&mut Self, &mut Scope),
    ) {
        let ([then, join], before) = (self.labels(), self.body.block.clone());
        self.line(format!("br i1 {condition}, label {then}, label {join}"));
        self.start_block(&then);
        let mut arm = scope.clone();
        write(self, &mut arm);
        let incoming = format!("[{}, {before}], [{}, {}]", scope.hash, arm.hash, self.body.block);
        self.line(format!("br label {join}"));
        self.start_block(&join);
        scope.hash = self.value(format!("phi i64 {incoming}"));
    }

    /// Repeats what `write` writes, which is given the number of the trip, one to four times.
    pub fn repeat(&mut self, scope: &mut Scope, write: impl FnOnce(&mut Self, &mut Scope, &str)) {
        let last = self.value(format!("and i64 {}, 3", scope.hash));
        // The compiler can bound the trips only if it sees that it steps by one.
        let step = match self.random.bool() {
            true => "1".to_owned(),
            false => self.value("load volatile i64, ptr @one, align 8".to_owned()),
        };
        let ([header, done], before) = (self.labels(), self.body.block.clone());
        self.line(format!("br label {header}"));
        self.start_block(&header);
        let [trip, hash] = ["i64"; 2].map(|ty| self.phi(ty));
        self.add_incoming(&trip, "0", &before);
        self.add_incoming(&hash, &scope.hash, &before);

        scope.hash = hash.name.clone();
        write(self, scope, &trip.name);
        let next = self.value(format!("add i64 {}, {step}", trip.name));
        let again = self.value(format!("icmp ne i64 {}, {last}", trip.name));
        let latch = self.body.block.clone();
        self.add_incoming(&trip, &next, &latch);
        self.add_incoming(&hash, &scope.hash, &latch);
        self.line(format!("br i1 {again}, label {header}, label {done}"));
        self.start_block(&done);
    }

    pub fn choice(&mut self, scope: &mut Scope) {
        let condition = self.condition(scope);
        self.when(scope, &condition, Self::nested);
    }

    pub fn short_loop(&mut self, scope: &mut Scope) {
        self.repeat(scope, |writer, scope, _| writer.nested(scope));
    }

    pub fn entry_function(&mut self) {
        let function = Function {
            name: format!("@p{}", self.program.seed),
            home: Home::Exported,
            convention: "ccc",
            result: "i64".to_owned(),
            parameters: vec!["i64".to_owned()],
            attributes: vec![self.variant(&["", "", "\"frame-pointer\"=\"all\""])],
        };
        self.define(&function, |writer, parameters| {
            writer.part(Self::vary_frame);
            let scope = writer.new_scope(&function, &parameters[0], 0);
            writer.graph(scope);
        });
    }

    fn graph(&mut self, entry: Scope) {
        let shape = Shape::new(&mut self.random, MOST_BLOCKS);
        let special = self.random.usize(0..2);
        let (mut scopes, mut phis, mut edges) = (Vec::new(), vec![None], Vec::new());
        for (block, &parent) in shape.parents.iter().enumerate() {
            let mut scope = scopes.get(parent).unwrap_or(&entry).clone();
            let mut fuel = FUEL.to_owned();
            if block > 0 {
                self.start_block(&format!("%node{block}"));
                let received = CARRIED.map(|ty| self.phi(ty));
                let [left, hash, object, field] = received.each_ref().map(|phi| phi.name.clone());
                (fuel, scope.hash) = (left, hash);
                scope.objects.push(object);
                scope.fields.push(field);
                phis.push(Some(received));
            }
            self.statement(&mut scope);
            if block == special {
                self.part(|writer| writer.special_statement(&mut scope));
            }
            self.statement(&mut scope);

            let left = self.spend(&scope, &fuel);
            // An edge to each child leaves no block out of reach.
            let mut targets = shape.targets(block);
            targets.retain(|&target| shape.parents[target] == block);
            targets.push(self.pick(&shape.targets(block)));
            for (target, from) in self.branch(&scope, &targets) {
                let (object, field) = (self.pick(&scope.objects), self.pick(&scope.fields));
                edges.push((target, from, [left.clone(), scope.hash.clone(), object, field]));
            }
            scopes.push(scope);
        }
        for (target, from, values) in edges {
            for (phi, value) in phis[target].iter().flatten().zip(values) {
                self.add_incoming(phi, &value, &from);
            }
        }
    }

    /// Returns from the program if this is the last of its fuel. Gives what is left.
    fn spend(&mut self, scope: &Scope, fuel: &str) -> String {
        let [exit, on] = self.labels();
        let left = self.value(format!("sub i64 {fuel}, 1"));
        let spent = self.value(format!("icmp eq i64 {left}, 0"));
        self.line(format!("br i1 {spent}, label {exit}, label {on}"));
        self.start_block(&exit);
        let (mut last, field) = (scope.clone(), self.pick(&scope.fields));
        self.touch(&mut last, &format!("{REFERENCE} {field}"));
        self.line(format!("ret i64 {}", last.hash));
        self.start_block(&on);
        left
    }

    /// Branches to one of `targets`, each through a block of its own, which this returns with it.
    fn branch(&mut self, scope: &Scope, targets: &[usize]) -> Vec<(usize, String)> {
        let edges = Vec::from_iter(targets.iter().map(|&target| (target, self.name("%b"))));
        let choice = self.value(format!("urem i64 {}, {}", scope.hash, edges.len()));
        let cases = edges.iter().enumerate().skip(1);
        let cases = cases.map(|(case, (_, label))| format!(" i64 {case}, label {label}"));
        let cases: String = cases.collect();
        self.line(format!("switch i64 {choice}, label {} [{cases} ]", edges[0].1));
        for (target, label) in &edges {
            self.start_block(label);
            self.line(format!("br label %node{target}"));
        }
        edges
    }
}
