//! The table of what each op and each intrinsic is. Two spellings of one thing share a row.

use super::{Operator, Sign};

/// The role of an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    // Calls and safepoints. A `Pad` is the dialect's landing pad, and a `NativePad` LLVM's.
    Call,
    Statepoint,
    Relocate,
    Result,
    DeoptState,
    Poll,
    Alloc,
    Pad,
    NativePad,
    Resume,
    Throw,
    Catch,
    // Symbols. A `Global` is a root, and a `Variable` is LLVM's.
    Module,
    Strategy,
    Layout,
    ConstantObject,
    Global,
    Variable,
    // Objects, and the slots of a root frame.
    LayoutAddress,
    LayoutData,
    IsInstance,
    Length,
    HeapLoad,
    HeapStore,
    LoadGlobal,
    StoreGlobal,
    Spill,
    Reload,
    RootSlot,
    // Plain memory. An `Update` is any other write of an operand, and a `Fetch` any other read.
    Load,
    Store,
    Update,
    Fetch,
    MaskedLoad,
    VariadicArgument,
    Copy,
    Fill,
    StackSlot,
    OtherStackSlot,
    LifeStart,
    LifeEnd,
    StackSave,
    StackRestore,
    // References. A `Mask` clears bits of an address, and a `Launder` keeps it.
    Offset,
    Cast(Cast),
    Select,
    Lanes(LaneMove),
    Insert,
    Extract,
    Null,
    Undef,
    Poison,
    Constant,
    Mask,
    Launder,
    PointerBase,
    PointerOffset,
    Distance,
    IsNull,
    Equal,
    KeepAlive,
    Tag,
    Untag,
    IsInteger,
    Pack,
    Unpack,
    Address,
    FromAddress,
    ToInteger,
    // Numbers. `Compare` is for integers and pointers.
    Binary(Operator),
    Extend(Sign),
    Truncate,
    Compare,
    OtherComparison,
    Assume,
    // Control. Upstream lowers `If`, `For` and `Structured` straight to branches.
    Jump,
    Branch,
    Switch,
    IndirectJump,
    Return,
    Unreachable,
    If,
    For,
    Structured,
    // Intrinsics with a meaning of their own. An `AtomicCopy` names its plain twin.
    LoweredStatepoint,
    LoweredRelocate,
    LoweredResult,
    BaseQuery,
    Deoptimize,
    AtomicCopy(&'static str),
    Patchpoint,
    InvariantStart,
    Suspend,
    LocalEscape,
    FrameAddress,
    ThreadLocal,
    Debug,
    /// Inline assembly, which may do anything but collect.
    Assembly,
    /// It has effects, but neither collects nor puts a reference in memory.
    Harmless,
    /// An op of upstream's that has no row. It never collects, and MLIR's interfaces say the rest.
    Other,
    /// An op of a foreign dialect. Unless a strategy names it, it may do anything.
    Unknown,
}

/// A way to give a value another name or type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cast {
    Bits,
    Predicated,
    Renamed,
    Freeze,
    AddressSpace,
    FromInteger,
    Unrealized,
}

/// A way to move values into, out of or between the lanes of vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneMove {
    Insert,
    Extract,
    Shuffle,
}

/// What is known about the ops of some names.
#[derive(Clone, Copy)]
pub struct Row {
    pub(super) names: &'static [&'static str],
    /// Its role.
    pub kind: Kind,
    /// The operand that it puts into memory or into an aggregate.
    pub stored: Option<usize>,
    /// The operand that says where it writes.
    pub destination: Option<usize>,
    /// It is an intrinsic that calls into a runtime.
    pub collects: bool,
    /// It would mean something else in another function.
    pub is_local: bool,
    /// Nothing may be put in front of it at the start of a block.
    pub leads: bool,
    /// It is ordered like a write, but to do it twice changes nothing.
    pub is_repeatable: bool,
}

