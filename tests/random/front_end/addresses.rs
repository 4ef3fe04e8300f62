//! Statements that keep references in globals, and that use the addresses of objects.

use super::{REFERENCE, Scope, Writer, functions::LEAF};

impl Writer {
    pub fn global_root(&mut self, scope: &mut Scope) {
        let ty = self.type_with_references();
        let class = format!("{} global", self.variant(&["", "", "thread_local"]));
        let place = format!("ptr {}", self.global(&class, &ty.to_string(), "zeroinitializer"));
        // Nothing else keeps this one alive.
        let only_there = Scope { objects: vec![self.make(&scope.hash)], ..scope.clone() };
        self.store_new_value(&only_there, &ty, &place);
        self.meanwhile(scope);
        self.use_value_at(scope, &ty, &place);
    }

    /// A plain pointer to a place in `object`, which is good until the next safepoint.
    pub fn raw_address(&mut self, object: &str, bytes: usize) -> String {
        if self.variant(&["addrspacecast", "ptrtoint"]) == "addrspacecast" {
            let field = self.offset(object, bytes);
            return self.value(format!("addrspacecast {REFERENCE} {field} to ptr"));
        }
        let start = self.value(format!("ptrtoint {REFERENCE} {object} to i64"));
        let address = self.value(format!("add i64 {start}, {bytes}"));
        self.value(format!("inttoptr i64 {address} to ptr"))
    }

    /// A loop over an object's numbers that has no safepoint, unless the compiler gives it one.
    pub fn raw_loop(&mut self, scope: &mut Scope) {
        let object = self.pick(&scope.objects);
        let numbers = self.raw_address(&object, 8);
        if self.variant(&["", "", "in a leaf"]).is_empty() {
            self.touch_numbers(scope, &numbers);
        } else {
            let mut function = self.helper("i64", &["i64", "ptr"]);
            function.attributes.push(LEAF);
            self.define(&function, |writer, parameters| {
                let mut inner = Scope { hash: parameters[0].clone(), ..scope.clone() };
                writer.touch_numbers(&mut inner, &parameters[1]);
                writer.line(format!("ret i64 {}", inner.hash));
            });
            scope.hash = self.value(function.call(&[scope.hash.clone(), numbers]));
        }
        self.meanwhile(scope);
        self.use_object(scope, &object);
    }

    fn touch_numbers(&mut self, scope: &mut Scope, numbers: &str) {
        self.repeat(scope, |writer, scope, trip| {
            let index = writer.value(format!("and i64 {trip}, 1"));
            let place = writer.value(format!("getelementptr i64, ptr {numbers}, i64 {index}"));
            writer.touch(scope, &format!("ptr {place}"));
        });
    }

    /// Takes an address anew after each safepoint, which an optimiser may see no reason for.
    pub fn recomputed_address(&mut self, scope: &mut Scope) {
        let object = self.pick(&scope.objects);
        self.repeat(scope, |writer, scope, _| {
            writer.meanwhile(scope);
            let place = writer.raw_address(&object, 8);
            writer.touch(scope, &format!("ptr {place}"));
        });
        self.use_object(scope, &object);
    }
}
