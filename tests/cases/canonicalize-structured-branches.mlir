// The patterns of scf.if, scf.index_switch and scf.execute_region.
// RUN: pyir-opt %s --canonicalize=test-convergence=true | FileCheck %s

func.func private @get() -> i64
func.func private @put(i64)

// CHECK-LABEL: @constant_choices(
// CHECK-NEXT:    call @put(%arg1)
// CHECK-NEXT:    return %arg0, %arg1
func.func @constant_choices(%x: i64, %y: i64) -> (i64, i64) {
  %no = arith.constant false
  %two = arith.constant 2 : index
  scf.if %no { func.call @put(%x) : (i64) -> () }
  scf.if %no { func.call @put(%x) : (i64) -> () } else { func.call @put(%y) : (i64) -> () }
  %a = scf.index_switch %two -> i64 case 2 { scf.yield %x : i64 } default { scf.yield %y : i64 }
  %b = scf.index_switch %two -> i64 case 1 { scf.yield %x : i64 } default { scf.yield %y : i64 }
  return %a, %b : i64, i64
}

// CHECK-LABEL: @needless_results(
// CHECK-NEXT:    %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT:    scf.if %arg0 {
// CHECK-NEXT:      call @get
// CHECK-NEXT:    }
// CHECK-NEXT:    return %0, %arg1
func.func @needless_results(%c: i1, %x: i64, %y: i64) -> (i64, i64) {
  %r:3 = scf.if %c -> (i64, i64, i64) {
    %v = func.call @get() : () -> i64
    scf.yield %x, %v, %x : i64, i64, i64
  } else {
    scf.yield %y, %y, %x : i64, i64, i64
  }
  return %r#0, %r#2 : i64, i64
}

// CHECK-LABEL: @opposite_neighbours(
// CHECK-NEXT:    scf.if %arg0 {
// CHECK-NEXT:      call @put(%arg1)
// CHECK-NEXT:    } else {
// CHECK-NEXT:      call @put(%arg2)
// CHECK-NEXT:    }
// CHECK-NEXT:    return
func.func @opposite_neighbours(%c: i1, %x: i64, %y: i64) {
  %yes = arith.constant true
  %not = arith.xori %c, %yes : i1
  scf.if %c { func.call @put(%x) : (i64) -> () }
  scf.if %not { func.call @put(%y) : (i64) -> () }
  return
}

// CHECK-LABEL: @nested(
// CHECK:         %0 = arith.select %arg0, %arg1, %false
// CHECK-NEXT:    scf.if %0 {
// CHECK-NEXT:      call @put(%arg2)
// CHECK-NEXT:    }
// CHECK-NEXT:    return
func.func @nested(%c: i1, %d: i1, %x: i64, %y: i64) {
  scf.if %c {
    scf.if %d {
      %known = arith.select %d, %x, %y : i64
      func.call @put(%known) : (i64) -> ()
    }
  }
  return
}

// CHECK-LABEL: @regions(
// CHECK-NEXT:    %0 = call @get
// CHECK-NEXT:    scf.execute_region no_inline {
// CHECK:         cf.cond_br %arg0
// CHECK-NOT:     scf.
// CHECK:         return
func.func @regions(%c: i1) -> i64 {
  %a = scf.execute_region -> i64 {
    %v = func.call @get() : () -> i64
    scf.yield %v : i64
  }
  scf.execute_region no_inline {
    func.call @put(%a) : (i64) -> ()
    scf.yield
  }
  %b = scf.execute_region -> i64 {
    cf.cond_br %c, ^again, ^done(%a : i64)
  ^again:
    %v = func.call @get() : () -> i64
    cf.br ^done(%v : i64)
  ^done(%r: i64):
    scf.yield %r : i64
  }
  return %b : i64
}
