"""MLIR's builtin attributes, apart from dense elements and affine maps."""

from __future__ import annotations

import builtins
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Self, overload

from pyir._storage._interned import Attribute, DictionaryAttr, Type, installed_hooks
from pyir.ir import _parameters
from pyir.ir._parameters import INT64_MAX, bounded, checked, parameter, text
from pyir.ir.types import (
    FloatType,
    IndexType,
    IntegerType,
    MemRefLayout,
    NoneType,
    f64,
    i1,
    i64,
)

__all__ = [
    "ArrayAttr",
    "BoolAttr",
    "DialectAttr",
    "DistinctAttr",
    "FloatAttr",
    "IntegerAttr",
    "StridedLayoutAttr",
    "StringAttr",
    "SymbolRefAttr",
    "TypeAttr",
    "UnitAttr",
    "to_attribute",
]


def integer_layout(type: Type) -> tuple[int, bool | None]:
    """The width and signedness of the constants of an integer or index type."""
    if isinstance(type, IntegerType):
        return type._parameters
    if isinstance(type, IndexType):
        return 64, None
    raise TypeError(f"an integer needs an integer or index type, not {type!r}")


def fit_integer(value: int, type: Type) -> int:
    """The number that `type` stores for `value`. Signless types take both readings of the bits."""
    width, signed = integer_layout(type)
    length = (~value if value < 0 else value).bit_length()
    if value < 0:
        fits = length < width and signed is not False
    else:
        fits = length < width or not value or (length == width and not signed)
    if not fits:
        shown = value if length < 200 else "the integer"
        raise ValueError(f"{shown} is out of range for {type}")
    return value - (1 << width) if value > 0 and length == width and signed is None else value


class IntegerAttr(Attribute):
    """`42 : i32`. A signless type takes the signed or the unsigned reading of its bits."""

    __slots__ = ()
    __match_args__ = ("value", "type")
    value: int = parameter(0, "The number: signed, unless the type is unsigned or `i1`.")
    type: IntegerType | IndexType = parameter(1, "The integer or index type.")

    def __new__(cls, value: int, type: Type = i64) -> IntegerAttr:
        try:
            number = int(operator.index(value))
        except TypeError:
            raise TypeError(f"expected an integer, not {value.__class__.__name__}") from None
        number = fit_integer(number, type)
        if type is i1:
            return BoolAttr._intern(bool(number), i1)
        return IntegerAttr._intern(number, type)

    @staticmethod
    def wrapping(value: int, type: Type) -> IntegerAttr:
        """The attribute with the low bits of `value`, however large that is."""
        width, signed = integer_layout(type)
        value &= (1 << width) - 1
        if signed and width and value >> width - 1:
            value -= 1 << width
        return IntegerAttr(value, type)

    @property
    def unsigned_value(self) -> int:
        """The bits, read as an unsigned number."""
        value = int(self.value)
        return value + (1 << integer_layout(self.type)[0]) if value < 0 else value

    @property
    def signed_value(self) -> int:
        """The bits, read as a two's complement number: -1 for `true`."""
        value, width = int(self.value), integer_layout(self.type)[0]
        return value - (1 << width) if value > 0 and value.bit_length() == width else value

    def to_python(self) -> int:
        """The value."""
        return self.value

    def _read_as(self, type: Type) -> Attribute:
        is_integer = isinstance(type, IntegerType | IndexType)
        return IntegerAttr.wrapping(self.value, type) if is_integer else self


class BoolAttr(IntegerAttr):
    """`true` or `false`: the integer attributes of type `i1`."""

    __slots__ = ()
    value: bool

    def __new__(cls, value: bool) -> BoolAttr:
        return BoolAttr._intern(bool(value), i1)


class FloatAttr(Attribute):
    """`1.5 : f32`. The value is rounded to the type, and kept as bits."""

    __slots__ = ()
    __match_args__ = ("value", "type")
    bits: int = parameter(0, "The exact encoding, as an unsigned number.")
    type: FloatType = parameter(1, "The float type.")

    def __new__(cls, value: float, type: Type = f64) -> FloatAttr:
        return FloatAttr._intern(
            float_bits(value, checked(type, FloatType, "a float's type")), type
        )

    @classmethod
    def from_bits(cls, bits: int, type: Type) -> Self:
        """The attribute with exactly this encoding."""
        width = checked(type, FloatType, "a float's type").width
        return cls._intern(bounded(bits, 0, (1 << width) - 1, f"the bits of an {type}"), type)

    @property
    def value(self) -> float:
        """The nearest Python float, which is exact except for `f80` and `f128`."""
        return self.type._format.decode(self.bits)

    def to_python(self) -> float:
        """The value."""
        return self.value

    def _read_as(self, type: Type) -> Attribute:
        """A type of the same width takes the bits."""
        if not isinstance(type, IntegerType | FloatType) or type.width != self.type.width:
            return self
        if isinstance(type, FloatType):
            return FloatAttr.from_bits(self.bits, type)
        return IntegerAttr.wrapping(self.bits, type)


def float_bits(value: float, type: FloatType) -> int:
    """The encoding of a Python number in `type`."""
    if not hasattr(value, "__float__"):
        raise TypeError(f"{type} needs a number, not {builtins.type(value).__name__}")
    return type._format.encode(value if isinstance(value, int) else float(value))


