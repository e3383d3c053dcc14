"""The ops that kernels need of a dialect. Each is built once, and then copied without Python."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from contextvars import Context
from typing import Any, TypeAlias

from pyir._storage._opinfo import OpInfo
from pyir.ir import (
    AddressOf,
    Block,
    DenseArrayAttr,
    Dialect,
    DictionaryAttr,
    ForwardsOnly,
    InsertionPoint,
    Marks,
    Operation,
    SymbolTable,
    Type,
    Value,
    i32,
)
from pyir.ir._dialect import build_branch, build_undefined
from pyir.ir._schema import FieldKind
from pyir.ir.traits import _token_types
from pyir.rewrite._constants import Materializer
from pyir.scalars import Scalar, build_scalar

# A block of ops; their value; how many of the block's arguments stand for operands; and whether it
# is a jump, in which the block itself stands for the target.
Template: TypeAlias = tuple[Block, Value | None, int, bool]


def _record(build: Callable[..., object], types: Sequence[Type] = ()) -> Template:
    block = Block(types)
    with InsertionPoint(block):
        built = build(*block.arguments)
    value = built.result if isinstance(built, Operation) else built
    return block, value if isinstance(value, Value) else None, len(types), False


def _if_built(template: Template) -> Template | None:
    return None if template[1] is None else template


def _symbol_table_of(op: Operation) -> Operation:
    while not op.has_trait(SymbolTable) and op.parent_op is not None:
        op = op.parent_op
    return op


class Templates:
    def __init__(self) -> None:
        self._known: dict[Hashable, Template | None] = {}
        self._materialize = Materializer()

    def get(self, kind: str, near: Operation, first: Any, second: Any) -> Template | None:
        parent = near.parent_op
        key: Hashable = kind, near.name, parent and parent.name, first, second
        if kind in ("note", "contents"):
            key = key, _symbol_table_of(near), *near.properties.items()
        if key not in self._known:
            # An empty context has no listener and no insertion point.
            self._known[key] = Context().run(getattr(self, f"_{kind}"), near, first, second)
        return self._known[key]

    def _undefined(self, near: Operation, type: Type, _: None) -> Template:
        return _record(lambda: build_undefined(near, type))

    def _jump(self, near: Operation, *_: None) -> Template:
        block = Block()
        with InsertionPoint(block):
            build_branch(near, block())
        return block, None, 0, True

    def _constant(self, near: Operation, type: Type, number: int) -> Template | None:
        return _if_built(_record(lambda: self._materialize(near, number, type)))

    def _select(self, near: Operation, condition: Type, type: Type) -> Template | None:
        # A dialect that builds its own constants is not to be mixed with arith.
        dialect = Dialect.find(near.name.partition(".")[0])
        place = near if dialect is None or dialect.constant is None else dialect.name

        def build(*operands: Value) -> Operation | None:
            return build_scalar(place, Scalar.SELECT, operands, [type])

        return _if_built(_record(build, [condition, type, type]))

    def _note(self, mark: Operation, type: Type, _: None) -> Template | None:
        marks = Marks.of(mark)
        if marks is None:
            return None
        template = _record(lambda value: marks.build_value_note(mark, value), [type])
        return template if template[0].operations else None

    def _contents(self, address: Operation, type: Type, offset: int) -> Template | None:
        variable = AddressOf.of(address)
        if variable is None:
            return None
        return _if_built(_record(lambda: variable.build_contents(address, offset, type)))


def can_forward(terminator: OpInfo, type: Type) -> bool:
    limits = (trait for trait in terminator.trait_objects if isinstance(trait, ForwardsOnly))
    return type not in _token_types and all(limit._accepts(type) for limit in limits)


def can_hold(info: OpInfo, operand_group: int, as_result: bool, type: Type) -> bool:
    fields = () if info.schema is None else info.schema.fields
    growing = [f for f in fields if f.kind == FieldKind.OPERAND and f.group == operand_group]
    if as_result:
        growing += [field for field in fields if field.kind == FieldKind.RESULT][-1:]
    limits = [field.constraint for field in growing if field.constraint is not None]
    return all(limit is type if isinstance(limit, Type) else limit(type) for limit in limits)


def with_more_operands(
    properties: DictionaryAttr, name: str, group: int, count: int
) -> DictionaryAttr:
    sizes = list(properties[name].to_python())
    sizes[group] += count
    return DictionaryAttr.of({**properties, name: DenseArrayAttr(i32, sizes)})
