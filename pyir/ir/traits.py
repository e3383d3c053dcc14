"""Traits: what an op's definition tells the passes and the verifier."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from enum import IntFlag
from typing import Any, NoReturn, Self, TypeAlias

from pyir._storage._handles import Operation
from pyir._storage._interned import Type
from pyir._storage._opinfo import EdgeLayout, EffectBit, OpInfo, TraitBit, op_info
from pyir.errors import DefinitionError, VerificationError
from pyir.ir._dialect import Dialect
from pyir.ir._draft import Draft
from pyir.ir._schema import FieldKind, Schema

__all__ = [
    "Allocates",
    "AllocationScope",
    "Commutative",
    "ConstantLike",
    "Convergent",
    "Effect",
    "EffectsFrom",
    "FirstInBlock",
    "FixedOperands",
    "ForwardsOnly",
    "Frees",
    "GraphRegion",
    "HasParent",
    "Interface",
    "IsolatedFromAbove",
    "KeepsConstantOperands",
    "NoEffects",
    "NoTerminator",
    "Pure",
    "Reads",
    "RecursiveEffects",
    "RecursivelySpeculatable",
    "SingleBlock",
    "Speculatable",
    "SpeculatableIf",
    "Symbol",
    "SymbolTable",
    "TakesBlockAddress",
    "Terminator",
    "Trait",
    "Writes",
    "attach_traits",
    "declare_ops",
    "declare_token_type",
]


class Effect(IntFlag):
    """What an op may do to memory. `ALLOCATE` means that it allocates its own results."""

    NONE = 0
    READ = int(EffectBit.READS)
    WRITE = int(EffectBit.WRITES)
    ALLOCATE = int(EffectBit.ALLOCATES)
    FREE = int(EffectBit.FREES)
    UNKNOWN = int(EffectBit.UNKNOWN_EFFECTS)


class Trait:
    """A fact about every op of a name. Derive from it, with `verify`, to add your own.

    An op that has a trait also has its `implied_traits`.
    """

    implied_traits: Sequence[Trait] = ()
    _bits = 0
    _effects: int | None = None

    def verify(self, op: Operation) -> None:
        """Raise a `VerificationError` if `op` does not live up to the trait."""

    def _holds_for(self, info: OpInfo) -> bool:
        return self in info.trait_objects

    def _compile(self, draft: Draft) -> None:
        """Turn what the trait says into data that kernels read without calling Python."""


_Traits: TypeAlias = Iterable[Trait | type[Trait]]


class Interface(Trait):
    """A trait with methods, through which a pass asks about an op that it does not know.

    Derive from it to define an interface, whose methods take the op. Derive from that to implement
    it, and list the implementation among an op's traits, or give it to `attach_traits`.
    """

    @classmethod
    def of(cls, op: Operation) -> Self | None:
        """The op's implementation of this interface, or None. Of several, the latest counts."""
        if not isinstance(op, Operation):
            raise TypeError(f"expected an op, not {type(op).__name__}")
        return op._find_trait(cls)


class _Fact(Trait):
    def __init__(self, name: str, doc: str, bits: int = 0, effects: int | None = None) -> None:
        self._name, self.__doc__, self._bits = name, doc, int(bits)
        self._effects = None if effects is None else int(effects)

    def __repr__(self) -> str:
        return self._name

    def __call__(self, *_: object) -> NoReturn:
        raise DefinitionError(f"{self._name} is a trait as it is: leave out the parentheses")

    def _holds_for(self, info: OpInfo) -> bool:
        if info.traits & self._bits != self._bits:
            return False
        if self._effects is None:
            return True
        return bool(info.effects & self._effects) if self._effects else not info.effects


