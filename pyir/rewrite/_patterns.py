"""Rewrite patterns, and what op definitions tell the greedy driver."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import wraps
from types import FunctionType, MethodType
from typing import Any, TypeVar, overload

from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Operation, Value
from pyir._storage._interned import Attribute, Type
from pyir._storage._opinfo import OpInfo
from pyir.errors import DefinitionError
from pyir.ir._dialect import Dialect, load_standard_dialects, loaded_dialects
from pyir.ir._schema import Schema
from pyir.ir.ops import Op, _definition_checks
from pyir.rewrite._matching import FunctionRule, Rule
from pyir.rewrite.guards import Guard, _checked_guard, _checked_kinds, _OpKind
from pyir.text._unknown_ops import name_objection

_Function = Callable[..., object]
_Folder = TypeVar("_Folder", bound=_Function)
_Materializer = TypeVar(
    "_Materializer", bound=Callable[[Attribute, Type], Operation | Value | None]
)

_canonicalizations: dict[object, RewritePattern] = {}


def _annotated_root(function: Any, position: int, scope: Mapping[str, Any]) -> Any:
    """What a parameter is annotated with, or None."""
    position += hasattr(function, "__self__")
    function = getattr(function, "__wrapped__", function)
    code = getattr(function, "__code__", None)
    if code is None or code.co_argcount <= position:
        return None
    annotation = function.__annotations__.get(code.co_varnames[position])
    if not isinstance(annotation, str):
        return annotation
    for names in (scope, function.__globals__):
        if annotation in names:
            return names[annotation]
    try:
        return eval(annotation, function.__globals__, scope)
    except (NameError, AttributeError, TypeError, SyntaxError) as error:
        raise DefinitionError(
            f"pattern '{function.__qualname__}': the annotation of its op cannot be evaluated: "
            f"{error}"
        ) from None


def _takes_rewriter(function: Any) -> bool:
    """False if the function can do with the op alone, and has no parameter named `rewriter`."""
    bound, is_wrapped = hasattr(function, "__self__"), hasattr(function, "__wrapped__")
    function = getattr(function, "__wrapped__", function)
    code = getattr(function, "__code__", None)
    if code is None:
        return True
    required = code.co_argcount - len(function.__defaults__ or ()) - bound
    if required > 2 and not is_wrapped:
        raise DefinitionError(f"pattern '{function.__name__}' must take (op) or (op, rewriter)")
    return bool(required != 1 or "rewriter" in code.co_varnames[: code.co_argcount])


def _guarded_method(method: _Function) -> _Function:
    @wraps(method)
    def guarded(self: RewritePattern, op: Any, *arguments: Any, **keywords: Any) -> object:
        # An overriding method has passed the guard, and may have edited the op since.
        is_outermost = type(self).match_and_rewrite is guarded
        if is_outermost and not self._admits(op):
            return None
        return method(self, op, *arguments, **keywords)

    guarded._unguarded = method  # type: ignore[attr-defined]
    return guarded


def _without_guard(function: Any) -> Any:
    """The driver tests guards itself. A user's decorator copies `_unguarded`, and must be kept."""
    inner = getattr(function, "_unguarded", None)
    return inner if inner is not None and function.__wrapped__ is inner else function


