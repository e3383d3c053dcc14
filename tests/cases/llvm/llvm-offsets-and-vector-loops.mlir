// RUN: pyir-opt %s --llvm-merge-offsets --llvm-vectorize-loops | FileCheck %s

module attributes {llvm.target_triple = "x86_64-pc-linux-gnu"} {

// CHECK-LABEL: @offsets(
// CHECK:         %[[MERGED:.*]] = llvm.getelementptr nuw %arg0[20] : (!llvm.ptr) -> !llvm.ptr, i8
// CHECK-NEXT:    %[[VARYING:.*]] = llvm.getelementptr %[[MERGED]][%arg1]
// CHECK-NEXT:    llvm.return %[[VARYING]]
llvm.func @offsets(%p: !llvm.ptr, %i: i64) -> !llvm.ptr {
  %0 = llvm.getelementptr inbounds|nuw %p[1, 1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i32)>
  %1 = llvm.getelementptr nuw %0[2] : (!llvm.ptr) -> !llvm.ptr, i32
  %2 = llvm.getelementptr %1[%i] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %3 = llvm.getelementptr %2[0, 0] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i32)>
  llvm.return %3 : !llvm.ptr
}

// CHECK-LABEL: @fill(
// CHECK:         llvm.store {{.*}} : vector<4xi32>, !llvm.ptr
// CHECK:         llvm.store {{.*}} : i32, !llvm.ptr
llvm.func @fill(%p: !llvm.ptr, %end: !llvm.ptr, %x: i32) {
  llvm.br ^loop(%p : !llvm.ptr)
^loop(%at: !llvm.ptr):
  llvm.store %x, %at : i32, !llvm.ptr
  %next = llvm.getelementptr %at[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %more = llvm.icmp "ne" %next, %end : !llvm.ptr
  llvm.cond_br %more, ^loop(%next : !llvm.ptr), ^done
^done:
  llvm.return
}

// CHECK-LABEL: @fill_every_other(
// CHECK-NOT:     vector
llvm.func @fill_every_other(%p: !llvm.ptr, %end: !llvm.ptr, %x: i32) {
  llvm.br ^loop(%p : !llvm.ptr)
^loop(%at: !llvm.ptr):
  llvm.store %x, %at : i32, !llvm.ptr
  %next = llvm.getelementptr %at[2] : (!llvm.ptr) -> !llvm.ptr, i32
  %more = llvm.icmp "ne" %next, %end : !llvm.ptr
  llvm.cond_br %more, ^loop(%next : !llvm.ptr), ^done
^done:
  llvm.return
}

llvm.func @fill_volatile(%p: !llvm.ptr, %end: !llvm.ptr, %x: i32) {
  llvm.br ^loop(%p : !llvm.ptr)
^loop(%at: !llvm.ptr):
  llvm.store volatile %x, %at : i32, !llvm.ptr
  %next = llvm.getelementptr %at[1] : (!llvm.ptr) -> !llvm.ptr, i32
  %more = llvm.icmp "ne" %next, %end : !llvm.ptr
  llvm.cond_br %more, ^loop(%next : !llvm.ptr), ^done
^done:
  llvm.return
}
}
