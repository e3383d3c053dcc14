# cython: boundscheck=False, wraparound=False
"""The nodes of the IR: their lifetime, use lists, links, walks and successor operands.

`_core.pxd` has the layout, and the rules that every kernel follows.
"""

from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from libc.stdint cimport UINT32_MAX, uint32_t, uint64_t
from libc.string cimport memcpy, memmove, memset

from pyir._storage._containers cimport (
    PointerMap, Stack, allocate_zeroed, free_map, free_stack, map_entry, map_get, map_remove,
    new_counters, new_map, new_stack, pop, push, reallocate,
)
from pyir._storage._interned cimport (
    EMPTY_DICTIONARY, Attribute, DictionaryAttr, Type, hooks, intern,
)
from pyir._storage._opinfo cimport EdgeLayout, Groups, OpInfo, Span, int32_array
from pyir._storage._interrupts cimport size_reserve, spend_reserve
from pyir._storage._platform cimport (
    IS_SANITIZED, PyGC_Disable, PyGC_Enable, allocate_aligned, deallocate, free_aligned,
    reference_count,
)
from pyir._storage._block_pins cimport OWN_PIN

include "_storage/_core_slabs.pxi"
include "_storage/_core_lifetime.pxi"
include "_storage/_core_links.pxi"
include "_storage/_core_bookmarks.pxi"


# Use lists

cdef void set_use(Use* use, ValueNode* value) noexcept:
    if use.value == value:
        return
    cdef ValueNode* old = use.value
    cdef Use* first
    if old != NULL:
        first = old.first_use
        if first == use:
            old.first_use = use.next
        else:
            use.back[0] = use.next
        (use.next if use.next != NULL else first).back = use.back
        if old.flags & COUNTED:
            map_entry(&use_counts, old)[0] -= 1
    use.value = value
    if value != NULL:
        if value.flags & COUNTED:
            map_entry(&use_counts, value)[0] += 1
        first = use.next = value.first_use
        value.first_use = use
        if first == NULL:
            use.back = &use.next
        else:
            use.back, first.back = first.back, &use.next


cdef Use* last_use(ValueNode* value) noexcept:
    cdef Use* first = value.first_use
    if first == NULL:
        return NULL
    return <Use*>(<char*>first.back - (<char*>&first.next - <char*>first))


cdef EdgeNode* last_edge(BlockNode* block) noexcept:
    cdef EdgeNode* first = block.first_edge
    if first == NULL:
        return NULL
    return <EdgeNode*>(<char*>first.back - (<char*>&first.next - <char*>first))


cdef Watcher waiting_watcher = NULL


cdef void watch_next_change(Watcher watcher) noexcept:
    global waiting_watcher
    waiting_watcher = watcher


cdef void announce_change() noexcept:
    global waiting_watcher
    cdef Watcher watcher = waiting_watcher
    if watcher != NULL:
        waiting_watcher = NULL
        watcher()


cdef void set_target(EdgeNode* edge, BlockNode* target) noexcept:
    if edge.target == target:
        return
    cdef EdgeNode* first
    cdef int is_attached = edge.owner.block != NULL
    if edge.target != NULL:
        first = edge.target.first_edge
        if first == edge:
            edge.target.first_edge = edge.next
        else:
            edge.back[0] = edge.next
        (edge.next if edge.next != NULL else first).back = edge.back
        count_edge(edge, -1, -is_attached)
    edge.target = target
    if target != NULL:
        first = edge.next = target.first_edge
        target.first_edge = edge
        if first == NULL:
            edge.back = &edge.next
        else:
            edge.back, first.back = first.back, &edge.next
        count_edge(edge, 1, is_attached)
    if is_attached:
        forget_trees(edge.owner.block.region)


cdef void replace_uses(ValueNode* old, ValueNode* new) noexcept:
    while old != new and old.first_use != NULL:
        set_use(old.first_use, new)


cdef void set_operands(OpNode* op, ValueNode** values, uint32_t count) noexcept:
    cdef uint32_t index
    if count > op.operand_count:
        drop_operands(op)
        map_entry(&operand_table, op)[0] = <size_t>allocate_zeroed(count, sizeof(Use))
        op.flags |= OWNS_OPERANDS
    for index in range(count, op.operand_count):
        set_use(&op_operands(op)[index], NULL)
    op.operand_count = count
    for index in range(count):
        op_operands(op)[index].owner = op
        set_use(&op_operands(op)[index], values[index])
    forget_layout(op)


cdef void drop_operands(OpNode* op) noexcept:
    global latest_outgrown
    cdef uint32_t index
    for index in range(op.operand_count):
        set_use(&op_operands(op)[index], NULL)
    if op.flags & OWNS_OPERANDS:
        deallocate(take_entry(&operand_table, op))
        op.flags &= ~OWNS_OPERANDS
        latest_outgrown = NULL
    op.operand_count = 0


