// RUN: pyir-opt %s --llvm-library-calls --cse --llvm-mark-tail-calls | FileCheck %s

llvm.mlir.global private constant @text("abc\00")
llvm.func @strlen(!llvm.ptr) -> i64
llvm.func @strchr(!llvm.ptr) -> i64
llvm.func @setjmp(!llvm.ptr) -> i32
llvm.func @use(i64, i64, i64)

// CHECK-LABEL: @lengths(
// CHECK-NEXT:    %[[LENGTH:.*]] = llvm.call @strlen(%arg0)
// CHECK:         %[[THREE:.*]] = llvm.mlir.constant(3 : i64)
// CHECK-NEXT:    llvm.call @strchr
// CHECK-NEXT:    llvm.call tail @use(%[[LENGTH]], %[[LENGTH]], %[[THREE]])
llvm.func @lengths(%p: !llvm.ptr) {
  %0 = llvm.call @strlen(%p) : (!llvm.ptr) -> i64
  %1 = llvm.call @strlen(%p) : (!llvm.ptr) -> i64
  %text = llvm.mlir.addressof @text : !llvm.ptr
  %2 = llvm.call @strlen(%text) : (!llvm.ptr) -> i64
  // It has not the library's signature.
  %3 = llvm.call @strchr(%p) : (!llvm.ptr) -> i64
  llvm.call @use(%0, %1, %2) : (i64, i64, i64) -> ()
  llvm.return
}

// CHECK-LABEL: @with_stack_memory_and_no_builtins(
// CHECK:         llvm.call @strlen
llvm.func @with_stack_memory_and_no_builtins(%n: i64) attributes {passthrough = ["no-builtins"]} {
  %slot = llvm.alloca %n x i8 : (i64) -> !llvm.ptr
  %0 = llvm.call @strlen(%slot) : (!llvm.ptr) -> i64
  llvm.return
}

// CHECK-LABEL: @returns_twice(
// CHECK:         llvm.call @use
llvm.func @returns_twice(%p: !llvm.ptr, %n: i64) {
  %0 = llvm.call @setjmp(%p) : (!llvm.ptr) -> i32
  llvm.call @use(%n, %n, %n) : (i64, i64, i64) -> ()
  llvm.return
}

llvm.mlir.global private @buffer("abc\00")

// CHECK-LABEL: @text_that_may_change(
// CHECK:         llvm.call tail @strlen
llvm.func @text_that_may_change() -> i64 {
  %buffer = llvm.mlir.addressof @buffer : !llvm.ptr
  %0 = llvm.call @strlen(%buffer) : (!llvm.ptr) -> i64
  llvm.return %0 : i64
}

// CHECK-LABEL: @argument_in_the_frame(
// CHECK:         llvm.call @strlen
llvm.func @argument_in_the_frame(%p: !llvm.ptr {llvm.byval = i64}) -> i64 {
  %0 = llvm.call @strlen(%p) : (!llvm.ptr) -> i64
  llvm.return %0 : i64
}
