"""The Python objects that stand for ops, values, blocks and regions.

A node has at most one handle, found through a slot number that the node stores. The handle pins
the node, and so keeps all its ancestors alive; the slot holds no reference to the handle.
"""

cimport cython
from cpython.contextvars cimport get_value
from cpython.list cimport PyList_Append, PyList_Reverse
from cpython.object cimport PyObject, PyTypeObject
from libc.stdint cimport UINT16_MAX, UINT32_MAX, uint16_t, uint32_t

from pyir._storage._containers cimport (
    PointerMap, Stack, allocate_zeroed, free_map, free_stack, map_entry, map_get, map_remove,
    new_counters, new_map, new_stack, pop, push,
)
from pyir._core cimport (
    DEAD, IS_ARGUMENT, NAMED, SHORT_LIST, ArgumentNode, BlockNode, EdgeNode, OpNode, Place,
    RegionNode, Use, ValueNode, block_at, block_parent, count_incoming, count_ops_in, count_uses,
    defining_op, edge_count, find_symbol, get_name, insert_argument, is_before, is_graph_region,
    is_inside, keep_place, last_edge, last_use, lay_out_edges, link_block, link_op, new_block,
    new_op, next_op_into, op_at, op_attributes, op_edges, op_operands, op_place, op_regions,
    op_results, op_traits, parent_op, pin_block, pin_op, pin_value, position_of_block,
    position_of_op, region_count, set_attributes, set_forwarded, set_name, set_op_place,
    set_properties, set_target, set_type, set_use, settle, successor_count, tag_block, unlink_block,
    unpin_block, unpin_op, unpin_value, value_block, watch_next_change,
)
from pyir._storage._edits cimport (
    OP_MODIFIED, Sink, add_argument, change_dictionaries, change_edge, change_operand,
    change_operands, change_place, change_successor, change_type, check_editable, clone_op,
    clone_region, detach_op, erase_op, erase_together, finish, insert_block, insert_op,
    replace_all_uses, report, sink_for, split_block,
)
from pyir._storage._interned cimport (
    Attribute, DictionaryAttr, Location, Type, as_attribute, as_dictionary, hooks, intern,
)
from pyir._storage._opinfo cimport (
    CONSTANT_LIKE, REGISTERED, SYMBOL_TABLE, TERMINATOR, OpInfo, op_info,
)
from pyir._storage._platform cimport (
    PyGC_Disable, PyGC_Enable, deallocate, reference_count, set_variable,
)
from pyir._storage._block_pins cimport OWN_PIN
from pyir._storage._interrupts cimport check_memory, thread_holds

from collections.abc import Mapping, Sequence
from contextvars import ContextVar

from pyir._storage._filling import filling_on_use
from pyir.errors import ErasedError, IRError

cdef extern from "Python.h":
    """
    static PyObject* pyir_new_handle(PyTypeObject* base, PyObject* cls, PyObject* arguments) {
        int collecting = PyGC_Disable();
        PyObject* handle = base->tp_new((PyTypeObject*)cls, arguments, NULL);
        if (collecting) PyGC_Enable();
        return handle;
    }
    """
    object new_handle "pyir_new_handle"(PyTypeObject* base, object cls, object arguments)

cdef Stack slots = new_stack()
cdef Stack free_slots = new_stack()
push(&slots, NULL)  # slot 0 means "no handle"


cdef inline uint32_t claim_slot(object handle) noexcept:
    cdef size_t slot = slots.size
    if free_slots.size:
        slot = <size_t>pop(&free_slots)
        slots.items[slot] = <void*>handle
    else:
        push(&slots, <void*>handle)
    return slot


cdef inline void return_slot(uint32_t* slot) noexcept:
    push(&free_slots, <void*><size_t>slot[0])
    slot[0] = 0


cdef void bind_handle(Operation handle, OpNode* node) noexcept:
    handle.node = node
    pin_op(node)
    if node.handle:
        slots.items[node.handle] = <void*>handle
    else:
        node.handle = claim_slot(handle)


cdef Operation op_handle(OpNode* node):
    if node == NULL:
        return None
    # A count of zero marks a handle whose deallocation CPython has put off.
    if node.handle and reference_count(<PyObject*>slots.items[node.handle]) > 0:
        return <Operation>slots.items[node.handle]
    cls = (<OpInfo>node.info).op_class
    cdef Operation handle
    if cls is None:
        handle = Operation.__new__(Operation)
    else:
        handle = <Operation>new_handle(<PyTypeObject*>Operation, cls, ())
    bind_handle(handle, node)
    return handle


cdef Value value_handle(ValueNode* node):
    if node == NULL:
        return None
    if node.handle:
        return <Value>slots.items[node.handle]
    cdef Value handle
    if node.flags & IS_ARGUMENT:
        handle = BlockArgument.__new__(BlockArgument)
    else:
        handle = OpResult.__new__(OpResult)
    handle.node, node.handle = node, claim_slot(handle)
    pin_value(node)
    return handle


cdef inline void bind_block(Block handle, BlockNode* node) noexcept:
    handle.node, node.handle = node, claim_slot(handle)
    pin_block(node)


