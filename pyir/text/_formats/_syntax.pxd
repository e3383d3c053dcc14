# What the parser and the printer know about the ops of one class.

cimport cython

from pyir._storage._opinfo cimport OpInfo
from pyir.ir._schema cimport Field, Schema

cdef enum StepKind:
    LITERAL
    SPACE
    NEWLINE
    OPERANDS
    TYPES
    FUNCTIONAL_TYPE
    SAME_TYPE        # one type for all the operands and the result, or else a functional type
    VALUE            # of an attribute
    FLAG             # a unit attribute, which its group stands for
    REGIONS
    EDGES
    ATTR_DICT
    PROP_DICT
    INDEX_LIST
    HOOK
    GROUP            # go to `target` unless the group is there
    JUMP             # go to `target`, over a group's alternative
    NEXT_CLAUSE      # when parsing, go back to `target`, the start of an oilist

# How an attribute is written.
cdef enum Style:
    IN_FULL
    WITHOUT_TYPE
    AS_STRING
    AS_SYMBOL
    AS_KEYWORD
    AS_FLAGS
    AS_LIST
    AS_TYPE
    STRIPPED
    IN_SEGMENTS      # operands or their types, as a list of lists


# A format is a flat list of these, so that it can be left at a region and resumed by index.
@cython.final
cdef class Step:
    cdef StepKind kind
    cdef bint spaced       # printed after a space
    cdef bint is_keyword   # a literal that is a word; an attr-dict that has one
    cdef bint inverted     # a group that is printed when its fields are absent
    cdef bint is_clause    # a group in an oilist
    cdef bint opens_group  # a hook after which, if it read nothing, parsing goes to `target`
    cdef bytes text        # a literal, or the brackets of an index list
    cdef tuple fields
    cdef tuple results     # the right side of a functional type; the sizes of segments
    cdef Py_ssize_t target
    cdef Step first        # what a group starts with
    cdef Style style
    cdef dict keywords     # from words to attributes, and back
    cdef object cls        # of what is stripped; the enum of flags
    cdef object parse_hook, print_hook
    cdef tuple parse_arguments, print_arguments


@cython.final
cdef class Syntax:
    cdef Schema schema
    cdef list steps              # None if the op has only the generic form
    cdef bint has_hooks, has_prop_dict
    cdef bint is_self_contained  # the text of an op follows from its shape
    cdef bint suits_by_shape     # so does whether it has a custom form
    cdef frozenset shown         # the properties that the steps write
    cdef dict declared           # each property's default, or None; True for segment sizes
    cdef tuple typed_fields      # operands and results
    cdef str default_dialect     # with its dot, or None
    cdef str terminator          # the name of the implicit one, or None
    cdef bytes short_name        # without the dialect, or None if that would be ambiguous
    cdef str dialect             # with its dot
    cdef object result_names, argument_names, verify_op, fits_syntax, finish_parsing


cdef Syntax syntax_of(OpInfo info)  # None for an op with no class; may run Python
cdef Field field_named(Syntax syntax, object name)
cdef bytes checked_brackets(str brackets)
