# cython: infer_types=True
"""Aliasing, from what ops say about memory. See `_aliases.pxd`.

Two places are apart if they lie at different constant offsets from one base; if they come from
different slots, globals or distinct arguments; if one comes from a slot whose address goes nowhere
else; or if their alias classes say so. Addresses are not followed through block arguments.
"""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcmp, memset

from pyir._core cimport (
    IS_ARGUMENT, OpNode, RegionNode, Use, ValueNode, defining_op, freeze, next_op_into,
    next_op_over, op_attributes, op_operands, op_results, op_traits, parent_op, region_count, thaw,
    value_block,
)
from pyir._storage._containers cimport (
    Stack, free_map, free_stack, map_entry, map_get, mix, new_stack, pop, push,
)
from pyir._storage._handles cimport Operation, live_op, op_handle
from pyir._storage._interned cimport DictionaryAttr, Interned
from pyir._storage._opinfo cimport (
    ALLOCATES, CONSTANT_LIKE, FREES, READS, SYMBOL_TABLE, UNKNOWN_EFFECTS, WRITES, OpInfo, Span,
)
from pyir.analysis._effects cimport all_effects, own_effects
from pyir.analysis._graph cimport Scope, runs_in_place
from pyir.ir._call_table cimport (
    REPLACEABLE, call_arguments, function_body, is_call, resolve_callee, symbol_linkage,
)
from pyir.ir._memory_table cimport (
    COPY, FREE, GLOBAL, LOAD, MARK, NO_ROLE, SLOT, STORE, VIEW, MemoryTable, Role, address_operand,
    address_use, index_operands, memory_role, memory_table, size_operand, value_operand,
)

from pyir.analysis._extents import checked_extent, distinct_arguments
from pyir.ir.attributes import IntegerAttr

cdef object INTEGER_ATTRIBUTE = IntegerAttr
cdef int64_t LARGEST = <int64_t>1 << 40  # of offsets and sizes, so that sums cannot overflow

cdef enum:
    MOST_REMEMBERED = 1 << 18

include "_aliases_facts.pxi"
include "_aliases_calls.pxi"


cdef enum OriginKind:
    ANYTHING
    ARGUMENT      # of the function
    DISTINCT      # such an argument that overlaps nothing else
    STACK
    HEAP
    VARIABLE      # a global


cdef struct Origin:
    OriginKind kind
    Facts* facts
    int privacy   # 0 until it is asked for, then 1 or -1


cdef bint integer_constant(ValueNode* value, int64_t* number) noexcept:
    cdef OpNode* op = defining_op(value) if value != NULL else NULL
    cdef int overflow = 0
    if op == NULL or not op_traits(op) & CONSTANT_LIKE:
        return False
    cdef PyObject* found = (<DictionaryAttr>op.properties).find("value")
    if found == NULL or not PyObject_TypeCheck(<object>found, <PyTypeObject*>INTEGER_ATTRIBUTE):
        return False
    number[0] = PyLong_AsLongLongAndOverflow((<Interned>found)._parameters[0], &overflow)
    if <PyObject*>(<Interned>found)._parameters[1] != value.type:
        return not overflow and 0 <= number[0] < 128  # the value may be of a narrower type
    return not overflow and (<Interned>found)._parameters[0] is not True


cdef bint is_same_start(Spot* first, Spot* second) noexcept:
    return (
        first.base == second.base and first.base != NULL and first.in_bytes == second.in_bytes
        and first.term_count == second.term_count
        and not memcmp(first.terms, second.terms, first.term_count * sizeof(Term))
    )


