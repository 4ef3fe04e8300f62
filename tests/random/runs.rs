//! Statements of the random programs that run long: counted loops of each form, and recursion.

use super::{Generator, Pointer, Scope};

/// A function may call itself while `@may_recurse` says so. `main` refills its count.
pub const PRELUDE: &str = r#"
llvm.mlir.global private @calls_left(0 : i64) : i64

func.func private @may_recurse() -> i1 {
  %address = llvm.mlir.addressof @calls_left : !llvm.ptr
  %one = arith.constant 1 : i64
  %left = llvm.load %address : !llvm.ptr -> i64
  %fewer = arith.subi %left, %one : i64
  llvm.store %fewer, %address : i64, !llvm.ptr
  %may = arith.cmpi sge, %left, %one : i64
  return %may : i1
}
"#;

/// More than two strips, under the strategies that make them short.
const MOST_TRIPS: i64 = 127;
const CARRIED: &str = "i64, !gc.ref, i64";

/// A counter, with the values from which it reaches its limit without wrapping around.
struct Counter {
    ty: &'static str,
    first: String,
    limit: String,
    step: String,
    /// What holds of the counter and the limit while the loop goes on.
    predicate: &'static str,
}

impl Generator {
    pub fn recursion(&mut self, scope: &mut Scope) {
        let may = self.value("func.call @may_recurse() : () -> i1".to_owned());
        let (hash, given, fuel) = (self.name(), self.pick(&scope.objects), self.number(4));
        self.line(format!("{hash} = scf.if {may} -> i64 {{"));
        let call = format!("func.call @{}({}, {fuel}, {given})", self.function, scope.hash);
        let result = self.value(format!("{call} : (i64, i64, !gc.ref) -> i64"));
        self.line(format!("scf.yield {result} : i64 }} else {{ scf.yield {} : i64 }}", scope.hash));
        scope.hash = hash;
    }

