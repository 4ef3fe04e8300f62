gc.strategy @mine extends "statepoint-example" {references = [!llvm.ptr<10>, !llvm.ptr<11>]}