pub(super) const fn row(names: &'static [&'static str], kind: Kind) -> Row {
    let ([stored, destination], [collects, is_local, leads, is_repeatable]) =
        ([None; 2], [false; 4]);
    Row { names, kind, stored, destination, collects, is_local, leads, is_repeatable }
}

#[rustfmt::skip]
impl Row {
    const fn keeps(self, operand: usize) -> Self { Self { stored: Some(operand), ..self } }
    const fn at(self, operand: usize) -> Self { Self { destination: Some(operand), ..self } }
    const fn collecting(self) -> Self { Self { collects: true, ..self } }
    const fn local(self) -> Self { Self { is_local: true, ..self } }
    const fn leading(self) -> Self { Self { leads: true, ..self } }
    const fn repeatable(self) -> Self { Self { is_repeatable: true, ..self } }
}

/// Ops, by their whole names. A builder takes the first name of a kind that is in its dialect.
#[rustfmt::skip]
pub(super) static OPS: &[Row] = {
    use {Kind::*, Operator::*, Sign::*, self::Cast as As};
    &[
    row(&["func.call", "llvm.call"], Call),
    row(&["gc.call", "llvm.invoke"], Call).local(),
    row(&["gc.statepoint", "gc.invoke"], Statepoint).local(),
    row(&["gc.relocate"], Relocate).leading(),
    row(&["gc.result"], Result).leading(),
    row(&["gc.deopt_state"], DeoptState).local(),
    row(&["gc.poll"], Poll).repeatable(),
    row(&["gc.alloc", "gc.new"], Alloc).repeatable(),
    row(&["gc.landingpad"], Pad).leading(),
    row(&["llvm.landingpad"], NativePad).leading(),
    row(&["llvm.resume"], Resume),
    row(&["gc.throw"], Throw).keeps(0),
    row(&["gc.catch"], Catch).local(),

    row(&["builtin.module"], Module),
    row(&["gc.strategy"], Strategy),
    row(&["gc.layout"], Layout),
    row(&["gc.constant"], ConstantObject),
    row(&["gc.global"], Global),
    row(&["llvm.mlir.global"], Variable),
    row(&["llvm.func", "llvm.mlir.alias", "llvm.mlir.ifunc", "llvm.comdat", "llvm.comdat_selector"], Harmless),
    row(&["llvm.mlir.global_ctors", "llvm.mlir.global_dtors", "llvm.linker_options", "llvm.module_flags"], Harmless),

    row(&["gc.layout_address"], LayoutAddress),
    row(&["gc.layout_data"], LayoutData),
    row(&["gc.is_instance"], IsInstance),
    row(&["gc.length"], Length),
    row(&["gc.load"], HeapLoad),
    row(&["gc.store"], HeapStore).keeps(0).at(1),
    row(&["gc.load_global"], LoadGlobal),
    row(&["gc.store_global"], StoreGlobal).keeps(0),
    row(&["gc.spill"], Spill).local(),
    row(&["gc.reload"], Reload),
    row(&["gc.root_slot"], RootSlot).local(),

    row(&["llvm.load"], Load),
    row(&["llvm.store"], Store).keeps(0).at(1),
    row(&["llvm.atomicrmw"], Update).keeps(1).at(0),
    row(&["llvm.cmpxchg"], Update).keeps(2).at(0),
    row(&["memref.store"], Update).keeps(0),
    row(&["memref.load"], Fetch),
    row(&["llvm.va_arg"], VariadicArgument),
    row(&["llvm.fence"], Harmless),
    row(&["llvm.alloca"], StackSlot).local(),
    row(&["memref.alloca"], OtherStackSlot).local(),
    row(&["llvm.intr.lifetime.start"], LifeStart),
    row(&["llvm.intr.lifetime.end"], LifeEnd),
    row(&["llvm.intr.stacksave"], StackSave).local(),
    row(&["llvm.intr.stackrestore"], StackRestore).local(),

    row(&["gc.derive", "llvm.getelementptr"], Offset),
    row(&["gc.bitcast", "llvm.bitcast", "arith.bitcast"], Cast(As::Bits)),
    row(&["gc.ssa_copy"], Cast(As::Predicated)),
    row(&["llvm.intr.ssa.copy"], Cast(As::Renamed)),
    row(&["llvm.freeze"], Cast(As::Freeze)),
    row(&["llvm.addrspacecast"], Cast(As::AddressSpace)),
    row(&["llvm.inttoptr"], Cast(As::FromInteger)),
    row(&["builtin.unrealized_conversion_cast"], Cast(As::Unrealized)),
    row(&["arith.select", "llvm.select"], Select),
    row(&["llvm.insertelement"], Lanes(LaneMove::Insert)),
    row(&["llvm.extractelement"], Lanes(LaneMove::Extract)),
    row(&["llvm.shufflevector"], Lanes(LaneMove::Shuffle)),
    row(&["llvm.insertvalue"], Insert).keeps(1),
    row(&["llvm.extractvalue"], Extract),
    row(&["gc.null", "llvm.mlir.zero"], Null),
    row(&["llvm.mlir.undef"], Undef),
    row(&["ub.poison", "llvm.mlir.poison"], Poison),
    row(&["arith.constant", "llvm.mlir.constant", "gc.reference"], Constant),
    row(&["gc.pointer_base"], PointerBase),
    row(&["gc.pointer_offset"], PointerOffset),
    row(&["gc.distance"], Distance),
    row(&["gc.is_null"], IsNull),
    row(&["gc.equal"], Equal),
    row(&["gc.keep_alive"], KeepAlive).repeatable(),
    row(&["gc.tag"], Tag),
    row(&["gc.untag"], Untag),
    row(&["gc.is_integer"], IsInteger),
    row(&["gc.pack"], Pack).keeps(1),
    row(&["gc.unpack"], Unpack),
    row(&["gc.address"], Address).repeatable(),
    row(&["gc.from_address"], FromAddress).repeatable(),
    row(&["llvm.ptrtoint", "llvm.ptrtoaddr"], ToInteger),

    row(&["arith.addi", "llvm.add"], Binary(Add)),
    row(&["arith.subi", "llvm.sub"], Binary(Subtract)),
    row(&["arith.muli", "llvm.mul"], Binary(Multiply)),
    row(&["arith.divsi", "llvm.sdiv"], Binary(Divide(Signed))),
    row(&["arith.divui", "llvm.udiv"], Binary(Divide(Unsigned))),
    row(&["arith.remsi", "llvm.srem"], Binary(Remainder(Signed))),
    row(&["arith.remui", "llvm.urem"], Binary(Remainder(Unsigned))),
    row(&["arith.andi", "llvm.and"], Binary(And)),
    row(&["arith.ori", "llvm.or"], Binary(Or)),
    row(&["arith.xori", "llvm.xor"], Binary(Xor)),
    row(&["arith.shli", "llvm.shl"], Binary(ShiftLeft)),
    row(&["arith.shrsi", "llvm.ashr"], Binary(ShiftRight(Signed))),
    row(&["arith.shrui", "llvm.lshr"], Binary(ShiftRight(Unsigned))),
    row(&["arith.minsi", "llvm.intr.smin"], Binary(Minimum(Signed))),
    row(&["arith.minui", "llvm.intr.umin"], Binary(Minimum(Unsigned))),
    row(&["arith.maxsi", "llvm.intr.smax"], Binary(Maximum(Signed))),
    row(&["arith.maxui", "llvm.intr.umax"], Binary(Maximum(Unsigned))),
    row(&["arith.extsi", "arith.index_cast", "llvm.sext"], Extend(Signed)),
    row(&["arith.extui", "arith.index_castui", "llvm.zext"], Extend(Unsigned)),
    row(&["arith.trunci", "llvm.trunc"], Truncate),
    row(&["arith.cmpi", "llvm.icmp"], Compare),
    row(&["arith.cmpf", "index.cmp", "llvm.fcmp"], OtherComparison),
    row(&["gc.assume"], Assume).repeatable(),
    row(&["llvm.intr.assume"], Assume),

    row(&["cf.br", "llvm.br"], Jump),
    row(&["cf.cond_br", "llvm.cond_br"], Branch),
    row(&["cf.switch", "llvm.switch"], Switch),
    row(&["llvm.indirectbr"], IndirectJump).local(),
    row(&["llvm.blocktag"], Harmless).local().leading(),
    row(&["func.return", "llvm.return", "scf.reduce.return"], Return),
    row(&["llvm.unreachable"], Unreachable),
    row(&["scf.if"], If),
    row(&["scf.for"], For),
    row(&["scf.execute_region", "scf.index_switch", "scf.while"], Structured),
    row(&["llvm.inline_asm"], Assembly).local(),
    row(&["llvm.call_intrinsic"], Other).local(),
    ]
};

