# cython: boundscheck=False, wraparound=False
"""The inliner's kernels: measuring a callee, finding calls in loops, and copying a body."""

cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t, uint64_t

from pyir._core cimport (
    BlockNode, EdgeNode, OpNode, Place, RegionNode, Use, ValueNode, defining_op, edge_count, freeze,
    is_graph_region, might_be_isolated, next_op_into, next_op_over, op_attributes, op_edges,
    op_operands, op_place, op_regions, op_results, op_traits, parent_op, post_order, region_count,
    set_argument_place, set_attributes, set_op_place, set_properties, successor_count, symbol_name,
    thaw,
)
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, new_map, new_stack,
    pop, push,
)
from pyir._storage._edits cimport clone_op
from pyir._storage._handles cimport (
    Operation, Region, live_op, live_region, location_at, op_handle, region_handle,
)
from pyir._storage._interned cimport DictionaryAttr, Interned, intern
from pyir._storage._opinfo cimport (
    ALLOCATES, ALLOCATION_SCOPE, CONSTANT_LIKE, REGISTERED, SINGLE_BLOCK, SYMBOL,
    TAKES_BLOCK_ADDRESS, OpInfo, Span,
)
from pyir.ir._call_table cimport (
    CallTable, call_arguments, call_table, callee_symbol, forbids_inlining,
    function_body, is_call, is_function, resolve_callee,
)
from pyir.ir._control_table cimport (
    branch_condition, choice_for, is_loop_op, passed_operands, returned_operands,
)
from pyir.ir._memory_table cimport (
    LOAD, NO_ROLE, SLOT, STORE, VIEW, MemoryTable, address_operand, memory_role, memory_table,
    value_operand,
)
from pyir.scalars._compute cimport (
    COMPARE, SELECT, Computation, computation_of, constant_bits, fold_bits, holds, scalar_of,
)

from pyir.ir.locations import CallSiteLocation

cdef enum:
    CALL_SIZE = 4          # besides one for each argument
    DEEPEST_LOCATION = 100
    MOST_FOLLOWED = 200    # uses, in estimating what a slot that is passed saves
    MOST_TRIED = 500       # ops, in estimating what constant arguments save

cdef enum Slot:
    NO_SLOT
    HOISTED   # it can move to the start of the caller
    FIXED     # of a constant size, but it must stay where it is
    DYNAMIC


cdef inline bint is_constant(ValueNode* value) noexcept:
    return value != NULL and defining_op(value) != NULL and (
        op_traits(defining_op(value)) & CONSTANT_LIKE
    )


cdef inline bint is_stack_slot(OpNode* op) noexcept:
    return op != NULL and memory_role(op) == SLOT and not (<MemoryTable>memory_table(op)).on_heap


cdef Slot slot_kind(OpNode* op, RegionNode* body) noexcept:
    """How an op holds stack memory until `body` ends."""
    cdef uint32_t index
    cdef bint is_known = is_stack_slot(op)
    if not is_known and not (memory_role(op) == NO_ROLE and (<OpInfo>op.info).effects & ALLOCATES):
        return NO_SLOT
    cdef OpNode* scope = parent_op(op)
    while scope != body.owner:
        if op_traits(scope) & ALLOCATION_SCOPE:
            return NO_SLOT
        scope = parent_op(scope)
    if not is_known:
        return FIXED
    for index in range(op.operand_count):
        value = op_operands(op)[index].value
        if not is_constant(value) and value != value_operand(op):
            return DYNAMIC
    return HOISTED if op.block == body.first and value_operand(op) == NULL else FIXED


cdef uint32_t size_of(OpNode* op) noexcept:
    cdef Span span
    if call_table(op) != NULL and (<CallTable>call_table(op)).has_size:
        return (<CallTable>call_table(op)).size
    if call_arguments(op, &span):
        return CALL_SIZE + span.count
    if op_traits(op) & CONSTANT_LIKE or is_stack_slot(op) or returned_operands(op, &span):
        return 0
    if edge_count(op):
        return edge_count(op) - 1
    # An address at a constant offset becomes part of the access that uses it.
    if memory_role(op) == VIEW and (
        op.operand_count == 1 or (op.operand_count == 2 and is_constant(op_operands(op)[1].value))
    ):
        return 0
    return 1 + region_count(op)


