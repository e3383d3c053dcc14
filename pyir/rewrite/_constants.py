"""Constants for the greedy driver: reading them for guards, and building those that folds give."""

from __future__ import annotations

from pyir._storage._handles import InsertionPoint, Operation, Value
from pyir._storage._interned import Attribute, Type
from pyir._storage._opinfo import OpInfo, TraitBit, defined_ops
from pyir.errors import IRError, VerificationError
from pyir.ir import (
    DenseElementsAttr,
    Dialect,
    FloatAttr,
    FloatType,
    IndexType,
    IntegerAttr,
    IntegerType,
    Op,
    RankedTensorType,
    ShapedType,
    VectorType,
    to_attribute,
)
from pyir.ir.dense import WIDEST_LISTED_ELEMENT
from pyir.rewrite._matching import constant_op

_FALLBACK_DIALECT = "arith"


def readings(attribute: Attribute) -> tuple[int | str, ...]:
    """What `is_constant` compares: an integer's bits read both ways, or a float in hexadecimal."""
    if isinstance(attribute, DenseElementsAttr) and attribute.is_splat:
        element = attribute.type.element_type
        if isinstance(element, IntegerType | IndexType | FloatType):
            # Splats of the widest floats are read as Python floats, which may round.
            if isinstance(element, FloatType) and element.width > 64:
                return ()
            attribute = _as_attribute(attribute.splat_value, element)
    if isinstance(attribute, IntegerAttr):
        return attribute.signed_value, attribute.unsigned_value
    if isinstance(attribute, FloatAttr) and FloatAttr(attribute.value, attribute.type) is attribute:
        return (attribute.value.hex(),)
    return ()


def _as_attribute(value: object, type: Type) -> Attribute:
    if isinstance(value, Attribute):
        return value
    if isinstance(type, IntegerType | IndexType):
        if not hasattr(value, "__index__"):
            raise TypeError(f"a result of type {type} cannot be {value!r}")
        return IntegerAttr.wrapping(value.__index__(), type)
    if isinstance(type, FloatType):
        return FloatAttr(value, type)  # type: ignore[arg-type]
    if isinstance(type, VectorType | RankedTensorType) and isinstance(value, int | float):
        if isinstance(type.element_type, IntegerType | IndexType):
            value = _as_attribute(value, type.element_type).to_python()
        return DenseElementsAttr(type, value)
    return to_attribute(value)


def _as_constant(value: object, type: Type) -> Attribute | None:
    if isinstance(type, ShapedType):
        if not type.has_static_shape and isinstance(value, int | float):
            return None  # no constant has that shape
        width = getattr(type.element_type, "width", 0)
        if isinstance(value, int) and width > WIDEST_LISTED_ELEMENT:
            return None  # even a zero would take that many bits
    return _as_attribute(value, type)


def _inserted(op: Operation | None) -> Operation | None:
    point = InsertionPoint.current()
    return op if point is None or op is None else point.insert(op)


class NoConstantError(IRError):
    """No op can hold a constant."""


class Materializer:
    """Builds the constant that an op has folded to, at the current insertion point."""

    def __init__(self) -> None:
        self._kinds: dict[str, list[OpInfo]] = {}
        self._accepted: dict[tuple[str, Attribute, Type], OpInfo] = {}

    def __call__(self, op: Operation, value: object, type: Type) -> Operation | Value | None:
        if not isinstance(value, Attribute) and (value := _as_constant(value, type)) is None:
            return None
        dialect = op.name.partition(".")[0]
        if (kind := self._accepted.get((dialect, value, type))) is not None:
            return _inserted(constant_op(kind, value, type, False))
        return self._build_first(dialect, value, type)

    def _build_first(
        self, dialect: str, attribute: Attribute, type: Type
    ) -> Operation | Value | None:
        for candidate in (dialect, _FALLBACK_DIALECT):
            found = Dialect.find(candidate)
            if found is not None and found.constant is not None:
                return found.constant(attribute, type)
            for kind in self._constant_kinds(candidate):
                constant = constant_op(kind, attribute, type)
                if constant is not None and _passes_own_checks(constant):
                    self._accepted[dialect, attribute, type] = kind
                    return _inserted(constant)
        raise NoConstantError(
            f"no ConstantLike op of '{dialect}' or '{_FALLBACK_DIALECT}' can hold {attribute} as a "
            f"{type}: define one, or a constant_materializer"
        )

    def _constant_kinds(self, dialect: str) -> list[OpInfo]:
        if dialect not in self._kinds:
            prefix, is_constant = f"{dialect}.", int(TraitBit.CONSTANT_LIKE)
            self._kinds[dialect] = [
                info
                for name, info in defined_ops().items()
                if info.traits & is_constant and name.startswith(prefix)
            ]
        return self._kinds[dialect]


def _passes_own_checks(op: Operation) -> bool:
    try:
        if isinstance(op, Op):
            op.verify_op()
    except VerificationError:
        return False
    return True
