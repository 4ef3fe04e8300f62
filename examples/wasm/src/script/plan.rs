//! Compiles what the commands of a script need.

use std::{collections::HashMap, rc::Rc};

use wasmparser::{
    Import,
    types::{EntityType, Types, TypesRef},
};
use wast::{QuoteWat, WastDirective, WastExecute, Wat, token::Id};

use super::outcome::{Expected, word_of};
use crate::{
    body::Value,
    error::{Error, Result},
    function::Translator,
    instantiate::instantiate,
    link::{Entity, Instance},
    module::{self, Module},
    program::Program,
    text::{emit, list, value},
    trap::Trap,
    types::{I32, I64, Signature, Type},
};

/// What a command leaves to be done.
pub enum Step<'a> {
    Nothing,
    Passed,
    Skipped,
    Perform(Action<'a>),
}

pub struct Action<'a> {
    /// Which function of the program to call.
    pub number: usize,
    pub arguments: Vec<u64>,
    pub expected: Expected<'a>,
    pub is_assertion: bool,
}

type Loaded = Rc<(Instance, Types)>;

pub struct Planner {
    program: Program,
    /// The instances by their ids, and the latest under none. Likewise the modules that are only defined.
    instances: HashMap<Option<String>, Loaded>,
    definitions: HashMap<Option<String>, Vec<u8>>,
    registered: HashMap<String, Loaded>,
    /// The number of the action for each symbol.
    actions: HashMap<String, usize>,
}

fn key(id: Option<Id>) -> Option<String> {
    id.map(|id| id.name().to_owned())
}

fn refusal<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(message.into()))
}

impl Planner {
    pub fn new(directives: &mut [WastDirective]) -> Result<Self> {
        let has_tail_calls = directives.iter_mut().any(|directive| {
            let bytes = match directive {
                WastDirective::Module(module) | WastDirective::ModuleDefinition(module) => {
                    module.encode()
                }
                WastDirective::AssertUnlinkable { module, .. }
                | WastDirective::AssertTrap { exec: WastExecute::Wat(module), .. }
                | WastDirective::AssertException { exec: WastExecute::Wat(module), .. } => {
                    module.encode()
                }
                _ => return false,
            };
            bytes.is_ok_and(|bytes| module::has_tail_calls(&bytes))
        });
        let (instances, definitions, registered, actions) = Default::default();
        let mut planner = Self {
            program: Program::new(has_tail_calls),
            instances,
            definitions,
            registered,
            actions,
        };
        let buffer = wast::parser::ParseBuffer::new(include_str!("../../runtime/spectest.wat"))?;
        let host = planner.load(&wast::parser::parse::<Wat>(&buffer)?.encode()?)?;
        emit!(
            planner.program.text,
            "func.func private @start_host() {{\nfunc.call {}() : () -> ()\nreturn\n}}",
            host.0.start()
        );
        planner.registered.insert("spectest".to_owned(), host);
        Ok(planner)
    }