class RewritePattern:
    """A pattern as a class, for one that has options or state. Override `match_and_rewrite`.

    `root` says which ops it is tried on: an op class, an op's name, a trait, an interface, or
    several of these. By default it is the annotation of `op`. Patterns with a higher `benefit` are
    tried first. However a pattern is called, it does nothing unless the guard `when` holds.
    """

    root: Any = None
    benefit: int = 1
    when: Guard | None = None
    _annotated_root: Any = None

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        method = vars(cls).get("match_and_rewrite")
        if cls.root is None and method is not None:
            cls._annotated_root = _annotated_root(method, 1, sys._getframe(1).f_locals)
        if isinstance(method, FunctionType):
            cls.match_and_rewrite = _guarded_method(method)  # type: ignore[method-assign]

    def __repr__(self) -> str:
        return f"<pattern {self.name}>"

    @property
    def name(self) -> str:
        """What errors and reports call the pattern."""
        return type(self).__name__

    def match_and_rewrite(self, op: Any, rewriter: Rewriter) -> object:
        """Return what replaces `op`, or edit the IR, or do neither if `op` does not match."""
        raise NotImplementedError(f"{self.name} must override match_and_rewrite")

    def _roots(self) -> tuple[_OpKind, ...]:
        """The classes and names in `root`, once the pattern's settings have been checked."""
        root = self._annotated_root if self.root is None else self.root
        try:
            if root is None:
                raise DefinitionError("annotate its op with an op class, or give it a root")
            if not isinstance(self.benefit, int):
                raise DefinitionError(f"its benefit must be an int, not {self.benefit!r}")
            roots = _checked_kinds(tuple(root) if isinstance(root, list) else root)
            for kind in roots:
                if isinstance(kind, str) and (objection := name_objection(kind)):
                    raise DefinitionError(objection)
            for kind in roots if self.when is not None else ():
                guard = _checked_guard(self.when)
                if (definition := getattr(kind, "_definition", None)) is not None:
                    guard._check_fields(definition[0].name, definition[1].by_name)
        except DefinitionError as error:
            raise DefinitionError(f"pattern '{self.name}': {error}") from None
        return roots

    def _admits(self, op: object) -> bool:
        return self.when is None or not isinstance(op, Operation) or self.when.holds(op)

    def _rule(self, info: OpInfo) -> Rule | None:
        """What the driver tries on one of the kinds of op that `root` covers."""
        method = self.match_and_rewrite
        if isinstance(method, MethodType):
            method = MethodType(_without_guard(method.__func__), method.__self__)
        return FunctionRule(f"pattern '{self.name}'", self.when, method, True, False)


class _FunctionPattern(RewritePattern):
    def __init__(self, function: _Function, root: Any, benefit: int, when: Guard | None) -> None:
        self._function, self.root, self.benefit, self.when = function, root, benefit, when
        self.__doc__, self.__module__ = function.__doc__, function.__module__
        self._takes_rewriter = _takes_rewriter(function)
        self._checked: tuple[object, tuple[_OpKind, ...]] | None = None
        self._roots()

    @property
    def name(self) -> str:
        return getattr(self._function, "__name__", type(self._function).__name__)

    def __reduce__(self) -> str:
        # Pickled by name, like the function whose place it has taken.
        return getattr(self._function, "__qualname__", self.name)

    def __call__(self, *arguments: Any) -> object:
        return None if arguments and not self._admits(arguments[0]) else self._function(*arguments)

    def match_and_rewrite(self, op, rewriter):  # type: ignore[no-untyped-def]
        return self._function(op, rewriter) if self._takes_rewriter else self._function(op)

    def _roots(self) -> tuple[_OpKind, ...]:
        settings = self.root, self.benefit, self.when
        if self._checked is None or self._checked[0] != settings or isinstance(self.root, list):
            self._checked = settings, super()._roots()
        return self._checked[1]

    def _rule(self, info: OpInfo) -> Rule | None:
        description = f"pattern '{self.name}'"
        return FunctionRule(description, self.when, self._function, self._takes_rewriter, False)


def _lasting_name(kind: Any) -> str:
    if isinstance(kind, type):
        return str(vars(kind).get("op_name", kind.__name__))
    return kind if isinstance(kind, str) else getattr(kind, "_name", type(kind).__name__)


def _as_pattern(
    source: object, root: Any, benefit: int, when: Guard | None, scope: Mapping[str, Any]
) -> RewritePattern:
    if isinstance(source, RewritePattern):
        if root is not None or benefit != 1 or when is not None:
            raise DefinitionError(f"{source!r} has its own root, benefit and guard")
        return source
    if isinstance(source, type) or not callable(source):
        raise DefinitionError(
            f"expected a function or an instance of RewritePattern, not {source!r}; "
            "a root is given as root=..."
        )
    if root is None:
        root = _annotated_root(source, 0, scope)
    return _FunctionPattern(source, root, benefit, when)


