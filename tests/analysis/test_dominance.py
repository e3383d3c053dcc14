"""Dominance and post-dominance, against naive twins and MLIR."""

import itertools
import random
import re

import pytest
from support.naive_analysis import (
    dominates_in_region,
    naive_properly_dominates,
    post_dominates_in_region,
    reached,
)
from support.random_cfg import random_cfg_module

import pyir
from pyir import Block, InsertionPoint, Operation
from pyir.analysis import DominanceInfo, PostDominanceInfo

dominance, post = DominanceInfo(), PostDominanceInfo()


def make_cfg(successors):
    region = Operation.create("t.cfg", regions=1).regions[0]
    blocks = [region.add_block() for _ in successors]
    for block, targets in zip(blocks, successors, strict=True):
        block.append(Operation.create("t.jump", successors=[blocks[i] for i in targets]))
    return blocks


def random_cfg(seed):
    rng = random.Random(seed)
    size = rng.randint(2, 16)
    degrees = rng.choice([[0, 1, 1, 2, 2, 3], [1, 1, 1, 2], [1, 2]])
    return make_cfg([rng.choices(range(1, size), k=rng.choice(degrees)) for _ in range(size)])


def check_tree(info, blocks, dominators):
    """`dominators` has the set of each block's dominators, itself included."""

    def closest(candidates):
        return max(candidates, key=lambda block: len(dominators[block]), default=None)

    for block in dominators:
        assert info.parent(block) is closest(dominators[block] - {block})
        children = info.children(block)
        assert len(children) == len(set(children))
        assert set(children) == {other for other in blocks if info.parent(other) is block}
        for other in dominators:
            expected = closest(dominators[block] & dominators[other])
            assert info.nearest_common_dominator(block, other) is expected


def test_dominance_of_blocks_matches_the_twin():
    for seed in range(150):
        blocks = random_cfg(seed)
        live = reached(blocks[:1])
        assert dominance.root(blocks[0].parent_region) is blocks[0]
        assert {block for block in blocks if dominance.is_reachable(block)} == live
        for first, second in itertools.product(blocks, blocks):
            expected = dominates_in_region(first, second)
            assert dominance.dominates(first, second) == expected
            assert dominance.properly_dominates(first, second) == (expected and first is not second)
        above = {b: {a for a in live if dominates_in_region(a, b)} for b in live}
        check_tree(dominance, blocks, above)
        for block in set(blocks) - live:
            assert (dominance.parent(block), dominance.children(block)) == (None, [])
            assert dominance.nearest_common_dominator(block, blocks[0]) is blocks[0]


def test_post_dominance_of_blocks_matches_the_twin():
    for seed in range(150):
        blocks = random_cfg(seed)
        ahead = {block: frozenset(reached([block])) for block in blocks}
        # A block with no successor, or a loop with no way out.
        ends = {ahead[b] for b in blocks if all(b in ahead[other] for other in ahead[b])}
        exits = [root for root in post.roots(blocks[0].parent_region) if ahead[root] in ends]
        assert len(exits) == len(ends) == len({ahead[root] for root in exits})
        below = {b: {a for a in blocks if post_dominates_in_region(a, b, exits)} for b in blocks}
        for first, second in itertools.product(blocks, blocks):
            assert post.post_dominates(first, second) == (first in below[second])
        check_tree(post, blocks, below)


def test_dominance_of_ops_and_values_matches_the_twin():
    for seed in range(25):
        rng = random.Random(seed)
        ops = list(pyir.parse(random_cfg_module(seed, blocks=5)).walk())
        pairs = [(rng.choice(ops), rng.choice(ops)) for _ in range(150)]
        pairs += [(op, op) for op in ops] + [(op.parent_op, op) for op in ops[1:]]
        for first, second in pairs:
            expected = naive_properly_dominates(first, second)
            assert dominance.properly_dominates(first, second) == expected
            assert dominance.dominates(first, second) == (expected or first is second)
            expected = naive_properly_dominates(first, second, enclosing=False)
            assert dominance.properly_dominates(first, second, enclosing=False) == expected
            for value in first.results:
                assert dominance.properly_dominates(value, second) == expected
                assert dominance.dominates(value, second) == (expected or first is second)
            if (block := first.parent_block) and block.arguments:
                head = block.operations[0]
                expected = head is second or naive_properly_dominates(head, second)
                assert dominance.properly_dominates(block.arguments[0], second) == expected


def test_blocks_match_mlir(mlir):
    texts = [
        random_cfg_module(seed, blocks=7, depth=1, unreachable=False).replace('"f"', f'"f{seed}"')
        for seed in range(40)
    ]
    texts += [endless_function(seed) for seed in range(100)]
    module = pyir.parse("".join(texts))
    pipeline = "--pass-pipeline=builtin.module(func.func(test-print-dominance))"
    reports = mlir.opt("".join(texts), "--mlir-disable-threading", pipeline).split("Testing : ")[1:]
    for function, report in zip(module.body.operations, reports, strict=True):
        blocks = list(dict.fromkeys(op.parent_block for op in function.walk(post_order=True)))
        parts = re.split(r"^--- .* ---$", report, flags=re.MULTILINE)
        for info, part in (dominance, parts[1]), (post, parts[2]):
            answers = re.findall(r"Nearest\((\d+), (\d+)\) = (.*)", part)
            assert answers
            for first, second, answer in answers:
                found = info.nearest_common_dominator(blocks[int(first)], blocks[int(second)])
                assert answer == ("<no dom>" if found is None else str(blocks.index(found)))
        queries = {
            "": (dominance.dominates, dominance.properly_dominates),
            "post": (post.post_dominates, post.properly_post_dominates),
        }
        answers = re.findall(r"(post|)dominates\((\d+), (\d+)\) = (\d) \(properly = (\d)", report)
        assert answers
        for kind, first, second, *expected in answers:
            pair = blocks[int(first)], blocks[int(second)]
            assert [str(int(query(*pair))) for query in queries[kind]] == expected


