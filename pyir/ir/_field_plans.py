"""Read the body of an op class: from each annotation and declaration to a checked plan."""

from __future__ import annotations

import types
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Union, get_args, get_origin

from pyir._storage._handles import Block, Edge, Region, Value
from pyir._storage._interned import Attribute, Type
from pyir._storage._opinfo import GroupKind
from pyir.errors import DefinitionError
from pyir.ir._codecs import Codec, array_codec, codec_for, with_article
from pyir.ir._schema import FieldKind
from pyir.ir.fields import Result, Results, Values, _Declaration

UNANNOTATED = object()

_KIND_OF_ANNOTATION: dict[object, FieldKind] = {
    Value: FieldKind.OPERAND,
    Result: FieldKind.RESULT,
    Edge: FieldKind.EDGE,
    Block: FieldKind.SUCCESSOR,
    Region: FieldKind.REGION,
}
_KIND_OF_MAKER = {
    "operand": FieldKind.OPERAND,
    "result": FieldKind.RESULT,
    "results": FieldKind.RESULT,
    "attribute": FieldKind.ATTRIBUTE,
    "region": FieldKind.REGION,
    "regions": FieldKind.REGION,
    "edge": FieldKind.EDGE,
}


class FieldPlan:
    """All that one field's declaration says. `_schema.Field` copies these attributes."""

    constraint: Any = None
    expectation: object = None
    like: str | None = None
    transform: Any = None
    compatible = False
    property_name: str | None = None
    default: Attribute | None = None
    omit_default = False
    codec: Codec | None = None
    arguments: Any = None
    produced = 0

    def __init__(self, name: str, kind: FieldKind, arity: GroupKind, is_positional: bool) -> None:
        self.name, self.kind, self.arity, self.is_positional = name, kind, arity, is_positional

    @property
    def is_required(self) -> bool:
        """Whether the constructor cannot do without it."""
        is_inferred = self.like is not None or isinstance(self.constraint, Type)
        if self.kind is FieldKind.RESULT and is_inferred:
            return False
        return self.arity is GroupKind.SINGLE and self.default is None


def plan_field(name: str, annotation: object, assigned: object) -> FieldPlan:
    """The plan for `name: annotation = assigned`. `assigned` is None if nothing was."""
    declaration = assigned if isinstance(assigned, _Declaration) else None
    options = declaration.options if declaration else {"default": assigned}
    kinds, arity = _unwrap(annotation, declaration)
    kind = _kind(kinds, declaration)
    positional = annotation is not UNANNOTATED and not options.get("kw_only")
    plan = FieldPlan(name, kind, arity, positional and kind is not FieldKind.REGION)
    if kind is FieldKind.ATTRIBUTE:
        _plan_attribute(plan, kinds, options)
    elif not declaration and assigned not in (None, ()):
        maker = "result" if kind is FieldKind.RESULT else "operand"
        hint = f": write {maker}({assigned})" if isinstance(assigned, Type) else ""
        raise DefinitionError(f"it cannot default to {assigned!r}{hint}")
    elif kind in (FieldKind.OPERAND, FieldKind.RESULT):
        _plan_values(plan, options)
    elif arity is GroupKind.OPTIONAL:
        raise DefinitionError("only operands, results and attributes can be optional")
    elif kind is FieldKind.EDGE:
        _plan_edge(plan, options)
    elif kind is FieldKind.REGION:
        if declaration is None:
            raise DefinitionError(f"a constructor takes no region: write `{name} = region()`")
        plan.arguments = options["arguments"]
        if not callable(plan.arguments) and plan.arguments is not None:
            if isinstance(plan.arguments, Type):
                raise DefinitionError(f"a region's arguments are a list: write [{plan.arguments}]")
            plan.arguments = tuple(plan.arguments)
            if not all(isinstance(item, Type) for item in plan.arguments):
                raise DefinitionError("a region's arguments are given by their types")
    return plan


class _Omitted:
    def __repr__(self) -> str:
        return "..."


def constructor_signature(plans: Iterable[FieldPlan]) -> object:
    """An `inspect.Signature`. In one, no optional positional parameter precedes a required one."""
    from inspect import Parameter, Signature

    positional: list[Parameter] = []
    keywords: list[Parameter] = []
    is_needed = False
    for plan in reversed(list(plans)):
        if plan.is_positional:
            is_needed |= plan.is_required
            default = Parameter.empty if is_needed else _Omitted()
            positional.append(
                Parameter(plan.name, Parameter.POSITIONAL_OR_KEYWORD, default=default)
            )
        elif plan.kind is not FieldKind.REGION or plan.arity is GroupKind.VARIADIC:
            default = Parameter.empty if plan.is_required else _Omitted()
            keywords.append(Parameter(plan.name, Parameter.KEYWORD_ONLY, default=default))
    return Signature(positional[::-1] + keywords[::-1])


def _unwrap(annotation: Any, declaration: _Declaration | None) -> tuple[tuple[Any, ...], GroupKind]:
    """The classes that an annotation names, and how many items the field holds."""
    if annotation is UNANNOTATED:
        assert declaration is not None
        if declaration.maker in ("operand", "attribute", "edge"):
            raise DefinitionError(f"{declaration.maker}() needs an annotation")
        return (), GroupKind.VARIADIC if declaration.maker.endswith("s") else GroupKind.SINGLE
    if annotation is Values or annotation is Results:
        return (Value if annotation is Values else Result,), GroupKind.VARIADIC
    if isinstance(annotation, type):
        return (annotation,), GroupKind.SINGLE
    origin, members = get_origin(annotation), get_args(annotation)
    if origin is Union or origin is types.UnionType:
        kinds = tuple(member for member in members if member is not types.NoneType)
        return kinds, GroupKind.OPTIONAL if len(kinds) < len(members) else GroupKind.SINGLE
    if _is_sequence(annotation) and members[0] in _KIND_OF_ANNOTATION:
        return members[:1], GroupKind.VARIADIC
    return (annotation,), GroupKind.SINGLE


