"""The checked edits, which handles, the rewriter and kernels share. See `_edits.pxd`."""

cimport cython
from cpython.contextvars cimport get_value
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from pyir._storage._containers cimport (
    PointerMap, Stack, free_stack, map_entry, map_get, new_counters, new_stack, pop, push,
)
from pyir._core cimport (
    DEAD, DOOMED, IS_ARGUMENT, NAMED, VISITED, ArgumentNode, BlockNode, EdgeNode, OpNode, Place,
    RegionNode, Use, ValueNode, announce_change, clear_visited, defining_op, destroy_block,
    destroy_doomed_arguments, destroy_op, edge_count, forwarded_to, get_name, insert_argument,
    is_editable, is_frozen, is_inside, lay_out_edges, link_block, link_op, new_block, new_op,
    op_attributes, op_edges, op_operands, op_place, op_regions, op_results, pin_node, pin_value,
    prune_forwarded, region_count, replace_uses, set_attributes, set_forwarded, set_name,
    set_op_place, set_operands, set_properties, set_target, set_type, set_use, settle, tag_block,
    tagged_block, unlink_op, unpin_node, unpin_value, visit_in_post_order,
)
from pyir._storage._interned cimport DictionaryAttr, Type
from pyir._storage._opinfo cimport OpInfo
from pyir._storage._interrupts cimport check_memory
from pyir._storage._platform cimport deallocate

from contextvars import ContextVar

from pyir.errors import IRError

ambient_sink = ContextVar("pyir.ambient_sink")

# It moves before, during and after every edit, so that what was computed at one count is good
# for as long as that count stands.
cdef unsigned long long edits = 0

include "_edits_erase.pxi"
include "_edits_clone.pxi"


# Reporting

cdef class Sink:
    cdef void notify(self, Event event, void* node, void* detail) noexcept:
        pass

    cdef object take_error(self):
        return None


@cython.final
@cython.no_gc
@cython.internal
cdef class BothSinks(Sink):
    cdef Sink first, second
    cdef uint32_t depth

    cdef void notify(self, Event event, void* node, void* detail) noexcept:
        self.first.notify(event, node, detail)
        self.second.notify(event, node, detail)

    cdef object take_error(self):
        first, second = self.first.take_error(), self.second.take_error()
        return second if first is None else first


cdef inline bint is_same(Sink first, Sink second) noexcept:
    return first is second or (first.audience != NULL and first.audience == second.audience)


cdef Sink sink_for(Sink own):
    ambient = get_value(ambient_sink)
    if ambient is own or not isinstance(ambient, Sink):
        return own
    if own is None:
        return <Sink>ambient
    cdef Sink member = <Sink>ambient
    while type(member) is BothSinks and not is_same((<BothSinks>member).first, own):
        member = (<BothSinks>member).second
    if is_same(member, own) or type(member) is BothSinks:
        return <Sink>ambient
    cdef BothSinks both = BothSinks.__new__(BothSinks)
    both.first, both.second = own, <Sink>ambient
    both.depth = (<BothSinks>ambient).depth + 1 if type(ambient) is BothSinks else 1
    if both.depth > 1000:
        raise RecursionError("more than 1000 rewriters with listeners are nested")
    return both


cdef int finish(Sink sink) except -1:
    global edits
    edits += 1
    error = None if sink is None else sink.take_error()
    settle()
    if error is not None:
        raise error
    return 0


cpdef unsigned long long edit_count() noexcept:
    """A number that every edit of any IR raises."""
    return edits


cdef int check_editable(void* node) except -1:
    global edits
    edits += 1
    announce_change()
    check_memory(0)
    if is_frozen(node):
        raise IRError(
            "this IR cannot be edited now: a listener, or a hook that may only read it, is running"
        )
    return 0


cdef inline void* value_owner(ValueNode* value) noexcept:
    if value.flags & IS_ARGUMENT:
        return tag_block((<ArgumentNode*>value).block)
    return defining_op(value)


