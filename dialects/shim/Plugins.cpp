// Loads other people's plug-ins, as `mlir-opt` does.

#include "Shim.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

using namespace mlir;

/// Every dialect that a plug-in has given.
static DialectRegistry &loadedDialects() {
  static auto *registry = new DialectRegistry;
  return *registry;
}

static bool refuse(llvm::Error error, MlirStringCallback errors, void *data) {
  errors(wrap(StringRef(llvm::toString(std::move(error)))), data);
  return false;
}

bool gcLoadDialectPlugin(MlirStringRef path, MlirStringCallback errors, void *data) {
  llvm::Expected<DialectPlugin> plugin = DialectPlugin::load(unwrap(path).str());
  if (!plugin)
    return refuse(plugin.takeError(), errors, data);
  plugin->registerDialectRegistryCallbacks(loadedDialects());
  return true;
}

bool gcLoadPassPlugin(MlirStringRef path, MlirStringCallback errors, void *data) {
  llvm::Expected<PassPlugin> plugin = PassPlugin::load(unwrap(path).str());
  if (!plugin)
    return refuse(plugin.takeError(), errors, data);
  plugin->registerPassRegistryCallbacks();
  return true;
}

void gcRegisterPluginDialects(MlirDialectRegistry registry) {
  loadedDialects().appendTo(*unwrap(registry));
}
