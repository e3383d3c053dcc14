// Inside the `scf.if`, a cast from i32 would no longer be an affine symbol.
// RUN: pyir-opt %s --control-flow-sink | FileCheck %s

// CHECK-LABEL: @f
// CHECK-COUNT-2: arith.index_cast
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.index_cast
func.func @f(%a: i32, %b: i32, %c: i1, %m: memref<?xf32>, %x: f32) {
  %bound = arith.index_cast %a : i32 to index
  %part = arith.index_cast %b : i32 to index
  %plain = arith.index_cast %b : i32 to index
  scf.if %c {
    %offset = arith.addi %part, %part : index
    affine.for %i = 0 to %bound {
      affine.store %x, %m[%i + symbol(%offset)] : memref<?xf32>
    }
    memref.store %x, %m[%plain] : memref<?xf32>
  }
  return
}
