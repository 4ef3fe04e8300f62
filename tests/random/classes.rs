//! Statements of the random programs that use classes, constants and packed values.

use super::{Generator, Scope};

pub const PRELUDE: &str = r#"
!part = !llvm.struct<(i8, !gc.ref)>
gc.layout @Holder fields(const !gc.ref) data(@origin)
gc.layout @Wrapper extends @Holder fields(!part) data(@other_origin)
gc.constant private @origin : @Object fields [1, 2, 3, 4, @origin, 0]
gc.constant private @other_origin : @Object fields [5, 6, 7, 8, @origin, 9]
"#;

impl Generator {
    /// Puts objects into one of two classes, and takes them out after another statement.
    pub fn classes(&mut self, scope: &mut Scope) {
        let [first, second] = [(); 2].map(|()| self.pick(&scope.objects));
        let empty = self.value("llvm.mlir.zero : !part".to_owned());
        let part = self.value(format!("llvm.insertvalue {second}, {empty}[1] : !part"));
        let holder = self.value(format!("gc.new @Holder({first}) : (!gc.ref) -> !gc.ref"));
        let wrapper =
            self.value(format!("gc.new @Wrapper({second}, {part}) : (!gc.ref, !part) -> !gc.ref"));
        let condition = self.condition(scope);
        let either = self.value(format!("arith.select {condition}, {holder}, {wrapper} : !gc.ref"));
        self.statement(scope, 2);

        let is_wrapper = self.value(format!("gc.is_instance {either} of @Wrapper : !gc.ref"));
        let held = self.value(format!("gc.load {either} field @Holder[0] : !gc.ref -> !gc.ref"));
        let data = self.value(format!("gc.layout_data {either} as @Holder : !gc.ref -> !gc.ref"));
        let part = self.value(format!("gc.load {wrapper} field @Wrapper[1] : !gc.ref -> !part"));
        let inner = self.value(format!("llvm.extractvalue {part}[1] : !part"));
        let chosen = self.value(format!("arith.select {is_wrapper}, {inner}, {data} : !gc.ref"));
        [held, chosen].into_iter().for_each(|object| self.use_object(scope, object));
    }

    /// Packs a number or an object, which may be a constant.
    pub fn packed(&mut self, scope: &mut Scope) {
        let (object, hash) = (self.pick(&scope.objects), scope.hash.clone());
        let constant = self.value("gc.reference @origin : !gc.ref".to_owned());
        let inside = self.pick(&[object.clone(), constant]);
        let value = self.value(format!("gc.pack {hash}, {inside} : !gc.ref -> !gc.tagged"));
        self.line("gc.poll".to_owned());
        self.statement(scope, 2);

        let bits = self.value(format!("gc.unpack {value} : !gc.tagged -> i64"));
        let unpacked = self.value(format!("gc.unpack {value} : !gc.tagged -> !gc.ref"));
        let is_number = self.value(format!("gc.is_null {unpacked} : !gc.ref"));
        scope.hash = self.value(format!("arith.addi {bits}, {} : i64", scope.hash));
        let object =
            self.value(format!("arith.select {is_number}, {object}, {unpacked} : !gc.ref"));
        self.use_object(scope, object);
    }
}
