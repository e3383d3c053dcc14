# Growable C containers for kernels. All inline, so there is no module to import.
#
# They run no Python and never fail: a kernel that is halfway through relinking nodes could not
# unwind. When memory runs out they draw on a reserve, and the next edit raises MemoryError.

from libc.stdint cimport uint32_t, uint64_t

from pyir._storage._interrupts cimport spend_reserve
from pyir._storage._platform cimport deallocate, try_allocate_zeroed, try_reallocate


cdef inline void* reallocate(void* memory, size_t size) noexcept:
    cdef void* moved = try_reallocate(memory, size)
    while moved == NULL:
        spend_reserve()
        moved = try_reallocate(memory, size)
    return moved


cdef inline void* allocate_zeroed(size_t count, size_t size) noexcept:
    cdef void* memory = try_allocate_zeroed(count, size)
    while memory == NULL:
        spend_reserve()
        memory = try_allocate_zeroed(count, size)
    return memory


cdef inline uint64_t mix(uint64_t state, uint64_t word) noexcept:
    """Fold one word into a running hash."""
    state = (state ^ word) * 0x9E3779B97F4A7C15ULL
    return state ^ (state >> 32)


# A stack of pointers, or of integers cast to pointers. All zeroes is the empty stack.
cdef struct Stack:
    void** items
    size_t size
    size_t capacity


cdef inline Stack new_stack() noexcept:
    return Stack(NULL, 0, 0)


cdef inline void push(Stack* stack, void* item) noexcept:
    if stack.size == stack.capacity:
        stack.capacity = stack.capacity * 2 + 16
        stack.items = <void**>reallocate(stack.items, stack.capacity * sizeof(void*))
    stack.items[stack.size] = item
    stack.size += 1


cdef inline void* pop(Stack* stack) noexcept:
    stack.size -= 1
    return stack.items[stack.size]


cdef inline void free_stack(Stack* stack) noexcept:
    deallocate(stack.items)
    stack[0] = new_stack()


# An open-addressing map from non-null pointers to words. All zeroes is the empty map.
# Never let output depend on the order of its slots.
cdef struct MapSlot:
    void* key
    size_t value


cdef struct PointerMap:
    MapSlot* slots
    size_t size
    size_t capacity


cdef inline PointerMap new_map() noexcept:
    return PointerMap(NULL, 0, 0)


cdef inline MapSlot* map_probe(PointerMap* table, void* key) noexcept:
    cdef size_t mask = table.capacity - 1
    cdef size_t position = mix(0, <size_t>key) & mask
    while table.slots[position].key != NULL and table.slots[position].key != key:
        position = (position + 1) & mask
    return &table.slots[position]


cdef inline size_t map_get(PointerMap* table, void* key) noexcept:
    """The value stored for `key`, or 0."""
    return map_probe(table, key).value if table.capacity else 0


cdef inline void map_grow(PointerMap* table) noexcept:
    cdef PointerMap old = table[0]
    cdef size_t position
    table.capacity = old.capacity * 2 if old.capacity else 16
    table.slots = <MapSlot*>allocate_zeroed(table.capacity, sizeof(MapSlot))
    for position in range(old.capacity):
        if old.slots[position].key != NULL:
            map_probe(table, old.slots[position].key)[0] = old.slots[position]
    deallocate(old.slots)


cdef inline size_t* map_entry(PointerMap* table, void* key) noexcept:
    """Where the value for `key` lives, until the next insertion. A new key starts at 0."""
    if table.size * 2 >= table.capacity:
        map_grow(table)
    cdef MapSlot* slot = map_probe(table, key)
    if slot.key == NULL:
        slot.key = key
        table.size += 1
    return &slot.value


cdef inline size_t map_remove(PointerMap* table, void* key) noexcept:
    """Remove `key` and return its value, or 0."""
    if table.size == 0:
        return 0
    cdef MapSlot* slot = map_probe(table, key)
    if slot.key == NULL:
        return 0
    cdef size_t value = slot.value, mask = table.capacity - 1, home
    cdef size_t hole = slot - table.slots
    cdef size_t position = (hole + 1) & mask
    # Shift later entries back, so that no probe stops early at the hole.
    while table.slots[position].key != NULL:
        home = mix(0, <size_t>table.slots[position].key) & mask
        if ((position - home) & mask) >= ((position - hole) & mask):
            table.slots[hole] = table.slots[position]
            hole = position
        position = (position + 1) & mask
    table.slots[hole] = MapSlot(NULL, 0)
    table.size -= 1
    return value


cdef inline void free_map(PointerMap* table) noexcept:
    deallocate(table.slots)
    table[0] = new_map()


cdef inline uint32_t* new_counters(size_t count) noexcept:
    """A zeroed dense side table. Release it with `deallocate`."""
    return <uint32_t*>allocate_zeroed(count + 1, sizeof(uint32_t))
