"""What a user tells a dialect conversion: the target, the types and the patterns."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from types import UnionType
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar, Union, get_args, get_origin, overload

from pyir._storage._handles import Edge, Operation, Value
from pyir._storage._interned import Type
from pyir._storage._opinfo import GroupKind, op_info
from pyir.errors import DefinitionError, IRError
from pyir.ir import FunctionLike, FunctionType, Trait
from pyir.ir._schema import FieldKind
from pyir.rewrite._patterns import _annotated_root

if TYPE_CHECKING:
    from pyir.rewrite._conversion import ConversionRewriter

_Kind: TypeAlias = str | type[Operation] | Trait | type[Trait]
_Verdict: TypeAlias = bool | Callable[[Any], bool | None] | None
_Rule = TypeVar("_Rule", bound=Callable[[Any], object])
_Materializer: TypeAlias = Callable[[Sequence[Value], Sequence[Type]], object]
_DEEPEST_TYPE = 100  # rules call `convert` for the types inside


class CannotConvert(IRError):
    """Raise this from a pattern or a type rule, with the reason why it does not apply."""


def _kinds(kinds: object) -> tuple[_Kind, ...]:
    if get_origin(kinds) in (Union, UnionType):
        kinds = get_args(kinds)
    is_list = isinstance(kinds, Iterable) and not isinstance(kinds, str)
    listed: tuple[Any, ...] = tuple(kinds) if is_list else (kinds,)  # type: ignore[arg-type]
    for kind in listed:
        is_class = isinstance(kind, type) and issubclass(kind, Operation | Trait)
        if not is_class and not isinstance(kind, str | Trait):
            raise DefinitionError(
                f"expected an op class, a trait, or the name of an op or a dialect, not {kind!r}"
            )
    return listed


def _closeness(kind: _Kind, op: Operation) -> int:
    """0 if `op` is not of this kind, and otherwise more the fewer ops the kind covers."""
    if isinstance(kind, str):
        return 4 if kind == op.name else 2 * (kind == op.name.partition(".")[0])
    if isinstance(kind, type) and issubclass(kind, Operation):
        if getattr(kind, "op_name", None) == op.name:
            return 4
        return 0 if not isinstance(op, kind) else 1 if kind is Operation else 3
    return 3 * op.has_trait(kind)


class TypeConverter:
    """Says what each type becomes: no type, one or several. A type with no rule stays as it is.

    `TypeConverter({index: i64})` starts with fixed answers. A function type with no rule of its
    own has its inputs and results converted.
    """

    def __init__(self, fixed: Mapping[Type, Type | Iterable[Type]] | None = None) -> None:
        self._rules: list[tuple[Any, Callable[[Any], object]]] = []
        self._materializers: list[_Materializer] = []
        self._known: dict[Type, tuple[Type, ...]] = {}
        self._nesting = 0
        if fixed:
            self._rules.append((Type, {old: _types(new) for old, new in fixed.items()}.get))

    def rule(self, function: _Rule) -> _Rule:
        """Add a function of a type, whose annotation says which class of types it is for.

        It returns a type or a list of types, or None to leave the answer to the earlier rules.
        """
        self._rules.append(_type_rule(function, sys._getframe(1).f_locals))
        self._known.clear()
        return function

    def materializer(self, function: _Materializer) -> _Materializer:
        """Add a function of `(values, types)` that builds real ops in place of a cast that is left.

        It returns values of those types, or None to leave the cast to the earlier functions.
        """
        if not callable(function):
            raise DefinitionError(f"a materializer is a function, unlike {function!r}")
        self._materializers.append(function)
        return function

    def convert(self, type: Type) -> tuple[Type, ...]:
        """The types that `type` becomes. Raises `CannotConvert` if a rule does."""
        known = self._known.get(type)
        if known is None:
            if not isinstance(type, Type):
                raise TypeError(f"expected a type, not {type!r}")
            if self._nesting > _DEEPEST_TYPE:
                raise CannotConvert(f"a type is nested more than {_DEEPEST_TYPE} levels deep")
            self._nesting += 1
            try:
                known = self._known[type] = self._apply_rules(type)
            finally:
                self._nesting -= 1
        return known

    def convert_all(self, types: Iterable[Type]) -> tuple[Type, ...]:
        """What these types become, in one flat tuple."""
        return tuple([new for old in types for new in self.convert(old)])

    def is_legal(self, subject: Type | Operation) -> bool:
        """Whether a type stays as it is, or all those of an op do.

        An op's types are those of its operands, results, block arguments and signature.
        """
        types = _types_in(subject) if isinstance(subject, Operation) else (subject,)
        try:
            return all(self.convert(type) == (type,) for type in types)
        except CannotConvert:
            return False

    def _apply_rules(self, type: Type) -> tuple[Type, ...]:
        for kind, function in reversed(self._rules):
            if isinstance(type, kind) and (answer := function(type)) is not None:
                return _types(answer)
        if isinstance(type, FunctionType):
            return (FunctionType(self.convert_all(type.inputs), self.convert_all(type.results)),)
        return (type,)


def _type_rule(function: Any, scope: Mapping[str, Any]) -> tuple[Any, Callable[[Any], object]]:
    if not callable(function) or isinstance(function, type):
        raise DefinitionError(f"a type rule is a function, unlike {function!r}")
    kind = _annotated_root(function, 0, scope) or Type
    classes = get_args(kind) or (kind,)
    if not all(isinstance(each, type) and issubclass(each, Type) for each in classes):
        raise DefinitionError(f"a type rule is annotated with a class of types, unlike {kind!r}")
    return classes, function


def _types(answer: object) -> tuple[Type, ...]:
    types = tuple(answer) if isinstance(answer, Iterable) else (answer,)
    if not all(isinstance(each, Type) for each in types):
        raise TypeError(f"a type converts to a type or a list of types, not to {answer!r}")
    return types


def _types_in(op: Operation) -> Iterator[Type]:
    yield from (value.type for value in (*op.operands, *op.results))
    for region in op.regions:
        yield from (value.type for block in region.blocks for value in block.arguments)
    if (function := FunctionLike.of(op)) and (signature := function.signature(op)):
        yield from (*signature.inputs, *signature.results)


class ConversionTarget:
    """Says which ops may be there after a conversion.

    Ops are given as classes, traits, or names of ops or of dialects. What is said of an op counts
    before what is said of a trait, and that before its dialect; among equals the latest counts.
    With `types`, an op is also illegal if that converter would change one of its types.
    """

    def __init__(
        self,
        legal: _Kind | Iterable[_Kind] = (),
        illegal: _Kind | Iterable[_Kind] = (),
        *,
        types: TypeConverter | None = None,
    ) -> None:
        if not isinstance(types, TypeConverter | None):
            raise TypeError(f"expected a TypeConverter, not {type(types).__name__}")
        self.types = types
        self._entries: list[tuple[_Kind, _Verdict]] = []
        self.add_legal(legal)
        self.add_illegal(illegal)

    def add_legal(
        self, ops: _Kind | Iterable[_Kind], when: Callable[[Any], object] | None = None
    ) -> None:
        """Allow these ops. With `when`, allow those that it accepts and forbid the others."""
        if when is not None and not callable(when):
            raise DefinitionError(f"`when` is a function of an op, unlike {when!r}")
        verdict: _Verdict = True if when is None else lambda op: bool(when(op))
        self._entries += [(kind, verdict) for kind in _kinds(ops)]

    def add_illegal(self, ops: _Kind | Iterable[_Kind]) -> None:
        """Forbid these ops."""
        self._entries += [(kind, False) for kind in _kinds(ops)]

    def _verdict_on_kind(self, op: Operation) -> _Verdict:
        """What holds for all the ops that have the name of `op`."""
        verdict: _Verdict = None
        best = 1
        for kind, said in self._entries:
            if (closeness := _closeness(kind, op)) >= best:
                verdict, best = said, closeness
        types = self.types
        if types is None or verdict is False or op.name == "builtin.unrealized_conversion_cast":
            return verdict
        return lambda op: types.is_legal(op) and (verdict(op) if callable(verdict) else verdict)


class Operands:
    """An op's operands after type conversion, by the name of a field or by position.

    An operand that has become one value is that value, and any other is a tuple of values.
    """

    __slots__ = ("_by_value", "_op", "groups")

    def __init__(self, op: Operation, groups: Sequence[tuple[Value, ...]]) -> None:
        self._op = op
        self._by_value: dict[Value, tuple[Value, ...]] | None = None
        self.groups = groups
        """A tuple of values for each operand, whatever their number."""

    def __len__(self) -> int:
        return len(self.groups)

    def __getitem__(self, which: int | str) -> Any:
        if not isinstance(which, str):
            group = self.groups[which]
            return group[0] if len(group) == 1 else group
        schema = op_info(self._op.name).schema
        field = None if schema is None else schema.by_name.get(which)
        if field is None or field.kind != FieldKind.OPERAND:
            raise KeyError(f"'{self._op.name}' has no operand '{which}'")
        found = tuple([self[position] for position in field.positions(self._op)])
        return found if field.arity == GroupKind.VARIADIC else found[0] if found else None

    def __getattr__(self, name: str) -> Any:
        if name in Operands.__slots__:  # not set yet, as while it is being copied
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as error:
            raise AttributeError(*error.args) from None

    @property
    def flat(self) -> list[Value]:
        """All the converted values, in order."""
        return [value for group in self.groups for value in group]

    @property
    def edges(self) -> list[Edge]:
        """The op's edges with converted operands, to give to the constructor of a branch."""
        return [Edge(edge.target, self.of(edge.operands)) for edge in self._op.edges]

    def of(self, values: Iterable[Value]) -> list[Value]:
        """What some of the op's operands have become, in one flat list."""
        if self._by_value is None:
            self._by_value = dict(zip(self._op.operands, self.groups, strict=True))
        return [new for old in values for new in self._by_value[old]]