cdef inline str name_of(OpNode* op):
    return (<OpInfo>op.info).name


cdef inline bint is_erased(void* node) noexcept:
    cdef BlockNode* block = tagged_block(node)
    return (block.flags if block != NULL else (<OpNode*>node).flags) & DEAD


cdef void report(Sink sink, Event event, void* node, void* detail) noexcept:
    global edits
    edits += 1
    if sink is None:
        return
    if event >= ARGUMENT_INSERTED and event <= ARGUMENT_ERASED:
        if not (<ValueNode*>node).flags & DEAD:
            pin_value(<ValueNode*>node)
            sink.notify(event, node, detail)
            unpin_value(<ValueNode*>node)
        return
    cdef void* pinned = node
    if event == BLOCK_INSERTED or event == BLOCK_ERASED:
        pinned = tag_block(<BlockNode*>node)
    elif event == EDGE_RETARGETED:
        pinned = (<EdgeNode*>node).owner
    if not is_erased(pinned):
        pin_node(pinned)
        sink.notify(event, node, detail)
        unpin_node(pinned)


cdef void pin_all(Stack* nodes) noexcept:
    cdef size_t index
    for index in range(nodes.size):
        pin_node(nodes.items[index])


cdef void unpin_all(Stack* nodes) noexcept:
    cdef size_t index
    for index in range(nodes.size):
        unpin_node(nodes.items[index])
    free_stack(nodes)


cdef void drop_repeated_ops(Stack* ops) noexcept:
    cdef size_t index, kept = 0
    cdef OpNode* op
    for index in range(ops.size):
        op = <OpNode*>ops.items[index]
        if not op.flags & VISITED:
            op.flags |= VISITED
            ops.items[kept] = op
            kept += 1
    ops.size = kept
    for index in range(kept):
        (<OpNode*>ops.items[index]).flags &= ~VISITED


cdef void report_modified(Sink sink, Stack* ops) noexcept:
    if sink is None:
        free_stack(ops)
        return
    drop_repeated_ops(ops)
    pin_all(ops)
    report_each(sink, OP_MODIFIED, BLOCK_INSERTED, ops, NULL)
    unpin_all(ops)


cdef void report_each(
    Sink sink, Event op_event, Event block_event, Stack* nodes, void* detail
) noexcept:
    cdef size_t index
    cdef void* node
    for index in range(nodes.size):
        node = nodes.items[index]
        if tagged_block(node) != NULL:
            report(sink, block_event, tagged_block(node), detail)
        else:
            report(sink, op_event, node, detail)


cdef void collect_tree(void* root, Stack* nodes) noexcept:
    """Append an op or a tagged block and all within it, each before its contents."""
    cdef size_t position = nodes.size
    cdef BlockNode* block
    cdef OpNode* op
    cdef uint32_t index
    push(nodes, root)
    while position < nodes.size:
        block = tagged_block(nodes.items[position])
        if block != NULL:
            op = block.first
            while op != NULL:
                push(nodes, op)
                op = op.next
        else:
            op = <OpNode*>nodes.items[position]
            for index in range(region_count(op)):
                block = op_regions(op)[index].first
                while block != NULL:
                    push(nodes, tag_block(block))
                    block = block.next
        position += 1


cdef void report_new(Sink sink, void* root) noexcept:
    cdef Stack nodes = new_stack()
    collect_tree(root, &nodes)
    pin_all(&nodes)
    report_each(sink, OP_INSERTED, BLOCK_INSERTED, &nodes, NULL)
    unpin_all(&nodes)


# Inserting and moving

