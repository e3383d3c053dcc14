"""Products, convolutions, transforms and the other ops of linear algebra."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pyir.dialects.stablehlo._attributes import (
    ConvDimensions,
    DotAlgorithm,
    DotDimensions,
    FftType,
    FftTypeAttr,
    PrecisionAttr,
    TransposeAttr,
    TransposeKind,
    list_text,
    read_list,
)
from pyir.dialects.stablehlo._base import (
    SIGNATURE,
    TENSOR,
    Shape,
    Shaped,
    are_compatible,
    check_count,
    check_dimensions,
    read_signature,
    same_elements,
    shape_of,
)
from pyir.errors import VerificationError
from pyir.ir import (
    ArrayAttr,
    DenseArrayAttr,
    DenseElementsAttr,
    Op,
    Pure,
    RankedTensorType,
    Result,
    Value,
    attribute,
    f32,
    i1,
    i64,
    operand,
    result,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter


def _holds_precisions(array: ArrayAttr) -> bool:
    """An array of precisions."""
    return all(isinstance(each, PrecisionAttr) for each in array)


class _Product(Shaped):
    lhs: Value = operand(TENSOR)
    rhs: Value = operand(TENSOR)
    precision_config: ArrayAttr | None = attribute(
        default=None, check=_holds_precisions, kw_only=True
    )

    def _fixes_element(self) -> bool:
        return False

    @classmethod
    def parse_options(cls, parser: OpParser, *fields: str) -> None:
        """Read `, precision = [HIGH, HIGH], algorithm = <...>`. Both are optional."""
        while parser.accept(","):
            is_algorithm = "algorithm" in fields and parser.accept("algorithm")
            if not is_algorithm:
                parser.expect("precision")
            parser.expect("=")
            if is_algorithm:
                parser.set("algorithm", parser.stripped(DotAlgorithm))
            else:
                words = read_list(parser, parser.keyword)
                parser.set("precision_config", ArrayAttr(map(PrecisionAttr, words)))  # type: ignore[arg-type]

    @self_contained
    def print_options(self, printer: OpPrinter) -> None:
        """Write what `parse_options` reads."""
        if (precisions := self.precision_config) is not None:
            printer.write(", precision = ", list_text(each.value.name for each in precisions))  # type: ignore[attr-defined]
        if (algorithm := getattr(self, "algorithm", None)) is not None:
            printer.write(", algorithm = ")
            printer.stripped(algorithm)


def _product_shape(lhs: Shape, rhs: Shape, numbers: DotDimensions) -> Shape:
    left = numbers.lhs_batching_dimensions + numbers.lhs_contracting_dimensions
    right = numbers.rhs_batching_dimensions + numbers.rhs_contracting_dimensions
    check_dimensions("dimensions of lhs", left, len(lhs))
    check_dimensions("dimensions of rhs", right, len(rhs))
    check_count(
        "batching dimensions", numbers.rhs_batching_dimensions, len(numbers.lhs_batching_dimensions)
    )
    if not are_compatible([lhs[at] for at in left], [rhs[at] for at in right]):
        raise VerificationError("pairs dimensions whose sizes differ")
    return [
        *(lhs[at] for at in numbers.lhs_batching_dimensions),
        *(size for at, size in enumerate(lhs) if at not in left),
        *(size for at, size in enumerate(rhs) if at not in right),
    ]


class Dot(_Product, name="stablehlo.dot"):
    """The product of vectors or matrices."""

    result: Result = result(TENSOR)

    syntax = "$lhs `,` $rhs `` custom<Options>($precision_config)" + SIGNATURE

    def _shape(self) -> Shape:
        lhs = shape_of(self.lhs)
        numbers = DotDimensions(
            lhs_contracting_dimensions=(len(lhs) - 1,), rhs_contracting_dimensions=(0,)
        )
        return _product_shape(lhs, shape_of(self.rhs), numbers)


class DotGeneral(_Product, name="stablehlo.dot_general"):
    """Sums products over the contracting dimensions, for each index of the batching ones."""

    dot_dimension_numbers: DotDimensions
    algorithm: DotAlgorithm | None = attribute(default=None, kw_only=True)
    result: Result = result(TENSOR)

    syntax = (
        """$lhs `,` $rhs `,` custom<Pairs>($dot_dimension_numbers)
        `` custom<Options>($precision_config, $algorithm)"""
        + SIGNATURE
    )

    def _shape(self) -> Shape:
        return _product_shape(shape_of(self.lhs), shape_of(self.rhs), self.dot_dimension_numbers)

    @classmethod
    def parse_pairs(cls, parser: OpParser) -> None:
        """Read `batching_dims = [0] x [0], contracting_dims = [2] x [1]`."""
        lists: dict[str, tuple[int, ...]] = {}
        for kind in (
            ("batching", "contracting") if parser.peek("batching_dims") else ["contracting"]
        ):
            for token in (*"," * bool(lists), f"{kind}_dims", "="):
                parser.expect(token)
            lists[f"lhs_{kind}_dimensions"] = tuple(read_list(parser, parser.integer))
            parser.expect("x")
            lists[f"rhs_{kind}_dimensions"] = tuple(read_list(parser, parser.integer))
        parser.set("dot_dimension_numbers", DotDimensions(**lists))

    @self_contained
    def print_pairs(self, printer: OpPrinter) -> None:
        """Write what `parse_pairs` reads."""
        numbers = self.dot_dimension_numbers
        batching = numbers.lhs_batching_dimensions, numbers.rhs_batching_dimensions
        contracting = numbers.lhs_contracting_dimensions, numbers.rhs_contracting_dimensions
        if any(batching):
            printer.write("batching_dims = ", " x ".join(map(list_text, batching)), ", ")
        printer.write("contracting_dims = ", " x ".join(map(list_text, contracting)))


class _Convolving(_Product):
    dimension_numbers: ConvDimensions
    feature_group_count: int = attribute(default=1, kw_only=True)
    batch_group_count: int = attribute(default=1, kw_only=True)
    window_strides: Sequence[int] | None = attribute(default=None, kw_only=True)
    lhs_dilation: Sequence[int] | None = attribute(default=None, kw_only=True)
    rhs_dilation: Sequence[int] | None = attribute(default=None, kw_only=True)
    window_reversal: DenseArrayAttr | None = attribute(default=None, kw_only=True)


_WINDOW = {
    "stride": "window_strides",
    "pad": "padding",
    "lhs_dilate": "lhs_dilation",
    "rhs_dilate": "rhs_dilation",
    "reverse": "window_reversal",
}


def _holds_pairs(padding: DenseElementsAttr) -> bool:
    """Pairs of i64."""
    shape = padding.type.shape or ()
    return padding.type.element_type is i64 and shape[1:] == (2,) and (shape[0] or 0) < 1 << 16


class Convolution(_Convolving, name="stablehlo.convolution"):
    """Slides the kernel `rhs` over `lhs`, and sums the products in each window."""

    padding: DenseElementsAttr | None = attribute(default=None, check=_holds_pairs, kw_only=True)
    result: Result = result(TENSOR)

    def _shape(self) -> Shape:
        numbers, lhs, rhs = self.dimension_numbers, shape_of(self.lhs), shape_of(self.rhs)
        check_count("dimensions of lhs", lhs, len(numbers.input))
        check_count("dimensions of rhs", rhs, len(numbers.kernel))
        input, kernel = (
            dict(zip(numbers.input, lhs, strict=True)),
            dict(zip(numbers.kernel, rhs, strict=True)),
        )
        batch, count = input["b"], len(lhs) - 2
        sizes = {"b": batch and batch // max(self.batch_group_count, 1), "f": kernel["o"]}
        options = [
            *(
                each or [1] * count
                for each in (self.window_strides, self.lhs_dilation, self.rhs_dilation)
            ),
            (self.padding and self.padding.to_python()) or [(0, 0)] * count,
        ]
        for each in options:
            check_count("entries in each list of the window", each, count)
        for axis, (stride, spread, dilation, (low, high)) in enumerate(zip(*options, strict=True)):
            size, width = input.get(str(axis)), kernel.get(str(axis))
            if min(stride, spread, dilation) < 1:
                raise VerificationError("expects positive strides and dilations")
            if size is not None and width is not None:
                padded = low + (size and (size - 1) * spread + 1) + high
                reach = width and (width - 1) * dilation + 1
                sizes[str(axis)] = (padded - reach) // stride + 1 if 0 < padded >= reach else 0
        return [sizes.get(role) for role in numbers.output]

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `(%a, %b) dim_numbers = [b, f]x[i, o]->[b, f], window = {stride = [], ...}`."""

        def read_flag() -> bool:
            return parser.accept("true") or (not parser.accept("false") and bool(parser.integer()))

        operands = parser.values("()")
        for token in ("dim_numbers", "="):
            parser.expect(token)
        parser.set("dimension_numbers", ConvDimensions.parse_parameters(parser))
        for token in (",", "window", "=", "{"):
            parser.expect(token)
        while not parser.accept("}"):
            if (key := parser.keyword()) not in _WINDOW:
                raise parser.error(f"expected one of {', '.join(_WINDOW)}, not '{key}'")
            parser.expect("=")
            if key == "pad":
                pairs = read_list(parser, lambda: read_list(parser, parser.integer))
                parser.set(
                    "padding", DenseElementsAttr(RankedTensorType([len(pairs), 2], i64), pairs)
                )
            elif key == "reverse":
                parser.set("window_reversal", DenseArrayAttr(i1, read_list(parser, read_flag)))
            else:
                parser.set(_WINDOW[key], read_list(parser, parser.integer))
            parser.accept(",")
        parser.attr_dict()
        signature = read_signature(parser, len(operands), 1)
        if len(operands) != 2:
            raise parser.error("expected two operands")
        for field, value, type in zip(("lhs", "rhs"), operands, signature.inputs, strict=True):
            parser.set(field, value, type)
        parser.set("result", signature.results[0])

    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        given = {key: self.properties.get(field) for key, field in _WINDOW.items()}
        window = [
            f"{key} = {each.to_python()}".lower() for key, each in given.items() if each is not None
        ]
        printer.write(
            "(", self.operands, ") dim_numbers = ", self.dimension_numbers.print_parameters()
        )
        printer.write(", window = {", window, "}")
        hidden = {"dimension_numbers", *_WINDOW.values()}
        shown = {name: each for name, each in self.properties.items() if name not in hidden}
        printer.dictionary({**self.attributes, **shown})
        printer.write(" : ")
        printer.functional_type(self.operands, self.results)


