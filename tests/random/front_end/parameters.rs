//! Statements that pass arguments and results through memory.

use super::{
    REFERENCE, Scope, Writer,
    functions::typed,
    types::{DOUBLE, NUMBERS, Type, WORD},
};

impl Writer {
    /// A function collects, and leaves its result where its caller says.
    pub fn out_parameter(&mut self, scope: &mut Scope) {
        let forms = ["plain", "plain", "noalias", "sret", "sret", "sret in the heap", "swifterror"];
        let (form, ty) = (self.variant(&forms), self.type_with_references());
        match form {
            "swifterror" => self.swift_error(scope),
            "sret in the heap" => {
                let ty = self.struct_of(NUMBERS);
                let inside = self.boxed(&ty);
                let buffer = self.value(format!("addrspacecast {REFERENCE} {inside} to ptr"));
                self.fill(scope, &ty, &format!("sret({ty}) align 8"), buffer);
                self.use_value_at(scope, &ty, &format!("{REFERENCE} {inside}"));
            }
            _ => {
                let attribute = match form {
                    "sret" => format!("sret({ty}) align 8"),
                    _ => form.replace("plain", ""),
                };
                let slot = self.slot(&ty.to_string());
                self.fill(scope, &ty, &attribute, slot.clone());
                self.use_value_at(scope, &ty, &format!("ptr {slot}"));
            }
        }
    }

    fn fill(&mut self, scope: &mut Scope, ty: &Type, attribute: &str, buffer: String) {
        let function = self.helper("void", &[&format!("ptr {attribute}"), "i64"]);
        self.define(&function, |writer, parameters| {
            let mut inner = writer.new_scope(&function, &parameters[1], scope.depth + 1);
            writer.store_new_value(&inner, ty, &format!("ptr {}", parameters[0]));
            writer.meanwhile(&mut inner);
            writer.line("ret void".to_owned());
        });
        self.line(function.call(&[buffer, scope.hash.clone()]));
        self.meanwhile(scope);
    }

    /// Swift's error is a variable that travels in a register. Here it holds a number.
    fn swift_error(&mut self, scope: &mut Scope) {
        let mut function = self.helper("void", &["i64", "ptr swifterror"]);
        function.convention = "swiftcc";
        self.define(&function, |writer, parameters| {
            let mut inner = writer.new_scope(&function, &parameters[0], scope.depth + 1);
            writer.nested(&mut inner);
            let error = writer.value(format!("inttoptr i64 {} to ptr", inner.hash));
            writer.store("ptr", &error, &format!("ptr {}", parameters[1]));
            writer.line("ret void".to_owned());
        });
        let slot = self.alloca("swifterror ptr, align 8");
        self.store("ptr", "null", &format!("ptr {slot}"));
        self.line(function.call(&[scope.hash.clone(), slot.clone()]));
        let error = self.load("ptr", &format!("ptr {slot}"));
        let number = self.value(format!("ptrtoint ptr {error} to i64"));
        self.mix(scope, &number);
    }

    /// The callee gets a copy of a struct on the stack, and both use theirs after it has collected.
    pub fn by_value(&mut self, scope: &mut Scope) {
        let ty = self.type_with_references();
        let function = self.helper("i64", &["i64", &format!("ptr byval({ty}) align 8")]);
        self.define(&function, |writer, parameters| {
            writer.part(Self::vary_frame);
            let mut inner = writer.new_scope(&function, &parameters[0], scope.depth + 1);
            writer.nested(&mut inner);
            writer.use_value_at(&mut inner, &ty, &format!("ptr {}", parameters[1]));
            writer.line(format!("ret i64 {}", inner.hash));
        });
        let slot = self.slot(&ty.to_string());
        self.store_new_value(scope, &ty, &format!("ptr {slot}"));
        scope.hash = self.value(function.call(&[scope.hash.clone(), slot.clone()]));
        self.use_value_at(scope, &ty, &format!("ptr {slot}"));
    }

    /// The callee reads all its further arguments before its first safepoint.
    pub fn variadic_call(&mut self, scope: &mut Scope) {
        let mut choices = vec![WORD, DOUBLE];
        if !self.variant(&["", "", "variadic references"]).is_empty() {
            choices.push(Type::Reference);
        }
        let count = self.random.usize(1..10);
        let types = Vec::from_iter((0..count).map(|_| self.pick(&choices)));
        let function = self.helper("i64", &["i64", "..."]);
        self.define(&function, |writer, parameters| {
            let list = writer.slot("{ i32, i32, ptr, ptr }");
            writer.line(format!("call void @llvm.va_start(ptr {list})"));
            let read = |ty| writer.value(format!("va_arg ptr {list}, {ty}"));
            let values: Vec<String> = types.iter().map(read).collect();
            writer.line(format!("call void @llvm.va_end(ptr {list})"));
            let mut inner = writer.new_scope(&function, &parameters[0], scope.depth + 1);
            for (ty, value) in types.iter().zip(values) {
                writer.use_value(&mut inner, ty, &value);
            }
            writer.line(format!("ret i64 {}", inner.hash));
        });
        let values = Vec::from_iter(types.iter().map(|ty| self.new_value(scope, ty)));
        let further = typed(&Vec::from_iter(types.iter().map(Type::to_string)), &values);
        let call = format!("call i64 (i64, ...) {}(i64 {}, {further})", function.name, scope.hash);
        scope.hash = self.value(call);
    }
}
