# The checked edits. Each refuses with an IRError before it changes anything, reports to `sink`
# (which may be None), and runs Python only through the sink. The caller pins the nodes it passes,
# as holding their handles does, and calls `finish` afterwards.

from libc.stdint cimport uint32_t

from pyir._storage._containers cimport PointerMap, Stack
from pyir._core cimport BlockNode, EdgeNode, OpNode, Place, RegionNode, Use, ValueNode
from pyir._storage._interned cimport DictionaryAttr, Type
from pyir._storage._opinfo cimport OpInfo

cdef enum Event:        # node        detail
    OP_INSERTED         # OpNode      the BlockNode it came from, or NULL if it is new
    OP_MODIFIED         # OpNode
    OP_REPLACED         # OpNode      a Stack of ValueNodes
    OP_ERASED           # OpNode
    OP_DETACHED         # OpNode      it is about to leave its block
    BLOCK_INSERTED      # BlockNode   the RegionNode it came from, or NULL if it is new
    BLOCK_ERASED        # BlockNode
    ARGUMENT_INSERTED   # ValueNode
    ARGUMENT_MODIFIED   # ValueNode
    ARGUMENT_ERASED     # ValueNode
    EDGE_RETARGETED     # EdgeNode    its old target, or NULL; OP_MODIFIED follows


# Hears of edits. The node is pinned and alive. A sink must not edit the node's tree: one that
# calls Python freezes the tree first, and keeps any exception for `take_error`.
cdef class Sink:
    cdef void* audience  # if set, the sinks that share it count as one

    cdef void notify(self, Event event, void* node, void* detail) noexcept
    cdef object take_error(self)


# A ContextVar. While it holds a Sink, that sink hears of every edit, however it is made.
cdef object ambient_sink

cpdef unsigned long long edit_count() noexcept  # every edit of any IR raises it
cdef Sink sink_for(Sink own)       # `own` (or None) together with the ambient sink
cdef int finish(Sink sink) except -1  # settle; raise a listener's error, unless it is held
cdef int check_editable(void* node) except -1  # an op or a tagged block
cdef void report(Sink sink, Event event, void* node, void* detail) noexcept  # unless erased
cdef void report_modified(Sink sink, Stack* ops) noexcept  # each once; frees the stack

cdef int insert_op(Sink sink, OpNode* op, BlockNode* block, OpNode* before) except -1
cdef int detach_op(Sink sink, OpNode* op) except -1
cdef int move_ops(Sink sink, OpNode* first, BlockNode* block, OpNode* before) except -1
cdef int insert_block(Sink sink, BlockNode* block, RegionNode* region, BlockNode* before) except -1
cdef int move_blocks(Sink sink, RegionNode* source, RegionNode* region, BlockNode* before) except -1
cdef int split_block(Sink sink, BlockNode* block, OpNode* first, BlockNode* tail) except -1
cdef int inline_block(
    Sink sink, BlockNode* source, BlockNode* block, OpNode* before, Stack* arguments
) except -1

cdef int change_operand(Sink sink, Use* use, ValueNode* value) except -1
cdef int change_operands(Sink sink, OpNode* op, Stack* values, DictionaryAttr properties) except -1
cdef int change_successor(Sink sink, EdgeNode* edge, BlockNode* target) except -1
cdef int change_edge(Sink sink, EdgeNode* edge, BlockNode* target, Stack* values) except -1
cdef int change_dictionaries(
    Sink sink, OpNode* op, DictionaryAttr properties, DictionaryAttr attributes
) except -1
cdef int change_place(Sink sink, OpNode* op, Place place) except -1
cdef int change_type(Sink sink, ValueNode* value, Type type) except -1
cdef ValueNode* add_argument(
    Sink sink, BlockNode* block, uint32_t index, Type type, Place place
) except NULL  # the result is pinned for the caller

cdef int replace_all_uses(Sink sink, ValueNode* old, ValueNode* new) except -1
cdef int replace_op(Sink sink, OpNode* op, Stack* values) except -1
cdef int erase_op(Sink sink, OpNode* op) except -1
cdef int erase_together(Sink sink, Stack* nodes, Stack* arguments) except -1

# Copies are detached and not pinned. `copies` maps each value and block to its copy; what it
# holds beforehand is used in place of operands and successors from outside.
cdef OpNode* clone_op(OpNode* op, PointerMap* copies) noexcept
# The copied blocks are in the one region of a new op of the kind `holder`.
cdef OpNode* clone_region(RegionNode* region, OpInfo holder, PointerMap* copies) noexcept