def _is_sequence(annotation: object) -> bool:
    return get_origin(annotation) in (Sequence, tuple, list) and bool(get_args(annotation))


def _kind(kinds: tuple[Any, ...], declaration: _Declaration | None) -> FieldKind:
    annotated = FieldKind.ATTRIBUTE
    if len(kinds) == 1 and isinstance(kinds[0], type):
        annotated = _KIND_OF_ANNOTATION.get(kinds[0], annotated)
    if declaration is None:
        return annotated
    declared = _KIND_OF_MAKER[declaration.maker]
    is_result_as_value = declared is FieldKind.RESULT and annotated is FieldKind.OPERAND
    if kinds and declared is not annotated and not is_result_as_value:
        raise DefinitionError(f"its annotation does not go with {declaration.maker}()")
    return declared


def _plan_values(plan: FieldPlan, options: dict[str, Any]) -> None:
    plan.like, plan.transform = options.get("like"), options.get("transform")
    plan.compatible = bool(options.get("compatible"))
    plan.property_name = options.get("segments")
    if plan.property_name is not None and plan.arity is not GroupKind.VARIADIC:
        raise DefinitionError("only a list of operands has `segments`")
    if plan.transform is not None and (plan.like is None or not callable(plan.transform)):
        raise DefinitionError("`transform` is a function of the type of the field named by `like`")
    constraint = options.get("constraint")
    if isinstance(constraint, types.UnionType):
        constraint = get_args(constraint)
    if constraint is None or isinstance(constraint, Type):
        plan.constraint = constraint
        plan.expectation = None if constraint is None else _Wording(constraint)
    elif isinstance(constraint, type | tuple):
        choices = constraint if isinstance(constraint, tuple) else (constraint,)
        plan.constraint = AnyOf(choices)
        plan.expectation = _Wording(*choices)
    elif callable(constraint):
        plan.constraint, plan.expectation = constraint, _describe(constraint)
    else:
        raise DefinitionError(f"{constraint!r} is not a type, a class of types or a predicate")


class _Wording:
    """Types in words. Printing them waits for an error, as the printer may not be loaded yet."""

    def __init__(self, *choices: Type | type[Type]) -> None:
        self._choices = choices

    def __str__(self) -> str:
        return " or ".join(
            with_article(choice.__name__) if isinstance(choice, type) else f"'{choice}'"
            for choice in self._choices
        )


def _describe(predicate: Callable[..., bool]) -> str:
    """The first line of the predicate's docstring, or else its name."""
    if predicate.__doc__:
        line = predicate.__doc__.strip().splitlines()[0].rstrip(".")
        return line[:1].lower() + line[1:]
    return f"accepted by {getattr(predicate, '__name__', 'its constraint')}"


class AnyOf:
    """The constraint that some types and classes of types make."""

    def __init__(self, choices: tuple[Any, ...]) -> None:
        self.choices = choices
        self._classes = classes = tuple(choice for choice in choices if isinstance(choice, type))
        for choice in choices:
            if not (issubclass(choice, Type) if choice in classes else isinstance(choice, Type)):
                raise DefinitionError(f"{choice!r} is not a type or a class of types")

    def __call__(self, type: Type) -> bool:
        return type in self.choices or isinstance(type, self._classes)


def _plan_attribute(plan: FieldPlan, kinds: tuple[Any, ...], options: dict[str, Any]) -> None:
    storage, check, default = options.get("storage"), options.get("check"), options["default"]
    try:
        if len(kinds) == 1 and _is_sequence(kinds[0]) and get_args(kinds[0])[0] is int:
            codec: Codec | None = array_codec(storage)
        else:
            codec = codec_for(kinds, storage)
        if codec is None:
            raise TypeError(
                "annotate it as Value, Values, Result, Results, Edge, Block, an Attribute or Type "
                "class, an Enum, int, float, bool, str or Sequence[int]. For any other list or a "
                "dict, use ArrayAttr or DictionaryAttr"
            )
        if default is not None:
            plan.default = default if isinstance(default, Attribute) else codec.encode(default)
    except (TypeError, ValueError) as error:
        raise DefinitionError(str(error)) from None
    accepts = codec.accepts
    plan.codec, plan.constraint, plan.expectation = codec, accepts, codec.expectation
    if check is not None:
        plan.constraint = lambda attribute: accepts(attribute) and check(attribute)
        plan.expectation = _describe(check)
    if plan.default is not None and not plan.constraint(plan.default):
        raise DefinitionError(f"its default must be {plan.expectation}")
    if codec.absent is not None:
        plan.arity = GroupKind.OPTIONAL
    plan.property_name = options.get("name") or plan.name
    plan.omit_default = bool(options.get("omit_default"))


def _plan_edge(plan: FieldPlan, options: dict[str, Any]) -> None:
    plan.produced = options.get("produced", 0)
    if not isinstance(plan.produced, int) or not 0 <= plan.produced < 1 << 16:
        raise DefinitionError(f"`produced` is a count of arguments, unlike {plan.produced!r}")
    if plan.arity is GroupKind.VARIADIC:
        plan.property_name = options.get("segments") or f"{plan.name}_segments"
