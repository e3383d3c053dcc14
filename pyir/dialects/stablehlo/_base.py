"""What StableHLO's ops share: the types they take, and result types that follow from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from pyir.errors import VerificationError
from pyir.ir import (
    DenseElementsAttr,
    FunctionType,
    Op,
    Operation,
    Pure,
    RankedTensorType,
    Type,
    UnrankedTensorType,
    Value,
    i1,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser

Shape: TypeAlias = Sequence[int | None]
TENSOR = (RankedTensorType, UnrankedTensorType)
SIGNATURE = " attr-dict `:` functional-type(operands, results)"


class UnrankedError(Exception):
    """A shape was asked of a tensor that has none, so nothing follows from it."""


def shape_of(value: Value) -> Shape:
    if not isinstance(value.type, RankedTensorType):
        raise UnrankedError
    return value.type.shape


def element_of(value: Value) -> Type:
    return value.type.element_type if isinstance(value.type, TENSOR) else value.type


def are_compatible(first: Shape, second: Shape) -> bool:
    if first == second:
        return True
    sizes = zip(first, second, strict=False)
    return len(first) == len(second) and all(None in pair or pair[0] == pair[1] for pair in sizes)


def may_be_same(first: Type, second: Type) -> bool:
    """Whether a value of one type can stand where the other is expected."""
    if first is second:
        return True
    if not isinstance(first, TENSOR) or not isinstance(second, TENSOR):
        return type(first) is type(second)
    elements = first.element_type, second.element_type
    if elements[0] is not elements[1] and not any(map(_is_quantized, elements)):
        return False
    return first.shape is None or second.shape is None or are_compatible(first.shape, second.shape)


def _is_tensor_of(type: Type, shape: Shape, element: Type) -> bool:
    is_ranked = isinstance(type, RankedTensorType)
    return is_ranked and type.element_type is element and type.shape == tuple(shape)  # type: ignore[attr-defined]


def _is_quantized(type: Type) -> bool:
    return getattr(type, "dialect", None) == "quant"


def check_alike(what: str, values: Iterable[Value], targets: Iterable[Value]) -> None:
    found, expected = [value.type for value in values], [value.type for value in targets]
    if len(found) != len(expected) or not all(map(may_be_same, found, expected)):
        got, wanted = (", ".join(map(str, types)) for types in (found, expected))
        raise VerificationError(f"expects {what} of types ({wanted}), but got ({got})")


def check_elements(*values: Value) -> None:
    """Quantized types may differ in their parameters, so they agree with any."""
    elements = [each for each in dict.fromkeys(map(element_of, values)) if not _is_quantized(each)]
    if len(elements) > 1:
        listed = " and ".join(f"'{each}'" for each in elements)
        raise VerificationError(f"expects one element type, but has {listed}")


def same_elements(*fields: str) -> Callable[[Operation], None]:
    """A `verify_op` for these fields, or else for all operands and results."""

    @self_contained
    def verify_op(op: Operation) -> None:
        """Check that the element types agree."""
        check_elements(*[getattr(op, name) for name in fields] or [*op.operands, *op.results])

    return verify_op


@self_contained
def check_each_result(op: Operation) -> None:
    """Check that each operand has a result with its element type."""
    check_count("results", op.results, len(op.operands))
    for pair in zip(op.operands, op.results, strict=True):
        check_elements(*pair)


def common_shape(values: Iterable[Value]) -> Shape:
    first, *others = map(shape_of, values)
    for other in others:
        if not are_compatible(first, other):
            raise VerificationError("requires compatible shapes for all operands")
        first = [a if a is not None else b for a, b in zip(first, other, strict=True)]
    return first


def check_dimensions(name: str, dimensions: Sequence[int], rank: int) -> None:
    if len({*dimensions}) != len(dimensions) or not all(0 <= each < rank for each in dimensions):
        raise VerificationError(f"expects distinct {name} below {rank}, but got {list(dimensions)}")


def check_count(name: str, items: Sequence[object], count: int) -> None:
    if len(items) != count:
        raise VerificationError(f"expects {count} {name}, but got {len(items)}")


def splat_of(value: Value) -> DenseElementsAttr | None:
    constant = value.constant_attribute
    is_splat = isinstance(constant, DenseElementsAttr) and constant.is_splat
    return constant if is_splat and constant.type is value.type else None  # type: ignore[return-value, union-attr]


class Shaped(Op, traits=[Pure]):
    """An op whose `result` has a shape that follows from the rest, so its type may be left out."""

    if not TYPE_CHECKING:  # Type checkers derive each op's signature from its fields.

        def __init__(self, *arguments, **keywords):
            position = self.__match_args__.index("result")
            if len(arguments) > position or "result" in keywords:
                super().__init__(*arguments, **keywords)
                return
            super().__init__(*arguments, **keywords, result=UnrankedTensorType(i1))
            try:
                self.result.type = RankedTensorType(self._shape(), self._element())
            except (VerificationError, UnrankedError) as error:
                self.erase()
                reason = error.args[0] if error.args else "needs the result's type"
                raise TypeError(f"{type(self).__name__}() {reason}") from None

    def _shape(self) -> Shape:
        """That of the result. It raises if the operands and attributes do not fit together."""
        raise UnrankedError

    def _element(self) -> Type:
        return element_of(self.operands[0])

    def _fixes_element(self) -> bool:
        return True

    @self_contained
    def verify_op(self) -> None:
        """Check the result's type against the operands and attributes."""
        try:
            shape = self._shape()
        except UnrankedError:
            return
        element = self._element() if self._fixes_element() else element_of(self.result)
        if _is_tensor_of(self.result.type, shape, element):
            return
        if not may_be_same(expected := RankedTensorType(shape, element), self.result.type):
            raise VerificationError(
                f"should have a result like '{expected}', not '{self.result.type}'"
            )


def read_signature(parser: OpParser, inputs: int, results: int | None = None) -> FunctionType:
    """Read `: (a, b) -> c`, which must have this many types."""
    parser.expect(":")
    type = parser.type()
    if not isinstance(type, FunctionType):
        raise parser.error(f"expected a function type, not '{type}'")
    if len(type.inputs) != inputs or results not in (None, len(type.results)):
        raise parser.error(f"'{type}' does not fit the operands and results of this op")
    return type
