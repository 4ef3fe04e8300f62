//! Statements of the random programs that use exceptions, vectors, aggregates and the bases of
//! pointers.

use super::{Generator, Pointer, Scope};

/// `@risky` and `@may_throw` collect, and then throw their number if its bit 5 is set.
pub const PRELUDE: &str = r#"
!pointers = vector<2x!llvm.ptr<1>>
!offsets = vector<2xi64>
!record = !llvm.struct<(i64, array<2 x struct<(ptr<1>, i64)>>)>
!exception = !llvm.struct<(ptr, i32)>
llvm.mlir.global external constant @_ZTIl() : !llvm.ptr
llvm.func @__gxx_personality_v0(...) -> i32
llvm.func @__cxa_allocate_exception(i64) -> !llvm.ptr
llvm.func @__cxa_throw(!llvm.ptr, !llvm.ptr, !llvm.ptr)
llvm.func @__cxa_begin_catch(!llvm.ptr) -> !llvm.ptr
llvm.func @__cxa_end_catch()

llvm.func @may_throw(%n: i64) attributes {gc.strategy = "gc-mlir"} {
  func.call @gc_mlir_collect() : () -> ()
  %five = llvm.mlir.constant(5 : i64) : i64
  %shifted = llvm.lshr %n, %five : i64
  %throws = llvm.trunc %shifted : i64 to i1
  llvm.cond_br %throws, ^throw, ^done
^throw:
  %size = llvm.mlir.constant(8 : i64) : i64
  %thrown = llvm.call @__cxa_allocate_exception(%size) : (i64) -> !llvm.ptr
  llvm.store %n, %thrown : i64, !llvm.ptr
  %type = llvm.mlir.addressof @_ZTIl : !llvm.ptr
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.call @__cxa_throw(%thrown, %type, %null) : (!llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.unreachable
^done:
  llvm.return
}

func.func private @risky(%object: !gc.ref, %n: i64) -> !gc.ref {
  llvm.call @may_throw(%n) : (i64) -> ()
  return %object : !gc.ref
}
"#;

const JOINED: &str = "i64, !gc.ref, !gc.ref, i64";

impl Generator {
    pub fn feature(&mut self, scope: &mut Scope, depth: usize) {
        match self.random.usize(0..if depth == 0 { 21 } else { 19 }) {
            0 => self.base_and_offset(scope),
            1..5 => self.vectors(scope, depth),
            5 | 6 => self.aggregates(scope, depth),
            7 | 8 => self.tagged(scope),
            9 => self.addresses(scope),
            10 | 11 => self.stack_slot(scope),
            12 | 13 => self.counted_loop(scope, depth),
            14 => self.recursion(scope),
            15 | 16 => self.old_to_young(scope, depth),
            17 => self.classes(scope),
            18 => self.packed(scope),
            19 => self.invoke(scope),
            _ => self.invokes_with_one_pad(scope),
        }
    }

    /// The comments are what the program that never moves has in place of each op.
    fn base_and_offset(&mut self, scope: &mut Scope) {
        let Pointer { address, offset } = self.pick(&scope.pointers);
        let [header, minus_header] = [8, -8].map(|number| self.number(number));
        let back = self.value(format!("arith.subi {minus_header}, {offset} : i64"));
        let still = format!("gc.derive {address} bytes {back} : !gc.ref -> !gc.ref");
        scope.objects.push(self.value(format!("gc.pointer_base {address} : !gc.ref // {still}")));
        let still = format!("arith.addi {offset}, {header} : i64");
        let bytes = self.value(format!("gc.pointer_offset {address} : !gc.ref // {still}"));
        scope.hash = self.value(format!("arith.addi {}, {bytes} : i64", scope.hash));
    }

    pub fn llvm_pointer(&mut self, reference: &str) -> String {
        self.value(format!("gc.bitcast {reference} : !gc.ref to !llvm.ptr<1>"))
    }

    /// Does the same to a vector of pointers and to the vector of their offsets.
    fn on_both(
        &mut self,
        inputs: [&Pointer; 2],
        op: impl Fn([&str; 2], &str) -> String,
    ) -> Pointer {
        let address = self.value(op(inputs.map(|input| &*input.address), "!pointers"));
        Pointer { address, offset: self.value(op(inputs.map(|input| &*input.offset), "!offsets")) }
    }

    fn steps(&mut self) -> String {
        let steps = [(); 2].map(|()| self.random.i64(-300..300));
        self.value(format!("arith.constant dense<{steps:?}> : !offsets"))
    }

    fn spread(&mut self, scope: &Scope) -> Pointer {
        let (Pointer { address, offset }, steps) = (self.pick(&scope.pointers), self.steps());
        let address = self.llvm_pointer(&address);
        let ty = "(!llvm.ptr<1>, !offsets) -> !pointers, i8";
        let address = self.value(format!("llvm.getelementptr {address}[{steps}] : {ty}"));
        let offsets = self.value(format!("vector.broadcast {offset} : i64 to !offsets"));
        Pointer { address, offset: self.value(format!("arith.addi {offsets}, {steps} : !offsets")) }
    }

    fn lane(&mut self, scope: &Scope) -> String {
        let condition = self.condition(scope);
        self.value(format!("arith.extui {condition} : i1 to i32"))
    }

    fn new_vector(&mut self, scope: &Scope) -> Pointer {
        if scope.vectors.is_empty() {
            return self.spread(scope);
        }
        let [v, w] = [(); 2].map(|()| self.pick(&scope.vectors));
        match self.random.usize(0..5) {
            0 => self.spread(scope),
            1 => {
                let mask = [(); 2].map(|()| self.random.usize(0..4));
                self.on_both([&v, &w], |[v, w], ty| {
                    format!("llvm.shufflevector {v}, {w} {mask:?} : {ty}")
                })
            }
            2 => {
                let (mut p, lane) = (self.pick(&scope.pointers), self.lane(scope));
                p.address = self.llvm_pointer(&p.address);
                self.on_both([&p, &v], |[p, v], ty| {
                    format!("llvm.insertelement {p}, {v}[{lane} : i32] : {ty}")
                })
            }
            3 => {
                let c = self.condition(scope);
                self.on_both([&v, &w], |[v, w], ty| format!("llvm.select {c}, {v}, {w} : i1, {ty}"))
            }
            _ => {
                let (steps, ty) = (self.steps(), "(!pointers, !offsets) -> !pointers, i8");
                let address =
                    self.value(format!("llvm.getelementptr {}[{steps}] : {ty}", v.address));
                let offset = self.value(format!("arith.addi {}, {steps} : !offsets", v.offset));
                Pointer { address, offset }
            }
        }
    }

    fn vectors(&mut self, scope: &mut Scope, depth: usize) {
        let mut vector = self.new_vector(scope);
        if depth < 2 && self.random.usize(0..3) == 0 {
            vector = self.vector_loop(scope, vector, depth);
        }
        scope.vectors.push(vector);
        let (v, lane) = (self.pick(&scope.vectors), self.lane(scope));
        let mut p = self.on_both([&v, &v], |[v, _], ty| {
            format!("llvm.extractelement {v}[{lane} : i32] : {ty}")
        });
        p.address = self.value(format!("gc.bitcast {} : !llvm.ptr<1> to !gc.ref", p.address));
        scope.pointers.push(p.clone());
        self.mix(scope, p);
    }

    fn vector_loop(&mut self, scope: &Scope, first: Pointer, depth: usize) -> Pointer {
        let [zero, trips, one] = [0, 3, 1].map(|number| self.number(number));
        let [counter, address, offset, last_address, last_offset] = [(); 5].map(|()| self.name());
        self.line(format!(
            "{last_address}, {last_offset} = scf.for {counter} = {zero} to {trips} step {one} \
             iter_args({address} = {}, {offset} = {}) -> (!pointers, !offsets) : i64 {{",
            first.address, first.offset
        ));
        let mut inner = Scope { vectors: vec![Pointer { address, offset }], ..scope.clone() };
        let next = self.new_vector(&inner);
        self.statement(&mut inner, depth + 1);
        self.line(format!(
            "scf.yield {}, {} : !pointers, !offsets\n  }}",
            next.address, next.offset
        ));
        Pointer { address: last_address, offset: last_offset }
    }

    /// A record of two pointers, each with its offset.
    fn record(&mut self, scope: &Scope) -> String {
        let mut record = self.value("llvm.mlir.poison : !record".to_owned());
        for index in 0..2 {
            let Pointer { address, offset } = self.pick(&scope.pointers);
            for (field, part) in [self.llvm_pointer(&address), offset].into_iter().enumerate() {
                record = self.value(format!(
                    "llvm.insertvalue {part}, {record}[1, {index}, {field}] : !record"
                ));
            }
        }
        record
    }

    fn aggregates(&mut self, scope: &mut Scope, depth: usize) {
        let ([first, second], c) = ([(); 2].map(|()| self.record(scope)), self.condition(scope));
        let mut record = self.value(format!("llvm.select {c}, {first}, {second} : i1, !record"));
        if depth < 2 {
            let (c, merged, mut inner) = (self.condition(scope), self.name(), scope.clone());
            self.line(format!("{merged} = scf.if {c} -> !record {{"));
            self.statements(&mut inner, depth + 1);
            let fresh = self.record(&inner);
            let pair = self.value(format!("llvm.extractvalue {record}[1, 0] : !record"));
            let mixed = self.value(format!("llvm.insertvalue {pair}, {fresh}[1, 1] : !record"));
            self.line(format!(
                "scf.yield {mixed} : !record }} else {{ scf.yield {record} : !record }}"
            ));
            record = merged;
        }
        self.line("gc.poll".to_owned());
        let index = self.random.usize(0..2);
        let [address, offset] = [0, 1].map(|field| {
            self.value(format!("llvm.extractvalue {record}[1, {index}, {field}] : !record"))
        });
        let address = self.value(format!("gc.bitcast {address} : !llvm.ptr<1> to !gc.ref"));
        scope.pointers.push(Pointer { address: address.clone(), offset: offset.clone() });
        self.mix(scope, Pointer { address, offset });
    }

    pub fn labels<const COUNT: usize>(&mut self) -> [String; COUNT] {
        [(); COUNT].map(|()| self.name().replace('%', "^"))
    }

    fn catch(&mut self, scope: &mut Scope, exception: &str) {
        let thrown = self.value(format!("llvm.extractvalue {exception}[0] : !exception"));
        let caught = format!("llvm.call @__cxa_begin_catch({thrown}) : (!llvm.ptr) -> !llvm.ptr");
        let caught = self.value(caught);
        let number = self.value(format!("llvm.load {caught} : !llvm.ptr -> i64"));
        self.line("llvm.call @__cxa_end_catch() : () -> ()".to_owned());
        scope.hash = self.value(format!("arith.addi {}, {number} : i64", scope.hash));
    }

    fn finish_arm(&mut self, mut arm: Scope, join: &str) {
        self.statements(&mut arm, 1);
        let sent = self.send(&arm).join(", ");
        self.line(format!("cf.br {join}({sent} : {JOINED})"));
    }

    fn join(&mut self, scope: &mut Scope, join: &str) {
        let names = [(); 4].map(|()| self.name());
        let arguments =
            names.iter().zip(JOINED.split(", ")).map(|(name, ty)| format!("{name}: {ty}"));
        self.line(format!("{join}({}):", Vec::from_iter(arguments).join(", ")));
        Self::receive(scope, names);
    }

    fn invoke(&mut self, scope: &mut Scope) {
        let [normal, unwind, join] = self.labels();
        let (object, state) = (self.pick(&scope.objects), self.pick(&scope.pointers).address);
        let anything = self.value("llvm.mlir.zero : !llvm.ptr".to_owned());
        let token = self.value(format!(
            "gc.invoke @risky({object}, {}) pending deopt({state} : !gc.ref) to {normal} \
             unwind {unwind} : (!gc.ref, i64) -> !gc.ref\n{normal}:",
            scope.hash
        ));
        let mut arm = scope.clone();
        arm.objects.push(self.value(format!("gc.result {token} : !gc.ref")));
        self.finish_arm(arm, &join);

        let ([pad, exception], mut arm) = ([(); 2].map(|()| self.name()), scope.clone());
        let landing = format!("gc.landingpad {token} clauses({anything} : !llvm.ptr) : !exception");
        self.line(format!("{unwind}:\n  {pad}, {exception} = {landing}"));
        self.catch(&mut arm, &exception);
        self.finish_arm(arm, &join);
        self.join(scope, &join);
    }

    fn invokes_with_one_pad(&mut self, scope: &mut Scope) {
        let [unwind, join] = self.labels();
        let anything = self.value("llvm.mlir.zero : !llvm.ptr".to_owned());
        let mut arm = scope.clone();
        for _ in 0..self.random.usize(1..4) {
            let ([normal], Pointer { address, offset }) = (self.labels(), self.pick(&arm.pointers));
            let address = self.llvm_pointer(&address);
            self.line(format!(
                "llvm.invoke @may_throw({}) to {normal} unwind \
                 {unwind}({address}, {offset} : !llvm.ptr<1>, i64) : (i64) -> ()\n{normal}:",
                arm.hash
            ));
            self.statements(&mut arm, 1);
        }
        self.finish_arm(arm, &join);

        let ([address, offset], mut arm) = ([(); 2].map(|()| self.name()), scope.clone());
        self.line(format!("{unwind}({address}: !llvm.ptr<1>, {offset}: i64):"));
        let landing = format!("llvm.landingpad (catch {anything} : !llvm.ptr) : !exception");
        let exception = self.value(landing);
        self.catch(&mut arm, &exception);
        let address = self.value(format!("gc.bitcast {address} : !llvm.ptr<1> to !gc.ref"));
        self.mix(&mut arm, Pointer { address, offset });
        self.finish_arm(arm, &join);
        self.join(scope, &join);
    }
}
