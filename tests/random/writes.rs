//! Statements of the random programs that give an old object the only reference to a young one.

use super::{Generator, Pointer, Scope};

const POINTER: &str = "!llvm.ptr<1>";
/// How far the reference field is past the first.
const FIELD: i64 = 32;

impl Generator {
    /// Writes a new object through a derived pointer, and reads it back after more has happened.
    pub fn old_to_young(&mut self, scope: &mut Scope, depth: usize) {
        let (Pointer { address, offset }, field) = (self.pick(&scope.pointers), self.number(FIELD));
        let back = self.value(format!("arith.subi {field}, {offset} : i64"));
        let slot = self.value(format!("gc.derive {address} bytes {back} : !gc.ref -> !gc.ref"));
        let young = self.value(format!("func.call @make({}) : (i64) -> !gc.ref", scope.hash));
        self.write(&young, &slot);

        if depth < 2 {
            self.statements(&mut scope.clone(), depth + 1);
        }
        // Under stress this collects the young objects, and then takes the place of a lost one.
        let seed = self.number(1);
        scope.objects.push(self.value(format!("func.call @make({seed}) : (i64) -> !gc.ref")));
        let found = self.value(format!("gc.load {slot} : !gc.ref -> !gc.ref"));
        let pointer = self.first_field(&found);
        self.mix(scope, pointer);
        scope.objects.push(found);
    }

    fn write(&mut self, young: &str, slot: &str) {
        let [value, to] = [young, slot].map(|reference| self.llvm_pointer(reference));
        let write = match self.random.usize(0..6) {
            0 => format!("gc.store {young}, {slot} : !gc.ref, !gc.ref"),
            1 => format!("llvm.store {value}, {to} : {POINTER}, {POINTER}"),
            2 => format!("llvm.atomicrmw xchg {to}, {value} monotonic : {POINTER}, {POINTER}"),
            3 => {
                let old = self.value(format!("llvm.load {to} : {POINTER} -> {POINTER}"));
                format!(
                    "llvm.cmpxchg {to}, {old}, {value} monotonic monotonic : {POINTER}, {POINTER}"
                )
            }
            4 => {
                let ty = format!("!llvm.array<1 x {POINTER}>");
                let empty = self.value(format!("llvm.mlir.zero : {ty}"));
                let array = self.value(format!("llvm.insertvalue {value}, {empty}[0] : {ty}"));
                format!("llvm.store {array}, {to} : {ty}, {POINTER}")
            }
            _ => {
                // A new object refers to itself.
                let own = format!("gc.derive {young} field @Object[4] : !gc.ref -> {POINTER}");
                let (from, size) = (self.value(own), self.number(8));
                let ty = format!("({POINTER}, {POINTER}, i64) -> ()");
                format!(
                    "\"llvm.intr.memcpy\"({to}, {from}, {size}) <{{isVolatile = false}}> : {ty}"
                )
            }
        };
        self.line(write);
    }
}
