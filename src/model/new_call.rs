//! Builds calls in the LLVM dialect, such as the one inside a statepoint.

use gc_mlir_dialects::{
    gc::{Segment, Statepoint},
    ir::{Attribute, Block, Builder, Callee, NewOp, Op, Type, Value},
};

use super::{Build, DEOPT, Program, TRANSITION, attr, directives};

/// The parameter attributes that change how a value is passed. A plain call takes them from its
/// callee, but a statepoint has to carry them itself.
const PASSING: [&str; 9] = [
    "llvm.align",
    "llvm.byval",
    "llvm.inalloca",
    "llvm.inreg",
    "llvm.nest",
    "llvm.preallocated",
    "llvm.signext",
    "llvm.sret",
    "llvm.zeroext",
];

/// The attributes of a call that its lowered statepoint keeps.
const CARRIED: [&str; 7] = [
    attr::CCONV,
    attr::TAIL_CALL_KIND,
    "branch_weights",
    "convergent",
    attr::NO_UNWIND,
    attr::OTHER_CCONV,
    attr::CALL_PASSTHROUGH,
];
/// What a call may say about its callee, and LLVM would take to be about the statepoint.
const ABOUT_THE_CALLEE: [&str; 9] = [
    directives::SAVES_NOTHING,
    "alloc-family",
    "alloc-variant-zeroed",
    "allockind",
    "allocsize",
    "modular-format",
    "nocallback",
    "speculatable",
    "vector-function-abi-variant",
];
/// The statepoint intrinsic, and its declaration.
pub const STATEPOINT_INTRINSIC: [&str; 2] = [
    "llvm.experimental.gc.statepoint.p0",
    "llvm.func @statepoint(i64, i32, !llvm.ptr, i32, i32, ...) -> !llvm.token",
];

/// An `llvm.call` or an `llvm.invoke` to be.
pub struct NewCall<'c> {
    pub callee: Callee<'c>,
    /// Each argument, with a dictionary of its attributes.
    pub arguments: Vec<(Value<'c>, Attribute<'c>)>,
    pub result: Option<Type<'c>>,
    /// The callee's type, if it is variadic.
    pub variadic: Option<Attribute<'c>>,
    pub bundles: Vec<(&'static str, Vec<Value<'c>>)>,
    /// Any others, such as the calling convention.
    pub attributes: Vec<(&'c str, Attribute<'c>)>,
    /// The successors of an invoke.
    pub successors: Vec<Block<'c>>,
}

impl<'c> NewCall<'c> {
    /// A call of a leaf. It goes through the address, since the module may have declared the
    /// function with other types.
    pub fn leaf(
        builder: Builder<'c>,
        name: &str,
        arguments: &[Value<'c>],
        result: Option<Type<'c>>,
    ) -> Op<'c> {
        let context = builder.context();
        let arguments =
            arguments.iter().map(|&argument| (argument, context.dictionary([]))).collect();
        let callee = Callee::Indirect(builder.address_of(context.symbol(name)));
        let call = Self { arguments, result, ..Self::of(callee) }.build(builder);
        directives::add(call, directives::LEAF);
        call
    }

    /// A call with no arguments and no result.
    pub fn of(callee: Callee<'c>) -> Self {
        let (arguments, result, variadic, bundles, attributes, successors) = Default::default();
        Self { callee, arguments, result, variadic, bundles, attributes, successors }
    }

    /// The call that a pending statepoint was, with what it says about its statepoint.
    pub fn plain(program: &Program<'c>, statepoint: Statepoint<'c>) -> Self {
        let mut call = Self::inside(program, statepoint);
        let entries = directives::of_plain_call(statepoint);
        call.drop_attribute(attr::CALL_PASSTHROUGH);
        if !entries.is_empty() {
            call.attributes
                .push((attr::CALL_PASSTHROUGH, statepoint.op().context().array(&entries)));
        }
        call
    }

    /// The call that `statepoint` stands for.
    pub fn inside(program: &Program<'c>, statepoint: Statepoint<'c>) -> Self {
        let kept = statepoint.call_attributes();
        let declaration = program.callee(statepoint.op());
        let values: Vec<Value> = statepoint.operands(Segment::Arguments).collect();
        // The conversion may have turned one argument into several.
        let own = kept.and_then(|kept| kept.get("arg_attrs"));
        let own = own.filter(|list| list.elements().len() == values.len());
        let declared = declaration.and_then(|function| function.inherent("arg_attrs"));
        let [mut own, mut declared] =
            [own, declared].map(|l| l.into_iter().flat_map(Attribute::elements));
        let arguments = values.into_iter().map(|v| (v, merge(v, own.next(), declared.next())));

        let bundles = [
            (DEOPT, Segment::Deopt, statepoint.has_deopt()),
            (TRANSITION, Segment::Transition, statepoint.is_transition()),
        ];
        let bundles = bundles.into_iter().filter(|bundle| bundle.2);
        let bundles =
            bundles.map(|(tag, part, _)| (tag, statepoint.operands(part).collect())).collect();

        let others = kept.into_iter().flat_map(Attribute::entries);
        let others = others.map(|(name, value)| (name.as_str(), value));
        Self {
            callee: statepoint.callee(),
            arguments: arguments.collect(),
            result: statepoint.result_types().next(),
            variadic: (declaration.and_then(variadic_type))
                .or_else(|| kept?.get("var_callee_type")),
            bundles,
            attributes: others.filter(|(name, _)| !STRUCTURAL.contains(name)).collect(),
            successors: statepoint.op().successors().collect(),
        }
    }

