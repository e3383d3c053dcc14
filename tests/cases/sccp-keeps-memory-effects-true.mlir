// A function that says it writes only through its arguments must not be made to write to a global.
// RUN: pyir-opt %s --sccp | FileCheck %s

llvm.mlir.global @counter(0 : i32) : i32

// CHECK-LABEL: llvm.func internal @set(
// CHECK-SAME:    %[[P:[a-z0-9]+]]: !llvm.ptr
// CHECK:         %[[FIVE:[^ ]+]] = llvm.mlir.constant(5 : i32)
// CHECK:         llvm.store %[[FIVE]], %[[P]]
llvm.func internal @set(%p: !llvm.ptr, %x: i32) attributes {memory_effects = #llvm.memory_effects<
    other = none, argMem = write, inaccessibleMem = none, errnoMem = none, targetMem0 = none,
    targetMem1 = none>} {
  llvm.store %x, %p : i32, !llvm.ptr
  llvm.return
}

// CHECK-LABEL: llvm.func internal @get(
// CHECK:         %[[G:[^ ]+]] = llvm.mlir.addressof @counter
// CHECK:         llvm.load %[[G]]
llvm.func internal @get(%p: !llvm.ptr) -> i32 attributes {memory_effects = #llvm.memory_effects<
    other = read, argMem = read, inaccessibleMem = read, errnoMem = read, targetMem0 = read,
    targetMem1 = read>} {
  %x = llvm.load %p : !llvm.ptr -> i32
  llvm.return %x : i32
}

llvm.func @main() -> i32 {
  %counter = llvm.mlir.addressof @counter : !llvm.ptr
  %five = llvm.mlir.constant(5 : i32) : i32
  llvm.call @set(%counter, %five) : (!llvm.ptr, i32) -> ()
  %x = llvm.call @get(%counter) : (!llvm.ptr) -> i32
  llvm.return %x : i32
}