cdef void add_term(Spot* spot, ValueNode* index, int64_t stride) noexcept:
    cdef int64_t number = 0
    if integer_constant(index, &number) and (number == 0 or stride >= 0):
        if not -LARGEST < number < LARGEST or (number and stride > LARGEST // abs(number)):
            spot.base = NULL
        else:
            add_offset(spot, number * stride)
    elif spot.term_count == MOST_TERMS or index == NULL:
        spot.base = NULL
    elif stride:
        spot.terms[spot.term_count] = Term(index, stride)
        spot.term_count += 1


cdef inline void add_offset(Spot* spot, int64_t offset) noexcept:
    spot.offset += offset
    if not -LARGEST < spot.offset < LARGEST:
        spot.base, spot.offset = NULL, 0


cdef inline void start_at(Spot* spot, ValueNode* base) noexcept:
    spot.base, spot.offset, spot.term_count = base, 0, 0


cdef void advance(Spot* spot, ValueNode* address, OpNode* op, Facts* facts) noexcept:
    """Go from the spot of an op's `address` to where its extent starts."""
    cdef Span span
    cdef uint32_t at
    cdef int64_t number = 0, bound
    if not facts.has_offset or memory_role(op) == NO_ROLE:
        spot.base = NULL
        return
    if not index_operands(op, &span) or span.count != facts.rank:
        spot.base = NULL
        return
    if spot.in_bytes != facts.in_bytes and spot.base != address:
        start_at(spot, address)
    for at in range(facts.rank):
        if facts.strides[at] == NOT_KNOWN:
            start_at(spot, address)
    spot.in_bytes = facts.in_bytes
    add_offset(spot, facts.offset)
    for at in range(facts.rank):
        index, stride = op_operands(op)[span.start + at].value, facts.strides[at]
        if facts.bounds != NULL and integer_constant(index, &number):
            bound = facts.bounds[at]
            if number < 0 or (bound != NOT_KNOWN and number >= bound):
                spot.base = NULL
        add_term(spot, index, -1 - <int64_t>at if stride == NOT_KNOWN else stride)


@cython.final
cdef class Aliases:
    def __cinit__(self, Scope scope):
        self.scope, self.summaries = scope, {}

    def __dealloc__(self):
        free_map(&self.addresses)
        free_map(&self.origins)

    cdef int start(self) except -1:
        self.forget()
        cdef OpNode* table = self.scope.top.owner
        while not op_traits(table) & SYMBOL_TABLE and parent_op(table) != NULL:
            table = parent_op(table)
        freeze(table)
        try:
            if table != self.table:
                self.table, self.globals_cache = table, FactCache(None)
            if parent_op(table) == NULL:
                self.facts_cache = cache_for(<object>op_attributes(table))
            else:  # its data layout may be that of an op around it
                self.facts_cache = self.globals_cache
        finally:
            thaw(table)
        return 0

    cdef void forget(self) noexcept:
        free_map(&self.addresses)
        free_map(&self.origins)

    cdef Facts* facts(self, OpNode* op) except NULL:
        return facts_in(self.globals_cache if memory_role(op) == GLOBAL else self.facts_cache, op)

    cdef Spot* address(self, ValueNode* value) except NULL:
        cdef Spot* spot = <Spot*>map_get(&self.addresses, value)
        if spot != NULL:
            return spot
        cdef Stack views = new_stack()
        cdef Spot* view
        cdef OpNode* op
        try:
            while spot == NULL:  # a value is entered before its base is, so a ring ends too
                spot = <Spot*>self.scope.allocate(sizeof(Spot))
                spot.origin, spot.base, spot.size = value, value, NOT_KNOWN
                map_entry(&self.addresses, value)[0] = <size_t>spot
                op = defining_op(value)
                if op == NULL or memory_role(op) != VIEW or value.index:
                    break
                base = address_operand(op)
                if base == NULL or not self.facts(op).is_plain:
                    break
                push(&views, spot)
                push(&views, base)
                value, spot = base, <Spot*>map_get(&self.addresses, base)
            while views.size:
                base, view = <ValueNode*>pop(&views), <Spot*>pop(&views)
                value, op = view.origin, defining_op(view.origin)
                view[0] = spot[0]
                advance(view, base, op, self.facts(op))
                if view.base == NULL or has_unknown_stride(view):
                    start_at(view, value)
                spot = view
        finally:
            free_stack(&views)
        return spot

    cdef bint access(self, OpNode* op, Spot* spot) except -1:
        cdef Role role = memory_role(op)
        if role == LOAD:
            if op.result_count != 1:
                return False
        elif role != STORE or op.result_count or value_operand(op) == NULL:
            return False
        return locate(self, op, address_operand(op), spot)

    cdef bint touch(self, OpNode* op, Touch* touch) except -1:
        cdef Role role = memory_role(op)
        cdef uint32_t effects
        memset(touch, 0, sizeof(Touch))
        touch.op = op
        if role == NO_ROLE or role == VIEW or role == GLOBAL:
            if not (<OpInfo>op.info).effects:
                return False
        elif touch_by_role(self, op, role, touch):
            return touch.read_count or touch.write_count
        effects = own_effects(op) if runs_in_place(op) else all_effects(op, UNKNOWN_EFFECTS)
        touch.reads_all = effects & (READS | UNKNOWN_EFFECTS) != 0
        touch.writes_all = effects & (WRITES | FREES | UNKNOWN_EFFECTS) != 0
        touch.may_stop = touch.writes_all or is_call(op)
        if is_call(op) and (touch.reads_all or touch.writes_all):
            narrow_to_callee(self, op, touch)
        return touch.reads_all or touch.may_stop

    cdef int overlap(self, Spot* first, Spot* second) except -1:
        if first.size != NOT_KNOWN and second.size != NOT_KNOWN and is_same_start(first, second):
            if first.offset == second.offset and first.size == second.size:
                return SAME
            return (
                first.offset < second.offset + second.size
                and second.offset < first.offset + first.size
            )
        if first.origin != second.origin and are_origins_apart(self, first.origin, second.origin):
            return APART
        one = class_node(self, first.alias_class)
        return one == NULL or not are_classes_apart(one, class_node(self, second.alias_class))

    cdef bint may_write(self, Touch* touch, Spot* spot) except -1:
        cdef uint32_t at
        if touch.writes_all and not self.is_private(spot.origin):
            return not self.is_constant(spot.origin)
        for at in range(touch.write_count):
            if self.overlap(&touch.writes[at], spot):
                return not self.is_constant(spot.origin)
        return False

    cdef bint may_read(self, Touch* touch, Spot* spot) except -1:
        cdef uint32_t at
        if touch.reads_all and not self.is_private(spot.origin):
            return True
        for at in range(touch.read_count):
            if self.overlap(&touch.reads[at], spot):
                return True
        return False

    cdef bint is_private(self, ValueNode* value) except -1:
        cdef Origin* origin = origin_of(self, value)
        cdef Stack users = new_stack()
        if not origin.privacy:
            try:
                is_private = DISTINCT <= origin.kind < VARIABLE and self.users(value, &users)
            finally:
                free_stack(&users)
            origin.privacy = 1 if is_private else -1
        return origin.privacy > 0

    cdef bint is_constant(self, ValueNode* value) except -1:
        cdef Origin* origin = origin_of(self, value)
        return origin.kind == VARIABLE and origin.facts.is_constant

    cdef bint is_on_stack(self, ValueNode* value) except -1:
        return origin_of(self, value).kind == STACK

    cdef bint is_readable(self, OpNode* load, Spot* spot) except -1:
        if spot.base != spot.origin or spot.term_count or spot.offset < 0 or spot.size < 0:
            return False
        cdef Origin* origin = origin_of(self, spot.origin)
        if origin.kind != STACK and origin.kind != VARIABLE:
            return False
        if origin.facts.in_bytes != spot.in_bytes:
            return False
        cdef int64_t alignment = self.facts(load).alignment
        if min(alignment, origin.facts.alignment) <= 0:
            return False
        if spot.offset % alignment or origin.facts.alignment % alignment:
            return False
        if origin.kind == VARIABLE:
            return spot.offset + spot.size <= origin.facts.size
        return spot.offset + spot.size <= self.slot_size(defining_op(spot.origin))

    cdef int64_t slot_size(self, OpNode* op) except -2:
        cdef int64_t size = self.facts(op).size, count = 0
        cdef Span span
        cdef uint32_t at
        if size == NOT_KNOWN or memory_role(op) != SLOT or not index_operands(op, &span):
            return NOT_KNOWN
        for at in range(span.start, span.start + span.count):
            if not integer_constant(op_operands(op)[at].value, &count):
                return NOT_KNOWN
            if count <= 0 or size > LARGEST // count:
                return NOT_KNOWN
            size *= count
        return size

    cdef bint users(self, ValueNode* origin, Stack* ops) except -1:
        cdef size_t at = ops.size
        cdef OpNode* op
        if not self.scope.holds(value_block(origin)) or not list_users(self, origin, ops):
            return False
        while at < ops.size:
            op = <OpNode*>ops.items[at]
            if not self.facts(op).is_plain:
                return False
            if memory_role(op) == VIEW and not list_users(self, op_results(op), ops):
                return False
            at += 1
        return True


cdef bint list_users(Aliases aliases, ValueNode* address, Stack* ops) noexcept:
    cdef Use* use = address.first_use
    cdef OpNode* op
    cdef Role role
    while use != NULL:
        op, role = use.owner, memory_role(use.owner)
        if role == NO_ROLE or region_count(op) or not aliases.scope.holds(op.block):
            return False
        if op.result_count != (role == LOAD or role == VIEW):
            return False
        if use != address_use(op) and (role != COPY or value_operand(op) != address):
            return False
        push(ops, op)
        use = use.next
    return True


cdef inline bint has_unknown_stride(Spot* spot) noexcept:
    cdef uint32_t at
    for at in range(spot.term_count):
        if spot.terms[at].stride < 0:
            return True
    return False


cdef bint locate(Aliases aliases, OpNode* op, ValueNode* address, Spot* spot) except -1:
    cdef Facts* facts = aliases.facts(op)
    cdef int64_t size = 0
    if address == NULL or not facts.is_plain:
        return False
    spot[0] = aliases.address(address)[0]
    advance(spot, address, op, facts)
    spot.size, spot.alias_class = facts.size, facts.alias_class
    if memory_role(op) != NO_ROLE and size_operand(op) != NULL:
        is_known = integer_constant(size_operand(op), &size) and 0 <= size < LARGEST
        spot.size = size if is_known else NOT_KNOWN
    return True


cdef inline void all_of(Spot* spot, ValueNode* origin) noexcept:
    memset(spot, 0, sizeof(Spot))
    spot.origin, spot.size = origin, NOT_KNOWN


cdef bint touch_by_role(Aliases aliases, OpNode* op, Role role, Touch* touch) except -1:
    cdef ValueNode* address = address_operand(op)
    cdef ValueNode* source = value_operand(op)
    cdef bint forgets = (<MemoryTable>memory_table(op)).forgets
    if region_count(op) or not aliases.facts(op).is_plain:
        return False
    if role == MARK and (not forgets or address == NULL):
        return True
    if role == SLOT:
        if op.result_count != 1 or own_effects(op) & ~ALLOCATES:
            return False
        address = op_results(op)
    if address == NULL:
        return False
    cdef Spot* spots = <Spot*>aliases.scope.allocate(sizeof(Spot) * (1 + (role == COPY)))
    if role == SLOT or role == MARK or role == FREE:
        all_of(spots, aliases.address(address).origin)
    elif not locate(aliases, op, address, spots):
        return False
    if role == COPY and not locate(aliases, op, source, spots + 1):
        return False
    if role == LOAD or role == COPY:
        touch.reads, touch.read_count = spots + (role == COPY), 1
    if role != LOAD:
        touch.writes, touch.write_count = spots, 1
    return True


cdef Origin* origin_of(Aliases aliases, ValueNode* value) except NULL:
    cdef Origin* origin = <Origin*>map_get(&aliases.origins, value)
    if origin != NULL:
        return origin
    origin = <Origin*>aliases.scope.allocate(sizeof(Origin))
    cdef OpNode* op = defining_op(value)
    cdef Role role
    if op == NULL:
        region = value_block(value).region if value_block(value) != NULL else NULL
        if region != NULL and region.first == value_block(value):
            function = region.owner
            if function_body(function) == region:
                origin.kind = DISTINCT if is_distinct(aliases, function, value.index) else ARGUMENT
    elif op.result_count == 1 and (memory_role(op) == SLOT or memory_role(op) == GLOBAL):
        role, on_heap = memory_role(op), (<MemoryTable>memory_table(op)).on_heap
        origin.facts = aliases.facts(op)
        if origin.facts.is_plain:
            origin.kind = VARIABLE if role == GLOBAL else HEAP if on_heap else STACK
    map_entry(&aliases.origins, value)[0] = <size_t>origin
    return origin


cdef bint is_distinct(Aliases aliases, OpNode* function, uint32_t position) except -1:
    cdef dict known = aliases.facts_cache.distinct
    freeze(function)
    try:
        key = (<OpInfo>function.info).serial, <size_t>function.properties
        if key not in known:
            aliases.facts_cache.kept.append(<object>function.properties)
            known[key] = distinct_arguments(op_handle(function))
        return position in known[key]
    finally:
        thaw(function)


cdef inline bint is_same_variable(OpNode* first, OpNode* second) noexcept:
    return first.info != second.info or first.properties == second.properties


cdef bint are_origins_apart(Aliases aliases, ValueNode* first, ValueNode* second) except -1:
    cdef OriginKind one = origin_of(aliases, first).kind, other = origin_of(aliases, second).kind
    if one < other:
        one, other, first, second = other, one, second, first
    if other == VARIABLE:
        return not is_same_variable(defining_op(first), defining_op(second))
    if other >= DISTINCT or (other == ARGUMENT and DISTINCT <= one < VARIABLE):
        return True
    return aliases.is_private(first)


cdef inline bint are_classes_apart(ClassNode* first, ClassNode* second) noexcept:
    if first == NULL or second == NULL or first.root != second.root:
        return False
    while first.depth > second.depth:
        first = first.parent
    while second.depth > first.depth:
        second = second.parent
    return first != second


# The same, for Python. Nothing is kept from one question to the next but the summaries.

cdef Aliases opened(Aliases aliases, OpNode* op):
    cdef RegionNode* region = op.block.region if op.block != NULL else NULL
    if region == NULL:
        raise ValueError("an op must be in a region for its memory to be analysed")
    while runs_in_place(region.owner) and parent_op(region.owner) != NULL:
        region = region.owner.block.region
    aliases.scope.open(region)
    aliases.start()
    return aliases


def conflict(dict summaries, Operation first not None, Operation second not None, bint writes):
    """Whether `first` may write, or else read, what the load or store `second` accesses, and
    whether it certainly accesses all of that."""
    cdef Aliases aliases = Aliases(Scope())
    cdef Touch touch
    cdef Spot spot, other
    cdef OpNode* root = live_op(first)
    cdef OpNode* op = root
    aliases.summaries = summaries
    freeze(live_op(second))
    freeze(root)
    try:
        if not opened(aliases, second.node).access(second.node, &spot):
            raise ValueError(f"'{second.name}' is not a plain load or store")
        while op != NULL:
            if aliases.touch(op, &touch):
                if aliases.may_write(&touch, &spot) if writes else aliases.may_read(&touch, &spot):
                    is_access = aliases.access(root, &other)
                    return True, is_access and aliases.overlap(&spot, &other) == SAME
            op = next_op_into(op, root) if runs_in_place(op) else next_op_over(op, root)
        return False, False
    finally:
        thaw(root)
        thaw(second.node)