# Walks

cdef inline OpNode* first_op_from(OpNode* owner, RegionNode* region, BlockNode* block) noexcept:
    """The first op of `owner`'s regions, looking from `block` of `region` on."""
    cdef RegionNode* end = op_regions(owner) + region_count(owner)
    while True:
        while block != NULL:
            if block.first != NULL:
                return block.first
            block = block.next
        region += 1
        if region >= end:
            return NULL
        block = region.first


cdef OpNode* next_op_over(OpNode* op, OpNode* root) noexcept:
    """The op after `op` and its contents in a pre-order walk of `root`, or NULL."""
    cdef OpNode* found
    cdef RegionNode* region
    while op != root:
        if op.next != NULL:
            return op.next
        if op.block == NULL or op.block.region == NULL:
            return NULL
        region = op.block.region
        found = first_op_from(region.owner, region, op.block.next)
        if found != NULL:
            return found
        op = region.owner
    return NULL


cdef OpNode* next_op_into(OpNode* op, OpNode* root) noexcept:
    """The op after `op` in a pre-order walk of `root`, or NULL."""
    cdef OpNode* found
    prefetch_after(op)
    if region_count(op):
        found = first_op_from(op, op_regions(op), op_regions(op).first)
        if found != NULL:
            return found
    return next_op_over(op, root)


cdef void visit_in_post_order(BlockNode* start, Stack* order) noexcept:
    """Append the blocks that `start` reaches and that are not VISITED yet, and mark them so."""
    if start.flags & VISITED:
        return
    # Each frame is a block and the index of its next successor.
    cdef Stack frames = new_stack()
    cdef BlockNode* block = start
    cdef BlockNode* successor
    cdef size_t cursor = 0
    start.flags |= VISITED
    while True:
        if cursor < successor_count(block):
            successor = successor_in_region(block, cursor)
            cursor += 1
            if successor != NULL and not successor.flags & VISITED:
                successor.flags |= VISITED
                push(&frames, block)
                push(&frames, <void*>cursor)
                block, cursor = successor, 0
            continue
        push(order, block)
        if frames.size == 0:
            break
        cursor = <size_t>pop(&frames)
        block = <BlockNode*>pop(&frames)
    free_stack(&frames)


cdef void clear_visited(Stack* blocks) noexcept:
    cdef size_t index
    for index in range(blocks.size):
        (<BlockNode*>blocks.items[index]).flags &= ~VISITED


cdef void post_order(RegionNode* region, Stack* order) noexcept:
    """Fill an empty stack with the blocks that the entry reaches, each after its successors."""
    if region.first != NULL:
        visit_in_post_order(region.first, order)
        clear_visited(order)


# Successor operands

cdef inline void forget_layout(OpNode* op) noexcept:
    if op.flags & HAS_CONTROL:
        op_control(op).layout_serial = 0


cdef bint lay_out_edges(OpNode* op) noexcept:
    """Work out which operands each edge forwards. False if that is not known."""
    if not op.flags & HAS_CONTROL:
        return False
    cdef Control* control = op_control(op)
    if control.layout_serial != (<OpInfo>op.info).serial:
        control.layout_known = compute_layout(op, <OpInfo>op.info, <DictionaryAttr>op.properties)
        control.layout_serial = (<OpInfo>op.info).serial
    return control.layout_known


cdef bint compute_layout(OpNode* op, OpInfo info, DictionaryAttr properties) noexcept:
    cdef Groups operands = info.operand_groups, successors = info.successor_groups
    if operands is None or not successors.fits(properties, edge_count(op)):
        return False
    if not operands.fits(properties, op.operand_count):
        return False
    cdef Span edges = Span(0, 0), forwarded = Span(0, 0)
    cdef uint32_t field, index
    cdef size_t size_count = 0
    cdef const int* sizes
    cdef EdgeNode* edge
    cdef EdgeLayout layout
    for field in range(successors.count):
        layout = <EdgeLayout>info.edge_layouts[field]
        successors.span(properties, edge_count(op), field, &edges)
        sizes, forwarded.count = NULL, 0
        if layout.group >= 0:
            operands.span(properties, op.operand_count, layout.group, &forwarded)
            if operands.inner_names[layout.group] is not None:
                sizes = int32_array(properties, operands.inner_names[layout.group], &size_count)
                if size_count != edges.count:
                    return False
        for index in range(edges.count):
            edge = &op_edges(op)[edges.start + index]
            edge.first_operand = forwarded.start
            edge.operand_count = sizes[index] if sizes != NULL else forwarded.count
            edge.produced, edge.editable = layout.produced, layout.group >= 0
            forwarded.start += edge.operand_count
    return True


