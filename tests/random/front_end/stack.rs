//! Statements that keep references in stack memory, or leave some of it unwritten.

use std::slice;

use super::{REFERENCE, STILL_ONLY, Scope, Unwritten, Writer, types::Type};

impl Writer {
    /// Hands a value from slot to slot. Those on the way may be of any type that is large enough.
    pub fn slot_copies(&mut self, scope: &mut Scope) {
        let ty = self.type_with_references();
        let mut from = self.slot(&ty.to_string());
        self.store_new_value(scope, &ty, &format!("ptr {from}"));
        for _ in 0..self.random.usize(1..3) {
            let to = self.temporary(scope, &ty);
            self.copy(&format!("ptr {to}"), &format!("ptr {from}"), &ty);
            self.meanwhile(scope);
            from = to;
        }
        if self.random.bool() {
            return self.use_value_at(scope, &ty, &format!("ptr {from}"));
        }
        let last = self.slot(&ty.to_string());
        self.line(format!("call void @llvm.lifetime.start(ptr {last})"));
        self.copy(&format!("ptr {last}"), &format!("ptr {from}"), &ty);
        self.use_value_at(scope, &ty, &format!("ptr {last}"));
        self.line(format!("call void @llvm.lifetime.end(ptr {last})"));
    }

    fn temporary(&mut self, scope: &Scope, ty: &Type) -> String {
        let ty = match self.variant(&["", "", "byte slot", "word slot"]) {
            "byte slot" => format!("[{} x i8]", ty.size() + 8 * self.random.usize(0..3)),
            "word slot" => format!("[{} x i64]", ty.size() / 8),
            _ => ty.to_string(),
        };
        if self.variant(&["", "", "", "one of two slots"]).is_empty() {
            return self.slot(&ty);
        }
        let slots = [(); 2].map(|()| self.slot(&ty));
        self.select(scope, "ptr", &slots)
    }

    /// Copies a `ty`, whose size is a multiple of 8. Both places are pointers with their types.
    pub fn copy(&mut self, to: &str, from: &str, ty: &Type) {
        match self.variant(&["", "memcpy", "memcpy", "memmove", "word copy"]) {
            "" => {
                let value = self.load(&ty.to_string(), from);
                self.store(&ty.to_string(), &value, to);
            }
            "word copy" => {
                for word in 0..ty.size() / 8 {
                    let [to, from] = [to, from].map(|place| {
                        let address = self.value(format!("getelementptr i64, {place}, i64 {word}"));
                        format!("{} {address}", place.rsplit_once(' ').unwrap().0)
                    });
                    let value = self.load("i64", &from);
                    self.store("i64", &value, &to);
                }
            }
            intrinsic => {
                let [to, from] = [to, from].map(|place| place.replace(" %", " align 8 %"));
                let size = ty.size();
                self.line(format!("call void @llvm.{intrinsic}({to}, {from}, i64 {size}, i1 0)"));
            }
        }
    }

    /// A local variable that points at a field, and may be moved to another object's.
    pub fn cursor(&mut self, scope: &mut Scope) {
        let (slot, field) = (format!("ptr {}", self.slot(REFERENCE)), self.pick(&scope.fields));
        self.store(REFERENCE, &field, &slot);
        self.repeat(scope, |writer, scope, _| {
            writer.meanwhile(scope);
            let field = writer.load(REFERENCE, &slot);
            writer.touch(scope, &format!("{REFERENCE} {field}"));
            let condition = writer.condition(scope);
            writer.when(scope, &condition, |writer, scope| {
                let object = writer.pick(&scope.objects);
                let field = writer.offset(&object, 16);
                writer.store(REFERENCE, &field, &slot);
            });
        });
    }

    /// A slot that is written on some paths only.
    pub fn unwritten_slot(&mut self, scope: &mut Scope) {
        if self.unwritten == Unwritten::Null && !self.variant(&["", "read as null"]).is_empty() {
            return self.lazy_slot(scope);
        }
        let ty = self.type_with_references();
        let (slot, written) =
            (format!("ptr {}", self.slot(&ty.to_string())), self.condition(scope));
        self.when(scope, &written, |writer, scope| writer.store_new_value(scope, &ty, &slot));
        self.meanwhile(scope);
        self.when(scope, &written, |writer, scope| writer.use_value_at(scope, &ty, &slot));
    }

    /// Makes an object the first time that its slot is found to be null.
    fn lazy_slot(&mut self, scope: &mut Scope) {
        let slot = self.slot(REFERENCE);
        self.line_at_entry(&format!("{STILL_ONLY}store {REFERENCE} null, ptr {slot}"));
        let slot = format!("ptr {slot}");
        self.repeat(scope, |writer, scope, _| {
            let found = writer.load(REFERENCE, &slot);
            let is_null = writer.value(format!("icmp eq {REFERENCE} {found}, null"));
            writer.when(scope, &is_null, |writer, scope| {
                let object = writer.make(&scope.hash);
                writer.store(REFERENCE, &object, &slot);
            });
            writer.meanwhile(scope);
            writer.use_object_at(scope, &slot);
        });
    }

    /// A function returns a flag and a payload, which is undefined unless the flag is set.
    pub fn optional(&mut self, scope: &mut Scope) {
        let payload = self.type_with_references();
        let ty = format!("{{ i1, {payload} }}");
        let function = self.helper(&ty, &["i64"]);
        self.define(&function, |writer, parameters| {
            let inner = writer.new_scope(&function, &parameters[0], scope.depth + 1);
            let ([some, none], condition) = (writer.labels(), writer.condition(&inner));
            writer.line(format!("br i1 {condition}, label {some}, label {none}"));
            writer.start_block(&none);
            let nothing = writer.pick(&["undef", "poison"]);
            writer.line(format!("ret {ty} {{ i1 false, {payload} {nothing} }}"));
            writer.start_block(&some);
            let value = writer.new_value(&inner, &payload);
            let flagged = format!("{ty} {{ i1 true, {payload} poison }}");
            let result = writer.value(format!("insertvalue {flagged}, {payload} {value}, 1"));
            writer.line(format!("ret {ty} {result}"));
        });
        let result = self.value(function.call(slice::from_ref(&scope.hash)));
        self.meanwhile(scope);
        let is_some = self.value(format!("extractvalue {ty} {result}, 0"));
        self.when(scope, &is_some, |writer, scope| {
            let value = writer.value(format!("extractvalue {ty} {result}, 1"));
            writer.use_value(scope, &payload, &value);
        });
    }
}