    /// The value of one of [`Self::attributes`].
    pub fn attribute(&self, name: &str) -> Option<Attribute<'c>> {
        let mut attributes = self.attributes.iter();
        attributes.find(|entry| entry.0 == name).map(|entry| entry.1)
    }

    pub fn drop_attribute(&mut self, name: &str) {
        self.attributes.retain(|entry| entry.0 != name);
    }

    /// Whether it, or the declaration of its callee, has the string attribute `name`.
    pub fn has_directive(&self, program: &Program<'c>, name: &str) -> bool {
        let mut own =
            self.attribute(attr::CALL_PASSTHROUGH).into_iter().flat_map(Attribute::elements);
        own.any(|entry| directives::key(entry) == Some(name))
            || matches!(self.callee, Callee::Direct(symbol)
                if program.symbol(symbol).is_some_and(|callee| directives::has(callee, name)))
    }

    /// Drops the attributes that a statepoint cannot have.
    pub fn fit_statepoint(&mut self) {
        self.attributes.retain(|entry| CARRIED.contains(&entry.0));
        let goes = |entry| directives::key(entry).is_some_and(|it| ABOUT_THE_CALLEE.contains(&it));
        for (_, list) in self.attributes.iter_mut().filter(|it| it.0 == attr::CALL_PASSTHROUGH) {
            *list = directives::without(*list, goes);
        }
    }

    /// The address of the callee.
    pub fn target(&self, builder: Builder<'c>) -> Value<'c> {
        match self.callee {
            Callee::Direct(symbol) => builder.address_of(symbol),
            Callee::Indirect(pointer) => pointer,
        }
    }

    pub fn build(self, builder: Builder<'c>) -> Op<'c> {
        let context = builder.context();
        let mut attributes = self.attributes;
        let mut operands = Vec::new();
        match self.callee {
            Callee::Direct(symbol) => attributes.push(("callee", symbol)),
            Callee::Indirect(pointer) => operands.push(pointer),
        }
        operands.extend(self.arguments.iter().map(|argument| argument.0));
        let dictionaries: Vec<Attribute> =
            self.arguments.iter().map(|argument| argument.1).collect();
        if dictionaries.iter().any(|dictionary| dictionary.entries().len() > 0) {
            attributes.push(("arg_attrs", context.array(&dictionaries)));
        }
        attributes.extend(self.variadic.map(|ty| ("var_callee_type", ty)));

        let sizes: Vec<i32> = self.bundles.iter().map(|bundle| bundle.1.len() as i32).collect();
        let mut segments = vec![operands.len() as i32];
        segments.extend(self.successors.iter().map(|_| 0));
        segments.push(sizes.iter().sum());
        attributes.push(("operandSegmentSizes", context.i32_array(&segments)));
        attributes.push(("op_bundle_sizes", context.i32_array(&sizes)));
        if !self.bundles.is_empty() {
            let tags: Vec<Attribute> = self.bundles.iter().map(|b| context.string(b.0)).collect();
            attributes.push(("op_bundle_tags", context.array(&tags)));
        }
        operands.extend(self.bundles.iter().flat_map(|bundle| &bundle.1));
        builder.create(NewOp {
            operands: &operands,
            results: self.result.as_slice(),
            attributes: &attributes,
            successors: &self.successors,
            ..NewOp::named(if self.successors.is_empty() { "llvm.call" } else { "llvm.invoke" })
        })
    }
}

/// The attributes that [`NewCall::build`] writes itself.
const STRUCTURAL: [&str; 6] = [
    "arg_attrs",
    "callee",
    "op_bundle_sizes",
    "op_bundle_tags",
    "operandSegmentSizes",
    "var_callee_type",
];

/// An argument's own attributes, with those of its parameter that say how to pass it.
fn merge<'c>(
    argument: Value<'c>,
    own: Option<Attribute<'c>>,
    declared: Option<Attribute<'c>>,
) -> Attribute<'c> {
    let inherited = declared.into_iter().flat_map(Attribute::entries).filter(|(name, _)| {
        PASSING.contains(&name.as_str()) && own.is_none_or(|own| own.get(name.as_str()).is_none())
    });
    let own = own.into_iter().flat_map(Attribute::entries);
    argument.ty().context().dictionary(own.chain(inherited))
}

fn variadic_type(function: Op<'_>) -> Option<Attribute<'_>> {
    let ty = function.inherent(attr::FUNCTION_TYPE);
    ty.filter(|ty| ty.as_type().is_some_and(Type::is_variadic_function))
}
