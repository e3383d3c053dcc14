"""Building scf and memref ops from Python."""

import pytest

import pyir
from pyir import InsertionPoint
from pyir.dialects import arith, builtin, func, memref, scf
from pyir.interpreter import Interpreter
from pyir.ir import FunctionType, MemRefType, f32, i32, index
from pyir.text import parse_type

GRID = MemRefType([4, 6], index)


def run(build, *numbers):
    """What `build`, given a value for each number, makes a function return."""
    module = builtin.Module()
    with InsertionPoint(module.body):
        function = func.Func("f", [index] * len(numbers))
    with InsertionPoint(function.entry_block):
        returned = func.Return(build(*function.arguments))
    function.function_type = FunctionType([index] * len(numbers), [v.type for v in returned.values])
    module.verify()
    return Interpreter(pyir.parse(str(module))).call("f", *numbers)


def number(value):
    return arith.Constant(value, index)


def test_for():
    def build(limit):
        loop = scf.For(1, limit, 2, [number(0)])
        with InsertionPoint(loop.body):
            scf.Yield([arith.AddI(*loop.iter_args, loop.induction_variable)])
        return loop.results

    assert run(build, 8) == 1 + 3 + 5 + 7


def test_while_and_if():
    def build(start):
        loop = scf.While([start, number(0)])
        with InsertionPoint(loop.before_block) as point:
            values = point.block.arguments
            scf.Condition(arith.CmpI("ne", values[0], number(1)), values)
        with InsertionPoint(loop.after_block):
            value, steps = loop.after_block.arguments
            choice = scf.If(arith.CmpI("eq", arith.AndI(value, number(1)), number(0)), [index])
            with InsertionPoint(choice.then_block):
                scf.Yield([arith.ShRUI(value, number(1))])
            with InsertionPoint(choice.else_block):
                scf.Yield([arith.AddI(arith.MulI(value, number(3)), number(1))])
            scf.Yield([choice, arith.AddI(steps, number(1))])
        return loop.results

    assert run(build, 27) == (1, 111)


@pytest.mark.parametrize(("selector", "expected"), [(5, 10), (-1, 20), (0, 30)])
def test_index_switch_and_execute_region(selector, expected):
    def build(value):
        outer = scf.ExecuteRegion([index])
        with InsertionPoint(outer.body):
            switch = scf.IndexSwitch(value, [5, -1], [index])
            scf.Yield(switch.results)
        for position, block in enumerate([*switch.case_blocks, switch.default_block], 1):
            with InsertionPoint(block):
                scf.Yield([number(10 * position)])
        return outer.results

    assert run(build, selector) == expected


def filled_grid():
    """Its element [i, j] is 10i + j."""
    grid, fill = memref.Alloca(GRID), scf.Forall([4, number(6)])
    with InsertionPoint(fill.body):
        row, column = fill.induction_variables
        memref.Store(arith.AddI(arith.MulI(row, number(10)), column), grid, [row, column])
        scf.InParallel()
    return grid


def test_forall_and_parallel():
    def build(rows):
        grid, loop = filled_grid(), scf.Parallel([0, 1], [rows, 6], [1, 3], [number(100)])
        with InsertionPoint(loop.body):
            (block,) = scf.Reduce([memref.Load(grid, loop.induction_variables)]).blocks
        with InsertionPoint(block):
            scf.ReduceReturn(arith.AddI(*block.arguments))
        return loop.results

    assert run(build, 2) == 100 + 1 + 4 + 11 + 14


def test_metadata_of_a_view():
    def build(row):
        part = memref.SubView(filled_grid(), [row, 1], [2, 3], [1, 2])
        turned = memref.Transpose(part, [1, 0])
        assert turned.result.type is parse_type("memref<3x2xindex, strided<[2, 6], offset: ?>>")
        parts = memref.ExtractStridedMetadata(turned)
        return [memref.Load(turned, [2, 1]), parts.offset, *parts.sizes, *parts.strides]

    assert run(build, 1) == (25, 7, 3, 2, 2, 6)