class DynamicConv(_Convolving, name="stablehlo.dynamic_conv"):
    """A `Convolution` with the padding in a tensor."""

    padding: Value = operand(TENSOR)
    result: Result = result(TENSOR)


class Einsum(Op, name="stablehlo.einsum", traits=[Pure]):
    """A sum of products, written as for `numpy.einsum`."""

    lhs: Value = operand(TENSOR)
    rhs: Value = operand(TENSOR)
    einsum_config: str
    result: Result = result(TENSOR)

    syntax = "$lhs `,` $rhs `,` `config` `=` $einsum_config" + SIGNATURE


class UnaryEinsum(Op, name="stablehlo.unary_einsum", traits=[Pure]):
    """An `Einsum` of one operand."""

    input: Value = operand(TENSOR)
    einsum_config: str
    result: Result = result(TENSOR)

    syntax = "$input `,` `config` `=` $einsum_config" + SIGNATURE


class Fft(Op, name="stablehlo.fft", traits=[Pure]):
    """The Fourier transform over the last dimensions."""

    input: Value = operand(TENSOR)
    fft_type: FftType = attribute(FftTypeAttr)
    fft_length: Sequence[int]
    result: Result = result(TENSOR)

    syntax = "$input `,` `type` `=` $fft_type `,` `length` `=` $fft_length" + SIGNATURE


