// RUN: pyir-opt %s --remove-dead-values | FileCheck %s

llvm.func @use(i32)

// The calling convention places the further arguments after the named ones.
// CHECK-LABEL: @variadic(%arg0: i32, ...)
llvm.func internal @variadic(%unused: i32, ...) {
  llvm.return
}

// CHECK-LABEL: @gives_back(%arg0: i32) {
llvm.func internal @gives_back(%x: i32 {llvm.returned}) -> i32 {
  llvm.call @use(%x) : (i32) -> ()
  llvm.return %x : i32
}

llvm.func @main(%x: i32) {
  llvm.call @variadic(%x) vararg(!llvm.func<void (i32, ...)>) : (i32) -> ()
  %unused = llvm.call @gives_back(%x) : (i32) -> i32
  llvm.return
}
