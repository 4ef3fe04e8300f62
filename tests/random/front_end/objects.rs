//! The plain statements, which make, link, read and write objects.

use super::{REFERENCE, Scope, Writer};

/// Where an object's references start, and how many it has.
pub const FIRST_REFERENCE: usize = 24;
pub const REFERENCES: usize = 4;

impl Writer {
    pub fn make(&mut self, number: &str) -> String {
        self.value(format!("call {REFERENCE} @make(i64 {number})"))
    }

    pub fn offset(&mut self, object: &str, bytes: usize) -> String {
        self.value(format!("getelementptr inbounds i8, {REFERENCE} {object}, i64 {bytes}"))
    }

    pub fn condition(&mut self, scope: &Scope) -> String {
        let shift = self.random.u32(0..24);
        let shifted = self.value(format!("lshr i64 {}, {shift}", scope.hash));
        self.value(format!("trunc i64 {shifted} to i1"))
    }

    pub fn select(&mut self, scope: &Scope, ty: &str, [a, b]: &[String; 2]) -> String {
        let condition = self.condition(scope);
        self.value(format!("select i1 {condition}, {ty} {a}, {ty} {b}"))
    }

    /// `place` is a pointer with its type.
    pub fn load(&mut self, ty: &str, place: &str) -> String {
        self.value(format!("load {ty}, {place}, align 8"))
    }

    pub fn store(&mut self, ty: &str, value: &str, place: &str) {
        self.line(format!("store {ty} {value}, {place}, align 8"));
    }

    pub fn mix(&mut self, scope: &mut Scope, number: &str) {
        let scaled = self.value(format!("mul i64 {}, 1000003", scope.hash));
        scope.hash = self.value(format!("add i64 {scaled}, {number}"));
    }

    /// Reads a number and writes it anew, so that a write to an old copy shows too.
    pub fn touch(&mut self, scope: &mut Scope, place: &str) {
        let number = self.load("i64", place);
        self.mix(scope, &number);
        self.store("i64", &scope.hash, place);
    }

    pub fn use_object(&mut self, scope: &mut Scope, object: &str) {
        let field = self.offset(object, 8);
        self.touch(scope, &format!("{REFERENCE} {field}"));
        scope.objects.push(object.to_owned());
    }

    /// Loads a reference and uses it.
    pub fn use_object_at(&mut self, scope: &mut Scope, place: &str) {
        let object = self.load(REFERENCE, place);
        self.use_object(scope, &object);
    }

    pub fn safepoint(&mut self, scope: &mut Scope) {
        if self.random.bool() {
            self.line("call void @gc_mlir_collect()".to_owned());
        } else {
            scope.objects.push(self.make(&scope.hash));
        }
    }

    pub fn plain_statement(&mut self, scope: &mut Scope) {
        let objects = [(); 2].map(|()| self.pick(&scope.objects));
        let field = self.pick(&scope.fields);
        let link = FIRST_REFERENCE + 8 * self.random.usize(0..REFERENCES);
        match self.random.usize(0..7) {
            0 => self.safepoint(scope),
            1 => self.use_object(scope, &objects[0]),
            2 => self.touch(scope, &format!("{REFERENCE} {field}")),
            3 => scope.fields.push(self.offset(&objects[0], 8 + link % 16)),
            4 => scope.objects.push(self.select(scope, REFERENCE, &objects)),
            5 => {
                let place = self.offset(&objects[0], link);
                self.store(REFERENCE, &objects[1], &format!("{REFERENCE} {place}"));
            }
            _ => {
                let place = self.offset(&objects[0], link);
                self.use_object_at(scope, &format!("{REFERENCE} {place}"));
            }
        }
    }
}