Pure: Trait = _Fact("Pure", "No effects, and safe to run anywhere.", TraitBit.SPECULATABLE, 0)
NoEffects: Trait = _Fact("NoEffects", "No effects, but it may trap, as a division can.", effects=0)
Reads: Trait = _Fact("Reads", "It reads memory.", effects=Effect.READ)
Writes: Trait = _Fact("Writes", "It writes memory, or does output.", effects=Effect.WRITE)
Allocates: Trait = _Fact("Allocates", "It allocates its results.", effects=Effect.ALLOCATE)
Frees: Trait = _Fact("Frees", "It frees memory.", effects=Effect.FREE)
RecursiveEffects: Trait = _Fact(
    "RecursiveEffects",
    "It has the effects of the ops in its regions.",
    effects=EffectBit.RECURSIVE_EFFECTS,
)
Speculatable: Trait = _Fact("Speculatable", "It never traps or hangs.", TraitBit.SPECULATABLE)
RecursivelySpeculatable: Trait = _Fact(
    "RecursivelySpeculatable",
    "It is speculatable if the ops in its regions are.",
    TraitBit.RECURSIVELY_SPECULATABLE,
)
Terminator: Trait = _Fact("Terminator", "It ends its block.", TraitBit.TERMINATOR)
SingleBlock: Trait = _Fact(
    "SingleBlock", "Its regions have one block at most.", TraitBit.SINGLE_BLOCK
)
NoTerminator: Trait = _Fact(
    "NoTerminator", "Its regions of one block need no terminator.", TraitBit.NO_TERMINATOR
)
Commutative: Trait = _Fact("Commutative", "Its operands may be reordered.", TraitBit.COMMUTATIVE)
ConstantLike: Trait = _Fact(
    "ConstantLike",
    "It is pure, has no operands, and its one result is the constant in its `value` attribute.",
    TraitBit.CONSTANT_LIKE | TraitBit.SPECULATABLE,
    0,
)
IsolatedFromAbove: Trait = _Fact(
    "IsolatedFromAbove", "Its regions use no value from outside.", TraitBit.ISOLATED
)
GraphRegion: Trait = _Fact(
    "GraphRegion",
    "In its regions of one block, uses may precede definitions.",
    TraitBit.GRAPH_REGION,
)
Symbol: Trait = _Fact(
    "Symbol", "Others refer to it by its `sym_name`, so it is never dead.", TraitBit.SYMBOL
)
SymbolTable: Trait = _Fact(
    "SymbolTable", "The symbols in its one block have distinct names.", TraitBit.SYMBOL_TABLE
)
TakesBlockAddress: Trait = _Fact(
    "TakesBlockAddress",
    "Its block can be entered by address, so it is neither erased nor merged.",
    TraitBit.TAKES_BLOCK_ADDRESS,
)
FirstInBlock: Trait = _Fact(
    "FirstInBlock", "Nothing may be put before it, as with a landing pad.", TraitBit.FIRST_IN_BLOCK
)
AllocationScope: Trait = _Fact(
    "AllocationScope",
    "Stack memory that is allocated in its regions is released when they end.",
    TraitBit.ALLOCATION_SCOPE,
)
KeepsConstantOperands: Trait = _Fact(
    "KeepsConstantOperands",
    "An operand that is a constant must not become a block argument.",
    TraitBit.FIXED_OPERANDS,
)


def _callable(function: Any, trait: str) -> Any:
    if not callable(function):
        raise DefinitionError(f"{trait} needs a function, not {function!r}")
    return function


class EffectsFrom(Trait):
    """The effects are decided for each op, by a function that returns an `Effect`.

    With `properties_only`, it is asked once for all ops that have the same properties.
    """

    def __init__(self, function: Callable[[Any], Effect], *, properties_only: bool = False) -> None:
        self._function = _callable(function, "EffectsFrom")
        self._bits = int(TraitBit.EFFECTS_FROM_PROPERTIES) if properties_only else 0


class SpeculatableIf(Trait):
    """The op is speculatable when a function of it says so."""

    def __init__(self, function: Callable[[Any], bool]) -> None:
        self._function = _callable(function, "SpeculatableIf")


