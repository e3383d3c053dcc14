// RUN: pyir-opt %s --remove-dead-values=canonicalize=false | FileCheck %s

// An argument and a result that only feed themselves go; their neighbours' attributes stay.
// CHECK-LABEL: @again(%arg0: i1 {t.kept}, %arg1: memref<i1>) {
// CHECK-NOT:     arith.addi
// CHECK:         call @again(%arg0, %arg1) : (i1, memref<i1>) -> ()
func.func private @again(%idle: i32 {t.gone}, %c: i1 {t.kept}, %m: memref<i1>) -> i32 {
  memref.store %c, %m[] : memref<i1>
  %next = arith.addi %idle, %idle : i32
  %r = call @again(%next, %c, %m) : (i32, i1, memref<i1>) -> i32
  return %r : i32
}

// The second value is read only inside the loop and the third only after it. The first goes.
// CHECK-LABEL: @carried(
// CHECK:         scf.for {{.*}} -> (i1, i64)
// CHECK-NOT:     arith.muli
// CHECK:         scf.yield {{.*}} : i1, i64
func.func @carried(%n: index, %x: i32, %c: i1, %y: i64, %m: memref<i1>) -> i64 {
  %r:3 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %c, %d = %y) -> (i32, i1, i64) {
    %square = arith.muli %a, %a : i32
    %unused = func.call @again(%square, %b, %m) : (i32, i1, memref<i1>) -> i32
    scf.yield %square, %c, %y : i32, i1, i64
  }
  return %r#2 : i64
}

// A forced tail call must keep the signature of its caller.
// CHECK-LABEL: @target(%arg0: i32) -> i32
llvm.func internal @target(%x: i32) -> i32 { llvm.return %x : i32 }
// CHECK-LABEL: @forwards(%arg0: i32) -> i32
llvm.func internal @forwards(%unused: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  %r = llvm.call musttail @target(%one) : (i32) -> i32
  llvm.return %r : i32
}
llvm.func @c_main(%x: i32) {
  %r = llvm.call @forwards(%x) : (i32) -> i32
  llvm.return
}
