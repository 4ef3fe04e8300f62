// The custom directives of the ops' assembly formats.

#ifndef GC_MLIR_SHIM_SYNTAX_H
#define GC_MLIR_SHIM_SYNTAX_H

#include "gc-mlir/Gc.h"

namespace mlir::gc {

using Operand = OpAsmParser::UnresolvedOperand;

// `@function` or `%value`
inline ParseResult parseCallee(OpAsmParser &parser, FlatSymbolRefAttr &symbol,
                               std::optional<Operand> &value) {
  Operand operand;
  OptionalParseResult parsed = parser.parseOptionalOperand(operand);
  if (!parsed.has_value())
    return parser.parseAttribute(symbol);
  value = operand;
  return *parsed;
}

inline void printCallee(OpAsmPrinter &printer, Operation *,
                        FlatSymbolRefAttr symbol, Value value) {
  if (symbol)
    printer << symbol;
  else
    printer << value;
}

// `deopt(%a, %b : T, U)`. An empty `deopt()` differs from none.
inline ParseResult parseDeopt(OpAsmParser &parser, UnitAttr &present,
                              SmallVectorImpl<Operand> &operands,
                              SmallVectorImpl<Type> &types) {
  if (parser.parseOptionalKeyword("deopt"))
    return success();
  present = UnitAttr::get(parser.getContext());
  return failure(parser.parseLParen() || parser.parseOperandList(operands) ||
                 parser.parseOptionalColonTypeList(types) ||
                 parser.parseRParen());
}

inline void printDeopt(OpAsmPrinter &printer, Operation *, UnitAttr present,
                       OperandRange operands, TypeRange types) {
  if (!present)
    return;
  printer << " deopt(" << operands;
  if (!operands.empty())
    printer << " : " << types;
  printer << ")";
}

// `(arguments) -> results`, after the callee's own type if it is a value.
inline ParseResult parseSignature(OpAsmParser &parser,
                                  std::optional<Operand> callee,
                                  Type &calleeType,
                                  SmallVectorImpl<Type> &arguments,
                                  ArrayAttr &results) {
  if (callee && (parser.parseType(calleeType) || parser.parseComma()))
    return failure();
  FunctionType signature;
  if (parser.parseType(signature))
    return failure();
  llvm::append_range(arguments, signature.getInputs());
  results = parser.getBuilder().getTypeArrayAttr(signature.getResults());
  return success();
}

inline void printSignature(OpAsmPrinter &printer, Operation *, Value callee,
                           Type calleeType, TypeRange arguments,
                           ArrayAttr results) {
  if (callee)
    printer << calleeType << ", ";
  printer.printFunctionalType(
      arguments, llvm::to_vector(results.getAsValueRange<TypeAttr>()));
}

inline ParseResult parseIndex(OpAsmParser &parser, IntegerAttr &index) {
  int32_t value;
  if (parser.parseInteger(value))
    return failure();
  index = parser.getBuilder().getI32IntegerAttr(value);
  return success();
}

// `[derived]` or `[derived] base index`
inline ParseResult parseLiveIndices(OpAsmParser &parser, IntegerAttr &derived,
                                    IntegerAttr &base) {
  if (parser.parseLSquare() || parseIndex(parser, derived) ||
      parser.parseRSquare())
    return failure();
  base = derived;
  return parser.parseOptionalKeyword("base") ? ParseResult(success())
                                             : parseIndex(parser, base);
}

inline void printLiveIndices(OpAsmPrinter &printer, Operation *,
                             IntegerAttr derived, IntegerAttr base) {
  printer << "[" << derived.getInt() << "]";
  if (base != derived)
    printer << " base " << base.getInt();
}

// `if %condition is true`, `if %selector is 3 : i32`, or nothing.
inline ParseResult parsePredicate(OpAsmParser &parser,
                                  std::optional<Operand> &condition, Type &type,
                                  IntegerAttr &outcome) {
  if (parser.parseOptionalKeyword("if"))
    return success();
  if (parser.parseOperand(condition.emplace()) || parser.parseKeyword("is") ||
      parser.parseAttribute(outcome))
    return failure();
  type = outcome.getType();
  return success();
}

inline void printPredicate(OpAsmPrinter &printer, Operation *, Value condition,
                           Type, IntegerAttr outcome) {
  if (condition)
    printer << " if " << condition << " is " << outcome;
}

// For a property that has no text.
inline ParseResult parseNothing(OpAsmParser &, Unmergeable &) { return success(); }

inline void printNothing(OpAsmPrinter &, Operation *, const Unmergeable &) {}

// `T`, or `const T` with any kind of member.
inline ParseResult parseMember(OpAsmParser &parser, Type &type, StringRef &kind) {
  (void)parser.parseOptionalKeyword(&kind, {"const", "weak", "ephemeral"});
  return parser.parseType(type);
}

inline void printMember(OpAsmPrinter &printer, Attribute type, Attribute kind) {
  if (kind && !cast<StringAttr>(kind).empty())
    printer << cast<StringAttr>(kind).getValue() << " ";
  printer << type;
}

// `fields(T, const U)`, or nothing.
inline ParseResult parseFields(OpAsmParser &parser, ArrayAttr &fields, ArrayAttr &kinds) {
  SmallVector<Type> types;
  SmallVector<StringRef> words;
  auto parseOne = [&] { return parseMember(parser, types.emplace_back(), words.emplace_back()); };
  if (succeeded(parser.parseOptionalKeyword("fields")) &&
      parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseOne))
    return failure();
  fields = parser.getBuilder().getTypeArrayAttr(types);
  if (!llvm::all_of(words, [](StringRef word) { return word.empty(); }))
    kinds = parser.getBuilder().getStrArrayAttr(words);
  return success();
}