cdef int insert_op(Sink sink, OpNode* op, BlockNode* block, OpNode* before) except -1:
    cdef BlockNode* old = op.block
    check_editable(op)
    check_editable(tag_block(block))
    if region_count(op) and is_inside(tag_block(block), op):
        raise IRError(f"cannot move '{name_of(op)}' into itself")
    if old == block and (before == op or before == op.next):
        return 0
    if sink is None:
        link_op(op, block, before)
    elif old == NULL:
        link_op(op, block, before)
        if region_count(op):
            report_new(sink, op)
        else:
            report(sink, OP_INSERTED, op, NULL)
    else:
        pin_node(tag_block(old))
        link_op(op, block, before)
        report(sink, OP_INSERTED, op, old)
        unpin_node(tag_block(old))
    return 0


cdef int detach_op(Sink sink, OpNode* op) except -1:
    check_editable(op)
    if op.block != NULL:
        report(sink, OP_DETACHED, op, NULL)
    if op.block != NULL and not is_frozen(op):
        unlink_op(op)
    return 0


cdef int check_block_move(BlockNode* source, BlockNode* block) except -1:
    check_editable(tag_block(source))
    check_editable(tag_block(block))
    if is_inside(tag_block(block), tag_block(source)):
        raise IRError("cannot move a block's ops into that block")
    return 0


cdef void relink_ops(OpNode* op, BlockNode* block, OpNode* before, Stack* moved) noexcept:
    """Move `op` and those after it. If `moved` is not NULL it gets them, pinned."""
    cdef OpNode* following
    while op != NULL:
        following = op.next
        link_op(op, block, before)
        if moved != NULL:
            pin_node(op)
            push(moved, op)
        op = following


cdef int move_ops(Sink sink, OpNode* first, BlockNode* block, OpNode* before) except -1:
    """Move `first` and the ops after it to another block."""
    cdef BlockNode* source = first.block
    cdef Stack moved = new_stack()
    check_block_move(source, block)
    pin_node(tag_block(source))
    relink_ops(first, block, before, &moved if sink is not None else NULL)
    report_each(sink, OP_INSERTED, BLOCK_INSERTED, &moved, source)
    unpin_all(&moved)
    unpin_node(tag_block(source))
    return 0


cdef int insert_block(Sink sink, BlockNode* block, RegionNode* region, BlockNode* before) except -1:
    cdef RegionNode* old = block.region
    check_editable(tag_block(block))
    check_editable(region.owner)
    if old != region and is_inside(region.owner, tag_block(block)):
        raise IRError("cannot move a block into itself")
    if old == region and (before == block or before == block.next):
        return 0
    if old == NULL:
        link_block(block, region, before)
        if sink is not None:
            report_new(sink, tag_block(block))
        return 0
    pin_node(old.owner)
    link_block(block, region, before)
    report(sink, BLOCK_INSERTED, block, old)
    unpin_node(old.owner)
    return 0


cdef int move_blocks(
    Sink sink, RegionNode* source, RegionNode* region, BlockNode* before
) except -1:
    """Move all the blocks of `source` to another region."""
    cdef Stack moved = new_stack()
    cdef RegionNode* outer = region if is_inside(region.owner, source.owner) else NULL
    check_editable(source.owner)
    check_editable(region.owner)
    while outer != NULL:
        if outer == source:
            raise IRError("cannot move a region's blocks into that region")
        outer = outer.owner.block.region if outer.owner.block != NULL else NULL
    while source.first != NULL:
        push(&moved, tag_block(source.first))
        link_block(source.first, region, before)
    pin_all(&moved)
    report_each(sink, OP_INSERTED, BLOCK_INSERTED, &moved, source)
    unpin_all(&moved)
    return 0


cdef int split_block(Sink sink, BlockNode* block, OpNode* first, BlockNode* tail) except -1:
    """Put the new block `tail` after `block`, and move `first` (or none) and the rest into it."""
    cdef Stack moved = new_stack()
    check_editable(tag_block(block))
    if block.region == NULL:
        raise IRError("cannot split a block that is in no region")
    link_block(tail, block.region, block.next)
    relink_ops(first, tail, NULL, &moved if sink is not None else NULL)
    report(sink, BLOCK_INSERTED, tail, NULL)
    report_each(sink, OP_INSERTED, BLOCK_INSERTED, &moved, block)
    unpin_all(&moved)
    return 0


