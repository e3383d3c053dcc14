"""The effects and speculatability of every op of MLIR's dialects, against its .td files."""

import re

import pytest
from support import tensor_samples
from support.definitions import FILES, definitions

import pyir
from pyir import ir
from pyir.analysis import effects, is_speculatable
from pyir.ir import Effect

NONE, READ, WRITE, UNKNOWN = Effect.NONE, Effect.READ, Effect.WRITE, Effect.UNKNOWN
DEPENDS, RECURSIVE = None, "recursive"

# Where pyir says something else than the files, or they leave it to C++.
DIFFERENCES = [
    # A division or a remainder may trap, unless its divisor is a harmless constant.
    ("arith.{divsi divui ceildivsi ceildivui floordivsi remsi remui}", NONE, False),
    ("llvm.{sdiv udiv srem urem}", NONE, False),
    ("llvm.intr.vp.{sdiv udiv srem urem}", NONE, False),
    ("affine.{apply min max delinearize_index}", NONE, DEPENDS),
    # Tensors end up in memory, where an access out of bounds is a fault.
    ("tensor.{extract insert insert_slice}", NONE, DEPENDS),
    ("tensor.{gather scatter}", NONE, False),
    # Its region may hold any op.
    ("tensor.{pad}", RECURSIVE, RECURSIVE),
    # These take their meaning from the op around them, and must stay in it.
    ("linalg.{index}", DEPENDS, False),
    ("vector.{contract multi_reduction outerproduct reduction}", DEPENDS, DEPENDS),
    # They depend on the state of the processor.
    ("llvm.intr.experimental.constrained.{fpext fptrunc sitofp uitofp}", UNKNOWN, False),
    # On a tensor they touch no memory.
    ("vector.{gather scatter transfer_read transfer_write}", DEPENDS, False),
    ("bufferization.{materialize_in_destination}", DEPENDS, False),
    ("linalg.{softmax}", DEPENDS, False),
    # The files state no effects, and so allow any.
    ("affine.{prefetch}", WRITE, False),
    ("bufferization.{alloc_tensor}", Effect.ALLOCATE, False),
    ("linalg.winograd_{filter input output}_transform", NONE, False),
    ("llvm.{call}", DEPENDS, False),
    # The files leave these to C++, or lack the op.
    ("affine.{dma_start dma_wait}", UNKNOWN, False),
    ("bufferization.{clone}", READ | Effect.ALLOCATE, False),
    ("cf.{assert}", WRITE, False),
    ("llvm.{inline_asm}", UNKNOWN, False),
    ("llvm.{load store}", DEPENDS, False),
    ("{memref tensor}.dim", NONE, DEPENDS),
    ("linalg.{pack unpack}", NONE, DEPENDS),
    ("{affine scf}.for", RECURSIVE, DEPENDS),
]


def differences(dialect):
    for names, *facts in DIFFERENCES:
        start, choices, end = re.split("[{}]", names)
        for name in (start + choice + end for choice in choices.split()):
            if name.startswith(f"{dialect}."):
                yield name, tuple(facts)


def stated_facts(name):
    op = ir.Operation.create(name)
    if op.has_trait(ir.RecursiveEffects):
        effect = RECURSIVE
    else:
        effect = DEPENDS if op.has_trait(ir.EffectsFrom) else effects(op)
    if op.has_trait(ir.SpeculatableIf):
        return effect, DEPENDS
    return effect, RECURSIVE if op.has_trait(ir.RecursivelySpeculatable) else is_speculatable(op)


@pytest.mark.parametrize("dialect", FILES)
def test_each_op_has_the_facts_of_its_definition(dialect):
    expected = {name: each[1:] for name, each in definitions(dialect).items()}
    expected.update(differences(dialect))
    assert {name: stated_facts(name) for name in ir.Dialect.find(dialect).ops} == expected


ONE = "%one = arith.constant 1 : index"
DIVIDE = "arith.divui %i, %j : index"
CALL = """llvm.call @g() {{{}, memory_effects = #llvm.memory_effects<other = none, argMem = {},
    inaccessibleMem = none, errnoMem = none, targetMem0 = none, targetMem1 = none>}} : () -> ()"""
