# cython: boundscheck=False, wraparound=False
"""What the dataflow passes find: constants, ops that ranges simplify, and dead values."""

cimport cython
from libc.stdint cimport uint32_t

from pyir._core cimport (
    DEAD, OpNode, Use, ValueNode, block_parent, defining_op, edge_count, freeze,
    is_inside, might_be_isolated, op_attributes, op_operands, op_results, op_traits, region_count,
    thaw,
)
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._containers cimport Stack, free_stack, new_counters, new_stack, push
from pyir._storage._edits cimport Sink, change_operands, erase_op, finish, replace_all_uses
from pyir._storage._handles cimport (
    Block, Operation, Value, block_handle, live_op, live_value, op_handle, value_handle,
)
from pyir._storage._interned cimport Attribute, DictionaryAttr, Type
from pyir._storage._opinfo cimport CONSTANT_LIKE, Groups, OpInfo, Span
from pyir._storage._platform cimport deallocate
from pyir.analysis._effects cimport allows_removal, is_trivially_dead_node, must_stay, own_effects
from pyir.analysis._flow cimport (
    FORWARDS, HAS_REGIONS, REACHED, SATURATED, SCALAR_SHIFT, Area, Copy, FlowGraph, Link, Solver,
    Step, area_of, cell_of, flow_graph, step_of,
)
from pyir.analysis._value_facts cimport (
    Constant, Constants, Range, Ranges, operand_range, range_of, solve_constants, solve_ranges,
)
from pyir.ir._call_table cimport is_call
from pyir.ir._schema cimport sizes_attribute
from pyir.scalars._compute cimport (
    AND, CEIL_DIV_S, CEIL_DIV_U, DIV_S, DIV_U, FLOOR_DIV_S, INTEGER, MAX_S, MAX_U, MIN_S, MIN_U,
    REM_S, REM_U, Computation, attribute_of_bits, computation_of,
)

include "_flow_findings_dead.pxi"


@cython.final
cdef class KnownConstant:
    """The values that are one constant, among those that a constant in `home` could replace."""

    cdef readonly Block home
    cdef readonly Operation origin  # an op of the dialect that should build it
    cdef readonly Attribute attribute  # None if `origin` is the constant, and can be copied
    cdef readonly Operation leader  # such a constant that already starts `home`, or None
    cdef readonly list values


@cython.final
@cython.internal
cdef class Pool:
    cdef FlowGraph graph
    cdef uint32_t* homes  # for each area, the entry of the nearest region that might be isolated
    cdef dict known
    cdef list wanted

    def __cinit__(self, FlowGraph graph):
        cdef uint32_t area
        self.graph, self.homes = graph, new_counters(graph.area_count)
        self.known, self.wanted = {}, []
        for area in range(1, graph.area_count):
            region = graph.areas[area].block.region
            if region.owner == graph.root.node or might_be_isolated(region.owner):
                self.homes[area] = area_of(graph, region.first)
            else:
                self.homes[area] = self.homes[area_of(graph, region.owner.block)]

    def __dealloc__(self):
        deallocate(self.homes)

    cdef int add(self, uint32_t area, ValueNode* value, Constant fact, bint leads) except -1:
        cdef OpNode* origin = fact.origin
        cdef bint is_copied = op_traits(origin) & CONSTANT_LIKE
        cdef KnownConstant found
        if fact.has_bits:
            key = self.homes[area], <size_t>value.type, fact.bits, dialect_of(origin)
        else:
            key = (
                self.homes[area], <size_t>value.type, <size_t>origin.info,
                <size_t>origin.properties, <size_t>op_attributes(origin),
            )
        if is_copied and op_results(origin).type != value.type:
            return 0
        found = self.known.get(key)
        if found is None:
            found = self.known[key] = KnownConstant.__new__(KnownConstant)
            found.home = block_handle(self.graph.areas[self.homes[area]].block)
            found.origin = op_handle(origin)
            if not is_copied:
                found.attribute = attribute_of_bits(fact.bits, <Type>value.type)
        if leads and found.leader is None:
            found.leader = op_handle(origin)
            return 0
        if found.values is None:
            found.values = []
            self.wanted.append(found)
        found.values.append(value_handle(value))
        return 0


cdef dict dialects = {}


cdef str dialect_of(OpNode* op):
    name = (<OpInfo>op.info).name
    if name not in dialects:
        dialects[name] = name.partition(".")[0]
    return <str>dialects[name]


cdef inline bint is_known(Solver solver, uint32_t cell) noexcept:
    return solver.cell_states[cell] & (REACHED | SATURATED) == REACHED


cdef inline uint32_t end_cell(FlowGraph graph, uint32_t area) noexcept:
    return graph.areas[area + 1].first_cell if area + 1 < graph.area_count else graph.cell_count