cdef int inline_block(
    Sink sink, BlockNode* source, BlockNode* block, OpNode* before, Stack* arguments
) except -1:
    """Move the ops of `source`, with `arguments` in place of its own, and erase it."""
    cdef Stack moved = new_stack(), users = new_stack()
    cdef uint32_t index
    cdef ValueNode* value
    check_block_move(source, block)
    if source.first_edge != NULL:
        raise IRError("cannot inline a block that is still the target of a branch")
    if arguments.size != source.argument_count:
        raise IRError(
            f"the block has {source.argument_count} arguments, "
            f"but {arguments.size} values were given for them"
        )
    for index in range(source.argument_count):
        value = <ValueNode*>arguments.items[index]
        if value_owner(value) == tag_block(source):
            raise IRError("cannot replace a block's argument with an argument of that block")
        check_users_editable(&source.arguments[index].value)
    for index in range(source.argument_count):
        value = <ValueNode*>arguments.items[index]
        rewire(&source.arguments[index].value, value, &users if sink is not None else NULL)
    relink_ops(source.first, block, before, &moved if sink is not None else NULL)
    report_modified(sink, &users)
    report_each(sink, OP_INSERTED, BLOCK_INSERTED, &moved, source)
    unpin_all(&moved)
    erase_tree(sink, tag_block(source))
    return 0


# Changing an op

cdef int change_operand(Sink sink, Use* use, ValueNode* value) except -1:
    check_editable(use.owner)
    if use.value != value:
        set_use(use, value)
        report(sink, OP_MODIFIED, use.owner, NULL)
    return 0


cdef int change_operands(Sink sink, OpNode* op, Stack* values, DictionaryAttr properties) except -1:
    cdef uint32_t index
    cdef bint same = values.size == op.operand_count and <PyObject*>properties == op.properties
    check_editable(op)
    for index in range(op.operand_count):
        same = same and op_operands(op)[index].value == values.items[index]
    if not same:
        check_memory(values.size * sizeof(Use))
        set_operands(op, <ValueNode**>values.items, values.size)
        set_properties(op, properties)
        report(sink, OP_MODIFIED, op, NULL)
    return 0


cdef void retarget(Sink sink, EdgeNode* edge, BlockNode* target) noexcept:
    cdef BlockNode* old = edge.target
    if old != target:
        set_target(edge, target)
        report(sink, EDGE_RETARGETED, edge, old)


cdef int change_successor(Sink sink, EdgeNode* edge, BlockNode* target) except -1:
    check_editable(edge.owner)
    if edge.target != target:
        retarget(sink, edge, target)
        report(sink, OP_MODIFIED, edge.owner, NULL)
    return 0


cdef int change_edge(Sink sink, EdgeNode* edge, BlockNode* target, Stack* values) except -1:
    """Give an edge a target and the operands that it forwards."""
    cdef OpNode* op = edge.owner
    cdef uint32_t offset
    check_editable(op)
    if not lay_out_edges(op) or not edge.editable:
        raise IRError(f"it is not known which operands of '{name_of(op)}' this edge forwards")
    cdef bint same = edge.target == target and values.size == edge.operand_count
    if values.size == edge.operand_count:
        for offset in range(values.size):
            use = &op_operands(op)[edge.first_operand + offset]
            same = same and use.value == values.items[offset]
            set_use(use, <ValueNode*>values.items[offset])
    else:
        resize_edge(edge, values)
    if not same:
        retarget(sink, edge, target)
        report(sink, OP_MODIFIED, op, NULL)
    return 0


