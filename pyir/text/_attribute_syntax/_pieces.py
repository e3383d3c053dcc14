"""How the less common types and attributes are spelt: as text, with what they hold in between."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pyir._storage._interned import Attribute, Type
from pyir.ir import affine, attributes, dense, types
from pyir.ir._enums import KeywordFlag, flags_text, keyword_of
from pyir.ir._floats import FloatFormat
from pyir.ir.parametrized import ParameterKind

_MOST_LISTED_ELEMENTS = 100
_WIDEST_DECIMAL = 1 << 16


class Quoted:
    """A piece that is printed as a string literal."""

    def __init__(self, text: str, unless_identifier: bool = False) -> None:
        self.text = text
        self.unless_identifier = unless_identifier


class Hexadecimal:
    """Bytes that are printed as one string such as "0x01FF"."""

    def __init__(self, *parts: bytes) -> None:
        self.parts = parts


class Stripped:
    """A type or attribute that is printed without its name."""

    def __init__(self, value: Type | Attribute) -> None:
        self.value = value


Piece = str | Type | Attribute | Quoted | Hexadecimal | Stripped


def integer_text(number: int) -> str:
    """Decimal, unless the number is so long that converting it would take quadratic time."""
    length = number.bit_length()
    if length < 2000:
        return str(number)
    if length > _WIDEST_DECIMAL:
        return hex(number)
    low_digits = length // 7
    high, low = divmod(abs(number), 10**low_digits)
    return "-" * (number < 0) + integer_text(high) + integer_text(low).zfill(low_digits)


def _decimal(significand: int, exponent: int, precision: int) -> tuple[str, int]:
    """Up to `precision` digits of significand * 2**exponent, and the power of ten of the last.

    LLVM cuts the number off at about that many digits and only then rounds, so the last digit
    is not always the nearest. Its output is the one to match.
    """
    zeros = (significand & -significand).bit_length() - 1
    significand, exponent = significand >> zeros, exponent + zeros
    number = significand << exponent if exponent >= 0 else significand * 5**-exponent
    excess_bits = max(number.bit_length() - (precision * 196 + 58) // 59, 0)
    cut = excess_bits * 59 // 196
    number //= 10**cut
    rounded = max(len(str(number)) - precision, 0)
    digits = str((number + 10**rounded // 2) // 10**rounded)
    kept = digits.rstrip("0")
    return kept, min(exponent, 0) + cut + rounded + len(digits) - len(kept)


def _float_spellings(magnitude: int, format: FloatFormat) -> Iterator[str]:
    """A short spelling of a finite number, if it is exact, and then a full one."""
    significand, exponent = format.decompose(magnitude)
    if not significand:
        yield "0.000000e+00"
        return
    digits, power = _decimal(significand, exponent, 6)
    if format.from_ratio(int(digits) * 10 ** max(power, 0), 10 ** max(-power, 0)) == magnitude:
        yield f"{digits[0]}.{digits[1:]:0<6}e{power + len(digits) - 1:+03}"
    precision = 2 + format.precision * 59 // 196
    digits, power = _decimal(significand, exponent, precision)
    leading = power + len(digits) - 1
    if leading < -3 or power > 3 or leading >= precision:
        yield f"{digits[0]}.{digits[1:] or 0}E{leading:+}"
    elif power < 0:
        digits = digits.zfill(1 - power)
        yield f"{digits[:power]}.{digits[power:]}"


def float_text(bits: int, type: types.FloatType) -> str:
    """The literal for a float: decimal if that reads back as the same bits, else hexadecimal."""
    format = type._format
    if format.is_finite(bits):
        magnitude = bits & ~format.sign_bit
        for text in _float_spellings(magnitude, format):
            # A literal is read as a double first, which is too narrow for some f80 and f128.
            if format.precision <= 53 or format.encode(float(text)) == magnitude:
                return text if magnitude == bits else "-" + text
    return f"0x{bits:X}"


def _element_texts(data: bytes, type: Type, order: Any = "little") -> list[str]:
    if isinstance(type, types.ComplexType):
        parts = _element_texts(data, type.element_type)
        return [f"({real},{other})" for real, other in zip(parts[::2], parts[1::2], strict=True)]
    if isinstance(type, types.FloatType):
        return [float_text(bits, type) for bits in dense.unpack_bits(data, type, order)]
    if attributes.integer_layout(type)[0] == 1:
        return ["true" if byte else "false" for byte in data]
    return list(map(integer_text, dense.unpack_elements(data, type, order)))


def array_elements(array: dense.DenseArrayAttr) -> str:
    """What follows the colon in `array<f32: ...>`."""
    return ", ".join(_element_texts(array._parameters[1], array.element_type, sys.byteorder))


def _is_too_wide_to_list(type: Type) -> bool:
    scalar = type.element_type if isinstance(type, types.ComplexType) else type
    return isinstance(scalar, types.IntegerType) and scalar.width > dense.WIDEST_LISTED_ELEMENT


def _elements(attribute: dense.DenseElementsAttr, allow_hex: bool = True) -> list[Piece]:
    type, data = attribute._parameters
    items: list[Piece]
    # MLIR 22 packs the bits of hexadecimal booleans, and later versions do not. All read a list.
    allow_hex &= getattr(type.element_type, "width", 0) != 1
    if isinstance(data, tuple):
        items = list(map(Quoted, data))
    elif (data and _is_too_wide_to_list(type.element_type)) or (
        allow_hex and not attribute.is_splat and type.num_elements > _MOST_LISTED_ELEMENTS
    ):
        return [Hexadecimal(data)]
    else:
        items = list(_element_texts(data, type.element_type))
    if len(items) <= 1:
        return items
    # A bracket closes after every `period` elements, for each dimension from the innermost.
    periods = [1]
    for size in reversed(type.shape):
        periods.append(periods[-1] * size)
    pieces: list[Piece] = ["[" * type.rank]
    for count, item in enumerate(items, 1):
        closed = 0
        while closed < type.rank and count % periods[closed + 1] == 0:
            closed += 1
        pieces += item, "]" * closed + (", " + "[" * closed if count < len(items) else "")
    return pieces


def has_more_elements(value: Any, limit: int) -> bool:
    """Whether it is a constant that lists more elements than that."""
    if not isinstance(value, ELEMENTS) or getattr(value, "is_splat", False):
        return False
    return value.type.num_elements > limit


def _sparse(attribute: dense.SparseElementsAttr) -> list[Piece]:
    if not attribute.values.type.num_elements:
        return ["sparse<>"]
    indices = _elements(attribute.indices, allow_hex=False)
    # Without a list of indices, only a list of values tells how many there are.
    values = _elements(attribute.values, allow_hex=len(indices) > 1)
    return ["sparse<", *indices, ", ", *values, ">"]


def _vector(type: types.VectorType) -> list[Piece]:
    dimensions = zip(type.shape, type.scalable_dims, strict=True)
    sizes = "".join(f"[{size}]x" if scalable else f"{size}x" for size, scalable in dimensions)
    return [f"vector<{sizes}", type.element_type, ">"]


def separated(groups: Iterable[list[Piece]]) -> list[Piece]:
    pieces: list[Piece] = []
    for group in groups:
        pieces += ", ", *group
    return pieces[1:]


def parameter_pieces(value: Any, kind: ParameterKind) -> list[Piece]:
    """A stored parameter, as it is written without a format."""
    if isinstance(value, tuple) and kind.item is not None:
        return ["[", *separated(parameter_pieces(item, kind.item) for item in value), "]"]
    if kind.is_enum and value is not None:
        if isinstance(member := kind.cls(value), KeywordFlag):
            return [flags_text(member)]
        return [Quoted(keyword_of(member), unless_identifier=True)]
    if isinstance(value, bool):
        return ["true" if value else "false"]
    if isinstance(value, int):
        return [integer_text(value)]
    if isinstance(value, float):
        return [float_text(types.f64._format.encode(value), types.f64)]
    if isinstance(value, str):
        return [Quoted(value)]
    return ["?" if value is None else value]


_PREFIXES = {None: "i", True: "si", False: "ui"}

SPELLERS: dict[type, Callable[[Any], list[Piece]]] = {
    types.IntegerType: lambda type: [f"{_PREFIXES[type.signed]}{type.width}"],
    types.IndexType: lambda _: ["index"],
    types.FloatType: lambda type: [type.name],
    types.NoneType: lambda _: ["none"],
    types.ComplexType: lambda type: ["complex<", type.element_type, ">"],
    types.TupleType: lambda type: ["tuple<", *separated([item] for item in type.types), ">"],
    types.VectorType: _vector,
    attributes.UnitAttr: lambda _: ["unit"],
    affine.AffineMapAttr: lambda map: [f"affine_map<{map._body()}>"],
    affine.IntegerSetAttr: lambda set: [f"affine_set<{set._body()}>"],
    dense.DenseElementsAttr: lambda elements: ["dense<", *_elements(elements), ">"],
    dense.SparseElementsAttr: _sparse,
}

# These are followed by their type, which is their first parameter.
ELEMENTS = (dense.DenseElementsAttr, dense.SparseElementsAttr)
