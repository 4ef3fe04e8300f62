//! Calls and returns.

use wasmparser::Operator;

use super::{Translator, control::Handler};
use crate::{
    body::Value,
    link::Entity,
    text::{emit, list, value},
    trap::Trap,
    types::{Signature, Type},
};

enum Callee<'a> {
    Direct(&'a Entity),
    /// The code of a function object.
    Indirect(Value),
}

impl Translator<'_> {
    pub(super) fn call<'o>(&mut self, operator: Operator<'o>) -> Option<Operator<'o>> {
        use Operator::{
            Call, CallIndirect, CallRef, ReturnCall, ReturnCallIndirect, ReturnCallRef,
        };
        let is_tail = matches!(
            operator,
            ReturnCall { .. } | ReturnCallIndirect { .. } | ReturnCallRef { .. }
        );
        let (function, type_index) = match operator {
            Call { function_index } | ReturnCall { function_index } => {
                self.call_function(&self.instance.functions[function_index as usize], is_tail);
                return None;
            }
            CallRef { type_index } | ReturnCallRef { type_index } => {
                (self.pop_object(0, Trap::NullFunction), type_index)
            }
            CallIndirect { type_index, table_index }
            | ReturnCallIndirect { type_index, table_index } => {
                let function = self.table_element(table_index, Trap::UndefinedElement);
                self.trap_if_null(function, Trap::NullElement);
                let layout = self.layout(type_index);
                let fits = self.is_instance(function, layout);
                let is_wrong = self.not(fits);
                self.body.trap_if(is_wrong, Trap::WrongCallee);
                (function, type_index)
            }
            other => return Some(other),
        };
        let (layout, signature) =
            (self.layout(type_index), Signature::from(self.defined(type_index).unwrap_func()));
        let code = value!(
            self,
            Type::Pointer,
            "gc.load {function} field {layout}[0] : !ref -> {signature}"
        );
        self.call_any(Callee::Indirect(code), &signature, is_tail);
        None
    }

    pub fn call_function(&mut self, function: &Entity, is_tail: bool) {
        let signature = self.types[function.type_id()].unwrap_func().into();
        self.call_any(Callee::Direct(function), &signature, is_tail);
    }

    fn call_any(&mut self, callee: Callee, signature: &Signature, is_tail: bool) {
        let (arguments, (returned, passed)) =
            (list(self.pop_all(signature.parameters.len())), signature.split_results());
        let (op, target, attribute) = match callee {
            Callee::Direct(function) => ("func.call", function.symbol.clone(), None),
            Callee::Indirect(code) => {
                ("func.call_indirect", code.to_string(), self.program.convention())
            }
        };
        let results = match self.innermost().handler.filter(|_| !is_tail) {
            None => {
                let attributes = list(attribute.into_iter().chain(is_tail.then_some("gc.tail")));
                self.body.values(
                    returned,
                    format_args!("{op} {target}({arguments}) {{{attributes}}} : {signature}"),
                )
            }
            Some(handler) => {
                self.invoke(&callee, &format!("{target}({arguments})"), signature, handler)
            }
        };
        if is_tail {
            return self.leave(&results);
        }
        self.stack.extend(results);
        for (index, &ty) in passed.iter().enumerate() {
            let cell = self.program.result_cell(index, ty);
            let value = self.read_cell(&cell, ty);
            self.push(value);
        }
    }

    /// A call whose exceptions go to a handler of this function.
    fn invoke(
        &mut self,
        callee: &Callee,
        call: &str,
        signature: &Signature,
        handler: Handler,
    ) -> Vec<Value> {
        const EXCEPTION: &str = "!llvm.struct<(ptr, i32)>";
        self.catches = true;
        let [returned, pad] = [(); 2].map(|()| self.body.label());
        let convention = self
            .program
            .convention()
            .map(|it| format!("{{call_attrs = {{{it}}}}}"))
            .unwrap_or_default();
        let own_type =
            if let Callee::Indirect(_) = callee { format!("{signature}, ") } else { String::new() };
        let any = value!(self, Type::Pointer, "llvm.mlir.zero : !llvm.ptr");
        let token = value!(
            self,
            Type::Pointer,
            "gc.invoke {call} pending to {returned} unwind {pad} {convention} : {own_type}{signature}"
        );

        emit!(self, "{pad}:");
        let landed = self.body.values(
            &[Type::Pointer; 2],
            format_args!("gc.landingpad {token} clauses({any} : !llvm.ptr) : {EXCEPTION}"),
        );
        let pointer =
            value!(self, Type::Pointer, "llvm.extractvalue {}[0] : {EXCEPTION}", landed[1]);
        let exception = value!(self, Type::Ref, "gc.catch {pointer} : !llvm.ptr -> !ref");
        self.body.write(handler.exception, exception);
        self.body.jump(handler.block);

        emit!(self, "{returned}:");
        let results = match signature.split_results().0 {
            [] => Vec::new(),
            types => self.body.values(types, format_args!("gc.result {token} : {}", list(types))),
        };
        let next = self.body.block();
        self.body.jump(next);
        self.body.start(next);
        results
    }

    pub(super) fn return_results(&mut self) {
        let mut results = self.pop_all(self.signature.results.len());
        for (index, value) in
            results.split_off(self.signature.split_results().0.len()).into_iter().enumerate()
        {
            let cell = self.program.result_cell(index, value.ty);
            self.write_cell(&cell, value);
        }
        self.leave(&results);
    }

    fn leave(&mut self, results: &[Value]) {
        let colon = if results.is_empty() { "" } else { " : " };
        emit!(self, "func.return {}{colon}{}", list(results), list(results.iter().map(|it| it.ty)));
        self.dead = Some(0);
    }
}
