# cython: boundscheck=False, wraparound=False
"""The kernels of block merging: finding twins, saying where they differ, and merging them.

Twins are blocks that are equal but for the outside values that they use. Blocks wait in a table
under a hash that ignores those values. A merge takes only the predecessors of what merged out of
the table, to be hashed again, the light ones first: a wide switch is then not hashed, nor given
its new operands, once for each merge below it. Most blocks are never hashed: one is only when a
second has the same outline, which takes constant time to work out.
"""

cimport cython
from cpython.object cimport PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport qsort

from pyir._storage._containers cimport (
    PointerMap, Stack, allocate_zeroed, free_map, free_stack, map_entry, map_get, map_remove, mix,
    new_counters, new_map, new_stack, pop, push,
)
from pyir._core cimport (
    DEAD, IS_ARGUMENT, ArgumentNode, BlockNode, EdgeNode, OpNode, Place, RegionNode, Use, ValueNode,
    defining_op, edge_count, insert_argument, is_frozen, lay_out_edges, op_attributes, op_edges,
    op_operands, op_place, op_regions, op_results, op_traits, pin_block, pin_op, pin_value,
    region_count, set_forwarded, set_target, set_use, settle, tag_block, unpin_block, unpin_op,
    unpin_value, value_block,
)
from pyir._storage._edits cimport (
    ARGUMENT_INSERTED, EDGE_RETARGETED, Sink, check_editable, edit_count, erase_together, finish,
    report, report_modified,
)
from pyir._storage._handles cimport (
    Block, Region, block_handle, live_block, live_region, op_handle, value_handle,
)
from pyir._storage._interned cimport Type
from pyir._storage._opinfo cimport FORWARDS_ONLY, TAKES_BLOCK_ADDRESS, OpInfo
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._interrupts cimport checkpoint
from pyir._storage._platform cimport PyGC_Disable, PyGC_Enable, deallocate
from pyir._region_passes._fixed_uses cimport guarded_uses
from pyir.ir._kind_test cimport is_of_kind

from pyir.ir.traits import ForwardsOnly

cdef enum:
    WIDE = 16  # a terminator with more edges gets its new operands later, all at once
    WEIGHT_CLASSES = 32
    SHARED = 1

include "_twins_comparison.pxi"


cdef enum Standing:
    OUT     # no candidate for now
    DIRTY   # in a queue, to be hashed
    FILED   # in the table
    ALONE   # not hashed, as no other block has had the same outline


cdef struct Entry:
    BlockNode* block  # pinned
    uint64_t key
    Entry* next       # these link the entries with one key
    Entry* previous
    uint32_t weight
    uint32_t round
    Standing standing
    bint lends        # another block's terminator is owed one of its values


cdef int compare_addresses(const void* left, const void* right) noexcept nogil:
    cdef size_t first = (<size_t*>left)[0], second = (<size_t*>right)[0]
    return (first > second) - (first < second)


