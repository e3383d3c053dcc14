"""The trait `Computes`, and building the op of a dialect that computes something."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from contextvars import Context
from typing import Any

from pyir._storage._opinfo import OpInfo, TableSlot, op_info
from pyir.errors import DefinitionError, VerificationError
from pyir.ir import (
    Attribute,
    Block,
    BoolAttr,
    Commutative,
    Dialect,
    DictionaryAttr,
    InsertionPoint,
    Interface,
    NoEffects,
    Operation,
    Pure,
    Type,
    UnitAttr,
    Value,
    self_contained,
)
from pyir.ir._draft import Draft
from pyir.ir._schema import Field, FieldKind, Schema
from pyir.scalars._computation import MODES, Computation, numbers_from
from pyir.scalars._compute import ScalarTable, decode
from pyir.scalars._operations import (
    DIVISIONS,
    FLAG_WORDS,
    FloatPredicate,
    Predicate,
    Scalar,
    ScalarFlag,
)
from pyir.scalars._types import is_float_like, is_integer_like

_MOST_REMEMBERED = 4096

# For each dialect and scalar, the names of the ops that have stated it.
_stated: dict[tuple[str, Scalar], dict[str, None]] = {}
_kinds: dict[object, tuple[OpInfo, int, DictionaryAttr] | None] = {}


class Computes(Interface):
    """The op computes this scalar operation, on each element if it takes vectors or tensors.

    That makes it pure, and commutative if the operation is; a division is speculatable only by a
    harmless constant. The op folds, is simplified by rules, runs and is lowered.

    - `flags` names an attribute that holds several flags: by their names, as a `FlagsAttr` does, or
      as a number in which 1 is nsw and 2 is nuw. Or it is the flags that the op always has.
    - `nsw`, `exact` and the like each name a unit or bool attribute that holds one flag.
    - `predicate` names the attribute that holds a comparison's predicate, as an enum, a word or
      MLIR's number for it. Or it is the predicate that the op always has.
    - `rounding` names the attribute that holds the rounding mode of a `FLOAT_TRUNCATE`.
    - `portable` keeps the op from being folded where the machine could matter: if the result
      differs when `index` has 32 bits, or if a float conversion rounds.
    """

    def __init__(
        self,
        scalar: Scalar,
        *,
        flags: str | ScalarFlag = ScalarFlag.NONE,
        predicate: str | Predicate | FloatPredicate = "predicate",
        rounding: str | None = None,
        nsw: str | None = None,
        nuw: str | None = None,
        exact: str | None = None,
        disjoint: str | None = None,
        nneg: str | None = None,
        nonzero: str | None = None,
        portable: bool = False,
    ) -> None:
        if not isinstance(scalar, Scalar):
            raise DefinitionError(f"Computes takes a member of Scalar, not {scalar!r}")
        singles = enumerate([nsw, nuw, exact, disjoint, nneg, nonzero])
        self.scalar, self._portable = scalar, bool(portable)
        self._stored = [(name, ScalarFlag(1 << bit)) for bit, name in singles if name is not None]
        self._fixed = flags if isinstance(flags, ScalarFlag) else ScalarFlag.NONE
        for flag in (self._fixed, *(flag for _, flag in self._stored)):
            if flag not in scalar.possible_flags:
                raise DefinitionError(f"{flag.name} means nothing on {scalar.name}")
        if not isinstance(flags, ScalarFlag):
            self._stored.append((flags, scalar.possible_flags))
        if not all(isinstance(name, str) for name, _ in self._stored):
            raise DefinitionError("Computes takes the names of the attributes that hold flags")
        is_comparison = scalar in (Scalar.COMPARE, Scalar.FCOMPARE)
        self._mode = predicate if is_comparison else rounding
        if is_comparison and not isinstance(predicate, (str, MODES[scalar])):
            raise DefinitionError(f"{scalar.name} needs a {MODES[scalar].__name__}, or a name")
        if (not is_comparison and predicate != "predicate") or (
            rounding is not None and scalar is not Scalar.FLOAT_TRUNCATE
        ):
            raise DefinitionError(f"{scalar.name} takes no such predicate or rounding mode")
        effects = NoEffects if scalar in DIVISIONS else Pure
        self.implied_traits = (effects, Commutative) if scalar.is_commutative else (effects,)

    def __repr__(self) -> str:
        return f"Computes({self.scalar})"

    @self_contained
    def verify(self, op: Operation) -> None:
        """Refuse an operation for integers on floats, and the other way round."""
        if self.scalar in (Scalar.SELECT, Scalar.FREEZE, Scalar.BITCAST) or not op.operands:
            return
        type = op.operands[0].type
        wants_floats = self.scalar.value >= Scalar.FLOAT_TO_SIGNED.value
        if is_integer_like(type) if wants_floats else is_float_like(type):
            wanted = "floats" if wants_floats else "integers"
            raise VerificationError(f"computes {self.scalar.name}, which takes {wanted}, on {type}")

    def _compile(self, draft: Draft) -> None:
        scalar, schema = self.scalar, draft.schema
        counts = scalar.operand_count, scalar.result_count
        if schema is not None:
            kinds = schema.operand_groups.kinds, schema.result_groups.kinds
            if kinds != tuple(map(bytes, counts)) or schema.region_groups.kinds:
                raise DefinitionError(
                    f"an op that computes {scalar.name} has {counts[0]} single operand(s), "
                    f"{counts[1]} result(s) and no region"
                )
        name = draft.property(self._mode) if isinstance(self._mode, str) else None
        words = tuple(mode.name.lower() for mode in MODES.get(scalar, ()))
        numbers = dict(enumerate(range(len(words))))
        fixed = (
            -1 if name and scalar is not Scalar.FLOAT_TRUNCATE else getattr(self._mode, "value", 0)
        )
        field: Any = None if schema is None else _attribute_fields(schema).get(name)
        if field is not None and field.codec.enum is not None:
            numbers = {each.value: _mode_named(each.name, words) for each in field.codec.enum}
            if field.default is not None:
                fixed = numbers[field.default.value]
        draft.tables[TableSlot.SCALAR_TABLE] = ScalarTable(
            scalar.value,
            *counts,
            self._portable,
            self._fixed.value,
            tuple((draft.property(each), flags.value) for each, flags in self._stored),
            fixed,
            name,
            words,
            numbers,
            None if schema is None else schema.property_names,
        )
        _stated.setdefault((draft.name.partition(".")[0], scalar), {})[draft.name] = None
        _kinds.clear()

    def _properties(self, schema: Schema, wanted: Computation) -> dict[str, Attribute]:
        """Those that say as much of `wanted` as the class can."""
        draft, fields = Draft(schema.op_name, schema), _attribute_fields(schema)
        values = [(name, wanted.flags & possible) for name, possible in self._stored]
        properties = dict(schema.default_properties.items())
        mode = wanted.predicate or wanted.rounding
        for name, value in [*values, *([(self._mode, mode)] if mode else [])]:
            if not isinstance(name, str) or (field := fields.get(draft.property(name))) is None:
                continue
            with suppress(TypeError, ValueError):
                properties.pop(key := str(field.property_name), None)
                attribute = (_stored_mode if value is mode else _stored_flags)(field, value)
                if attribute is not None and not (
                    field.omit_default and attribute is field.default
                ):
                    properties[key] = attribute
        return properties


def _attribute_fields(schema: Schema) -> dict[str | None, Field]:
    return {each.property_name: each for each in schema.fields if each.kind == FieldKind.ATTRIBUTE}


def _mode_named(name: str, words: tuple[str, ...]) -> int:
    if (word := name.lower().strip("_")) not in words:
        raise DefinitionError(f"{name} is none of {', '.join(words).upper()}")
    return words.index(word)


def _stored_flags(field: Any, flags: Any) -> Any:
    codec = field.codec
    if codec.classes in ((UnitAttr,), (BoolAttr,)):
        return codec.encode(bool(flags))
    if not flags and field.default is None and field.arity:
        return None
    if codec.storage_type is not None:
        return codec.encode(flags.value & 3 if codec.enum is None else codec.enum(flags.value & 3))
    words = [word for bit, word in enumerate(FLAG_WORDS) if flags.value >> bit & 1]
    return codec.classes[0](*words)


def _stored_mode(field: Any, mode: Any) -> Any:
    codec = field.codec
    if codec.enum is not None:
        named = (each for each in codec.enum if each.name.upper().strip("_") == mode.name)
        return codec.encode(next(named, None))
    if codec.storage_type is not None:
        return codec.encode(mode.value)
    return codec.classes[0](mode.name.lower())


def find_kind(
    dialect: str, wanted: Computation, operands: tuple[Type, ...], results: tuple[Type, ...]
) -> tuple[OpInfo, DictionaryAttr] | None:
    """The op of a dialect that computes `wanted` at these types, and its properties."""
    key = dialect, wanted, operands, results
    found = _kinds.get(key)
    if key not in _kinds or (found is not None and found[0].serial != found[1]):
        Dialect.find(dialect)
        infos = map(op_info, list(_stated.get((dialect, wanted.scalar), ())))
        # In a context of their own, so that no listener hears of the scratch ops.
        fits = filter(
            None, [Context().run(_fit, info, wanted, operands, results) for info in infos]
        )
        found = max(fits, key=lambda fit: fit[0], default=(0, None))[1]
        if len(_kinds) >= _MOST_REMEMBERED:
            _kinds.clear()
        _kinds[key] = found
    return None if found is None else (found[0], found[2])


def _fit(
    info: OpInfo, wanted: Computation, operands: tuple[Type, ...], results: tuple[Type, ...]
) -> tuple[int, tuple[OpInfo, int, DictionaryAttr] | None] | None:
    """Try a class on a scratch op. If it will do: how many flags it keeps, and its description."""
    traits = [trait for trait in info.trait_objects if isinstance(trait, Computes)]
    if not traits or info.schema is None:
        return None
    block, properties = Block(operands), traits[-1]._properties(info.schema, wanted)
    with InsertionPoint.at_end(block):
        op = Operation.create(info.name, block.arguments, results, properties=properties)
    try:
        op.verify()
    except VerificationError:
        return None
    (scalar, flags, mode), stated = numbers_from(wanted), decode(op)
    if stated is None or stated[::2] != (scalar, mode) or stated[1] & ~flags:
        return None
    return stated[1].bit_count(), (info, info.serial, DictionaryAttr.of(dict(op.properties)))


def build_scalar(
    near: str | Operation,
    computation: Computation | Scalar,
    operands: Sequence[Value],
    result_types: Iterable[Type],
) -> Operation | None:
    """Build, at the insertion point, the op of a dialect that computes this. None if it has none.

    `near` is the dialect's name. Or it is an op: then the dialects of that op and of the op around
    it are tried, and last arith. Flags that the op cannot hold are left out.
    """
    wanted = Computation(computation) if isinstance(computation, Scalar) else computation
    if not isinstance(wanted, Computation) or not isinstance(wanted.scalar, Scalar):
        raise TypeError(f"expected a Computation or a Scalar, not {computation!r}")
    names = [near] if isinstance(near, str) else [near.name, (near.parent_op or near).name, "arith"]
    operands, results = tuple(operands), tuple(result_types)
    for name in names:
        types = tuple(operand.type for operand in operands)
        if (kind := find_kind(name.partition(".")[0], wanted, types, results)) is not None:
            return Operation.create(kind[0].name, operands, results, properties=kind[1])
    return None
