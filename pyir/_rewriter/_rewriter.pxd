cimport cython

from pyir._storage._edits cimport Event, Sink


# Passes events on to a Python listener, with the IR frozen.
@cython.final
cdef class ListenerSink(Sink):
    cdef readonly object listener
    cdef object error
    cdef unsigned long busy_thread

    cdef int deliver(self, Event event, void* node, void* detail) except -1


cdef class Rewriter:
    cdef Sink own_sink  # None if nobody listens
    cdef object listener_object

    # `own_sink` together with the ambient sink. Give it to the edits, and then to `finish`.
    cdef Sink sink(self)
