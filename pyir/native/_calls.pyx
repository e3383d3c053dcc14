"""Calls between Python and compiled code. Values travel in an array of 64-bit words.

An exception in a Python function that compiled code has called jumps back, over the compiled
frames, to the call that entered them.
"""

cimport cython
from cpython.buffer cimport (
    PyBUF_ANY_CONTIGUOUS, PyBUF_C_CONTIGUOUS, PyBUF_F_CONTIGUOUS, PyBUF_FORMAT, PyBUF_STRIDES,
    PyBUF_WRITABLE,
)
from cpython.float cimport PyFloat_AsDouble
from cpython.long cimport PyLong_AsLongLongAndOverflow, PyLong_AsUnsignedLongLongMask
from cpython.memoryview cimport PyMemoryView_GET_BUFFER
from cpython.number cimport PyNumber_Index
from libc.stdint cimport int64_t, uint64_t

from pyir._storage._containers cimport allocate_zeroed
from pyir._storage._platform cimport deallocate

import gc
import weakref

cdef extern from *:
    """
    #include <setjmp.h>
    #include <stdlib.h>

    #ifdef _WIN32
    #define PYIR_THREAD_LOCAL __declspec(thread)
    #define pyir_mark setjmp
    #define pyir_jump longjmp
    #else
    #define PYIR_THREAD_LOCAL _Thread_local
    #define pyir_mark _setjmp
    #define pyir_jump _longjmp
    #endif

    typedef struct { jmp_buf exit; void* held; } pyir_frame;
    static PYIR_THREAD_LOCAL pyir_frame* pyir_innermost;

    static int pyir_enter(void* entry, void* function, uint64_t* words, void* held) {
        pyir_frame frame;
        pyir_frame* volatile outer = pyir_innermost;
        frame.held = held;
        pyir_innermost = &frame;
        if (pyir_mark(frame.exit)) {
            pyir_innermost = outer;
            return 1;
        }
        ((void (*)(void*, uint64_t*))entry)(function, words);
        pyir_innermost = outer;
        return 0;
    }

    static int (*pyir_answer)(void*, uint64_t*, void*);

    static void pyir_call_back(void* callback, uint64_t* words) {
        pyir_frame* frame = pyir_innermost;
        if (!pyir_answer(callback, words, frame ? frame->held : NULL)) return;
        if (!frame) abort();
        pyir_jump(frame->exit, 1);
    }
    """
    int enter "pyir_enter"(void* entry, void* function, uint64_t* words, void* held) nogil
    void call_back "pyir_call_back"(void* callback, uint64_t* words)
    int (*answerer "pyir_answer")(void*, uint64_t*, void*) noexcept nogil

cdef enum Kind:
    OTHER
    INTEGER
    FLOAT

cdef enum:
    FEW_WORDS = 64
    HIGHEST_RANK = 64


cdef class Codec:
    """Turns the Python values of one type into `count` words and back.

    `held` is a list of what must stay alive during the call. Subclasses override both methods.
    """

    cdef Kind kind
    cdef int width
    cdef object is_signed  # as in IntegerType
    cdef public Py_ssize_t count
    cdef public object type

    def __init__(self, type, Py_ssize_t count):
        self.type, self.count = type, count

    @staticmethod
    def number(type, int width, is_signed, bint is_float):
        """For a float, which travels as a double, or an integer of up to 64 bits."""
        cdef Codec codec = Codec(type, 1)
        codec.kind, codec.width, codec.is_signed = FLOAT if is_float else INTEGER, width, is_signed
        return codec

    def encode(self, value, held):
        cdef uint64_t word
        self.put_number(value, &word)
        return [word]

    def decode(self, words, held):
        return self.get_number(PyLong_AsUnsignedLongLongMask(words[0]))

    cdef int put_number(self, value, uint64_t* word) except -1:
        if self.kind == FLOAT:
            (<double*>word)[0] = PyFloat_AsDouble(value)
            return 0
        cdef int overflow = 0
        value = PyNumber_Index(value)
        cdef int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow)
        cdef bint fits
        word[0] = PyLong_AsUnsignedLongLongMask(value)
        if overflow:
            fits = self.width == 64 and self.is_signed is not True and not value >> 64
        elif number < 0:
            fits = self.is_signed is not False and number >> (self.width - 1) == -1
        else:
            fits = number >> (self.width - 1) <= (self.is_signed is not True)
        if not fits:
            raise ValueError(f"the integer is out of range for {self.type}")
        return 0

    cdef object get_number(self, uint64_t word):
        if self.kind == FLOAT:
            return (<double*>&word)[0]
        cdef int unused = 64 - self.width
        if self.is_signed is False:
            return word << unused >> unused
        if self.width == 1 and self.is_signed is None:
            return <bint>(word & 1)
        return <int64_t>(word << unused) >> unused


cdef int put_all(tuple codecs, tuple values, uint64_t* words, list held, blame) except -1:
    cdef Codec codec
    cdef Py_ssize_t position, at
    if len(values) != len(codecs):
        raise blame(f"expected {len(codecs)}, but got {len(values)}", None)
    for position in range(len(codecs)):
        codec = <Codec?>codecs[position]
        try:
            if codec.kind != OTHER:
                codec.put_number(values[position], words)
            else:
                encoded = codec.encode(values[position], held)
                for at in range(codec.count):
                    words[at] = PyLong_AsUnsignedLongLongMask(encoded[at])
        except (TypeError, ValueError, OverflowError, BufferError) as error:
            raise blame(str(error), position) from None
        words += codec.count
    return 0


