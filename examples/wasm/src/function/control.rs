//! Blocks, branches, and the handlers of exceptions.

use std::collections::HashMap;

use wasmparser::{BlockType, BrTable, Catch, Operator};

use super::Translator;
use crate::{
    body::{Block, Body, Value, Variable},
    text::{emit, list, value},
    trap::Trap,
    types::{Signature, Type},
};

/// A block of WebAssembly's that is open.
pub struct Frame {
    /// Where a branch to it goes, and the variables that carry its operands.
    target: Block,
    carried: Vec<Variable>,
    /// How many values lie on the stack below it.
    height: usize,
    kind: Kind,
    /// Where an exception that is thrown inside it goes.
    pub handler: Option<Handler>,
}

enum Kind {
    Plain,
    Loop,
    /// The start of the other arm, and the operands that it gets too.
    If(Block, Vec<Value>),
    Try(Vec<Catch>),
}

#[derive(Clone, Copy)]
pub struct Handler {
    pub block: Block,
    pub exception: Variable,
}

impl Frame {
    pub fn of_function(body: &mut Body, results: &[Type]) -> Self {
        let carried = results.iter().map(|&ty| body.variable(ty)).collect();
        Self { target: body.block(), carried, height: 0, kind: Kind::Plain, handler: None }
    }
}