def _check_square(shape: Shape) -> None:
    if len(shape) < 2 or not are_compatible(shape[-1:], shape[-2:-1]):
        raise VerificationError(f"expects square matrices, not the shape {list(shape)}")


class Cholesky(Shaped, name="stablehlo.cholesky"):
    """The triangular factor of each positive definite matrix."""

    a: Value = operand(TENSOR)
    lower: bool | None = attribute(default=None, kw_only=True)
    result: Result = result(TENSOR)

    syntax = """$a (`,` `lower` `=` $lower^)? attr-dict `:`
        custom<SameOperandsAndResultType>(type($a), type($result))"""

    def _shape(self) -> Shape:
        _check_square(shape := shape_of(self.a))
        return shape


class TriangularSolve(Shaped, name="stablehlo.triangular_solve"):
    """The `x` for which `a @ x`, or else `x @ a`, is `b`."""

    a: Value = operand(TENSOR)
    b: Value = operand(TENSOR)
    left_side: bool
    lower: bool
    unit_diagonal: bool
    transpose_a: TransposeKind = attribute(TransposeAttr)
    result: Result = result(TENSOR)

    def _shape(self) -> Shape:
        _check_square(shape_of(self.a))
        return shape_of(self.b)


class _Normalizing(Op, traits=[Pure]):
    input: Value = operand(TENSOR)
    scale: Value = operand(TENSOR)
    epsilon: float = attribute(f32, kw_only=True)
    feature_index: int = attribute(kw_only=True)

    verify_op = same_elements()


class BatchNormInference(_Normalizing, name="stablehlo.batch_norm_inference"):
    """Normalises each feature by a given mean and variance."""

    offset: Value = operand(TENSOR)
    mean: Value = operand(TENSOR)
    variance: Value = operand(TENSOR)
    result: Result = result(TENSOR)


class BatchNormTraining(_Normalizing, name="stablehlo.batch_norm_training"):
    """Normalises each feature by its own mean and variance, and gives those too."""

    offset: Value = operand(TENSOR)
    output: Result = result(TENSOR)
    batch_mean: Result = result(TENSOR)
    batch_var: Result = result(TENSOR)

    result_names = ("output", "batch_mean", "batch_var")


class BatchNormGrad(_Normalizing, name="stablehlo.batch_norm_grad"):
    """The gradients of the operands of a `BatchNormTraining`."""

    mean: Value = operand(TENSOR)
    variance: Value = operand(TENSOR)
    grad_output: Value = operand(TENSOR)
    grad_operand: Result = result(TENSOR)
    grad_scale: Result = result(TENSOR)
    grad_offset: Result = result(TENSOR)

    result_names = ("grad_operand", "grad_scale", "grad_offset")
