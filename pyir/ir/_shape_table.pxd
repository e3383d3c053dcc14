# A table from the shapes of ops to words, for work that is done once for all ops of a shape.
#
# An op's shape is its definition, properties, attributes, types and number of successors, and for
# each region whether it has no, one or several blocks, the types of the entry arguments, and the
# definition and operand types of the op that ends a single block. The table holds no references,
# so it is good only while the tree is frozen. Nothing here runs Python.

from libc.stdint cimport uint32_t, uint64_t

from pyir._core cimport (
    HAS_ATTRIBUTES, HAS_CONTROL, BlockNode, OpNode, RegionNode, Use, edge_count, op_attributes,
    op_operands, op_regions, op_results, region_count,
)
from pyir._storage._containers cimport (
    PointerMap, Stack, free_map, free_stack, map_entry, mix, push,
)
from pyir._storage._opinfo cimport OpInfo


# All zeroes is the empty table.
cdef struct ShapeTable:
    PointerMap starts  # from a hash to 1 + the index in `words` of a shape
    Stack words        # for each shape: its value, its length, and its description


cdef inline void describe_operands(Stack* words, OpNode* op) noexcept:
    cdef Use* operands = op_operands(op)
    cdef uint32_t index
    push(words, <void*>(<size_t>(<OpInfo>op.info).serial << 32 | op.operand_count))
    for index in range(op.operand_count):
        push(words, NULL if operands[index].value == NULL else operands[index].value.type)


cdef inline void describe_region(Stack* words, RegionNode* region) noexcept:
    cdef BlockNode* entry = region.first
    cdef uint32_t index
    push(words, <void*>(0 if entry == NULL else 2 * <size_t>entry.argument_count + 2
                        + (entry.next != NULL)))
    if entry == NULL:
        return
    for index in range(entry.argument_count):
        push(words, entry.arguments[index].value.type)
    if entry.next == NULL and entry.last != NULL:
        describe_operands(words, entry.last)
    else:
        push(words, NULL)


cdef inline size_t find_shape(ShapeTable* table, OpNode* op, void* context) noexcept:
    """The number of the op's shape, for `shape_value`. Shapes differ if their contexts do."""
    cdef Stack* words = &table.words
    cdef size_t start = words.size, index, length, known
    cdef uint64_t digest = 0
    push(words, NULL)
    push(words, NULL)
    push(words, context)
    push(words, op.properties)
    push(words, op_attributes(op) if op.flags & HAS_ATTRIBUTES else NULL)
    describe_operands(words, op)
    for index in range(op.result_count):
        push(words, op_results(op)[index].type)
    if op.flags & HAS_CONTROL:
        push(words, <void*>(<size_t>edge_count(op) * 2 + 1))  # odd, unlike a type
        for index in range(region_count(op)):
            describe_region(words, &op_regions(op)[index])
    length = words.size - start
    words.items[start + 1] = <void*>length
    for index in range(start + 2, words.size):
        digest = (digest << 7 | digest >> 57) + <size_t>words.items[index]
    cdef size_t* entry
    while True:
        digest = mix(digest, length) | 1
        entry = map_entry(&table.starts, <void*>digest)
        if entry[0] == 0:
            entry[0] = start + 1
            return start
        known, index = entry[0] - 1, 1
        while index < length and words.items[known + index] == words.items[start + index]:
            index += 1
        if index == length:
            words.size = start
            return known


cdef inline size_t* shape_value(ShapeTable* table, size_t shape) noexcept:
    """It starts as 0. The pointer is good until the next `find_shape`."""
    return <size_t*>&table.words.items[shape]


cdef inline void free_shapes(ShapeTable* table) noexcept:
    free_map(&table.starts)
    free_stack(&table.words)