cdef bint is_editable(EdgeNode* edge) noexcept:
    """Whether it is known which operand feeds which argument, and the counts agree."""
    return (
        edge.target != NULL
        and lay_out_edges(edge.owner)
        and edge.editable
        and edge.produced + edge.operand_count == edge.target.argument_count
    )


cdef ArgumentNode* forwarded_to(Use* use) noexcept:
    """The block argument that an operand feeds along an editable edge, or NULL."""
    cdef OpNode* op = use.owner
    if edge_count(op) == 0 or not lay_out_edges(op):
        return NULL
    cdef uint32_t position = use - op_operands(op), low = 0, high = edge_count(op), middle
    while high - low > 1:
        middle = (low + high) // 2
        if op_edges(op)[middle].first_operand <= position:
            low = middle
        else:
            high = middle
    cdef EdgeNode* edge = &op_edges(op)[low]
    if position - edge.first_operand >= edge.operand_count or not is_editable(edge):
        return NULL
    return edge.target.arguments[edge.produced + position - edge.first_operand]


cdef void set_forwarded(OpNode* op, ValueNode** values, uint32_t* counts) noexcept:
    """Make edge `i` forward the next `counts[i]` of `values`, and update the segment sizes.

    The op's layout must be known, and edges that are not editable must get no operands.
    """
    cdef Stack operands = new_stack()
    cdef uint32_t position = 0, index, offset
    cdef EdgeNode* edge
    for index in range(edge_count(op)):
        edge = &op_edges(op)[index]
        for offset in range(position, edge.first_operand):
            push(&operands, op_operands(op)[offset].value)
        for offset in range(counts[index]):
            push(&operands, values[offset])
        values += counts[index]
        position = edge.first_operand + edge.operand_count
    for offset in range(position, op.operand_count):
        push(&operands, op_operands(op)[offset].value)
    cdef bint collecting = PyGC_Disable()
    while True:
        try:
            set_properties(op, resized_segments(op, counts))
            break
        except MemoryError:
            spend_reserve()
    if collecting:
        PyGC_Enable()
    set_operands(op, <ValueNode**>operands.items, operands.size)
    free_stack(&operands)


cdef DictionaryAttr resized_segments(OpNode* op, uint32_t* counts):
    cdef OpInfo info = <OpInfo>op.info
    cdef Groups operands = info.operand_groups
    cdef DictionaryAttr properties = <DictionaryAttr>op.properties
    cdef uint32_t* totals = new_counters(operands.count)
    cdef uint32_t field, index
    cdef size_t count = 0
    cdef Span edges = Span(0, 0)
    cdef int group
    if operands.sizes_name is not None:
        memcpy(totals, int32_array(properties, operands.sizes_name, &count), 4 * operands.count)
    for field in range(info.successor_groups.count):
        group = (<EdgeLayout>info.edge_layouts[field]).group
        if group < 0:
            continue
        info.successor_groups.span(properties, edge_count(op), field, &edges)
        totals[group] = 0
        for index in range(edges.count):
            totals[group] += counts[edges.start + index]
        if operands.inner_names[group] is not None:
            properties = properties.replace(
                operands.inner_names[group], sizes_attribute(counts + edges.start, edges.count)
            )
    if operands.sizes_name is not None:
        properties = properties.replace(
            operands.sizes_name, sizes_attribute(totals, operands.count)
        )
    deallocate(totals)
    return properties


cdef Attribute sizes_attribute(uint32_t* sizes, size_t count):
    data = PyBytes_FromStringAndSize(<char*>sizes, count * sizeof(uint32_t))
    return <Attribute>intern(hooks.dense_array, (hooks.i32, data))


cdef bint prune_forwarded(OpNode* op) noexcept:
    """Drop each operand that `op` forwards to a DOOMED argument, on all its edges at once."""
    if not lay_out_edges(op):
        return False
    cdef Stack kept = new_stack()
    cdef uint32_t* counts = new_counters(edge_count(op))
    cdef uint32_t index, offset
    cdef EdgeNode* edge
    cdef bint editable, pruned = False
    for index in range(edge_count(op)):
        edge = &op_edges(op)[index]
        editable = is_editable(edge)
        for offset in range(edge.operand_count):
            if editable and edge.target.arguments[edge.produced + offset].value.flags & DOOMED:
                pruned = True
            else:
                push(&kept, op_operands(op)[edge.first_operand + offset].value)
                counts[index] += 1
    if pruned:
        set_forwarded(op, <ValueNode**>kept.items, counts)
    deallocate(counts)
    free_stack(&kept)
    return pruned
