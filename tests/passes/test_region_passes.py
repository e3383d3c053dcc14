"""The four region passes on random CFGs, against their slow twins."""

import pytest
from support import region_twins as twins
from support.random_cfg import random_cfg_module

import pyir
from pyir.ir import Block
from pyir.passes import (
    DropRedundantArguments,
    EraseUnreachableBlocks,
    MergeIdenticalBlocks,
    RegionDCE,
    SimplifyRegions,
)

SEEDS = range(150)
PASSES = [
    EraseUnreachableBlocks(),
    RegionDCE(),
    MergeIdenticalBlocks(),
    DropRedundantArguments(),
    SimplifyRegions(),
    SimplifyRegions(merge_blocks=False),
]


def modules():
    for seed in SEEDS:
        yield pyir.parse(random_cfg_module(seed, blocks=4 + seed % 9))


def arguments(module):
    return {argument for block in module.walk(Block) for argument in block.arguments}


def test_exactly_the_unreachable_blocks_go():
    changes = 0
    for module in modules():
        expected = twins.surviving_blocks(module)
        changes += EraseUnreachableBlocks().run(module)
        assert set(module.walk(Block)) == expected
    assert changes > 50


def test_exactly_the_dead_code_goes():
    changes = 0
    for module in modules():
        expected = twins.live_code(module)
        changes += RegionDCE().run(module)
        assert set(module.walk()) | arguments(module) == expected
    assert changes > 50


def test_exactly_the_redundant_arguments_go():
    changes = 0
    for module in modules():
        redundant = twins.redundant_arguments(module)
        expected = arguments(module) - set(redundant)
        operands = {
            op: [redundant.get(value, value) for value in op.operands]
            for op in module.walk()
            if not op.successors
        }
        changes += DropRedundantArguments().run(module)
        assert arguments(module) == expected
        assert all(op.operands == values for op, values in operands.items())
    assert changes > 50


def test_merging_goes_on_until_no_twins_are_left():
    changes = 0
    for module in modules():
        expected = bool(twins.mergeable_groups(module))
        changed = MergeIdenticalBlocks().run(module)
        assert changed == expected
        assert twins.mergeable_groups(module) == []
        changes += changed
    assert changes > 30


@pytest.mark.parametrize("transform", PASSES, ids=repr)
def test_the_result_is_valid_and_behaves_the_same(transform):
    inputs = [(3, 4, 0), (10, 7, 1), (2, 5, 1)]
    for module in modules():
        function = module.body.operations[0]
        before, traces = module.to_text(generic=True), [twins.trace(function, i) for i in inputs]
        changed = transform.run(module)
        module.verify()
        assert changed == (module.to_text(generic=True) != before)
        for given, (events, ended) in zip(inputs, traces, strict=True):
            # Erasing a dead nested loop lets the function get further on the same fuel.
            after, ended_after = twins.trace(function, given)
            assert after == events if ended else after[: len(events)] == events
            assert ended_after or not ended


def state(op):
    return tuple(op.operands), tuple(op.successors), op.properties.items()


class Recorder(pyir.Listener):
    def __init__(self):
        self.erased, self.modified, self.new_arguments = [], set(), set()

    def notify_operation_erased(self, op):
        assert not any(region.blocks for region in op.regions)
        self.erased.append(op)

    def notify_block_erased(self, block):
        assert not block.operations
        self.erased += [block, *block.arguments]

    def notify_argument_erased(self, argument):
        self.erased.append(argument)

    def notify_argument_inserted(self, argument):
        self.new_arguments.add(argument)

    def notify_operation_modified(self, op):
        self.modified.add(op)


@pytest.mark.parametrize("transform", PASSES, ids=repr)
def test_a_listener_hears_of_every_edit(transform):
    for module in modules():
        unheard, recorder = module.clone(), Recorder()
        states = {op: state(op) for op in module.walk()}
        before = {*states, *module.walk(Block), *arguments(module)}
        transform.run(module, recorder)
        after = {*module.walk(), *module.walk(Block), *arguments(module)}
        assert len(recorder.erased) == len(set(recorder.erased))
        assert set(recorder.erased) == (before | recorder.new_arguments) - after
        assert after - before <= recorder.new_arguments
        assert {op for op in module.walk() if state(op) != states[op]} <= recorder.modified
        transform.run(unheard)
        assert unheard.to_text(generic=True) == module.to_text(generic=True)


def test_mlir_accepts_the_results(mlir):
    results = []
    for module in modules():
        SimplifyRegions().run(module)
        results.append(module.to_text(generic=True))
    printed = mlir.opt("// -----\n".join(f"{text}\n" for text in results), "--split-input-file")
    assert printed.count("func.func @f") == len(SEEDS)
