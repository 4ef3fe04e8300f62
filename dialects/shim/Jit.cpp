// Links object files into this process, with ORC. Each gets a library of its
// own, and is told the address of all that it imports.

#include "Shim.h"

#include "mlir/CAPI/Support.h"
#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/EHFrameRegistrationPlugin.h"
#include "llvm/ExecutionEngine/Orc/MapperJITLinkMemoryManager.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace llvm::orc;

struct GcLinker {
  explicit GcLinker(std::unique_ptr<ExecutorProcessControl> process)
      : session(std::move(process)), layer(session) {
    session.setErrorReporter([this](Error error) { cause = toString(std::move(error)); });
  }
  ~GcLinker() { consumeError(session.endSession()); }

  ExecutionSession session;
  ObjectLinkingLayer layer;
  /// Why the latest object has failed. Its lookup says only that it has.
  std::string cause;
  uint64_t count = 0;
};

namespace {

/// Objects share ranges of addresses of this size, and reuse those of freed ones.
constexpr size_t reservation = 64 << 20;

std::nullptr_t refuse(const std::string &reason, MlirStringCallback errors, void *data) {
  errors(::wrap(StringRef(reason)), data);
  return nullptr;
}

Expected<std::unique_ptr<GcLinker>> createLinker() {
  auto memory = MapperJITLinkMemoryManager::CreateWithMapper<InProcessMemoryMapper>(reservation);
  if (!memory)
    return memory.takeError();
  auto process = SelfExecutorProcessControl::Create(
      nullptr, std::make_unique<InPlaceTaskDispatcher>(), std::move(*memory));
  if (!process)
    return process.takeError();
  auto linker = std::make_unique<GcLinker>(std::move(*process));
  auto unwinding = EHFrameRegistrationPlugin::Create(linker->session);
  if (!unwinding)
    return unwinding.takeError();
  linker->layer.addPlugin(std::move(*unwinding));
  return linker;
}

Error linkInto(GcLinker &linker, JITDylib &library, StringRef object, ArrayRef<GcSymbol> imports,
               MutableArrayRef<GcSymbol> exports) {
  auto intern = [&](const GcSymbol &symbol) { return linker.session.intern(::unwrap(symbol.name)); };
  SymbolMap known;
  for (const GcSymbol &symbol : imports)
    known[intern(symbol)] = {ExecutorAddr(symbol.address), JITSymbolFlags::Exported};
  if (Error error = library.define(absoluteSymbols(std::move(known))))
    return error;
  if (Error error = linker.layer.add(library, MemoryBuffer::getMemBufferCopy(object, "the module")))
    return error;
  SymbolLookupSet wanted;
  for (const GcSymbol &symbol : exports)
    wanted.add(intern(symbol));
  auto found = linker.session.lookup({{&library, JITDylibLookupFlags::MatchAllSymbols}}, wanted);
  if (!found)
    return found.takeError();
  for (GcSymbol &symbol : exports)
    symbol.address = (*found)[intern(symbol)].getAddress().getValue();
  return Error::success();
}

} // namespace

/// Takes from a module what says that it will be part of an executable.
void gcMakeLoadable(LLVMModuleRef wrapped) {
  Module &module = *llvm::unwrap(wrapped);
  if (module.getPIELevel() != PIELevel::Default)
    module.setModuleFlag(Module::Max, "PIE Level", uint32_t(PIELevel::Default));
  for (GlobalValue &symbol : module.global_values()) {
    if (symbol.isThreadLocal())
      symbol.setThreadLocalMode(GlobalValue::GeneralDynamicTLSModel);
    if (symbol.isDeclaration()) {
      symbol.setVisibility(GlobalValue::DefaultVisibility);
      symbol.setDSOLocal(false);
    }
  }
}

GcLinker *gcLinkerCreate(MlirStringCallback errors, void *data) {
  auto linker = createLinker();
  return linker ? linker->release() : refuse(toString(linker.takeError()), errors, data);
}

/// Frees all that it has linked, too.
void gcLinkerDestroy(GcLinker *linker) { delete linker; }

/// Fills in the addresses of `exports`. What none of them leads to is left out.
GcLinked *gcLink(GcLinker *linker, MlirStringRef object, const GcSymbol *imports,
                 size_t importCount, GcSymbol *exports, size_t exportCount,
                 MlirStringCallback errors, void *data) {
  JITDylib &library = linker->session.createBareJITDylib(std::to_string(++linker->count));
  auto *linked = reinterpret_cast<GcLinked *>(&library);
  linker->cause.clear();
  Error error = linkInto(*linker, library, ::unwrap(object), {imports, importCount},
                         {exports, exportCount});
  if (!error)
    return linked;
  std::string reason = toString(std::move(error));
  gcLinkedFree(linker, linked);
  return refuse(linker->cause.empty() ? reason : linker->cause, errors, data);
}

void gcLinkedFree(GcLinker *linker, GcLinked *linked) {
  consumeError(linker->session.removeJITDylib(*reinterpret_cast<JITDylib *>(linked)));
  linker->session.getSymbolStringPool()->clearDeadEntries();
}
