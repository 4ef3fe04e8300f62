//! Statements that give an old object the only reference to a young one.

use super::{
    REFERENCE, Scope, Writer,
    functions::LEAF,
    objects::{FIRST_REFERENCE, REFERENCES},
    types::Type,
};

/// Writes a young object to some fields in a row. The first is given as a pointer with its type.
type Write = fn(&mut Writer, young: &str, place: &str, fields: usize);
/// Gives the type and the value of a pointer to some byte of an object.
type Address = fn(&mut Writer, object: &str, bytes: usize) -> (&'static str, String);

impl Writer {
    pub fn heap_store(&mut self, scope: &mut Scope) {
        self.old_to_young(scope, Self::field_address, Self::store_somehow);
    }

    pub fn heap_copy(&mut self, scope: &mut Scope) {
        self.old_to_young(scope, Self::field_address, Self::copy_somehow);
    }

    pub fn store_through_computed_address(&mut self, scope: &mut Scope) {
        self.old_to_young(scope, Self::computed_address, |writer, young, place, _| {
            writer.store(REFERENCE, young, place);
        });
    }

    fn old_to_young(&mut self, scope: &mut Scope, address: Address, write: Write) {
        let fields = self.pick(&[1, 1, 2, REFERENCES]);
        let bytes = FIRST_REFERENCE + 8 * self.random.usize(0..=REFERENCES - fields);
        let (old, young) = (self.pick(&scope.objects), self.make(&scope.hash));
        match self.variant(&["", "", "setter of an object", "setter of a field"]) {
            "" => {
                let (pointer, place) = address(self, &old, bytes);
                write(self, &young, &format!("{pointer} {place}"), fields);
            }
            "setter of an object" => {
                let setter = self.helper("void", &[REFERENCE; 2]);
                self.define(&setter, |writer, parameters| {
                    let (pointer, place) = address(writer, &parameters[0], bytes);
                    write(writer, &parameters[1], &format!("{pointer} {place}"), fields);
                    writer.line("ret void".to_owned());
                });
                self.line(setter.call(&[old.clone(), young]));
            }
            _ => {
                let (pointer, place) = address(self, &old, bytes);
                let mut setter = self.helper("void", &[pointer, REFERENCE]);
                setter.attributes.push(LEAF);
                self.define(&setter, |writer, parameters| {
                    write(writer, &parameters[1], &format!("{pointer} {}", parameters[0]), fields);
                    writer.line("ret void".to_owned());
                });
                self.line(setter.call(&[place, young]));
            }
        }
        // Under stress this collects the young objects, and then takes the place of a lost one.
        scope.objects.push(self.make("1"));
        self.nested(scope);
        let place = self.offset(&old, bytes);
        self.use_object_at(scope, &format!("{REFERENCE} {place}"));
    }

    fn field_address(&mut self, object: &str, bytes: usize) -> (&'static str, String) {
        (REFERENCE, self.offset(object, bytes))
    }

    fn computed_address(&mut self, object: &str, bytes: usize) -> (&'static str, String) {
        let instruction = match self.variant(&["raw", "raw", "from an integer", "cast back"]) {
            "raw" => return ("ptr", self.raw_address(object, bytes)),
            "from an integer" => {
                let start = self.value(format!("ptrtoint {REFERENCE} {object} to i64"));
                format!("inttoptr i64 {}", self.value(format!("add i64 {start}, {bytes}")))
            }
            _ => {
                let start = self.value(format!("addrspacecast {REFERENCE} {object} to ptr"));
                let field = self.value(format!("getelementptr i8, ptr {start}, i64 {bytes}"));
                format!("addrspacecast ptr {field}")
            }
        };
        (REFERENCE, self.value(format!("{instruction} to {REFERENCE}")))
    }

    /// A value of `ty` whose references are all `young`.
    fn filled_with(&mut self, young: &str, ty: &Type) -> String {
        let objects = vec![young.to_owned()];
        self.new_value(&Scope { objects, fields: Vec::new(), hash: "0".to_owned(), depth: 0 }, ty)
    }

    fn store_somehow(&mut self, young: &str, place: &str, fields: usize) {
        let value = format!("{REFERENCE} {young}");
        let forms =
            ["atomic", "volatile", "xchg", "cmpxchg", "array", "vector", "as a number", "pattern"];
        let write = match self.variant(&forms) {
            "atomic" => format!("store atomic {value}, {place} release, align 8"),
            "volatile" => format!("store volatile {value}, {place}, align 8"),
            "xchg" => format!("atomicrmw xchg {place}, {value} seq_cst, align 8"),
            "cmpxchg" => {
                let old = self.load(REFERENCE, place);
                format!("cmpxchg {place}, {REFERENCE} {old}, {value} seq_cst seq_cst, align 8")
            }
            "as a number" => {
                let number = self.value(format!("ptrtoint {value} to i64"));
                format!("store i64 {number}, {place}, align 8")
            }
            "pattern" => format!(
                "call void @llvm.experimental.memset.pattern({place}, {value}, i64 {fields}, i1 0)"
            ),
            form => {
                let row = if form == "array" { Type::Array } else { Type::Vector };
                let ty = row(fields, Box::new(Type::Reference));
                format!("store {ty} {}, {place}, align 8", self.filled_with(young, &ty))
            }
        };
        self.line(write);
    }

    fn copy_somehow(&mut self, young: &str, place: &str, fields: usize) {
        let ty = Type::Array(fields, Box::new(Type::Reference));
        let from = if self.variant(&["from the heap", "from the stack"]) == "from the heap" {
            // A new object refers to itself.
            format!("{REFERENCE} {}", self.offset(young, FIRST_REFERENCE))
        } else {
            let (slot, value) = (self.slot(&ty.to_string()), self.filled_with(young, &ty));
            self.store(&ty.to_string(), &value, &format!("ptr {slot}"));
            format!("ptr {slot}")
        };
        self.copy(place, &from, &ty);
    }
}
