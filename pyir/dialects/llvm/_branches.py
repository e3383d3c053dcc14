"""The ops that end blocks, calls aside."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from pyir.dialects._readable import has_no_attributes, is_readable_switch
from pyir.dialects.llvm._attributes import BlockTagAttr
from pyir.dialects.llvm._fields import as_value, check_types
from pyir.dialects.llvm._types import (
    ArrayType,
    FunctionType,
    PointerType,
    is_integer,
    is_llvm_type,
    is_value_type,
)
from pyir.errors import VerificationError
from pyir.ir import (
    BranchOn,
    CodeSize,
    DenseElementsAttr,
    Edge,
    FirstInBlock,
    FixedOperands,
    ForwardsOnly,
    IntegerType,
    NotInlinable,
    Op,
    OpaqueAttr,
    Operation,
    Pure,
    Result,
    ReturnLike,
    TakesBlockAddress,
    Terminator,
    TypeAttr,
    UnitAttr,
    Value,
    Values,
    VectorType,
    attribute,
    edge,
    i1,
    i32,
    operand,
    result,
    self_contained,
)

if TYPE_CHECKING:
    from pyir.text import OpParser, OpPrinter


_WIDEST_FLAG = 1 << 12


class Branching(Op, traits=[Terminator, ForwardsOnly(is_value_type)]):
    def _check_weights(self, weights: Sequence[int] | None) -> None:
        if weights and len(weights) != len(self.successors):
            raise VerificationError(f"has {len(weights)} weights for {len(self.successors)} edges")


class Branch(Branching, name="llvm.br", traits=[Pure, CodeSize(0)]):
    """Goes to a block: `Branch(block(x, y))`."""

    dest: Edge
    loop_annotation: OpaqueAttr | None = attribute(default=None, kw_only=True)

    syntax = "$dest attr-dict"


def _weighs_two_edges(weights: Sequence[int]) -> bool:
    """An array<i32> of two weights."""
    return len(weights) in (0, 2)


class CondBranch(Branching, name="llvm.cond_br", traits=[Pure, BranchOn("condition")]):
    """Takes one of two edges: `CondBranch(condition, then(x), otherwise())`."""

    condition: Value = operand(i1)
    true_dest: Edge
    false_dest: Edge
    branch_weights: Sequence[int] | None = attribute(
        i32, default=None, check=_weighs_two_edges, kw_only=True
    )
    loop_annotation: OpaqueAttr | None = attribute(default=None, kw_only=True)

    syntax = (
        "$condition (`weights` `(` $branch_weights^ `)`)? `,` $true_dest `,` $false_dest attr-dict"
    )


class Switch(Branching, name="llvm.switch", traits=[Pure, BranchOn("flag", "case_values")]):
    """Takes the edge of the case that equals the flag, or else the default.

    The cases are a dict, or pairs: `Switch(flag, other(), {0: zero(), 1: one(x)})`.
    """

    flag: Value = operand(is_integer)
    default_dest: Edge
    case_dests: Sequence[Edge] = edge(segments="case_operand_segments")
    case_values: DenseElementsAttr | None = attribute(default=None, kw_only=True)
    branch_weights: Sequence[int] | None = attribute(i32, default=None, kw_only=True)

    syntax = """$flag `:` type($flag) `,` $default_dest
        custom<Cases>($case_values, $case_dests) attr-dict"""
    fits_syntax = is_readable_switch

    def __init__(
        self,
        flag: Value | Operation,
        default_dest: Edge,
        cases: Mapping[int, Edge] | Iterable[tuple[int, Edge]] = (),
        *,
        branch_weights: Sequence[int] | None = None,
    ) -> None:
        pairs = list(cases.items() if isinstance(cases, Mapping) else cases)
        numbers = None
        if pairs:
            type = VectorType([len(pairs)], as_value(flag).type)
            numbers = DenseElementsAttr(type, [number for number, _ in pairs])
        super().__init__(
            flag=flag,
            default_dest=default_dest,
            case_dests=[dest for _, dest in pairs],
            case_values=numbers,
            branch_weights=branch_weights,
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
        if (count := 0 if numbers is None else numbers.type.num_elements) != edges:
            raise VerificationError(f"has {count} case values, but {edges} case destinations")
        if numbers is not None and numbers.type.element_type is not self.flag.type:
            raise VerificationError("must have case values of the flag's type")
        self._check_weights(self.branch_weights)

    @classmethod
    def parse_cases(cls, parser: OpParser) -> None:
        """Read `[0: ^a, 1: ^b(%x : i32)]`."""
        (type,), numbers, dests = parser.get_types("flag"), list[int](), []
        if not isinstance(type, IntegerType) or type.width > _WIDEST_FLAG:
            raise parser.error(f"expected an integer type of at most {_WIDEST_FLAG} bits")
        half = 1 << type.width >> 1 or 1
        parser.expect("[")
        while not parser.accept("]"):
            if numbers:
                parser.expect(",")
            numbers.append((parser.integer() + half) % (2 * half) - half)
            parser.expect(":")
            dests.append(parser.edge())
        parser.set("case_dests", dests)
        if numbers:
            parser.set("case_values", DenseElementsAttr(VectorType([len(numbers)], type), numbers))

    def print_cases(self, printer: OpPrinter) -> None:
        """Write what `parse_cases` reads, one case a line."""
        printer.write("[")
        for position, (number, dest) in enumerate(self.cases):
            printer.write("," if position else "")
            printer.newline()
            printer.write("  ", -1 if number is True else int(number), ": ", dest)
        printer.newline()
        printer.write("]")


class IndirectBranch(Branching, name="llvm.indirectbr", traits=[Pure, NotInlinable()]):
    """Takes that one of its edges which leads to the block at a `BlockAddress`."""

    address: Value = operand(PointerType)
    dests: Sequence[Edge] = edge(segments="indbr_operand_segments")

    syntax = "$address `:` type($address) `,` custom<Dests>($dests) attr-dict"

    @classmethod
    def parse_dests(cls, parser: OpParser) -> None:
        """Read `[^a, ^b(%x : i32)]`."""
        dests = list[object]()
        parser.expect("[")
        while not parser.accept("]"):
            if dests:
                parser.expect(",")
            dests.append(parser.edge())
        parser.set("dests", dests)

    def print_dests(self, printer: OpPrinter) -> None:
        """Write what `parse_dests` reads, one edge a line."""
        printer.write("[")
        for position, dest in enumerate(dests := self.dests):
            printer.write("," if position else "")
            printer.newline()
            printer.write(dest)
        if dests:
            printer.newline()
        printer.write("]")


class BlockTag(Op, name="llvm.blocktag", traits=[TakesBlockAddress, NotInlinable(), CodeSize(0)]):
    """Gives its block a number, by which a `BlockAddress` refers to it."""

    tag: BlockTagAttr

    syntax = "$tag attr-dict"


class Return(Op, name="llvm.return", traits=[Pure, ReturnLike, CodeSize(0)]):
    """Leaves a function, or gives a global its value."""

    value: Value | None = operand(is_llvm_type, default=())

    syntax = "attr-dict ($value^ `:` type($value))?"

    def verify_op(self) -> None:
        """Check the value against the function's result."""
        parent = self.parent_op
        stated = None if parent is None else parent.properties.get("function_type")
        if isinstance(stated, TypeAttr) and isinstance(stated.value, FunctionType):
            check_types("operands", self.operands, stated.value.results, "its function returns")


