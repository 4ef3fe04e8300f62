//! Statements that call functions of any convention and signature, which collect.

use super::{
    DEEPEST, Scope, Writer,
    functions::Function,
    types::{DOUBLE, LONG_DOUBLE, NUMBERS, Type, WORD},
};

const CONVENTIONS: &[&str] = &[
    "fastcc",
    "coldcc",
    "tailcc",
    "swiftcc",
    "swifttailcc",
    "preserve_mostcc",
    "preserve_allcc",
    "preserve_nonecc",
    "ghccc",
    "win64cc",
    "x86_regcallcc",
];
/// What every convention can pass.
const PLAIN: &[Type] = &[WORD, WORD, Type::Integer(32), DOUBLE, Type::Reference, Type::Reference];

/// A function with the types of its values. At least one parameter is a reference.
struct Callee {
    function: Function,
    parameters: Vec<Type>,
    result: Option<Type>,
}

impl Writer {
    pub fn call_with_convention(&mut self, scope: &mut Scope) {
        let convention = self.variant(CONVENTIONS);
        // GHC's has no stack arguments and no result, and its second register is the frame pointer.
        let (parameters, result) = match convention {
            "ghccc" => (vec![Type::Reference], None),
            _ => {
                (self.parameters(PLAIN, 12), self.pick(&[None, Some(WORD), Some(Type::Reference)]))
            }
        };
        let callee = self.callee(convention, parameters, result);
        self.define_callee(&callee, scope.depth + 1);
        self.use_callee(scope, &callee);
    }

    pub fn call_with_odd_types(&mut self, scope: &mut Scope) {
        let types = [self.odd_type(), WORD, Type::Reference];
        let (parameters, result) = (self.parameters(&types, 3), self.odd_type());
        let convention = self.pick(&["ccc", "fastcc"]);
        let callee = self.callee(convention, parameters, Some(result));
        self.define_callee(&callee, scope.depth + 1);
        self.use_callee(scope, &callee);
    }

    /// A chain of functions, each of which collects and then jumps to the next.
    pub fn tail_calls(&mut self, scope: &mut Scope) {
        let convention = self.variant(&["tailcc", "tailcc", "swifttailcc", "ccc"]);
        let (parameters, result) =
            (self.parameters(PLAIN, 12), self.pick(&[WORD, Type::Reference]));
        let mut next = self.callee(convention, parameters, Some(result));
        self.define_callee(&next, DEEPEST);
        for _ in 0..self.random.usize(1..3) {
            // C's convention can jump only between functions of one signature.
            let parameters = match convention == "ccc" || self.random.usize(0..3) == 0 {
                true => next.parameters.clone(),
                false => self.parameters(PLAIN, 12),
            };
            let mut callee = self.callee(convention, parameters, next.result.clone());
            callee.function.home = next.function.home;
            self.define_jump(&callee, &next);
            next = callee;
        }
        self.use_callee(scope, &next);
    }

    fn odd_type(&mut self) -> Type {
        match self.variant(&["odd integer", "x86_fp80", "fp128", "vector", "struct", "references"])
        {
            "odd integer" => Type::Integer(self.pick(&[1, 7, 24, 48, 65, 128, 256])),
            "x86_fp80" => LONG_DOUBLE,
            "fp128" => Type::Float("fp128", 16),
            "vector" => {
                let lanes =
                    [Type::Integer(8), Type::Integer(32), WORD, Type::Float("float", 4), DOUBLE];
                Type::Vector(self.pick(&[1, 2, 3, 4, 8]), Box::new(self.pick(&lanes)))
            }
            "struct" => self.struct_of(&[NUMBERS, &[Type::Reference, Type::Reference]].concat()),
            _ => self.type_with_references(),
        }
    }

    fn parameters(&mut self, types: &[Type], most: usize) -> Vec<Type> {
        let count = self.random.usize(0..most);
        let mut parameters = Vec::from_iter((0..count).map(|_| self.pick(types)));
        parameters.insert(self.random.usize(0..=count), Type::Reference);
        parameters
    }

    fn callee(
        &mut self,
        convention: &'static str,
        parameters: Vec<Type>,
        result: Option<Type>,
    ) -> Callee {
        let name = result.as_ref().map_or("void".to_owned(), Type::to_string);
        Callee {
            function: Function { convention, ..self.helper(&name, &parameters) },
            parameters,
            result,
        }
    }

    /// Collects, and uses the parameters. A reference comes last, to take the hash to the caller.
    fn receive(&mut self, callee: &Callee, values: &[String], depth: usize) -> Scope {
        let mut scope = self.new_scope(&callee.function, "7", depth);
        self.nested(&mut scope);
        let mut parameters = Vec::from_iter(callee.parameters.iter().zip(values));
        parameters.sort_by_key(|(ty, _)| **ty == Type::Reference);
        for (ty, value) in parameters {
            self.use_value(&mut scope, ty, value);
        }
        scope
    }

    fn define_callee(&mut self, callee: &Callee, depth: usize) {
        self.define(&callee.function, |writer, values| {
            writer.part(Self::vary_frame);
            let scope = writer.receive(callee, values, depth);
            let value = callee.result.as_ref().map(|ty| writer.new_value(&scope, ty));
            writer.line(format!("ret {} {}", callee.function.result, value.unwrap_or_default()));
        });
    }

    fn define_jump(&mut self, callee: &Callee, next: &Callee) {
        self.define(&callee.function, |writer, values| {
            let scope = writer.receive(callee, values, DEEPEST);
            let mut arguments = Vec::new();
            for (index, ty) in next.parameters.iter().enumerate() {
                let stays = callee.parameters.get(index) == Some(ty) && writer.random.bool();
                arguments.push(if stays {
                    values[index].clone()
                } else {
                    writer.new_value(&scope, ty)
                });
            }
            let marker = writer.variant(&["tail", "musttail"]);
            let result = writer.value(format!("{marker} {}", next.function.call(&arguments)));
            writer.line(format!("ret {} {result}", callee.function.result));
        });
    }

    fn use_callee(&mut self, scope: &mut Scope, Callee { function, parameters, result }: &Callee) {
        let arguments = Vec::from_iter(parameters.iter().map(|ty| self.new_value(scope, ty)));
        let mut target = function.name.clone();
        if !self.variant(&["", "", "", "indirect"]).is_empty() {
            let table = self.slot("ptr");
            self.line(format!("store volatile ptr {target}, ptr {table}, align 8"));
            target = self.value(format!("load volatile ptr, ptr {table}, align 8"));
        }
        let call = function.call_through(&target, &arguments);
        if let Some(ty) = result {
            let value = self.value(call);
            self.meanwhile(scope);
            self.use_value(scope, ty, &value);
        } else {
            self.line(call);
        }
        let last = parameters.iter().rposition(|ty| *ty == Type::Reference).unwrap();
        self.use_object(scope, &arguments[last]);
    }
}
