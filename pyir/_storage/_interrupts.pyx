"""Holding back what would cut a rewrite short. See `_interrupts.pxd`."""

cimport cython
from cpython.contextvars cimport PyContext_CopyCurrent
from cpython.exc cimport PyErr_CheckSignals, PyErr_NoMemory
from cpython.object cimport PyObject
from libc.stdlib cimport free, malloc
from libc.time cimport time, time_t

from pyir._storage._platform cimport (
    PyGC_Disable, PyGC_Enable, reset_variable, return_addresses, set_variable, take_addresses,
)

import _signal

cdef extern from "Python.h":
    PyObject* PyThreadState_GetDict()
    int Py_AddPendingCall(int (*function)(void*) except -1, void* argument)
    void Py_FatalError(const char* message)

cdef enum:
    PATIENCE = 5              # seconds
    SMALLEST_CHUNK = 1 << 16
    CHUNK_COUNT = 24
    LEAST_CHUNKS = 7          # 8 MB in all
    LARGE_REQUEST = 1 << 18

# Besides Ctrl-C, the signals whose handlers commonly raise: time limits and requests to stop.
cdef tuple SIGNALS = tuple([
    getattr(_signal, name)
    for name in "SIGINT SIGTERM SIGHUP SIGALRM SIGVTALRM SIGPROF SIGUSR1 SIGUSR2".split()
    if hasattr(_signal, name)
])
cdef object get_handler = _signal.getsignal, set_handler = _signal.signal

cdef size_t held_count = 0  # in all threads
cdef time_t deadline = 0    # when a held time limit is let through anyway, or 0
cdef bint is_watching = False


@cython.final
cdef class Holds:
    pass


cdef Holds thread_holds():
    cdef PyObject* local = PyThreadState_GetDict()
    if local == NULL:
        raise MemoryError
    holds = (<dict>local).get(Holds)
    if holds is None:
        holds = (<dict>local).setdefault(Holds, Holds())
    return <Holds>holds


cdef void keep(Holds holds, object error, object culprit) noexcept:
    global held_count
    if holds.error is None:
        held_count += 1
        holds.error, holds.culprit = error, culprit


cdef bint hold(object error, object culprit) except -1:
    cdef Holds holds = thread_holds()
    if holds.depth:
        keep(holds, error, culprit)
    return holds.depth != 0


cdef bint is_held_for(object culprit) noexcept:
    return held_count and thread_holds().culprit is culprit


cdef object take(Holds holds):
    global held_count, deadline
    error = holds.error
    if error is not None:
        held_count -= 1
        if holds.catchers:
            deadline = 0
        holds.error = holds.culprit = None
    return error


cdef int let_through(Holds holds) except -1:
    if holds.error is not None:
        raise take(holds)
    return 0


cpdef int checkpoint() except -1:
    """Raise the interrupt or the listener's exception that is being held, if there is one."""
    PyErr_CheckSignals()
    cdef Holds holds
    if held_count or chunks_spent:
        holds = thread_holds()
        if not holds.atomic_depth:
            let_through(holds)
            if not refill_reserve():
                PyErr_NoMemory()
    return 0


cdef int watch_deadline(void* unused) except -1:
    """A time limit has nobody to repeat it, so this does, between bytecodes."""
    global is_watching
    is_watching = False
    if deadline and time(NULL) > deadline:
        return let_through(thread_holds())
    is_watching = deadline and Py_AddPendingCall(watch_deadline, NULL) == 0
    return 0


@cython.final
@cython.internal
cdef class Catcher:
    """Stands in for a signal's handler. The handler runs at once, and what it raises is held."""

    cdef object handler

    def __call__(self, number, frame):
        global deadline
        cdef Holds holds = thread_holds()
        try:
            return self.handler(number, frame)
        except BaseException as error:
            is_second = holds.error is not None and holds.culprit is None
            take(holds)
            if is_second or not holds.depth:
                raise
            keep(holds, error, None)
        if number != _signal.SIGINT:
            deadline = time(NULL) + PATIENCE
            if not is_watching:
                watch_deadline(NULL)


