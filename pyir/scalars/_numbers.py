"""The numbers of each scalar type, as the folders and the interpreter both compute with them.

An integer is a signed Python int, or a bool for `i1`, as `Value.constant` gives it. A float is a
Python float; only those values of `f80` and `f128` that no Python float equals are `Fraction`s.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import Enum
from functools import lru_cache
from typing import Any

from pyir.errors import UndefinedResultError
from pyir.ir import FloatType, IntegerType, Type, f32, f64
from pyir.ir._floats import FloatFormat


class RoundingMode(Enum):
    """Which neighbour a float is rounded to."""

    TO_NEAREST_EVEN, DOWNWARD, UPWARD, TOWARD_ZERO, TO_NEAREST_AWAY = range(5)


class Integers:
    """Two's complement numbers of one width."""

    def __init__(self, width: int) -> None:
        self.width = width
        self.max_unsigned = (1 << width) - 1
        self.max_signed = self.max_unsigned >> 1
        self.min_signed = self.max_signed - self.max_unsigned

    def wrap(self, number: int) -> int:
        """The value that has the low bits of `number`."""
        return (number - self.min_signed & self.max_unsigned) + self.min_signed

    def signed(self, value: int) -> int:
        return value

    def unsigned(self, value: int) -> int:
        return value & self.max_unsigned

    def fits_signed(self, number: int) -> bool:
        return self.min_signed <= number <= self.max_signed

    def fits_unsigned(self, number: int) -> bool:
        return 0 <= number <= self.max_unsigned

    to_bits = unsigned
    from_bits = wrap


class _Booleans(Integers):
    def wrap(self, number: int) -> int:
        return number & 1 == 1

    def signed(self, value: int) -> int:
        return -value

    from_bits = wrap


class _NaN(float):
    """A NaN that keeps its exact encoding, so that a bitcast and its inverse change nothing."""

    __slots__ = ("bits", "format")
    bits: int
    format: FloatFormat


class Floats:
    """The values of a float type that has at most 53 bits of precision."""

    def __init__(self, type: FloatType) -> None:
        self._format = type._format
        self.width, self.precision = self._format.width, self._format.precision
        self._name = type.name
        self._quiet_bit = 1 << self.precision - 2 if self._format.specials == "ieee" else 0

    def from_bits(self, bits: int) -> Any:
        if not self._format.is_nan(bits):
            return self._decode(bits)
        nan = _NaN(self._format.decode(bits))
        nan.bits, nan.format = bits, self._format
        return nan

    def _decode(self, bits: int) -> Any:
        return self._format.decode(bits)

    def to_bits(self, value: Any) -> int:
        """The encoding of a value, or of the nearest to any other Python number."""
        if isinstance(value, _NaN) and value.format is self._format:
            return value.bits
        if not isinstance(value, float):
            return self._format.from_ratio(int(value.numerator), int(value.denominator))
        if self._format.specials == "finite" and not math.isfinite(value):
            raise UndefinedResultError(f"the result is {value}, which {self._name} cannot hold")
        return self._format.encode(value)

    def round(self, number: Any) -> Any:
        """The value nearest to a Python number, ties to even."""
        return self.from_bits(self.to_bits(number))

    def adopt(self, number: Any) -> Any:
        """The value for a number from outside the program, which may be a NaN of another type."""
        if isinstance(number, _NaN) and number.format is self._format:
            return number
        return self.round(number if hasattr(number, "denominator") else float(number))

    def negate(self, value: Any) -> Any:
        if self._format.specials == "nan-is-negative-zero" and (value == 0 or value != value):
            return value
        if not self._format.sign_bit:
            raise UndefinedResultError(f"{self._name} has no negative values")
        if value != value:
            return self.from_bits(self.to_bits(value) ^ self._format.sign_bit)
        return -value

    def quiet(self, nan: Any) -> Any:
        return self.from_bits(self.to_bits(nan) | self._quiet_bit)

    def combine(self, operation: Callable[[Any, Any], Any], lhs: Any, rhs: Any) -> Any:
        """The correctly rounded result of `+`, `-`, `*`, `divide` or `remainder`."""
        result = self._unrounded(operation, lhs, rhs)
        if result == result:
            return self.round(result)
        # Which NaN the processor makes varies, so choose as LLVM's constant folder does.
        return self.quiet(lhs if lhs != lhs else rhs if rhs != rhs else math.nan)

    def _unrounded(self, operation: Callable[[Any, Any], Any], lhs: Any, rhs: Any) -> Any:
        # Rounding first to f64 is harmless, as it has more than twice the precision of f32.
        return operation(lhs, rhs)

    def convert(self, value: Any, source: Floats, mode: RoundingMode | None = None) -> Any:
        """The value of this type for one of `source`."""
        if value != value:
            return self._convert_nan(source.to_bits(value), source)
        if mode in (None, RoundingMode.TO_NEAREST_EVEN) or value in (0, math.inf, -math.inf):
            return self.round(value)
        return self._round_in_mode(value, mode)

    def _convert_nan(self, bits: int, source: Floats) -> Any:
        is_negative = source._format.is_negative(bits) and bits != source._format.sign_bit
        nan = self.to_bits(-math.nan if is_negative else math.nan)
        if self._quiet_bit and source._quiet_bit:
            nan |= (bits & source._quiet_bit - 1) << self.precision >> source.precision
        return self.from_bits(nan)

    def _round_in_mode(self, value: Any, mode: RoundingMode | None) -> Any:
        from fractions import Fraction

        magnitude, is_negative = abs(Fraction(value)), value < 0
        # A value of a binary format has a power of two as its denominator.
        leading = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
        smallest = self._format.decompose(0)[1]
        unit = Fraction(2) ** max(leading - self.precision + 1, smallest)
        if mode is RoundingMode.TO_NEAREST_AWAY:
            magnitude = math.floor(magnitude / unit + Fraction(1, 2)) * unit
        elif mode is (RoundingMode.DOWNWARD if is_negative else RoundingMode.UPWARD):
            magnitude = math.ceil(magnitude / unit) * unit
        else:
            magnitude = min(math.floor(magnitude / unit) * unit, self._largest())
        if not magnitude:
            return self.round(-0.0 if is_negative else 0.0)
        return self.round(-magnitude if is_negative else magnitude)

    def includes(self, other: Floats) -> bool:
        """Whether every value of `other` is one of this type too."""
        return (
            self._format.specials == "ieee"
            and self.precision >= other.precision
            and self._format.decompose(0)[1] <= other._format.decompose(0)[1]
            and self._largest() >= other._largest()
        )

    def _largest(self) -> Any:
        format = self._format
        if format.specials == "ieee":
            return (1 << self.precision) - 1 << format.bias + 1 >> self.precision
        all_ones = (1 << self.width) - 1 & ~format.sign_bit
        return self._decode(all_ones if format.is_finite(all_ones) else all_ones - 1)