@cython.final
cdef class BlockMerger:
    """Iterates over the groups of twins in a region, including those that merges create.

    Leave it as a context manager: until then, a wide terminator may lack operands.
    """

    cdef Rewriter rewriter
    cdef Region region
    cdef Entry* entries  # in layout order
    cdef size_t count
    cdef uint32_t round
    cdef Stack dirty[WEIGHT_CLASSES]
    cdef PointerMap table   # from a key to its first entry
    cdef PointerMap outlines  # to the one entry that has had it, or to SHARED
    cdef Comparison latest  # as `differences` left it, with what keeps its values alive
    cdef list latest_differences
    cdef unsigned long long compared_at
    cdef Stack ready        # keys that have several entries
    cdef PointerMap owed    # from an edge to a Stack of pinned values
    cdef PointerMap debtors  # the pinned terminators with such edges
    cdef Stack debtor_order

    def __cinit__(self, Rewriter rewriter not None, Region region not None):
        cdef RegionNode* node = live_region(region)
        cdef BlockNode* block = node.first.next if node.first != NULL else NULL
        self.rewriter, self.region = rewriter, region
        self.entries = <Entry*>allocate_zeroed(node.block_count + 1, sizeof(Entry))
        while block != NULL:
            pin_block(block)
            block.scratch, self.entries[self.count].block = self.count, block
            self.make_dirty(&self.entries[self.count])
            block, self.count = block.next, self.count + 1

    def __dealloc__(self):
        cdef size_t index
        while self.debtor_order.size:
            self.pay(<OpNode*>pop(&self.debtor_order), NULL)
        for index in range(self.count):
            unpin_block(self.entries[index].block)
        for index in range(WEIGHT_CLASSES):
            free_stack(&self.dirty[index])
        deallocate(self.entries)
        free_stack(&self.ready)
        free_stack(&self.debtor_order)
        free_map(&self.table)
        free_map(&self.outlines)
        free_map(&self.owed)
        free_map(&self.debtors)
        settle()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        cdef Sink sink = self.rewriter.sink()
        cdef Stack paid = new_stack()
        while self.debtor_order.size:
            self.pay(<OpNode*>pop(&self.debtor_order), &paid)
        report_modified(sink, &paid)
        finish(sink)

    def __iter__(self):
        return self

    def __next__(self):
        """A list of two or more twins, in layout order."""
        cdef list twins = []
        while len(twins) < 2:
            twins.clear()
            checkpoint()  # leaving the `with` makes the IR whole
            if self.ready.size:
                self.list_twins(<Entry*>map_get(&self.table, pop(&self.ready)), twins)
            elif not self.file_dirty_blocks():
                raise StopIteration
        return twins

    cdef int list_twins(self, Entry* entry, list twins) except -1:
        cdef Stack members = new_stack()
        cdef size_t index
        cdef BlockNode* block
        while entry != NULL:
            if entry.block.region == self.region.node:
                push(&members, entry)
            entry = entry.next
        if members.size > 1:
            qsort(members.items, members.size, sizeof(void*), compare_addresses)
        if members.size < 2 or not number_ops((<Entry*>members.items[0]).block):
            members.size = 0
        for index in range(members.size):
            block = (<Entry*>members.items[index]).block
            if not index or are_twins((<Entry*>members.items[0]).block, block):
                twins.append(block_handle(block))
        free_stack(&members)
        return 0

    cdef bint file_dirty_blocks(self) except -1:
        """Hash the dirty blocks of the lightest class that has any. False if there are none."""
        cdef Sink sink = self.rewriter.sink()
        cdef Stack paid = new_stack()
        cdef Stack* queue = self.dirty
        cdef size_t index
        cdef Entry* entry
        while not queue.size:
            queue += 1
            if queue == self.dirty + WEIGHT_CLASSES:
                return False
        self.round += 1
        for index in range(queue.size):
            entry = <Entry*>queue.items[index]
            entry.standing = OUT
            if entry.block.last == NULL or entry.block.region != self.region.node:
                continue
            self.pay(entry.block.last, &paid)
            entry.weight = edge_count(entry.block.last)
            if not entry.lends and may_have_twin(entry.block):
                self.file_unless_alone(entry)
        queue.size = 0
        report_modified(sink, &paid)
        finish(sink)
        return True

    cdef void file_unless_alone(self, Entry* entry) noexcept:
        cdef uint64_t key = outline(entry.block)
        cdef size_t* slot = map_entry(&self.outlines, <void*>key)
        cdef Entry* other = <Entry*>slot[0]
        if slot[0] != SHARED:
            if other == NULL or other.standing != ALONE or other.key != key:
                slot[0], entry.standing, entry.key = <size_t>entry, ALONE, key
                return
            slot[0], other.standing = SHARED, OUT
            if other.block.region == self.region.node and not other.lends:
                self.file(other, fingerprint(other.block, &other.weight))
        self.file(entry, fingerprint(entry.block, &entry.weight))

    cdef void file(self, Entry* entry, uint64_t key) noexcept:
        if not key:
            return
        cdef Entry** head = <Entry**>map_entry(&self.table, <void*>key)
        entry.key, entry.round, entry.standing = key, self.round, FILED
        entry.next, entry.previous, head[0] = head[0], NULL, entry
        if entry.next != NULL:
            entry.next.previous = entry
            if entry.next.round != self.round or entry.next.next == NULL:
                push(&self.ready, <void*>key)

    cdef void make_dirty(self, Entry* entry) noexcept:
        if entry == NULL or entry.standing == DIRTY:
            return
        if entry.standing == FILED:
            if entry.next != NULL:
                entry.next.previous = entry.previous
            if entry.previous != NULL:
                entry.previous.next = entry.next
            else:
                map_entry(&self.table, <void*>entry.key)[0] = <size_t>entry.next
        cdef uint32_t weight_class = 0
        while entry.weight >> 6 >> weight_class:
            weight_class += 1
        entry.standing = DIRTY
        push(&self.dirty[weight_class], entry)

    cdef Entry* entry_of(self, BlockNode* block) noexcept:
        cdef size_t index
        if block == NULL or block.region != self.region.node or block.previous == NULL:
            return NULL
        if block.scratch >= self.count or self.entries[block.scratch].block != block:
            for index in range(self.count):  # a listener has run some other kernel
                self.entries[index].block.scratch = index
        if block.scratch >= self.count or self.entries[block.scratch].block != block:
            return NULL
        return &self.entries[block.scratch]

    cdef void owe(self, EdgeNode* edge, ValueNode* value) noexcept:
        cdef Stack** values = <Stack**>map_entry(&self.owed, edge)
        cdef Entry* lender = self.entry_of(value_block(value))
        if values[0] == NULL:
            values[0] = <Stack*>allocate_zeroed(1, sizeof(Stack))
        pin_value(value)
        push(values[0], value)
        if lender != NULL and lender.block != edge.owner.block and edge_count(edge.owner) > WIDE:
            lender.lends = True
        if not map_get(&self.debtors, edge.owner):
            map_entry(&self.debtors, edge.owner)[0] = True
            pin_op(edge.owner)
            push(&self.debtor_order, edge.owner)

    cdef void pay(self, OpNode* op, Stack* paid) noexcept:
        """Give a terminator the operands that it is owed, and add it to `paid`."""
        if not map_remove(&self.debtors, op):
            return
        cdef bint payable = not op.flags & DEAD and lay_out_edges(op) and not is_frozen(op)
        cdef Stack forwarded = new_stack(), pinned = new_stack()
        cdef uint32_t* counts = new_counters(edge_count(op))
        cdef uint32_t index, offset
        cdef EdgeNode* edge
        cdef Stack* values
        cdef ValueNode* value
        for index in range(edge_count(op)):
            edge = &op_edges(op)[index]
            counts[index] = edge.operand_count if payable else 0
            for offset in range(counts[index]):
                push(&forwarded, op_operands(op)[edge.first_operand + offset].value)
            values = <Stack*>map_remove(&self.owed, edge)
            if values == NULL:
                continue
            payable, counts[index] = payable and edge.editable, counts[index] + values.size
            for offset in range(values.size):
                value = <ValueNode*>values.items[offset]
                push(&forwarded, NULL if value.flags & DEAD else value)
                push(&pinned, value)
            free_stack(values)
            deallocate(values)
        if payable:
            set_forwarded(op, <ValueNode**>forwarded.items, counts)
            if paid != NULL:
                push(paid, op)
        while pinned.size:
            unpin_value(<ValueNode*>pop(&pinned))
        unpin_op(op)
        deallocate(counts)
        free_stack(&forwarded)
        free_stack(&pinned)

    cdef bint takes_more_operands(self, EdgeNode* edge) noexcept:
        cdef Stack* values = <Stack*>map_get(&self.owed, edge)
        return (
            lay_out_edges(edge.owner)
            and edge.editable
            and edge.produced + edge.operand_count + (values.size if values != NULL else 0)
            == edge.target.argument_count
        )

    cdef bint can_forward(self, Comparison comparison, size_t column) noexcept:
        cdef size_t member
        cdef EdgeNode* edge
        cdef ValueNode* value
        for member in range(comparison.blocks.size):
            value = comparison.value(column, member)
            edge = (<BlockNode*>comparison.blocks.items[member]).first_edge
            while edge != NULL:
                if not self.takes_more_operands(edge) or edge.owner == defining_op(value):
                    return False
                edge = edge.next
        return True

    def differences(self, list twins not None):
        """A `Difference` for each tuple of values, one for each twin, that are not all one."""
        cdef Comparison comparison = Comparison(twins)
        comparison.compare(self.region.node)
        cdef bint collecting = PyGC_Disable()  # or making a list might run a finalizer
        try:
            found = self.describe(comparison) if comparison.columns else []
            self.latest, self.compared_at = comparison, edit_count()
            kept = [tuple((<Difference>each).values) for each in found]
        finally:
            if collecting:
                PyGC_Enable()
        self.latest_differences = kept
        return found

    cdef list describe(self, Comparison comparison):
        cdef list found = [], limits = forwarding_limits(&comparison.blocks)
        cdef size_t index, member
        cdef Difference difference
        cdef Use* use
        for index in range(comparison.columns):
            difference = Difference.__new__(Difference)
            difference.type = <Type>comparison.value(index, 0).type
            difference.is_forwardable = self.can_forward(comparison, index)
            difference.forwarding_limits = limits
            for member in range(comparison.blocks.size):
                difference.values.append(value_handle(comparison.value(index, member)))
            found.append(difference)
        for index in range(0, comparison.slots.size, 2):
            difference = <Difference>found[<size_t>comparison.slots.items[index + 1]]
            use = <Use*>comparison.slots.items[index]
            difference.guarded_uses.extend(guarded_uses(use, self.region.node))
        return found

    def merge(self, list twins not None):
        """Merge twins into the first, giving it an argument for each difference.

        Returns False, having done nothing, if they are no longer twins that can be merged.
        """
        cdef Sink sink = self.rewriter.sink()
        cdef Comparison comparison = Comparison(twins)
        cdef size_t index
        cdef Comparison earlier = self.latest
        cdef RegionNode* region = live_region(self.region)
        if earlier is not None and self.compared_at == edit_count():
            if earlier.handles == comparison.handles:
                comparison = earlier
        check_editable(region.owner)
        if comparison is not earlier:
            comparison.compare(region)
        if not comparison.holds:
            return False
        for index in range(comparison.columns):
            if not self.can_forward(comparison, index):
                return False
        cdef Stack arguments = new_stack(), modified = new_stack(), moved = new_stack()
        cdef Stack others = new_stack(), nothing = new_stack()
        comparison.add_arguments(&arguments, &modified)
        self.redirect_edges(comparison, &modified, &moved)
        for index in range(1, comparison.blocks.size):
            push(&others, tag_block(<BlockNode*>comparison.blocks.items[index]))
        report_merge(sink, &arguments, &moved, &modified)
        try:
            erase_together(sink, &others, &nothing)
        finally:
            free_stack(&others)
        finish(sink)
        return True

    cdef void redirect_edges(self, Comparison comparison, Stack* modified, Stack* moved) noexcept:
        cdef BlockNode* leader = <BlockNode*>comparison.blocks.items[0]
        cdef BlockNode* block
        cdef EdgeNode* edge
        cdef size_t member, column, first_debtor = self.debtor_order.size
        # A block is not hashed while it is alone in branching to one of its successors.
        cdef bint was_alone = leader.first_edge != NULL and leader.first_edge.next == NULL
        for member in range(comparison.blocks.size):
            block = <BlockNode*>comparison.blocks.items[member]
            self.make_dirty(self.entry_of(block))
            for column in range(comparison.columns if block.first_edge == NULL else 0):
                # With no edge to pass it on, the value loses a use, which may free its block.
                self.make_dirty(self.entry_of(value_block(comparison.value(column, member))))
            edge = block.first_edge if member or comparison.columns or was_alone else NULL
            while edge != NULL:
                self.make_dirty(self.entry_of(edge.owner.block))
                for column in range(comparison.columns):
                    self.owe(edge, comparison.value(column, member))
                if member:
                    push(moved, edge)
                    push(moved, block)
                    push(modified, edge.owner)
                edge = edge.next
        for member in range(0, moved.size, 2):
            set_target(<EdgeNode*>moved.items[member], leader)
        cdef size_t kept = first_debtor
        cdef OpNode* op
        for member in range(first_debtor, self.debtor_order.size):
            op = <OpNode*>self.debtor_order.items[member]
            if edge_count(op) <= WIDE:
                self.pay(op, modified)
            else:
                self.debtor_order.items[kept], kept = op, kept + 1
        self.debtor_order.size = kept


