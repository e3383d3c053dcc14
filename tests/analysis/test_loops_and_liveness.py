"""Loops, dominance frontiers and liveness agree with their definitions on random CFGs."""

import pytest
from support.naive_analysis import dominates_in_region, reached
from support.random_cfg import random_cfg_module

import pyir
from pyir import Region
from pyir.analysis import DominanceFrontiers, Liveness, LoopInfo


@pytest.fixture(scope="module")
def regions():
    modules = [pyir.parse(random_cfg_module(seed, blocks=10, depth=1)) for seed in range(120)]
    return [region for each in modules for region in each.walk(Region) if len(region.blocks) > 1]


def live_blocks(region):
    return set(reached([region.entry_block]))


def natural_loop(header, live):
    dominated = {block for block in live if dominates_in_region(header, block)}
    latches = dominated.intersection(header.predecessors)
    body = {block for block in dominated if latches & set(reached([block], without=header))}
    return body | {header} if latches else None


def has_cycle_without_back_edges(live):
    left = set(live)
    while sinks := {
        block
        for block in left
        if all(each not in left or dominates_in_region(each, block) for each in block.successors)
    }:
        left -= sinks
    return bool(left)


def test_loops(regions):
    kinds = set()
    for region in regions:
        info, live = LoopInfo(region), live_blocks(region)
        expected = {header: body for header in live if (body := natural_loop(header, live))}
        assert {loop.header: set(loop.blocks) for loop in info} == expected
        assert info.is_irreducible == has_cycle_without_back_edges(live)
        for block in region.blocks:
            around = sorted((loop for loop in info if block in loop), key=lambda loop: loop.depth)
            assert {loop.header for loop in around} == {h for h in expected if block in expected[h]}
            assert [loop.parent for loop in around] == [None, *around][:-1]
            assert info.loop_of(block) is [None, *around][-1]
        kinds |= {(loop.depth > 1, info.is_irreducible) for loop in info}
    assert len(kinds) == 4


def test_the_parts_of_a_loop():
    function = pyir.parse("""
    func.func @f(%c: i1) {
      cf.br ^head
    ^head:
      cf.cond_br %c, ^inner, ^exit
    ^inner:
      cf.cond_br %c, ^inner, ^head
    ^exit:
      return
    }""").lookup_symbol("f")
    entry, head, body, done = function.body.blocks
    outer, inner = LoopInfo(function.body)
    assert (outer.preheader, outer.latches, outer.children) == (entry, [body], [inner])
    assert (outer.exiting_blocks, outer.exit_blocks) == ([head], [done])
    assert (inner.preheader, inner.exit_blocks) == (None, [head])


def test_frontiers(regions):
    for region in regions:
        frontiers, live = DominanceFrontiers(region), live_blocks(region)
        expected = {
            block: {
                target
                for source in live
                if dominates_in_region(block, source)
                for target in source.successors
                if target is block or not dominates_in_region(block, target)
            }
            for block in live
        }
        assert {block: set(frontiers.of(block)) for block in live} == expected
        chosen = [block for block in region.blocks[1::2] if block in live]
        closure = set()
        while more := set().union(*(expected[block] for block in (*chosen, *closure))) - closure:
            closure |= more
        assert set(frontiers.iterated(chosen)) == closure


def test_liveness(regions):
    def uses(block, value):
        return any(value in op.operands for op in block.walk())

    for region in regions[:40]:
        liveness = Liveness(region)
        for home in live_blocks(region):
            for value in [
                *home.arguments,
                *(each for op in home.operations for each in op.results),
            ]:
                for block in live_blocks(region):
                    is_live = any(uses(each, value) for each in reached([block], without=home))
                    assert (value in liveness.live_in(block)) == is_live
                    is_needed = any(value in liveness.live_in(each) for each in block.successors)
                    assert (value in liveness.live_out(block)) == is_needed
                    assert liveness.is_live_after(value, block.operations[-1]) == is_needed


def test_a_block_of_another_region_is_refused(regions):
    with pytest.raises(ValueError, match="not in the region"):
        DominanceFrontiers(regions[0]).of(regions[1].entry_block)
    with pytest.raises(ValueError, match="not in the region"):
        Liveness(regions[0]).live_in(regions[1].entry_block)
