"""Lower everything that pyir has a lowering for to the llvm dialect.

Algorithm:  three conversions. Users' and dialects' lowerings come first, and see only the users'
            rules for types. Then structured control flow becomes branches. Then all other ops and
            all types become LLVM's, and the casts that the first step left dissolve.
Invariant:  an op with no lowering stays, with casts around it, unless the pass is `full`.
Complexity: linear. Python runs once for each distinct kind of the frequent ops.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from pyir._rewriter._pass import Pass, whole_rewrites
from pyir.errors import DefinitionError
from pyir.ir import Operation, Region
from pyir.ir._dialect import loaded_dialects
from pyir.native import (
    _control_flow,
    _lower_complex,
    _lower_functions,
    _lower_memory,
    _lower_scalars,
    _lower_vectors,
    _lower_views,
)
from pyir.native._context import Context
from pyir.native._types import LLVMTypes
from pyir.rewrite import (
    ConversionPattern,
    ConversionRewriter,
    ConversionTarget,
    RewritePattern,
    Rewriter,
    TypeConverter,
)
from pyir.rewrite._conversion import Conversion
from pyir.rewrite._conversion_rules import _type_rule

_Pattern = TypeVar("_Pattern", bound=ConversionPattern | RewritePattern)
_Rule = TypeVar("_Rule", bound=Callable[[Any], object])

# By module and name, so that running a cell again replaces what it registered.
_patterns: dict[object, ConversionPattern | RewritePattern] = {}
_type_rules: dict[object, tuple[Any, Callable[[Any], object]]] = {}


def lowering(pattern: _Pattern, /) -> _Pattern:
    """Have `ConvertToLLVM` and the JIT apply a pattern from now on, before their own.

    Put it above `@pattern` or `@conversion`. What the pattern builds is lowered in turn.
    """
    if not isinstance(pattern, ConversionPattern | RewritePattern):
        raise DefinitionError("@lowering goes above @pattern or @conversion")
    roots = tuple(getattr(kind, "op_name", kind) for kind in pattern._roots())
    _patterns[pattern.__module__, pattern.name, roots] = pattern
    return pattern


def type_lowering(rule: _Rule, /) -> _Rule:
    """Have `ConvertToLLVM` and the JIT apply a rule for types from now on.

    It is a function as for `TypeConverter.rule`. The types that it gives are lowered in turn.
    """
    entry = _type_rule(rule, sys._getframe(1).f_locals)
    names = tuple(kind.__qualname__ for kind in entry[0])
    _type_rules[rule.__module__, getattr(rule, "__qualname__", rule), names] = entry
    return rule


def own_types() -> TypeConverter:
    types = TypeConverter()
    types._rules += _type_rules.values()
    return types


def _lowerings() -> list[Any]:
    """A user's come first, the latest before the others."""
    of_dialects = [each for dialect in loaded_dialects() for each in dialect.lowerings]
    return [*reversed(_patterns.values()), *of_dialects]


class Lowering:
    """One run, in two parts, between which only the core dialects should be left."""

    def __init__(self, rewriter: Rewriter, regions: Sequence[Region]) -> None:
        self._regions, self._listener = regions, rewriter.listener
        self._context, self._own = Context(rewriter.listener), own_types()
        self.types = LLVMTypes(regions[0].parent_op, self._own)
        self._reasons: dict[Operation, str] = {}
        self.count = 0

    def _run(
        self, patterns: Sequence[Any], *, is_own: bool, last_first: bool = False
    ) -> Conversion:
        rewriter = ConversionRewriter(self._listener) if is_own else self._context
        types = self._own if is_own else self.types
        target = ConversionTarget(legal=["llvm", "builtin.module"])
        conversion = Conversion(target, patterns, rewriter, types)
        self.count += conversion.run(self._regions, last_first=last_first)
        self._reasons = conversion.reasons = conversion.reasons | self._reasons
        return conversion

    def flatten(self) -> None:
        """Apply the users' and the dialects' lowerings, and turn regions into branches."""
        while True:
            dialects = len(loaded_dialects())
            if lowerings := _lowerings():
                self._run(lowerings, is_own=True)
            if len(loaded_dialects()) != dialects:
                continue
            is_stuck, before = any(not op.is_erased for op in self._reasons), self.count
            _lower_memory.release_stack_in_scopes(self._regions)
            splitting = _lower_functions.lower_assert, _lower_memory.lower_alloca_scope
            self._run([_control_flow, *splitting], is_own=False, last_first=True)
            # A lowering that needs to split a block may be able to now.
            if not is_stuck or self.count == before:
                return

    def finish(self, full: bool) -> None:
        modules = [
            _lower_scalars,
            _lower_functions,
            _lower_views,
            _lower_memory,
            _control_flow,
            _lower_complex,
            _lower_vectors,
        ]
        self.types.survey()
        self._run(modules, is_own=False).check(full)


class ConvertToLLVM(Pass):
    """Lower ops and types to the llvm dialect. With `full`, an op that is left is an error."""

    name = "convert-to-llvm"

    def __init__(self, *, full: bool = False) -> None:
        self.full = full

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Lower the ops in `regions`. Raises `ConversionError` if `full` and one is left."""
        if not regions:
            return False
        lowering = Lowering(rewriter, regions)
        lowering.flatten()
        rewriter.checkpoint()
        lowering.finish(self.full)
        self.counters["ops lowered"] += lowering.count
        return lowering.count > 0
