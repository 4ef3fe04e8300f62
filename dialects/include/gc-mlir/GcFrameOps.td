// Roots that stay in the function's stack frame. They are in numbered slots,
// and a statepoint lists the numbers of those that the collector must update.

#ifndef GC_MLIR_FRAME_OPS_TD
#define GC_MLIR_FRAME_OPS_TD

include "gc-mlir/GcSafepointOps.td"

defvar Gc_SlotNumber = ConfinedAttr<I32Attr, [IntNonNegative, IntMaxValue<10000000>]>;

def Gc_SpillOp : Gc_Op<"spill", [Gc_OrdersMemory]> {
  let summary = "Stores a reference in a slot of the root frame";
  let description = [{
    The reference must be a base. Each statepoint between this op and a
    `gc.reload` of its token must list the slot.
  }];
  let arguments = (ins AnyType:$value, Gc_SlotNumber:$slot);
  let results = (outs Gc_TokenType:$token);
  let assemblyFormat = "$value `into` $slot attr-dict `:` type($value)";
  let hasVerifier = 1;
}

def Gc_ReloadOp : Gc_Op<"reload", [Gc_Reads]> {
  let summary = "The current address of a spilled reference";
  let arguments = (ins Gc_TokenType:$token, Gc_Unmergeable:$unmergeable);
  let results = (outs AnyType:$result);
  let assemblyFormat =
      "$token `` custom<Nothing>($unmergeable) attr-dict `:` type($result)";
  let hasVerifier = 1;
}

def Gc_DistanceOp : Gc_Op<"distance", [Gc_Reads]> {
  let summary = "How many bytes a derived pointer lies behind its base";
  let description = [{
    No collection changes the result, so `gc.derive` can make the pointer again
    from the base's new address.
  }];
  let arguments = (ins Gc_Reference:$base, Gc_Reference:$derived);
  let results = (outs I64:$result);
  let assemblyFormat =
      "$base `to` $derived attr-dict `:` type($base) `,` type($derived)";
}

def Gc_RootSlotOp : Gc_Op<"root_slot", [Gc_OrdersMemory]> {
  let summary = "Gives a slot number to stack memory that holds references";
  let description = [{
    The memory is `count` values of the type `element`. At each statepoint that
    lists the slot, every reference in them must be null or valid.
  }];
  let arguments = (ins AnyType:$address, AnySignlessInteger:$count,
                       TypeAttr:$element, Gc_SlotNumber:$slot);
  let assemblyFormat = [{
    $address `[` $count `x` $element `]` `as` $slot attr-dict
    `:` type($address) `,` type($count)
  }];
  let hasVerifier = 1;
}

#endif
