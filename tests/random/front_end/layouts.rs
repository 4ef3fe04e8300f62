//! Statements that rely on the target's data layout.

use super::{
    REFERENCE, Scope, Writer,
    types::{NUMBERS, Scalar, Type},
};

/// Memory for a struct: a pointer, its type and the struct's.
struct Record {
    start: String,
    pointer: &'static str,
    ty: Type,
}

impl Writer {
    /// `sizeof` or `offsetof`, as an address behind null.
    pub fn type_size(&mut self, scope: &mut Scope) {
        let ty = self.struct_of(NUMBERS);
        let (element, field) = (self.random.usize(0..3), self.random.usize(0..ty.members().len()));
        let end = self.value(format!("getelementptr {ty}, ptr null, i64 {element}, i32 {field}"));
        let size = self.value(format!("ptrtoint ptr {end} to i64"));
        self.mix(scope, &size);
    }

    /// Writes the fields of a struct and reads them later, each by its index or by its offset.
    pub fn record(&mut self, scope: &mut Scope) {
        let record = self.new_record();
        let scalars = record.ty.scalars();
        for scalar in &scalars {
            let (value, place) = (self.new_value(scope, &scalar.ty), self.place(&record, scalar));
            self.line(format!("store {} {value}, {place}", scalar.ty));
        }
        self.meanwhile(scope);
        for scalar in &scalars {
            let place = self.place(&record, scalar);
            let value = self.value(format!("load {}, {place}", scalar.ty));
            self.use_value(scope, &scalar.ty, &value);
        }
    }

    fn new_record(&mut self) -> Record {
        let home = self.variant(&["on the stack", "in a global", "in the heap"]);
        let references = if home == "in a global" { 0 } else { 3 };
        let ty = self.struct_of(&[NUMBERS, &vec![Type::Reference; references]].concat());
        let (start, pointer) = match home {
            "on the stack" => (self.slot(&ty.to_string()), "ptr"),
            "in a global" => (self.global("global", &ty.to_string(), "zeroinitializer"), "ptr"),
            _ => (self.boxed(&ty), REFERENCE),
        };
        Record { start, pointer, ty }
    }

    /// Allocates an object that holds a `ty`, and gives the address of that.
    pub fn boxed(&mut self, ty: &Type) -> String {
        let references = ty.scalars().into_iter().filter(|scalar| scalar.ty == Type::Reference);
        let offsets = Vec::from_iter(references.map(|scalar| 8 + scalar.offset));
        let words = [vec![1, 8 + ty.size().next_multiple_of(8), 0, 0, offsets.len()], offsets];
        let words = Vec::from_iter(words.concat().iter().map(|word| format!("i32 {word}")));
        let array = format!("[{} x i32]", words.len());
        let layout = self.global("constant", &array, &format!("[{}]", words.join(", ")));
        let object = self.value(format!("call {REFERENCE} @gc_mlir_allocate(ptr {layout}, i64 0)"));
        self.offset(&object, 8)
    }

    /// The address of a field, with its type and its alignment.
    fn place(&mut self, Record { start, pointer, ty }: &Record, scalar: &Scalar) -> String {
        let path: String = scalar.path.iter().map(|index| format!(", i32 {index}")).collect();
        let address = match self.random.bool() {
            true => format!("{ty}, {pointer} {start}, i32 0{path}"),
            false => format!("i8, {pointer} {start}, i64 {}", scalar.offset),
        };
        let address = self.value(format!("getelementptr inbounds {address}"));
        format!("{pointer} {address}, align {}", scalar.ty.size().min(8))
    }
}