inline void printFields(OpAsmPrinter &printer, Operation *, ArrayAttr fields, ArrayAttr kinds) {
  if (fields.empty())
    return;
  printer << " fields(";
  llvm::interleaveComma(llvm::seq(fields.size()), printer, [&](size_t at) {
    printMember(printer, fields[at], kinds ? kinds[at] : nullptr);
  });
  printer << ")";
}

// `elements(T)`, or nothing.
inline ParseResult parseElements(OpAsmParser &parser, TypeAttr &element, StringAttr &kind) {
  Type type;
  StringRef word;
  if (parser.parseOptionalKeyword("elements"))
    return success();
  if (parser.parseLParen() || parseMember(parser, type, word) || parser.parseRParen())
    return failure();
  element = TypeAttr::get(type);
  if (!word.empty())
    kind = parser.getBuilder().getStringAttr(word);
  return success();
}

inline void printElements(OpAsmPrinter &printer, Operation *, TypeAttr element, StringAttr kind) {
  if (!element)
    return;
  printer << " elements(";
  printMember(printer, element, kind);
  printer << ")";
}

// `field @Layout[0]`, `element @Layout[%i]`, `bytes %n`, or nothing.
inline ParseResult parsePlace(OpAsmParser &parser, FlatSymbolRefAttr &layout,
                              IntegerAttr &field,
                              std::optional<Operand> &index) {
  StringRef kind;
  if (parser.parseOptionalKeyword(&kind, {"field", "element", "bytes"}))
    return success();
  if (kind == "bytes")
    return parser.parseOperand(index.emplace());
  return failure(parser.parseAttribute(layout) || parser.parseLSquare() ||
                 (kind == "field" ? parseIndex(parser, field)
                                  : parser.parseOperand(index.emplace())) ||
                 parser.parseRSquare());
}

inline void printPlace(OpAsmPrinter &printer, Operation *,
                       FlatSymbolRefAttr layout, IntegerAttr field,
                       Value index) {
  if (field)
    printer << " field " << layout << "[" << field.getInt() << "]";
  else if (layout)
    printer << " element " << layout << "[" << index << "]";
  else if (index)
    printer << " bytes " << index;
}

inline ParseResult parseVisibility(OpAsmParser &parser, StringAttr &visibility) {
  StringRef keyword;
  if (succeeded(parser.parseOptionalKeyword(&keyword,
                                            {"public", "private", "nested"})))
    visibility = parser.getBuilder().getStringAttr(keyword);
  return success();
}

inline void printVisibility(OpAsmPrinter &printer, Operation *,
                            StringAttr visibility) {
  if (visibility)
    printer << " " << visibility.getValue();
}

} // namespace mlir::gc

#endif
