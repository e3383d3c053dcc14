cimport cython
from libc.stdint cimport uint32_t

from pyir._storage._interned cimport Interned


# `Interned.text_flags`: the value's weight, which is about the length of its text with nothing
# aliased, and what it or anything inside it needs. Zero until `traits_of` is asked.
cdef enum:
    WEIGHT = 0xFFFFFF
    HEAVY = 0x1000000         # long enough to be worth an alias if it is shared
    HAS_IDENTITY = 0x2000000  # a distinct id or a resource, which the whole text must agree on
    WANTS_ALIAS = 0x4000000   # MLIR, or the text that it was read from, gives it an alias
    IS_SPELLED = 0x8000000    # this very value is opaque text that mentions aliases
    HAS_ELEMENTS = 0x10000000  # dense or sparse ones, which a printer may leave out


@cython.final
@cython.no_gc
cdef class Use:
    cdef Interned value
    cdef list children
    cdef tuple spelling         # of opaque text, as it was when first visited
    cdef str name               # of the alias, with its sigil, or None
    cdef str hint               # the name that opaque text used
    cdef size_t count
    cdef size_t nested_count
    cdef size_t depth
    cdef size_t height
    cdef size_t next_child
    cdef int family
    cdef bint entered
    cdef bint needed_early
    cdef bint is_too_frequent   # to be written out for each op that uses it


@cython.final
cdef class AliasTable:
    cdef bint local_scope
    cdef uint32_t needs         # the flags that keep a value from being written out at once
    cdef int nesting            # of what is being written
    cdef dict uses
    cdef list pre_order
    cdef list post_order
    cdef dict distinct_ids
    cdef dict resources

    cdef int visit(self, Interned value, bint early) except -1
    cdef list assign_names(self)
    cdef str name_of(self, Interned value)


cdef uint32_t measure(Interned value) except 0
cdef void set_spelling(Interned value, tuple spelling) except *


cdef inline uint32_t traits_of(Interned value) except 0:
    return value.text_flags if value.text_flags & WEIGHT else measure(value)