def ops_with(Block block not None, type trait not None):
    """The ops directly in a block that have a trait of some class."""
    cdef list found = []
    cdef tuple kinds = (trait,)
    cdef OpNode* op = live_block(block).first
    while op != NULL:
        if is_of_kind(<OpInfo>op.info, kinds):
            found.append(op_handle(op))
        op = op.next
    return found


cdef void report_merge(Sink sink, Stack* arguments, Stack* moved, Stack* modified) noexcept:
    """Report new arguments, (edge, old target) pairs and changed ops, and free the stacks."""
    cdef Stack pinned = new_stack()
    cdef size_t index
    if sink is not None:
        for index in range(modified.size):
            pin_op(<OpNode*>modified.items[index])
            push(&pinned, modified.items[index])
        for index in range(arguments.size):
            pin_value(<ValueNode*>arguments.items[index])
        for index in range(0, moved.size, 2):
            report(sink, EDGE_RETARGETED, moved.items[index], moved.items[index + 1])
        for index in range(arguments.size):
            report(sink, ARGUMENT_INSERTED, arguments.items[index], NULL)
            unpin_value(<ValueNode*>arguments.items[index])
    report_modified(sink, modified)
    while pinned.size:
        unpin_op(<OpNode*>pop(&pinned))
    free_stack(&pinned)
    free_stack(arguments)
    free_stack(moved)
