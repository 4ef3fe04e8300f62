//! Statements of the random programs that keep references in odd places: tagged values, addresses,
//! global roots and stack slots.

use super::{Generator, Scope};

/// `@exchange` collects on both sides of its write.
pub const PRELUDE: &str = r#"
!slots = !llvm.struct<(i64, ptr<1>, array<2 x ptr<1>>)>
gc.global private @latest : !gc.tagged

func.func private @exchange(%slot: !llvm.ptr {llvm.noalias}, %new: !llvm.ptr<1>) -> !llvm.ptr<1>
    attributes {gc.strategy = "gc-mlir"} {
  %early = llvm.load %slot : !llvm.ptr -> !llvm.ptr<1>
  gc.keep_alive %early : !llvm.ptr<1>
  call @gc_mlir_collect() : () -> ()
  %old = llvm.load %slot : !llvm.ptr -> !llvm.ptr<1>
  llvm.store %new, %slot : !llvm.ptr<1>, !llvm.ptr
  call @gc_mlir_collect() : () -> ()
  return %old : !llvm.ptr<1>
}
"#;

impl Generator {
    fn new_tagged(&mut self, scope: &Scope) -> String {
        let (condition, object) = (self.condition(scope), self.pick(&scope.objects));
        let small = self.value(format!("gc.tag {} : !gc.tagged", scope.hash));
        let boxed = self.value(format!("gc.bitcast {object} : !gc.ref to !gc.tagged"));
        let either = self.value(format!("arith.select {condition}, {small}, {boxed} : !gc.tagged"));
        self.pick(&[small, boxed, either.clone(), either])
    }

    /// Puts a tagged value somewhere, and looks at it after another statement.
    pub fn tagged(&mut self, scope: &mut Scope) {
        let (mut value, object) = (self.new_tagged(scope), self.pick(&scope.objects));
        let places = [
            None,
            Some((
                format!("{object} field @Object[5]"),
                "",
                [": !gc.tagged, !gc.ref", ": !gc.ref -> !gc.tagged"],
            )),
            Some(("@latest".to_owned(), "_global", [": !gc.tagged"; 2])),
        ];
        let place = self.pick(&places);
        if let Some((place, kind, types)) = &place {
            self.line(format!("gc.store{kind} {value}, {place} {}", types[0]));
        }
        self.line("gc.poll".to_owned());
        self.statement(scope, 2);
        if let Some((place, kind, types)) = &place {
            value = self.value(format!("gc.load{kind} {place} {}", types[1]));
        }

        let is_integer = self.value(format!("gc.is_integer {value} : !gc.tagged"));
        let number = self.value(format!("gc.untag {value} : !gc.tagged"));
        let boxed = self.value(format!("gc.bitcast {value} : !gc.tagged to !gc.ref"));
        let number =
            self.value(format!("arith.select {is_integer}, {number}, {} : i64", scope.hash));
        scope.hash = self.value(format!("arith.addi {number}, {} : i64", scope.hash));
        let object = self.value(format!("arith.select {is_integer}, {object}, {boxed} : !gc.ref"));
        self.use_object(scope, object);
    }

    /// The same address cast on both sides of a safepoint, which nothing may merge.
    pub fn addresses(&mut self, scope: &mut Scope) {
        let object = self.pick(&scope.objects);
        for between in ["func.call @gc_mlir_collect() : () -> ()", ""] {
            let address = self.value(format!("gc.address {object} : !gc.ref"));
            let again = self.value(format!("gc.from_address {address} : !gc.ref"));
            self.use_object(scope, again);
            self.line(between.to_owned());
        }
    }

    /// A lone slot and a struct of them, all holding `object`. The comments are for LLVM's
    /// strategies, whose maps can describe only lone slots.
    pub fn new_slots(&mut self, object: &str) -> Vec<String> {
        let (one, pointer) = (self.number(1), self.llvm_pointer(object));
        let lone = format!("llvm.alloca {one} x !llvm.ptr<1> : (i64) -> !llvm.ptr");
        let record = format!("llvm.alloca {one} x !slots : (i64) -> !llvm.ptr // alone: {lone}");
        let (record, mut slots) = (self.value(record), vec![self.value(lone.clone())]);
        for path in ["1", "2, 0", "2, 1"] {
            let ty = "(!llvm.ptr) -> !llvm.ptr, !slots";
            let field = format!("llvm.getelementptr {record}[0, {path}] : {ty} // alone: {lone}");
            slots.push(self.value(field));
        }
        for slot in &slots {
            self.line(format!("llvm.store {pointer}, {slot} : !llvm.ptr<1>, !llvm.ptr"));
        }
        slots
    }

    pub fn stack_slot(&mut self, scope: &mut Scope) {
        if scope.slots.is_empty() {
            return self.tagged(scope);
        }
        let (slot, object) = (self.pick(&scope.slots), self.pick(&scope.objects));
        let new = self.llvm_pointer(&object);
        let old = if self.random.bool() {
            let ty = "(!llvm.ptr, !llvm.ptr<1>) -> !llvm.ptr<1>";
            self.value(format!("func.call @exchange({slot}, {new}) : {ty}"))
        } else {
            let old = self.value(format!("llvm.load {slot} : !llvm.ptr -> !llvm.ptr<1>"));
            self.line(format!("llvm.store {new}, {slot} : !llvm.ptr<1>, !llvm.ptr"));
            old
        };
        let old = self.value(format!("gc.bitcast {old} : !llvm.ptr<1> to !gc.ref"));
        self.use_object(scope, old);
    }

    pub fn use_object(&mut self, scope: &mut Scope, object: String) {
        let pointer = self.first_field(&object);
        self.mix(scope, pointer);
        scope.objects.push(object);
    }
}
