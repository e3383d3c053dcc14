// Some intrinsics may be invoked. The tag of @llvm.wasm.throw is an immarg, so
// it must not become a block argument.
// MLIR 22 gets this wrong.
// RUN: pyir-opt %s --simplify-regions | FileCheck %s
// RUN: pyir-opt %s --simplify-regions | mlir-translate --mlir-to-llvmir -o /dev/null

// CHECK-COUNT-2: llvm.invoke
"llvm.func"() <{function_type = !llvm.func<i32 (...)>, sym_name = "personality"}> ({}) : () -> ()
"llvm.func"() <{function_type = !llvm.func<void (i32, ptr)>, sym_name = "llvm.wasm.throw"}> ({}) : () -> ()
"llvm.func"() <{function_type = !llvm.func<void (i1, ptr)>, personality = @personality, sym_name = "f"}> ({
^entry(%c: i1, %p: !llvm.ptr):
  %a = "llvm.mlir.constant"() <{value = 0 : i32}> : () -> i32
  %b = "llvm.mlir.constant"() <{value = 1 : i32}> : () -> i32
  "llvm.cond_br"(%c)[^left, ^right] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^left:
  "llvm.invoke"(%a, %p)[^done, ^pad] <{callee = @llvm.wasm.throw, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 2, 0, 0, 0>}> : (i32, !llvm.ptr) -> ()
^right:
  "llvm.invoke"(%b, %p)[^done, ^pad] <{callee = @llvm.wasm.throw, op_bundle_sizes = array<i32>, operandSegmentSizes = array<i32: 2, 0, 0, 0>}> : (i32, !llvm.ptr) -> ()
^done:
  "llvm.return"() : () -> ()
^pad:
  %e = "llvm.landingpad"() <{cleanup}> : () -> !llvm.struct<(ptr, i32)>
  "llvm.return"() : () -> ()
}) : () -> ()
