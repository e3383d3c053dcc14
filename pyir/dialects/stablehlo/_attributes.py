"""The types and attributes of StableHLO. Any other is carried as text."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Self, TypeVar

from pyir.ir import AttributeReader, KeywordEnum, ParametrizedAttr, ParametrizedType, Type

_Item = TypeVar("_Item")


class TokenType(ParametrizedType, name="stablehlo.token"):
    """Orders the ops that pass it on, such as those that do input and output."""


class ComparisonDirection(KeywordEnum):
    """What `Compare` asks."""

    EQ = 0, "EQ"
    NE = 1, "NE"
    GE = 2, "GE"
    GT = 3, "GT"
    LE = 4, "LE"
    LT = 5, "LT"


class ComparisonType(KeywordEnum):
    """How `Compare` reads its operands."""

    NOTYPE = 0, "NOTYPE"
    FLOAT = 1, "FLOAT"
    TOTALORDER = 2, "TOTALORDER"
    SIGNED = 3, "SIGNED"
    UNSIGNED = 4, "UNSIGNED"


class Precision(KeywordEnum):
    """How much speed a product may give up for accuracy."""

    DEFAULT = 0, "DEFAULT"
    HIGH = 1, "HIGH"
    HIGHEST = 2, "HIGHEST"


class FftType(KeywordEnum):
    """A Fourier transform: forward or inverse, of complex or of real numbers."""

    FFT = 0, "FFT"
    IFFT = 1, "IFFT"
    RFFT = 2, "RFFT"
    IRFFT = 3, "IRFFT"


class RngDistribution(KeywordEnum):
    """What `Rng` draws from."""

    UNIFORM = 1, "UNIFORM"
    NORMAL = 2, "NORMAL"


class RngAlgorithm(KeywordEnum):
    """How `RngBitGenerator` makes its bits."""

    DEFAULT = 0, "DEFAULT"
    THREE_FRY = 1, "THREE_FRY"
    PHILOX = 2, "PHILOX"


class TransposeKind(KeywordEnum):
    """What `TriangularSolve` does to its matrix first."""

    TRANSPOSE_INVALID = 0, "TRANSPOSE_INVALID"
    NO_TRANSPOSE = 1, "NO_TRANSPOSE"
    TRANSPOSE = 2, "TRANSPOSE"
    ADJOINT = 3, "ADJOINT"


class _Keyword(ParametrizedAttr):
    syntax = "$value"


class ComparisonDirectionAttr(_Keyword, name="stablehlo.comparison_direction"):
    value: ComparisonDirection


class ComparisonTypeAttr(_Keyword, name="stablehlo.comparison_type"):
    value: ComparisonType


class PrecisionAttr(_Keyword, name="stablehlo.precision"):
    """One entry of a `precision_config`."""

    value: Precision


class FftTypeAttr(_Keyword, name="stablehlo.fft_type"):
    value: FftType


class RngDistributionAttr(_Keyword, name="stablehlo.rng_distribution"):
    value: RngDistribution


class RngAlgorithmAttr(_Keyword, name="stablehlo.rng_algorithm"):
    value: RngAlgorithm


class TransposeAttr(_Keyword, name="stablehlo.transpose"):
    value: TransposeKind


def _struct(lists: str, *others: str) -> str:
    members = [f"bracketed(${name})" for name in lists.split()] + [f"${name}" for name in others]
    return f"`<` struct({', '.join(members)}) `>`"


class DotDimensions(ParametrizedAttr, name="stablehlo.dot", kw_only=True):
    """Which dimensions of a `DotGeneral`'s operands are paired, and which are summed over."""

    lhs_batching_dimensions: tuple[int, ...] = ()
    rhs_batching_dimensions: tuple[int, ...] = ()
    lhs_contracting_dimensions: tuple[int, ...] = ()
    rhs_contracting_dimensions: tuple[int, ...] = ()
    syntax = _struct(
        "lhs_batching_dimensions rhs_batching_dimensions "
        "lhs_contracting_dimensions rhs_contracting_dimensions"
    )