@cython.final
cdef class Body:
    """What the inliner needs to know of a function that has a body, until that is next edited."""

    cdef readonly size_t size, op_count, returns
    cdef readonly bint is_inlinable, is_straight, has_other_exits
    cdef readonly bint has_fixed_slots, has_dynamic_slots
    cdef readonly list slots  # the ops that may hold stack memory until the function ends
    cdef Operation function, first_return

    def __cinit__(self, Operation function not None):
        cdef OpNode* node = live_op(function)
        self.function, self.slots = function, []
        if function_body(node) == NULL or function_body(node).first == NULL:
            return
        freeze(node)
        try:
            self.survey(node, function_body(node))
        finally:
            thaw(node)

    cdef int survey(self, OpNode* function, RegionNode* body) except -1:
        cdef OpNode* op = next_op_into(function, function)
        cdef BlockNode* block = body.first
        cdef Span span
        cdef Slot slot
        self.is_inlinable = region_count(function) == 1 and body.first.first_edge == NULL
        while op != NULL:
            self.size += size_of(op)
            self.op_count += 1
            if op_traits(op) & (REGISTERED | SYMBOL | TAKES_BLOCK_ADDRESS) != REGISTERED:
                self.is_inlinable = False
            elif forbids_inlining(op):
                self.is_inlinable = False
            slot = slot_kind(op, body)
            if slot != NO_SLOT:
                self.slots.append(op_handle(op))
            self.has_fixed_slots |= slot == FIXED
            self.has_dynamic_slots |= slot == DYNAMIC
            op = next_op_into(op, function)
        while block != NULL:
            if block.last != NULL and returned_operands(block.last, &span):
                self.returns += 1
                self.first_return = self.first_return or op_handle(block.last)
            elif not successor_count(block):
                self.has_other_exits = True
                self.is_inlinable &= block.last != NULL and not is_call(block.last)
            block = block.next
        self.is_inlinable &= self.returns > 0
        self.is_straight = body.block_count == 1
        return 0

    def fits(self, Operation call not None):
        """Whether the values that pass in and out have the types that the other side expects."""
        cdef OpNode* op = live_op(call)
        cdef OpNode* leaving = live_op(self.first_return)
        cdef RegionNode* body = function_body(live_op(self.function))
        cdef Span passed, returned
        cdef uint32_t index
        if body == NULL or body.first == NULL or not call_arguments(op, &passed):
            return False
        if passed.count != body.first.argument_count:
            return False
        if not returned_operands(leaving, &returned) or returned.count != op.result_count:
            return False
        for index in range(passed.count):
            value = op_operands(op)[passed.start + index].value
            if value == NULL or value.type != body.first.arguments[index].value.type:
                return False
            if defining_op(value) == op:
                return False
        for index in range(returned.count):
            value = op_operands(leaving)[returned.start + index].value
            if value == NULL or value.type != op_results(op)[index].type:
                return False
        return True

    def savings(self, Operation call not None):
        """The call's own size, and that of the code which its arguments are likely to remove."""
        cdef OpNode* op = live_op(call)
        cdef RegionNode* body = function_body(live_op(self.function))
        cdef Span span
        cdef size_t saved = 0
        cdef uint32_t index
        cdef Trial trial = Trial(new_map(), new_stack(), new_stack(), 0)
        if body == NULL or body.first == NULL or not call_arguments(op, &span):
            return 0
        for index in range(min(span.count, body.first.argument_count)):
            value = op_operands(op)[span.start + index].value
            argument = &body.first.arguments[index].value
            if is_constant(value):
                map_entry(&trial.known, argument)[0] = <size_t>value
            elif value != NULL and is_stack_slot(defining_op(value)):
                saved += saved_if_slot(argument)
        if trial.known.size and try_constants(&trial, body):
            saved += self.size - min(trial.size, self.size)
        free_map(&trial.known)
        free_stack(&trial.numbers)
        free_stack(&trial.pending)
        return size_of(op) + min(saved, self.size)


