// What the ops on classes become, and what tells the runtime how words are tagged.

// `least` and `offset` follow from how many layouts the wanted one extends.
llvm.func internal @is_instance(%object: !llvm.ptr<1>, %wanted: !llvm.ptr, %least: i32, %offset: i64) -> i1 {
  %false = llvm.mlir.constant(false) : i1
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %is_null = llvm.icmp "eq" %object, %null : !llvm.ptr<1>
  llvm.cond_br %is_null, ^done(%false : i1), ^object
^object:
  %layout = llvm.load %object : !llvm.ptr<1> -> !llvm.ptr
  %first = llvm.load %layout invariant : !llvm.ptr -> i32
  %is_deep = llvm.icmp "uge" %first, %least : i32
  llvm.cond_br %is_deep, ^deep, ^done(%false : i1)
^deep:
  %slot = llvm.getelementptr %layout[%offset] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %ancestor = llvm.load %slot invariant : !llvm.ptr -> !llvm.ptr
  %is_wanted = llvm.icmp "eq" %ancestor, %wanted : !llvm.ptr
  llvm.br ^done(%is_wanted : i1)
^done(%answer: i1):
  llvm.return %answer : i1
}

// The same for a layout that nothing extends.
llvm.func internal @is_exactly(%object: !llvm.ptr<1>, %wanted: !llvm.ptr) -> i1 {
  %false = llvm.mlir.constant(false) : i1
  %null = llvm.mlir.zero : !llvm.ptr<1>
  %is_null = llvm.icmp "eq" %object, %null : !llvm.ptr<1>
  llvm.cond_br %is_null, ^done(%false : i1), ^object
^object:
  %layout = llvm.load %object : !llvm.ptr<1> -> !llvm.ptr
  %is_wanted = llvm.icmp "eq" %layout, %wanted : !llvm.ptr
  llvm.br ^done(%is_wanted : i1)
^done(%answer: i1):
  llvm.return %answer : i1
}

llvm.func @gc_mlir_use_tagging(i64, i64) attributes {no_unwind}

// It gets that call, and runs ahead of the program's own constructors.
llvm.func internal @gc.use_tagging() attributes {passthrough = ["gc-leaf-function"]} {
  llvm.return
}

llvm.mlir.global_ctors ctors = [@gc.use_tagging], priorities = [100 : i32], data = [#llvm.zero]
