"""The kernel of CSE: finding duplicates and dead ops, and then removing them.

The search edits nothing. It maps each duplicate's results to the original's, and hashes and
compares operands through that map.

The hash of what an op holds is a polynomial with a term for each op and use inside, at a power that
grows as the search goes on, divided by the power at which the op began. A use of a value counts by
the value's identity, until the search leaves the region that defines it; from there outward it
counts by its distance from the definition. So one sweep hashes the regions of every depth.
"""

cimport cython
from libc.stdint cimport uint32_t, uint64_t

from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, map_remove, mix, new_counters,
    new_stack, pop, push, reallocate,
)
from pyir._core cimport (
    DEAD, BlockNode, OpNode, RegionNode, ValueNode, defining_op, freeze, might_be_isolated,
    op_attributes, op_operands, op_place, op_regions, op_results, op_traits, pin_op, region_count,
    settle, thaw, unpin_op, value_block,
)
from pyir._storage._edits cimport Sink, change_place, erase_op, finish, replace_op
from pyir._storage._handles cimport Operation, Region, live_region, op_handle, region_handle
from pyir._storage._opinfo cimport COMMUTATIVE, READS, RECURSIVE_EFFECTS, UNKNOWN_EFFECTS, WRITES
from pyir.analysis._dominance cimport Tree, dominator_tree, prefetch_after, tree_position
from pyir.analysis._effects cimport all_effects, allows_removal, must_stay, own_effects
from pyir.analysis._equivalence cimport ANY_COMMUTATION, are_equivalent
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._interrupts cimport checkpoint
from pyir._storage._platform cimport deallocate

cdef enum:
    OPS_BETWEEN_SIGNAL_CHECKS = 4096

cdef uint64_t BASE = 0xD6E8FEB86659FD93ULL

include "_cse_table.pxi"


