"""Binary floating-point formats: exact, correctly rounded conversion between numbers and bits.

Everything is integer arithmetic, so f80 and f128 are as exact as f4E2M1FN. Rounding is to
nearest, ties to even.
"""

from __future__ import annotations

import math
import struct
from typing import Literal

_Specials = Literal["ieee", "nan-is-all-ones", "nan-is-negative-zero", "finite"]


class FloatFormat:
    """The layout of one float type: a sign, an exponent and a fraction, from high bits to low.

    `precision` counts the leading bit, which only f80 stores.
    """

    def __init__(
        self,
        exponent_bits: int,
        precision: int,
        specials: _Specials = "ieee",
        *,
        bias: int | None = None,
        stores_leading_bit: bool = False,
        struct_code: str | None = None,
    ) -> None:
        self.precision = precision
        self.specials = specials
        self._struct = struct_code and struct.Struct("<" + struct_code)
        self.bias = (1 << exponent_bits - 1) - 1 if bias is None else bias
        self._fraction_bits = precision if stores_leading_bit else precision - 1
        self._stored_leading_bit = stores_leading_bit << precision - 1
        self._top_exponent = (1 << exponent_bits) - 1
        # A format with no fraction is a bare power of two: it has no sign, zero or subnormals.
        self._is_scale = precision == 1
        self.width = exponent_bits + self._fraction_bits + (not self._is_scale)
        self.sign_bit = 0 if self._is_scale else 1 << self.width - 1
        self._magnitude_mask = (1 << exponent_bits + self._fraction_bits) - 1
        self._infinity = self._top_exponent << self._fraction_bits | self._stored_leading_bit

    def is_negative(self, bits: int) -> bool:
        """Whether the sign bit is set."""
        return bool(bits & self.sign_bit)

    def is_infinite(self, bits: int) -> bool:
        """Whether `bits` is an infinity."""
        return self.specials == "ieee" and bits & self._magnitude_mask == self._infinity

    def is_nan(self, bits: int) -> bool:
        """Whether `bits` is not a number."""
        magnitude = bits & self._magnitude_mask
        if self.specials == "nan-is-all-ones":
            return magnitude == self._magnitude_mask
        if self.specials == "nan-is-negative-zero":
            return bits == self.sign_bit
        if self.specials == "finite":
            return False
        if magnitude >> self._fraction_bits and self._stored_leading_bit & ~magnitude:
            return True  # an f80 "unnormal"
        return magnitude > self._infinity

    def is_finite(self, bits: int) -> bool:
        """Whether `bits` is neither infinite nor NaN."""
        return not self.is_nan(bits) and not self.is_infinite(bits)

    def nan(self, negative: bool = False) -> int:
        """The quiet NaN. Raises ValueError if the format has none."""
        if self.specials == "finite":
            raise ValueError("this float type has no NaN")
        if self.specials == "nan-is-negative-zero":
            return self.sign_bit
        sign = self.sign_bit if negative else 0
        if self.specials == "nan-is-all-ones":
            return sign | self._magnitude_mask
        return sign | self._infinity | 1 << self.precision - 2

    def overflow(self, negative: bool = False) -> int:
        """What too large a number becomes: infinity, or else NaN, or else the largest number."""
        sign = self.sign_bit if negative else 0
        if self.specials == "ieee":
            return sign | self._infinity
        return sign | self._magnitude_mask if self.specials == "finite" else self.nan(negative)

    def decompose(self, bits: int) -> tuple[int, int]:
        """The magnitude of finite `bits`, as (significand, exponent of two)."""
        biased = (bits & self._magnitude_mask) >> self._fraction_bits
        significand = bits & (1 << self._fraction_bits) - 1
        if biased or self._is_scale:
            significand |= 1 << self.precision - 1
        else:
            biased = 1
        return significand, biased - self.bias - self.precision + 1

    def to_ratio(self, bits: int) -> tuple[int, int]:
        """The exact value of finite `bits`, as a signed numerator and a denominator."""
        significand, exponent = self.decompose(bits)
        if self.is_negative(bits):
            significand = -significand
        return (significand << exponent, 1) if exponent >= 0 else (significand, 1 << -exponent)

    def from_ratio(self, numerator: int, denominator: int = 1, negative_zero: bool = False) -> int:
        """The bits nearest to numerator / denominator. `negative_zero` signs an exact zero."""
        negative = (numerator < 0) != (denominator < 0) if numerator else negative_zero
        if negative and self._is_scale and numerator:
            return self.nan()
        numerator, denominator = abs(numerator), abs(denominator)
        if not numerator:
            return self._zero(negative)
        leading = numerator.bit_length() - denominator.bit_length()
        if numerator << max(-leading, 0) < denominator << max(leading, 0):
            leading -= 1
        biased = max(leading + self.bias, 0 if self._is_scale else 1)
        unit = biased - self.bias - self.precision + 1
        denominator <<= max(unit, 0)
        significand, rest = divmod(numerator << max(-unit, 0), denominator)
        if 2 * rest + (significand & 1) > denominator:
            significand += 1
        return self._pack(negative, biased, significand)

    def _zero(self, negative: bool) -> int:
        return self.sign_bit if negative and self.specials != "nan-is-negative-zero" else 0

    def _pack(self, negative: bool, biased: int, significand: int) -> int:
        if not significand:
            return self._zero(negative)
        if significand >> self.precision:
            significand, biased = significand >> 1, biased + 1
        elif not significand >> self.precision - 1:
            biased = 0
        magnitude = biased << self._fraction_bits | significand & (1 << self._fraction_bits) - 1
        if biased > self._top_exponent or not self.is_finite(magnitude):
            return self.overflow(negative)
        return magnitude | (self.sign_bit if negative else 0)

    def encode(self, value: float) -> int:
        """The bits nearest to a Python float or int."""
        if isinstance(value, int):
            return self.from_ratio(value)
        # Rounding cannot overflow below the largest power of two.
        if self._struct and abs(value) <= 2.0**self.bias:
            return int.from_bytes(self._struct.pack(value), "little")
        negative = math.copysign(1.0, value) < 0
        if math.isnan(value):
            return self.nan(negative)
        if math.isinf(value):
            return self.overflow(negative)
        return self.from_ratio(*value.as_integer_ratio(), negative)

    def decode(self, bits: int) -> float:
        """The Python float nearest to `bits`: exact, except for f80 and f128."""
        if self._struct and bits & self._magnitude_mask < self._infinity:
            return float(self._struct.unpack(bits.to_bytes(self.width // 8, "little"))[0])
        sign = -1.0 if self.is_negative(bits) else 1.0
        if self.is_nan(bits):
            return math.copysign(math.nan, sign)
        if self.is_infinite(bits):
            return sign * math.inf
        numerator, denominator = self.to_ratio(bits)
        try:
            return math.copysign(numerator / denominator, sign)
        except OverflowError:
            return sign * math.inf

    def convert(self, bits: int, source: FloatFormat) -> int:
        """The bits nearest to a value of another format. A NaN loses its payload."""
        negative = source.is_negative(bits)
        if source.is_nan(bits):
            return self.nan(negative)
        if source.is_infinite(bits):
            return self.overflow(negative)
        return self.from_ratio(*source.to_ratio(bits), negative)


FORMATS = {
    "f4E2M1FN": FloatFormat(2, 2, "finite"),
    "f6E2M3FN": FloatFormat(2, 4, "finite"),
    "f6E3M2FN": FloatFormat(3, 3, "finite"),
    "f8E3M4": FloatFormat(3, 5),
    "f8E4M3": FloatFormat(4, 4),
    "f8E4M3FN": FloatFormat(4, 4, "nan-is-all-ones"),
    "f8E4M3FNUZ": FloatFormat(4, 4, "nan-is-negative-zero", bias=8),
    "f8E4M3B11FNUZ": FloatFormat(4, 4, "nan-is-negative-zero", bias=11),
    "f8E5M2": FloatFormat(5, 3),
    "f8E5M2FNUZ": FloatFormat(5, 3, "nan-is-negative-zero", bias=16),
    "f8E8M0FNU": FloatFormat(8, 1, "nan-is-all-ones"),
    "bf16": FloatFormat(8, 8),
    "f16": FloatFormat(5, 11),
    "tf32": FloatFormat(8, 11),
    "f32": FloatFormat(8, 24, struct_code="f"),
    "f64": FloatFormat(11, 53, struct_code="d"),
    "f80": FloatFormat(15, 64, stores_leading_bit=True),
    "f128": FloatFormat(15, 113),
}
