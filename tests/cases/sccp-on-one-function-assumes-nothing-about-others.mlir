// Run on one function, SCCP sees neither its callers nor its callees. The function
// is live even if private, and a call's result is unknown, not absent.
// RUN: pyir-opt %s --pass-pipeline='builtin.module(func.func(sccp))' | FileCheck %s

func.func private @lookup(%x: i32) -> i32 {
  return %x : i32
}

// CHECK-LABEL: func.func private @cached(
// CHECK:         %[[K:[^ ]+]] = arith.constant 49 : i32
// CHECK:         call @lookup
// CHECK:       ^{{[a-z0-9]+}}(%[[R:[^: ]+]]: i32
// CHECK-NEXT:    return %[[R]], %[[K]]
func.func private @cached(%hit: i1, %x: i32) -> (i32, i32) {
  %seven = arith.constant 7 : i32
  %k = arith.muli %seven, %seven : i32
  cf.cond_br %hit, ^join(%seven : i32), ^miss
^miss:
  %v = call @lookup(%x) : (i32) -> i32
  cf.br ^join(%v : i32)
^join(%r: i32):
  return %r, %k : i32, i32
}