cdef void resize_edge(EdgeNode* edge, Stack* values) noexcept:
    cdef OpNode* op = edge.owner
    cdef Stack forwarded = new_stack()
    cdef uint32_t* counts = new_counters(edge_count(op))
    cdef uint32_t index, offset
    cdef EdgeNode* other
    for index in range(edge_count(op)):
        other = &op_edges(op)[index]
        counts[index] = values.size if other == edge else other.operand_count
        for offset in range(counts[index]):
            if other == edge:
                push(&forwarded, values.items[offset])
            else:
                push(&forwarded, op_operands(op)[other.first_operand + offset].value)
    set_forwarded(op, <ValueNode**>forwarded.items, counts)
    deallocate(counts)
    free_stack(&forwarded)


cdef int change_dictionaries(
    Sink sink, OpNode* op, DictionaryAttr properties, DictionaryAttr attributes
) except -1:
    check_editable(op)
    if <PyObject*>properties != op.properties or <PyObject*>attributes != op_attributes(op):
        set_properties(op, properties)
        set_attributes(op, attributes)
        report(sink, OP_MODIFIED, op, NULL)
    return 0


cdef int change_place(Sink sink, OpNode* op, Place place) except -1:
    check_editable(op)
    if op.place_base != place.base or op.line != place.line or op.column != place.column:
        set_op_place(op, place)
        report(sink, OP_MODIFIED, op, NULL)
    return 0


cdef int change_type(Sink sink, ValueNode* value, Type type) except -1:
    check_editable(value_owner(value))
    if value.type != <PyObject*>type:
        set_type(value, type)
        if value.flags & IS_ARGUMENT:
            report(sink, ARGUMENT_MODIFIED, value, NULL)
        else:
            report(sink, OP_MODIFIED, defining_op(value), NULL)
    return 0


cdef ValueNode* add_argument(
    Sink sink, BlockNode* block, uint32_t index, Type type, Place place
) except NULL:
    check_editable(tag_block(block))
    cdef ValueNode* argument = insert_argument(block, index, type, place)
    pin_value(argument)
    report(sink, ARGUMENT_INSERTED, argument, NULL)
    return argument


# Replacing

cdef int check_users_editable(ValueNode* value) except -1:
    cdef Use* use = value.first_use
    while use != NULL:
        check_editable(use.owner)
        use = use.next
    return 0


cdef void rewire(ValueNode* old, ValueNode* new, Stack* users) noexcept:
    cdef Use* use = old.first_use
    while users != NULL and old != new and use != NULL:
        push(users, use.owner)
        use = use.next
    replace_uses(old, new)


cdef int replace_all_uses(Sink sink, ValueNode* old, ValueNode* new) except -1:
    cdef Stack users = new_stack()
    check_users_editable(old)
    rewire(old, new, &users if sink is not None else NULL)
    report_modified(sink, &users)
    return 0


cdef int replace_op(Sink sink, OpNode* op, Stack* values) except -1:
    """Replace an op's results with `values`, which the caller pins, and erase it."""
    cdef Stack users = new_stack()
    cdef uint32_t index
    cdef void* owner
    check_editable(op)
    if values.size != op.result_count:
        raise IRError(
            f"'{name_of(op)}' has {op.result_count} results, "
            f"but {values.size} values were given to replace them"
        )
    for index in range(op.result_count):
        owner = value_owner(<ValueNode*>values.items[index])
        if owner == op or (region_count(op) and is_inside(owner, op)):
            raise IRError(f"cannot replace '{name_of(op)}' with a value that goes with it")
        check_users_editable(&op_results(op)[index])
    if region_count(op):
        check_contents_unused(op)
    report(sink, OP_REPLACED, op, values)
    # A listener cannot edit the op's tree, but a replacement may lie in another.
    for index in range(op.result_count):
        if not (<ValueNode*>values.items[index]).flags & DEAD:
            rewire(
                &op_results(op)[index],
                <ValueNode*>values.items[index],
                &users if sink is not None else NULL,
            )
    report_modified(sink, &users)
    erase_tree(sink, op)
    return 0