class StringAttr(Attribute):
    """`"text"`. Bytes that are not UTF-8 appear as surrogate escapes, as in `os.fsdecode`."""

    __slots__ = ()
    __match_args__ = ("value", "type")
    value: str = parameter(0, "The text.")
    type: Type | None = parameter(1, "The type after the string, which few have.")

    def __new__(cls, value: str | bytes, type: Type | None = None) -> StringAttr:
        if type is None and value.__class__ is str and value.isascii():
            return StringAttr._intern(value, None)
        if isinstance(value, bytes):
            value = value.decode("utf-8", "surrogateescape")
        return StringAttr._intern(text(value, "a string attribute's value"), optional_type(type))

    def __bytes__(self) -> bytes:
        return self.value.encode("utf-8", "surrogateescape")

    def to_python(self) -> str:
        """The text."""
        return self.value


def optional_type(type: Type | None) -> Type | None:
    """The type of an attribute that need not have one, where `none` means that it has none."""
    if type is None or isinstance(type, NoneType):
        return None
    return checked(type, Type, "an attribute's type")


class UnitAttr(Attribute):
    """`unit`: a flag, which means something by being present."""

    __slots__ = ()

    def __new__(cls) -> UnitAttr:
        return UnitAttr._intern()


class TypeAttr(Attribute):
    """A type, where an attribute is needed."""

    __slots__ = ()
    __match_args__ = ("value",)
    value: Type = parameter(0, "The type.")

    def __new__(cls, value: Type) -> TypeAttr:
        return TypeAttr._intern(checked(value, Type, "a type attribute's value"))

    def to_python(self) -> Type:
        """The type."""
        return self.value


class ArrayAttr(Attribute):
    """`[1, "two"]`: a sequence of attributes. Python values are converted."""

    __slots__ = ()
    __match_args__ = ("elements",)
    elements: tuple[Attribute, ...] = parameter(slice(None), "The attributes.")
    _is_array = True

    def __new__(cls, elements: Iterable[object] = ()) -> ArrayAttr:
        return ArrayAttr._intern(
            *[each if isinstance(each, Attribute) else to_attribute(each) for each in elements]
        )

    def __len__(self) -> int:
        return len(self._parameters)

    def __iter__(self) -> Iterator[Attribute]:
        return iter(self._parameters)

    @overload
    def __getitem__(self, position: int) -> Attribute: ...
    @overload
    def __getitem__(self, position: slice) -> tuple[Attribute, ...]: ...
    def __getitem__(self, position: int | slice) -> Any:
        return self._parameters[position]

    def to_python(self) -> list[Any]:
        """A list of plain Python values."""
        return self._fill([None] * len(self))


class SymbolRefAttr(Attribute):
    """`@name`, or `@outer::@inner`."""

    __slots__ = ()
    __match_args__ = ("root", "nested")
    root: str = parameter(0, "The outermost name.")
    nested: tuple[str, ...] = parameter(slice(1, None), "The names after the root.")
    leaf: str = parameter(-1, "The innermost name, which is the root if there is no other.")
    path: tuple[str, ...] = parameter(slice(None), "All the names, outermost first.")

    def __new__(cls, root: str, *nested: str) -> SymbolRefAttr:
        return SymbolRefAttr._intern(*[text(name, "a symbol's name") for name in (root, *nested)])


class StridedLayoutAttr(MemRefLayout):
    """`strided<[?, 1], offset: 4>`. A dynamic stride or offset is None."""

    __slots__ = ()
    __match_args__ = ("strides", "offset")
    strides: tuple[int | None, ...] = parameter(0, "The step along each dimension, in elements.")
    offset: int | None = parameter(1, "The position of the first element.")

    def __new__(cls, strides: Iterable[int | None], offset: int | None = 0) -> StridedLayoutAttr:
        numbers = _parameters.sizes((*strides, offset), -INT64_MAX, "a stride or offset")
        return StridedLayoutAttr._intern(numbers[:-1], numbers[-1])

    def _for_rank(self, rank: int) -> Self:
        if len(self.strides) != rank:
            raise ValueError("expected the number of strides to match the rank")
        return self


class DistinctAttr(Attribute):
    """`distinct[0]<...>`. Each call makes an attribute that equals no other."""

    __slots__ = ()
    __match_args__ = ("referenced",)
    referenced: Attribute = parameter(0, "The attribute between the angle brackets.")
    _serials = itertools.count()

    def __new__(cls, referenced: object = None) -> DistinctAttr:
        inner = UnitAttr() if referenced is None else to_attribute(referenced)
        return DistinctAttr._intern(inner, next(cls._serials))


class DialectAttr(Attribute):
    """An attribute that is not builtin: an `OpaqueAttr` or a `ParametrizedAttr`."""

    __slots__ = ()
    _is_of_dialect = _is_open = True


# `dense`, which needs this module, adds the function that converts an array.
_array_converters: list[Callable[[object], Attribute]] = []


def to_attribute(value: object) -> Attribute:
    """The attribute for a Python value. An attribute is returned as it is.

    A bool becomes an `i1`, an int an `i64`, a float an `f64`, a str or bytes a string, a list or
    tuple an array, a dict a dictionary, and a type a `TypeAttr`. A NumPy array becomes dense
    elements of a tensor type, and a NumPy scalar a number of its own type.
    """
    if isinstance(value, Attribute):
        return value
    if isinstance(value, bool):
        return BoolAttr(value)
    if isinstance(value, int):
        return IntegerAttr(value)
    if isinstance(value, str | bytes):
        return StringAttr(value)
    if isinstance(value, float):
        return FloatAttr(value)
    if isinstance(value, Type):
        return TypeAttr(value)
    if isinstance(value, list | tuple):
        return ArrayAttr(value)
    if isinstance(value, Mapping):
        return DictionaryAttr.of(value)
    if hasattr(value, "__array__") and not isinstance(value, type):
        return _array_converters[0](value)
    raise TypeError(
        f"cannot convert {type(value).__name__} to an attribute: use an Attribute, a Type, "
        "a bool, int, float or str, or a list or dict of these"
    )


installed_hooks().to_attribute = to_attribute