def endless_function(seed):
    """A function with no exit and no unreachable block."""
    rng = random.Random(seed)
    size = rng.randint(3, 10)
    successors = [[] for _ in range(size)]
    for block in range(1, size):
        successors[rng.randrange(block)].append(block)
    lines = []
    for block, targets in enumerate(successors):
        targets += rng.choices(range(max(1, block - 2), size), k=rng.randint(not targets, 1))
        rng.shuffle(targets)
        lines.append(f'^b{block}: "t.jump"()[{", ".join(f"^b{t}" for t in targets)}] : () -> ()')
    header = f'<{{function_type = () -> (), sym_name = "g{seed}"}}>'
    return f'"func.func"() {header} ({{{" ".join(lines)}}}) : () -> ()\n'


def test_post_dominance_of_ops():
    blocks = make_cfg([[1, 2], [3], [3], []])
    with InsertionPoint.at_start(blocks[3]):
        outer = Operation.create("t.outer", regions=1)
    inner = outer.regions[0].add_block().append(Operation.create("t.inner"))
    entry, arm, _, last = (block.terminator or block.operations[-1] for block in blocks)
    assert post.properly_post_dominates(last, outer)
    assert post.properly_post_dominates(last, inner)
    assert post.properly_post_dominates(outer, entry)
    assert post.properly_post_dominates(outer, inner)
    assert post.post_dominates(last, last)
    assert not post.properly_post_dominates(last, last)
    assert not post.properly_post_dominates(outer, inner, enclosing=False)
    assert not post.post_dominates(outer, last)
    assert not post.post_dominates(arm, entry)
    assert not post.post_dominates(inner, entry)


def test_answers_follow_every_change_of_the_cfg():
    entry, left, right, join = make_cfg([[1, 2], [3], [3], []])
    assert (dominance.parent(join), post.parent(entry)) == (entry, join)
    entry.terminator.successors[1] = left
    assert (dominance.parent(join), post.parent(entry)) == (left, left)
    assert not dominance.is_reachable(right)
    left.terminator.erase()
    assert not dominance.is_reachable(join)
    left.append(Operation.create("t.jump", successors=[right]))
    assert dominance.parent(join) is right
    entry.parent_region.insert(right, before=entry)
    assert dominance.dominates(right, join)
    assert not dominance.is_reachable(entry)


def test_regions_without_a_tree_and_unrelated_ir():
    (only,), (other, _) = make_cfg([[]]), make_cfg([[1], []])
    assert not dominance.has_ssa_dominance(only.parent_region)
    assert dominance.has_ssa_dominance(other.parent_region)
    assert dominance.properly_dominates(only, only)
    assert post.roots(only.parent_region) == [only]
    assert (dominance.parent(only), dominance.children(only)) == (None, [])
    for first, second in (only, other), (Block(), Block()), (other, Block()):
        assert not dominance.dominates(first, second)
        assert dominance.nearest_common_dominator(first, second) is None
    empty = Operation.create("t.empty", regions=1).regions[0]
    assert (dominance.root(empty), post.roots(empty)) == (None, [])


def test_long_cfgs_need_no_deep_stack():
    size = 30_000
    ladder = make_cfg([[i + 1, size] for i in range(size)] + [[]])
    assert dominance.parent(ladder[-1]) is ladder[0]
    assert dominance.nearest_common_dominator(ladder[size - 1], ladder[7]) is ladder[7]
    assert post.parent(ladder[0]) is ladder[-1]


def test_many_ways_into_one_endless_loop():
    # Each search for a loop's far end crosses the whole ring, which uses up the budget.
    size = 1000
    arms = [[3 * size - 1, size + i] for i in range(size)]
    ring = [[2 * size + (i + 1) % size] for i in range(size)]
    blocks = make_cfg(arms + [[size + i] for i in range(size)] + ring)
    roots = post.roots(blocks[0].parent_region)
    assert set(roots) >= set(blocks[: 2 * size])
    assert len(set(roots) & set(blocks[2 * size :])) == 1


def test_wrong_arguments():
    entry, last = make_cfg([[1], []])
    with pytest.raises(TypeError, match="not Block and Operation"):
        dominance.dominates(entry, entry.terminator)
    with pytest.raises(TypeError, match="two ops or two blocks"):
        post.post_dominates(None, entry)
    entry.terminator.erase()
    last.erase()
    with pytest.raises(pyir.ErasedError):
        dominance.dominates(entry, last)
