"""Convert the types of the ops that only hand values on: functions, calls, branches and loops."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice

from pyir._storage._handles import Operation
from pyir._storage._interned import Attribute, DictionaryAttr
from pyir._storage._opinfo import GroupKind, Groups, op_info
from pyir.ir import (
    ArrayAttr,
    CallLike,
    DenseArrayAttr,
    FunctionLike,
    FunctionType,
    RegionFlow,
    ReturnLike,
    TypeAttr,
    i32,
)
from pyir.ir._call_table import signature_name
from pyir.rewrite._conversion import ConversionRewriter
from pyir.rewrite._conversion_rules import CannotConvert, Operands, conversion


@conversion(root=Operation, benefit=0)
def convert_signatures(op: Operation, operands: Operands, rewriter: ConversionRewriter) -> object:
    """Give a function, call, return, branch or op with a `RegionFlow` its converted types."""
    types, function = rewriter.types, FunctionLike.of(op)
    kinds = CallLike, ReturnLike, RegionFlow
    if function is None and not any(map(op.has_trait, kinds)) and not _is_branch(op):
        return None
    if types.is_legal(op):
        raise CannotConvert("it has no type to convert")
    old_results = [result.type for result in op.results]
    inputs, outputs = list(map(len, operands.groups)), [len(types.convert(t)) for t in old_results]
    properties = dict(op.properties.items())
    if (schema := op_info(op.name).schema) is not None:
        _resize(properties, schema.operand_groups, inputs)
        _resize(properties, schema.result_groups, outputs)
    if function is not None and (signature := function.signature(op)) is not None:
        converted = map(types.convert_all, (signature.inputs, signature.results))
        properties[signature_name(op) or ""] = TypeAttr(FunctionType(*converted))
        inputs = [len(types.convert(type)) for type in signature.inputs]
        outputs = [len(types.convert(type)) for type in signature.results]
    for name, counts in ("arg_attrs", inputs), ("res_attrs", outputs):
        if isinstance(listed := properties.get(name), ArrayAttr):
            properties[name] = spread_attributes(listed, counts[len(counts) - len(listed) :])
    for region in op.regions:
        types.convert_all(value.type for block in region.blocks for value in block.arguments)
    new = Operation.create(
        op.name,
        operands.flat,
        types.convert_all(old_results),
        properties=properties,
        attributes=op.attributes,
        successors=op.successors,
        regions=len(op.regions),
    )
    for source, destination in zip(op.regions, new.regions, strict=True):
        rewriter.inline_region(source, destination)
        rewriter.convert_region(destination)
    return new


def spread_attributes(listed: ArrayAttr, counts: Sequence[int]) -> ArrayAttr:
    """What was said of one value is not known to hold for each of several."""
    empty = DictionaryAttr.of({})
    pairs = zip(listed, counts, strict=False)
    return ArrayAttr(each if n == 1 else empty for each, n in pairs for _ in range(n))


def _is_branch(op: Operation) -> bool:
    return bool(op.edges) and all(edge.is_editable for edge in op.edges)


def _resize(properties: dict[str, Attribute], groups: Groups, counts: list[int]) -> None:
    """Update the sizes of an op's fields, now that each value has become `counts` of them."""
    stated = properties.get(groups.sizes_name or "")
    rest = len(counts) - len(groups.kinds) + 1
    sizes = [1 if kind == GroupKind.SINGLE else rest for kind in groups.kinds]
    remaining, new_sizes = iter(counts), []
    for position, size in enumerate(stated if isinstance(stated, DenseArrayAttr) else sizes):
        own = list(islice(remaining, size))
        if groups.kinds[position] != GroupKind.VARIADIC and sum(own) != size:
            raise CannotConvert(f"a field for one value cannot hold {sum(own)}")
        new_sizes.append(sum(own))
        name = groups.inner_names[position]
        if name is not None and isinstance(inner := properties.get(name), DenseArrayAttr):
            parts = iter(own)
            properties[name] = DenseArrayAttr(i32, [sum(islice(parts, n)) for n in inner])
    if groups.sizes_name is not None and stated is not None:
        properties[groups.sizes_name] = DenseArrayAttr(i32, new_sizes)