cdef list pooled_constants(Solver solver):
    """The constants that the solver has found. `Constants` also pools those already there."""
    cdef FlowGraph graph = solver.graph
    cdef Pool pool = Pool(graph)
    cdef uint32_t area, cell
    cdef OpNode* next_leader
    cdef Constant fact
    cdef bint leads, is_constant
    for area in range(1, graph.area_count):
        if not solver.area_states[area]:
            continue
        next_leader = graph.areas[area].block.first if pool.homes[area] == area else NULL
        for cell in range(graph.areas[area].first_cell, end_cell(graph, area)):
            if next_leader == NULL and not is_known(solver, cell):
                continue
            value = graph.cells[cell].value
            op = defining_op(value) if value != NULL else NULL
            is_constant = op != NULL and op_traits(op) & CONSTANT_LIKE
            leads = is_constant and op == next_leader
            if op != NULL:
                next_leader = op.next if leads else NULL
            if value == NULL or not is_known(solver, cell):
                continue
            if type(solver) is Constants:
                fact = (<Constants>solver).facts[cell]
            elif is_constant and not leads:
                continue
            elif range_of(<Ranges>solver, cell).umin == range_of(<Ranges>solver, cell).umax:
                origin = op if op != NULL else block_parent(graph.areas[area].block)
                fact = Constant(origin, range_of(<Ranges>solver, cell).umin, True)
            else:
                continue
            if value.first_use != NULL or (op != NULL and not edge_count(op) and not is_call(op)):
                pool.add(area, value, fact, leads)
    return pool.wanted


def find_constants(Operation root not None):
    cdef OpNode* node = live_op(root)
    freeze(node)
    try:
        return pooled_constants(solve_constants(flow_graph(root, False)))
    finally:
        thaw(node)


cdef int needless_operand(int scalar, Range a, Range b) noexcept:
    """The position of the operand that an op always gives back, or -1."""
    if scalar == AND and b.umin == b.umax and b.umax & (b.umax + 1) == 0 and a.umax <= b.umax:
        return 0
    if scalar == REM_U and a.umax < b.umin:
        return 0
    if scalar == REM_S and a.smin >= 0 and a.smax < b.smin:
        return 0
    if scalar in (MIN_S, MAX_S) and (a.smax <= b.smin or b.smax <= a.smin):
        return (scalar == MAX_S) == (a.smax <= b.smin)
    if scalar in (MIN_U, MAX_U) and (a.umax <= b.umin or b.umax <= a.umin):
        return (scalar == MAX_U) == (a.umax <= b.umin)
    return -1


cdef int simplify_by_ranges(Ranges ranges, Step* step, list needless, list cheaper) except -1:
    cdef OpNode* op = step.op
    cdef int scalar = <int>(step.flags >> SCALAR_SHIFT) - 1, position
    cdef Computation c
    if scalar != AND and not MIN_S <= scalar <= REM_U:
        return 0
    if not computation_of(op, &c) or not c.in_bits or c.target.kind != INTEGER:
        return 0
    if not ranges.cell_states[step.first_cell] or (c.is_portable and c.target.is_index):
        return 0
    for position in range(2):
        value = op_operands(op)[position].value
        if value.type != op_results(op).type or value == op_results(op):
            return 0
    a = operand_range(ranges, op, 0, c.target.width)
    b = operand_range(ranges, op, 1, c.target.width)
    position = needless_operand(scalar, a, b)
    if position >= 0:
        needless.append((op_handle(op), position))
    elif DIV_S <= scalar <= REM_S and a.smin >= 0 and b.smin >= 0:
        unsigned = DIV_U if scalar in (DIV_S, FLOOR_DIV_S) else REM_U
        cheaper.append((op_handle(op), CEIL_DIV_U if scalar == CEIL_DIV_S else unsigned))
    return 0


def find_by_ranges(Operation root not None):
    """Constants; ops that equal an operand; signed ops, each with the unsigned one that will do."""
    cdef list needless = [], cheaper = []
    cdef OpNode* node = live_op(root)
    cdef Ranges ranges
    cdef uint32_t step
    freeze(node)
    try:
        ranges = solve_ranges(flow_graph(root, False))
        for step in range(2, ranges.graph.step_count):
            if ranges.step_states[step]:
                simplify_by_ranges(ranges, &ranges.graph.steps[step], needless, cheaper)
        return pooled_constants(ranges), needless, cheaper
    finally:
        thaw(node)


def replace_values(Rewriter rewriter not None, list values not None, Value constant not None):
    cdef Sink sink = rewriter.sink()
    cdef Value value
    for value in values:
        replace_all_uses(sink, live_value(value), live_value(constant))
    finish(sink)


def erase_unused(Rewriter rewriter not None, Operation root not None, list values not None):
    """Erase the ops of these values that are now dead, and what only they used. Count them."""
    cdef Sink sink = rewriter.sink()
    cdef list pending = list(values)
    cdef size_t erased = 0
    cdef uint32_t index
    cdef Value value
    cdef Operation op
    while pending:
        value = pending.pop()
        if value is None or value.node.flags & DEAD or value.node.first_use != NULL:
            continue
        op = op_handle(defining_op(value.node))
        if op is None or region_count(op.node) or not is_trivially_dead_node(op.node):
            continue
        for index in range(live_op(op).operand_count):
            operand = op_operands(op.node)[index].value
            if operand != NULL and defining_op(operand) != NULL:
                if is_inside(defining_op(operand), live_op(root)):
                    pending.append(value_handle(operand))
        erase_op(sink, live_op(op))
        erased += 1
    finish(sink)
    return erased
