//! The body of one function. It turns variables into SSA values, so that no reference waits in a slot.
//!
//! A variable that a block reads before writing it gets a new name. When all branches are known, that
//! becomes the predecessor's value, or an argument of the block. So only live variables are passed on.

use std::{
    collections::{BTreeSet, HashMap},
    fmt::{self, Write},
};

use crate::{
    text::{Text, emit, list, value},
    trap::Trap,
    types::{BOOL, Type},
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    number: usize,
    pub ty: Type,
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "%{}", self.number)
    }
}

/// It is zero until it is written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Variable(Value);

/// A place that variables are passed to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Block(usize);

impl fmt::Display for Block {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "^{}", self.0)
    }
}

/// Its text may have labels of its own, past which no variable changes hands.
#[derive(Default)]
struct BlockData {
    text: Text,
    predecessors: Vec<Block>,
    /// What the variables hold at its end, as far as they have been asked for.
    values: HashMap<Variable, Value>,
    arguments: Vec<(Variable, Value)>,
}

const ENTRY: Block = Block(0);

pub struct Body {
    blocks: Vec<BlockData>,
    /// The blocks that have been started. The last is the one that is being written.
    order: Vec<Block>,
    /// The number that each value has turned out to be another name for, or its own.
    aliases: Vec<usize>,
    /// The reads whose values are not known yet.
    open: Vec<(Block, Variable, Value)>,
    pub traps: BTreeSet<Trap>,
}

impl Body {
    pub fn new() -> Self {
        let (aliases, open, traps) = Default::default();
        Self { blocks: vec![BlockData::default()], order: vec![ENTRY], aliases, open, traps }
    }

    fn current(&self) -> Block {
        self.order[self.order.len() - 1]
    }

    pub fn line(&mut self, line: fmt::Arguments) {
        let current = self.current();
        self.blocks[current.0].text.line(line);
    }

    /// A value that the caller is to define.
    pub fn name(&mut self, ty: Type) -> Value {
        self.aliases.push(self.aliases.len());
        Value { number: self.aliases.len() - 1, ty }
    }

    pub fn value(&mut self, ty: Type, op: fmt::Arguments) -> Value {
        let value = self.name(ty);
        emit!(self, "{value} = {op}");
        value
    }

    /// The same for any number of results.
    pub fn values(&mut self, types: &[Type], op: fmt::Arguments) -> Vec<Value> {
        let values = Vec::from_iter(types.iter().map(|&ty| self.name(ty)));
        emit!(self, "{}{}{op}", list(&values), if types.is_empty() { "" } else { " = " });
        values
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        value!(self, ty, "{}", constant_op(ty, bits))
    }

    pub fn variable(&mut self, ty: Type) -> Variable {
        Variable(self.name(ty))
    }

    pub fn write(&mut self, variable: Variable, value: Value) {
        let current = self.current();
        self.blocks[current.0].values.insert(variable, value);
    }

    pub fn read(&mut self, variable: Variable) -> Value {
        self.read_in(self.current(), variable)
    }

    fn read_in(&mut self, block: Block, variable: Variable) -> Value {
        self.blocks[block.0].values.get(&variable).copied().unwrap_or_else(|| {
            let value = self.name(variable.0.ty);
            self.blocks[block.0].values.insert(variable, value);
            self.open.push((block, variable, value));
            value
        })
    }

