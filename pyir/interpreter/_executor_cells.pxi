# Part of _executor.pyx: values while a program runs.

# What a cell holds: nothing, the bits of an integer of 1 to 64 bits or of a float, or an object.
cpdef enum Kind:
    OBJECT = 0
    F32 = 65
    F64 = 66


cdef struct Cell:
    uint64_t bits    # zero-extended
    PyObject* held   # NULL, a Kind, or an owned object


cdef union Word:
    uint64_t bits
    uint32_t low
    double wide
    float narrow


cdef object nan_of_bits = None  # (bits, is f32) -> a float that keeps its payload


def install_nan_maker(function):
    global nan_of_bits
    nan_of_bits = function


cdef inline bint holds_object(Cell* cell) noexcept:
    return <size_t>cell.held > F64


cdef inline bint holds_integer(Cell* cell) noexcept:
    return <size_t>cell.held - 1 < 64


cdef inline void assign(Cell* target, Cell value) noexcept:
    cdef Cell old = target[0]
    if holds_object(&value):
        Py_XINCREF(value.held)
    target[0] = value
    if holds_object(&old):
        Py_XDECREF(old.held)


cdef void release_cells(Cell* cells, size_t count) noexcept:
    cdef size_t at
    for at in range(count):
        if holds_object(&cells[at]):
            Py_XDECREF(cells[at].held)
    deallocate(cells)


cdef inline int64_t signed_value(Cell* cell) noexcept:
    cdef int spare = 64 - <size_t>cell.held
    return <int64_t>(cell.bits << spare) >> spare


cdef object boxed(Cell* cell):
    cdef Word word
    cdef size_t kind = <size_t>cell.held
    if kind > F64:
        return <object>cell.held
    if kind == OBJECT:
        raise InterpreterError("it uses a value that has not been computed")
    if kind == 1:
        return cell.bits != 0
    if kind <= 64:
        return signed_value(cell)
    if kind == F32:
        word.low = <uint32_t>cell.bits
        word.wide = word.narrow
    else:
        word.bits = cell.bits
    return word.wide if word.wide == word.wide else nan_of_bits(cell.bits, kind == F32)


cdef Cell unboxed(object value, size_t kind) noexcept:
    """The bits of a value, if boxing them gives it back. Otherwise the object, borrowed."""
    cdef Cell cell = Cell(0, <PyObject*>kind)
    cdef Word word
    cdef int overflow = 0
    cdef int64_t number
    cdef double exact
    if kind == 1 and type(value) is bool:
        cell.bits = value is True
        return cell
    if 1 < kind <= 64 and type(value) is int:
        number = PyLong_AsLongLongAndOverflow(<PyObject*>value, &overflow)
        cell.bits = <uint64_t>number & ~<uint64_t>0 >> (64 - kind)
        if not overflow and signed_value(&cell) == number:
            return cell
    elif kind > 64 and type(value) is float:
        word.wide = exact = PyFloat_AS_DOUBLE(value)
        cell.bits = word.bits
        if kind == F32:
            word.narrow = <float>exact
            cell.bits = word.low
        if exact == (word.narrow if kind == F32 else exact):
            return cell
    return Cell(0, <PyObject*>value)


@cython.final
@cython.no_gc
cdef class Slots:
    """Where some SSA values live in a frame, each with the Kind of its type."""

    cdef uint32_t count
    cdef uint32_t* at
    cdef uint32_t* kinds

    def __cinit__(self, list places not None):
        self.at = new_counters(2 * len(places))
        self.kinds = self.at + len(places)
        for place in places:
            self.at[self.count], self.kinds[self.count] = place
            self.count += 1

    def __dealloc__(self):
        deallocate(self.at)


@cython.final
@cython.internal
@cython.no_gc
cdef class Frame:
    cdef Cell* cells
    cdef uint32_t size

    def __dealloc__(self):
        release_cells(self.cells, self.size)

    cdef int reserve(self, uint32_t size) except -1:
        if size <= self.size:
            return 0
        cdef Cell* cells = <Cell*>try_reallocate(self.cells, size * sizeof(Cell))
        if cells == NULL:
            raise MemoryError
        memset(cells + self.size, 0, (size - self.size) * sizeof(Cell))
        self.cells, self.size = cells, size
        return 0

    cdef tuple values(self, Slots slots):
        cdef uint32_t index
        return tuple([boxed(&self.cells[slots.at[index]]) for index in range(slots.count)])
