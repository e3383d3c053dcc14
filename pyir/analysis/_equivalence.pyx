"""Structural equivalence: what two ops define is paired by position, and all else is identical."""

from libc.stdint cimport uint32_t

from pyir._storage._containers cimport PointerMap, free_map, map_entry, map_get, new_map
from pyir._core cimport (
    BlockNode, OpNode, Place, edge_count, next_op_into, op_attributes, op_edges, op_operands,
    op_place, op_regions, op_results, op_traits, region_count,
)
from pyir._storage._handles cimport Operation, live_op, location_at
from pyir._storage._interned cimport hooks
from pyir._storage._opinfo cimport COMMUTATIVE
from pyir._storage._platform cimport PyGC_Disable, PyGC_Enable


# The two ops' views of the values and blocks that they mention. Each maps what its op defines to
# a tag that the counterpart shares, and which no address equals.
cdef struct Pairing:
    PointerMap first
    PointerMap second
    PointerMap* stand_ins


cdef inline void pair(Pairing* pairing, void* first, void* second) noexcept:
    map_entry(&pairing.first, first)[0] = <size_t>first | 1
    map_entry(&pairing.second, second)[0] = <size_t>first | 1


cdef inline size_t identity(Pairing* pairing, PointerMap* side, void* node) noexcept:
    if node == NULL:
        return 1
    cdef size_t address = map_get(pairing.stand_ins, node) or <size_t>node
    return map_get(side, <void*>address) or address


cdef bint same_place(Place first, Place second) noexcept:
    """One location can be packed in several ways."""
    if first.base == second.base or first.base == NULL or second.base == NULL:
        return first.base == second.base and first.line == second.line and (
            first.column == second.column
        )
    cdef bint collecting = PyGC_Disable()  # so that making the locations runs no Python
    cdef bint is_same = location_at(first) is location_at(second)
    if collecting:
        PyGC_Enable()
    return is_same


cdef inline bint same_shell(OpNode* first, OpNode* second, int flags) noexcept:
    cdef uint32_t index
    if (
        first.info != second.info
        or first.properties != second.properties
        or op_attributes(first) != op_attributes(second)
        or first.operand_count != second.operand_count
        or first.result_count != second.result_count
        or edge_count(first) != edge_count(second)
        or region_count(first) != region_count(second)
    ):
        return False
    for index in range(first.result_count):
        if op_results(first)[index].type != op_results(second)[index].type:
            return False
    return not flags & SAME_LOCATIONS or same_place(op_place(first), op_place(second))


cdef bint pair_blocks(Pairing* pairing, BlockNode* first, BlockNode* second, int flags) noexcept:
    cdef uint32_t index
    cdef OpNode* left = first.first
    cdef OpNode* right = second.first
    if first.argument_count != second.argument_count:
        return False
    pair(pairing, first, second)
    for index in range(first.argument_count):
        if first.arguments[index].value.type != second.arguments[index].value.type:
            return False
        if flags & SAME_LOCATIONS:
            if not same_place(first.arguments[index].place, second.arguments[index].place):
                return False
        pair(pairing, first.arguments[index], second.arguments[index])
    while left != NULL and right != NULL:
        left, right = left.next, right.next
    return left == NULL and right == NULL


cdef bint pair_definitions(Pairing* pairing, OpNode* first, OpNode* second, int flags) noexcept:
    """Pair up the results and blocks of two ops, unless their shapes differ."""
    cdef uint32_t index
    cdef BlockNode* left
    cdef BlockNode* right
    if not same_shell(first, second, flags):
        return False
    for index in range(first.result_count):
        pair(pairing, &op_results(first)[index], &op_results(second)[index])
    for index in range(region_count(first)):
        if op_regions(first)[index].block_count != op_regions(second)[index].block_count:
            return False
        left, right = op_regions(first)[index].first, op_regions(second)[index].first
        while left != NULL:
            if not pair_blocks(pairing, left, right, flags):
                return False
            left, right = left.next, right.next
    return True


cdef inline bint same_operand(
    Pairing* pairing, OpNode* first, uint32_t left, OpNode* second, uint32_t right
) noexcept:
    return (
        identity(pairing, &pairing.first, op_operands(first)[left].value)
        == identity(pairing, &pairing.second, op_operands(second)[right].value)
    )


cdef bint same_operands_in_any_order(Pairing* pairing, OpNode* first, OpNode* second) noexcept:
    if first.operand_count == 2:
        return same_operand(pairing, first, 0, second, 1) and same_operand(
            pairing, first, 1, second, 0
        )
    cdef PointerMap counts = new_map()
    cdef uint32_t index
    cdef size_t key
    cdef bint same = True
    for index in range(first.operand_count):
        key = identity(pairing, &pairing.first, op_operands(first)[index].value)
        map_entry(&counts, <void*>key)[0] += 1
    for index in range(second.operand_count):
        key = identity(pairing, &pairing.second, op_operands(second)[index].value)
        same = same and map_get(&counts, <void*>key) != 0
        map_entry(&counts, <void*>key)[0] -= 1
    free_map(&counts)
    return same


cdef bint same_uses(Pairing* pairing, OpNode* first, OpNode* second, int flags) noexcept:
    cdef uint32_t index
    for index in range(edge_count(first)):
        if (
            identity(pairing, &pairing.first, op_edges(first)[index].target)
            != identity(pairing, &pairing.second, op_edges(second)[index].target)
        ):
            return False
    for index in range(first.operand_count):
        if not same_operand(pairing, first, index, second, index):
            if flags & ANY_COMMUTATION and op_traits(first) & COMMUTATIVE:
                return same_operands_in_any_order(pairing, first, second)
            return False
    return True


cdef bint are_equivalent(OpNode* first, OpNode* second, PointerMap* stand_ins, int flags) noexcept:
    cdef Pairing pairing = Pairing(new_map(), new_map(), stand_ins)
    if not region_count(first) and not uses_itself(first) and not uses_itself(second):
        return same_shell(first, second, flags) and same_uses(&pairing, first, second, flags)
    # A use may come before its definition, so everything is paired before any use is compared.
    cdef OpNode* left = first
    cdef OpNode* right = second
    while left != NULL and pair_definitions(&pairing, left, right, flags):
        left, right = next_op_into(left, first), next_op_into(right, second)
    if left == NULL:
        left, right = first, second
        while left != NULL and same_uses(&pairing, left, right, flags):
            left, right = next_op_into(left, first), next_op_into(right, second)
    free_map(&pairing.first)
    free_map(&pairing.second)
    return left == NULL


cdef inline bint uses_itself(OpNode* op) noexcept:
    cdef uint32_t index
    for index in range(op.operand_count):
        if op_results(op) <= op_operands(op)[index].value < op_results(op) + op.result_count:
            return True
    return False


def is_equivalent(Operation first not None, Operation second not None, *, bint locations=False):
    """Whether two ops have the same structure, and use the same values and blocks from outside."""
    cdef PointerMap nothing = new_map()
    cdef int flags = SAME_LOCATIONS if locations else 0
    return are_equivalent(live_op(first), live_op(second), &nothing, flags)


hooks.equivalent = is_equivalent
