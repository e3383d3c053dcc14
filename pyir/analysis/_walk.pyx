"""Ordered walks over ops, blocks and regions, as Python iterators.

A walk lists, and pins, what is directly inside an op when it goes into that op. So no edit can
leave it holding a stale link, and it needs no stack of calls.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport uint32_t

from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, new_map, new_stack, pop, push,
)
from pyir._core cimport (
    DEAD, VISITED, BlockNode, OpNode, RegionNode, ValueNode, clear_visited, is_graph_region,
    next_op_into, op_operands, op_regions, pin_node, region_count, settle, successor_count,
    successor_in_region, tag_block, unpin_node, value_block,
    post_order as list_in_post_order,
)
from pyir._storage._handles cimport (
    Block, Operation, Region, block_handle, live_block, live_op, live_region, op_handle,
    region_handle,
)
from pyir._storage._interned cimport hooks
from pyir._storage._opinfo cimport OpInfo
from pyir.ir._kind_test cimport derives_from, is_of_kind

from pyir.errors import IRError
from pyir.ir._kinds import walked_kinds

# A step is the address of a node, with these in its low bits.
cdef enum:
    OP = 0
    BLOCK = 1  # as `tag_block` has it
    REGION = 2
    LEVEL = 3
    YIELD_ONLY = 4  # it is wanted, and there is nothing (more) to do inside it

cdef enum:
    BACKWARD = 1
    BY_DOMINANCE = 2

cdef enum:
    VISIT_GRAPHS
    SKIP_GRAPHS
    REFUSE_GRAPHS

cdef enum:
    REMEMBERED_KINDS = 64
    STEPS_BETWEEN_SIGNAL_CHECKS = 4096

cdef dict ORDERS = {
    "forward": 0,
    "reverse": BACKWARD,
    "forward_dominance": BY_DOMINANCE,
    "reverse_dominance": BY_DOMINANCE | BACKWARD,
}
cdef dict GRAPH_MODES = {"visit": VISIT_GRAPHS, "skip": SKIP_GRAPHS, "refuse": REFUSE_GRAPHS}

include "_walk_captures.pxi"


cdef inline void* node_of(size_t step) noexcept:
    return <void*>(step & ~<size_t>(LEVEL | YIELD_ONLY))


cdef inline void* anchor_of(size_t step) noexcept:
    """The op or tagged block to pin for a step."""
    if step & LEVEL == REGION:
        return (<RegionNode*>node_of(step)).owner
    return <void*>(step & ~<size_t>YIELD_ONLY)


cdef inline bint is_erased(size_t step) noexcept:
    if step & LEVEL == BLOCK:
        return (<BlockNode*>node_of(step)).flags & DEAD
    return (<OpNode*>anchor_of(step)).flags & DEAD


cdef inline object handle_of(size_t step):
    if step & LEVEL == OP:
        return op_handle(<OpNode*>node_of(step))
    if step & LEVEL == BLOCK:
        return block_handle(<BlockNode*>node_of(step))
    return region_handle(<RegionNode*>node_of(step))


cdef void list_in_pre_order(RegionNode* region, Stack* order) noexcept:
    """The blocks that the entry reaches, as a depth-first search first meets them."""
    cdef Stack pending = new_stack()
    cdef BlockNode* block
    cdef uint32_t index
    push(&pending, region.first)
    while pending.size:
        block = <BlockNode*>pop(&pending)
        if block != NULL and not block.flags & VISITED:
            block.flags |= VISITED
            push(order, block)
            for index in reversed(range(successor_count(block))):
                push(&pending, successor_in_region(block, index))
    clear_visited(order)
    free_stack(&pending)


@cython.final
@cython.no_gc
cdef class Walk:
    """Walk()\n--\n
    The iterator that `walk` returns.
    """

    cdef Stack pending    # pinned steps, the next one last
    cdef size_t entering  # the pinned step whose contents come next, or 0
    cdef uint32_t yielded
    cdef int level, order, graph_mode
    cdef bint post_order, must_settle
    cdef tuple kinds      # as `is_of_kind` takes them, or None for every op
    cdef uint32_t known_serials[REMEMBERED_KINDS]
    cdef bint known_answers[REMEMBERED_KINDS]
    cdef OpInfo refused   # the owner of a graph region that was met and must not be

    def __init__(self):
        raise TypeError("a Walk is made by `walk`")

    def __dealloc__(self):
        self.abandon()
        settle()

    def __class_getitem__(cls, item):
        return cls

    def __iter__(self):
        return self

    def __next__(self):
        self.yielded += 1
        if self.yielded % STEPS_BETWEEN_SIGNAL_CHECKS == 0:
            PyErr_CheckSignals()  # `list(walk)` runs no bytecode that would notice Ctrl-C
        cdef size_t step = self.advance()
        handle = None
        if step:
            handle = handle_of(step)
            if step != self.entering:
                self.release(step)
        if self.must_settle:
            self.must_settle = False
            settle()
        if handle is not None:
            return handle
        if self.refused is not None:
            name, self.refused = self.refused.name, None
            raise IRError(f"'{name}' may have a graph region, whose ops have no dominance order")
        raise StopIteration

    def skip(self):
        """Do not go into what was last yielded. Only a pre-order walk can."""
        if self.post_order:
            raise ValueError("a post-order walk cannot skip: it has been inside already")
        self.leave_entering()
        settle()

    cdef size_t advance(self) noexcept:
        """The next step to yield, still pinned, or 0."""
        cdef size_t step
        while True:
            if self.entering:
                if not is_erased(self.entering):
                    self.list_contents(self.entering)
                self.leave_entering()
                if self.refused is not None:
                    self.abandon()
            if not self.pending.size:
                return 0
            step = <size_t>pop(&self.pending)
            if is_erased(step):
                self.release(step)
            elif step & YIELD_ONLY:
                return step
            else:
                self.entering = step
                if self.wants(step):
                    if not self.post_order:
                        return step
                    self.add(step | YIELD_ONLY)

    cdef inline void add(self, size_t step) noexcept:
        pin_node(anchor_of(step))
        push(&self.pending, <void*>step)

    cdef inline void release(self, size_t step) noexcept:
        if unpin_node(anchor_of(step)):
            self.must_settle = True

    cdef inline void leave_entering(self) noexcept:
        if self.entering:
            self.release(self.entering)
            self.entering = 0

    cdef void abandon(self) noexcept:
        self.leave_entering()
        while self.pending.size:
            self.release(<size_t>pop(&self.pending))
        free_stack(&self.pending)

    cdef inline bint wants(self, size_t step) noexcept:
        if <int>(step & LEVEL) != self.level:
            return False
        return self.kinds is None or self.wants_kind(<OpInfo>(<OpNode*>node_of(step)).info)

    cdef inline bint wants_kind(self, OpInfo info) noexcept:
        cdef uint32_t slot = info.serial % REMEMBERED_KINDS
        if self.known_serials[slot] != info.serial:
            self.known_serials[slot] = info.serial
            self.known_answers[slot] = is_of_kind(info, self.kinds)
        return self.known_answers[slot]

    # These list steps last to first, as they will be popped.

    cdef void list_contents(self, size_t step) noexcept:
        if step & LEVEL == OP:
            self.list_op(<OpNode*>node_of(step))
        elif step & LEVEL == BLOCK:
            self.list_block(<BlockNode*>node_of(step))
        else:
            self.list_region(<RegionNode*>node_of(step))

    cdef void list_op(self, OpNode* op) noexcept:
        cdef uint32_t index, count = region_count(op)
        cdef RegionNode* region
        for index in range(count):
            region = op_regions(op) + (index if self.order & BACKWARD else count - 1 - index)
            if self.level == REGION:
                self.add(<size_t>region | REGION)
            else:
                self.list_region(region)

    cdef void list_region(self, RegionNode* region) noexcept:
        cdef BlockNode* block = region.first if self.order & BACKWARD else region.last
        cdef Stack blocks = new_stack()
        if block != NULL and self.graph_mode != VISIT_GRAPHS and is_graph_region(region):
            if self.graph_mode == REFUSE_GRAPHS:
                self.refused = <OpInfo>region.owner.info
        elif region.block_count > 1 and self.order & BY_DOMINANCE:
            if self.order & BACKWARD:
                list_in_post_order(region, &blocks)
            else:
                list_in_pre_order(region, &blocks)
            while blocks.size:
                self.take_block(<BlockNode*>pop(&blocks))
            free_stack(&blocks)
        else:
            while block != NULL:
                self.take_block(block)
                block = block.next if self.order & BACKWARD else block.previous

    cdef inline void take_block(self, BlockNode* block) noexcept:
        if self.level == BLOCK:
            self.add(<size_t>tag_block(block))
        else:
            self.list_block(block)

    cdef void list_block(self, BlockNode* block) noexcept:
        cdef OpNode* op = block.first if self.order & BACKWARD else block.last
        while op != NULL:
            if region_count(op):
                self.add(<size_t>op)
            elif self.wants(<size_t>op):
                self.add(<size_t>op | YIELD_ONLY)
            op = op.next if self.order & BACKWARD else op.previous


cdef inline bint is_op_class(object kind) noexcept:
    return isinstance(kind, type) and derives_from(kind, Operation)


cdef int choice(dict choices, str option, object chosen) except -1:
    if chosen not in choices:
        raise ValueError(f"{option} must be one of {', '.join(map(repr, choices))}, not {chosen!r}")
    return choices[chosen]


def walk(root, kind=None, *, bint post_order=False, order="forward", graph_regions="visit"):
    """Iterate over the ops in an op, a block or a region, at any depth, `root` included.

    `kind` narrows that to an op class, an op name, a trait, an interface, or a tuple or union of
    them; or it asks for each `Block` or each `Region`. With `post_order`, a thing comes after its
    contents. `order` is "forward", "reverse", "forward_dominance" (definitions before uses) or
    "reverse_dominance"; the last two leave out unreachable blocks. `graph_regions` is "visit",
    "skip" or "refuse".

    Any edit is safe meanwhile. What is directly inside an op is listed when the walk goes into
    it, and each of those is visited in that order, wherever it has moved, unless it is erased.
    """
    cdef Walk walker = Walk.__new__(Walk)
    walker.post_order = post_order
    walker.order = choice(ORDERS, "order", order)
    walker.graph_mode = choice(GRAPH_MODES, "graph_regions", graph_regions)
    if kind is Block or kind is Region:
        walker.level = BLOCK if kind is Block else REGION
    elif kind is not None:
        walker.kinds = (kind,) if is_op_class(kind) else walked_kinds(kind)
    if isinstance(root, Operation):
        walker.add(<size_t>live_op(<Operation>root))
    elif isinstance(root, Block):
        walker.add(<size_t>tag_block(live_block(<Block>root)))
    elif isinstance(root, Region):
        walker.add(<size_t>live_region(<Region>root) | REGION)
    else:
        raise TypeError(f"expected an op, a block or a region, not {type(root).__name__}")
    return walker


hooks.walk = walk
