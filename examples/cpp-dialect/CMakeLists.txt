# cmake -S . -B build -DCMAKE_PREFIX_PATH=PREFIX -DCMAKE_CXX_COMPILER=clang++-22
cmake_minimum_required(VERSION 3.20)
project(Cells C CXX)

find_package(GcMlir 0.1 REQUIRED)

list(APPEND CMAKE_MODULE_PATH ${MLIR_CMAKE_DIR} ${LLVM_CMAKE_DIR})
include(TableGen)
include(AddLLVM)
include(AddMLIR)
include_directories(SYSTEM ${MLIR_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})

set(LLVM_TARGET_DEFINITIONS Cells.td)
mlir_tablegen(CellsDialect.h.inc -gen-dialect-decls)
mlir_tablegen(CellsDialect.cpp.inc -gen-dialect-defs)
mlir_tablegen(CellsTypes.h.inc -gen-typedef-decls)
mlir_tablegen(CellsTypes.cpp.inc -gen-typedef-defs)
mlir_tablegen(CellsOps.h.inc -gen-op-decls)
mlir_tablegen(CellsOps.cpp.inc -gen-op-defs)
add_public_tablegen_target(CellsIncGen)

add_library(CellsObjects OBJECT Dialect.cpp Lowering.cpp)
add_dependencies(CellsObjects CellsIncGen)
set_target_properties(CellsObjects PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_STANDARD 17)
target_include_directories(CellsObjects SYSTEM PRIVATE ${GcMlir_INCLUDE_DIR} ${LLVM_INCLUDE_DIRS})

# The dialect, which is also a plug-in for gc-mlir's commands and for mlir-opt.
add_library(Cells SHARED $<TARGET_OBJECTS:CellsObjects>)
target_link_libraries(Cells PUBLIC GcMlir::GcMlir)

foreach(tool cells-opt cellsc)
  add_executable(${tool} ${tool}.cpp)
  target_link_libraries(${tool} PRIVATE Cells)
endforeach()

# The compiler again, with MLIR inside it: cmake --build build --target cellsc-static
add_executable(cellsc-static EXCLUDE_FROM_ALL cellsc.cpp $<TARGET_OBJECTS:CellsObjects>)
target_link_libraries(cellsc-static PRIVATE GcMlir::Static MLIRParser)

# A program of the language, linked with the bundled collector.
add_custom_command(OUTPUT lists.o DEPENDS cellsc lists.mlir
  COMMAND cellsc ${PROJECT_SOURCE_DIR}/lists.mlir lists.o)
add_executable(lists lists.o)
set_target_properties(lists PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(lists PRIVATE GcMlir::Runtime)
