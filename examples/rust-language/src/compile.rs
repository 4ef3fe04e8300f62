//! From S-expressions to `func`, `scf`, `arith` and `gc` ops.

use std::{cell::Cell, collections::HashMap};

use gc_mlir::dialect::{self as gc, Place};
use melior::{
    Context,
    dialect::{arith, func, scf},
    ir::{
        Block, BlockLike, Location, Module, Operation, Region, RegionLike, Type, Value,
        attribute::{FlatSymbolRefAttribute, IntegerAttribute, StringAttribute, TypeAttribute},
        r#type::{FunctionType, IntegerType},
    },
};

use crate::syntax::Expression;

const PRELUDE: &str = r#"
    llvm.func @printf(!llvm.ptr, ...) -> i32
    llvm.mlir.global private constant @format("%ld\0A\00")
    func.func private @print(%value: i64) {
      %format = llvm.mlir.addressof @format : !llvm.ptr
      llvm.call @printf(%format, %value) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
      return
    }"#;

const NUMBER: Place = Place::Field("Integer", 0);
const HEAD: Place = Place::Field("Pair", 0);
const TAIL: Place = Place::Field("Pair", 1);
const CODE: Place = Place::Field("Closure", 0);

type Result<T> = std::result::Result<T, String>;
/// The variables in scope, the innermost last.
type Scope<'c, 'a> = [(&'a str, Value<'c, 'a>)];

pub fn program<'c>(context: &'c Context, file: &str, program: &[Expression]) -> Result<Module<'c>> {
    let module = Module::parse(context, PRELUDE).expect("the prelude is valid");
    let (reference, integer) = (gc::ref_type(context), IntegerType::new(context, 64).into());
    let code = FunctionType::new(context, &[reference, reference], &[reference]);
    let start = Location::new(context, file, 1, 1);
    for (name, fields, element) in [
        ("Integer", &[integer][..], None),
        ("Pair", &[reference, reference], None),
        ("Closure", &[code.into()], Some(reference)),
    ] {
        module.body().append_operation(gc::layout(context, name, fields, element, start));
    }

    let (mut definitions, mut printed, mut arities) = (Vec::new(), Vec::new(), HashMap::new());
    for expression in program {
        match expression.items() {
            [keyword, header, body] if keyword.word() == Some("define") => {
                let words: Option<Vec<_>> = header.items().iter().map(Expression::word).collect();
                let words = words.filter(|words| !words.is_empty());
                let words = words.ok_or(header.error("write (define (NAME PARAMETER...) BODY)"))?;
                if arities.insert(words[0], words.len() - 1).is_some() {
                    return Err(header.error("this function is defined twice"));
                }
                definitions.push((words, body));
            }
            _ => printed.push(expression),
        }
    }
    let lambdas = Cell::new(0);
    let compiler =
        Compiler { context, file, module: &module, reference, integer, code, arities, lambdas };
    definitions.iter().try_for_each(|(words, body)| compiler.definition(words, body))?;
    compiler.main(&printed, start)?;
    Ok(module)
}

struct Compiler<'c, 'p> {
    context: &'c Context,
    file: &'p str,
    module: &'p Module<'c>,
    reference: Type<'c>,
    integer: Type<'c>,
    /// The type of a closure's function, which takes the closure and the argument.
    code: FunctionType<'c>,
    arities: HashMap<&'p str, usize>,
    lambdas: Cell<usize>,
}