class FixedOperands(Trait):
    """These operands, by position or field name, must not become block arguments.

    With no operands, that holds for all of them. With `when`, it holds only for the ops that this
    function accepts.
    """

    _bits = int(TraitBit.FIXED_OPERANDS)

    def __init__(self, *operands: int | str, when: Callable[[Any], bool] | None = None) -> None:
        if not all(isinstance(operand, int | str) for operand in operands):
            raise DefinitionError(f"FixedOperands takes positions or names, not {operands!r}")
        self._operands = operands
        self._when = None if when is None else _callable(when, "FixedOperands")

    def _compile(self, draft: Draft) -> None:
        for name in self._operands if draft.schema is not None else ():
            field = draft.schema.by_name.get(name) if draft.schema else None  # type: ignore[arg-type]
            if isinstance(name, str) and (field is None or field.kind != FieldKind.OPERAND):
                raise DefinitionError(f"FixedOperands names '{name}', which is no operand")


class Convergent(Interface):
    """The op works with the other threads that reach the very same op, as a barrier does.

    So it is neither merged with another nor copied. With `when`, that holds only for the ops that
    this function accepts.
    """

    def __init__(self, when: Callable[[Any], bool] | None = None) -> None:
        self._when = None if when is None else _callable(when, "Convergent")

    @classmethod
    def holds(cls, op: Operation) -> bool:
        """Whether this op is convergent."""
        trait = cls.of(op)
        return trait is not None and (trait._when is None or bool(trait._when(op)))


class ForwardsOnly(Trait):
    """The op's edges can carry only the types that a function accepts."""

    _bits = int(TraitBit.FORWARDS_ONLY)

    def __init__(self, accepts: Callable[[Type], bool]) -> None:
        self._accepts = _callable(accepts, "ForwardsOnly")


class HasParent(Trait):
    """The op must be directly inside an op of one of these classes or names."""

    def __init__(self, *parents: type[Operation] | str) -> None:
        if not parents:
            raise DefinitionError("HasParent needs at least one op class or name")
        self._names = [_checked_name(getattr(parent, "op_name", parent)) for parent in parents]

    def verify(self, op: Operation) -> None:
        """Check the parent's name."""
        parent = op.parent_op
        if parent is None or parent.name not in self._names:
            listed = ", ".join(self._names)
            choice = "to be one of " if len(self._names) > 1 else ""
            raise VerificationError(f"expects parent op {choice}'{listed}'")


_token_types: set[Type] = set()


def declare_token_type(type: Type) -> None:
    """Say that a value of `type` must never become a block argument."""
    if not isinstance(type, Type):
        raise TypeError(f"expected a type, not {type!r}")
    _token_types.add(type)


def declare_ops(names: str | Iterable[str], traits: _Traits = ()) -> None:
    """Give traits to ops by name, with no class. A str may hold several names, between spaces.

    The traits are then all there is to the ops: one with no `Terminator` is known not to be a
    terminator. Its effects stay unknown unless a trait gives them. An op that has a class in a
    `Dialect` that is not closed keeps the class, and gains the traits.
    """
    infos, listed = _infos_of(names), _listed_traits(traits)
    _summarize(listed)
    for info in infos:
        dialect = Dialect.find(info.name.partition(".")[0])
        if info.op_class is not None and (dialect is None or dialect.closed):
            raise DefinitionError(
                f"'{info.name}' has a class, {info.op_class.__name__}: "
                "list traits there, or use attach_traits"
            )
    for info in infos:
        kept: Iterable[Trait] = ()
        if info.op_class is not None:
            kept = info.trait_objects
            if any(map(_gives_effects, listed)):
                kept = [trait for trait in kept if not _gives_effects(trait)]
        elif lost := _lost_traits(info, listed):
            warnings.warn(
                f"declare_ops replaces what was known of '{info.name}', which loses {lost}: "
                "attach_traits adds to it instead",
                stacklevel=2,
            )
        _install(info, (*kept, *listed), info.op_class, info.schema)