    pub fn block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block(self.blocks.len() - 1)
    }

    /// The label of a place inside the current block.
    pub fn label(&mut self) -> String {
        format!("^at{}", self.name(BOOL).number)
    }

    /// Notes that the current block goes on to `target`, which the caller is to name in a branch. No
    /// variable may be written between that and the next [`Self::start`].
    pub fn edge(&mut self, target: Block) -> Block {
        let current = self.current();
        let predecessors = &mut self.blocks[target.0].predecessors;
        predecessors.extend((predecessors.last() != Some(&current)).then_some(current));
        target
    }

    pub fn jump(&mut self, target: Block) {
        self.edge(target);
        emit!(self, "cf.br {target}");
    }

    pub fn branch(&mut self, condition: Value, [yes, no]: [Block; 2]) {
        let [yes, no] = [yes, no].map(|target| self.edge(target));
        emit!(self, "cf.cond_br {condition}, {yes}, {no}");
    }

    pub fn is_reached(&self, block: Block) -> bool {
        !self.blocks[block.0].predecessors.is_empty()
    }

    pub fn start(&mut self, block: Block) {
        self.order.push(block);
    }

    pub fn trap(&mut self, trap: Trap) {
        self.traps.insert(trap);
        emit!(self, "cf.br ^trap{}", trap as u8);
    }

    pub fn trap_if(&mut self, condition: Value, trap: Trap) {
        self.traps.insert(trap);
        let next = self.label();
        emit!(self, "cf.cond_br {condition}, ^trap{}, {next}\n{next}:", trap as u8);
    }

    /// Writes the blocks, which is all that stands between the function's braces.
    pub fn finish(mut self, output: &mut Text) {
        while let Some((block, variable, value)) = self.open.pop() {
            match self.blocks[block.0].predecessors[..] {
                [] => emit!(output, "{value} = {}", constant_op(value.ty, 0)),
                [only] => self.aliases[value.number] = self.read_in(only, variable).number,
                _ => {
                    for predecessor in self.blocks[block.0].predecessors.clone() {
                        self.read_in(predecessor, variable);
                    }
                    self.blocks[block.0].arguments.push((variable, value));
                }
            }
        }
        while self.drop_idle_arguments() {}
        for block in std::mem::take(&mut self.order) {
            if block != ENTRY {
                let arguments = self.blocks[block.0].arguments.iter();
                emit!(
                    output,
                    "{block}({}):",
                    list(arguments.map(|(_, it)| format!("{it}: {}", it.ty)))
                );
            }
            self.print(block, &mut output.0).expect("a string takes anything");
        }
        for &trap in &self.traps {
            let (number, reason) = (trap as u8, trap.symbol());
            emit!(
                output,
                "^trap{number}:\n%reason{number} = llvm.mlir.addressof {reason} : !llvm.ptr"
            );
            emit!(
                output,
                "llvm.call @wasm_trap(%reason{number}) : (!llvm.ptr) -> ()\nllvm.unreachable"
            );
        }
    }

    fn resolve(&mut self, number: usize) -> usize {
        let (mut root, mut step) = (number, number);
        while self.aliases[root] != root {
            root = self.aliases[root];
        }
        while step != root {
            step = std::mem::replace(&mut self.aliases[step], root);
        }
        root
    }

    fn passed(&mut self, from: Block, variable: Variable) -> usize {
        self.resolve(self.blocks[from.0].values[&variable].number)
    }

    /// Drops each argument that can only be one other value, and says whether there was any.
    fn drop_idle_arguments(&mut self) -> bool {
        let mut has_dropped = false;
        for block in self.order.clone() {
            let sources = self.blocks[block.0].predecessors.clone();
            let mut arguments = std::mem::take(&mut self.blocks[block.0].arguments);
            arguments.retain(|&(variable, Value { number, .. })| {
                let mut others =
                    sources.iter().map(|&it| self.passed(it, variable)).filter(|&it| it != number);
                let only = others.next().filter(|&first| others.all(|it| it == first));
                only.inspect(|&only| self.aliases[number] = only);
                has_dropped |= only.is_some();
                only.is_none()
            });
            self.blocks[block.0].arguments = arguments;
        }
        has_dropped
    }

    /// Copies a block's text, with the last name of each value and the operands of each branch.
    fn print(&mut self, block: Block, output: &mut String) -> fmt::Result {
        let text = std::mem::take(&mut self.blocks[block.0].text).0;
        let mut rest = text.as_str();
        while let Some(sigil) = rest.find(['%', '^']) {
            let (before, after) = rest.split_at(sigil + 1);
            let digits;
            (digits, rest) = after.split_at(after.bytes().take_while(u8::is_ascii_digit).count());
            output.push_str(before);
            let Ok(number) = digits.parse::<usize>() else { continue };
            if before.ends_with('%') {
                write!(output, "{}", self.resolve(number))?;
                continue;
            }
            output.push_str(digits);
            let arguments = self.blocks[number].arguments.clone();
            if !arguments.is_empty() {
                let values =
                    list(arguments.iter().map(|it| format!("%{}", self.passed(block, it.0))));
                write!(output, "({values} : {})", list(arguments.iter().map(|it| it.1.ty)))?;
            }
        }
        output.write_str(rest)
    }
}

fn constant_op(ty: Type, bits: u64) -> String {
    match ty {
        Type::Ref => "gc.null : !ref".to_owned(),
        _ => format!("arith.constant {}", ty.literal(bits)),
    }
}