cdef struct Trial:
    # A block that is reached; or a value, with the constant that it is, or with 1 + twice the
    # position of its bits in `numbers`.
    PointerMap known
    Stack numbers
    Stack pending
    size_t size


cdef inline ValueNode* constant_for(Trial* trial, ValueNode* value) noexcept:
    cdef size_t found = map_get(&trial.known, value) if value != NULL else 0
    if found:
        return NULL if found & 1 else <ValueNode*>found
    return value if is_constant(value) else NULL


cdef bint bits_for(Trial* trial, ValueNode* value, uint64_t* bits) noexcept:
    cdef size_t found = map_get(&trial.known, value) if value != NULL else 0
    if found & 1:
        bits[0] = <size_t>trial.numbers.items[found >> 1]
        return True
    return constant_bits(constant_for(trial, value), bits)


cdef bint try_folding(Trial* trial, OpNode* op) noexcept:
    cdef Computation c
    cdef uint64_t[3] operands
    cdef uint64_t[2] results
    cdef uint32_t index, known = 0
    if scalar_of(op) < 0 or op.result_count != 1 or op.operand_count > 3:
        return False
    for index in range(op.operand_count):
        known |= bits_for(trial, op_operands(op)[index].value, &operands[index]) << index
    if not computation_of(op, &c):
        return False
    if c.scalar == SELECT and known & 1:
        return True
    if c.scalar == COMPARE and not c.in_bits:  # of addresses, as when null is passed
        left = constant_for(trial, op_operands(op)[0].value)
        right = constant_for(trial, op_operands(op)[1].value)
        if left == NULL or right == NULL:
            return False
        results[0] = holds(c.mode, 0, defining_op(left).info != defining_op(right).info, 1)
    elif known + 1 != 1u << op.operand_count or not fold_bits(&c, operands, results):
        return False
    map_entry(&trial.known, op_results(op))[0] = 2 * trial.numbers.size + 1
    push(&trial.numbers, <void*><size_t>results[0])
    return True


cdef bint try_constants(Trial* trial, RegionNode* body) noexcept:
    """Add up what is left of a body once the known values are folded. False if that is much."""
    cdef size_t budget = MOST_TRIED
    cdef uint64_t bits
    cdef int choice
    cdef uint32_t index
    push(&trial.pending, body.first)
    while trial.pending.size:
        op = (<BlockNode*>pop(&trial.pending)).first
        while op != NULL:
            if budget <= edge_count(op) // 8:
                return False
            budget, choice = budget - 1 - edge_count(op) // 8, -1
            if edge_count(op) and bits_for(trial, branch_condition(op), &bits):
                choice = choice_for(op, bits)
            if choice < 0 and not try_folding(trial, op):
                trial.size += size_of(op)
            inner = next_op_into(op, op) if region_count(op) else NULL
            while inner != NULL and budget:
                trial.size += 0 if try_folding(trial, inner) else size_of(inner)
                inner, budget = next_op_into(inner, op), budget - 1
            for index in range(edge_count(op)):
                target = op_edges(op)[index].target
                if target != NULL and choice in (-1, <int>index):
                    if not map_get(&trial.known, target):
                        map_entry(&trial.known, target)[0] = True
                        push(&trial.pending, target)
            op = op.next
    return budget > 0


cdef size_t saved_if_slot(ValueNode* argument) noexcept:
    """The loads and stores through the argument, unless it is used in any other way."""
    cdef Stack addresses = new_stack()
    cdef size_t saved = 0, budget = MOST_FOLLOWED
    cdef Use* use
    push(&addresses, argument)
    while addresses.size and budget:
        value = <ValueNode*>pop(&addresses)
        use = value.first_use
        while use != NULL and budget:
            user, use, budget = use.owner, use.next, budget - 1
            if memory_role(user) == VIEW and user.result_count == 1 and not size_of(user):
                push(&addresses, op_results(user))
            elif memory_role(user) in (LOAD, STORE) and address_operand(user) == value:
                saved += 1
            elif size_of(user):
                budget = 0
    free_stack(&addresses)
    return saved if budget else 0


