//! Lowers a statepoint and its projections to LLVM's intrinsics.
//!
//! LLVM's back end gets some kinds of statepoint wrong, so each is lowered as one that it gets
//! right: a result that is returned through memory, a variadic callee, a callee that comes out of an
//! aggregate, and all that only an [`Adapter`] can call.

use std::sync::Mutex;

use gc_mlir_dialects::{
    gc::{Continuation, Relocate, Segment, Statepoint},
    ir::{Attribute, Builder, Callee, Context, Op, Type, Value},
    llvm::Target,
};
use hashbrown::HashMap;

use super::{
    adapter::Adapter,
    deopt,
    frame::{Frame, Operand},
    pads::Support,
    swift_errors,
};
use crate::{
    diagnostic::{Diagnostic, Outcome},
    model::{
        Access, Build, DEOPT, Function, Kind, LIVE, Meaning, NewCall, Program,
        STATEPOINT_INTRINSIC, TRANSITION, attr, directives, is_native, named_symbol,
        target::{self, Convention, features},
    },
};

/// The symbols that lowered code refers to.
#[derive(Default)]
pub struct Needs<'c> {
    pub intrinsic: bool,
    pub trampolines: Vec<target::Trampoline>,
    pub adapters: Vec<Adapter<'c>>,
    pub pads: Option<Support<'c>>,
}

/// Whether every convention returns it in one register.
fn is_small(ty: Type) -> bool {
    let bits = ty.integer_width().or(ty.float_width());
    ty.address_space().is_some() || bits.is_some_and(|bits| bits <= 64)
}

/// What the statepoints of a module share.
pub struct Conventions<'c> {
    /// Which result types the back end returns through memory, by calling convention.
    in_memory: Mutex<HashMap<(Type<'c>, Option<Attribute<'c>>), bool>>,
    /// Another runtime counts on the frames that LLVM would make, so it gets no needless adapter.
    is_walked_by_us: bool,
}

impl<'c> Conventions<'c> {
    pub fn new(program: &Program<'c>) -> Self {
        Self { in_memory: Mutex::default(), is_walked_by_us: program.uses_bundled_runtime() }
    }

    pub fn is_in_memory(&self, ty: Type<'c>, convention: Option<Attribute<'c>>) -> bool {
        if is_small(ty) {
            return false;
        }
        let mut known = self.in_memory.lock().expect("no thread panics with it");
        let ask = || !Target::new(0).returns_in_registers(ty, convention);
        *known.entry((ty, convention)).or_insert_with(ask)
    }
}

/// Whether the statepoint returns nothing, or one value of an LLVM type.
pub fn has_llvm_result(statepoint: Statepoint) -> bool {
    let mut results = statepoint.result_types();
    results.next().is_none_or(Type::is_llvm_compatible) && results.next().is_none()
}

/// Whether the callee is variadic, and gives something or may get something in a vector register.
fn needs_trampoline(call: &NewCall) -> bool {
    let is_word = |ty: Type| ty.address_space().or(ty.integer_width()).is_some();
    call.variadic.is_some()
        && (call.result.is_some()
            || call.arguments.first().is_some_and(|first| first.1.get(attr::SRET).is_some())
            || !call.arguments.iter().all(|argument| is_word(argument.0.ty())))
}

/// Tells LLVM what is known about a relocate.
fn carry_facts<'c>(relocate: Op<'c>, lowered: Value<'c>) {
    let context = relocate.context();
    let facts = attr::RELOCATE_FACTS
        .map(|(own, llvm)| relocate.inherent(own).map(|fact| (context.name(llvm), fact)));
    if let Some(call) = lowered.defining_op().filter(|_| facts.iter().any(Option::is_some)) {
        let facts = context.dictionary(facts.into_iter().flatten());
        call.set_attribute(attr::RES_ATTRS, context.array(&[facts]));
    }
}

pub struct StatepointLowering<'a, 'c> {
    program: &'a Program<'c>,
    conventions: &'a Conventions<'c>,
    context: Context<'c>,
    function: &'a Function<'c>,
    frame: Frame<'c>,
    constants: HashMap<(u32, i64), Value<'c>>,
    /// The type of the token, and that of the intrinsic.
    types: Option<(Type<'c>, Type<'c>)>,
    pub needs: Needs<'c>,
}

