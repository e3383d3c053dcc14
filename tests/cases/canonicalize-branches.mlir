// The cf patterns, one function each.
// RUN: pyir-opt %s --canonicalize=test-convergence=true | FileCheck %s

// CHECK-LABEL: @constant_condition(
// CHECK-NEXT:    return %arg1
func.func @constant_condition(%x: i64, %y: i64) -> i64 {
  %no = arith.constant false
  %yes = arith.constant true
  cf.assert %yes, "holds"
  cf.cond_br %no, ^a(%x : i64), ^b(%y : i64)
^a(%p: i64):
  "ext.never"() : () -> ()
  return %p : i64
^b(%q: i64):
  return %q : i64
}

// CHECK-LABEL: @failing_assertion(
// CHECK:         cf.assert %false
func.func @failing_assertion() {
  %no = arith.constant false
  cf.assert %no, "fails"
  return
}

// CHECK-LABEL: @same_target(
// CHECK-NEXT:    %0 = arith.select %arg0, %arg1, %arg2
// CHECK-NEXT:    return %0, %arg1
func.func @same_target(%c: i1, %x: i64, %y: i64) -> (i64, i64) {
  cf.cond_br %c, ^a(%x, %x : i64, i64), ^a(%y, %x : i64, i64)
^a(%p: i64, %q: i64):
  return %p, %q : i64, i64
}

// CHECK-LABEL: @known_condition(
// CHECK:         cf.cond_br %arg0, ^bb1, ^bb2
// CHECK-NEXT:  ^bb1:
// CHECK-NEXT:    "ext.yes"(%true)
// CHECK-NEXT:    return
// CHECK-NEXT:  ^bb2:
// CHECK-NEXT:    "ext.no"(%false)
func.func @known_condition(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  "ext.yes"(%c) : (i1) -> ()
  cf.cond_br %c, ^out, ^never
^out:
  return
^never:
  "ext.never"() : () -> ()
  return
^b:
  "ext.no"(%c) : (i1) -> ()
  return
}

// CHECK-LABEL: @forwarding_swaps(
// CHECK-NEXT:    cf.cond_br %arg0, ^bb2(%arg2, %arg1 : i64, i64), ^bb1
func.func @forwarding_swaps(%c: i1, %x: i64, %y: i64) -> (i64, i64) {
  cf.cond_br %c, ^swap(%x, %y : i64, i64), ^other
^other:
  "ext.work"() : () -> ()
  cf.br ^swap(%y, %y : i64, i64)
^swap(%p: i64, %q: i64):
  cf.br ^out(%q, %p : i64, i64)
^out(%r: i64, %s: i64):
  return %r, %s : i64, i64
}

// The argument of ^head is used after it, so ^head cannot be skipped.
// CHECK-LABEL: @argument_used_elsewhere(
// CHECK:         cf.cond_br %arg0, ^bb2(%arg1 : i64), ^bb1
// CHECK:       ^bb2(%[[P:.*]]: i64):
// CHECK-NEXT:    cf.br ^bb3
// CHECK:         "ext.test"(%[[P]])
func.func @argument_used_elsewhere(%c: i1, %x: i64, %y: i64) {
  cf.cond_br %c, ^head(%x : i64), ^other
^other:
  "ext.work"() : () -> ()
  cf.br ^head(%y : i64)
^head(%p: i64):
  cf.br ^loop
^loop:
  %again = "ext.test"(%p) : (i64) -> i1
  cf.cond_br %again, ^loop, ^out
^out:
  return
}

// CHECK-LABEL: @ring_of_empty_blocks(
// CHECK-NEXT:    cf.br ^bb1
// CHECK-NEXT:  ^bb1:
// CHECK-NEXT:    cf.br ^bb1
// CHECK-NEXT:  }
func.func @ring_of_empty_blocks(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  cf.br ^b
^b:
  cf.br ^c
^c:
  cf.br ^a
}

// A block that can be entered by its address keeps its own label.
// CHECK-LABEL: @address_taken(
// CHECK-NEXT:    cf.br ^bb1
// CHECK-NEXT:  ^bb1:
// CHECK-NEXT:    llvm.blocktag
func.func @address_taken() {
  cf.br ^a
^a:
  "llvm.blocktag"() <{tag = #llvm.blocktag<id = 1>}> : () -> ()
  return
}

// CHECK-LABEL: @constant_switch(
// CHECK-NEXT:    return %arg1
func.func @constant_switch(%x: i64, %y: i64) -> i64 {
  %flag = arith.constant -1 : i8
  cf.switch %flag : i8, [default: ^out(%x : i64), 1: ^out(%x : i64), 255: ^out(%y : i64)]
^out(%r: i64):
  return %r : i64
}

// The second case 1 is never taken, so it must not show when the first is dropped.
// CHECK-LABEL: @cases_like_the_default(
// CHECK-NEXT:    cf.switch
// CHECK-NEXT:      default: ^bb1(%arg1 : i64),
// CHECK-NEXT:      2: ^bb1(%arg2 : i64)
// CHECK-NEXT:    ]
func.func @cases_like_the_default(%s: i32, %x: i64, %y: i64) -> i64 {
  cf.switch %s : i32, [default: ^out(%x : i64), 1: ^via, 1: ^out(%y : i64), 2: ^out(%y : i64)]
^via:
  cf.br ^out(%x : i64)
^out(%r: i64):
  return %r : i64
}

// CHECK-LABEL: @repeated_switch(
// CHECK-NEXT:    cf.switch
// CHECK-NOT:     cf.switch
// CHECK-NOT:     ext.never
// CHECK:         "ext.one"
// CHECK-NOT:     ext.never
func.func @repeated_switch(%s: i32) {
  cf.switch %s : i32, [default: ^not_one, 1: ^is_one]
^not_one:
  cf.switch %s : i32, [default: ^out, 1: ^never]
^is_one:
  cf.switch %s : i32, [default: ^never, 1: ^one]
^never:
  "ext.never"() : () -> ()
  return
^one:
  "ext.one"() : () -> ()
  return
^out:
  return
}
