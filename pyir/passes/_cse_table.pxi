# Part of _cse.pyx: the scoped table of ops.
#
# Entries leave in the opposite order to that in which they came, so removing one from the
# open-addressed slots is only a matter of emptying its slot.

cdef struct Entry:
    OpNode* op
    uint64_t hash
    size_t stamp  # ops match only if they have the same one
    size_t slot


cdef struct Table:
    Entry* entries
    uint32_t* slots  # 1 + the index of an entry, or 0
    size_t size
    size_t capacity  # of `entries`; there are SLOTS_PER_ENTRY times as many slots


cdef enum:
    SLOTS_PER_ENTRY = 4


cdef void grow_table(Table* table) noexcept:
    table.capacity = 4 * table.capacity or 64
    table.entries = <Entry*>reallocate(table.entries, table.capacity * sizeof(Entry))
    deallocate(table.slots)
    table.slots = new_counters(SLOTS_PER_ENTRY * table.capacity)
    cdef size_t index, slot, mask = SLOTS_PER_ENTRY * table.capacity - 1
    for index in range(table.size):
        slot = table.entries[index].hash & mask
        while table.slots[slot]:
            slot = (slot + 1) & mask
        table.slots[slot], table.entries[index].slot = index + 1, slot


cdef inline OpNode* find_or_add(
    Table* table, OpNode* op, uint64_t hash, size_t stamp, PointerMap* originals
) noexcept:
    """The op in the table that equals `op`. If there is none, `op` joins it and this is NULL."""
    if table.size == table.capacity:
        grow_table(table)
    cdef size_t mask = SLOTS_PER_ENTRY * table.capacity - 1, slot = hash & mask
    cdef Entry* entry
    while table.slots[slot]:
        entry = &table.entries[table.slots[slot] - 1]
        if entry.hash == hash and entry.stamp == stamp:
            if are_equivalent(entry.op, op, originals, ANY_COMMUTATION):
                return entry.op
        slot = (slot + 1) & mask
    table.entries[table.size] = Entry(op, hash, stamp, slot)
    table.size += 1
    table.slots[slot] = table.size
    return NULL


cdef inline void shrink_table(Table* table, size_t size) noexcept:
    while table.size > size:
        table.size -= 1
        table.slots[table.entries[table.size].slot] = 0
