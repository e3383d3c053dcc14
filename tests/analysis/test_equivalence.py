"""Structural equivalence of two ops."""

import random

import pytest
from support.random_cfg import random_cfg_module

import pyir
from pyir import Block
from pyir.ir import FileLocation, i64


def test_equivalent_exactly_when_the_text_is_equal():
    for seed in range(150):
        rng = random.Random(seed)
        module = pyir.parse(random_cfg_module(seed, blocks=4))
        copy = module.clone()
        assert module.is_equivalent(copy, locations=True)
        ops, blocks = list(copy.walk())[2:], list(copy.walk(Block))[1:]
        op, block = rng.choice(ops), rng.choice(blocks)
        match rng.randrange(6):
            case 0 if op.operands:
                op.operands[0] = rng.choice(blocks[0].arguments[:2])
            case 1 if op.successors:
                op.successors[0] = op.parent_region.blocks[-1]
            case 2 if op.results:
                op.result.type = i64
            case 3:
                op.attributes["t.tag"] = 1
            case 4:
                block.add_argument(i64)
            case 5:
                block.split(block.operations[-1])
        same = module.to_text(generic=True) == copy.to_text(generic=True)
        assert module.is_equivalent(copy) == copy.is_equivalent(module) == same, seed


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("%x, %y", "%x, %y", True),
        ("%x, %y", "%y, %x", False),
        ("%p, %x", "%q, %x", True),
        ("%q, %x", "%q, %x", False),
        ("%q, %x", "%p, %x", False),
    ],
)
def test_outside_values_are_identical_and_own_results_are_paired(first, second, expected):
    module = pyir.parse(f"""%x, %y = "t.inputs"() : () -> (i32, i32)
        %p = "t.op"({first}) : (i32, i32) -> i32
        %q = "t.op"({second}) : (i32, i32) -> i32""")
    _, left, right = module.body.operations
    assert left.is_equivalent(right) == right.is_equivalent(left) == expected


def test_locations_count_only_on_request():
    text = '"t.op"() ({^entry(%a: i32 loc("a.py":1:1)):}) : () -> ()'
    first, second = pyir.parse(text, filename="in.mlir"), pyir.parse(text, filename="in.mlir")
    moved = pyir.parse(text.replace("1:1", "2:1"), filename="in.mlir")
    assert first.is_equivalent(second, locations=True)
    second.body.operations[0].location = FileLocation("elsewhere.py", 1, 1)
    for other in second, moved:
        assert first.is_equivalent(other)
        assert not first.is_equivalent(other, locations=True)