def test_copy_and_realloc():
    def build(size):
        small = memref.Alloc(MemRefType([24], index))
        memref.Copy(memref.CollapseShape(filled_grid(), [[0, 1]]), small)
        large = memref.Realloc(small, MemRefType([None], index), size)
        answers = [memref.Load(large, [7]), memref.Dim(large, 0), memref.Rank(large)]
        memref.Dealloc(large)
        return answers

    assert run(build, 30) == (11, 30, 1)


@pytest.mark.parametrize(
    ("kind", "type", "expected"),
    [
        *[("assign", i32, -6), ("addi", i32, -1), ("muli", i32, -30), ("xori", i32, -1)],
        *[("andi", i32, 0), ("ori", i32, -1), ("maxs", i32, 5), ("maxu", i32, -6)],
        *[("mins", i32, -6), ("minu", i32, 5), ("addf", f32, -1), ("mulf", f32, -30)],
        *[("maximumf", f32, 5), ("maxnumf", f32, 5), ("minimumf", f32, -6), ("minnumf", f32, -6)],
    ],
)
def test_atomic_rmw(kind, type, expected):
    def build():
        cell = memref.Alloca(MemRefType([], type))
        memref.Store(arith.Constant(5, type), cell)
        return [memref.AtomicRMW(kind, arith.Constant(-6, type), cell), memref.Load(cell)]

    assert run(build) == (5, expected)


def test_generic_atomic_rmw_in_an_alloca_scope():
    def build():
        scope = memref.AllocaScope([i32, i32])
        with InsertionPoint(scope.body):
            cell = memref.Alloca(MemRefType([], i32))
            memref.Store(arith.Constant(5, i32), cell)
            square = memref.GenericAtomicRMW(cell)
            memref.AllocaScopeReturn([square, memref.Load(cell)])
        with InsertionPoint(square.body):
            memref.AtomicYield(arith.MulI(square.current_value, square.current_value))
        return scope.results

    assert run(build) == (5, 25)


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda m, i, n: scf.For(i, n), TypeError, "upper_bound"),
        (lambda m, i, n: scf.For(0, 4, 1, [3]), TypeError, "init_args"),
        (lambda m, i, n: scf.If(i), TypeError, "condition"),
        (lambda m, i, n: scf.IndexSwitch(i, [1, 1]), ValueError, "twice"),
        (lambda m, i, n: scf.Parallel([0], [i, 2]), ValueError, "as many bounds as steps"),
        (lambda m, i, n: scf.Forall([2], steps=[1, 1]), ValueError, "as many lower bounds"),
        (lambda m, i, n: memref.Load(m, [0]), TypeError, "1 indices"),
        (lambda m, i, n: memref.Load(m, 0), TypeError, "a list"),
        (lambda m, i, n: memref.Store(n, m, [0, 0]), TypeError, "value"),
        (lambda m, i, n: memref.Alloc(GRID, [i]), TypeError, "size operand"),
        (lambda m, i, n: memref.Cast(m, MemRefType([4], index)), TypeError, "incompatible"),
        (lambda m, i, n: memref.SubView(m, [0], [1], [1]), ValueError, "needs 2 offsets"),
        (lambda m, i, n: memref.SubView(m, [3, 0], [2, 1], [1, 1]), TypeError, "out of bounds"),
        (lambda m, i, n: memref.Transpose(m, [0, 0]), ValueError, "not an order"),
        (lambda m, i, n: memref.Transpose(i, []), TypeError, "strided memref"),
        (lambda m, i, n: memref.CollapseShape(m, [[1, 0]]), ValueError, "in order"),
        (lambda m, i, n: memref.ExpandShape(m, [[0, 1]], [2, 2]), ValueError, "needs 2 groups"),
        (lambda m, i, n: memref.Global("g", MemRefType([None], i32)), TypeError, "static shape"),
    ],
)
def test_a_wrong_call_is_reported_at_once_and_leaves_nothing(build, error, message):
    function = func.Func("f", [GRID, index, i32])
    with InsertionPoint(function.entry_block), pytest.raises(error, match=message):
        build(*function.arguments)
    assert not function.entry_block.operations
