# cython: infer_types=True
"""The base of the memory, loop and branch kernels. See `_editing.pxd`."""

cimport cython
from cpython.object cimport PyObject, PyObject_TypeCheck, PyTypeObject
from libc.stdint cimport uint32_t, uint64_t
from libc.stdlib cimport qsort

from pyir._core cimport (
    DEAD, BlockNode, EdgeNode, OpNode, RegionNode, Use, ValueNode, defining_op, edge_count, freeze,
    is_before, is_editable, lay_out_edges, might_be_terminator, new_block, new_op, next_op_into,
    op_attributes, op_edges, op_operands, op_place, op_regions, op_results, op_traits, pin_node,
    pin_value, region_count, set_attributes, set_forwarded, set_op_place, set_properties, set_type,
    set_use, tag_block, thaw, unpin_node, unpin_value,
)
from pyir._rewriter._rewriter cimport Rewriter
from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, map_get, new_map, new_stack, pop, push,
)
from pyir._storage._edits cimport (
    OP_MODIFIED, add_argument, change_edge, change_operand, change_operands, change_successor,
    check_editable, clone_op, erase_op, finish, insert_block, insert_op, move_blocks, replace_op,
    report,
)
from pyir._storage._handles cimport (
    Region, live_block, live_region, live_value, op_handle, region_handle,
)
from pyir._storage._interned cimport DictionaryAttr, Type
from pyir._storage._interrupts cimport checkpoint
from pyir._storage._opinfo cimport FIRST_IN_BLOCK, VARIADIC, Groups, OpInfo, Span
from pyir.analysis._aliases cimport Aliases
from pyir.analysis._graph cimport Cfg, Scope, covers, edge_source, position_of
from pyir.errors import IRError
from pyir.ir._control_table cimport (
    OUTSIDE, ControlTable, control_table, flow_targets, has_known_flow,
)
from pyir.ir._facts cimport Operands, find_operands

from pyir.ir.traits import Convergent
from pyir.passes._templates import Templates, can_forward, can_hold, with_more_operands

cdef object CONVERGENT = Convergent

cdef enum:
    MOST_ROUNDS = 8
    STEPS_BETWEEN_CHECKPOINTS = 256

include "_editing_ssa.pxi"
include "_editing_ssa_commit.pxi"


