//! Makes a value of any type from the hash and the objects, and mixes one into the hash.

use super::{Scope, Writer, types::Type};

impl Writer {
    pub fn new_value(&mut self, scope: &Scope, ty: &Type) -> String {
        match ty {
            Type::Reference => self.pick(&scope.objects),
            Type::Integer(bits) => {
                let salt = self.random.i32(..);
                let word = self.value(format!("xor i64 {}, {salt}", scope.hash));
                self.resize(word, 64, *bits)
            }
            Type::Float(..) => {
                let small = self.new_value(scope, &Type::Integer(16));
                self.value(format!("sitofp i16 {small} to {ty}"))
            }
            Type::Vector(..) | Type::Array(..) | Type::Struct(_) => {
                let mut whole = "poison".to_owned();
                for (index, member) in ty.members().iter().enumerate() {
                    let part = format!("{ty} {whole}, {member} {}", self.new_value(scope, member));
                    whole = self.value(match ty {
                        Type::Vector(..) => format!("insertelement {part}, i32 {index}"),
                        _ => format!("insertvalue {part}, {index}"),
                    });
                }
                whole
            }
        }
    }

    pub fn use_value(&mut self, scope: &mut Scope, ty: &Type, value: &str) {
        match ty {
            Type::Reference => self.use_object(scope, value),
            Type::Integer(bits) => {
                let word = self.resize(value.to_owned(), *bits, 64);
                self.mix(scope, &word);
            }
            Type::Float(..) => {
                let word = self.value(format!("fptosi {ty} {value} to i64"));
                self.mix(scope, &word);
            }
            Type::Vector(..) | Type::Array(..) | Type::Struct(_) => {
                for (index, member) in ty.members().iter().enumerate() {
                    let part = self.value(match ty {
                        Type::Vector(..) => format!("extractelement {ty} {value}, i32 {index}"),
                        _ => format!("extractvalue {ty} {value}, {index}"),
                    });
                    self.use_value(scope, member, &part);
                }
            }
        }
    }

    /// `place` is a pointer with its type, and is aligned to 8.
    pub fn store_new_value(&mut self, scope: &Scope, ty: &Type, place: &str) {
        let value = self.new_value(scope, ty);
        self.store(&ty.to_string(), &value, place);
    }

    pub fn use_value_at(&mut self, scope: &mut Scope, ty: &Type, place: &str) {
        let value = self.load(&ty.to_string(), place);
        self.use_value(scope, ty, &value);
    }

    fn resize(&mut self, value: String, from: usize, to: usize) -> String {
        if from == to {
            return value;
        }
        let cast = if from < to { "sext" } else { "trunc" };
        self.value(format!("{cast} i{from} {value} to i{to}"))
    }
}
