// Lowering makes these functions weak and `byval`, so the passes before it must not see through them.
// RUN: pyir-opt %s -O2 | FileCheck %s

func.func @weak() -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  %one = arith.constant 1 : i32
  return %one : i32
}

// CHECK-NOT: @internal
func.func private @internal(%x: i32) -> i32 attributes {llvm.linkage = #llvm.linkage<internal>} {
  return %x : i32
}

func.func private @copying(%p: !llvm.ptr {llvm.byval = i32}, %x: i32) {
  llvm.store %x, %p : i32, !llvm.ptr
  return
}

// CHECK-LABEL: func.func @main(
// CHECK-NEXT:    call @weak()
// CHECK-NEXT:    call @copying(
func.func @main(%p: !llvm.ptr) {
  %x = call @weak() : () -> i32
  %y = call @internal(%x) : (i32) -> i32
  call @copying(%p, %y) : (!llvm.ptr, i32) -> ()
  return
}