cdef Block block_handle(BlockNode* node):
    if node == NULL:
        return None
    if node.handle:
        return <Block>slots.items[node.handle]
    cdef Block handle = Block.__new__(Block)
    bind_block(handle, node)
    return handle


cdef Region region_handle(RegionNode* node):
    if node == NULL:
        return None
    if node.handle:
        return <Region>slots.items[node.handle]
    cdef Region handle = Region.__new__(Region)
    handle.node, node.handle = node, claim_slot(handle)
    pin_op(node.owner)
    return handle


cdef Edge edge_handle(OpNode* node, uint32_t position):
    cdef Edge edge = Edge.__new__(Edge)
    edge.op, edge.position = op_handle(node), position
    return edge


cdef OpNode* live_op(Operation op) except NULL:
    catch_up()
    if op is None:
        raise TypeError("expected an op, not None")
    if op.node == NULL:
        raise ErasedError("this op has not been built")
    if op.node.flags & DEAD:
        raise ErasedError(f"this '{(<OpInfo>op.node.info).name}' has been erased")
    return op.node


cdef ValueNode* live_value(Value value) except NULL:
    catch_up()
    if value is None:
        raise TypeError("expected a value, not None")
    if value.successor is not None:
        value = final_successor(value)
    if value.node == NULL or value.node.flags & DEAD:
        raise ErasedError("this value's definition has been erased")
    return value.node


cdef BlockNode* live_block(Block block) except NULL:
    catch_up()
    if block is None:
        raise TypeError("expected a block, not None")
    if block.node == NULL or block.node.flags & DEAD:
        raise ErasedError("this block has been erased")
    return block.node


cdef RegionNode* live_region(Region region) except NULL:
    catch_up()
    if region is None:
        raise TypeError("expected a region, not None")
    if region.node == NULL or region.node.owner.flags & DEAD:
        raise ErasedError("this region's op has been erased")
    return region.node


cdef Value read_operand(OpNode* op, uint32_t position):
    if op_operands(op)[position].value == NULL:
        raise ErasedError(
            f"the definition of operand {position} of '{(<OpInfo>op.info).name}' is gone"
        )
    return value_handle(op_operands(op)[position].value)


cdef Block read_successor(OpNode* op, uint32_t position):
    if op_edges(op)[position].target == NULL:
        raise ErasedError(f"successor {position} of '{(<OpInfo>op.info).name}' is gone")
    return block_handle(op_edges(op)[position].target)


cdef Place place_of(Location location) noexcept:
    if location is None or location is hooks.unknown_location:
        return Place(NULL, 0, 0)
    cdef tuple parameters = location._parameters
    cdef Place place
    if type(location) is hooks.file_location:
        if 0 <= parameters[1] <= UINT32_MAX and 0 <= parameters[2] <= UINT16_MAX:
            name = parameters[0]
            return Place(<PyObject*>name, <uint32_t>parameters[1], <uint16_t>parameters[2])
    elif type(location) is hooks.fused_location and len(parameters) == 2:
        if type(parameters[1]) is hooks.file_location:
            place = place_of(<Location>parameters[1])
            if place.line or place.column:
                return place_in_scope(parameters[0], place)
    return Place(<PyObject*>location, 0, 0)


cdef Place latest_scope = Place(NULL, 0, 0)  # owned, so that `place_of` can lend it


cdef Place place_in_scope(object metadata, Place place) noexcept:
    cdef bint collecting = PyGC_Disable()
    scope = fused_at(metadata, <object>place.base, 0, 0)
    if collecting:
        PyGC_Enable()
    place.base = <PyObject*>scope
    keep_place(&latest_scope, place)
    return place


cdef Location fused_at(object metadata, object filename, uint32_t line, uint16_t column):
    position = intern(hooks.file_location, (filename, line, column))
    return <Location>intern(hooks.fused_location, (metadata, position))


cdef Location location_at(Place place):
    if place.base == NULL:
        return hooks.unknown_location
    base = <object>place.base
    if type(base) is str:
        return <Location>intern(hooks.file_location, (base, place.line, place.column))
    if not place.line and not place.column:
        return <Location>base
    return at_position(<Location>base, place.line, place.column)


cdef Location at_position(Location start, uint32_t line, uint32_t column):
    """Besides a fused location, a call site may leave its callee's position to the node.

    Only the inliner packs those, so that the ops of one copy share one, and it bounds their depth.
    """
    cdef tuple parameters = start._parameters
    if type(start) is hooks.file_location:
        parameters = parameters[0], line, column
    elif type(start) is hooks.fused_location:
        parameters = parameters[0], at_position(<Location>parameters[1], line, column)
    else:
        parameters = at_position(<Location>parameters[0], line, column), parameters[1]
    return <Location>intern(type(start), parameters)


cdef tuple type_tuple(object types):
    cdef tuple checked = tuple(types)
    for item in checked:
        if not isinstance(item, Type):
            raise TypeError(f"expected a type, not {item!r}")
    return checked


cdef str type_list(object values):
    return ", ".join([str(value.type) for value in values])


include "_handles_value.pxi"
include "_handles_operation.pxi"
include "_handles_block.pxi"
include "_handles_views.pxi"
include "_handles_insertion.pxi"
include "_handles_lists.pxi"
include "_handles_postponed.pxi"