class ConversionPattern:
    """A pattern that gets its operands converted. Override `convert`.

    `root` is as for `RewritePattern`, and may also hold traits and names of dialects. A `uniform`
    pattern promises that what it builds depends only on the op's name, properties, attributes and
    types. It is then called once for all ops that agree in these, and compiled code does the rest.
    """

    root: Any = None
    benefit: int = 1
    uniform: bool = False
    _annotated_root: Any = None

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if cls.root is None and (method := vars(cls).get("convert")) is not None:
            cls._annotated_root = _annotated_root(method, 1, sys._getframe(1).f_locals)

    def __repr__(self) -> str:
        return f"<conversion {self.name}>"

    @property
    def name(self) -> str:
        """What errors call the pattern."""
        return type(self).__name__

    def convert(self, op: Any, operands: Operands, rewriter: ConversionRewriter) -> object:
        """Return what replaces `op`, or edit it, or raise `CannotConvert` to say why not."""
        raise NotImplementedError(f"{self.name} must override convert")

    def _roots(self) -> tuple[_Kind, ...]:
        root = self._annotated_root if self.root is None else self.root
        if root is None:
            raise DefinitionError(
                f"pattern '{self.name}': annotate its op with an op class, or give it a root"
            )
        if not isinstance(self.benefit, int):
            raise DefinitionError(f"pattern '{self.name}': its benefit must be an int")
        return _kinds(root)