class _Doubles(Floats):
    def round(self, number: Any) -> Any:
        return number if type(number) is float else super().round(number)


class _Singles(Floats):
    def __init__(self, type: FloatType) -> None:
        from struct import Struct

        super().__init__(type)
        self._codec = Struct("<f")

    def round(self, number: Any) -> Any:
        if type(number) is float and -3e38 < number < 3e38:
            return self._codec.unpack(self._codec.pack(number))[0]
        return super().round(number)


class _WideFloats(Floats):
    def _decode(self, bits: int) -> Any:
        from fractions import Fraction

        nearest = self._format.decode(bits)
        if self._format.is_infinite(bits):
            return nearest
        exact = Fraction(*self._format.to_ratio(bits))
        return nearest if nearest == exact else exact

    def _unrounded(self, operation: Callable[[Any, Any], Any], lhs: Any, rhs: Any) -> Any:
        from fractions import Fraction

        if operation is remainder and is_finite(lhs) and rhs in (math.inf, -math.inf):
            return lhs
        # Infinities, NaNs and the sign of a zero depend only on the operands' kinds and signs.
        outline = operation(_outline(lhs), _outline(rhs))
        if not (math.isfinite(outline) and is_finite(lhs) and is_finite(rhs)):
            return outline
        return operation(Fraction(lhs), Fraction(rhs)) or outline


def _outline(value: Any) -> float:
    if value != 0 and is_finite(value):
        return 1.0 if value > 0 else -1.0
    return float(value)


def is_finite(value: Any) -> bool:
    return not isinstance(value, float) or math.isfinite(value)


def divide(lhs: Any, rhs: Any) -> Any:
    """IEEE 754's division, which Python refuses for a zero divisor."""
    return lhs / rhs if rhs else lhs * math.copysign(math.inf, rhs)


def remainder(lhs: Any, rhs: Any) -> Any:
    """C's `fmod`: what is left, with the sign of `lhs`."""
    if not rhs or not is_finite(lhs):
        return math.nan
    return math.fmod(lhs, rhs) if isinstance(lhs, float) else lhs - math.trunc(lhs / rhs) * rhs


@lru_cache(maxsize=64)
def numbers_of(type: Type) -> Any:
    """The `Integers` or `Floats` of an integer, index or float type."""
    if isinstance(type, FloatType):
        if type is f64 or type is f32:
            return _Doubles(type) if type is f64 else _Singles(type)
        return _WideFloats(type) if type.width > 64 else Floats(type)
    width = type.width if isinstance(type, IntegerType) else 64
    return _Booleans(1) if width == 1 else Integers(width)
