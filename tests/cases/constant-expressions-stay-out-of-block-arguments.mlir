// What inline assembly takes as an immediate is constant only if all of its parts are.
// RUN: pyir-opt %s --simplify-regions --jump-threading | FileCheck %s

llvm.mlir.global @a() : !llvm.array<4 x i32>
llvm.mlir.global @b() : !llvm.array<4 x i32>

// CHECK-LABEL: @twins
// CHECK-COUNT-2: llvm.inline_asm
llvm.func @twins(%c: i1) {
  %a = llvm.mlir.addressof @a : !llvm.ptr
  %b = llvm.mlir.addressof @b : !llvm.ptr
  llvm.cond_br %c, ^x, ^y
^x:
  %g = llvm.getelementptr %a[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %p = llvm.ptrtoint %g : !llvm.ptr to i64
  llvm.inline_asm has_side_effects "# $0", "i" %p : (i64) -> ()
  llvm.return
^y:
  %h = llvm.getelementptr %b[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %q = llvm.ptrtoint %h : !llvm.ptr to i64
  llvm.inline_asm has_side_effects "# $0", "i" %q : (i64) -> ()
  llvm.return
}

// CHECK-LABEL: @twins_of_no_constant
// CHECK: llvm.inline_asm
// CHECK-NOT: llvm.inline_asm
llvm.func @twins_of_no_constant(%c: i1, %i: i64) {
  %a = llvm.mlir.addressof @a : !llvm.ptr
  %b = llvm.mlir.addressof @b : !llvm.ptr
  llvm.cond_br %c, ^x, ^y
^x:
  %g = llvm.getelementptr %a[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  llvm.inline_asm has_side_effects "# $0", "r" %g : (!llvm.ptr) -> ()
  llvm.return
^y:
  %h = llvm.getelementptr %b[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  llvm.inline_asm has_side_effects "# $0", "r" %h : (!llvm.ptr) -> ()
  llvm.return
}

// CHECK-LABEL: @threaded
// CHECK-NOT: ^bb{{.*}}: !llvm.ptr):
// CHECK: llvm.inline_asm
llvm.func @threaded(%c: i1, %d: i1, %m: !llvm.ptr) {
  %t = llvm.mlir.constant(true) : i1
  llvm.cond_br %c, ^x, ^j(%d : i1)
^x:
  llvm.store %c, %m : i1, !llvm.ptr
  llvm.br ^j(%t : i1)
^j(%p: i1):
  %a = llvm.mlir.addressof @a : !llvm.ptr
  %g = llvm.getelementptr %a[1] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.store %p, %g : i1, !llvm.ptr
  llvm.cond_br %p, ^y, ^n
^y:
  %i = llvm.ptrtoint %g : !llvm.ptr to i64
  llvm.inline_asm has_side_effects "# $0", "i" %i : (i64) -> ()
  llvm.return
^n:
  llvm.return
}