    fn counter(&mut self, scope: &Scope, predicates: &[&'static str]) -> Counter {
        let (predicate, (ty, width)) = (
            self.pick(predicates),
            self.pick(&[("i64", 64), ("i64", 64), ("i32", 32), ("i16", 16)]),
        );
        let descends = predicate.contains('g') || (predicate == "ne" && self.random.bool());
        let stride = self.pick(&[1, 1, 2, 3, 8]);
        let step = if descends { -stride } else { stride };

        // The loop runs in the middle of its type, or ends at the very edge.
        let room = (MOST_TRIPS + 3) * stride;
        let least = if predicate.starts_with('u') { 0 } else { i64::MIN >> (64 - width) };
        let greatest = least.wrapping_add((u64::MAX >> (64 - width)) as i64);
        let edge = if descends { least + room } else { greatest - room };
        let first = self.pick(&[edge, 2000]);
        let slack = if predicate == "ne" { 0 } else { self.random.i64(-stride..stride) };
        let [mask, step, first, offset] = [MOST_TRIPS, step, first, first + slack].map(|number| {
            self.value(format!("arith.constant {} : {ty}", number << (64 - width) >> (64 - width)))
        });
        let hash = match ty {
            "i64" => scope.hash.clone(),
            _ => self.value(format!("arith.trunci {} : i64 to {ty}", scope.hash)),
        };
        let trips = self.value(format!("arith.andi {hash}, {mask} : {ty}"));
        let span = self.value(format!("arith.muli {trips}, {step} : {ty}"));
        let limit = self.value(format!("arith.addi {span}, {offset} : {ty}"));
        Counter { ty, first, limit, step, predicate }
    }

    /// One trip, which has no safepoint: it reads through a pointer, and moves that on.
    fn trip(
        &mut self,
        scope: &Scope,
        [hash, address, offset]: &[String; 3],
        at: (&str, &str),
    ) -> String {
        let mut inner = Scope { hash: hash.clone(), ..scope.clone() };
        self.mix(&mut inner, Pointer { address: address.clone(), offset: offset.clone() });
        let count = match at {
            (counter, "i64") => counter.to_owned(),
            (counter, ty) => self.value(format!("arith.extsi {counter} : {ty} to i64")),
        };
        let (hash, step) =
            (self.value(format!("arith.xori {}, {count} : i64", inner.hash)), self.number(8));
        let address = self.value(format!("gc.derive {address} bytes {step} : !gc.ref -> !gc.ref"));
        format!("{hash}, {address}, {}", self.value(format!("arith.addi {offset}, {step} : i64")))
    }

    /// Branches are possible only at `depth` 0.
    pub fn counted_loop(&mut self, scope: &mut Scope, depth: usize) {
        let Pointer { address, offset } = self.pick(&scope.pointers);
        let inputs = [scope.hash.clone(), address, offset];
        let [hash, address, offset] = match self.random.usize(0..3) {
            form if depth == 0 && form > 0 => self.branching_loop(scope, &inputs, form == 1),
            _ => self.for_loop(scope, &inputs),
        };
        scope.hash = hash;
        scope.pointers.push(Pointer { address, offset });
    }

    fn for_loop(&mut self, scope: &Scope, inputs: &[String; 3]) -> [String; 3] {
        let Counter { ty, first, limit, step, predicate } =
            self.counter(scope, &["slt", "slt", "ult"]);
        let (counter, [results, carried]) =
            (self.name(), [(); 2].map(|()| [(); 3].map(|()| self.name())));
        let pairs = carried.iter().zip(inputs).map(|(name, input)| format!("{name} = {input}"));
        self.line(format!(
            "{} = scf.for {} {counter} = {first} to {limit} step {step} iter_args({}) -> ({CARRIED}) : {ty} {{",
            results.join(", "),
            if predicate == "ult" { "unsigned" } else { "" },
            Vec::from_iter(pairs).join(", "),
        ));
        let next = self.trip(scope, &carried, (&counter, ty));
        self.line(format!("scf.yield {next} : {CARRIED} }}"));
        results
    }

    fn branching_loop(
        &mut self,
        scope: &Scope,
        inputs: &[String; 3],
        is_rotated: bool,
    ) -> [String; 3] {
        let predicates = ["ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"];
        let Counter { ty, first, limit, step, predicate } = self.counter(scope, &predicates);
        let ([header, body, done], counter) = (self.labels(), self.name());
        let carried = [(); 3].map(|()| self.name());
        let arguments =
            carried.iter().zip(CARRIED.split(", ")).map(|(name, ty)| format!("{name}: {ty}"));
        self.line(format!("cf.br {header}({first}, {} : {ty}, {CARRIED})", inputs.join(", ")));
        self.line(format!("{header}({counter}: {ty}, {}):", Vec::from_iter(arguments).join(", ")));
        if !is_rotated {
            self.go_on_if((&counter, predicate, &limit), ty, [&body, &done]);
            self.line(format!("{body}:"));
        }
        let next = self.trip(scope, &carried, (&counter, ty));
        let stepped = self.value(format!("arith.addi {counter}, {step} : {ty}"));
        let again = format!("{header}({stepped}, {next} : {ty}, {CARRIED})");
        if is_rotated {
            // With no trip to make, a stepped counter would be past a limit that it must meet.
            let tested = if predicate != "ne" && self.random.bool() { stepped } else { counter };
            self.go_on_if((&tested, predicate, &limit), ty, [&again, &done]);
        } else {
            self.line(format!("cf.br {again}"));
        }
        self.line(format!("{done}:"));
        carried
    }

    /// Writes the test in any of its four spellings.
    fn go_on_if(&mut self, test: (&str, &str, &str), ty: &str, mut targets: [&str; 2]) {
        let (mut sides, mut predicate) = ([test.0, test.2], test.1.to_owned());
        let exchange =
            |text: &str, [a, b]: [&str; 2]| text.replace(a, "_").replace(b, a).replace('_', b);
        if self.random.bool() {
            sides.reverse();
            predicate = exchange(&predicate, ["l", "g"]);
        }
        if self.random.bool() {
            targets.reverse();
            predicate = match &*predicate {
                "ne" => "eq".to_owned(),
                order => exchange(&exchange(order, ["l", "g"]), ["t", "e"]),
            };
        }
        let test = self.value(format!("arith.cmpi {predicate}, {}, {} : {ty}", sides[0], sides[1]));
        self.line(format!("cf.cond_br {test}, {}, {}", targets[0], targets[1]));
    }
}
