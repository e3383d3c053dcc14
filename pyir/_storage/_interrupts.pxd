# What may cut work short: signals, listeners' exceptions and the end of memory. A pass holds them
# back, and lets them through at checkpoints, so that it never stops in the middle of a rewrite.

cimport cython


# One for each thread.
@cython.final
cdef class Holds:
    cdef size_t depth         # how many sections are open
    cdef size_t atomic_depth  # while it is not 0, checkpoints let nothing through
    cdef object error         # what is being held, or None
    cdef object culprit       # the listener that raised it
    cdef dict catchers


cdef Holds thread_holds()

# Raises what has been held. Call it every few milliseconds, when the IR is valid and means what it
# did. It costs about as much as a hash lookup. It may run signal handlers, and so any Python: pin
# or freeze what you keep across it.
cpdef int checkpoint() except -1

cdef bint hold(object error, object culprit) except -1  # False if no section is open
cdef bint is_held_for(object culprit) noexcept

# An edit cannot unwind halfway, so when the system has no more memory it draws on a reserve.
# `check_memory` then raises MemoryError, as it does if `size` more bytes are not to be had: call
# it before an edit, and now and then while building. These three run no Python.
cdef int check_memory(size_t size) except -1
cdef void spend_reserve() noexcept  # ends the process if nothing is left
cdef void size_reserve(size_t bytes_in_nodes) noexcept
