//! Typed builders, so that no stage spells the name of an op that it creates.

use gc_mlir_dialects::{
    gc::Place,
    ir::{Attribute, Block, Builder, Context, NewOp, Op, Region, Type, Value},
};

use super::{
    Cast, Dialect, INTRINSICS, Kind, LaneMove, Meaning, Operator, Predicate, Sign, attr,
    directives, target,
};

/// Among the constant indices of an `llvm.getelementptr`, stands for its next operand.
pub(super) const DYNAMIC: i32 = i32::MIN;

/// How an access is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Plain,
    Volatile,
    /// The address may lack the alignment of the type.
    Unaligned,
    /// A load of what never changes.
    Invariant,
}

impl Access {
    fn attribute(self, context: Context<'_>) -> Option<(&'static str, Attribute<'_>)> {
        match self {
            Self::Plain => None,
            Self::Volatile => Some(("volatile_", context.unit())),
            Self::Unaligned => Some((attr::ALIGNMENT, context.integer(64, 1))),
            Self::Invariant => Some(("invariant", context.unit())),
        }
    }
}

/// Creates ops at the position of a [`Builder`].
pub trait Build<'c>: Copy {
    fn at(self) -> Builder<'c>;

    /// The dialect for arithmetic and branches here: LLVM's in one of its functions.
    fn home(self) -> Dialect {
        let is_native = self.at().block().parent().dialect() == Dialect::Llvm;
        if is_native { Dialect::Llvm } else { Dialect::Core }
    }

    /// An op of this kind that has one result and no attributes, in `dialect` if that has one.
    fn make(self, dialect: Dialect, kind: Kind, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.at().value(kind.name(dialect), operands, ty)
    }

    /// The same in the gc dialect.
    fn gc(self, kind: Kind, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.make(Dialect::Gc, kind, operands, ty)
    }

    /// The same in the LLVM dialect.
    fn llvm(self, kind: Kind, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.make(Dialect::Llvm, kind, operands, ty)
    }

    /// Another op like `model`, without its attributes.
    fn like(self, model: Op<'c>, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        self.at().value(model.name().as_str(), operands, ty)
    }

    /// An op of this kind that has neither a result nor attributes.
    fn perform(self, kind: Kind, operands: &[Value<'c>]) -> Op<'c> {
        self.at().effect(kind.name(self.home()), operands, &[])
    }

    /// An integer constant of the LLVM dialect.
    fn constant(self, width: u32, value: i64) -> Value<'c> {
        let context = self.at().context();
        let value = [("value", context.integer(width, value))];
        self.at().value_with("llvm.mlir.constant", &[], &value, context.integer_type(width))
    }

    /// A constant of any integer type.
    fn integer(self, dialect: Dialect, ty: Type<'c>, value: i128) -> Value<'c> {
        let value = [("value", ty.context().parse_attribute(&format!("{value} : {ty}")))];
        self.at().value_with(Kind::Constant.name(dialect), &[], &value, ty)
    }

    /// An operator of the LLVM dialect, on a 64-bit value and a constant.
    fn arithmetic(self, operator: Operator, left: Value<'c>, right: i64) -> Value<'c> {
        self.llvm(Kind::Binary(operator), &[left, self.constant(64, right)], left.ty())
    }

    /// An integer, as an unsigned one of 64 bits.
    fn widened(self, integer: Value<'c>) -> Value<'c> {
        let word = self.at().context().integer_type(64);
        match integer.ty().integer_width() {
            Some(..=63) => self.llvm(Kind::Extend(Sign::Unsigned), &[integer], word),
            Some(65..) => self.llvm(Kind::Truncate, &[integer], word),
            _ => integer,
        }
    }

    fn compare(self, dialect: Dialect, predicate: Predicate, sides: [Value<'c>; 2]) -> Value<'c> {
        let context = self.at().context();
        let predicate = [("predicate", context.integer(64, predicate.number()))];
        let name = Kind::Compare.name(dialect);
        self.at().value_with(name, &sides, &predicate, context.integer_type(1))
    }

    fn boolean(self, value: bool) -> Value<'c> {
        self.integer(self.home(), self.at().context().integer_type(1), value.into())
    }

    fn not(self, condition: Value<'c>) -> Value<'c> {
        let operands = [condition, self.boolean(true)];
        self.make(self.home(), Kind::Binary(Operator::Xor), &operands, condition.ty())
    }

    fn assume(self, condition: Value<'c>) {
        let sizes = [("op_bundle_sizes", self.at().context().i32_array(&[]))];
        self.at().effect("llvm.intr.assume", &[condition], &sizes);
    }

    /// A new name for `value`, under which `condition` has the value `outcome`.
    fn predicated(
        self,
        [value, condition]: [Value<'c>; 2],
        outcome: Attribute<'c>,
        is_null: Option<bool>,
    ) -> Value<'c> {
        let is_null = is_null.map(|is| (attr::IS_NULL, outcome.context().integer(1, is.into())));
        let attributes = Vec::from_iter([(attr::OUTCOME, outcome)].into_iter().chain(is_null));
        self.at().value_with("gc.ssa_copy", &[value, condition], &attributes, value.ty())
    }

    /// `value` as a reference of type `ty`.
    fn cast(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        let cast = match value.ty() {
            own if own == ty => return value,
            own if own.is_gc_operand() && ty.is_gc_operand() => Cast::Bits,
            own if own.address_space().and(ty.address_space()).is_some() => Cast::AddressSpace,
            _ => Cast::Unrealized,
        };
        self.gc(Kind::Cast(cast), &[value], ty)
    }

    /// The null reference of type `ty`.
    fn null(self, ty: Type<'c>) -> Value<'c> {
        if ty.is_llvm_compatible() {
            return self.llvm(Kind::Null, &[], ty);
        }
        let own = if ty.is_gc_ref() { ty } else { ty.context().gc_ref_type() };
        self.cast(self.gc(Kind::Null, &[], own), ty)
    }

    /// The object that `pointer` is derived from.
    fn base_of(self, pointer: Value<'c>) -> Value<'c> {
        self.gc(Kind::PointerBase, &[pointer], pointer.ty())
    }

    /// The address of a place, in the gc dialect.
    fn derive(self, Place { object, path }: Place<'c>) -> Value<'c> {
        let (index, attributes) = path.parts();
        let operands = Vec::from_iter([object].into_iter().chain(index));
        self.at().value_with("gc.derive", &operands, &attributes, self.at().context().gc_ref_type())
    }

    /// The address of a global or a function.
    fn address_of(self, symbol: Attribute<'c>) -> Value<'c> {
        self.address_in(0, symbol)
    }

    /// The address of a variable in any address space.
    fn address_in(self, space: u32, symbol: Attribute<'c>) -> Value<'c> {
        let ty = symbol.context().pointer_type(space);
        self.at().value_with("llvm.mlir.addressof", &[], &[(attr::GLOBAL_NAME, symbol)], ty)
    }

    /// A constant array of bytes.
    fn bytes(self, bytes: &[u8]) -> Value<'c> {
        let context = self.at().context();
        let ty = context.llvm_array_type(context.integer_type(8), bytes.len());
        self.at().value_with("llvm.mlir.constant", &[], &[("value", context.string(bytes))], ty)
    }

    /// A struct of `members`, without padding.
    fn packed(self, members: &[Value<'c>]) -> Value<'c> {
        let types = Vec::from_iter(members.iter().map(|member| member.ty()));
        let empty = self.null(self.at().context().llvm_packed_type(&types));
        (0..)
            .zip(members)
            .fold(empty, |whole, (at, &member)| self.insert_into(whole, &[at], member))
    }

    /// A `gc.alloc`.
    fn allocate(self, layout: Attribute<'c>, length: Option<Value<'c>>, ty: Type<'c>) -> Value<'c> {
        self.at().value_with("gc.alloc", length.as_slice(), &[(attr::LAYOUT, layout)], ty)
    }

    /// A `gc.new` that lists every member.
    fn new_object(self, layout: Attribute<'c>, values: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        let sizes = ty.context().i32_array(&[0, values.len() as i32]);
        let attributes = [(attr::LAYOUT, layout), (attr::SEGMENT_SIZES, sizes)];
        self.at().value_with(Kind::NEW, values, &attributes, ty)
    }

    /// What a member of a new object holds.
    fn zero_of(self, ty: Type<'c>) -> Value<'c> {
        match ty.integer_width() {
            Some(_) => self.integer(Dialect::Core, ty, 0),
            None if ty.is_gc_ref() => self.null(ty),
            None if ty.signature().is_some() => {
                self.cast(self.null(ty.context().pointer_type(0)), ty)
            }
            None => self.llvm(Kind::Null, &[], ty),
        }
    }

    /// A `ty` that refers to the op `symbol`, if there is such a value.
    fn refer_to(self, symbol: Op<'c>, ty: Type<'c>) -> Option<Value<'c>> {
        let name = symbol.symbol()?;
        if symbol.kind() == Kind::ConstantObject {
            let own = if ty.is_gc_ref() { ty.context().gc_ref_type() } else { ty };
            let reference =
                || self.at().value_with("gc.reference", &[], &[(attr::CONSTANT, name)], own);
            ty.is_gc_operand().then(|| self.cast(reference(), ty))
        } else if symbol.dialect() == Dialect::Llvm {
            let is_plain = symbol.number(attr::ADDRESS_SPACE).unwrap_or(0) == 0;
            (is_plain && ty.address_space() == Some(0)).then(|| self.address_of(name))
        } else {
            let fits = symbol.inherent(attr::FUNCTION_TYPE) == Some(ty.to_attribute());
            fits.then(|| self.at().value_with("func.constant", &[], &[(attr::VALUE, name)], ty))
        }
    }

    /// The address of this thread's copy of a variable.
    fn thread_local(self, symbol: Attribute<'c>) -> Value<'c> {
        let variable = self.address_of(symbol);
        self.at().value("llvm.intr.threadlocal.address", &[variable], variable.ty())
    }

    fn layout_address(self, layout: Attribute<'c>) -> Value<'c> {
        let ty = layout.context().pointer_type(0);
        self.at().value_with("gc.layout_address", &[], &[(attr::LAYOUT, layout)], ty)
    }

    /// `pointer` plus `index` times `stride` bytes.
    fn offset(self, pointer: Value<'c>, index: Value<'c>, stride: u32) -> Value<'c> {
        element(self.at(), &[pointer, index], DYNAMIC, stride)
    }

    /// `pointer` plus a fixed number of bytes.
    fn fixed_offset(self, pointer: Value<'c>, bytes: u32) -> Value<'c> {
        self.offset(pointer, self.constant(64, bytes.into()), 1)
    }

    /// The address of the word at `index` in an array.
    fn word_of(self, array: Value<'c>, index: u32) -> Value<'c> {
        element(self.at(), &[array], index as i32, target::WORD)
    }

    fn load(self, address: Value<'c>, ty: Type<'c>, access: Access) -> Value<'c> {
        self.at().value_with("llvm.load", &[address], access.attribute(ty.context()).as_slice(), ty)
    }

    fn store(self, value: Value<'c>, address: Value<'c>, access: Access) {
        let attribute = access.attribute(self.at().context());
        self.at().effect("llvm.store", &[value, address], attribute.as_slice());
    }

    fn zero(self, address: Value<'c>, bytes: Value<'c>) {
        let plain = [("isVolatile", self.at().context().integer(1, 0))];
        self.at().effect("llvm.intr.memset", &[address, self.constant(8, 0), bytes], &plain);
    }

    /// A stack slot for one `ty`.
    fn stack_slot(self, ty: Type<'c>) -> Value<'c> {
        self.stack_array(ty, self.constant(64, 1))
    }

    /// One that may be passed as a `swifterror` argument.
    fn swift_error_slot(self, ty: Type<'c>) -> Value<'c> {
        let (slot, context) = (self.stack_slot(ty), ty.context());
        let mark = context.dictionary([(context.name(directives::SWIFT_ERROR), context.unit())]);
        slot.defining_op().inspect(|op| op.set_attribute(attr::LLVM_REST, mark));
        slot
    }

    /// A stack slot for `count` of them.
    fn stack_array(self, ty: Type<'c>, count: Value<'c>) -> Value<'c> {
        let element = [(attr::ELEM_TYPE, ty.to_attribute())];
        self.at().value_with("llvm.alloca", &[count], &element, ty.context().pointer_type(0))
    }

    /// The type of `count` words, which are all references or all numbers.
    fn word_array(self, count: u64, are_references: bool) -> Type<'c> {
        let word = if are_references { "!llvm.ptr<1>" } else { "i64" };
        let array = format!("!llvm.array<{count} x {word}>");
        self.at().context().parse_type(if count == 1 { word } else { &array })
    }

    /// A load like `model`, of a `ty`.
    fn load_like(self, model: Op<'c>, ty: Type<'c>) -> Value<'c> {
        let kept = ["alignment", "ordering", "syncscope", "volatile_"];
        let kept =
            Vec::from_iter(kept.into_iter().filter_map(|it| Some((it, model.inherent(it)?))));
        self.at().value_with("llvm.load", &[model.operand(0)], &kept, ty)
    }

    /// The address in an `!llvm.ptr<1>`, as an integer or a plain pointer.
    fn exposed(self, reference: Value<'c>, ty: Type<'c>) -> Value<'c> {
        let is_pointer = ty.address_space().is_some();
        self.llvm(
            if is_pointer { Kind::Cast(Cast::AddressSpace) } else { Kind::ToInteger },
            &[reference],
            ty,
        )
    }

    /// A stack slot for `count` references.
    fn reference_array(self, count: usize) -> Value<'c> {
        self.stack_slot(self.at().context().parse_type(&format!("!llvm.array<{count} x ptr<1>>")))
    }

    /// Gives the number `slot` to `count` values of the type `element` at `address`.
    fn root_slot(self, [address, count]: [Value<'c>; 2], element: Type<'c>, slot: u32) {
        let slot = ("slot", element.context().integer(32, slot.into()));
        let attributes = [(attr::ELEMENT, element.to_attribute()), slot];
        self.at().effect("gc.root_slot", &[address, count], &attributes);
    }

    /// Returns the token, which has the type `token`.
    fn spill(self, value: Value<'c>, slot: u32, token: Type<'c>) -> Value<'c> {
        let slot = [("slot", token.context().integer(32, slot.into()))];
        self.at().value_with("gc.spill", &[value], &slot, token)
    }

    fn extract(self, whole: Value<'c>, path: &[i64], ty: Type<'c>) -> Value<'c> {
        let position = [("position", ty.context().i64_array(path))];
        self.at().value_with("llvm.extractvalue", &[whole], &position, ty)
    }

    fn insert_into(self, whole: Value<'c>, path: &[i64], part: Value<'c>) -> Value<'c> {
        let position = [("position", self.at().context().i64_array(path))];
        self.at().value_with("llvm.insertvalue", &[whole, part], &position, whole.ty())
    }

    /// The pointer in the first lane of a vector, or the value itself if it is none.
    fn first_lane(self, value: Value<'c>) -> Value<'c> {
        value.ty().as_vector().map_or(value, |(element, _)| {
            self.llvm(Kind::Lanes(LaneMove::Extract), &[value, self.constant(32, 0)], element)
        })
    }

    /// `vector` with `value` in its first lane.
    fn with_first_lane(self, vector: Value<'c>, value: Value<'c>) -> Value<'c> {
        let operands = [vector, value, self.constant(32, 0)];
        self.llvm(Kind::Lanes(LaneMove::Insert), &operands, vector.ty())
    }

    /// A vector of type `ty` with `pointer` in every lane.
    fn splat(self, pointer: Value<'c>, ty: Type<'c>) -> Value<'c> {
        let (null, lanes) = (self.null(ty), ty.as_vector().map_or(0, |(_, lanes)| lanes));
        let mask = [(attr::MASK, ty.context().i32_array(&vec![0; lanes]))];
        let operands = [self.with_first_lane(null, pointer), null];
        self.at().value_with("llvm.shufflevector", &operands, &mask, ty)
    }

    /// The same pointer, in a way that no optimiser sees through.
    fn opaque_copy(self, pointer: Value<'c>) -> Value<'c> {
        empty_assembly(self.at(), SAME_REGISTER, pointer, &[pointer.ty()]).result()
    }

    /// The same word as a `ty`. It costs no instruction, but stays on its side of every safepoint.
    fn address_cast(self, value: Value<'c>, ty: Type<'c>) -> Value<'c> {
        let op = empty_assembly(self.at(), SAME_REGISTER, value, &[ty]);
        op.mark("has_side_effects");
        op.result()
    }

    /// A use that costs no instruction, and that no optimiser drops.
    fn opaque_use(self, value: Value<'c>) {
        empty_assembly(self.at(), "r", value, &[]).mark("has_side_effects");
    }

    /// Makes LLVM believe that any later call may write the memory at `address`.
    fn escape(self, address: Value<'c>) {
        let context = self.at().context();
        // Without a result, MLIR exports the operand's attribute as the result's.
        let op = empty_assembly(self.at(), "=r,*m", address, &[context.integer_type(64)]);
        let element = (context.name("elementtype"), context.integer_type(8).to_attribute());
        op.set_attribute("operand_attrs", context.array(&[context.dictionary([element])]));
        op.mark("has_side_effects");
    }

    /// Calls an intrinsic of the table that is overloaded on its result.
    fn intrinsic(self, kind: Kind, operands: &[Value<'c>], ty: Type<'c>) -> Value<'c> {
        let (context, row) = (ty.context(), INTRINSICS.iter().find(|row| row.kind == kind));
        let attributes = [
            ("intrin", context.string(&["llvm.", row.expect("it has one").names[0]].concat())),
            ("op_bundle_sizes", context.i32_array(&[])),
            ("operandSegmentSizes", context.i32_array(&[operands.len() as i32, 0])),
        ];
        self.at().value_with("llvm.call_intrinsic", operands, &attributes, ty)
    }

    /// An `llvm.landingpad`, which takes every exception if it `cleans_up`.
    fn native_pad(self, clauses: &[Value<'c>], cleans_up: bool, ty: Type<'c>) -> Value<'c> {
        let cleanup = cleans_up.then(|| (attr::CLEANUP, ty.context().unit()));
        self.at().value_with("llvm.landingpad", clauses, cleanup.as_slice(), ty)
    }

    /// A call in the `func` dialect.
    fn call(self, callee: Attribute<'c>, operands: &[Value<'c>], results: &[Type<'c>]) -> Op<'c> {
        let attributes = &[("callee", callee)];
        self.at().create(NewOp { operands, results, attributes, ..NewOp::named("func.call") })
    }

    /// The projection of what a statepoint's callee returns.
    fn results_of(self, token: Value<'c>, results: &[Type<'c>]) -> Op<'c> {
        self.at().create(NewOp { operands: &[token], results, ..NewOp::named("gc.result") })
    }

    /// Ends the block with a branch, in the LLVM dialect wherever the function is.
    fn jump(self, target: Block<'c>, operands: &[Value<'c>]) -> Op<'c> {
        let fits = operands.iter().all(|value| value.ty().is_llvm_compatible());
        let name = if fits && self.home() == Dialect::Llvm { "llvm.br" } else { "cf.br" };
        self.at().create(NewOp { operands, successors: &[target], ..NewOp::named(name) })
    }

    /// Ends the block with a choice. Only the first successor takes `operands`.
    fn branch(
        self,
        dialect: Dialect,
        condition: Value<'c>,
        operands: &[Value<'c>],
        to: [Block<'c>; 2],
    ) -> Op<'c> {
        let sizes = self.at().context().i32_array(&[1, operands.len() as i32, 0]);
        let (operands, attributes) =
            (&[&[condition], operands].concat(), &[("operandSegmentSizes", sizes)]);
        let name = Kind::Branch.name(dialect);
        self.at().create(NewOp { operands, successors: &to, attributes, ..NewOp::named(name) })
    }

    /// A jump or a branch of the LLVM dialect again, in the `cf` dialect, which takes any type.
    fn core_twin(self, branch: Op<'c>) -> Op<'c> {
        let names = ["operandSegmentSizes", "branch_weights", attr::LOOP_ANNOTATION];
        let inherent = names.map(|name| Some((name, branch.inherent(name)?)));
        let others = (branch.discardable_attributes()).map(|(name, value)| (name.as_str(), value));
        self.at().create(NewOp {
            operands: &Vec::from_iter(branch.operands()),
            successors: &Vec::from_iter(branch.successors()),
            attributes: &Vec::from_iter(inherent.into_iter().flatten().chain(others)),
            ..NewOp::named(branch.kind().name(Dialect::Core))
        })
    }

    /// An `scf.while` on `operands`, and its two regions' terminators. Each takes all that it is
    /// given, and the first has the loop's first operand for its condition so far.
    fn repeat(self, operands: &[Value<'c>]) -> (Op<'c>, [Op<'c>; 2]) {
        let results = &Vec::from_iter(operands.iter().map(|input| input.ty()));
        let op =
            self.at().create(NewOp { operands, results, regions: 2, ..NewOp::named("scf.while") });
        let exit = |at, name, first: &[Value<'c>]| {
            let block = op.regions().nth(at).and_then(Region::entry).expect("it is built with one");
            let arguments = results.iter().map(|&ty| block.add_argument(ty, op.location()));
            let passed = Vec::from_iter(first.iter().copied().chain(arguments));
            Builder::at_end(block, op.location()).effect(name, &passed, &[])
        };
        (op, [exit(0, "scf.condition", &operands[..1]), exit(1, "scf.yield", &[])])
    }
}

impl<'c> Build<'c> for Builder<'c> {
    fn at(self) -> Self {
        self
    }
}

fn element<'c>(at: Builder<'c>, operands: &[Value<'c>], index: i32, stride: u32) -> Value<'c> {
    let context = at.context();
    // An integer of any other size is padded.
    let step = match stride {
        1 | 2 | 4 | 8 => context.integer_type(8 * stride),
        _ => context.llvm_array_type(context.integer_type(8), stride as usize),
    };
    let attributes = [
        ("rawConstantIndices", context.i32_array(&[index])),
        (attr::ELEM_TYPE, step.to_attribute()),
    ];
    at.value_with("llvm.getelementptr", operands, &attributes, operands[0].ty())
}

const SAME_REGISTER: &str = "=r,0";

fn empty_assembly<'c>(
    at: Builder<'c>,
    constraints: &str,
    operand: Value<'c>,
    results: &[Type<'c>],
) -> Op<'c> {
    let texts = [("asm_string", ""), ("constraints", constraints)];
    let attributes = &texts.map(|(name, text)| (name, at.context().string(text)));
    let operands = &[operand];
    at.create(NewOp { operands, results, attributes, ..NewOp::named("llvm.inline_asm") })
}

/// Whether `op` is what `gc.address` or `gc.from_address` is lowered to.
pub fn is_address_cast(op: Op) -> bool {
    let text = |name| op.inherent(name).and_then(Attribute::as_str);
    op.kind() == Kind::Assembly
        && (text("asm_string"), text("constraints")) == (Some(""), Some(SAME_REGISTER))
}
