"""`@jit`: compile a Python function to native code when it is first called."""

import ast
import functools
import inspect
import textwrap
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

from minipy.dialect import LOWERINGS, OPTIMISATIONS
from minipy.program import Program
from pyir.ir import MemRefType, StridedLayoutAttr, Type, f32, f64, i32, i64
from pyir.native import JIT, lowering
from pyir.rewrite import apply_patterns_greedily

ELEMENTS = {("d", 8): f64, ("f", 4): f32, ("l", 8): i64, ("q", 8): i64, ("i", 4): i32}

for each in LOWERINGS:
    lowering(each)


def type_of(value: Any) -> Type:
    if isinstance(value, Real):
        return i64 if isinstance(value, Integral) else f64
    view = memoryview(value)
    if (element := ELEMENTS.get((view.format, view.itemsize))) is None:
        raise TypeError(f"an array of format '{view.format}' is not in the subset")
    layout = None if view.c_contiguous else StridedLayoutAttr([None] * view.ndim)
    return MemRefType([None] * view.ndim, element, layout)


def tree_of(function: Any) -> Any:
    function = inspect.unwrap(function)
    if not inspect.isfunction(function):
        return None
    lines, first = inspect.getsourcelines(function)
    return ast.increment_lineno(ast.parse(textwrap.dedent("".join(lines))), first - 1).body[0]


def jit(function: Any, checks: bool = True) -> Callable[..., Any]:
    """The function, compiled for the types of its arguments. It needs llvmlite.

    Ints have 64 bits, and wrap. Without `checks`, a wrong index can crash the process.
    """

    @functools.cache
    def find(name: str) -> Any:
        return tree_of(function if name == function.__name__ else function.__globals__.get(name))

    @functools.cache
    def compiled(*types: Type) -> JIT:
        program = Program(find, function.__code__.co_filename, checks)
        module = program.translate([(function.__name__, types)])
        apply_patterns_greedily(module, OPTIMISATIONS)
        return JIT(module)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return compiled(*map(type_of, arguments)).call(function.__name__, *arguments)

    return call