cdef enum:
    UNPLACED = 1
    ALONE = 2
    IN_CYCLE = 3


@cython.final
cdef class Cycles:
    """Which blocks can run more than once, by Kosaraju's algorithm. Good until the next edit."""

    cdef PointerMap blocks, regions

    def __dealloc__(self):
        free_map(&self.blocks)
        free_map(&self.regions)

    def surround(self, Operation call not None):
        """Whether an op may run more than once in one call of the function around it."""
        cdef OpNode* op = live_op(call)
        while parent_op(op) != NULL and not is_function(op):
            if op.block.region.block_count > 1:
                if not map_get(&self.regions, op.block.region):
                    self.add(op.block.region)
                if map_get(&self.blocks, op.block) == IN_CYCLE:
                    return True
            op = parent_op(op)
            if is_loop_op(op):
                return True
        return False

    cdef void add(self, RegionNode* region) noexcept:
        cdef Stack order = new_stack(), pending = new_stack()
        cdef size_t index
        cdef BlockNode* first
        cdef EdgeNode* edge
        map_entry(&self.regions, region)[0] = True
        post_order(region, &order)
        for index in range(order.size):
            map_entry(&self.blocks, order.items[index])[0] = UNPLACED
        while order.size:
            first = <BlockNode*>pop(&order)
            if map_get(&self.blocks, first) == UNPLACED:
                push(&pending, first)
            while pending.size:
                edge = (<BlockNode*>pop(&pending)).first_edge
                while edge != NULL:
                    source, edge = edge.owner.block, edge.next
                    if source != NULL and map_get(&self.blocks, source) == UNPLACED:
                        map_entry(&self.blocks, source)[0] = IN_CYCLE
                        push(&pending, source)
            if map_get(&self.blocks, first) == UNPLACED:
                map_entry(&self.blocks, first)[0] = ALONE
        free_stack(&order)
        free_stack(&pending)


def allows_blocks(Region region not None):
    """Whether a region is known to take a CFG."""
    cdef RegionNode* node = live_region(region)
    cdef Span span
    if node.block_count > 1:
        return True
    if is_graph_region(node) or op_traits(node.owner) & SINGLE_BLOCK:
        return False
    return is_function(node.owner) or passed_operands(node.owner, &span)


def is_cold(Operation call not None):
    """Whether an op's block ends in neither a branch nor a return, as after a fatal error."""
    cdef OpNode* op = live_op(call)
    cdef Span span
    if parent_op(op) == NULL or not is_function(parent_op(op)):
        return False
    return not edge_count(op.block.last) and not returned_operands(op.block.last, &span)


cdef Interned shortened(Interned location):
    """A long chain of call sites is cut to its callee, whose scope debug information refers to."""
    cdef Interned callee = location
    cdef size_t count = 0
    while type(callee) is CallSiteLocation:
        callee, count = callee._parameters[0], count + 1
    return location if count < DEEPEST_LOCATION else callee


@cython.final
@cython.internal
cdef class Relocation:
    """Lines and columns stay in the nodes, so the ops of one file or scope share a call site."""

    cdef Interned site
    cdef PointerMap bases
    cdef list kept  # the keys and values of `bases`

    def __dealloc__(self):
        free_map(&self.bases)

    cdef Place moved(self, Place source) except *:
        if source.base == NULL:
            return source
        cdef PyObject* base = <PyObject*>map_get(&self.bases, source.base)
        cdef Interned start
        if base == NULL:
            start = shortened(location_at(Place(source.base, 0, 0)))
            start = intern(<type>CallSiteLocation, (start, self.site))
            self.kept += <object>source.base, start
            base = <PyObject*>start
            map_entry(&self.bases, source.base)[0] = <size_t>base
        return Place(base, source.line, source.column)


