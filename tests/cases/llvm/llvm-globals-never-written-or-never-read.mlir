// RUN: pyir-opt %s --llvm-simplify-globals | FileCheck %s

// CHECK:      internal constant @only_read
// CHECK-NEXT: internal constant @only_written
// CHECK-NEXT: internal @both
// CHECK-NEXT: internal @stored_away
// CHECK-NEXT: internal @volatile
// CHECK-NEXT: internal @copied_into
// CHECK-NEXT: external @public
llvm.mlir.global internal @only_read(1 : i32) : i32
llvm.mlir.global internal @only_written(1 : i32) : i32
llvm.mlir.global internal @both(1 : i32) : i32
llvm.mlir.global internal @stored_away(1 : i32) : i32
llvm.mlir.global internal @volatile(1 : i32) : i32
llvm.mlir.global internal @copied_into(1 : i32) : i32
llvm.mlir.global external @public(1 : i32) : i32

// CHECK-COUNT-3: llvm.store
// CHECK-NOT:     llvm.store
llvm.func @f(%out: !llvm.ptr) -> i32 {
  %a = llvm.mlir.addressof @only_read : !llvm.ptr
  %b = llvm.mlir.addressof @only_written : !llvm.ptr
  %c = llvm.mlir.addressof @both : !llvm.ptr
  %d = llvm.mlir.addressof @stored_away : !llvm.ptr
  %e = llvm.mlir.addressof @volatile : !llvm.ptr
  %0 = llvm.load %a : !llvm.ptr -> i32
  %1 = llvm.load %c : !llvm.ptr -> i32
  llvm.store %0, %b : i32, !llvm.ptr
  llvm.store %0, %c : i32, !llvm.ptr
  llvm.store %d, %out : !llvm.ptr, !llvm.ptr
  llvm.store volatile %0, %e : i32, !llvm.ptr
  %f = llvm.mlir.addressof @copied_into : !llvm.ptr
  "llvm.intr.memcpy"(%f, %out, %0) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  llvm.return %1 : i32
}
