# Types, attributes, locations and aliases. The op parser derives from AttributeParser.
#
# Every method may run Python, and raises a located ParseError.

cimport cython
from cpython.exc cimport PyErr_CheckSignals

from pyir._core cimport Place
from pyir._storage._interned cimport Attribute, DictionaryAttr, Type
from pyir.text._lexer cimport Lexer


# An alias of a location, packed as an op keeps it: debug information has one for nearly every op,
# and few are ever needed as objects. All are defined once `finish` has returned.
@cython.final
cdef class LocationAlias:
    cdef Place place
    cdef const char* early_use  # where it was first used, while it is not defined


cdef class AttributeParser(Lexer):
    # AttributeParser(bytes source, str filename, int first_line=1)
    cdef int nesting                # of types and attributes; regions are counted apart
    cdef bint has_locations
    cdef list numbered_aliases      # what `#loc1`, `#loc2`, ... stand for, or None
    cdef list early_aliases         # the LocationAliases that were used before their definition
    cdef dict distinct_attributes
    cdef dict shared_pieces  # so that equal pieces of opaque text are one object
    cdef set undefined_names  # of types and attributes whose dialects have been looked for
    cdef object resources           # read ahead when first needed

    cdef Type parse_type(self)
    # Whether a type starts at the cursor.
    cdef bint at_type(self) noexcept
    # `i32, f32`: one or more.
    cdef tuple parse_types(self)
    # What follows an arrow: `i32`, `(i32, f32)` or `()`.
    cdef tuple parse_result_types(self)
    # `(i32) -> i32`, with one look-up if it ends its line. Gives a FunctionType, whose
    # `_parameters` are the tuple of inputs and the tuple of results.
    cdef Type parse_signature(self)

    # With `type` None, a literal reads its own `: type`; otherwise it has that type and reads none.
    cdef Attribute parse_attribute(self, Type type)
    # Whether an attribute, which may be a type, starts at the cursor.
    cdef bint at_attribute(self) noexcept
    # `{name = value, flag}`, with one look-up if it was seen before. For properties, the caller
    # consumes the angle brackets.
    cdef DictionaryAttr parse_dictionary(self)
    # An instance of a ParametrizedType or ParametrizedAttr class, with or without its
    # `#dialect.name`: `<fast>` or `#arith.fastmath<fast>`.
    cdef object parse_stripped(self, object cls)

    # After an op or a block argument: a Location or a LocationAlias; None if no `loc` follows.
    cdef object parse_trailing_location(self)

    # At the top level of a file: consumes one alias definition or `{-# ... #-}`, if one is next.
    cdef bint parse_definition(self) except -1
    # At the end of the file: checks and resolves forward locations. Returns None, or an attribute
    # that holds the resources that no attribute owns (`external_resources`, other dialects').
    # Keep it on the top op, under the name FILE_METADATA, and hand it to the printer's `finish`.
    cdef Attribute finish(self)


# What the parse hooks of types and attributes get: the parser, with methods for Python.
# AttributeReader(parser) has accept(token), expect(token), peek(token), keyword(), string(),
# integer(), number(), symbol_name(), type(), attribute(type=None), position, error(message, at).
# A token is punctuation or a keyword. The reader for ops' hooks can derive from it.
cdef class AttributeReader:
    cdef AttributeParser parser


# 1,000 levels, and what holds them and what they hold: a dictionary, an element's type.
cdef enum:
    MAX_ATTRIBUTE_NESTING = 1008
    LEVELS_ON_A_STACK = 64  # see _fresh_stack.py


cdef inline int descend(AttributeParser parser) except -1:
    """Count a level of types or attributes. The caller takes it off again."""
    if parser.nesting >= MAX_ATTRIBUTE_NESTING:
        raise parser.error(parser.cursor, "types and attributes may be nested 1,000 levels deep")
    PyErr_CheckSignals()
    parser.nesting += 1
    return 0
