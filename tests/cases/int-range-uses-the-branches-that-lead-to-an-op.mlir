// RUN: pyir-opt %s --int-range-optimizations=fold=false | FileCheck %s

// CHECK-LABEL: @guarded(
// CHECK:         %[[TRUE:.*]] = arith.constant true
// CHECK:       ^bb1:
// CHECK-NEXT:    %[[Q:.*]] = arith.divui %arg0
// CHECK-NEXT:    return %[[TRUE]], %[[Q]], %arg0
// CHECK:       ^bb2:
// CHECK-NEXT:    arith.cmpi
// CHECK-NEXT:    arith.divsi
// CHECK-NEXT:    arith.remsi
func.func @guarded(%x: i32) -> (i1, i32, i32) {
  %three = arith.constant 3 : i32
  %ten = arith.constant 10 : i32
  %small = arith.cmpi ult, %x, %ten : i32
  cf.cond_br %small, ^inside, ^outside
^inside:
  %a = arith.cmpi sle, %x, %ten : i32
  %b = arith.divsi %x, %three : i32
  %c = arith.remsi %x, %ten : i32
  return %a, %b, %c : i1, i32, i32
^outside:
  %d = arith.cmpi sle, %x, %ten : i32
  %e = arith.divsi %x, %three : i32
  %f = arith.remsi %x, %ten : i32
  return %d, %e, %f : i1, i32, i32
}

// Another edge leads here too, so the comparison says nothing.
// CHECK-LABEL: @shared(
// CHECK:         arith.andi
func.func @shared(%x: i32) -> i32 {
  %mask = arith.constant 15 : i32
  %small = arith.cmpi ult, %x, %mask : i32
  cf.cond_br %small, ^both, ^both
^both:
  %low = arith.andi %x, %mask : i32
  return %low : i32
}

// The bound looks like 0 on the first trip, and grows later.
// CHECK-LABEL: @moving_bound(
// CHECK:         scf.if
// CHECK-NEXT:      %[[LOW:.*]] = arith.minui
// CHECK-NEXT:      memref.store %[[LOW]]
func.func @moving_bound(%x: i32, %out: memref<i32>) {
  %zero = arith.constant 0 : i32
  %nine = arith.constant 9 : i32
  cf.br ^loop(%zero : i32)
^loop(%bound: i32):
  %within = arith.cmpi ule, %x, %bound : i32
  scf.if %within {
    %low = arith.minui %x, %nine : i32
    memref.store %low, %out[] : memref<i32>
  }
  cf.br ^latch
^latch:
  %next = arith.addi %bound, %nine : i32
  cf.br ^loop(%next : i32)
}

// A size is not negative, but it may be zero.
// CHECK-LABEL: @sizes(
// CHECK:         %[[FALSE:.*]] = arith.constant false
// CHECK:         %[[EMPTY:.*]] = arith.cmpi sle
// CHECK-NEXT:    return %[[FALSE]], %[[EMPTY]]
func.func @sizes(%m: memref<?xi8>) -> (i1, i1) {
  %zero = arith.constant 0 : index
  %size = memref.dim %m, %zero : memref<?xi8>
  %negative = arith.cmpi slt, %size, %zero : index
  %empty = arith.cmpi sle, %size, %zero : index
  return %negative, %empty : i1, i1
}