cdef class Editor(Scope):
    def __cinit__(self, Rewriter rewriter not None, *options):
        self.rewriter, self.templates, self.passable = rewriter, Templates(), {}
        self.aliases = Aliases(None)

    def run(self, Region region not None):
        """Transform the scope that starts at `region`, and return those directly within it."""
        cdef list inner = []
        cdef size_t at
        cdef bint is_sound
        if self.is_running:
            raise IRError("a pass cannot be run from one of the hooks that it calls")
        self.is_running = True
        try:
            for self.round in range(MOST_ROUNDS):
                self.sink, self.aliases.scope = self.rewriter.sink(), self
                try:
                    is_sound = self.open(live_region(region))
                    for at in range(0 if self.round else self.inner.size):
                        inner.append(region_handle(<RegionNode*>self.inner.items[at]))
                    if not is_sound or self.aliases.start() or not self.transform():
                        break
                finally:
                    release(self)
                checkpoint()
        finally:
            self.is_running = False
        checkpoint()
        return inner

    @property
    def tallies(self):
        return [self.tally[at] for at in range(TALLIES)]

    cdef bint transform(self) except -1:
        return False

    cdef Cfg* cfg_with_loops(self, RegionNode* region) except NULL:
        self.pause(region.block_count)
        cdef Cfg* cfg = self.cfg(region)
        self.pause(region.block_count)
        self.find_loops(cfg)
        self.pause(region.block_count)
        return cfg

    cdef int pause(self, size_t steps=1) except -1:
        self.steps += steps
        if self.steps < STEPS_BETWEEN_CHECKPOINTS:
            return 0
        self.steps = 0
        freeze(self.top.owner)
        try:
            return checkpoint()
        finally:
            thaw(self.top.owner)

    cdef void hold(self, void* node) noexcept:
        pin_node(node)
        push(&self.held_nodes, node)

    cdef void hold_value(self, ValueNode* value) noexcept:
        pin_value(value)
        push(&self.held_values, value)

    cdef int erase(self, OpNode* op) except -1:
        if not op.flags & DEAD:
            self.hold(op)
            erase_op(self.sink, op)
        return 0

    cdef int replace(self, OpNode* op, ValueNode* value) except -1:
        cdef Stack values = Stack(<void**>&value, 1, 1)
        self.hold(op)
        return replace_op(self.sink, op, &values)

    cdef ValueNode* append_argument(
        self, BlockNode* block, PyObject* type, OpNode* near
    ) except NULL:
        argument = add_argument(self.sink, block, block.argument_count, <Type>type, op_place(near))
        push(&self.held_values, argument)
        return argument

    cdef BlockNode* add_block(self, RegionNode* region, BlockNode* before) except NULL:
        cdef BlockNode* block = new_block()
        self.hold(tag_block(block))
        insert_block(self.sink, block, region, before)
        return block

    cdef OpNode* copy(
        self, OpNode* op, PointerMap* copies, BlockNode* block, OpNode* before
    ) except NULL:
        cdef OpNode* copy = clone_op(op, copies)
        self.hold(copy)
        insert_op(self.sink, copy, block, before)
        return copy

    cdef bint can_pass(self, EdgeNode* edge, PyObject* type) except -1:
        if edge_source(edge) == NULL or not is_editable(edge):
            return False
        answers = self.passable.get(<object>edge.owner.info)
        answer = None if answers is None else (<dict>answers).get(<object>type)
        if answer is not None:
            return answer is True
        freeze(self.top.owner)
        try:
            answer = can_forward(<object>edge.owner.info, <object>type)
            self.passable.setdefault(<object>edge.owner.info, {})[<object>type] = answer
        finally:
            thaw(self.top.owner)
        return answer is True

    cdef tuple template(self, str kind, OpNode* near, object first, object second):
        freeze(self.top.owner)
        try:
            return self.templates.get(kind, op_handle(near), first, second)
        finally:
            thaw(self.top.owner)

    cdef ValueNode* stamp(
        self, tuple template, ValueNode** operands, BlockNode* block, OpNode* before, OpNode* near
    ) except? NULL:
        cdef BlockNode* model = live_block(template[0])
        cdef ValueNode* value = NULL if template[1] is None else live_value(template[1])
        cdef PointerMap copies = new_map()
        cdef OpNode* op = model.first
        cdef uint32_t at
        for at in range(min(model.argument_count, <uint32_t>template[2])):
            map_entry(&copies, model.arguments[at])[0] = <size_t>operands[at]
        if template[3]:
            map_entry(&copies, model)[0] = <size_t>operands[0]
        freeze(tag_block(model))
        try:
            while op != NULL:
                copy = clone_op(op, &copies)
                set_op_place(copy, op_place(near))
                self.hold(copy)
                insert_op(self.sink, copy, block, before)
                op = op.next
            return NULL if value == NULL else <ValueNode*>map_get(&copies, value)
        finally:
            thaw(tag_block(model))
            free_map(&copies)

    cdef ValueNode* at_entry(self, tuple template, OpNode* near) except NULL:
        cdef ValueNode* value = <ValueNode*>map_get(&self.at_entries, <void*>template)
        cdef OpNode* first = self.top.first.first
        if value != NULL and not value.flags & DEAD:
            return value
        if first != NULL and op_traits(first) & FIRST_IN_BLOCK:
            first = first.next
        value = self.stamp(template, NULL, self.top.first, first, near)
        if value == NULL:
            raise IRError("a dialect was asked for a value, and built none")
        map_entry(&self.at_entries, <void*>template)[0] = <size_t>value
        return value

    cdef int add_jump(self, BlockNode* block, BlockNode* to, Stack* values, OpNode* near) except -1:
        cdef OpNode* last = block.last
        template = self.template("jump", near, None, None)
        self.stamp(template, <ValueNode**>&to, block, NULL, near)
        if block.last == last or edge_count(block.last) != 1:
            raise IRError("a dialect was asked for a branch, and built none")
        return change_edge(self.sink, op_edges(block.last), to, values)

    cdef BlockNode* split_edges(self, Stack* edges) except NULL:
        cdef EdgeNode* edge = <EdgeNode*>edges.items[0]
        cdef BlockNode* target = edge.target
        cdef Stack values = new_stack()
        cdef size_t at
        self.template("jump", edge.owner, None, None)  # if it fails, nothing has changed
        cdef BlockNode* block = self.add_block(target.region, target)
        try:
            for at in range(target.argument_count):
                type = target.arguments[at].value.type
                push(&values, self.append_argument(block, type, edge.owner))
            self.add_jump(block, target, &values, edge.owner)
        finally:
            free_stack(&values)
        for at in range(edges.size):
            change_successor(self.sink, <EdgeNode*>edges.items[at], block)
        return block


cdef bint may_converge(OpNode* root) noexcept:
    cdef OpNode* op = root
    while op != NULL:
        for trait in (<OpInfo>op.info).trait_objects:
            if PyObject_TypeCheck(trait, <PyTypeObject*>CONVERGENT):
                return True
        op = next_op_into(op, root) if region_count(root) else NULL
    return False


cdef int release(Editor editor) except -1:
    editor.aliases.forget()
    editor.aliases.scope = None
    editor.close()
    while editor.held_values.size:
        unpin_value(<ValueNode*>pop(&editor.held_values))
    while editor.held_nodes.size:
        unpin_node(pop(&editor.held_nodes))
    free_stack(&editor.held_values)
    free_stack(&editor.held_nodes)
    free_map(&editor.at_entries)
    return finish(editor.sink)