@cython.final
@cython.no_gc
cdef class Redundancies:
    """What can go from a region. It pins the ops that it lists."""

    cdef Stack duplicates  # each is followed by its original; inner ops come before outer ones
    cdef Stack dead
    cdef readonly list isolated_regions

    def __cinit__(self):
        self.isolated_regions = []

    def __dealloc__(self):
        unpin_ops(&self.duplicates)
        unpin_ops(&self.dead)
        settle()

    def replace_duplicates(self, Rewriter rewriter not None):
        """Replace each duplicate with its original, and return whether there was any."""
        cdef Sink sink = rewriter.sink()
        cdef Stack results = new_stack()
        cdef size_t index
        try:
            for index in range(self.duplicates.size // 2):
                replace_duplicate(
                    sink, <OpNode*>self.duplicates.items[2 * index],
                    <OpNode*>self.duplicates.items[2 * index + 1], &results,
                )
                between_edits(sink, index)
        finally:
            free_stack(&results)
            finish(sink)
        return self.duplicates.size != 0

    def erase_dead_ops(self, Rewriter rewriter not None):
        """Erase the ops that were unused, and return whether there was any."""
        cdef Sink sink = rewriter.sink()
        cdef size_t index
        try:
            for index in range(self.dead.size):
                if not (<OpNode*>self.dead.items[index]).flags & DEAD:
                    erase_op(sink, <OpNode*>self.dead.items[index])
                between_edits(sink, index)
        finally:
            finish(sink)
        return self.dead.size != 0


cdef inline void keep_op(Stack* ops, OpNode* op) noexcept:
    pin_op(op)
    push(ops, op)


cdef void unpin_ops(Stack* ops) noexcept:
    while ops.size:
        unpin_op(<OpNode*>pop(ops))
    free_stack(ops)


cdef inline int between_edits(Sink sink, size_t count) except -1:
    if sink is not None:
        finish(sink)
    return checkpoint() if (count + 1) % OPS_BETWEEN_SIGNAL_CHECKS == 0 else 0


cdef int replace_duplicate(Sink sink, OpNode* op, OpNode* original, Stack* results) except -1:
    cdef uint32_t index
    if not (op.flags | original.flags) & DEAD and original.place_base == NULL:
        if op.place_base != NULL:
            change_place(sink, original, op_place(op))
    if (op.flags | original.flags) & DEAD:
        return 0
    results.size = 0
    for index in range(original.result_count):
        push(results, &op_results(original)[index])
    return replace_op(sink, op, results)


# Where the search is within one op that encloses it.
cdef struct Frame:
    OpNode* owner
    RegionNode* region
    RegionNode* last_region
    Tree* tree               # NULL for a region of one block
    uint32_t position        # of the current block in `tree`
    OpNode* next
    size_t table_size        # on entering `owner`
    size_t scope_count       # the same
    size_t scope_stamp       # for ops with no effects: new inside an op that might be isolated
    size_t memory_stamp      # for ops that read: new in each block, and after each write
    uint32_t own_effects
    uint32_t inner_effects
    bint needs_effects
    bint needs_hash
    uint64_t hash            # of the contents so far
    uint64_t first_power


cdef inline uint64_t inverse(uint64_t odd) noexcept:
    """Modulo 2**64. Each of Newton's steps doubles the number of right bits, from three."""
    cdef uint64_t result = odd
    for _ in range(5):
        result *= 2 - odd * result
    return result


cdef inline uint64_t scatter(uint64_t word, uint64_t salt) noexcept:
    return mix(mix(salt, word), salt)


cdef inline uint64_t shell_hash(OpNode* op) noexcept:
    cdef uint64_t hash = mix(mix(0, <size_t>op.info), <size_t>op.properties)
    cdef uint32_t index
    hash = mix(hash, <size_t>op_attributes(op))
    for index in range(op.result_count):
        hash = mix(hash, <size_t>op_results(op)[index].type)
    return hash


cdef inline uint32_t operand_salt(OpNode* op, uint32_t index) noexcept:
    return 0 if op_traits(op) & COMMUTATIVE else index


cdef inline bint is_unused(OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(op.result_count):
        if op_results(op)[index].first_use != NULL:
            return False
    return True


cdef inline bint holds_cfg(OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(region_count(op)):
        if op_regions(op)[index].block_count > 1:
            return True
    return False


cdef bint might_be_merged(OpNode* op, uint32_t effects) noexcept:
    return not (
        effects & ~(READS | RECURSIVE_EFFECTS) or must_stay(op) or is_unused(op) or holds_cfg(op)
    )


@cython.final
@cython.no_gc
@cython.internal
cdef class Search:
    cdef Redundancies found
    cdef Table table
    cdef PointerMap originals  # from the results of duplicates
    cdef Frame* frames
    cdef size_t depth, capacity
    cdef Stack scopes          # for each dominator of the block: its end in the tree, a table size
    cdef size_t last_stamp
    cdef Operation anchor      # keeps the enclosing ops pinned, so that a hook here costs O(1)
    # Only what needs a hash is counted and recorded in these.
    cdef size_t clock
    cdef uint64_t power        # BASE ** clock
    cdef PointerMap times      # when each op and block was met; for open regions, 1 + their level

    def __dealloc__(self):
        deallocate(self.table.entries)
        deallocate(self.table.slots)
        deallocate(self.frames)
        free_map(&self.originals)
        free_map(&self.times)
        free_stack(&self.scopes)

    cdef int run(self, RegionNode* region) except -1:
        cdef Frame* frame
        cdef OpNode* op
        cdef uint32_t steps = 0
        self.power = 1
        self.push_frame(region.owner, region, 1)
        while True:
            frame = &self.frames[self.depth - 1]
            op = frame.next
            if op != NULL:
                prefetch_after(op)
                frame.next = op.next
                steps += 1
                if steps % OPS_BETWEEN_SIGNAL_CHECKS == 0:
                    checkpoint()
                if region_count(op):
                    self.enter(op, own_effects(op))
                else:
                    self.visit(frame, op, own_effects(op) & ~RECURSIVE_EFFECTS, 0)
            elif not self.next_block(frame):
                if self.depth == 1:
                    return 0
                self.leave()

    cdef Frame* push_frame(self, OpNode* op, RegionNode* first, uint32_t count) noexcept:
        if self.depth == self.capacity:
            self.capacity = 2 * self.capacity + 2
            self.frames = <Frame*>reallocate(self.frames, self.capacity * sizeof(Frame))
        self.depth += 1
        self.frames[self.depth - 1] = Frame(
            owner=op, region=first - 1, last_region=first + count - 1, tree=NULL, position=0,
            next=NULL, table_size=self.table.size, scope_count=self.scopes.size, scope_stamp=0,
            memory_stamp=0, own_effects=0, inner_effects=0, needs_effects=False, needs_hash=False,
            hash=0, first_power=self.power,
        )
        return &self.frames[self.depth - 1]

    cdef int enter(self, OpNode* op, uint32_t effects) except -1:
        cdef Frame* outer = &self.frames[self.depth - 1]
        cdef bint needs_hash = outer.needs_hash or might_be_merged(op, effects)
        cdef size_t stamp = outer.scope_stamp
        cdef uint32_t index
        if might_be_isolated(op):
            if not needs_hash and not effects & RECURSIVE_EFFECTS and holds_cfg(op):
                for index in range(region_count(op)):
                    if op_regions(op)[index].first != NULL:
                        self.found.isolated_regions.append(region_handle(&op_regions(op)[index]))
                self.visit(outer, op, effects, 0)
                return 0
            stamp = self.new_stamp()
        self.anchor = op_handle(op)
        cdef Frame* frame = self.push_frame(op, op_regions(op), region_count(op))
        frame.scope_stamp, frame.own_effects, frame.needs_hash = stamp, effects, needs_hash
        frame.needs_effects = effects & RECURSIVE_EFFECTS != 0
        return 0

    cdef void leave(self) noexcept:
        self.depth -= 1
        cdef Frame* frame = &self.frames[self.depth]
        cdef uint32_t effects = frame.own_effects | (frame.inner_effects * frame.needs_effects)
        if (frame - 1).needs_hash:
            (frame - 1).hash += frame.hash
        else:
            free_map(&self.times)
        self.visit(
            frame - 1, frame.owner, effects & ~RECURSIVE_EFFECTS,
            frame.hash * inverse(frame.first_power),
        )

    cdef inline size_t new_stamp(self) noexcept:
        self.last_stamp += 1
        return self.last_stamp

    cdef bint next_block(self, Frame* frame) except -1:
        """Go on to the frame's next block, forgetting the ops that do not dominate it."""
        cdef BlockNode* block
        if frame.tree != NULL and frame.position + 1 < frame.tree.end:
            frame.position += 1
            while <size_t>self.scopes.items[self.scopes.size - 2] <= frame.position:
                shrink_table(&self.table, <size_t>pop(&self.scopes))
                pop(&self.scopes)
        elif not self.next_region(frame):
            return False
        block = frame.region.first
        if frame.tree != NULL:
            block = frame.tree.nodes[frame.position].block
            push(&self.scopes, <void*><size_t>frame.tree.nodes[frame.position].end)
            push(&self.scopes, <void*>self.table.size)
        frame.next, frame.memory_stamp = block.first, self.new_stamp()
        if frame.needs_hash:
            self.tick(block)
            frame.hash += self.power * scatter(frame.region - op_regions(frame.owner) + 1, 0)
            self.hash_arguments(frame, block)
        return True

    cdef bint next_region(self, Frame* frame) except -1:
        shrink_table(&self.table, frame.table_size)
        self.scopes.size = frame.scope_count
        if frame.position:
            map_remove(&self.times, frame.region)
        while frame.region != frame.last_region:
            frame.region += 1
            if frame.region.first == NULL:
                continue
            frame.tree, frame.position = NULL, 1
            if frame.region.block_count > 1:
                frame.tree = dominator_tree(frame.region, False)
                if frame.needs_effects:
                    add_unreachable_effects(frame)
            if frame.needs_hash:
                map_entry(&self.times, frame.region)[0] = self.depth
            return True
        return False

    cdef inline ValueNode* original_of(self, ValueNode* value) noexcept:
        cdef size_t original = map_get(&self.originals, value)
        return <ValueNode*>original if original else value

    cdef inline void visit(
        self, Frame* frame, OpNode* op, uint32_t effects, uint64_t contents
    ) noexcept:
        """Deal with an op whose regions are done. `effects` includes theirs, where they count."""
        frame.inner_effects |= effects
        if frame.needs_hash:
            self.add_to_hash(frame, op)
        if effects & (WRITES | UNKNOWN_EFFECTS):
            frame.memory_stamp = self.new_stamp()
        if not allows_removal(effects) or must_stay(op):
            return
        if is_unused(op):
            keep_op(&self.found.dead, op)
            return
        if effects & ~READS or holds_cfg(op):
            return
        cdef size_t stamp = frame.memory_stamp if effects else frame.scope_stamp
        cdef uint64_t hash = shell_hash(op) + contents
        cdef uint32_t index
        for index in range(op.operand_count):
            hash += scatter(
                <size_t>self.original_of(op_operands(op)[index].value), operand_salt(op, index)
            )
        cdef OpNode* original = find_or_add(
            &self.table, op, scatter(hash, stamp), stamp, &self.originals
        )
        if original == NULL:
            return
        keep_op(&self.found.duplicates, op)
        keep_op(&self.found.duplicates, original)
        for index in range(op.result_count):
            map_entry(&self.originals, &op_results(op)[index])[0] = <size_t>(
                &op_results(original)[index]
            )

    cdef inline void tick(self, void* node) noexcept:
        self.clock += 1
        self.power *= BASE
        map_entry(&self.times, node)[0] = self.clock

    cdef void hash_arguments(self, Frame* frame, BlockNode* block) noexcept:
        cdef uint32_t index
        for index in range(block.argument_count):
            frame.hash += self.power * scatter(<size_t>block.arguments[index].value.type, index)

    cdef void add_to_hash(self, Frame* frame, OpNode* op) noexcept:
        cdef uint32_t index, salt
        cdef uint64_t term, distance
        cdef size_t level, time
        cdef ValueNode* value
        cdef BlockNode* block
        self.tick(op)
        frame.hash += self.power * shell_hash(op)
        for index in range(op.operand_count):
            value, salt = self.original_of(op_operands(op)[index].value), operand_salt(op, index)
            term = self.power * scatter(<size_t>value, salt)
            frame.hash += term
            block = value_block(value) if value != NULL else NULL
            if block == NULL or block.region == NULL:
                continue
            level = map_get(&self.times, block.region)
            if level:
                time = map_get(&self.times, <void*>defining_op(value) or <void*>block)
                distance = (self.clock - time << 16) + value.index if time else 0
                self.frames[level - 1].hash += self.power * scatter(~distance, salt) - term


cdef int add_unreachable_effects(Frame* frame) except -1:
    cdef BlockNode* block = frame.region.first
    cdef OpNode* op
    while block != NULL:
        op = block.first if tree_position(frame.tree, block) == 0 else NULL
        while op != NULL:
            frame.inner_effects |= all_effects(op, 0)
            op = op.next
        block = block.next
    return 0


def find_redundancies(Region region not None):
    """The duplicates and dead ops in a region, at any depth. Edits no IR.

    It lists as isolated, and stays out of, the CFGs on which nothing here depends. Taken one at a
    time, those are still in the processor's cache when they are edited.
    """
    cdef Search search = Search.__new__(Search)
    search.found = Redundancies()
    cdef RegionNode* node = live_region(region)
    freeze(node.owner)
    try:
        search.run(node)
    finally:
        thaw(node.owner)
    return search.found