impl<'a, 'c> StatepointLowering<'a, 'c> {
    pub fn new(
        program: &'a Program<'c>,
        function: &'a Function<'c>,
        conventions: &'a Conventions<'c>,
        frame: Frame<'c>,
    ) -> Self {
        let (context, (constants, types, needs)) = (function.op.context(), Default::default());
        Self { program, conventions, context, function, frame, constants, types, needs }
    }

    pub fn lower(&mut self, statepoint: Statepoint<'c>) -> Outcome<'c> {
        let pad = statepoint.landing_pad();
        let projections: Vec<Op> = statepoint.projections().collect();
        let wants_result = projections.iter().any(|op| op.kind() == Kind::Result);
        // A pending statepoint must not claim that it has no roots.
        let (token, result) = match statepoint.is_pending() {
            true => {
                let call = NewCall::plain(self.program, statepoint);
                (None, call.build(Builder::before(statepoint.op())).results().next())
            }
            false => {
                self.wrap(statepoint, NewCall::inside(self.program, statepoint), wants_result)?
            }
        };
        for op in projections {
            let value = Relocate::of(op).zip(token).map(|(relocate, token)| {
                let unwinds = pad.filter(|pad| pad.continuation() == Continuation::of(op));
                let token = unwinds.and_then(|pad| pad.op().next()).map_or(token, Op::result);
                let [base, derived] = [relocate.base_index(), relocate.derived_index()]
                    .map(|index| self.constant(32, index as i64));
                let (builder, ty) = (Builder::before(op), op.result().ty());
                let root = self.as_llvm_root(ty);
                let value = builder.intrinsic(Kind::LoweredRelocate, &[token, base, derived], root);
                carry_facts(op, value);
                builder.cast(value, ty)
            });
            op.replace_with(value.or(result));
        }
        pad.into_iter().for_each(|pad| pad.op().erase());
        statepoint.op().erase();
        Ok(())
    }

    /// LLVM's collectors take only address space 1 for managed.
    fn as_llvm_root(&self, ty: Type<'c>) -> Type<'c> {
        let is_pointer = ty.address_space().is_some() && self.function.strategy.is_reference(ty);
        if is_pointer { self.context.pointer_type(1) } else { ty }
    }

    fn constant(&mut self, width: u32, value: i64) -> Value<'c> {
        if let Some(&known) = self.constants.get(&(width, value)) {
            return known;
        }
        let constant = self.function.prologue().constant(width, value);
        self.constants.insert((width, value), constant);
        constant
    }

    fn with_attribute(
        &self,
        value: Value<'c>,
        name: &str,
        attribute: Attribute<'c>,
    ) -> (Value<'c>, Attribute<'c>) {
        (value, self.context.dictionary([(self.context.name(name), attribute)]))
    }

    /// Calls the intrinsic. Returns its token, and the callee's result.
    fn wrap(
        &mut self,
        statepoint: Statepoint<'c>,
        mut call: NewCall<'c>,
        wants_result: bool,
    ) -> Outcome<'c, (Option<Value<'c>>, Option<Value<'c>>)> {
        let (builder, context) = (Builder::before(statepoint.op()), self.context);
        let result_type = call.result;
        let types = call.arguments.iter().map(|argument| argument.0.ty());
        if types.chain(call.result).any(features::matter_to) {
            // LLVM takes an intrinsic to mean the same under the features of any function.
            directives::forbid_inlining(self.function.op);
        }
        let (result_slot, error) = if self.needs_adapter(statepoint, &call)? {
            let slot = |ty| self.function.prologue().stack_slot(ty);
            let error = swift_errors::replace(&mut call, builder, slot);
            (Some(self.divert(builder, &mut call, is_native(statepoint))), error)
        } else {
            (self.return_through_memory(&mut call), None)
        };
        let target = self.target(builder, &mut call);

        let parameters: Vec<Type> = call.arguments.iter().map(|argument| argument.0.ty()).collect();
        let fixed = || context.llvm_function_type(&parameters, call.result).to_attribute();
        let signature = call.variadic.unwrap_or_else(fixed);
        let is_transition = call.bundles.iter().any(|bundle| bundle.0 == TRANSITION);
        let mut flags = statepoint.flags().unwrap_or(0) | i64::from(is_transition);
        let listing = self.frame.listing(statepoint);
        if statepoint.slots().next().is_some() {
            flags &= !Statepoint::LIVE_IN;
            // `tail` promises that the callee does not touch the caller's slots.
            call.drop_attribute(attr::TAIL_CALL_KIND);
        }
        let target = self.with_attribute(target, attr::ELEMENTTYPE, signature);
        let mut number = |width, value| (self.constant(width, value), context.dictionary([]));
        let mut arguments = vec![
            number(64, statepoint.id().unwrap_or(gc_mlir_maps::DEFAULT_ID as i64)),
            number(32, statepoint.patch_bytes().unwrap_or(0)),
            target,
            number(32, parameters.len() as i64),
            number(32, flags),
        ];
        arguments.append(&mut call.arguments);
        // Two counts that bundles have replaced.
        arguments.extend([number(32, 0); 2]);

        let live: Vec<Value> = statepoint.operands(Segment::Live).chain(listing.live).collect();
        if !live.is_empty() {
            call.bundles.push((LIVE, live));
        }
        let mut casts = HashMap::new();
        for root in call.bundles.iter_mut().flat_map(|bundle| &mut bundle.1) {
            let ty = self.as_llvm_root(root.ty());
            if ty != root.ty() {
                *root = *casts.entry(*root).or_insert_with(|| builder.cast(*root, ty));
            }
        }
        deopt::pin_derived_values(builder, statepoint, &mut call);
        self.append_to_deopt(&mut call, listing.deopt);
        let result_attributes = call.attribute(attr::RES_ATTRS);
        call.fit_statepoint();
        let (token_type, intrinsic_type) = *self.types.get_or_insert_with(|| {
            let intrinsic = "!llvm.func<token (i64, i32, ptr, i32, i32, ...)>";
            (context.parse_type("!llvm.token"), context.parse_type(intrinsic))
        });
        self.needs.intrinsic = true;
        let wrapped = NewCall {
            callee: Callee::Direct(context.symbol(STATEPOINT_INTRINSIC[0])),
            arguments,
            result: Some(token_type),
            variadic: Some(intrinsic_type.to_attribute()),
            ..call
        };
        let token = wrapped.build(builder).result();

        let returned = statepoint.op().successors().next();
        let builder =
            returned.map_or(builder, |b| Builder::at_start(b, statepoint.op().location()));
        error.inspect(|error| error.copy_back(builder));
        let result = result_type.filter(|_| wants_result).map(|ty| match result_slot {
            Some(slot) => builder.load(slot, ty, Access::Plain),
            None => {
                let value = builder.intrinsic(Kind::LoweredResult, &[token], ty);
                if let Some((op, attributes)) = value.defining_op().zip(result_attributes) {
                    op.set_attribute(attr::RES_ATTRS, attributes);
                }
                value
            }
        });
        Ok((Some(token), result))
    }

