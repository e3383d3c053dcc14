"""The builtin dialect: the module, and the cast that bridges two type systems."""

from __future__ import annotations

from pyir.errors import VerificationError
from pyir.ir import (
    Block,
    Dialect,
    GraphRegion,
    IsolatedFromAbove,
    NoTerminator,
    Op,
    Pure,
    Results,
    SingleBlock,
    Symbol,
    SymbolTable,
    Value,
    Values,
    attribute,
    region,
    self_contained,
)
from pyir.rewrite import folder
from pyir.rewrite.guards import defined_by, same_type

__all__ = ["Module", "UnrealizedConversionCast"]


class Module(
    Op,
    name="builtin.module",
    traits=[IsolatedFromAbove, Symbol, SymbolTable, GraphRegion, SingleBlock, NoTerminator],
):
    """A container of functions and other symbols. Build in it with `InsertionPoint(m.body)`."""

    sym_name: str | None = None
    sym_visibility: str | None = attribute(default=None, kw_only=True)
    body_region = region(())

    syntax = "($sym_name^)? attr-dict-with-keyword $body_region"
    default_dialect = "builtin"

    @property
    def body(self) -> Block:
        """The module's one block."""
        return self.body_region.entry_block

    def verify_op(self) -> None:
        """Check that the attributes belong to dialects."""
        for name in self.attributes:
            if "." not in name:
                raise VerificationError(
                    f"can only contain attributes with dialect-prefixed names, found: '{name}'"
                )


class UnrealizedConversionCast(Op, name="builtin.unrealized_conversion_cast", traits=[Pure]):
    """Stands for a conversion between types that a later step will supply or cancel."""

    inputs: Values
    outputs: Results

    syntax = "($inputs^ `:` type($inputs))? `to` type($outputs) attr-dict"

    @self_contained
    def verify_op(self) -> None:
        """Check that there is a result."""
        if not self.results:
            raise VerificationError("expected at least one result for cast operation")

    @folder(
        when=same_type("inputs", "outputs")
        | defined_by("inputs", "builtin.unrealized_conversion_cast")
    )
    def fold(self) -> list[Value] | None:
        """A cast to the same types is none, and nor is one that undoes another."""
        inputs, wanted = self.inputs, [output.type for output in self.outputs]
        if [value.type for value in inputs] == wanted:
            return list(inputs)
        inner = inputs[0].defining_op if inputs else None
        if isinstance(inner, UnrealizedConversionCast) and inner.outputs == inputs:
            return list(inner.inputs) if [value.type for value in inner.inputs] == wanted else None
        return None


Dialect("builtin", closed=True)
