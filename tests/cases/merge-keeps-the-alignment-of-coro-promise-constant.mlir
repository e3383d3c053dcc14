// LangRef (Coroutines): the alignment and direction of llvm.coro.promise must be
// constants, so they must not become block arguments.
// MLIR 22 gets this wrong.
// RUN: pyir-opt %s --simplify-regions | FileCheck %s

// CHECK-COUNT-2: llvm.intr.coro.promise
"llvm.func"() <{function_type = !llvm.func<ptr (i1, ptr)>, sym_name = "f"}> ({
^entry(%c: i1, %handle: !llvm.ptr):
  %c8 = "llvm.mlir.constant"() <{value = 8 : i32}> : () -> i32
  %c32 = "llvm.mlir.constant"() <{value = 32 : i32}> : () -> i32
  %no = "llvm.mlir.constant"() <{value = false}> : () -> i1
  "llvm.cond_br"(%c)[^left, ^right] <{operandSegmentSizes = array<i32: 1, 0, 0>}> : (i1) -> ()
^left:
  %a = "llvm.intr.coro.promise"(%handle, %c8, %no) : (!llvm.ptr, i32, i1) -> !llvm.ptr
  "llvm.return"(%a) : (!llvm.ptr) -> ()
^right:
  %b = "llvm.intr.coro.promise"(%handle, %c32, %no) : (!llvm.ptr, i32, i1) -> !llvm.ptr
  "llvm.return"(%b) : (!llvm.ptr) -> ()
}) : () -> ()