/// Where ops go, and the location that they get.
#[derive(Clone, Copy)]
struct Cursor<'c, 'a>(&'a Block<'c>, Location<'c>);

impl<'c, 'a> Cursor<'c, 'a> {
    fn add(self, op: Operation<'c>) {
        self.0.append_operation(op);
    }

    fn value(self, op: Operation<'c>) -> Value<'c, 'a> {
        self.0.append_operation(op).result(0).expect("it has a result").into()
    }
}

fn region(block: Block) -> Region {
    let region = Region::new();
    region.append_block(block);
    region
}

fn argument<'c, 'a>(block: &'a Block<'c>, position: usize) -> Value<'c, 'a> {
    block.argument(position).expect("the block has it").into()
}

impl<'c> Compiler<'c, '_> {
    fn location(&self, expression: &Expression) -> Location<'c> {
        Location::new(self.context, self.file, expression.line, 1)
    }

    fn symbol(&self, name: &str) -> FlatSymbolRefAttribute<'c> {
        FlatSymbolRefAttribute::new(self.context, name)
    }

    fn function(&self, name: &str, ty: FunctionType<'c>, body: Block<'c>, at: Location<'c>) {
        let (name, ty) = (StringAttribute::new(self.context, name), TypeAttribute::new(ty.into()));
        self.module.body().append_operation(func::func(
            self.context,
            name,
            ty,
            region(body),
            &[],
            at,
        ));
    }

    fn main(&self, printed: &[&Expression], start: Location<'c>) -> Result<()> {
        let block = Block::new(&[]);
        for expression in printed {
            let at = Cursor(&block, self.location(expression));
            let number = self.unboxed(at, self.expression(&block, &[], expression)?);
            at.add(func::call(self.context, self.symbol("print"), &[number], &[], at.1));
        }
        block.append_operation(func::r#return(&[], start));
        self.function("main", FunctionType::new(self.context, &[], &[]), block, start);
        Ok(())
    }

    fn definition(&self, words: &[&str], body: &Expression) -> Result<()> {
        let (parameters, location) = (&words[1..], self.location(body));
        let block = Block::new(&vec![(self.reference, location); parameters.len()]);
        let scope = parameters.iter().enumerate().map(|(n, &name)| (name, argument(&block, n)));
        let result = self.expression(&block, &Vec::from_iter(scope), body)?;
        block.append_operation(func::r#return(&[result], location));
        let inputs = vec![self.reference; parameters.len()];
        let ty = FunctionType::new(self.context, &inputs, &[self.reference]);
        self.function(&format!("user.{}", words[0]), ty, block, location);
        Ok(())
    }

    fn expression<'a>(
        &self,
        block: &'a Block<'c>,
        scope: &Scope<'c, 'a>,
        expression: &'a Expression,
    ) -> Result<Value<'c, 'a>> {
        let (context, at) = (self.context, Cursor(block, self.location(expression)));
        let variable = |name| scope.iter().rfind(|entry| entry.0 == name).map(|entry| entry.1);
        let evaluate = |inner| self.expression(block, scope, inner);
        if let Some(word) = expression.word() {
            return match word.parse() {
                Ok(number) => Ok(self.boxed(at, self.constant(at, number))),
                _ if word == "nil" => Ok(at.value(gc::null(context, self.reference, at.1))),
                _ => variable(word).ok_or(expression.error(&format!("{word} is no variable"))),
            };
        }
        let (first, rest) =
            expression.items().split_first().ok_or(expression.error("() is empty"))?;
        let keyword = first.word().filter(|&word| variable(word).is_none());
        Ok(match (keyword, rest) {
            (Some("lambda"), [parameter, body]) if let [parameter] = parameter.items() => {
                let parameter = parameter.word().ok_or(parameter.error("name the parameter"))?;
                self.closure(at, scope, parameter, body)?
            }
            (Some("let"), [binding, body]) if let [name, value] = binding.items() => {
                let name = name.word().ok_or(name.error("name the variable"))?;
                self.expression(block, &[scope, &[(name, evaluate(value)?)]].concat(), body)?
            }
            (Some("if"), [condition, yes, no]) => {
                let is_nil = at.value(gc::is_null(context, evaluate(condition)?, at.1));
                let arm = |inner| -> Result<Region<'c>> {
                    let block = Block::new(&[]);
                    let result = self.expression(&block, scope, inner)?;
                    block.append_operation(scf::r#yield(&[result], at.1));
                    Ok(region(block))
                };
                at.value(scf::r#if(is_nil, &[self.reference], arm(no)?, arm(yes)?, at.1))
            }
            (Some("cons"), [head, tail]) => {
                self.object(at, "Pair", &[(HEAD, evaluate(head)?), (TAIL, evaluate(tail)?)])
            }
            (Some(part @ ("head" | "tail")), [list]) => {
                let place = if part == "head" { HEAD } else { TAIL };
                at.value(gc::load(context, evaluate(list)?, place, self.reference, at.1))
            }
            (Some(operator @ ("+" | "-" | "*" | "<")), [left, right]) => {
                self.arithmetic(at, operator, [evaluate(left)?, evaluate(right)?])
            }
            (Some(name), _) if self.arities.get(name) == Some(&rest.len()) => {
                let arguments = rest.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
                let callee = self.symbol(&format!("user.{name}"));
                at.value(func::call(context, callee, &arguments, &[self.reference], at.1))
            }
            (None, [input]) => {
                let arguments = [evaluate(first)?, evaluate(input)?];
                let code = at.value(gc::load(context, arguments[0], CODE, self.code.into(), at.1));
                at.value(func::call_indirect(code, &arguments, &[self.reference], at.1))
            }
            _ => return Err(expression.error("no such function, or the wrong arguments for it")),
        })
    }

    /// A closure is an array of the variables that its body mentions, behind its function.
    fn closure<'a>(
        &self,
        at: Cursor<'c, 'a>,
        scope: &Scope<'c, 'a>,
        parameter: &'a str,
        body: &'a Expression,
    ) -> Result<Value<'c, 'a>> {
        let context = self.context;
        let name = format!("lambda.{}", self.lambdas.replace(self.lambdas.get() + 1));
        let captured = Vec::from_iter(scope.iter().filter(|entry| body.mentions(entry.0)));
        let length = self.constant(at, captured.len() as i64);
        let closure = at.value(gc::alloc(context, "Closure", Some(length), self.reference, at.1));
        let code = at.value(func::constant(context, self.symbol(&name), self.code, at.1));
        at.add(gc::store(context, code, closure, CODE, at.1));

        let block = Block::new(&[(self.reference, at.1); 2]);
        let (inside, mut inner) = (Cursor(&block, at.1), Vec::new());
        for (index, &(variable, value)) in (0..).zip(captured) {
            let place = Place::Element("Closure", self.constant(at, index));
            at.add(gc::store(context, value, closure, place, at.1));
            let place = Place::Element("Closure", self.constant(inside, index));
            let load = gc::load(context, argument(&block, 0), place, self.reference, at.1);
            inner.push((variable, inside.value(load)));
        }
        inner.push((parameter, argument(&block, 1)));
        inside.add(func::r#return(&[self.expression(&block, &inner, body)?], at.1));
        self.function(&name, self.code, block, at.1);
        Ok(closure)
    }

    fn arithmetic<'a>(
        &self,
        at: Cursor<'c, 'a>,
        operator: &str,
        operands: [Value<'c, 'a>; 2],
    ) -> Value<'c, 'a> {
        let [left, right] = operands.map(|operand| self.unboxed(at, operand));
        let build = match operator {
            "+" => arith::addi,
            "-" => arith::subi,
            "*" => arith::muli,
            _ => {
                let less = arith::cmpi(self.context, arith::CmpiPredicate::Slt, left, right, at.1);
                let nil = at.value(gc::null(self.context, self.reference, at.1));
                return at.value(arith::select(at.value(less), operands[0], nil, at.1));
            }
        };
        self.boxed(at, at.value(build(left, right, at.1)))
    }

    /// The allocation may move each value that is then stored.
    fn object<'a>(
        &self,
        at: Cursor<'c, 'a>,
        layout: &str,
        fields: &[(Place<'c, 'a>, Value<'c, 'a>)],
    ) -> Value<'c, 'a> {
        let object = at.value(gc::alloc(self.context, layout, None, self.reference, at.1));
        for &(place, value) in fields {
            at.add(gc::store(self.context, value, object, place, at.1));
        }
        object
    }

    fn constant<'a>(&self, at: Cursor<'c, 'a>, number: i64) -> Value<'c, 'a> {
        let value = IntegerAttribute::new(self.integer, number).into();
        at.value(arith::constant(self.context, value, at.1))
    }

    fn boxed<'a>(&self, at: Cursor<'c, 'a>, number: Value<'c, 'a>) -> Value<'c, 'a> {
        self.object(at, "Integer", &[(NUMBER, number)])
    }

    fn unboxed<'a>(&self, at: Cursor<'c, 'a>, object: Value<'c, 'a>) -> Value<'c, 'a> {
        at.value(gc::load(self.context, object, NUMBER, self.integer, at.1))
    }
}
