//! From S-expressions to `func`, `scf`, `arith` and `gc` ops.

use std::{
    cell::{Cell, RefCell},
    collections::{HashMap, HashSet},
};

use gc_mlir::{
    Strategy,
    dialect::{self as gc, Place},
};
use melior::{
    Context,
    dialect::{arith, func, scf},
    ir::{
        Block, BlockLike, Identifier, Location, Module, Operation, Region, RegionLike, Type, Value,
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

/// What a name stands for at the top level.
#[derive(Clone, PartialEq)]
struct Definition {
    /// A function. For a value, one that returns it.
    symbol: String,
    /// A value has none.
    arity: Option<usize>,
}

/// The definitions so far. One may hide an earlier one, which stays for the code that has it.
#[derive(Clone, Default, PartialEq)]
pub struct Known {
    definitions: HashMap<String, Definition>,
    count: usize,
}

/// The parts of `(define (NAME PARAMETER...) BODY)`, unless it is something else.
fn function_in(expression: &Expression) -> Result<Option<(Vec<&str>, &Expression)>> {
    match expression.items() {
        [keyword, header, body] if keyword.word() == Some("define") && header.word().is_none() => {
            let words: Option<Vec<_>> = header.items().iter().map(Expression::word).collect();
            let words = words.filter(|words| !words.is_empty());
            Ok(Some((words.ok_or(header.error("write (define (NAME PARAMETER...) BODY)"))?, body)))
        }
        _ => Ok(None),
    }
}

/// A module that may use what is `known` from earlier ones, and what is known after it.
pub fn program<'c>(
    context: &'c Context,
    file: &str,
    program: &[Expression],
    known: &Known,
) -> Result<(Module<'c>, Known)> {
    let mut module = Module::parse(context, PRELUDE).expect("the prelude is valid");
    // With one thread, only an allocation can start a collection.
    Strategy::new(context, "lambda", "gc-mlir").polls(false).set_on(&mut module);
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

    let (known, (symbols, lambdas)) = (known.clone(), Default::default());
    let mut compiler = Compiler {
        context,
        file,
        module: &module,
        reference,
        integer,
        code,
        known,
        symbols,
        lambdas,
    };
    compiler.main(program, start)?;
    let known = compiler.known;
    Ok((module, known))
}

struct Compiler<'c, 'p> {
    context: &'c Context,
    file: &'p str,
    module: &'p Module<'c>,
    reference: Type<'c>,
    integer: Type<'c>,
    /// The type of a closure's function, which takes the closure and the argument.
    code: FunctionType<'c>,
    known: Known,
    /// Those of the definitions that the module has, or declares.
    symbols: RefCell<HashSet<String>>,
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

    /// Gives a name a new meaning, and returns its symbol.
    fn define(&mut self, name: &str, arity: Option<usize>) -> String {
        self.known.count += 1;
        let symbol = format!("user.{name}.{}", self.known.count);
        self.known
            .definitions
            .insert(name.to_owned(), Definition { symbol: symbol.clone(), arity });
        self.symbols.get_mut().insert(symbol.clone());
        symbol
    }

    /// The function of `name`, if that has this arity. One of an earlier module is declared.
    fn callee(
        &self,
        name: &str,
        arity: Option<usize>,
        at: Location<'c>,
    ) -> Option<FlatSymbolRefAttribute<'c>> {
        let Definition { symbol, .. } =
            self.known.definitions.get(name).filter(|it| it.arity == arity)?;
        if self.symbols.borrow_mut().insert(symbol.clone()) {
            let text = |text| StringAttribute::new(self.context, text);
            let private = (Identifier::new(self.context, "sym_visibility"), text("private").into());
            let ty = TypeAttribute::new(self.signature(arity.unwrap_or(0)).into());
            self.module.body().append_operation(func::func(
                self.context,
                text(symbol),
                ty,
                Region::new(),
                &[private],
                at,
            ));
        }
        Some(self.symbol(symbol))
    }

    fn signature(&self, arity: usize) -> FunctionType<'c> {
        FunctionType::new(self.context, &vec![self.reference; arity], &[self.reference])
    }

    /// A function is known throughout the program, and a value from its definition on.
    fn main(&mut self, program: &[Expression], start: Location<'c>) -> Result<()> {
        let mut symbols = Vec::new();
        for expression in program {
            symbols.push(
                function_in(expression)?
                    .map(|(words, _)| self.define(words[0], Some(words.len() - 1))),
            );
        }
        let block = Block::new(&[]);
        for (expression, symbol) in program.iter().zip(symbols) {
            let at = Cursor(&block, self.location(expression));
            if let Some(((words, body), symbol)) = function_in(expression)?.zip(symbol) {
                self.definition(&symbol, &words[1..], body)?;
            } else if let [keyword, name, body] = expression.items()
                && let (Some("define"), Some(name)) = (keyword.word(), name.word())
            {
                let value = self.expression(&block, &[], body)?;
                let symbol = self.define(name, None);
                self.variable(at, &symbol, value);
            } else {
                let number = self.unboxed(at, self.expression(&block, &[], expression)?);
                at.add(func::call(self.context, self.symbol("print"), &[number], &[], at.1));
            }
        }
        block.append_operation(func::r#return(&[], start));
        self.function("main", FunctionType::new(self.context, &[], &[]), block, start);
        Ok(())
    }

    /// Keeps `value` in a root, which the function `symbol` reads.
    fn variable<'a>(&self, at: Cursor<'c, 'a>, symbol: &str, value: Value<'c, 'a>) {
        let (root, block) = (format!("{symbol}.root"), Block::new(&[]));
        self.module.body().append_operation(gc::global(self.context, &root, self.reference, at.1));
        at.add(gc::store_global(self.context, value, &root, at.1));
        let kept =
            Cursor(&block, at.1).value(gc::load_global(self.context, &root, self.reference, at.1));
        block.append_operation(func::r#return(&[kept], at.1));
        self.function(symbol, self.signature(0), block, at.1);
    }

    fn definition(&self, symbol: &str, parameters: &[&str], body: &Expression) -> Result<()> {
        let location = self.location(body);
        let block = Block::new(&vec![(self.reference, location); parameters.len()]);
        let scope = parameters.iter().enumerate().map(|(n, &name)| (name, argument(&block, n)));
        let result = self.expression(&block, &Vec::from_iter(scope), body)?;
        block.append_operation(func::r#return(&[result], location));
        self.function(symbol, self.signature(parameters.len()), block, location);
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
                _ if let Some(value) = variable(word) => Ok(value),
                _ if let Some(reader) = self.callee(word, None, at.1) => {
                    Ok(at.value(func::call(context, reader, &[], &[self.reference], at.1)))
                }
                _ => Err(expression.error(&format!("{word} is no variable"))),
            };
        }
        let (first, rest) =
            expression.items().split_first().ok_or(expression.error("() is empty"))?;
        let is_value = |word| variable(word).is_some() || self.callee(word, None, at.1).is_some();
        let keyword = first.word().filter(|&word| !is_value(word));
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
            (Some(name), _) if let Some(callee) = self.callee(name, Some(rest.len()), at.1) => {
                let arguments = rest.iter().map(evaluate).collect::<Result<Vec<_>>>()?;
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
