// No result is used here, so only what has an effect is left.
// RUN: pyir-opt %s --region-dce --mlir-print-op-generic | FileCheck %s
// RUN: pyir-opt %s --cse --mlir-print-op-generic | FileCheck %s
// RUN: pyir-opt %s --canonicalize --mlir-print-op-generic | FileCheck %s

// CHECK-LABEL: ^bb0(
// CHECK-NEXT:    "llvm.load"(%arg0) <{ordering = 0 : i64, volatile_}>
// CHECK-NEXT:    "llvm.load"(%arg0) <{ordering = 0 : i64, volatile_}>
// CHECK-NEXT:    "llvm.load"(%arg0) <{alignment = 4 : i64, ordering = 2 : i64}>
// CHECK-NEXT:    "llvm.store"
// CHECK-NEXT:    "llvm.atomicrmw"
// CHECK-NEXT:    "llvm.cmpxchg"
// CHECK-NEXT:    "llvm.fence"
// CHECK-NEXT:    "llvm.va_arg"
// CHECK-NEXT:    "llvm.inline_asm"
// CHECK-NEXT:    "llvm.intr.memcpy"
// CHECK-NEXT:    "llvm.intr.stacksave"
// CHECK-NEXT:    "func.return"
func.func @unused(%p: !llvm.ptr, %n: i32) {
  "llvm.load"(%p) <{ordering = 0 : i64}> : (!llvm.ptr) -> i32
  "llvm.alloca"(%n) <{elem_type = i32}> : (i32) -> !llvm.ptr
  "llvm.sdiv"(%n, %n) : (i32, i32) -> i32
  "llvm.intr.ctpop"(%n) : (i32) -> i32
  "llvm.load"(%p) <{ordering = 0 : i64, volatile_}> : (!llvm.ptr) -> i32
  "llvm.load"(%p) <{ordering = 0 : i64, volatile_}> : (!llvm.ptr) -> i32
  "llvm.load"(%p) <{alignment = 4 : i64, ordering = 2 : i64}> : (!llvm.ptr) -> i32
  "llvm.store"(%n, %p) <{ordering = 0 : i64}> : (i32, !llvm.ptr) -> ()
  "llvm.atomicrmw"(%p, %n) <{bin_op = 1 : i64, ordering = 2 : i64}> : (!llvm.ptr, i32) -> i32
  "llvm.cmpxchg"(%p, %n, %n) <{failure_ordering = 2 : i64, success_ordering = 2 : i64}> : (!llvm.ptr, i32, i32) -> !llvm.struct<(i32, i1)>
  "llvm.fence"() <{ordering = 7 : i64}> : () -> ()
  "llvm.va_arg"(%p) : (!llvm.ptr) -> i32
  "llvm.inline_asm"() <{asm_string = "rdtsc", constraints = "=a"}> : () -> i32
  "llvm.intr.memcpy"(%p, %p, %n) <{isVolatile = true}> : (!llvm.ptr, !llvm.ptr, i32) -> ()
  "llvm.intr.stacksave"() : () -> !llvm.ptr
  return
}
