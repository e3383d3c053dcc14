// Four twins differ in an operand that must stay a constant. One run merges both pairs that agree.
// RUN: pyir-opt %s --merge-identical-blocks | FileCheck %s

// CHECK-COUNT-2: llvm.call
// CHECK-NOT:     llvm.call
llvm.func @llvm.x(i32)
llvm.func @f(%x: i32) {
  %one = llvm.mlir.constant(1 : i32) : i32
  %two = llvm.mlir.constant(2 : i32) : i32
  llvm.switch %x : i32, ^a [1: ^b, 2: ^c, 3: ^d]
^a:
  llvm.call @llvm.x(%one) : (i32) -> ()
  llvm.return
^b:
  llvm.call @llvm.x(%two) : (i32) -> ()
  llvm.return
^c:
  llvm.call @llvm.x(%one) : (i32) -> ()
  llvm.return
^d:
  llvm.call @llvm.x(%two) : (i32) -> ()
  llvm.return
}
