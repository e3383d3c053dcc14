# Part of _executor.pyx: allocations, and strided views of them.

cdef enum:
    PAGE = 1024


@cython.trashcan(True)
cdef class Pages:
    """Cells that take room only near where something was written."""

    cdef PointerMap pages  # from the number of a page, plus one
    cdef Cell* recent
    cdef int64_t recent_number
    cdef readonly int64_t size
    cdef public object fill
    cdef public bint is_freed, is_constant

    def __dealloc__(self):
        self.release()

    cdef void release(self) noexcept:
        cdef PointerMap pages = self.pages
        cdef size_t slot, length = min(self.size, PAGE)
        self.pages, self.recent = new_map(), NULL
        for slot in range(pages.capacity):
            if pages.slots[slot].key != NULL:
                release_cells(<Cell*>pages.slots[slot].value, length)
        free_map(&pages)

    cdef inline Cell* find(self, int64_t address) noexcept:
        """NULL if its page has never been written. The address must be within the size."""
        if self.recent == NULL or self.recent_number != address // PAGE:
            self.recent_number = address // PAGE
            self.recent = <Cell*>map_get(&self.pages, <void*>(self.recent_number + 1))
        return NULL if self.recent == NULL else &self.recent[address % PAGE]

    cdef int write(self, int64_t address, Cell value) except -1:
        if self.find(address) == NULL:
            self.recent = <Cell*>try_allocate_zeroed(min(self.size, PAGE), sizeof(Cell))
            if self.recent == NULL:
                raise MemoryError
            map_entry(&self.pages, <void*>(self.recent_number + 1))[0] = <size_t>self.recent
        assign(self.find(address), value)
        return 0

    def reset(self, int64_t size):
        """Forget all that was written."""
        self.release()
        if self.pages.size == 0:  # a finalizer may have written again
            self.size = max(size, 0)

    def get(self, int64_t address):
        cdef Cell* cell = self.find(address) if 0 <= address < self.size else NULL
        return self.fill if cell == NULL or cell.held == NULL else boxed(cell)

    def put(self, int64_t address, value):
        if not 0 <= address < self.size:
            raise IndexError(address)
        self.write(address, Cell(0, <PyObject*>value))

    def page_ranges(self):
        """The addresses that may have been written, in no fixed order."""
        cdef list ranges = []
        cdef size_t slot = 0
        while slot < self.pages.capacity:
            if self.pages.slots[slot].key != NULL:
                start = (<int64_t>self.pages.slots[slot].key - 1) * PAGE
                ranges.append(range(start, min(start + PAGE, self.size)))
            slot += 1
        return ranges


cdef class View:
    cdef readonly Pages _allocation
    cdef tuple sizes, steps
    cdef int64_t start
    cdef int64_t* numbers  # each size, then its stride
    cdef uint32_t rank

    def __dealloc__(self):
        deallocate(self.numbers)

    @property
    def shape(self):
        """The size of each dimension."""
        return self.sizes

    @property
    def strides(self):
        """How many elements apart, in its memory, the neighbours along each dimension are."""
        return self.steps

    @property
    def offset(self):
        """Where in its memory the first element is."""
        return self.start

    def _aim(self, Pages allocation not None, tuple shape not None, tuple strides not None, offset):
        cdef size_t at, rank = len(shape)
        if self.numbers != NULL or len(strides) != len(shape):
            raise ValueError("a buffer is made once, with a stride for each size")
        self.numbers = <int64_t*>allocate_zeroed(2 * rank + 1, sizeof(int64_t))
        for at in range(rank):
            self.numbers[2 * at], self.numbers[2 * at + 1] = shape[at], strides[at]
        self.sizes, self.steps, self.start, self.rank = shape, strides, offset, rank
        self._allocation = allocation


cdef inline int64_t locate(Cell* cells, Slots place) noexcept:
    """The address that a view and its indices, in these slots, choose. -1 if anything is amiss."""
    cdef Cell* cell = &cells[place.at[0]]
    if not holds_object(cell) or not isinstance(<object>cell.held, View):
        return -1
    cdef View view = <View>cell.held
    cdef int64_t position, address = view.start
    cdef uint32_t axis
    if view._allocation is None or view._allocation.is_freed or view.rank != place.count - 1:
        return -1
    for axis in range(view.rank):
        cell = &cells[place.at[axis + 1]]
        position = signed_value(cell) if holds_integer(cell) else -1
        if not 0 <= position < view.numbers[2 * axis]:
            return -1
        address += position * view.numbers[2 * axis + 1]
    return address if 0 <= address < view._allocation.size else -1
