"""Turn structured control flow into blocks and branches.

Algorithm:  split the block at the op, move the op's blocks between the two halves, and replace
            the ops that left its regions with branches. Parallel loops first become `scf.for`.
Invariant:  a block is split only if its region may hold several. A loop keeps its signedness, and
            a switch the width of its flag.
Complexity: linear. The last op of a block goes first, so no op is moved twice.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pyir._rewriter._pass import Pass, whole_rewrites
from pyir._storage._opinfo import op_info
from pyir.dialects import arith, cf, scf
from pyir.ir import (
    Block,
    BranchOn,
    DenseElementsAttr,
    Edge,
    IndexType,
    InsertionPoint,
    IntegerType,
    LoopLike,
    NoTerminator,
    Operation,
    RecursiveEffects,
    Region,
    RegionFlow,
    ReturnLike,
    SingleBlock,
    Value,
    i1,
    i64,
    index,
    to_attribute,
)
from pyir.ir._draft import Draft
from pyir.rewrite import (
    CannotConvert,
    ConversionRewriter,
    ConversionTarget,
    Rewriter,
    pattern,
)
from pyir.rewrite._conversion import Conversion

_LESS: list[Any] = [
    to_attribute(each.value) for each in (arith.CmpIPredicate.SLT, arith.CmpIPredicate.ULT)
]


def check_splittable(op: Operation) -> None:
    """Refuse unless the region around `op` can take more blocks."""
    parent, region = op.parent_op, op.parent_region
    if parent is None or region is None or parent.has_trait(SingleBlock):
        raise CannotConvert("the region around it holds only one block")
    if region.is_graph or (parent.has_trait(NoTerminator) and len(region.blocks) == 1):
        raise CannotConvert("the region around it may not be able to hold branches")


def split_at(op: Operation, rewriter: Rewriter) -> tuple[Block, Block]:
    """The block that now ends where `op` was, and the new one that starts with `op`."""
    check_splittable(op)
    head = op.parent_block
    assert head is not None
    return head, rewriter.split_block(head, op)


def _move_before(region: Region, tail: Block, rewriter: Rewriter) -> None:
    assert tail.parent_region is not None
    rewriter.inline_region(region, tail.parent_region, before=tail)


def _exits(region: Region) -> list[tuple[Operation, ReturnLike]]:
    """The ops that leave a region. Refuses if one does not say what it hands over."""
    found = []
    for block in region.blocks:
        last = block.operations[-1] if block.operations else None
        if last is not None and (kind := ReturnLike.of(last)) is not None:
            found.append((last, kind))
        elif last is None or not (last.successors or last.name.endswith(".unreachable")):
            raise CannotConvert("one of its blocks does not end in a ReturnLike op or a branch")
    return found


def _check_only_control(op: Operation) -> None:
    if not op.name.startswith("scf.") and (not op.has_trait(RecursiveEffects) or op.successors):
        raise CannotConvert("without RecursiveEffects, it may do more than run its regions")


def case_numbers(op: Operation, choice: BranchOn) -> list[int] | None:
    """The cases of a switch. None for an op that chooses by true and false."""
    if choice._cases is None:
        return None
    listed = op.properties.get(_property(op, choice._cases))
    if isinstance(listed, DenseElementsAttr):
        return list(listed.values)
    return [] if listed is None else list(listed.to_python())


def _property(op: Operation, field: str) -> str:
    return Draft(op.name, op_info(op.name).schema).property(field)


def _branch(chooser: Operation, edges: Sequence[Edge]) -> None:
    choice = BranchOn.of(chooser)
    if choice is None or (flag := choice.condition(chooser)) is None:
        cf.Branch(edges[0])
    elif (numbers := case_numbers(chooser, choice)) is None and flag.type is i1:
        cf.CondBranch(flag, *edges)
    else:
        flag = arith.IndexCast(flag, i64).result if flag.type is index else flag
        cf.Switch(flag, edges[0], zip([0] if numbers is None else numbers, edges[1:], strict=True))


@pattern(root=RegionFlow)
def lower_regions(op: Operation, rewriter: Rewriter) -> Sequence[Value] | None:
    """Any op that says where control goes: `scf.if`, `scf.while`, and users' ops like them."""
    flow = RegionFlow.of(op)
    if flow is None or getattr(LoopLike.of(op), "_bounds", None):
        return None
    _check_only_control(op)
    steps = [(op, flow.targets(op), flow.passed_values(op))]
    for region in op.regions:
        targets = flow.targets(op, region)
        steps += [(last, targets, kind.values(last)) for last, kind in _exits(region)]
    for chooser, targets, values in steps:
        if len(targets) != 1 and not chooser.has_trait(BranchOn):
            raise CannotConvert(f"'{chooser.name}' does not say, with BranchOn, where it goes")
        taken = (op.results if each is None else each.entry_block.arguments for each in targets)
        if any(len(each) != len(values) for each in taken):
            raise CannotConvert("it makes up values for its regions or results")
    head, tail = split_at(op, rewriter)
    results = [tail.add_argument(result.type) for result in op.results]
    for chooser, targets, _ in steps:
        kind = ReturnLike.of(chooser)
        values = flow.passed_values(op) if kind is None or chooser is op else kind.values(chooser)
        edges = [(tail if each is None else each.entry_block)(*values) for each in targets]
        with InsertionPoint(head if chooser is op else chooser):
            _branch(chooser, edges)
        if chooser is not op:
            chooser.erase()
    for region in op.regions:
        _move_before(region, tail, rewriter)
    return results


