# Writes types, attributes and locations. The op printer derives from AttributePrinter.
#
# One pass is enough. A value that needs no alias is written at once, from its cached text.
# Any other leaves a hole, and `finish` names the aliases, fills the holes and adds the alias and
# resource sections. So the buffer may be appended to, but never shortened or rearranged, and
# `size` is not a column. The print methods may run Python.

from cpython.object cimport PyObject
from libc.string cimport memcpy, memset, strlen

from pyir._storage._containers cimport Stack
from pyir._storage._interned cimport Attribute, DictionaryAttr, Interned, Location, Type


cdef class Buffer:
    cdef PyObject* storage          # a str that no one else sees, so that ASCII needs no copy
    cdef char* data
    cdef size_t size
    cdef size_t capacity

    # Makes room for `count` more bytes. Raises MemoryError.
    cdef int grow(self, size_t count) except -1
    # The contents, decoded. Leaves the buffer empty.
    cdef str take(self)
    # As it is, in UTF-8.
    cdef int write_str(self, str text) except -1
    # In quotes, with MLIR's escapes.
    cdef int write_quoted(self, str text) except -1
    # Bare if it is an identifier, else quoted. After "@" this makes a symbol's name.
    cdef int write_name(self, str name) except -1
    cdef int write_integer(self, long long number) except -1


cdef class AttributePrinter(Buffer):
    # AttributePrinter(bint local_scope=False). In local scope, as for `str(op)` of a nested op,
    # only what would otherwise grow exponentially gets an alias.
    cdef bint local_scope
    # MLIR numbers aliases in the order of its visits, which printing a value also makes. That is
    # the order of the text, except that it visits an op's location before the op, and in generic
    # form the regions, then operand types, result types, and properties and attributes. To match,
    # set this while printing something too early, and call `visit` when its turn comes.
    cdef bint postpone_visits
    cdef bint expanding             # inside a value that needs no alias
    cdef Py_ssize_t most_elements   # that a constant may have to be written out, or -1
    cdef object aliases             # an AliasTable
    cdef dict stripped_texts
    cdef list held                  # the values of the holes
    cdef Stack holes                # for each: its offset in the buffer, and how to print it
    cdef list packed                # None, or what `set_aside` has taken, each with its last hole

    cdef int print_type(self, Type type) except -1
    # `i32, f32`
    cdef int print_types(self, tuple types) except -1
    # What follows an arrow: one type bare, unless it is a function type; else in parentheses.
    cdef int print_result_types(self, tuple types) except -1
    cdef int print_attribute(self, Attribute attribute) except -1
    # Without its `: type`, for parse_attribute(type).
    cdef int print_attribute_without_type(self, Attribute attribute) except -1
    # `{name = value, flag}`, less the names in `elided` (a tuple, set or frozenset, or None), after
    # `prefix` (" " or " attributes "). If no entry is left, writes nothing and returns 0, else 1.
    cdef int print_dictionary(
        self, DictionaryAttr dictionary, object elided, const char* prefix
    ) except -1
    # A ParametrizedType or ParametrizedAttr without its `#dialect.name`: `<fast>`.
    cdef int print_stripped(self, Interned value) except -1
    # `loc(#loc3)` after an op; for a block argument, MLIR writes `loc("file":1:2)` instead.
    cdef int print_location(self, Location location, bint of_argument) except -1

    # Writes again what left a hole: its value in `held`, in the style that `holes` has.
    cdef int repeat_hole(self, Interned value, int style) except -1

    # Gives `value`, and what it holds, their places in the order of aliases. Cheap if it has none.
    cdef int visit(self, Interned value) except -1
    # The same for an op's location, whose alias may be defined after the module.
    cdef int visit_location(self, Location location) except -1

    # The whole text: aliases, the buffer, location aliases, resources. If there are sections after
    # the buffer, they start on a new line. `metadata` is None or what the parser's `finish` gave.
    cdef str finish(self, Attribute metadata)

    # Moves the buffer, compressed, to `packed`: aliases come first, so none of it can go out yet.
    cdef int set_aside(self) except -1
    # In place of `finish`, after that: an iterator over the parts of the whole text.
    cdef object finish_in_parts(self, Attribute metadata)


cdef inline int write_bytes(Buffer buffer, const char* start, size_t count) except -1:
    if buffer.capacity - buffer.size <= count:
        buffer.grow(count)
    memcpy(buffer.data + buffer.size, start, count)
    buffer.size += count
    return 0


cdef inline int write(Buffer buffer, const char* text) except -1:
    return write_bytes(buffer, text, strlen(text))


cdef inline int write_char(Buffer buffer, char byte) except -1:
    if buffer.size == buffer.capacity:
        buffer.grow(1)
    buffer.data[buffer.size] = byte
    buffer.size += 1
    return 0


cdef inline int write_spaces(Buffer buffer, size_t count) except -1:
    if buffer.capacity - buffer.size <= count:
        buffer.grow(count)
    memset(buffer.data + buffer.size, 32, count)
    buffer.size += count
    return 0