def copy_before(Rewriter rewriter not None, Operation function not None, Operation call not None):
    """Put before `call` a nameless copy of a function, whose contents have call-site locations."""
    cdef Relocation places = Relocation.__new__(Relocation)
    cdef PointerMap copies = new_map()
    cdef BlockNode* block
    cdef uint32_t index, argument
    places.site, places.kept = call.location, []
    cdef bint is_located = live_op(call).place_base != NULL
    cdef Operation copy = op_handle(clone_op(live_op(function), &copies))
    free_map(&copies)
    cdef OpNode* root = copy.node
    cdef OpNode* op = root
    set_properties(root, (<DictionaryAttr>root.properties).replace("sym_name", None))
    set_attributes(root, (<DictionaryAttr>op_attributes(root)).replace("sym_name", None))
    while op != NULL and is_located:
        set_op_place(op, places.moved(op_place(op)))
        for index in range(region_count(op)):
            block = op_regions(op)[index].first
            while block != NULL:
                for argument in range(block.argument_count):
                    node = block.arguments[argument]
                    set_argument_place(node, places.moved(node.place))
                block = block.next
        op = next_op_into(op, root)
    return rewriter.insert(copy, call)


def hoist_slots(Rewriter rewriter not None, Region body not None, Operation call not None):
    """Move the slots that start a body to where they are made once, with their constant sizes."""
    cdef dict moved = {}
    cdef RegionNode* region = live_region(body)
    cdef OpNode* op = region.first.first if region.first != NULL else NULL
    cdef uint32_t index
    cdef Span span
    while op != NULL:
        if slot_kind(op, region) == HOISTED:
            for index in range(op.operand_count):
                moved[op_handle(defining_op(op_operands(op)[index].value))] = None
            moved[op_handle(op)] = None
        op = op.next
    op = live_op(call)
    if not moved or parent_op(op) == NULL:
        return
    # The runs of a region with no stated flow may overlap in time, so each needs its own slots.
    while passed_operands(parent_op(op), &span) and not might_be_isolated(parent_op(op)) and (
        parent_op(parent_op(op)) != NULL
    ):
        op = parent_op(op)
    anchor = op_handle(op.block.region.first.first)
    for each in moved:
        rewriter.move_before(each, anchor)


def returns_of(Region body not None):
    cdef list found = []
    cdef BlockNode* block = live_region(body).first
    cdef Span span
    while block != NULL:
        if block.last != NULL and returned_operands(block.last, &span):
            found.append(op_handle(block.last))
        block = block.next
    return found


def late_self_calls(Region region not None):
    """For each function body that is or lies in a region: its calls of itself that end a block, but
    for a terminator and one other op. Bodies with none are left out."""
    cdef list found = []
    cdef OpNode* root = live_region(region).owner
    cdef OpNode* op = root
    freeze(root)
    try:
        while op != NULL:
            body = function_body(op)
            if body != NULL and (op != root or body == region.node):
                if calls := self_calls_in(body):
                    found.append((region_handle(body), calls))
            op = next_op_into(op, root) if body == NULL else next_op_over(op, root)
    finally:
        thaw(root)
    return [(each, calls) for each, calls in found if region.is_ancestor(each)]


cdef list self_calls_in(RegionNode* body):
    cdef list calls = []
    cdef BlockNode* block = body.first
    cdef PyObject* name = symbol_name(body.owner)
    while block != NULL and name != NULL:
        op = block.last.previous if block.last != NULL else NULL
        if op != NULL and not is_call(op):
            op = op.previous
        if op != NULL and callee_symbol(op) != NULL and not edge_count(op):
            if (<Interned>callee_symbol(op))._parameters == (<Interned>name)._parameters[:1]:
                if resolve_callee(op) == body.owner:
                    calls.append(op_handle(op))
        block = block.next
    return calls