/// LLVM's intrinsics, by the start of what follows `llvm.` in a callee, or `llvm.intr.` in the name
/// of an op. The first row that fits counts. Only as an op is one sure to have its operands.
#[rustfmt::skip]
pub(super) static INTRINSICS: &[Row] = {
    use Kind::*;
    &[
    row(&["experimental.gc.statepoint"], LoweredStatepoint).collecting(),
    row(&["experimental.gc.relocate"], LoweredRelocate),
    row(&["experimental.gc.result"], LoweredResult),
    row(&["experimental.gc.get.pointer.base"], BaseQuery),
    row(&["experimental.gc.get.pointer.offset"], PointerOffset),
    row(&["experimental.deoptimize"], Deoptimize).collecting(),
    row(&["experimental.patchpoint"], Patchpoint),
    row(&["memcpy.element.unordered.atomic"], AtomicCopy("memcpy")).at(0).collecting(),
    row(&["memmove.element.unordered.atomic"], AtomicCopy("memmove")).at(0).collecting(),
    row(&["memcpy", "memmove"], Copy).at(0),
    row(&["memset"], Fill),
    row(&["experimental.memset.pattern"], Update).keeps(1).at(0),
    row(&["gcwrite"], Update).keeps(0).at(2),
    row(&["masked.store", "masked.compressstore", "masked.scatter", "matrix.column.major.store"], Update).keeps(0).at(1),
    row(&["vp.store", "vp.scatter", "experimental.vp.strided.store"], Update).keeps(0).at(1),
    row(&["masked.load", "masked.expandload", "masked.gather"], MaskedLoad),
    row(&["vp.load", "vp.gather", "experimental.vp.strided.load", "matrix."], Harmless),
    row(&["ptrmask"], Mask),
    row(&["launder.invariant.group", "strip.invariant.group"], Launder),
    row(&["invariant.start"], InvariantStart),
    row(&["coro.suspend", "eh.sjlj.setjmp"], Suspend).local(),
    row(&["localescape"], LocalEscape),
    row(&["frameaddress", "returnaddress", "addressofreturnaddress", "localaddress"], FrameAddress),
    row(&["threadlocal.address"], ThreadLocal),
    row(&["dbg."], Debug).local(),
    row(&["coro.", "vacopy", "vaend", "vastart"], Harmless).local(),
    row(&["annotation", "ptr.annotation", "var.annotation", "assume", "invariant.end", "prefetch"], Harmless),
    row(&["debugtrap", "trap", "ubsantrap", "eh.typeid.for", "vscale", "fake.use"], Harmless),
    row(&["experimental.noalias.scope.decl", "experimental.stackmap", "experimental.guard"], Harmless),
    ]
};

/// Other functions, by their whole names.
pub(super) static FUNCTIONS: &[Row] = &[
    row(&["memcpy", "memmove", "mempcpy", "__memcpy_chk", "__memmove_chk"], Kind::Copy).at(0),
    row(&["gc_mlir_copy"], Kind::Copy).at(0),
];