@overload
def pattern(function: _Function, /) -> RewritePattern: ...
@overload
def pattern(
    *, root: Any = None, benefit: int = 1, when: Guard | None = None
) -> Callable[[_Function], RewritePattern]: ...
def pattern(
    function: _Function | None = None,
    /,
    *,
    root: Any = None,
    benefit: int = 1,
    when: Guard | None = None,
) -> Any:
    """Make a pattern of a function of `(op)` or `(op, rewriter)`. See `RewritePattern`."""
    scope = sys._getframe(1).f_locals

    def decorate(function: _Function) -> RewritePattern:
        return _as_pattern(function, root, benefit, when, scope)

    return decorate if function is None else decorate(function)


@overload
def canonicalization(function: _Function | RewritePattern, /) -> RewritePattern: ...
@overload
def canonicalization(
    *, root: Any = None, benefit: int = 1, when: Guard | None = None
) -> Callable[[_Function], RewritePattern]: ...
def canonicalization(
    function: _Function | RewritePattern | None = None,
    /,
    *,
    root: Any = None,
    benefit: int = 1,
    when: Guard | None = None,
) -> Any:
    """Like `pattern`, and every `Canonicalize` applies it from now on.

    It replaces an earlier one with the same module, name and root, as when a cell is run again.
    """
    scope = sys._getframe(1).f_locals

    def decorate(function: _Function | RewritePattern) -> RewritePattern:
        made = _as_pattern(function, root, benefit, when, scope)
        roots = tuple(map(_lasting_name, made._roots()))
        _canonicalizations[made.__module__, made.name, roots] = made
        return made

    return decorate if function is None else decorate(function)


def canonicalization_patterns() -> list[RewritePattern]:
    """The patterns of the dialects, and then those that `canonicalization` has registered."""
    load_standard_dialects()
    return _patterns_in_use()


def _patterns_in_use() -> list[RewritePattern]:
    """No op of a dialect can exist before that is loaded, so its patterns can wait as well."""
    # These hold for every dialect, as they ask only about traits. Importing pyir needs none.
    from pyir.rewrite._decided_branches import DECIDED_BRANCHES
    from pyir.rewrite._jumps import JUMPS
    from pyir.rewrite.rules._canonical import CANONICAL

    of_dialects = [each for dialect in loaded_dialects() for each in dialect.patterns]
    return [
        *dict.fromkeys([*DECIDED_BRANCHES, *JUMPS, *CANONICAL, *of_dialects]),
        *_canonicalizations.values(),
    ]


def folder(*, when: Guard) -> Callable[[_Folder], _Folder]:
    """Decorate an op class's `fold`, so that it is called only if a guard holds."""

    def decorate(fold: _Folder) -> _Folder:
        guard = _checked_guard(when)

        @wraps(fold)
        def guarded(op: Operation) -> object:
            return fold(op) if guard.holds(op) else None

        vars(guarded).update(_guard=guard, _unguarded=fold)
        return guarded  # type: ignore[return-value]

    return decorate


def constant_materializer(dialect: str) -> Callable[[_Materializer], _Materializer]:
    """Decorate the function that builds a constant when an op of `dialect` folds to one.

    It takes the attribute and the type, and returns the op it built, or None to give up the fold.
    """
    if not isinstance(dialect, str):
        raise DefinitionError("constant_materializer needs the name of a dialect")

    def decorate(function: _Materializer) -> _Materializer:
        (Dialect.find(dialect) or Dialect(dialect)).constant = function
        return function

    return decorate


def _check_folder(cls: type[Op], schema: Schema) -> None:
    fold = getattr(cls, "fold", None)
    if fold is not None and not callable(fold):
        raise DefinitionError("'fold' must be a method")
    if (guard := getattr(fold, "_guard", None)) is not None:
        guard._check_fields(schema.op_name, schema.by_name)


_definition_checks.append(_check_folder)
