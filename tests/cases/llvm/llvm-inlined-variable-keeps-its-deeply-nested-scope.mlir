// However deep the description of a function's types is, what is inlined from it stays in its scope.
// RUN: pyir-opt %s --inline --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

#file = #llvm.di_file<"a.c" in "/">
#scope = #llvm.di_subprogram<id = distinct[0]<[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]>, name = "inner", file = #file>

// CHECK-LABEL: @outer(
// CHECK-NEXT:    llvm.store {{.*}} loc(callsite(fused<{{.*}}"inner"{{.*}}"a.c":2:1] at "a.c":9:1))
llvm.func @inner(%p: !llvm.ptr) {
  llvm.store %p, %p : !llvm.ptr, !llvm.ptr loc(fused<#scope>["a.c":2:1])
  llvm.return
}
llvm.func @outer(%p: !llvm.ptr) {
  llvm.call @inner(%p) : (!llvm.ptr) -> () loc("a.c":9:1)
  llvm.return
}
