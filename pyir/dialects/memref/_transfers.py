"""The ops that move memory in the background: prefetches and DMA."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pyir.dialects._checked import CheckedOp
from pyir.dialects._readable import has_no_attributes
from pyir.dialects._structure import Operands
from pyir.dialects.memref._casts import Cast, bypass_casts
from pyir.dialects.memref._constraints import check_rank
from pyir.errors import VerificationError
from pyir.ir import (
    IntegerAttr,
    MemRefType,
    Operation,
    Value,
    Values,
    Writes,
    attribute,
    i32,
    index,
    operand,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by

if TYPE_CHECKING:
    from pyir.interpreter import Interpreter
    from pyir.text import OpParser, OpPrinter, ValueName


def _is_locality(hint: IntegerAttr) -> bool:
    """An i32 from 0 to 3."""
    return 0 <= hint.value <= 3


def _parse_choice(parser: OpParser, true: str, false: str) -> bool:
    parser.expect(",")
    if parser.accept(true):
        return True
    if parser.accept(false):
        return False
    raise parser.error(f"expected '{true}' or '{false}'")


class Prefetch(CheckedOp, name="memref.prefetch", traits=[Writes]):
    """Asks for an element to be cached. Locality goes from 0 (none) to 3 (keep it)."""

    memref: Value = operand(MemRefType)
    indices: Values = operand(index)
    is_write: bool = attribute(name="isWrite")
    locality_hint: int = attribute(i32, name="localityHint", check=_is_locality)
    is_data_cache: bool = attribute(name="isDataCache")

    fits_syntax = has_no_attributes

    @self_contained
    def verify_op(self) -> None:
        """Check the number of indices."""
        check_rank(self.memref, len(self.operands) - 1)

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `%memref[%i], read, locality<3>, data : memref<4xf32>`."""
        memref = parser.value()
        parser.set("indices", parser.values("[]"))
        parser.set("is_write", _parse_choice(parser, "write", "read"))
        for token in ",", "locality", "<":
            parser.expect(token)
        parser.set("locality_hint", parser.integer())
        parser.expect(">")
        parser.set("is_data_cache", _parse_choice(parser, "data", "instr"))
        parser.attr_dict()
        parser.expect(":")
        parser.set("memref", memref, parser.type())

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        access = "write" if self.is_write else "read"
        cache = "data" if self.is_data_cache else "instr"
        printer.write(" ", self.memref, "[", self.indices, "]")
        printer.write(f", {access}, locality<{self.locality_hint}>, {cache}")
        printer.attr_dict("is_write", "locality_hint", "is_data_cache")
        printer.write(" : ", self.memref.type)

    @folder(when=defined_by("memref", Cast))
    def fold(self) -> None:
        """Look through a cast."""
        bypass_casts(self, 0)

    def interpret(self, interpreter: Interpreter, *operands: object) -> None:
        """There is no cache here."""


class DmaStart(CheckedOp, name="memref.dma_start"):
    """Starts to copy `count` elements. `strides` is nothing, or a stride and a count per stride."""

    # One list, as MLIR has it: the ranks of the three memrefs say where each part ends.
    values: Values

    fits_syntax = has_no_attributes

    def __init__(
        self,
        source: Value | Operation,
        source_indices: Operands,
        target: Value | Operation,
        target_indices: Operands,
        count: Value | Operation,
        tag: Value | Operation,
        tag_indices: Operands,
        strides: Operands = (),
    ) -> None:
        ends = [source, *source_indices, target, *target_indices]
        super().__init__([*ends, count, tag, *tag_indices, *strides])

    def _parts(self) -> list[tuple[Value, ...]]:
        """The source, the target and the tag with their indices; the count; the strides."""
        rest, parts = self.values, []
        for role in "source", "target", "count", "tag":
            type = rest[0].type if rest else None
            if role == "count":
                length = 1
            elif isinstance(type, MemRefType) and len(rest) > type.rank:
                length = 1 + type.rank
            else:
                raise VerificationError(f"expects a memref and its indices as the {role}")
            parts.append(rest[:length])
            rest = rest[length:]
        return [*parts, rest]

    @self_contained
    def verify_op(self) -> None:
        """Check the number and the types of the operands."""
        source, target, count, tag, strides = self._parts()
        if len(strides) not in (0, 2):
            raise VerificationError("incorrect number of operands")
        if any(n.type is not index for n in (*source[1:], *target[1:], *count, *tag[1:], *strides)):
            raise VerificationError("expects indices, counts and strides of index type")

    @classmethod
    def parse_syntax(cls, parser: OpParser) -> None:
        """Read `%source[%i], %target[%j], %count, %tag[%k], %stride, %n : types`."""
        names: list[ValueName] = []
        memrefs = []
        for role in "source", "target", "count", "tag":
            if names:
                parser.expect(",")
            names.append(parser.value())
            if role != "count":
                memrefs.append(len(names) - 1)
                names += parser.values("[]")
        while parser.accept(","):
            names.append(parser.value())
        parser.attr_dict()
        parser.expect(":")
        if len(types := parser.types()) != 3:
            raise parser.error("expected the types of the source, the target and the tag")
        known = dict(zip(memrefs, types, strict=True))
        parser.set("values", names, [known.get(at, index) for at in range(len(names))])

    @self_contained
    def print_syntax(self, printer: OpPrinter) -> None:
        """Write what `parse_syntax` reads."""
        source, target, count, tag, strides = self._parts()
        printer.write(" ", source[0], "[", source[1:], "], ", target[0], "[", target[1:], "], ")
        printer.write(count, ", ", tag[0], "[", tag[1:], "]", ", " if strides else "", strides)
        printer.attr_dict()
        printer.write(" : ", [source[0].type, target[0].type, tag[0].type])

    @folder(when=defined_by("values", Cast))
    def fold(self) -> None:
        """Look through casts."""
        bypass_casts(self, *range(len(self.operands)))


class DmaWait(CheckedOp, name="memref.dma_wait"):
    """Waits for the `DmaStart` that has this tag."""

    tag: Value = operand(MemRefType)
    tag_indices: Values = operand(index)
    count: Value = operand(index)

    syntax = "$tag `[` $tag_indices `]` `,` $count attr-dict `:` type($tag)"

    @self_contained
    def verify_op(self) -> None:
        """Check the number of indices."""
        check_rank(self.tag, len(self.operands) - 2)

    @folder(when=defined_by("tag", Cast))
    def fold(self) -> None:
        """Look through a cast."""
        bypass_casts(self, 0)
