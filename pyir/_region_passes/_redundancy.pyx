# cython: boundscheck=False, wraparound=False
"""The kernel that finds block arguments which can only ever hold one value.

Each argument walks its incoming edges once. It stops at the second distinct value, and watches
both; it goes on only when a replacement may have made them equal, or made one of them the
argument itself. Values that have become equal stay so, which is why no edge is read twice.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from libc.stdint cimport uint32_t

from pyir._storage._containers cimport Stack, allocate_zeroed, free_stack, new_stack, pop, push
from pyir._core cimport (
    IS_ARGUMENT, ArgumentNode, BlockNode, EdgeNode, RegionNode, ValueNode, is_editable, op_operands,
    post_order,
)
from pyir._storage._handles cimport Region, live_region, value_handle


cdef struct Candidate:
    ValueNode* argument
    ValueNode* replacement
    ValueNode* witness  # what the edges before `cursor` pass, unless that is the argument itself
    EdgeNode* cursor
    bint watches_cursor
    size_t first_watch, last_watch, watch_count  # who watches this argument; 0 is no watch


def redundant_arguments(Region region not None):
    """A dict from each redundant argument of the region's reachable blocks to its one value."""
    cdef dict found = {}
    cdef list flat = []
    cdef Search search = Search.__new__(Search)
    search.collect(live_region(region))
    search.solve()
    cdef size_t index
    for index in range(search.count):
        if search.candidates[index].replacement != NULL:
            flat.append(value_handle(search.candidates[index].argument))
            flat.append(value_handle(search.resolve(search.candidates[index].argument)))
    for index in range(0, len(flat), 2):
        found[flat[index]] = flat[index + 1]
    return found


cdef uint32_t first_forwarded_argument(BlockNode* block) noexcept:
    """The index from which every edge forwards an operand: the count if there is none."""
    cdef EdgeNode* edge = block.first_edge
    cdef uint32_t produced = 0
    if block.previous == NULL:
        return block.argument_count
    while edge != NULL:
        if not is_editable(edge):
            return block.argument_count
        produced, edge = max(produced, edge.produced), edge.next
    return produced


@cython.final
@cython.internal
@cython.no_gc
cdef class Search:
    cdef Candidate* candidates
    cdef size_t count
    cdef Stack watches  # pairs: the watching candidate, and the next watch
    cdef Stack work

    def __dealloc__(self):
        PyMem_Free(self.candidates)
        free_stack(&self.watches)
        free_stack(&self.work)

    cdef void collect(self, RegionNode* region) noexcept:
        # In an unreachable block, the one value might be defined after the argument's uses.
        cdef Stack blocks = new_stack(), arguments = new_stack()
        cdef BlockNode* block
        cdef size_t index
        block = region.first.next if region.first != NULL else NULL
        while block != NULL and not block.argument_count:
            block = block.next
        if block == NULL:
            return
        post_order(region, &blocks)
        while blocks.size:
            block = <BlockNode*>pop(&blocks)
            if block.argument_count:
                for index in range(first_forwarded_argument(block), block.argument_count):
                    push(&arguments, block.arguments[index])
        self.count = arguments.size
        self.candidates = <Candidate*>allocate_zeroed(self.count + 1, sizeof(Candidate))
        for index in range(self.count):
            self.candidates[index].argument = <ValueNode*>arguments.items[index]
            self.candidates[index].argument.scratch = index
            self.candidates[index].cursor = (<ArgumentNode*>arguments.items[index]).block.first_edge
        free_stack(&blocks)
        free_stack(&arguments)

    cdef inline Candidate* candidate_for(self, ValueNode* value) noexcept:
        if value == NULL or not value.flags & IS_ARGUMENT or value.scratch >= self.count:
            return NULL
        return &self.candidates[value.scratch] if (
            self.candidates[value.scratch].argument == value
        ) else NULL

    cdef ValueNode* resolve(self, ValueNode* value) noexcept:
        cdef Candidate* link = self.candidate_for(value)
        cdef Candidate* start = link
        cdef Candidate* following
        while link != NULL and link.replacement != NULL:
            value = link.replacement
            link = self.candidate_for(value)
        while start != link:
            following = self.candidate_for(start.replacement)
            start.replacement, start = value, following
        return value

    cdef void solve(self) noexcept:
        cdef size_t index
        push(&self.watches, NULL)
        for index in range(self.count):
            push(&self.work, &self.candidates[index])
            while self.work.size:
                self.advance(<Candidate*>pop(&self.work))

    cdef void advance(self, Candidate* candidate) noexcept:
        cdef ValueNode* argument = candidate.argument
        cdef ValueNode* value
        cdef EdgeNode* edge
        if candidate.replacement != NULL:
            return
        candidate.witness = self.resolve(candidate.witness)
        if candidate.witness == argument:
            candidate.witness = NULL
        while candidate.cursor != NULL:
            edge = candidate.cursor
            forwarded = op_operands(edge.owner) + edge.first_operand
            value = forwarded[argument.index - edge.produced].value
            if value == NULL:
                return
            value = self.resolve(value)
            if value != argument and value != candidate.witness:
                if not candidate.watches_cursor:
                    self.watch(value, candidate)
                if candidate.witness != NULL:
                    candidate.watches_cursor = True
                    return
                candidate.witness = value
            candidate.cursor, candidate.watches_cursor = edge.next, False
        if candidate.witness != NULL:
            self.replace(candidate)

    cdef void watch(self, ValueNode* value, Candidate* watcher) noexcept:
        cdef Candidate* watched = self.candidate_for(value)
        if watched == NULL:
            return
        push(&self.watches, watcher)
        push(&self.watches, <void*>watched.first_watch)
        watched.first_watch = self.watches.size - 2
        watched.last_watch = watched.last_watch or watched.first_watch
        watched.watch_count += 1

    cdef void replace(self, Candidate* candidate) noexcept:
        # Whoever watched both values is in the shorter list, so waking that one is enough.
        cdef Candidate* heir = self.candidate_for(candidate.witness)
        cdef bint wakes_heir = heir != NULL and heir.watch_count < candidate.watch_count
        cdef size_t watch = heir.first_watch if wakes_heir else candidate.first_watch
        candidate.replacement = candidate.witness
        while watch:
            push(&self.work, self.watches.items[watch])
            watch = <size_t>self.watches.items[watch + 1]
        if heir == NULL or not candidate.watch_count:
            return
        push(&self.work, heir)
        self.watches.items[candidate.last_watch + 1] = <void*>heir.first_watch
        heir.first_watch = candidate.first_watch
        heir.last_watch = heir.last_watch or candidate.last_watch
        heir.watch_count += candidate.watch_count
