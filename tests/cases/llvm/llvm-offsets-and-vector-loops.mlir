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

// A float takes no steps, even if it comes from a counter.
// CHECK-LABEL: @fill_with_floats(
// CHECK-NOT:     vector
llvm.func @fill_with_floats(%p: !llvm.ptr, %n: i32) {
  %0 = llvm.mlir.constant(0 : i32) : i32
  %1 = llvm.mlir.constant(1 : i32) : i32
  llvm.br ^loop(%0 : i32)
^loop(%i: i32):
  %x = llvm.uitofp nneg %i : i32 to f32
  %at = llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> !llvm.ptr, f32
  llvm.store %x, %at : f32, !llvm.ptr
  %next = llvm.add %i, %1 overflow<nsw> : i32
  %more = llvm.icmp "slt" %next, %n : i32
  llvm.cond_br %more, ^loop(%next : i32), ^done
^done:
  llvm.return
}

// The difference is poison in the first round only, so no other lane may be derived from that.
// CHECK-LABEL: @poison_stays_in_its_lane(
// CHECK:         llvm.sub {{.*}} overflow<nuw> : vector<4xi32>
llvm.func @poison_stays_in_its_lane(%p: !llvm.ptr, %n: i32) {
  %0 = llvm.mlir.constant(0 : i32) : i32
  %1 = llvm.mlir.constant(1 : i32) : i32
  llvm.br ^loop(%0 : i32)
^loop(%i: i32):
  %before = llvm.sub %i, %1 overflow<nuw> : i32
  %later = llvm.icmp "ne" %i, %0 : i32
  %x = llvm.select %later, %before, %n : i1, i32
  %at = llvm.getelementptr %p[%i] : (!llvm.ptr, i32) -> !llvm.ptr, i32
  llvm.store %x, %at : i32, !llvm.ptr
  %next = llvm.add %i, %1 overflow<nsw> : i32
  %more = llvm.icmp "slt" %next, %n : i32
  llvm.cond_br %more, ^loop(%next : i32), ^done
^done:
  llvm.return
}

// The index is -1, as its type is i8.
// CHECK-LABEL: @index_has_the_type_of_its_result(
// CHECK:         %[[MERGED:.*]] = llvm.getelementptr %arg0[3]
// CHECK-NEXT:    llvm.return %[[MERGED]]
llvm.func @index_has_the_type_of_its_result(%p: !llvm.ptr) -> !llvm.ptr {
  %i = llvm.mlir.constant(255 : i64) : i8
  %0 = llvm.getelementptr %p[4] : (!llvm.ptr) -> !llvm.ptr, i8
  %1 = llvm.getelementptr %0[%i] : (!llvm.ptr, i8) -> !llvm.ptr, i8
  llvm.return %1 : !llvm.ptr
}
}
