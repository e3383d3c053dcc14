// A convergent call communicates with the threads that reach the same call.
// Merging the two arms would make two groups of threads one.
// MLIR 22 gets this wrong.
// RUN: pyir-opt %s --simplify-regions | FileCheck %s

// CHECK-COUNT-2: llvm.call
"llvm.func"() <{function_type = !llvm.func<i32 (i32)>, sym_name = "group_sum"}> ({}) : () -> ()
"llvm.func"() <{function_type = !llvm.func<i32 (i1, i32, i32)>, sym_name = "f"}> ({
^entry(%c: i1, %x: i32, %y: i32):
  "llvm.cond_br"(%c)[^left, ^right] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^left:
  %a = "llvm.call"(%x) <{callee = @group_sum, convergent, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 1, 0>}> : (i32) -> i32
  "llvm.return"(%a) : (i32) -> ()
^right:
  %b = "llvm.call"(%y) <{callee = @group_sum, convergent, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 1, 0>}> : (i32) -> i32
  "llvm.return"(%b) : (i32) -> ()
}) : () -> ()
