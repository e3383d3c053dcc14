"""`Op`, the base of op classes, and what happens when one is defined."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from functools import cache
from types import FunctionType
from typing import Any, ClassVar, dataclass_transform, get_origin

from pyir._storage._handles import Edge, Operation, Value
from pyir._storage._interned import DictionaryAttr, Type
from pyir._storage._opinfo import GroupKind, Groups, OpInfo, TraitBit, op_info
from pyir.errors import DefinitionError
from pyir.ir import _shapes
from pyir.ir._field_plans import UNANNOTATED, FieldPlan, constructor_signature, plan_field
from pyir.ir._schema import ConstructedOp, Field, FieldKind, Schema
from pyir.ir._shadows import shadow_of
from pyir.ir.dense import DenseArrayAttr
from pyir.ir.fields import _Declaration, attribute, edge, operand
from pyir.ir.traits import Trait, _checked_name, _install, _listed_traits, _summarize, _Traits
from pyir.ir.types import i32

__all__ = ["Op"]

# Higher layers check their part of a new class here, before it replaces any earlier one.
_definition_checks: list[Callable[[type[Op], Schema], object]] = []

_RESERVED = frozenset(dir(Operation)) | {"op_name", "syntax", "verify_op", "fold", "interpret"}

_SIZES_NAMES = {
    "operands": "operandSegmentSizes",
    "results": "resultSegmentSizes",
    "regions": None,
    "successors": None,
}
# The lists of an op in which each kind of field has a place.
_FAMILIES: dict[FieldKind, tuple[str, ...]] = {
    FieldKind.OPERAND: ("operands",),
    FieldKind.RESULT: ("results",),
    FieldKind.ATTRIBUTE: (),
    FieldKind.REGION: ("regions",),
    FieldKind.EDGE: ("operands", "successors"),
    FieldKind.SUCCESSOR: ("successors",),
}
_SIZE_TRAITS = {
    "operands": (_shapes.SameVariadicOperandSize, _shapes.AttrSizedOperandSegments),
    "results": (_shapes.SameVariadicResultSize, _shapes.AttrSizedResultSegments),
}

# What users of other frameworks write in a class body, where it would silently do nothing.
_MISPLACED = {
    "name": 'write name="..." in the class statement',
    "traits": "write traits=[...] in the class statement",
    "verify": "an op's own checks go in `verify_op`",
    "assembly_format": "the format string is called `syntax`",
    "__post_init__": "define `__init__`, and call `super().__init__` with the fields",
}


class _OpClass(type):
    def __new__(
        mcs,
        class_name: str,
        bases: tuple[type, ...],
        namespace: dict[str, Any],
        /,
        name: str | None = None,
        traits: _Traits = (),
        **unknown: object,
    ) -> _OpClass:
        cls: Any = super().__new__(mcs, class_name, bases, {"__slots__": (), **namespace})
        try:
            if unknown:
                raise DefinitionError(f"an op class takes name and traits, not {min(unknown)}")
            _check_stateless(cls)
            cls._traits = (*_inherited_traits(cls), *_listed_traits(traits))
            _summarize(cls._traits)
            cls._plans = _plan_fields(cls, namespace, sys._getframe(1).f_locals)

            for word, assigned in namespace.items():
                if word not in cls._plans and (advice := _advice_on(word, assigned)):
                    raise DefinitionError(f"`{word}` has no effect in the class's body: {advice}")
            cls._definition = None
            if name is not None:
                _define(cls, _checked_name(name))
        except DefinitionError as error:
            raise DefinitionError(f"{class_name}: {error}") from None
        return cls  # type: ignore[no-any-return]

    def __init__(cls, *arguments: Any, **keywords: Any) -> None:
        pass

    @property
    def __signature__(cls: Any) -> object:
        """What `help` and a notebook show for the derived constructor."""
        if cls.__init__ is not ConstructedOp.__init__:
            return None
        return constructor_signature(cls._plans.values())


def _advice_on(word: str, assigned: object) -> str | None:
    """What to write in place of an assignment that was surely meant to declare something."""
    if type(assigned) is FunctionType and assigned.__module__ == operand.__module__:
        return f"call it, as in {word} = {assigned.__name__}(...)"
    if assigned is Value or assigned is Edge:
        return "a field is annotated, with a colon"
    if word in ("result", "results") and isinstance(assigned, Type):
        return f"write {word} = {word}({assigned})"
    return _MISPLACED.get(word)


def restates_facts(method: object) -> bool:
    """Whether a `fold` or an `interpret` method says only what the op's facts do."""
    # A decorator copies the mark, which then no longer points to the function that bears it.
    function = getattr(method, "__func__", method)
    return getattr(function, "_restates_facts", False) is function


