"""Nothing that is built through the API is too deep to work on, even on a small stack."""

import pickle
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import pyir
from pyir import InsertionPoint, ir, passes
from pyir._core import live_node_count
from pyir.dialects import arith, builtin, cf, func, scf


def on_a_small_stack(function, *arguments):
    previous = threading.stack_size(256 * 1024)
    try:
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function, *arguments).result()
    finally:
        threading.stack_size(previous)


def open_if(condition, bound, value):
    op = scf.If(condition, [ir.i32])
    with InsertionPoint(op.else_block):
        scf.Yield([value])
    return op, op.then_block


def open_loop(condition, bound, value):
    op = scf.For(bound, bound, bound, [value])
    return op, op.regions[0].entry_block


def open_cfg(condition, bound, value):
    op = scf.ExecuteRegion([ir.i32])
    with InsertionPoint(op.region.entry_block):
        cf.Branch(op.region.add_block())
    return op, op.region.blocks[1]


def nest(open_level, depth):
    """Each level has a repeated op and a dead one."""
    module = builtin.Module()
    with InsertionPoint(module.body):
        block = func.Func("f", [ir.i1, ir.index, ir.i32], [ir.i32]).entry_block
    condition, bound, x = block.arguments
    leave = func.Return
    for _ in range(depth):
        with InsertionPoint(block):
            arith.MulI(x, x)
            op, block = open_level(condition, bound, arith.AddI(x, x))
            leave([op.results[0]])
        leave = scf.Yield
    with InsertionPoint(block):
        leave([x])
    return module


def count(root, kind):
    return sum(1 for _ in root.walk(kind, post_order=True))


def work_on_a_nest(open_level, depth):
    module = nest(open_level, depth)
    module.verify()
    assert count(module, arith.AddI) == depth
    assert pickle.loads(pickle.dumps(module)).is_equivalent(module)
    for transformation in passes.SimplifyRegions(), passes.CSE(), passes.Canonicalize():
        copy = module.clone()
        assert transformation.run(copy, pyir.Listener())
        copy.verify()
        assert count(copy, arith.MulI) == 0


@pytest.mark.parametrize("open_level", [open_if, open_loop, open_cfg])
def test_deep_regions_go_through_every_stage(open_level):
    before = live_node_count()
    on_a_small_stack(work_on_a_nest, open_level, 3000)
    assert live_node_count() <= before