class DotAlgorithm(ParametrizedAttr, name="stablehlo.dot_algorithm"):
    """The exact number formats in which a `DotGeneral` works."""

    lhs_precision_type: Type
    rhs_precision_type: Type
    accumulation_type: Type
    lhs_component_count: int
    rhs_component_count: int
    num_primitive_operations: int
    allow_imprecise_accumulation: bool
    syntax = "`<` struct(params) `>`"


class GatherDimensions(ParametrizedAttr, name="stablehlo.gather", kw_only=True):
    """How a `Gather` reads its indices and lays out its slices."""

    offset_dims: tuple[int, ...] = ()
    collapsed_slice_dims: tuple[int, ...] = ()
    operand_batching_dims: tuple[int, ...] = ()
    start_indices_batching_dims: tuple[int, ...] = ()
    start_index_map: tuple[int, ...] = ()
    index_vector_dim: int = 0
    syntax = _struct(
        "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims "
        "start_index_map",
        "index_vector_dim",
    )


class ScatterDimensions(ParametrizedAttr, name="stablehlo.scatter", kw_only=True):
    """How a `Scatter` reads its indices and its updates."""

    update_window_dims: tuple[int, ...] = ()
    inserted_window_dims: tuple[int, ...] = ()
    input_batching_dims: tuple[int, ...] = ()
    scatter_indices_batching_dims: tuple[int, ...] = ()
    scatter_dims_to_operand_dims: tuple[int, ...] = ()
    index_vector_dim: int = 0
    syntax = _struct(
        "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims "
        "scatter_dims_to_operand_dims",
        "index_vector_dim",
    )


def read_list(reader: AttributeReader, read_item: Callable[[], _Item]) -> list[_Item]:
    """Read `[a, b]`."""
    items: list[_Item] = []
    reader.expect("[")
    while not reader.accept("]"):
        if items:
            reader.expect(",")
        items.append(read_item())
    return items


def list_text(items: Iterable[object]) -> str:
    return f"[{', '.join(map(str, items))}]"


class ConvDimensions(ParametrizedAttr, name="stablehlo.conv"):
    """The role of each dimension of a convolution: `ConvDimensions("b01f", "01io", "b01f")`.

    `b` is the batch, `f` the features, `i` and `o` the kernel's input and output features, and a
    number is a spatial dimension. With more than ten of those, give lists of words.
    """

    input: tuple[str, ...]
    kernel: tuple[str, ...]
    output: tuple[str, ...]

    def __new__(cls, input: Iterable[str], kernel: Iterable[str], output: Iterable[str]) -> Self:
        return super().__new__(cls, tuple(input), tuple(kernel), tuple(output))

    def verify(self) -> None:
        """Check that each role is given once."""
        for roles, named in ((self.input, "bf"), (self.kernel, "io"), (self.output, "bf")):
            known = [role for role in roles if role != "?"]
            if sorted(known) != sorted([*named, *map(str, range(len(known) - 2))]):
                raise ValueError(f"{list_text(roles)} needs {' and '.join(named)}, and 0, 1, ...")

    def print_parameters(self) -> str:
        """Write `[b, 0, f]x[0, i, o]->[b, 0, f]`."""
        return f"{list_text(self.input)}x{list_text(self.kernel)}->{list_text(self.output)}"

    @classmethod
    def parse_parameters(cls, reader: AttributeReader) -> Self:
        """Read what `print_parameters` gives."""

        def read_role() -> str:
            if reader.accept("?"):
                return "?"
            return reader.keyword() if reader.at_keyword() else str(reader.integer())

        input = read_list(reader, read_role)
        reader.expect("x")
        kernel = read_list(reader, read_role)
        reader.expect("->")
        return cls(tuple(input), tuple(kernel), tuple(read_list(reader, read_role)))