    pub fn plan<'a>(&mut self, directive: WastDirective<'a>) -> Result<Step<'a>> {
        use WastDirective::*;
        match directive {
            Module(mut module) => self.add(key(module.name()), &module.encode()?),
            ModuleDefinition(mut module) => {
                let bytes = module.encode()?;
                module::validate(&bytes)?;
                self.definitions.extend([None, key(module.name())].map(|key| (key, bytes.clone())));
                Ok(Step::Nothing)
            }
            ModuleInstance { instance, module, .. } => {
                match self.definitions.get(&key(module)).cloned() {
                    Some(bytes) => self.add(key(instance), &bytes),
                    None => refusal("no such module has been defined"),
                }
            }
            Register { name, module, .. } => {
                self.registered.insert(name.to_owned(), self.instance(module)?);
                Ok(Step::Nothing)
            }
            AssertMalformed { module, .. } | AssertInvalid { module, .. } => {
                must_be_refused(module)
            }
            // The sizes of tables and memories are checked as the instance starts.
            AssertUnlinkable { module, .. } => {
                match self.perform(WastExecute::Wat(module), |_| {
                    Expected::Trap(Trap::ImportTooSmall.reason())
                }) {
                    Err(Error::Unlinkable { .. }) => Ok(Step::Passed),
                    other => other,
                }
            }
            Invoke(call) => self.perform(WastExecute::Invoke(call), |_| Expected::Return),
            AssertReturn { exec, results, .. } => {
                self.perform(exec, |types| Expected::Results(results, types))
            }
            AssertTrap { exec, message, .. } => self.perform(exec, |_| Expected::Trap(message)),
            AssertExhaustion { call, message, .. } => {
                self.perform(WastExecute::Invoke(call), |_| Expected::Trap(message))
            }
            AssertException { exec, .. } => self.perform(exec, |_| Expected::Exception),
            _ => Ok(Step::Skipped),
        }
    }

    /// The MLIR of the program.
    pub fn finish(mut self) -> String {
        let actions = list((0..self.actions.len()).map(|number| format!("@action{number}")));
        emit!(self.program.text, "gc.constant private @actions : @Actions elements [{actions}]");
        emit!(self.program.text, "{}", include_str!("../../runtime/script.mlir"));
        self.program.finish(true)
    }

    fn load(&mut self, bytes: &[u8]) -> Result<Loaded> {
        let (module, types) = Module::read(&mut self.program.validator, bytes)?;
        let mut resolve = |_: &mut Program, _: TypesRef, import: &Import, _: &Instance| {
            let exporter =
                self.registered.get(import.module).ok_or("no such module has been registered")?;
            exporter.0.exports.get(import.name).cloned().ok_or("it is not exported")
        };
        let instance = instantiate(&mut self.program, module, types.as_ref(), &mut resolve)?;
        Ok(Rc::new((instance, types)))
    }

    fn add<'a>(&mut self, id: Option<String>, bytes: &[u8]) -> Result<Step<'a>> {
        self.instances.remove(&None);
        let loaded = self.load(bytes)?;
        self.instances.extend([None, id].map(|key| (key, loaded.clone())));
        let number = self.start(&loaded);
        Ok(Step::Perform(Action {
            number,
            arguments: Vec::new(),
            expected: Expected::Return,
            is_assertion: false,
        }))
    }

    fn instance(&self, id: Option<Id>) -> Result<Loaded> {
        self.instances
            .get(&key(id))
            .cloned()
            .map_or_else(|| refusal("there is no such instance"), Ok)
    }

    /// `expect` is given the types of the results.
    fn perform<'a>(
        &mut self,
        execution: WastExecute,
        expect: impl FnOnce(Vec<Type>) -> Expected<'a>,
    ) -> Result<Step<'a>> {
        let (number, arguments, results) = match execution {
            WastExecute::Wat(mut module) => {
                let loaded = self.load(&module.encode()?)?;
                (self.start(&loaded), Vec::new(), Vec::new())
            }
            WastExecute::Get { module, global, .. } => {
                self.use_export(module, global, Vec::new())?
            }
            WastExecute::Invoke(call) => self.use_export(
                call.module,
                call.name,
                call.args.iter().map(word_of).collect::<Result<_>>()?,
            )?,
        };
        let expected = expect(results);
        Ok(Step::Perform(Action {
            number,
            arguments,
            is_assertion: !matches!(expected, Expected::Return),
            expected,
        }))
    }

    fn start(&mut self, loaded: &Loaded) -> usize {
        let start = loaded.0.start();
        self.action(loaded, &start, &Signature::default(), |action| {
            emit!(action, "func.call {start}() : () -> ()")
        })
    }

    /// Returns the action, its words and the types of its results.
    fn use_export(
        &mut self,
        id: Option<Id>,
        name: &str,
        arguments: Vec<(Type, u64)>,
    ) -> Result<(usize, Vec<u64>, Vec<Type>)> {
        let (loaded, (given, words)): (_, (Vec<_>, _)) =
            (self.instance(id)?, arguments.into_iter().unzip());
        let (entity, signature) = match loaded.0.exports.get(name) {
            Some(entity @ &Entity { ty: EntityType::Func(id), .. }) => {
                (entity, loaded.1[id].unwrap_func().into())
            }
            Some(entity @ Entity { ty: EntityType::Global(global), .. }) => (
                entity,
                Signature { parameters: Vec::new(), results: vec![global.content_type.into()] },
            ),
            _ => return refusal(format!("no function and no global is exported as {name:?}")),
        };
        if given != signature.parameters {
            return refusal(format!("{name:?} takes other arguments"));
        }
        let number = self.action(&loaded, &entity.symbol, &signature, |action| match entity.ty {
            EntityType::Func(_) => action.call_function(entity, false),
            _ => action.push_global(entity),
        });
        Ok((number, words, signature.results))
    }

    /// The function that takes the arguments of `work` out of a list of words, puts its results there, and
    /// returns their number.
    fn action(
        &mut self,
        loaded: &Loaded,
        symbol: &str,
        signature: &Signature,
        work: impl FnOnce(&mut Translator),
    ) -> usize {
        let count = self.actions.len();
        let number = *self.actions.entry(symbol.to_owned()).or_insert(count);
        if number < count {
            return number;
        }
        let own = Signature { parameters: vec![Type::Pointer], results: vec![I32] };
        let mut action = Translator::new(&mut self.program, &loaded.0, loaded.1.as_ref(), own);
        for (index, &ty) in signature.parameters.iter().enumerate() {
            let slot = slot(&mut action, index);
            let argument = match ty {
                Type::Ref => {
                    value!(action, ty, "func.call @read_reference({slot}) : (!llvm.ptr) -> !ref")
                }
                _ => value!(action, ty, "llvm.load {slot} : !llvm.ptr -> {ty}"),
            };
            action.push(argument);
        }
        work(&mut action);
        for (index, result) in action.pop_all(signature.results.len()).into_iter().enumerate() {
            let word = match result.ty {
                Type::Ref => value!(action, I64, "func.call @describe({result}) : (!ref) -> i64"),
                ty => {
                    let bits = action.convert("arith.bitcast", result, Type::Int(ty.bits()));
                    action.convert("arith.extui", bits, I64)
                }
            };
            let slot = slot(&mut action, index);
            emit!(action, "llvm.store {word}, {slot} : i64, !llvm.ptr");
        }
        let results = action.body.constant(I32, signature.results.len() as u64);
        action.push(results);
        action.finish(&format!("@action{number}.body"));
        // The driver calls under the C convention.
        let call = format!("%count = func.call @action{number}.body(%words) : (!llvm.ptr) -> i32");
        emit!(
            self.program.text,
            "func.func private @action{number}(%words: !llvm.ptr) -> i32 {{\n{call}\nreturn %count : i32\n}}"
        );
        number
    }
}

fn slot(action: &mut Translator, index: usize) -> Value {
    let words = action.parameters[0];
    value!(
        action,
        Type::Pointer,
        "llvm.getelementptr {words}[{index}] : (!llvm.ptr) -> !llvm.ptr, i64"
    )
}

fn must_be_refused<'a>(mut module: QuoteWat) -> Result<Step<'a>> {
    match module.encode().map_err(Error::from).and_then(|bytes| module::validate(&bytes)) {
        Ok(()) => refusal("the module should have been refused"),
        Err(_) => Ok(Step::Passed),
    }
}
