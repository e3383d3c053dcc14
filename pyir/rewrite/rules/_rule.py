"""Rules as patterns for the driver."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

from pyir._rewriter._rewriter import Rewriter
from pyir._storage._opinfo import OpInfo, TableSlot
from pyir.errors import DefinitionError
from pyir.rewrite._driver import apply_patterns_once
from pyir.rewrite._patterns import RewritePattern
from pyir.rewrite.rules._compiler import Compiled
from pyir.rewrite.rules._engine import Program, RuleGroup
from pyir.rewrite.rules._terms import Kind, Term, as_term
from pyir.scalars import Computes, Scalar

_CONSTANT_BIT, _REPEAT_BIT, _LAST_SCALAR = 1 << 63, 1 << 61, 62
_SCALAR_TABLE = int(TableSlot.SCALAR_TABLE)
_LITERAL_BITS = {0: 1 << 58, 1: 1 << 59, -1: 1 << 60}
_SUMS = {Scalar.ADD.value, Scalar.SUB.value}


def _signature(term: Term) -> int:
    if term._kind is Kind.INTEGER:
        return _CONSTANT_BIT | _LITERAL_BITS.get(term._detail, 0)
    if term._is_fixed:
        return _CONSTANT_BIT
    return 1 << min(term._detail._value_, _LAST_SCALAR) if term._kind is Kind.OPERATION else 0


def stated_scalar(info: OpInfo) -> int | None:
    table = info.tables[_SCALAR_TABLE]
    return None if table is None else int(table.scalar)


class Rule(RewritePattern):
    """What `rule` returns: a pattern that is matched and applied in compiled code."""

    def __init__(
        self, pattern: Term, replacement: Term | float, when: Term | None = None, name: str = ""
    ) -> None:
        self._terms, self._name = (as_term(pattern), as_term(replacement), when), name
        self.root = pattern._detail if self._terms[0]._kind is Kind.USER_OP else Computes

    def __getstate__(self) -> dict[str, object]:
        return {key: value for key, value in vars(self).items() if key != "_compiled"}

    @property
    def name(self) -> str:
        """The name that it was given, or else the rule written out."""
        return self._name or f"{self._terms[0]} -> {self._terms[1]}"

    @cached_property
    def _compiled(self) -> tuple[Compiled, Program]:
        try:
            compiled = Compiled(*self._terms)
        except RecursionError:
            raise DefinitionError("the terms of a rule are nested too deeply") from None
        except DefinitionError as error:
            raise DefinitionError(f"rule '{self.name}': {error}") from None
        return compiled, Program(compiled)

    @property
    def _signatures(self) -> tuple[int, int, int]:
        """The root's scalar, and what `signature_of` in the engine must find at depths 1 and 2."""
        root, near, far = self._terms[0], 0, 0
        varying = [id(operand) for operand in root._operands if not operand._is_fixed]
        if len(set(varying)) < len(varying):
            near = _REPEAT_BIT
        for operand in root._operands:
            near |= (bit := _signature(operand))
            for inner in operand._operands if bit and not operand._is_fixed else ():
                far |= _signature(inner) | _REPEAT_BIT * (id(inner) in varying)
        return root._detail._value_ if root._kind is Kind.OPERATION else -1, near, far

    def match_and_rewrite(self, op: Any, rewriter: Rewriter) -> bool:
        """Apply the rule to `op`, and return whether it did anything."""
        return apply_patterns_once(op, [self], listener=rewriter.listener)

    def _rule(self, info: OpInfo) -> RuleGroup | None:
        if self.root is Computes and stated_scalar(info) != self._terms[0]._detail._value_:
            return None
        return RuleGroup(f"rule '{self.name}'", (self,), False)


def rule(
    pattern: Term,
    replacement: Term | float,
    *,
    when: Term | None = None,
    name: str = "",
    benefit: int = 1,
) -> Rule:
    """Say that what matches `pattern` becomes `replacement`, if the condition `when` holds.

    New ops come from the dialect of the op that is replaced, and have no flags but those asked
    for. If the dialect lacks one of them, the rule does not apply.
    """
    if not isinstance(name, str):
        raise DefinitionError(f"a rule's name is a str, not {name!r}")
    made = Rule(pattern, replacement, when, name)
    made.benefit, made.__module__ = benefit, sys._getframe(1).f_globals.get("__name__", "")
    made._compiled  # noqa: B018  (mistakes are reported where the rule is written)
    made._roots()
    return made


class RuleSet(RewritePattern):
    """Shipped rules under one name. They are written down, and compiled, when first needed."""

    root = Computes

    def __init__(self, source: Callable[[], Iterable[Rule]]) -> None:
        self._source, self.__doc__, self.__module__ = source, source.__doc__, source.__module__
        self._groups: dict[object, RuleGroup] = {}

    def __reduce__(self) -> str:
        return self.name

    @property
    def name(self) -> str:
        return self._source.__name__

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(self._source())

    @cached_property
    def _roots_used(self) -> set[int]:
        return {each._terms[0]._detail._value_ for each in self.rules}

    def match_and_rewrite(self, op: Any, rewriter: Rewriter) -> bool:
        return apply_patterns_once(op, [self], listener=rewriter.listener)

    def _rule(self, info: OpInfo, description: str = "") -> RuleGroup | None:
        if (scalar := stated_scalar(info)) not in self._roots_used:
            return None
        key = scalar, description or f"pattern '{self.name}'"
        if key not in self._groups:
            # A chain may alternate between sums and differences, so each waits for both.
            scalars = _SUMS if scalar in _SUMS else {scalar}
            rules = tuple(each for each in self.rules if each._terms[0]._detail._value_ in scalars)
            self._groups[key] = RuleGroup(key[1], rules, True)
        return self._groups[key]