impl Translator<'_> {
    pub(super) fn control<'o>(&mut self, operator: Operator<'o>) -> Option<Operator<'o>> {
        match operator {
            Operator::Block { blockty } => self.open(blockty, Kind::Plain),
            Operator::Loop { blockty } => {
                self.open(blockty, Kind::Loop);
                self.jump(0);
                let frame = self.frames.pop().expect("it has just been opened");
                self.land(&frame);
                self.frames.push(frame);
            }
            Operator::If { blockty } => {
                let (condition, arms) = (self.pop_condition(), [(); 2].map(|()| self.body.block()));
                let operands = self.peek(self.signature_of(blockty).parameters.len());
                self.body.branch(condition, arms);
                self.body.start(arms[0]);
                self.open(blockty, Kind::If(arms[1], operands));
            }
            Operator::TryTable { try_table } => {
                self.open(try_table.ty, Kind::Try(try_table.catches));
                let handler =
                    Handler { block: self.body.block(), exception: self.body.variable(Type::Ref) };
                self.innermost().handler = Some(handler);
            }
            Operator::Else => self.otherwise(),
            Operator::End => self.end(),
            Operator::Br { relative_depth } => self.jump(relative_depth),
            Operator::BrIf { relative_depth } => {
                let condition = self.pop_condition();
                self.jump_if(condition, relative_depth);
            }
            Operator::BrTable { targets } => self.switch(&targets),
            Operator::Return => self.return_results(),
            Operator::Unreachable => {
                self.body.trap(Trap::Unreachable);
                self.dead = Some(0);
            }
            Operator::Throw { tag_index } => {
                let tag = &self.instance.tags[tag_index as usize];
                let payload = self.pop_all(self.types[tag.type_id()].unwrap_func().params().len());
                let exception = self.new_object(&tag.symbol, &payload);
                self.throw(exception);
            }
            Operator::ThrowRef => {
                let exception = self.pop_object(0, Trap::Null);
                self.throw(exception);
            }
            other => return Some(other),
        }
        None
    }

    /// Passes over code that no path leads to.
    pub(super) fn skip(&mut self, operator: &Operator) {
        use Operator::{Block, Else, End, If, Loop, TryTable};
        match (operator, self.dead) {
            (Block { .. } | Loop { .. } | If { .. } | TryTable { .. }, Some(depth)) => {
                self.dead = Some(depth + 1)
            }
            (Else, Some(0)) => self.otherwise(),
            (End, Some(0)) => self.end(),
            (End, Some(depth)) => self.dead = Some(depth - 1),
            _ => {}
        }
    }

    fn signature_of(&self, ty: BlockType) -> Signature {
        match ty {
            BlockType::Empty => Signature::default(),
            BlockType::Type(ty) => Signature { parameters: Vec::new(), results: vec![ty.into()] },
            BlockType::FuncType(index) => self.defined(index).unwrap_func().into(),
        }
    }

    pub(super) fn innermost(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the function's own is open")
    }

    fn open(&mut self, ty: BlockType, kind: Kind) {
        let Signature { parameters, results } = self.signature_of(ty);
        let (height, handler) = (self.stack.len() - parameters.len(), self.innermost().handler);
        let carried = if let Kind::Loop = kind { parameters } else { results };
        let carried = carried.into_iter().map(|ty| self.body.variable(ty)).collect();
        self.frames.push(Frame { target: self.body.block(), carried, height, kind, handler });
    }

    fn peek(&mut self, count: usize) -> Vec<Value> {
        let values = self.pop_all(count);
        self.stack.extend(&values);
        values
    }

    /// Hands the top of the stack to a label, and returns its block.
    fn carry(&mut self, depth: u32) -> Block {
        let at = self.frames.len() - 1 - depth as usize;
        for (index, value) in self.peek(self.frames[at].carried.len()).into_iter().enumerate() {
            self.body.write(self.frames[at].carried[index], value);
        }
        self.frames[at].target
    }

    /// Goes on at a frame's label, with what has been carried there.
    fn land(&mut self, frame: &Frame) {
        self.body.start(frame.target);
        self.stack.truncate(frame.height);
        self.stack.extend(frame.carried.iter().map(|&variable| self.body.read(variable)));
        self.dead = None;
    }

    fn jump(&mut self, depth: u32) {
        let target = self.carry(depth);
        self.body.jump(target);
        self.dead = Some(0);
    }

    pub(super) fn jump_if(&mut self, condition: Value, depth: u32) {
        let (target, next) = (self.carry(depth), self.body.block());
        self.body.branch(condition, [target, next]);
        self.body.start(next);
    }

    /// Each label gets one branch, however many cases it has.
    fn switch(&mut self, table: &BrTable) {
        let index = self.pop();
        let depths = Vec::from_iter(
            table.targets().map(|it| it.expect("it is valid")).chain([table.default()]),
        );
        let (mut labels, mut exits) = (HashMap::new(), Vec::new());
        for &depth in &depths {
            labels.entry(depth).or_insert_with(|| {
                exits.push((depth, self.carry(depth)));
                self.body.label()
            });
        }
        let cases = depths.iter().take(table.len() as usize).enumerate();
        let cases = cases.map(|(case, depth)| format!("{case}: {}", labels[depth]));
        let cases =
            list([format!("default: {}", labels[&table.default()])].into_iter().chain(cases));
        emit!(self, "cf.switch {index} : i32, [{cases}]");
        for (depth, target) in exits {
            emit!(self, "{}:", labels[&depth]);
            self.body.jump(target);
        }
        self.dead = Some(0);
    }

    fn otherwise(&mut self) {
        self.dead.is_none().then(|| self.jump(0));
        let frame = self.innermost();
        if let (Kind::If(arm, operands), height) =
            (std::mem::replace(&mut frame.kind, Kind::Plain), frame.height)
        {
            self.body.start(arm);
            self.stack.splice(height.., operands);
            self.dead = None;
        }
    }

    pub(super) fn end(&mut self) {
        if let Kind::If(..) = self.innermost().kind {
            self.otherwise();
        }
        let Frame { target, ref kind, .. } = self.frames[self.frames.len() - 1];
        let merges = match kind {
            Kind::Loop => false,
            Kind::Try(_) => true,
            _ => self.body.is_reached(target),
        };
        (merges && self.dead.is_none()).then(|| self.jump(0));
        let frame = self.frames.pop().expect("it is valid");
        if let (Kind::Try(catches), Some(handler)) = (&frame.kind, frame.handler) {
            self.body.is_reached(handler.block).then(|| self.dispatch(handler, catches));
        }
        if merges && self.body.is_reached(target) {
            self.land(&frame);
        }
    }

    /// Sends an exception to the first clause that takes it, or further out.
    fn dispatch(&mut self, handler: Handler, catches: &[Catch]) {
        self.body.start(handler.block);
        let exception = self.body.read(handler.exception);
        for &catch in catches {
            let (tag, label) = match catch {
                Catch::One { tag, label } | Catch::OneRef { tag, label } => {
                    (Some(&self.instance.tags[tag as usize]), label)
                }
                Catch::All { label } | Catch::AllRef { label } => (None, label),
            };
            // Running out of stack is thrown too, but is no `@Exception`.
            let layout = tag.map_or("@Exception", |tag| &tag.symbol);
            let (is_taken, arms) =
                (self.is_instance(exception, layout), [(); 2].map(|()| self.body.block()));
            self.body.branch(is_taken, arms);
            self.body.start(arms[0]);
            let types = self.types;
            let payload = tag.map_or(&[][..], |tag| types[tag.type_id()].unwrap_func().params());
            for (field, ty) in payload.iter().map(|&ty| Type::from(ty)).enumerate() {
                let value =
                    value!(self, ty, "gc.load {exception} field {layout}[{field}] : !ref -> {ty}");
                self.push(value);
            }
            self.stack.extend(
                matches!(catch, Catch::OneRef { .. } | Catch::AllRef { .. }).then_some(exception),
            );
            self.jump(label);
            self.body.start(arms[1]);
        }
        self.throw(exception);
    }

    fn throw(&mut self, exception: Value) {
        match self.innermost().handler {
            Some(handler) => {
                self.body.write(handler.exception, exception);
                self.body.jump(handler.block);
            }
            None => emit!(self, "gc.throw {exception} : !ref\nllvm.unreachable"),
        }
        self.dead = Some(0);
    }
}
