"""The ops of the cf dialect."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from pyir.dialects._earlier import InterpretedOp
from pyir.dialects._readable import is_readable_switch
from pyir.errors import InterpreterError, VerificationError
from pyir.ir import (
    BranchOn,
    DenseElementsAttr,
    Edge,
    IndexType,
    IntegerAttr,
    IntegerType,
    Op,
    Operation,
    Pure,
    Terminator,
    Type,
    Value,
    VectorType,
    Writes,
    attribute,
    edge,
    i1,
    i32,
    operand,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.interpreter import Interpreter
    from pyir.text import OpParser, OpPrinter

_WIDEST_FLAG = 4096  # bits: the widest element that a list of case values can have


class Assert(Op, name="cf.assert", traits=[Writes]):
    """Stops the program with a message unless the condition holds."""

    condition: Value = operand(i1)
    message: str = attribute(name="msg")

    syntax = "$condition `,` $message attr-dict"

    def interpret(self, interpreter: Interpreter, condition: bool) -> None:
        """Raise an `InterpreterError` unless the condition holds."""
        if not condition:
            raise InterpreterError(f"assertion failed: {self.message}")


class Branch(InterpretedOp, name="cf.br", traits=[Pure, Terminator]):
    """Goes to a block: `Branch(block(x, y))`."""

    dest: Edge

    syntax = "$dest attr-dict"


def _weighs_two_edges(weights: Sequence[int]) -> bool:
    """An array<i32> of two weights that are not both zero."""
    return not weights or (len(weights) == 2 and any(weights))


class CondBranch(
    InterpretedOp, name="cf.cond_br", traits=[Pure, Terminator, BranchOn("condition")]
):
    """Takes one of two edges: `CondBranch(condition, then(x), otherwise())`."""

    condition: Value = operand(i1)
    true_dest: Edge
    false_dest: Edge
    branch_weights: Sequence[int] | None = attribute(
        i32, default=None, check=_weighs_two_edges, kw_only=True
    )

    syntax = (
        "$condition (`weights` `(` $branch_weights^ `)`)? `,` $true_dest `,` $false_dest attr-dict"
    )


def _holds_integers(elements: DenseElementsAttr) -> bool:
    """Dense integer elements."""
    return isinstance(elements.type.element_type, IntegerType | IndexType)


class Switch(
    InterpretedOp, name="cf.switch", traits=[Pure, Terminator, BranchOn("flag", "case_values")]
):
    """Takes the edge of the first case that equals the flag, or else the default.

    The cases are a dict, or pairs: `Switch(flag, other(), {0: zero(), 1: one(x)})`.
    """

    flag: Value = operand(IntegerType)
    default_dest: Edge
    case_dests: Sequence[Edge] = edge(segments="case_operand_segments")
    case_values: DenseElementsAttr | None = attribute(default=None, check=_holds_integers)

    def __init__(
        self,
        flag: Value | Operation,
        default_dest: Edge,
        cases: Mapping[int, Edge] | Iterable[tuple[int, Edge]] = (),
    ) -> None:
        pairs = list(cases.items() if isinstance(cases, Mapping) else cases)
        value = flag.result if isinstance(flag, Operation) else flag
        numbers = None
        if pairs and isinstance(value, Value) and isinstance(value.type, IntegerType):
            numbers = _case_values([number for number, _ in pairs], value.type)
        super().__init__(
            flag=flag,
            default_dest=default_dest,
            case_dests=[dest for _, dest in pairs],
            case_values=numbers,
        )

    @property
    def cases(self) -> list[tuple[int, Edge]]:
        """Each case's number, as `Value.constant` would give it, with its edge."""
        numbers = self.case_values
        return [] if numbers is None else list(zip(numbers.values, self.case_dests, strict=True))

    @self_contained
    def verify_op(self) -> None:
        """Check that there is one case value, of the flag's type, for each case."""
        numbers, edges = self.case_values, len(self.successors) - 1
        count = 0 if numbers is None else numbers.type.num_elements
        if getattr(self.flag.type, "width", 0) > _WIDEST_FLAG:
            raise VerificationError(f"may have a flag of at most {_WIDEST_FLAG} bits")
        if count != edges:
            raise VerificationError(f"has {count} case values, but {edges} case destinations")
        if numbers is not None and numbers.type.element_type is not self.flag.type:
            raise VerificationError(
                f"'flag' has type '{self.flag.type}', "
                f"but the case values have type '{numbers.type.element_type}'"
            )

    fits_syntax = is_readable_switch

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `%flag : i32, [default: ^a, 1: ^b]`."""
        flag = parser.value()
        parser.expect(":")
        type = parser.type()
        if not isinstance(type, IntegerType):
            raise parser.error(f"expected an integer type, not '{type}'")
        if type.width > _WIDEST_FLAG:
            raise parser.error(f"a switch's flag may have at most {_WIDEST_FLAG} bits")
        parser.set("flag", flag, type)
        for token in (",", "[", "default", ":"):
            parser.expect(token)
        parser.set("default_dest", parser.edge())
        numbers, dests = [], []
        while parser.accept(","):
            numbers.append(IntegerAttr.wrapping(parser.integer(), type).value)
            parser.expect(":")
            dests.append(parser.edge())
        parser.expect("]")
        parser.set("case_dests", dests)
        parser.set("case_values", _case_values(numbers, type) if numbers else None)
        parser.attr_dict()

    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads, one case a line."""
        type, cases = self.flag.type, self.cases
        printer.write(" ", self.flag, " : ", type, ", [")
        printer.newline()
        printer.write("  default: ", self.default_dest)
        for number, dest in cases:
            printer.write(",")
            printer.newline()
            printer.write("  ", _case_text(number, type), ": ", dest)
        if cases:
            printer.newline()
        printer.write("]")
        printer.attr_dict("case_values")


def _case_text(number: int, type: Type) -> int:
    """Unsigned as MLIR writes it, unless it would then not read it back."""
    unsigned = IntegerAttr(number, type).unsigned_value
    return unsigned if unsigned < 1 << 63 else number


def _case_values(numbers: list[int], type: IntegerType) -> DenseElementsAttr:
    return DenseElementsAttr(VectorType([len(numbers)], type), numbers)
