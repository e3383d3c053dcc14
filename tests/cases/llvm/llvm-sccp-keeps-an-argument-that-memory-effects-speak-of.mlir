// A function that may write only through its arguments must not be given the global itself.
// RUN: pyir-opt %s --sccp | FileCheck %s

// CHECK: llvm.store %{{.*}}, %arg0
llvm.mlir.global @g(0 : i32) : i32
llvm.func internal @set(%p: !llvm.ptr, %x: i32) attributes {no_inline, memory_effects = #llvm.memory_effects<other = none, argMem = write, inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>} {
  llvm.store %x, %p : i32, !llvm.ptr
  llvm.return
}
llvm.func @f(%x: i32) {
  %g = llvm.mlir.addressof @g : !llvm.ptr
  llvm.call @set(%g, %x) : (!llvm.ptr, i32) -> ()
  llvm.return
}