@pattern(root=LoopLike, benefit=2)
def lower_counted_loop(op: Operation, rewriter: Rewriter) -> Sequence[Value] | None:
    """Any loop with bounds: `scf.for`, and users' ops like it."""
    loop, flow = LoopLike.of(op), RegionFlow.of(op)
    if loop is None or loop._bounds is None:
        return None
    _check_only_control(op)
    lower, upper, step = (
        op.operands[each] if isinstance(each, int) else getattr(op, each) for each in loop._bounds
    )
    carried = () if flow is None else flow.passed_values(op)
    exits = _exits(op.regions[0])
    if len(op.regions) != 1 or not exits or len(carried) != len(op.results):
        raise CannotConvert("it is not one body that hands the carried values on")
    test = op.regions[0].entry_block
    if len(test.arguments) != 1 + len(carried) or not isinstance(
        step.type, IntegerType | IndexType
    ):
        raise CannotConvert("its body does not take an integer counter and the carried values")
    is_unsigned = loop._unsigned is not None and _property(op, loop._unsigned) in op.properties
    less = _LESS[is_unsigned]
    head, tail = split_at(op, rewriter)
    _move_before(op.regions[0], tail, rewriter)
    body, counter = rewriter.split_block(test, test.operations[0]), test.arguments[0]
    with InsertionPoint(head):
        cf.Branch(test(lower, *carried))
    with InsertionPoint(test):
        cf.CondBranch(arith.CmpI(less, counter, upper), body(), tail())
    for last, kind in exits:
        with InsertionPoint(last):
            following = arith.AddI(counter, step).result
            if _may_wrap(upper, step, is_unsigned):
                following = arith.Select(
                    arith.CmpI(less, counter, following), following, upper
                ).result
            back = cf.Branch(test(following, *kind.values(last)))
        last.erase()
        for name, value in op.attributes.items():
            if name.startswith("llvm."):
                back.attributes[name] = value
    return test.arguments[1:]


def _may_wrap(upper: Value, step: Value, is_unsigned: bool) -> bool:
    """Whether the counter may pass the largest number of its type on its last step."""
    width, stride = getattr(step.type, "width", 64), step.constant
    if stride == 1:
        return False
    if stride is None or (end := upper.constant) is None:
        # An index counts memory, so small steps stay far below.
        return step.type is not index or stride is None or not 0 < stride <= 1 << 32
    if is_unsigned:
        return bool(end % (1 << width) + stride % (1 << width) > 1 << width)
    return bool(end + stride > 1 << width - 1)


def build_nest(
    bounds: Sequence[tuple[int | Value, ...]], carried: Sequence[Value] = ()
) -> list[scf.For]:
    """Build one loop in another for each (lower, upper, step). The innermost lacks its yield."""
    numbers = [
        [arith.Constant(n, index).result if isinstance(n, int) else n for n in each]
        for each in bounds
    ]
    lower, upper, step = numbers[0]
    loops = [scf.For(lower, upper, step, carried)]
    for lower, upper, step in numbers[1:]:
        with InsertionPoint(loops[-1].body):
            loops.append(scf.For(lower, upper, step, loops[-1].iter_args))
            scf.Yield(loops[-1].results)
    return loops


@pattern
def lower_parallel(op: scf.Parallel, rewriter: Rewriter) -> Operation:
    check_splittable(op)
    bounds = list(zip(op.lower_bounds, op.upper_bounds, op.steps, strict=True))
    loops = build_nest(bounds, op.init_args)
    body, reduce = loops[-1].body, op.body.operations[-1]
    rewriter.inline_block(op.body, body, [loop.induction_variable for loop in loops])
    totals: list[Value] = []
    for position, (region, total) in enumerate(
        zip(reduce.regions, loops[-1].iter_args, strict=True)
    ):
        block = region.entry_block
        giving = block.operations[-1]
        rewriter.inline_block(block, reduce, [total, reduce.operands[position]])
        totals += giving.operands
        giving.erase()
    reduce.erase()
    with InsertionPoint(body):
        scf.Yield(totals)
    return loops[0]


@pattern
def lower_forall(op: scf.Forall, rewriter: Rewriter) -> Sequence[Value]:
    check_splittable(op)
    if op.outputs:
        raise CannotConvert("it has tensor outputs, which must be bufferized first")
    op.body.operations[-1].erase()
    bounds = list(zip(op.lower_bounds, op.upper_bounds, op.steps, strict=True))
    if not bounds:
        rewriter.inline_block(op.body, op)
        return ()
    loops = build_nest(bounds)
    rewriter.inline_block(op.body, loops[-1].body, [loop.induction_variable for loop in loops])
    with InsertionPoint(loops[-1].body):
        scf.Yield()
    return ()


PATTERNS = lower_counted_loop, lower_regions, lower_parallel, lower_forall


class ConvertSCFToCF(Pass):
    """Lower the scf dialect to branches. An op in a region that holds only one block stays."""

    name = "convert-scf-to-cf"

    @whole_rewrites
    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Lower the ops of the scf dialect in `regions`."""
        target = ConversionTarget(legal=Operation, illegal="scf")
        conversion = Conversion(target, PATTERNS, ConversionRewriter(rewriter.listener))
        count = conversion.run(regions, last_first=True)
        self.counters["ops lowered"] += count
        return count > 0