def hides_facts(cls: type | None, name: str) -> bool:
    """Whether a class overrides such a method, and so decides for itself when to ask the facts."""
    marks = [restates_facts(getattr(base, name, None)) for base in (cls or object).__mro__]
    return any(marks) and not marks[0]


def _check_stateless(cls: Any) -> None:
    if cls.__dictoffset__ or cls.__weakrefoffset__ or cls.__slots__ or hasattr(cls, "__del__"):
        raise DefinitionError(
            "an op holds no Python state, so it can have no slots and no __del__, "
            "and its other bases need `__slots__ = ()`"
        )


def _inherited_traits(cls: type) -> Iterable[Trait]:
    return dict.fromkeys(trait for base in cls.__bases__ for trait in getattr(base, "_traits", ()))


def _plan_fields(cls: type, namespace: dict[str, Any], scope: Any) -> dict[str, FieldPlan]:
    """The plans of the inherited fields and then of the class's own, in order."""
    plans: dict[str, FieldPlan] = {}
    for base in reversed(cls.__bases__):
        plans.update(getattr(base, "_plans", {}))
    annotations = dict(cls.__annotations__)
    for name in _field_order(annotations, namespace):
        try:
            annotation = _evaluate(annotations.get(name, UNANNOTATED), cls, scope)
            if annotation is ClassVar or get_origin(annotation) is ClassVar:
                continue
            plans[name] = plan = plan_field(name, annotation, namespace.get(name))
            if name in _RESERVED and (
                name not in ("result", "results") or plan.kind is not FieldKind.RESULT
            ):
                raise DefinitionError("every op has an attribute of that name: choose another")
        except DefinitionError as error:
            raise DefinitionError(f"field '{name}': {error}") from None
    return plans


def _field_order(annotations: dict[str, Any], namespace: dict[str, Any]) -> list[str]:
    """Python keeps annotations and assignments apart, so merge them by the names in both."""
    order: list[str] = []
    annotated = iter(annotations)
    for name, assigned in namespace.items():
        if name in annotations:
            while name not in order:
                order.append(next(annotated))
        elif isinstance(assigned, _Declaration):
            order.append(name)
    order.extend(annotated)
    return [name for name in order if name != "syntax" and not name.startswith("_")]


def _evaluate(annotation: object, cls: type, scope: Any) -> Any:
    if not isinstance(annotation, str):
        return annotation
    if annotation in scope:
        return scope[annotation]
    module = vars(sys.modules[cls.__module__]) if cls.__module__ in sys.modules else {}
    try:
        return eval(annotation.strip(), module, scope)
    except (NameError, AttributeError, TypeError, SyntaxError) as error:
        raise DefinitionError(f"its annotation cannot be evaluated: {error}") from None


def _is_single(plan: FieldPlan) -> bool:
    return plan.arity is GroupKind.SINGLE and plan.kind is not FieldKind.EDGE


@cache
def _single_groups(count: int) -> Groups:
    return Groups(bytes([GroupKind.SINGLE] * count), None, (None,) * count)


def _groups(plans: list[FieldPlan], noun: str, traits: tuple[Trait, ...]) -> Groups:
    equal, sized = _SIZE_TRAITS.get(noun, (None, None))
    if not plans or (all(map(_is_single, plans)) and sized not in traits):
        return _single_groups(len(plans))
    sizes_name = _SIZES_NAMES[noun]
    # Each edge forwards any number of operands, even when it is a single successor.
    forwards = [noun == "operands" and plan.kind is FieldKind.EDGE for plan in plans]
    kinds = bytes(
        GroupKind.VARIADIC if forwarding else plan.arity
        for plan, forwarding in zip(plans, forwards, strict=True)
    )
    several_vary = len(kinds) - kinds.count(GroupKind.SINGLE) > 1
    if several_vary and sizes_name is None:
        raise DefinitionError(f"only one field of {noun} can be a sequence")
    if equal in traits and (any(forwards) or sized in traits):
        raise DefinitionError(f"{equal} goes neither with edges nor with {sized}")
    has_sizes = sized in traits or (several_vary and equal not in traits)
    inner_names = tuple(None if noun == "successors" else plan.property_name for plan in plans)
    return Groups(kinds, sizes_name if has_sizes else None, inner_names)


