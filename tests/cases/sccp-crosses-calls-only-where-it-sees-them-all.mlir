// RUN: pyir-opt %s --sccp | FileCheck %s

// CHECK-LABEL: @same(
// CHECK-NEXT:    %[[K:.*]] = arith.constant 14
// CHECK-NEXT:    return %[[K]]
func.func private @same(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
// CHECK-LABEL: @differs(
// CHECK-NEXT:    return %arg0
func.func private @differs(%x: i32) -> i32 { return %x : i32 }
// CHECK-LABEL: @public(
// CHECK-NEXT:    return %arg0
func.func @public(%x: i32) -> i32 { return %x : i32 }
// CHECK-LABEL: @main(
// CHECK:         %[[K:.*]] = arith.constant 14
// CHECK:         %[[B:.*]] = call @differs
// CHECK:         %[[C:.*]] = call @public
// CHECK:         return %[[K]], %[[B]], %[[C]]
func.func @main() -> (i32, i32, i32) {
  %seven = arith.constant 7 : i32
  %a = call @same(%seven) : (i32) -> i32
  %b = call @differs(%a) : (i32) -> i32
  %unused = call @differs(%seven) : (i32) -> i32
  %c = call @public(%seven) : (i32) -> i32
  return %a, %b, %c : i32, i32, i32
}

// A copied argument is not the address that was passed, and a weak body may be exchanged.
// CHECK-LABEL: @by_value(
// CHECK-NEXT:    llvm.store %arg0, %arg0
llvm.mlir.global @data() : i64
llvm.func internal @by_value(%p: !llvm.ptr {llvm.byval = i64}) {
  llvm.store %p, %p : !llvm.ptr, !llvm.ptr
  llvm.return
}
// CHECK-LABEL: @by_address(
// CHECK-NEXT:    %[[P:.*]] = llvm.mlir.addressof @data
// CHECK-NEXT:    llvm.store %[[P]], %[[P]]
llvm.func internal @by_address(%p: !llvm.ptr) {
  llvm.store %p, %p : !llvm.ptr, !llvm.ptr
  llvm.return
}
llvm.func weak @replaceable() -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.return %one : i32
}
// CHECK-LABEL: @c_main(
// CHECK:         %[[R:.*]] = llvm.call @replaceable
// CHECK-NEXT:    llvm.return %[[R]]
llvm.func @c_main() -> i32 {
  %p = llvm.mlir.addressof @data : !llvm.ptr
  llvm.call @by_value(%p) : (!llvm.ptr {llvm.byval = i64}) -> ()
  llvm.call @by_address(%p) : (!llvm.ptr) -> ()
  %r = llvm.call @replaceable() : () -> i32
  llvm.return %r : i32
}
