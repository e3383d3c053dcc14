// The patterns of scf.for, scf.while, scf.parallel and scf.forall.
// RUN: pyir-opt %s --canonicalize=test-convergence=true | FileCheck %s

func.func private @next(i8) -> i8
func.func private @test(i8) -> i1
func.func private @visit(index)

// From 100 to -100 is no trip if signed, and one if unsigned.
// CHECK-LABEL: @short(
// CHECK-NEXT:    %c100_i8 = arith.constant
// CHECK-NEXT:    %0 = call @next(%c100_i8)
// CHECK-NEXT:    return %arg0, %0
func.func @short(%x: i8) -> (i8, i8) {
  %from = arith.constant 100 : i8
  %to = arith.constant -100 : i8
  %a = scf.for %i = %from to %to step %from iter_args(%p = %x) -> i8 : i8 {
    %v = func.call @next(%i) : (i8) -> i8
    scf.yield %v : i8
  }
  %b = scf.for unsigned %i = %from to %to step %from iter_args(%p = %x) -> i8 : i8 {
    %v = func.call @next(%i) : (i8) -> i8
    scf.yield %v : i8
  }
  return %a, %b : i8, i8
}

// CHECK-LABEL: @one_trip_unless_the_bound_wraps(
// CHECK:         call @visit(%arg0)
// CHECK-NEXT:    scf.for
func.func @one_trip_unless_the_bound_wraps(%n: index) {
  %one = arith.constant 1 : index
  %sure = arith.addi %n, %one overflow<nsw> : index
  %unsure = arith.addi %n, %one : index
  scf.for %i = %n to %sure step %one { func.call @visit(%i) : (index) -> () }
  scf.for %i = %n to %unsure step %one { func.call @visit(%i) : (index) -> () }
  return
}

// CHECK-LABEL: @carried(
// CHECK-NEXT:    %0 = scf.for {{.*}} iter_args(%arg5 = %arg1) -> (i8) {
// CHECK-NEXT:      %1 = func.call @next(%arg5)
// CHECK:         return %0, %0, %arg2
func.func @carried(%n: index, %x: i8, %y: i8, %m: index) -> (i8, i8, i8) {
  %r:4 = scf.for %i = %n to %m step %n
      iter_args(%live = %x, %twin = %x, %same = %y, %unread = %y) -> (i8, i8, i8, i8) {
    %v = func.call @next(%twin) : (i8) -> i8
    scf.yield %v, %v, %same, %v : i8, i8, i8, i8
  }
  return %r#0, %r#1, %r#2 : i8, i8, i8
}

// CHECK-LABEL: @swapped(
// CHECK-NEXT:    %0:2 = scf.for
func.func @swapped(%n: index, %m: index, %x: i8, %y: i8) -> i8 {
  %r:2 = scf.for %i = %n to %m step %n iter_args(%p = %x, %q = %y) -> (i8, i8) {
    scf.yield %q, %p : i8, i8
  }
  return %r#0 : i8
}

// CHECK-LABEL: @never_repeats(
// CHECK-NEXT:    %0 = call @next(%arg0)
// CHECK-NEXT:    return %0
func.func @never_repeats(%x: i8) -> i8 {
  %no = arith.constant false
  %r = scf.while (%p = %x) : (i8) -> i8 {
    %v = func.call @next(%p) : (i8) -> i8
    scf.condition(%no) %v : i8
  } do {
  ^bb0(%q: i8):
    scf.yield %q : i8
  }
  return %r : i8
}

// CHECK-LABEL: @while_values(
// CHECK:         %0 = scf.while (%arg2 = %arg0) : (i8) -> i8 {
// CHECK:         return %0, %arg1, %false
func.func @while_values(%x: i8, %y: i8) -> (i8, i8, i1) {
  %r:3 = scf.while (%p = %x, %same = %y) : (i8, i8) -> (i8, i8, i1) {
    %c = func.call @test(%p) : (i8) -> i1
    scf.condition(%c) %p, %same, %c : i8, i8, i1
  } do {
  ^bb0(%q: i8, %kept: i8, %known: i1):
    %v = func.call @next(%q) : (i8) -> i8
    scf.yield %v, %kept : i8, i8
  }
  return %r#0, %r#1, %r#2 : i8, i8, i1
}

// CHECK-LABEL: @short_nests(
// CHECK-NOT:     scf.
// CHECK:         call @visit(%c3)
// CHECK-NEXT:    %0 = arith.subi %arg0, %arg1
// CHECK-NEXT:    return %0
func.func @short_nests(%x: i8, %y: i8, %n: index) -> i8 {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  scf.forall (%i, %j) in (%n, 0) { func.call @visit(%i) : (index) -> () }
  scf.forall (%i) = (3) to (5) step (2) { func.call @visit(%i) : (index) -> () }
  %r = scf.parallel (%i) = (%one) to (%two) step (%one) init (%x) -> i8 {
    scf.reduce(%y : i8) {
    ^bb0(%total: i8, %term: i8):
      %v = arith.subi %total, %term : i8
      scf.reduce.return %v : i8
    }
  }
  return %r : i8
}
