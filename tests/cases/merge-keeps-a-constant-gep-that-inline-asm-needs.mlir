// An "i" constraint needs a link-time constant. A GEP of a global with constant
// indices is one; a block argument is not.
// MLIR 22 gets this wrong.
// RUN: pyir-opt %s --simplify-regions | FileCheck %s
// RUN: pyir-opt %s --simplify-regions | mlir-translate --mlir-to-llvmir | llc -mtriple=x86_64-linux-gnu -o /dev/null

// CHECK-COUNT-2: llvm.inline_asm
"llvm.mlir.global"() <{dso_local, global_type = !llvm.array<4 x i32>, linkage = #llvm.linkage<external>, sym_name = "table"}> ({}) : () -> ()
"llvm.func"() <{function_type = !llvm.func<void (i1)>, sym_name = "f"}> ({
^entry(%c: i1):
  %base = "llvm.mlir.addressof"() <{global_name = @table}> : () -> !llvm.ptr
  %a = "llvm.getelementptr"(%base) <{elem_type = i32, noWrapFlags = 0 : i32, rawConstantIndices = array<i32: 1>}> : (!llvm.ptr) -> !llvm.ptr
  %b = "llvm.getelementptr"(%base) <{elem_type = i32, noWrapFlags = 0 : i32, rawConstantIndices = array<i32: 2>}> : (!llvm.ptr) -> !llvm.ptr
  "llvm.cond_br"(%c)[^left, ^right] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^left:
  "llvm.inline_asm"(%a) <{asm_string = "# $0", constraints = "i", has_side_effects}> : (!llvm.ptr) -> ()
  "llvm.return"() : () -> ()
^right:
  "llvm.inline_asm"(%b) <{asm_string = "# $0", constraints = "i", has_side_effects}> : (!llvm.ptr) -> ()
  "llvm.return"() : () -> ()
}) : () -> ()