POINTER = "%p = llvm.mlir.zero : !llvm.ptr"
# The facts of the last op in each text, for the ops whose facts depend on more than their names.
USES = {
    "%two = arith.constant 2 : i32 arith.remsi %n, %two : i32": (NONE, True),
    "%minus = arith.constant -1 : i32 arith.remsi %n, %minus : i32": (NONE, False),
    "%zero = arith.constant 0 : i32 llvm.udiv %n, %zero : i32": (NONE, False),
    "%minus = arith.constant -1 : i32 llvm.udiv %n, %minus : i32": (NONE, True),
    "affine.apply affine_map<(d) -> (d floordiv 2)>(%i)": (NONE, True),
    "affine.min affine_map<(d)[s] -> (d mod s, 2)>(%i)[%j]": (NONE, False),
    "affine.delinearize_index %i into (2, 4) : index, index": (NONE, True),
    "affine.delinearize_index %i into (2, %j) : index, index": (NONE, False),
    "affine.for %p = 0 to %j {}": (NONE, True),
    "affine.for %p = 0 to %j step 2 {}": (NONE, False),
    f"affine.for %p = 0 to %j {{ {DIVIDE} }}": (NONE, False),
    f"{ONE} scf.for %p = %i to %j step %one {{}}": (NONE, True),
    "scf.for %p = %i to %j step %i {}": (NONE, False),
    f"{ONE} scf.for %p = %i to %j step %one {{ {DIVIDE} }}": (NONE, False),
    "scf.if %b { arith.addi %i, %j : index }": (NONE, True),
    f"scf.if %b {{ {DIVIDE} }}": (NONE, False),
    "scf.if %b { memref.load %mr[%i] : $mr }": (READ, False),
    f"{ONE} memref.dim %m, %one : $m": (NONE, True),
    "memref.dim %m, %i : $m": (NONE, False),
    f"{ONE} tensor.dim %t, %one : $t": (NONE, True),
    f"{ONE} tensor.dim %any, %one : $any": (NONE, False),
    f"{ONE} tensor.extract %t[%one, %one] : $t": (NONE, True),
    f"{ONE} tensor.extract %open[%one, %one] : $open": (NONE, False),
    "tensor.insert %x into %row[%i] : $row": (NONE, False),
    "tensor.insert_slice %sq into %t[0, 4] [4, 4] [1, 1] : $sq into $t": (NONE, True),
    "tensor.insert_slice %sq into %t[0, %i] [4, 4] [1, 1] : $sq into $t": (NONE, False),
    "linalg.map ins(%t : $t) outs(%t : $t) (%p: f32, %q: f32) { linalg.yield %p : f32 }": (
        NONE,
        True,
    ),
    "linalg.copy ins(%m : $m) outs(%m : $m)": (READ | WRITE, False),
    "linalg.softmax dimension(1) ins(%t : $t) outs(%t : $t) -> $t": (NONE, False),
    "linalg.softmax dimension(0) ins(%m : $m) outs(%m : $m)": (READ | WRITE, False),
    "vector.reduction <add>, %v : $v into f32": (NONE, True),
    "vector.mask %k { vector.reduction <add>, %v : $v into f32 } : $k -> f32": (READ, False),
    "vector.transfer_read %row[%i], %x : $row, $v": (NONE, False),
    "vector.transfer_read %mr[%i], %x : $mr, $v": (READ, False),
    "vector.transfer_write %v, %mr[%i] : $v, $mr": (WRITE, False),
    "vector.gather %mr[%i] [%vi], %k, %v : $mr, $vi, $k, $v into $v": (READ, False),
    "vector.scatter %mr[%i] [%vi], %k, %v : $mr, $vi, $k, $v": (WRITE, False),
    "bufferization.materialize_in_destination %t in %t : ($t, $t) -> $t": (NONE, False),
    "bufferization.materialize_in_destination %t in writable %m : ($t, $m) -> ()": (
        READ | WRITE,
        False,
    ),
    f"{POINTER} llvm.load %p : !llvm.ptr -> i32": (READ, False),
    f"{POINTER} llvm.load volatile %p : !llvm.ptr -> i32": (UNKNOWN, False),
    f"{POINTER} llvm.store %n, %p : i32, !llvm.ptr": (WRITE, False),
    f"{POINTER} llvm.store %n, %p atomic release {{alignment = 4}} : i32, !llvm.ptr": (
        UNKNOWN,
        False,
    ),
    CALL.format("no_unwind, will_return", "none"): (NONE, False),
    CALL.format("no_unwind, will_return", "read"): (READ, False),
    CALL.format("no_unwind, will_return", "write"): (UNKNOWN, False),
    CALL.format("no_unwind, will_return, convergent", "none"): (UNKNOWN, False),
    CALL.format("no_unwind", "none"): (UNKNOWN, False),
    CALL.format("will_return", "none"): (UNKNOWN, False),
}


@pytest.mark.parametrize("text", USES, ids=lambda text: " ".join(text.split()))
def test_facts_that_depend_on_the_use(text):
    module = pyir.parse("llvm.func @g()\n" + tensor_samples.in_function(text))
    op = module.lookup_symbol("f").entry_block.operations[-3]  # before a constant and the return
    assert (effects(op), is_speculatable(op)) == USES[text]