class _FunctionConversion(ConversionPattern):
    def __init__(self, function: Callable[..., object], root: Any, benefit: int, uniform: bool):
        self._function, self.root, self.benefit, self.uniform = function, root, benefit, uniform
        self.__doc__, self.__module__ = function.__doc__, function.__module__
        code = getattr(function, "__code__", None)
        is_bound = hasattr(function, "__self__")
        self._count = 3 if code is None else code.co_argcount - is_bound
        if self._count < 2:
            raise DefinitionError(
                f"pattern '{self.name}' must take (op, operands) or (op, operands, rewriter)"
            )
        self._roots()

    @property
    def name(self) -> str:
        return getattr(self._function, "__name__", type(self._function).__name__)

    def convert(self, op: Any, operands: Operands, rewriter: ConversionRewriter) -> object:
        if self._count == 2:
            return self._function(op, operands)
        return self._function(op, operands, rewriter)


@overload
def conversion(function: Callable[..., object], /) -> ConversionPattern: ...
@overload
def conversion(
    *, root: Any = None, benefit: int = 1, uniform: bool = False
) -> Callable[[Callable[..., object]], ConversionPattern]: ...
def conversion(
    function: Callable[..., object] | None = None,
    /,
    *,
    root: Any = None,
    benefit: int = 1,
    uniform: bool = False,
) -> Any:
    """Make a `ConversionPattern` of a function of `(op, operands)`, and maybe `rewriter`."""
    scope = sys._getframe(1).f_locals

    def decorate(function: Callable[..., object]) -> ConversionPattern:
        if not callable(function) or isinstance(function, type):
            raise DefinitionError(f"expected a function, not {function!r}; a root is root=...")
        kinds = _annotated_root(function, 0, scope) if root is None else root
        return _FunctionConversion(function, kinds, benefit, uniform)

    return decorate if function is None else decorate(function)