def attach_traits(
    ops: str | type[Operation] | Iterable[str | type[Operation]], traits: _Traits
) -> None:
    """Add traits or interfaces to what is known of ops, given as classes or by name.

    The ops must have a class, or have been given to `declare_ops`.
    """
    infos, listed = _infos_of([ops] if isinstance(ops, type) else ops), _listed_traits(traits)
    for info in infos:
        if not info.traits & TraitBit.REGISTERED:
            raise DefinitionError(f"nothing is known of '{info.name}': start with declare_ops")
        _summarize((*info.trait_objects, *listed))
    for info in infos:
        _install(info, (*info.trait_objects, *listed), info.op_class, info.schema)


def _infos_of(ops: str | Iterable[object]) -> list[OpInfo]:
    listed = ops.split() if isinstance(ops, str) else ops
    return [op_info(_checked_name(getattr(each, "op_name", each))) for each in listed]


def _gives_effects(trait: Trait) -> bool:
    return trait._effects is not None or isinstance(trait, EffectsFrom)


def _lost_traits(info: OpInfo, new: tuple[Trait, ...]) -> str:
    """A trait with arguments is not lost if another of its class takes its place."""
    kinds = {type(trait) for trait in new} - {_Fact}
    lost = [each for each in info.trait_objects if each not in new and type(each) not in kinds]
    return ", ".join(repr(each) if type(each) is _Fact else type(each).__name__ for each in lost)


def _install(
    info: OpInfo, traits: tuple[Trait, ...], op_class: type | None, schema: Schema | None
) -> None:
    """Make these traits, and this class if there is one, all that is known of the op."""
    traits = tuple(dict.fromkeys(traits))
    facts, draft = _summarize(traits), Draft(info.name, schema)
    for trait in traits:
        trait._compile(draft)
    if schema is None:
        info.define(*facts, tables=tuple(draft.tables))
        return
    layouts = tuple(
        EdgeLayout(field.operand_group, field.produced)
        for field in schema.fields
        if field.kind >= FieldKind.EDGE
    )
    groups = schema.operand_groups, schema.successor_groups
    info.define(*facts, op_class, schema, *groups, layouts, tuple(draft.tables))


def _checked_name(name: object) -> str:
    is_word = isinstance(name, str) and name.isprintable() and " " not in name and "," not in name
    if not is_word or "." not in str(name).strip("."):
        raise DefinitionError(f"an op's name has the form 'dialect.op', unlike {name!r}")
    return str(name)


def _listed_traits(traits: _Traits) -> tuple[Trait, ...]:
    """The traits as instances, each after those that it implies."""
    if not isinstance(traits, Iterable):
        raise DefinitionError(f"traits come in a list: write traits=[{traits or ''}]")
    listed: list[Trait] = []
    for trait in traits:
        if isinstance(trait, type) and issubclass(trait, Trait):
            try:
                trait = trait()
            except (TypeError, DefinitionError):
                raise DefinitionError(
                    f"{trait!r} is not a trait: call it with its arguments"
                ) from None
        if not isinstance(trait, Trait):
            raise DefinitionError(f"{trait!r} is not a trait")
        if trait.implied_traits:
            listed += _listed_traits(trait.implied_traits)
        listed.append(trait)
    return tuple(listed)


def _summarize(listed: tuple[Trait, ...]) -> tuple[int, int, tuple[Trait, ...], Any, Any]:
    """The leading arguments of `OpInfo.define`."""
    bits, effects = 0, None
    effects_hook = speculation_hook = None
    for trait in listed:
        bits |= trait._bits
        if trait._effects is not None:
            if effects is not None and bool(effects) != bool(trait._effects):
                raise DefinitionError(f"{trait!r} contradicts an earlier trait about effects")
            effects = (effects or 0) | trait._effects
        if isinstance(trait, EffectsFrom):
            effects_hook = trait._function
        elif isinstance(trait, SpeculatableIf):
            speculation_hook = trait._function
    if effects_hook is not None and effects not in (None, EffectBit.RECURSIVE_EFFECTS):
        raise DefinitionError("EffectsFrom can be combined with no effect but RecursiveEffects")
    if effects is None or effects_hook is not None:
        effects = (effects or 0) | Effect.UNKNOWN.value
    return bits, effects, listed, effects_hook, speculation_hook
