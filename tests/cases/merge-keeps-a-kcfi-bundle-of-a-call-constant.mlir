// The operand of a "kcfi" bundle must be an i32 constant, so it must not become
// a block argument.
// MLIR 22 gets this wrong.
// RUN: pyir-opt %s --simplify-regions | FileCheck %s
// RUN: pyir-opt %s --simplify-regions | mlir-translate --mlir-to-llvmir -o /dev/null

// CHECK-COUNT-2: llvm.call
"llvm.func"() <{function_type = !llvm.func<void (i1, ptr)>, sym_name = "f"}> ({
^entry(%c: i1, %target: !llvm.ptr):
  %a = "llvm.mlir.constant"() <{value = 1234 : i32}> : () -> i32
  %b = "llvm.mlir.constant"() <{value = 5678 : i32}> : () -> i32
  "llvm.cond_br"(%c)[^left, ^right] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^left:
  "llvm.call"(%target, %a) <{op_bundle_sizes = array<i32: 1>, op_bundle_tags = ["kcfi"], operandSegmentSizes = array<i32: 1, 1>}> : (!llvm.ptr, i32) -> ()
  "llvm.return"() : () -> ()
^right:
  "llvm.call"(%target, %b) <{op_bundle_sizes = array<i32: 1>, op_bundle_tags = ["kcfi"], operandSegmentSizes = array<i32: 1, 1>}> : (!llvm.ptr, i32) -> ()
  "llvm.return"() : () -> ()
}) : () -> ()