cdef int catch_signals(Holds holds) except -1:
    cdef Catcher catcher
    for number in SIGNALS:
        handler = get_handler(number)
        if callable(handler) and type(handler) is not Catcher:
            catcher = Catcher.__new__(Catcher)
            catcher.handler = handler
            try:
                set_handler(number, catcher)
            except ValueError as error:
                if error.__traceback__.tb_next is None:
                    return 0  # only the main thread may set handlers, and only it runs them
                raise
            holds.catchers[number] = catcher
    return 0


cdef int release_signals(Holds holds) except -1:
    # Setting a handler runs those that are due. A catcher that stays holds nothing back.
    for number, catcher in tuple(holds.catchers.items()):
        for _ in range(3):
            try:
                if get_handler(number) is catcher:
                    set_handler(number, (<Catcher>catcher).handler)
                break
            except BaseException as error:
                keep(holds, error, None)
    return 0


@cython.final
cdef class Section:
    """While it is entered, interrupts wait for a checkpoint. An atomic one has none inside."""

    cdef Holds holds
    cdef bint is_atomic

    def __init__(self, bint is_atomic=False):
        if self.holds is None:
            self.is_atomic = is_atomic

    def __enter__(self):
        cdef Holds holds = thread_holds()
        if self.holds is not None:
            raise RuntimeError("this block has been entered already")
        self.holds = holds
        holds.depth += 1
        holds.atomic_depth += self.is_atomic
        if holds.depth == 1:
            try:
                holds.catchers = {}
                catch_signals(holds)
            except BaseException:
                self.leave()
                raise

    def __exit__(self, *exception):
        self.leave()

    cdef int leave(self) except -1:
        cdef Holds holds = self.holds
        if holds is None:
            return 0
        self.holds = None
        holds.atomic_depth -= self.is_atomic
        try:
            if holds.depth == 1 and holds.catchers:
                release_signals(holds)
        finally:
            holds.depth -= 1
        # An atomic block within a pass may be one step of a larger rewrite.
        if holds.depth == 0 or not (self.is_atomic or holds.atomic_depth):
            let_through(holds)
        return 0


def copy_context():
    """`contextvars.copy_context()`, safe from finalizers."""
    cdef bint collecting = PyGC_Disable()
    try:
        return PyContext_CopyCurrent()
    finally:
        if collecting:
            PyGC_Enable()


def set_context_variable(variable, value):
    """`variable.set(value)`, safe from finalizers."""
    return set_variable(variable, value)


def reset_context_variable(variable, token):
    """`variable.reset(token)`, safe from finalizers."""
    reset_variable(variable, token)


# The reserve: chunks of doubling size. They are never written, so they take up only addresses.

cdef void* chunks[CHUNK_COUNT]
cdef int chunks_wanted = LEAST_CHUNKS
cdef int chunks_spent = LEAST_CHUNKS


cdef bint refill_reserve() noexcept:
    global chunks_spent
    cdef int index
    chunks_spent = 0
    for index in range(chunks_wanted):
        if chunks[index] == NULL and not chunks_spent:
            chunks[index] = take_addresses(<size_t>SMALLEST_CHUNK << index)
        chunks_spent += chunks[index] == NULL
    return not chunks_spent


cdef void spend_reserve() noexcept:
    global chunks_spent
    cdef int index
    for index in range(chunks_wanted):
        if chunks[index] != NULL:
            return_addresses(chunks[index], <size_t>SMALLEST_CHUNK << index)
            chunks[index] = NULL
            chunks_spent += 1
            return
    Py_FatalError("pyir ran out of memory")


cdef void size_reserve(size_t bytes_in_nodes) noexcept:
    global chunks_wanted
    if <size_t>SMALLEST_CHUNK << chunks_wanted < bytes_in_nodes // 2:
        if chunks_wanted < CHUNK_COUNT and not chunks_spent:
            chunks_wanted += 1
            refill_reserve()


cdef int check_memory(size_t size) except -1:
    cdef void* trial
    if size > LARGE_REQUEST:
        trial = malloc(size)
        if trial == NULL:
            PyErr_NoMemory()
        free(trial)
    if chunks_spent and not refill_reserve():
        # A rewrite that has begun may end, unless it is eating up the reserve.
        if chunks[LEAST_CHUNKS - 2] == NULL or not thread_holds().depth:
            PyErr_NoMemory()
    return 0


refill_reserve()