class Unreachable(Op, name="llvm.unreachable", traits=[Terminator, CodeSize(0)]):
    """Ends a block whose end is never reached."""

    syntax = "attr-dict"


class Resume(Op, name="llvm.resume", traits=[Terminator]):
    """Lets the exception that a `LandingPad` gave go on to the caller."""

    value: Value = operand(is_llvm_type)

    syntax = "$value attr-dict `:` type($value)"


class LandingPad(Op, name="llvm.landingpad", traits=[FirstInBlock, FixedOperands()]):
    """Starts the block to which an `Invoke` unwinds, and gives the exception.

    A clause that is an array filters exceptions, and any other catches those of its type.
    """

    result: Result = result(is_llvm_type)
    clauses: Values = operand(is_llvm_type, default=())
    cleanup: bool = attribute(UnitAttr, default=False, kw_only=True)

    fits_syntax = has_no_attributes

    def verify_op(self) -> None:
        """Check that it has something to do, in a function with a personality."""
        parent = self.parent_op
        if parent and parent.name == "llvm.func" and "personality" not in parent.properties:
            raise VerificationError("needs to be in a function with a personality")
        if not self.cleanup and not self.clauses:
            raise VerificationError("needs a clause, or to be a cleanup")
        for position, clause in enumerate(self.clauses):
            source = clause.defining_op
            name = None if source is None else source.name.rpartition(".")[2]
            if not isinstance(clause.type, ArrayType) and name not in _CLAUSE_SOURCES:
                raise VerificationError(f"clause #{position} must be a constant address")

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `cleanup (catch %a : !llvm.ptr) : type`."""
        parser.set("cleanup", parser.accept("cleanup"))
        clauses, types = [], []
        while parser.accept("("):
            if not parser.accept("filter"):
                parser.expect("catch")
            clauses.append(parser.value())
            parser.expect(":")
            types.append(parser.type())
            parser.expect(")")
        parser.set("clauses", clauses, types)
        parser.attr_dict()
        parser.expect(":")
        parser.set("result", parser.type())

    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        printer.write(" cleanup " if self.cleanup else " ")
        for clause in self.clauses:
            kind = "filter" if isinstance(clause.type, ArrayType) else "catch"
            printer.write(f"({kind} ", clause, " : ", clause.type, ") ")
        printer.attr_dict("cleanup")
        printer.write(": ", self.result.type)


_CLAUSE_SOURCES = ("addressof", "zero", "bitcast")
