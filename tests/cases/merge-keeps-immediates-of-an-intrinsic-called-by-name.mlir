// A plain call of an @llvm.* function is an intrinsic too. The flag of ctlz is
// an immarg, so it must not become a block argument.
// MLIR 22 gets this wrong.
// RUN: pyir-opt %s --simplify-regions | FileCheck %s
// RUN: pyir-opt %s --simplify-regions | mlir-translate --mlir-to-llvmir -o /dev/null

// CHECK-COUNT-2: llvm.call
"llvm.func"() <{function_type = !llvm.func<i32 (i32, i1)>, sym_name = "llvm.ctlz.i32"}> ({}) : () -> ()
"llvm.func"() <{function_type = !llvm.func<i32 (i1, i32)>, sym_name = "f"}> ({
^entry(%c: i1, %x: i32):
  %yes = "llvm.mlir.constant"() <{value = true}> : () -> i1
  %no = "llvm.mlir.constant"() <{value = false}> : () -> i1
  "llvm.cond_br"(%c)[^left, ^right] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^left:
  %a = "llvm.call"(%x, %yes) <{callee = @llvm.ctlz.i32, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 2, 0>}> : (i32, i1) -> i32
  "llvm.return"(%a) : (i32) -> ()
^right:
  %b = "llvm.call"(%x, %no) <{callee = @llvm.ctlz.i32, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 2, 0>}> : (i32, i1) -> i32
  "llvm.return"(%b) : (i32) -> ()
}) : () -> ()
