"""Patterns that edit control flow at random, against a naive view of what is reachable."""

import gc
import random

import pytest

import pyir
from pyir import Operation
from pyir._core import live_node_count
from pyir.dialects import arith
from pyir.ir import i64
from pyir.rewrite import apply_op_patterns_greedily, apply_patterns_greedily, pattern


def random_blocks(rng, depth):
    count = rng.randint(1, 8)
    lines = []
    for number in range(count):
        lines.append(f'^b{number}: "t.work"() : () -> ()')
        if depth and rng.random() < 0.3:
            lines.append(f'"t.nest"() ({{ {random_blocks(rng, depth - 1)} }}) : () -> ()')
        targets = [f"^b{rng.randrange(1, count)}" for _ in range(rng.randint(1, 3) * (count > 1))]
        lines.append(jump(targets))
    return "\n".join(lines)


def jump(targets):
    successors = "[" + ", ".join(targets) + "]" if targets else ""
    return f'"t.jump"() {successors} : () -> ()'


def is_reachable(op):
    while (block := op.parent_block) is not None:
        reached = [block.parent_region.entry_block]
        for each in reached:
            reached += [target for target in each.successors if target not in reached]
        if block not in reached:
            return False
        op = op.parent_op
    return True


class Vandal:
    """Makes a limited number of edits, each of which leaves the IR valid."""

    def __init__(self, rng):
        self.rng, self.edits_left, self.visited = rng, 25, set()
        # Not both kinds in one run: a new edge could bypass a constant.
        kind = self.retarget if rng.random() < 0.8 else self.use_constant
        self.edits = [kind, kind, self.split, self.join, self.new_entry, self.flatten]

    def visit(self, op, rewriter):
        assert is_reachable(op)
        self.visited.add(op)
        if op.parent_op.parent_op is not None and self.edits_left and self.rng.random() < 0.4:
            self.edits_left -= 1
            self.rng.choice(self.edits)(self.rng.choice(op.parent_region.blocks), rewriter)

    def retarget(self, block, rewriter):
        others, old = block.parent_region.blocks[1:], block.operations[-1]
        if old.successors and self.rng.random() < 0.5:
            old.successors[0] = self.rng.choice(others)
        else:
            targets = self.rng.sample(list(others), min(len(others), self.rng.randint(0, 2)))
            with rewriter.at(old):
                rewriter.replace_op(old, Operation.create("t.jump", successors=targets))

    def split(self, block, rewriter):
        tail = rewriter.split_block(block, self.rng.choice(block.operations))
        with rewriter.at(block):
            Operation.create("t.jump", successors=[tail])

    def join(self, block, rewriter):
        match block.successors:
            case [target] if target is not block and target.single_incoming_edge:
                block.operations[-1].erase()
                rewriter.merge_blocks(target, block)

    def new_entry(self, block, rewriter):
        region = block.parent_region
        old = region.entry_block
        with rewriter.at(rewriter.create_block(region, before=old)):
            Operation.create("t.jump", successors=[old])

    def flatten(self, block, rewriter):
        for nest in [op for op in block.operations if op.regions][:1]:
            entry = nest.regions[0].entry_block
            rest = rewriter.split_block(block, nest.next_op)
            rewriter.inline_region(nest.regions[0], block.parent_region, before=rest)
            nest.erase()
            with rewriter.at(block):
                Operation.create("t.jump", successors=[entry, rest])

    def use_constant(self, block, rewriter):
        with rewriter.at(pyir.InsertionPoint.at_start(block.parent_region.entry_block)):
            Operation.create("t.work", [arith.Constant(self.rng.randrange(3), i64)])


def vandalize(seed, whole_regions):
    rng = random.Random(seed)
    module = pyir.parse(f'"t.top"() ({{ {random_blocks(rng, 2)} }}) : () -> ()')
    vandal = Vandal(rng)
    patterns = [pattern(root=["t.work", "t.nest", "t.jump"])(vandal.visit)]
    options = {"top_down": rng.random() < 0.5, "max_iterations": -1}
    work = [op for op in module.walk() if op.name == "t.work"]
    if whole_regions:
        result = apply_patterns_greedily(module, patterns, region_simplify="disabled", **options)
        assert all(is_reachable(op) for op in module.walk())
    else:
        result = apply_op_patterns_greedily(work, patterns, **options)
    assert result.converged
    assert {op for op in work if not op.is_erased and is_reachable(op)} <= vandal.visited
    module.verify()


@pytest.mark.parametrize("whole_regions", [True, False])
def test_exactly_the_reachable_ops_are_visited(whole_regions):
    gc.collect()
    before = live_node_count()
    for seed in range(150):
        vandalize(seed, whole_regions)
    gc.collect()
    assert live_node_count() == before
