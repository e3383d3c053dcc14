"""For passes of your own with a loop in Cython. `pyir/kernel.pxd` lists what such code can call."""

cimport cython

cimport pyir._core as core
cimport pyir._storage._handles as handles
cimport pyir._storage._interrupts as interrupts
from pyir._core cimport BlockNode, OpNode, RegionNode, ValueNode
from pyir._storage._opinfo cimport OpInfo
from pyir.analysis._dominance cimport value_properly_dominates
from pyir.analysis._effects cimport all_effects, is_speculatable_node, is_trivially_dead_node

__all__ = ["frozen"]


@cython.final
cdef class frozen:
    """frozen(op)\n--\n
    Inside `with frozen(op):`, an edit of the tree that holds `op` raises `IRError`.
    """

    cdef handles.Operation op
    cdef OpNode* node
    cdef size_t depth

    def __cinit__(self, handles.Operation op not None):
        self.op = op

    def __dealloc__(self):
        while self.depth:
            self.leave()

    def __enter__(self):
        self.node = handles.live_op(self.op)
        core.freeze(self.node)
        self.depth += 1

    def __exit__(self, *exception):
        if self.depth:
            self.leave()

    cdef void leave(self) noexcept:
        self.depth -= 1
        core.thaw(self.node)


cdef Op* op_of(object op) except NULL:
    return <Op*>handles.live_op(<handles.Operation?>op)


cdef Block* block_of(object block) except NULL:
    return <Block*>handles.live_block(<handles.Block?>block)


cdef Region* region_of(object region) except NULL:
    return <Region*>handles.live_region(<handles.Region?>region)


cdef Value* value_of(object value) except NULL:
    return <Value*>handles.live_value(<handles.Value?>value)


cdef object op_object(Op* op):
    return handles.op_handle(<OpNode*>op)


cdef object block_object(Block* block):
    return handles.block_handle(<BlockNode*>block)


cdef object region_object(Region* region):
    return handles.region_handle(<RegionNode*>region)


cdef object value_object(Value* value):
    return handles.value_handle(<ValueNode*>value)


cdef object op_name(Op* op):
    return None if op == NULL else (<OpInfo>(<OpNode*>op).info).name


cdef object op_properties(Op* op):
    return None if op == NULL else <object>(<OpNode*>op).properties


cdef object op_attributes(Op* op):
    return None if op == NULL else <object>core.op_attributes(<OpNode*>op)


cdef size_t operand_count(Op* op) noexcept:
    return 0 if op == NULL else (<OpNode*>op).operand_count


cdef Value* operand(Op* op, size_t position) noexcept:
    if position >= operand_count(op):
        return NULL
    return <Value*>core.op_operands(<OpNode*>op)[position].value


cdef size_t result_count(Op* op) noexcept:
    return 0 if op == NULL else (<OpNode*>op).result_count


cdef Value* result(Op* op, size_t position) noexcept:
    if position >= result_count(op):
        return NULL
    return <Value*>&core.op_results(<OpNode*>op)[position]


cdef size_t successor_count(Op* op) noexcept:
    return 0 if op == NULL else core.edge_count(<OpNode*>op)


cdef Block* successor(Op* op, size_t position) noexcept:
    if position >= successor_count(op):
        return NULL
    return <Block*>core.op_edges(<OpNode*>op)[position].target


cdef size_t region_count(Op* op) noexcept:
    return 0 if op == NULL else core.region_count(<OpNode*>op)


cdef Region* region(Op* op, size_t position) noexcept:
    if position >= region_count(op):
        return NULL
    return <Region*>&core.op_regions(<OpNode*>op)[position]


cdef Block* op_block(Op* op) noexcept:
    return NULL if op == NULL else <Block*>(<OpNode*>op).block


cdef Op* next_op(Op* op) noexcept:
    return NULL if op == NULL else <Op*>(<OpNode*>op).next


cdef Op* previous_op(Op* op) noexcept:
    return NULL if op == NULL else <Op*>(<OpNode*>op).previous


cdef Op* next_in_walk(Op* op, Op* root) noexcept:
    return NULL if op == NULL else <Op*>core.next_op_into(<OpNode*>op, <OpNode*>root)


cdef Op* first_op(Block* block) noexcept:
    return NULL if block == NULL else <Op*>(<BlockNode*>block).first


cdef Op* last_op(Block* block) noexcept:
    return NULL if block == NULL else <Op*>(<BlockNode*>block).last


cdef size_t argument_count(Block* block) noexcept:
    return 0 if block == NULL else (<BlockNode*>block).argument_count


cdef Value* argument(Block* block, size_t position) noexcept:
    if position >= argument_count(block):
        return NULL
    return <Value*>(<BlockNode*>block).arguments[position]


cdef Region* block_region(Block* block) noexcept:
    return NULL if block == NULL else <Region*>(<BlockNode*>block).region


cdef Block* next_block(Block* block) noexcept:
    return NULL if block == NULL else <Block*>(<BlockNode*>block).next


cdef Block* first_block(Region* region) noexcept:
    return NULL if region == NULL else <Block*>(<RegionNode*>region).first


cdef Op* region_op(Region* region) noexcept:
    return NULL if region == NULL else <Op*>(<RegionNode*>region).owner


cdef object value_type(Value* value):
    return None if value == NULL else <object>(<ValueNode*>value).type


cdef Op* defining_op(Value* value) noexcept:
    return NULL if value == NULL else <Op*>core.defining_op(<ValueNode*>value)


cdef Block* value_block(Value* value) noexcept:
    return NULL if value == NULL else <Block*>core.value_block(<ValueNode*>value)


cdef Use* first_use(Value* value) noexcept:
    return NULL if value == NULL else <Use*>(<ValueNode*>value).first_use


cdef Use* next_use(Use* use) noexcept:
    return NULL if use == NULL else <Use*>(<core.Use*>use).next


cdef Op* use_owner(Use* use) noexcept:
    return NULL if use == NULL else <Op*>(<core.Use*>use).owner


cdef size_t use_position(Use* use) noexcept:
    return 0 if use == NULL else <core.Use*>use - core.op_operands((<core.Use*>use).owner)


cdef bint properly_dominates(Value* value, Op* op) noexcept:
    return value != NULL and op != NULL and value_properly_dominates(<ValueNode*>value, <OpNode*>op)


cdef bint is_pure(Op* op) except -1:
    return op != NULL and not all_effects(<OpNode*>op, 0) and is_speculatable_node(<OpNode*>op)


cdef bint is_trivially_dead(Op* op) except -1:
    return op != NULL and is_trivially_dead_node(<OpNode*>op)


cdef int checkpoint() except -1:
    return interrupts.checkpoint()