    /// Whether the statepoint cannot make `call` itself.
    fn needs_adapter(&self, statepoint: Statepoint<'c>, call: &NewCall<'c>) -> Outcome<'c, bool> {
        let convention = Convention::of(call);
        let is_odd = |ty| {
            // The back end is asked only about the baseline, and about conventions with a name.
            let is_unknown = convention == Convention::Unnamed
                || (features::matter_to(ty) && features::are_named_by(self.function.op));
            is_unknown
                || (!self.conventions.is_in_memory(ty, call.attribute(attr::CCONV))
                    && target::crashes_a_statepoint(ty))
        };
        let mut dictionaries = call.arguments.iter().map(|argument| argument.1);
        // The trampoline is for C's convention, and takes its callee as the `nest` argument.
        let fits_trampoline = convention == Convention::C
            && dictionaries.clone().all(|it| it.get(attr::NEST).is_none());
        let reason = if call.result.is_some_and(|ty| !is_small(ty) && is_odd(ty)) {
            Some("a result of this type")
        } else if dictionaries.any(swift_errors::is_marked) {
            Some("a swifterror argument")
        } else if call.has_directive(self.program, directives::SAVES_NOTHING) {
            Some("a callee that preserves no register")
        } else {
            (needs_trampoline(call) && !fits_trampoline).then_some("these variadic arguments")
        };
        let is_patched = statepoint.patch_bytes().unwrap_or(0) > 0;
        if let Some(reason) = reason.filter(|_| is_patched) {
            let message = format!("a statepoint with patch bytes cannot have {reason}");
            let help = "remove the patch bytes, or patch a call of a plainer function";
            return Err(Diagnostic::error(statepoint.op().location(), message, help));
        }
        let may_lose_frame = matches!(convention, Convention::Other | Convention::Unnamed);
        // The back end has no thunks for a statepoint.
        let needs_thunk = matches!(call.callee, Callee::Indirect(_))
            && features::use_call_thunks(self.function.op);
        Ok(is_native(statepoint)
            || (needs_thunk && !is_patched)
            || reason.is_some()
            || (may_lose_frame && self.conventions.is_walked_by_us && !is_patched))
    }

    fn append_to_deopt(&mut self, call: &mut NewCall<'c>, tail: Vec<Operand<'c>>) {
        if !tail.is_empty() && call.bundles.first().is_none_or(|bundle| bundle.0 != DEOPT) {
            call.bundles.insert(0, (DEOPT, Vec::new()));
        }
        for operand in tail {
            call.bundles[0].1.push(match operand {
                Operand::Value(value) => value,
                Operand::Number(number) => self.constant(64, number),
            });
        }
    }

    /// Passes the hidden pointer that the callee expects for a large result, and returns it. The
    /// back end would do so itself, but then call the wrong address.
    fn return_through_memory(&self, call: &mut NewCall<'c>) -> Option<Value<'c>> {
        let convention = call.attribute(attr::CCONV);
        let ty = call.result.take_if(|&mut ty| self.conventions.is_in_memory(ty, convention))?;
        let slot = self.function.prologue().stack_slot(ty);
        call.arguments.insert(0, self.with_attribute(slot, attr::SRET, ty.to_attribute()));
        // `tail` promises that the callee does not touch the caller's slots.
        call.drop_attribute(attr::TAIL_CALL_KIND);
        Some(slot)
    }

    /// Has an adapter make the call, and returns the slot for the result.
    fn divert(&mut self, builder: Builder<'c>, call: &mut NewCall<'c>, native: bool) -> Value<'c> {
        let ty = call.result.unwrap_or(self.context.integer_type(8));
        let slot = self.function.prologue().stack_slot(ty);
        let target = call.target(builder);
        let caller = self.function.op.symbol().and_then(Attribute::as_bytes).unwrap_or_default();
        let name =
            [format!("gc.adapter.{}.", self.needs.adapters.len()).as_bytes(), caller].concat();
        self.needs.adapters.push(Adapter::divert(
            self.program,
            call,
            (self.function.op, &name),
            [target, slot],
            native,
        ));
        slot
    }

    /// The address for the statepoint to call.
    fn target(&mut self, builder: Builder<'c>, call: &mut NewCall<'c>) -> Value<'c> {
        let context = self.context;
        let address = call.target(builder);
        if needs_trampoline(call) {
            call.variadic = None;
            // A statepoint never sets %al, and may not return a value from a variadic callee. The
            // trampoline is called with a fixed signature, sets %al and jumps, leaving no frame.
            let trampoline =
                target::Trampoline::for_arguments(call.arguments.iter().map(|a| a.0.ty()));
            self.needs.trampolines.push(trampoline);
            call.arguments.push(self.with_attribute(address, attr::NEST, context.unit()));
            return builder.address_of(context.symbol(&trampoline.name()));
        }
        if address.defining_op().and_then(named_symbol).is_some() {
            return address;
        }
        // The back end calls field 0 of whatever aggregate the pointer comes from.
        builder.opaque_copy(address)
    }
}
