"""Random chains of memref views over a table whose elements all differ.

Numbers are given as ints, as constants, or hidden from the passes, and types forget some of what is
known. Each function returns the sizes and some elements of its last view.
"""

import math
import random

from pyir import InsertionPoint
from pyir.dialects import arith, builtin, func, memref
from pyir.ir import FunctionType, MemRefType, StridedLayoutAttr, i64, index

CELLS = 48
_TABLE = MemRefType([CELLS], i64)


def _row_major(shape):
    return [math.prod(shape[position + 1 :]) for position in range(len(shape))]


class _Chain:
    """`view` is the last value. `shape`, `strides` and `offset` are what it has at run time."""

    def __init__(self, seed, zero):
        self.random, self.zero = random.Random(seed), zero
        self.view = memref.GetGlobal("table", _TABLE).result
        self.shape, self.strides, self.offset = [CELLS], [1], 0

    def value(self, number):
        constant = arith.Constant(number, index)
        return constant if self.random.random() < 0.7 else arith.AddI(self.zero, constant)

    def mixed(self, numbers):
        return [n if self.random.random() < 0.6 else self.value(n) for n in numbers]

    def vague(self, numbers):
        return [n if self.random.random() < 0.6 else None for n in numbers]

    def cast(self):
        layout = StridedLayoutAttr(self.vague(self.strides), *self.vague([self.offset]))
        if (self.strides, self.offset) == (
            _row_major(self.shape),
            0,
        ) and self.random.random() < 0.7:
            layout = None
        self.view = memref.Cast(self.view, MemRefType(self.vague(self.shape), i64, layout)).result

    def subview(self):
        pick, is_whole = self.random, self.random.random() < 0.3
        steps = [1 if is_whole else pick.choice([1, 1, 2]) for _ in self.shape]
        starts = [0 if is_whole else pick.randrange(size // 2 + 1) for size in self.shape]
        sizes = [len(range(*axis)) for axis in zip(starts, self.shape, steps, strict=True)]
        op = memref.SubView(self.view, *map(self.mixed, (starts, sizes, steps)))
        self.offset += sum(map(int.__mul__, starts, self.strides))
        self.shape, self.strides = sizes, list(map(int.__mul__, steps, self.strides))
        full = op.result.type
        if 1 in full.shape and pick.random() < 0.7:
            shape, strides = list(full.shape), list(full.layout.strides)
            # Of the ones with equal strides, MLIR takes the first to be dropped.
            pairs = list(zip(shape, strides, strict=True))
            dropped = pairs.index(pick.choice([pair for pair in pairs if pair[0] == 1]))
            for numbers in shape, strides, self.shape, self.strides:
                del numbers[dropped]
            type = MemRefType(shape, i64, StridedLayoutAttr(strides, full.layout.offset))
            op = memref.SubView(self.view, op.offsets, op.sizes, op.strides, type)
        self.view = op.result

    def transpose(self):
        order = self.random.sample(range(len(self.shape)), len(self.shape))
        self.view = memref.Transpose(self.view, order).result
        self.shape, self.strides = ([old[at] for at in order] for old in (self.shape, self.strides))

    def expand(self):
        groups, shape, strides, given = [], [], [], []
        for size, stride, typed in zip(self.shape, self.strides, self.view.type.shape, strict=True):
            inner = self.random.choice([n for n in (1, 2, 3, 4) if size % n == 0])
            parts = [size // inner, inner] if len(self.shape) + len(shape) < 6 else [size]
            groups.append(range(len(shape), len(shape) + len(parts)))
            shape += parts
            strides += [stride * step for step in _row_major(parts)]
            given += parts if typed else [self.value(parts[0]), *self.mixed(parts[1:])]
        op = memref.ExpandShape(self.view, groups, given)
        if self.random.random() < 0.2:  # The output shape may say more than the type does.
            op.dynamic_output_shape, op.static_output_shape = [], shape
        self.view, self.shape, self.strides = op.result, shape, strides

    def collapse(self):
        groups = []
        for at, (size, stride) in enumerate(zip(self.shape, self.strides, strict=True)):
            if at and self.strides[at - 1] == size * stride and self.random.random() < 0.7:
                groups[-1].append(at)
            else:
                groups.append([at])
        self.view = memref.CollapseShape(self.view, groups).result
        self.shape = [math.prod(self.shape[at] for at in group) for group in groups]
        self.strides = [self.strides[group[-1]] for group in groups]

    def reinterpret(self):
        self.shape = [self.random.randint(1, 3) for _ in range(self.random.randint(0, 3))]
        self.strides, self.offset = _row_major(self.shape), self.random.choice([0, 0, 5])
        given = [self.mixed(numbers) for numbers in ([self.offset], self.shape, self.strides)]
        (offset,), shape, strides = (
            self.vague([n if isinstance(n, int) else None for n in numbers]) for numbers in given
        )
        type = MemRefType(shape, i64, StridedLayoutAttr(strides, offset))
        self.view = memref.ReinterpretCast(self.view, *given[0], *given[1:], type).result

    def extend(self):
        steps = [self.cast, self.subview, self.transpose, self.expand, self.collapse] * 2
        step = self.random.choice([*steps, self.reinterpret])
        for _ in range(self.random.choice([1, 1, 2])):
            step()

    def observations(self):
        sizes = [memref.Dim(self.view, position) for position in range(len(self.shape))]
        places = [[self.random.randrange(size) for size in self.shape] for _ in range(3)]
        expected = [self.offset + sum(map(int.__mul__, at, self.strides)) for at in places]
        return [*sizes, *(memref.Load(self.view, at) for at in places)], (*self.shape, *expected)


def random_views(seeds):
    """A module with `@f<seed>(index)` for each seed, and what each must return when given 0."""
    module, answers = builtin.Module(), {}
    with InsertionPoint(module.body):
        memref.Global("table", _TABLE, list(range(CELLS)))
        functions = [func.Func(f"f{seed}", [index]) for seed in seeds]
    for seed, function in zip(seeds, functions, strict=True):
        with InsertionPoint(function.entry_block):
            chain = _Chain(seed, function.arguments[0])
            for _ in range(chain.random.randint(1, 5)):
                chain.extend()
            values, answers[function.sym_name] = chain.observations()
            func.Return(values)
        function.function_type = FunctionType([index], [value.result.type for value in values])
    return module, answers