cdef list get_all(tuple codecs, uint64_t* words, held):
    cdef list values = []
    cdef Codec codec
    cdef Py_ssize_t at
    for codec in codecs:
        if codec.kind != OTHER:
            values.append(codec.get_number(words[0]))
        else:
            values.append(codec.decode([<int64_t>words[at] for at in range(codec.count)], held))
        words += codec.count
    return values


@cython.final
cdef class Function:
    """Compiled code that Python can call. `blame(reason, position)` makes an argument's error."""

    cdef size_t entry, address, count
    cdef tuple inputs, results
    cdef object owner, blame

    def __cinit__(
        self, size_t entry, size_t address, tuple inputs not None, tuple results not None, owner,
        blame,
    ):
        self.entry, self.address, self.inputs, self.results = entry, address, inputs, results
        self.owner, self.blame = owner, blame
        for codec in inputs + results:
            self.count += (<Codec?>codec).count

    def run(self, tuple arguments not None):
        cdef uint64_t[FEW_WORDS] few
        cdef uint64_t* words = few
        cdef list held = [self.owner]
        cdef int failed
        if self.count > FEW_WORDS:
            words = <uint64_t*>allocate_zeroed(self.count, sizeof(uint64_t))
        try:
            put_all(self.inputs, arguments, words, held, self.blame)
            with nogil:
                failed = enter(<void*>self.entry, <void*>self.address, words, <void*>held)
            if failed:
                raise held.pop()
            return tuple(get_all(self.results, words, held))
        finally:
            if words != few:
                deallocate(words)


@cython.final
cdef class Loan:
    """Stands for `held` in decoding an external's arguments. Views of what is lent refer to it."""

    cdef readonly list held
    cdef object __weakref__

    def __cinit__(self, list held not None):
        self.held = held


@cython.final
cdef class Callback:
    """A Python function that compiled code can call, by passing its `id` to `callback_address`."""

    cdef object function, blame
    cdef tuple inputs, results
    cdef bint borrows

    def __cinit__(self, function, tuple inputs not None, tuple results not None, blame):
        self.function, self.inputs, self.results, self.blame = function, inputs, results, blame
        for codec in inputs:
            self.borrows |= (<Codec?>codec).kind == OTHER

    cdef int run(self, uint64_t* words, list held) except -1:
        if not self.borrows:
            return self.call(words, held, None)
        cdef Py_ssize_t count = len(held)
        loan = Loan(held)
        self.call(words, held, loan)
        remaining, loan = weakref.ref(loan), None
        # A buffer that it has returned may well be a view of what it was lent.
        if remaining() is not None and len(held) == count:
            gc.collect()
            if remaining() is not None:
                raise self.blame("it has kept a view of memory that was only lent; copy it", None)
        return 0

    cdef int call(self, uint64_t* words, list held, Loan loan) except -1:
        returned = self.function(*get_all(self.inputs, words, loan))
        if len(self.results) > 1 and hasattr(returned, "__iter__"):
            return put_all(self.results, tuple(returned), words, held, self.blame)
        return put_all(self.results, (returned,) if self.results else (), words, held, self.blame)


cdef int answer(void* callback, uint64_t* words, void* held) noexcept with gil:
    cdef list kept = [] if held == NULL else <list>held
    try:
        return (<Callback>callback).run(words, kept)
    except BaseException as error:
        kept.append(error)
        return 1


answerer = <int (*)(void*, uint64_t*, void*) noexcept nogil>answer


def callback_address():
    return <size_t><void*>call_back


def address_of(view):
    """Where the first element of a memoryview is."""
    if type(view) is not memoryview:
        raise TypeError("expected a memoryview")
    return <size_t>PyMemoryView_GET_BUFFER(view).buf


@cython.final
cdef class Memory:
    """Elements that compiled code has handed out, as a buffer that keeps `owner` alive."""

    cdef Py_buffer layout
    cdef Py_ssize_t[HIGHEST_RANK] shape, strides
    cdef bytes format
    cdef object owner

    def __cinit__(
        self, size_t address, bytes format not None, Py_ssize_t size, list shape not None,
        list strides not None, bint is_read_only, owner,
    ):
        cdef Py_ssize_t at, rank = len(shape), length = size
        if rank > HIGHEST_RANK:
            raise ValueError("a buffer has 64 dimensions at most")
        for at in range(rank):
            self.shape[at], self.strides[at] = shape[at], strides[at] * size
            length *= self.shape[at]
        self.format, self.owner = format, owner
        self.layout.buf, self.layout.len, self.layout.itemsize = <void*>address, length, size
        self.layout.ndim, self.layout.readonly, self.layout.format = rank, is_read_only, format
        self.layout.shape, self.layout.strides = self.shape, self.strides

    def __getbuffer__(self, Py_buffer* view, int flags):
        cdef int orders = (PyBUF_C_CONTIGUOUS | PyBUF_F_CONTIGUOUS | PyBUF_ANY_CONTIGUOUS)
        if flags & PyBUF_WRITABLE and self.layout.readonly:
            raise BufferError("the memory is read-only")
        if flags & PyBUF_STRIDES != PyBUF_STRIDES or flags & orders != PyBUF_STRIDES:
            raise BufferError("take a memoryview of it first")
        view.buf, view.len, view.itemsize = self.layout.buf, self.layout.len, self.layout.itemsize
        view.ndim, view.readonly = self.layout.ndim, self.layout.readonly
        view.format = self.layout.format if flags & PyBUF_FORMAT else NULL
        view.shape, view.strides, view.suboffsets = self.shape, self.strides, NULL
        view.obj = self
