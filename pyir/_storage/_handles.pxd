# The Python objects that stand for nodes. A node has at most one, and it pins the node.
#
# Making a handle runs no Python and no garbage collection, and neither does dropping one whose
# tree something else holds. Making a list or tuple may, so make it before taking raw pointers.

cimport cython
from libc.stdint cimport uint32_t

from pyir._storage._containers cimport Stack
from pyir._core cimport BlockNode, OpNode, Place, RegionNode, ValueNode
from pyir._storage._edits cimport Sink
from pyir._storage._interned cimport Location


@cython.no_gc
cdef class Operation:
    cdef OpNode* node  # NULL until a constructor has built the op


@cython.no_gc
cdef class Value:
    cdef ValueNode* node
    cdef Value successor  # what this stands for since its own node was erased; see `redirect`


@cython.final
@cython.no_gc
cdef class OpResult(Value):
    pass


@cython.final
@cython.no_gc
cdef class BlockArgument(Value):
    pass


@cython.final
@cython.no_gc
cdef class Block:
    cdef BlockNode* node


@cython.final
@cython.no_gc
cdef class Region:
    cdef RegionNode* node


# Either one successor of `op`, or, while `op` is None, a target and operands for a constructor.
@cython.final
@cython.no_gc
cdef class Edge:
    cdef Operation op
    cdef uint32_t position
    cdef Block block
    cdef tuple values


@cython.final
@cython.no_gc
cdef class InsertionPoint:
    cdef Block block_handle   # None when `anchor` is set
    cdef Operation anchor     # new ops go before it, in whatever block it is in
    cdef Location location    # may be None
    cdef Sink sink            # hears of insertions, besides the ambient one; may be None
    cdef Operation origin     # if set, ops that get no other location take this op's


# Values from any iterable of values and one-result ops, held for as long as this lives.
@cython.final
@cython.no_gc
cdef class ValueList:
    cdef tuple handles
    cdef Stack stack

    cdef Stack* nodes(self) except NULL  # checks that none is erased; runs no Python


# NULL gives None.
cdef Operation op_handle(OpNode* node)
cdef Value value_handle(ValueNode* node)
cdef Block block_handle(BlockNode* node)
cdef Region region_handle(RegionNode* node)
cdef Edge edge_handle(OpNode* node, uint32_t position)
cdef void bind_handle(Operation handle, OpNode* node) noexcept

# These raise ErasedError, or TypeError for None.
cdef OpNode* live_op(Operation op) except NULL
cdef ValueNode* live_value(Value value) except NULL
cdef BlockNode* live_block(Block block) except NULL
cdef RegionNode* live_region(Region region) except NULL
cdef Value read_operand(OpNode* op, uint32_t position)
cdef Block read_successor(OpNode* op, uint32_t position)

cdef Value as_value(object value)  # a value, or the result of a one-result op; runs no Python
cdef Place place_of(Location location) noexcept  # of None too; good until the next call
cdef Place place_in_scope(object metadata, Place place) noexcept  # fuses a file position; the same
cdef Location location_at(Place place)           # allocates a tuple

# A ContextVar that holds (InsertionPoint or None, Location or None, the previous such tuple).
cdef object building

cdef InsertionPoint current_point()  # may be None
cdef int insert_new(Operation op, Location location) except -1
cdef Operation clone_with(Operation op, dict mapping)