def _name_segments(plan: FieldPlan, plans: list[FieldPlan]) -> None:
    """`segments` names a field, whose property may have another name."""
    for sizes in plans:
        codec, names = sizes.codec, (sizes.name, sizes.property_name)
        is_array = codec and codec.classes == (DenseArrayAttr,) and codec.storage_type is i32
        if is_array and plan.property_name in names:
            plan.property_name = sizes.property_name
            return
    raise DefinitionError(f"field '{plan.name}': `segments` names a `Sequence[int]` field of i32")


def _make_schema(
    name: str, plans: list[FieldPlan], traits: tuple[Trait, ...], may_stand_alone: bool
) -> Schema:
    families: dict[str, list[FieldPlan]] = {noun: [] for noun in _SIZES_NAMES}
    for plan in plans:
        for noun in _FAMILIES[plan.kind]:
            families[noun].append(plan)
        if plan.property_name is not None and plan.kind is FieldKind.OPERAND:
            _name_segments(plan, plans)
    groups = {noun: _groups(members, noun, traits) for noun, members in families.items()}
    fields = {}
    for position, plan in enumerate(plans):
        group, own_groups, operand_group = 0, None, -1
        for noun in _FAMILIES[plan.kind]:
            if own_groups is not None:  # an edge, whose operands came first
                operand_group = group
            group, own_groups = families[noun].index(plan), groups[noun]
        fields[plan.name] = Field(plan, position, group, own_groups, operand_group)
    for plan in plans:
        if plan.like is not None:
            _link_types(fields[plan.name], plan.like, fields)
    operands, results, regions, successors = groups.values()
    return Schema(
        name, tuple(fields.values()), operands, results, regions, successors, may_stand_alone
    )


def _link_types(field: Field, like: str, fields: dict[str, Field]) -> None:
    source = fields.get(like)
    if source is None or source.kind > FieldKind.ATTRIBUTE:
        raise DefinitionError(f"field '{field.name}': '{like}' is no operand, result or attribute")
    if source.arity == GroupKind.VARIADIC and field.arity != GroupKind.VARIADIC:
        raise DefinitionError(f"field '{field.name}': it is one value, but '{like}' is several")
    link: Field | None = source
    while link is not None:
        if link is field:
            raise DefinitionError(f"field '{field.name}': its type depends on itself")
        link = link.like
    field.take_types_from(source)


def _check_traits(schema: Schema, bits: int) -> None:
    if schema.successor_groups.kinds and not bits & TraitBit.TERMINATOR:
        raise DefinitionError("an op with successors needs the Terminator trait")
    if bits & TraitBit.CONSTANT_LIKE and (
        schema.operand_groups.kinds or len(schema.result_groups.kinds) != 1
    ):
        raise DefinitionError("a ConstantLike op has no operands and one result")


def _define(cls: Any, name: str) -> None:
    facts = _summarize(cls._traits)
    schema = _make_schema(
        name, list(cls._plans.values()), cls._traits, bool(facts[0] & TraitBit.ISOLATED)
    )
    _check_traits(schema, facts[0])
    for field in schema.fields:
        setattr(cls, field.name, field)
    cls.op_name = name
    if "__match_args__" not in vars(cls):
        positional = tuple(field.name for field in schema.fields if field.is_positional)
        type.__setattr__(cls, "__match_args__", positional)
    if not cls.__module__.startswith("pyir.dialects."):  # the tests check these, once for all
        for check in _definition_checks:
            check(cls, schema)
    info = op_info(name)  # this loads a shipped class first, so that the new one has the last word
    _install(info, cls._traits, cls, schema)
    cls._definition = (info, schema, cls.__name__)


@dataclass_transform(eq_default=False, field_specifiers=(operand, attribute, edge))
class Op(ConstructedOp, metaclass=_OpClass):
    """The base of op classes: `class Square(Op, name="toy.square", traits=[Pure]): ...`.

    The fields in the body give the constructor, accessors, `match` support and the checks of the
    verifier. A class with no name is an abstract base, whose fields and traits are inherited.
    Defining a name again replaces its class. The constructor puts the op at the current
    insertion point; only an op that is isolated from above can be built without one.
    """

    op_name: ClassVar[str]
    _traits: ClassVar[tuple[Trait, ...]]
    _plans: ClassVar[dict[str, FieldPlan]]
    _definition: ClassVar[tuple[OpInfo, Schema, str] | None]

    @staticmethod
    def _info_for(info: OpInfo, properties: DictionaryAttr) -> OpInfo:
        """The definition that an op of a class gets if it is made with these properties."""
        return info if info.schema.knows(properties) else shadow_of(info)

    def verify_op(self) -> None:
        """Check what the fields cannot say, and raise `VerificationError` if it does not hold.

        It runs once the fields, and the ops nested in this one, have been checked.
        """
