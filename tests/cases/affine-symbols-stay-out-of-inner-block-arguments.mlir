// A block argument is an affine symbol at the top level of a function, and nowhere else.
// RUN: pyir-opt %s --jump-threading --simplify-regions | FileCheck %s

// CHECK-LABEL: @threaded
// CHECK-NOT: : index):
// CHECK: affine.load
func.func @threaded(%m: memref<?xf32>, %n: index, %k: index, %c: i1, %d: i1) -> f32 {
  %z = arith.constant 0.0 : f32
  %r = scf.execute_region -> f32 {
    cf.cond_br %c, ^a, ^b
  ^a:
    %t = arith.constant true
    cf.br ^j(%t : i1)
  ^b:
    cf.br ^j(%d : i1)
  ^j(%p: i1):
    %s = arith.addi %n, %k : index
    memref.store %z, %m[%s] : memref<?xf32>
    cf.cond_br %p, ^y, ^n
  ^y:
    %v = affine.load %m[symbol(%s)] : memref<?xf32>
    scf.yield %v : f32
  ^n:
    memref.store %z, %m[%s] : memref<?xf32>
    scf.yield %z : f32
  }
  return %r : f32
}

// CHECK-LABEL: @inner_twins
// CHECK-COUNT-2: affine.store
func.func @inner_twins(%m: memref<?xf32>, %n: index, %k: index, %c: i1, %x: f32) {
  scf.execute_region {
    cf.cond_br %c, ^a, ^b
  ^a:
    affine.store %x, %m[symbol(%n)] : memref<?xf32>
    scf.yield
  ^b:
    affine.store %x, %m[symbol(%k)] : memref<?xf32>
    scf.yield
  }
  return
}

// CHECK-LABEL: @outer_twins
// CHECK: affine.store
// CHECK-NOT: affine.store
func.func @outer_twins(%m: memref<?xf32>, %n: index, %k: index, %c: i1, %x: f32) {
  cf.cond_br %c, ^a, ^b
^a:
  affine.store %x, %m[symbol(%n)] : memref<?xf32>
  return
^b:
  affine.store %x, %m[symbol(%k)] : memref<?xf32>
  return
}

// CHECK-LABEL: @twins_that_derive_symbols
// CHECK-COUNT-2: affine.store
func.func @twins_that_derive_symbols(%m: memref<?xf32>, %n: index, %k: index, %c: i1, %x: f32) {
  scf.execute_region {
    cf.cond_br %c, ^a, ^b
  ^a:
    %s = arith.muli %n, %n : index
    affine.store %x, %m[symbol(%s)] : memref<?xf32>
    scf.yield
  ^b:
    %t = arith.muli %k, %n : index
    affine.store %x, %m[symbol(%t)] : memref<?xf32>
    scf.yield
  }
  return
}

// CHECK-LABEL: @threaded_source_of_a_symbol
// CHECK-NOT: : index):
// CHECK: affine.store
func.func @threaded_source_of_a_symbol(%m: memref<?xf32>, %n: index, %c: i1, %d: i1, %x: f32) {
  scf.execute_region {
    cf.cond_br %c, ^a, ^j(%d : i1)
  ^a:
    %t = arith.constant true
    memref.store %x, %m[%n] : memref<?xf32>
    cf.br ^j(%t : i1)
  ^j(%p: i1):
    %s = arith.addi %n, %n : index
    memref.store %x, %m[%s] : memref<?xf32>
    cf.cond_br %p, ^y, ^n
  ^y:
    affine.for %i = 0 to 4 {
      %u = arith.muli %s, %n : index
      affine.store %x, %m[%i + symbol(%u)] : memref<?xf32>
    }
    scf.yield
  ^n:
    scf.yield
  }
  return
}
