"""Dialects as objects, and their loading at the first mention of a name."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any, TypeAlias

from pyir._storage._handles import Edge, Operation, Value
from pyir._storage._interned import Attribute, Type
from pyir._storage._opinfo import defined_ops, dialect_loaders
from pyir.errors import DefinitionError

_Built: TypeAlias = Operation | Value | None
_Patterns: TypeAlias = Iterable[Any] | Callable[[], Iterable[Any]]

# Suggestions for a misspelt name, and `canonicalization_patterns`, always cover these.
STANDARD_DIALECTS = ("arith", "builtin", "cf", "func", "memref", "scf")

DEFINED_TYPES: dict[str, type] = {}
DEFINED_ATTRIBUTES: dict[str, type] = {}

_dialects: dict[str, Dialect] = {}
_offers: dict[str, Callable[[], object]] = {}
_searches: list[Callable[[], object]] = []
_deferred_ops: dict[str, Callable[[str], object]] = {}


class Dialect:
    """What holds for all the ops, types and attributes whose names start with `name` and a dot.

    A dialect needs no such object until it has one of these to say:

    - `constant(attribute, type)` builds a constant, or returns None if it cannot. Without it,
      the dialect's `ConstantLike` op is used.
    - `undefined(type)` builds a value that stands for one that was never set.
    - `branch(edge)` builds an unconditional branch.
    - `patterns` are applied by every `Canonicalize`: patterns, rules, modules that hold them, or
      a function that returns those and is called when they are first needed.
    - `lowerings`, given in the same way, rewrite its ops into those of other dialects on the way
      to native code. They may be conversion patterns.
    - `passes(stage)` returns the passes that `-O2` runs for it at a stage: see `DialectPasses`.
    - `closed` says that all its ops are defined, so that any other name is a mistake.

    What a dialect cannot build comes from arith, ub and cf. A later object of the same name
    replaces an earlier one, and keeps the builders that it does not give itself.
    """

    def __init__(
        self,
        name: str,
        *,
        constant: Callable[[Attribute, Type], _Built] | None = None,
        undefined: Callable[[Type], _Built] | None = None,
        branch: Callable[[Edge], Operation] | None = None,
        patterns: _Patterns = (),
        lowerings: _Patterns = (),
        passes: Callable[[str], Iterable[Any]] | None = None,
        closed: bool = False,
    ) -> None:
        for builder in (constant, undefined, branch, passes):
            if builder is not None and not callable(builder):
                raise DefinitionError(f"a dialect's builders are functions, unlike {builder!r}")
        earlier = Dialect.find(_checked_dialect_name(name))
        self.name, self.closed = name, bool(closed)
        self.constant: Callable[[Attribute, Type], _Built] | None = constant
        self.undefined: Callable[[Type], _Built] | None = undefined
        self.branch: Callable[[Edge], Operation] | None = branch
        self.passes: Callable[[str], Iterable[Any]] | None = passes
        if earlier is not None:
            self.passes = passes or earlier.passes
            self.constant = constant or earlier.constant
            self.undefined = undefined or earlier.undefined
            self.branch = branch or earlier.branch
        self._pattern_source = patterns if callable(patterns) else None
        self._patterns = [] if callable(patterns) else _listed_patterns(patterns)
        self._lowerings = lowerings if callable(lowerings) else tuple(lowerings)
        _dialects[name] = self

    def __repr__(self) -> str:
        return f"<dialect {self.name}>"

    @staticmethod
    def find(name: str) -> Dialect | None:
        """The dialect of this name, loaded if need be. None if there is no such object."""
        if name not in _dialects:
            if name not in _offers and _searches:
                _searches.pop()()
            if (load := _offers.get(name)) is not None:
                load()
        return _dialects.get(name)

    @staticmethod
    def offer(name: str, load: Callable[[], object]) -> None:
        """Have `load` called when `name` is first mentioned. It must be safe to call again."""
        if not callable(load):
            raise DefinitionError(f"a dialect is loaded by a function, not by {load!r}")
        _offers[_checked_dialect_name(name)] = load
        dialect_loaders()[name] = _load_op

    def define_later(self, op_names: Iterable[str], define: Callable[[str], object]) -> None:
        """Have `define(name)` called when one of these ops is first mentioned."""
        if not callable(define):
            raise DefinitionError(f"an op is defined by a function, not by {define!r}")
        _deferred_ops.update(dict.fromkeys(op_names, define))
        dialect_loaders()[self.name] = _load_op

    @property
    def ops(self) -> dict[str, type[Operation]]:
        """The op classes, by their full names."""
        for name in self._own(_deferred_ops):
            _load_op(name)
        known = self._own(defined_ops())
        return {name: info.op_class for name, info in known.items() if info.op_class is not None}

    @property
    def types(self) -> dict[str, type[Type]]:
        """The classes of types, by their full names."""
        return self._own(DEFINED_TYPES)

    @property
    def attributes(self) -> dict[str, type[Attribute]]:
        """The classes of attributes, by their full names."""
        return self._own(DEFINED_ATTRIBUTES)

    @property
    def patterns(self) -> list[Any]:
        """The patterns and rules that `Canonicalize` takes from this dialect."""
        if self._pattern_source is not None:
            self._patterns = _listed_patterns(self._pattern_source())
            self._pattern_source = None
        return self._patterns.copy()

    @property
    def lowerings(self) -> list[Any]:
        """The patterns, and modules of patterns, that lower this dialect."""
        return list(self._lowerings() if callable(self._lowerings) else self._lowerings)

    def _own(self, table: dict[str, Any]) -> dict[str, Any]:
        return {name: table[name] for name in sorted(table) if name.partition(".")[0] == self.name}


def _checked_dialect_name(name: object) -> str:
    if not isinstance(name, str) or not name or "." in name:
        raise DefinitionError(f"a dialect's name is one word, such as 'toy', unlike {name!r}")
    return name


def _is_pattern(candidate: object) -> bool:
    return hasattr(candidate, "match_and_rewrite") and not isinstance(candidate, type)


def _listed_patterns(sources: Iterable[Any]) -> list[Any]:
    found: list[Any] = []
    for source in sources:
        if isinstance(source, ModuleType):
            found += filter(_is_pattern, vars(source).values())
        elif _is_pattern(source):
            found.append(source)
        else:
            raise DefinitionError(f"expected a pattern, a rule or a module, not {source!r}")
    return list(dict.fromkeys(found))


def is_deferred(name: str) -> bool:
    """Whether an op of this name will be defined when it is first mentioned."""
    return name in _deferred_ops


def _load_op(name: str) -> None:
    Dialect.find(name.partition(".")[0])
    if (define := _deferred_ops.pop(name, None)) is not None:
        try:
            define(name)
        except BaseException:
            _deferred_ops[name] = define
            raise


def on_unknown_dialect(search: Callable[[], object]) -> None:
    """Have `search` called once, to make more offers, when a dialect that has none is mentioned."""
    _searches[:] = [search]
    dialect_loaders()[""] = _load_op


def loaded_dialects() -> list[Dialect]:
    """In the order of their names, so that nothing depends on which was mentioned first."""
    return [_dialects[name] for name in sorted(_dialects)]


def load_standard_dialects() -> None:
    for name in STANDARD_DIALECTS:
        Dialect.find(name)


def _builders(near: Operation, kind: str, fallback: str) -> Iterable[Any]:
    """Those of the dialects of `near`, of the op around it and of the fallback, in that order."""
    parent = near.parent_op
    for name in (near.name, *([] if parent is None else [parent.name]), fallback):
        if (build := getattr(Dialect.find(name.partition(".")[0]), kind, None)) is not None:
            yield build


def build_undefined(near: Operation, type: Type) -> Value:
    """Build, at the insertion point, the undefined value that suits the code around `near`."""
    for build in _builders(near, "undefined", "ub"):
        if (built := build(type)) is not None:
            return built.result if isinstance(built, Operation) else built
    raise DefinitionError(f"no dialect can build an undefined {type}")


def build_branch(near: Operation, edge: Edge) -> Operation:
    """Build, at the insertion point, the unconditional branch that suits the code around `near`."""
    return next(iter(_builders(near, "branch", "cf")))(edge)  # type: ignore[no-any-return]
