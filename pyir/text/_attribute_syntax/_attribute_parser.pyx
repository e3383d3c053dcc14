"""Reads types, attributes, locations and aliases. See the .pxd for the contract.

Real files repeat the same text constantly, so a type, a signature or a dictionary is looked up
before it is parsed: see _guesses.pxd.
"""

cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.stdint cimport INT64_MAX
from libc.string cimport memchr, strcspn, strncmp

from pyir._storage._interned cimport (
    EMPTY_DICTIONARY, Attribute, DictionaryAttr, Interned, Type, intern,
)
from pyir.text._attribute_syntax._guesses cimport (
    accept_known, guess_dictionary_end, guess_named_end, guess_signature_end,
)
from pyir.text._lexer cimport (
    ATTRIBUTE_SPAN, TYPE_SPAN, Lexer, Span, accept, advance_to, at_end, expect, is_digit,
    starts_identifier, suffix_name_end,
)
from pyir.text._attribute_syntax._literals cimport (
    parse_dense_array, parse_elements, parse_hex, parse_scalar,
)
from pyir.text._attribute_syntax._locations cimport (
    alias_target, read_alias_target, read_location_level, read_trailing_location,
    resolve_early_aliases,
)
from pyir.text._attribute_syntax._opaque cimport is_alias, parse_opaque

import builtins

from pyir.errors import ParseError
from pyir.ir import _dialect, _floats, attributes, dense, types
from pyir.text._attribute_syntax import _affine_syntax, _builtin_syntax, _resources
from pyir.text._formats import _parametrized
from pyir.text._fresh_stack import on_fresh_stack

cdef type ArrayAttr = attributes.ArrayAttr, StringAttr = attributes.StringAttr
cdef type SymbolRefAttr = attributes.SymbolRefAttr, TypeAttr = attributes.TypeAttr
cdef type FunctionType = types.FunctionType
cdef Attribute UNIT = attributes.UnitAttr()
cdef Attribute TRUE = attributes.BoolAttr(True), FALSE = attributes.BoolAttr(False)
cdef dict NAMED_TYPES = {
    "index": types.index,
    "none": types.NoneType(),
    **{name: types.FloatType(name) for name in _floats.FORMATS},
}
cdef frozenset CONTAINER_TYPES = frozenset(["complex", "memref", "tensor", "tuple", "vector"])
cdef frozenset ATTRIBUTE_KEYWORDS = frozenset(
    "affine_map affine_set array dense dense_resource distinct false loc sparse strided true unit"
    .split()
)
cdef dict DEFINED_TYPES = _dialect.DEFINED_TYPES
cdef dict DEFINED_ATTRIBUTES = _dialect.DEFINED_ATTRIBUTES


@cython.final
@cython.no_gc
cdef class LocationAlias:
    def __dealloc__(self):
        Py_XDECREF(self.place.base)


cdef class AttributeParser(Lexer):
    """A lexer that also reads types, attributes and locations."""

    def __cinit__(self):
        self.numbered_aliases, self.early_aliases = [], []
        self.distinct_attributes = {}
        self.shared_pieces, self.undefined_names = {}, set()

    cdef Type parse_type(self):
        cdef const char* start = self.cursor
        cdef const char* stop = guess_named_end(self)
        cdef PyObject* known = accept_known(self, TYPE_SPAN, stop)
        if known != NULL:
            return <Type>known
        descend(self)
        try:
            is_deep = self.nesting % LEVELS_ON_A_STACK == 0
            result = <Type>on_fresh_stack(_read_type, self) if is_deep else read_type(self)
        finally:
            self.nesting -= 1
        if self.token_end == stop:
            self.remember(TYPE_SPAN, start, stop - start, result)
        return result

    cdef bint at_type(self) noexcept:
        if self.cursor[0] == b"(" or self.cursor[0] == b"!":
            return True
        cdef Span span = self.peek_identifier()
        if span.length == 0 or integer_width_start(span) != NULL:
            return span.length != 0
        name = self.name_of(span)
        return name in NAMED_TYPES or name in CONTAINER_TYPES

    cdef tuple parse_types(self):
        cdef list result = [self.parse_type()]
        while accept(self, b","):
            result.append(self.parse_type())
        return tuple(result)

    cdef tuple parse_result_types(self):
        return enclosed_types(self, b")") if accept(self, b"(") else (self.parse_type(),)

    cdef Type parse_signature(self):
        cdef const char* start = self.cursor
        if start[0] != b"(":
            raise self.expected("a function type, such as (i32) -> i32")
        cdef const char* stop = guess_signature_end(self)
        cdef PyObject* known = accept_known(self, TYPE_SPAN, stop)
        if known != NULL:
            return <Type>known
        result = self.parse_type()
        if self.token_end == stop:
            self.remember(TYPE_SPAN, start, stop - start, result)
        return result

    cdef Attribute parse_attribute(self, Type type):
        descend(self)
        try:
            if self.nesting % LEVELS_ON_A_STACK == 0:
                return <Attribute>on_fresh_stack(_read_attribute, self, type)
            return read_attribute(self, type)
        finally:
            self.nesting -= 1

    cdef bint at_attribute(self) noexcept:
        if self.cursor[0] in b'"[{@#-' or is_digit(self.cursor[0]) or self.at_type():
            return True
        return self.name_of(self.peek_identifier()) in ATTRIBUTE_KEYWORDS

    cdef DictionaryAttr parse_dictionary(self):
        cdef const char* start = self.cursor
        cdef const char* stop = guess_dictionary_end(self)
        cdef PyObject* known = accept_known(self, ATTRIBUTE_SPAN, stop)
        if known != NULL:
            return <DictionaryAttr>known
        result = read_dictionary(self)
        if self.token_end == stop:
            self.remember(ATTRIBUTE_SPAN, start, stop - start, result)
        return result

    cdef object parse_stripped(self, object cls):
        cdef const char* start = self.cursor
        if start[0] != b"!" and start[0] != b"#":
            descend(self)
            try:
                return read_parametrized(self, cls, start, True, "", None)
            finally:
                self.nesting -= 1
        value = self.parse_type() if start[0] == b"!" else self.parse_attribute(None)
        if not isinstance(value, cls):
            raise self.error(start, f"expected {cls._name}")
        return value

    cdef object parse_trailing_location(self):
        return read_trailing_location(self) if self.cursor[0] == b"l" else None

    cdef bint parse_definition(self) except -1:
        cdef const char* start = self.cursor
        if strncmp(start, "{-#", 3) == 0:
            if self.resources is None:
                self.resources = _resources.Resources()
            read_metadata(self)
            return True
        if start[0] != b"#" and start[0] != b"!":
            return False
        cdef Span name = self.parse_suffix_name()
        if memchr(name.start, 46, name.length) != NULL:
            raise self.error(start, "a name with a '.' is a dialect's, and cannot be an alias")
        if alias_target(self, start, name.length + 1) is not None:
            raise self.error(start, f"redefinition of the alias {spelling(start, name.length + 1)}")
        expect(self, b"=")
        read_alias_target(self, start, name.length + 1)
        return True

    cdef Attribute finish(self):
        resolve_early_aliases(self)
        return None if self.resources is None else self.resources.metadata()

    def parse_alone(self, bint is_type):
        """Read a text that holds one type or attribute, and any aliases and resources."""
        while at_definition(self):
            self.parse_definition()
        value = self.parse_type() if is_type else self.parse_attribute(None)
        while at_definition(self):
            self.parse_definition()
        if not at_end(self):
            raise self.expected("the end of the text")
        return value


def _read_type(AttributeParser parser not None):
    return read_type(parser)


def _read_attribute(AttributeParser parser not None, Type type):
    return read_attribute(parser, type)


cdef bint at_definition(AttributeParser parser) noexcept:
    cdef const char* start = parser.cursor
    if start[0] != b"#" and start[0] != b"!":
        return strncmp(start, "{-#", 3) == 0
    advance_to(parser, suffix_name_end(start + 1))
    cdef bint found = parser.cursor[0] == b"="
    parser.cursor = start
    return found


cdef inline str spelling(const char* start, Py_ssize_t length):
    """A name, for a message."""
    return start[:min(length, 80)].decode("ascii")


cdef object build(AttributeParser parser, const char* start, object function, tuple arguments):
    """Call a constructor, and locate its complaints."""
    try:
        return function(*arguments)
    except (TypeError, ValueError) as error:
        raise parser.error(start, str(error)) from None


cdef object run_syntax(AttributeParser parser, const char* start, object steps):
    """Run a generator that yields `Type` or `Attribute` to have one read.

    Nested values are read from here, so deep nesting does not count towards Python's limit.
    """
    value = None
    while True:
        try:
            wanted = steps.send(value)
        except StopIteration as stop:
            return stop.value
        except (TypeError, ValueError) as error:
            raise parser.error(start, str(error)) from None
        value = parser.parse_type() if wanted is Type else parser.parse_attribute(None)


include "_attribute_parser_types.pxi"


# What starts with `!` or `#`

cdef object read_extended(AttributeParser parser, Type type):
    cdef const char* start = parser.cursor
    cdef bint is_type = start[0] == b"!"
    cdef Span name = parser.parse_suffix_name()
    if is_alias(start):
        target = alias_target(parser, start, name.length + 1)
        if target is None:
            raise parser.error(start, f"the alias {spelling(start, name.length + 1)} is undefined")
        return target
    cdef dict defined = DEFINED_TYPES if is_type else DEFINED_ATTRIBUTES
    cdef const char* body = name.start + name.length
    full_name = parser.name_of(name)
    if full_name not in defined and full_name not in parser.undefined_names:
        parser.undefined_names.add(full_name)
        _dialect.Dialect.find(full_name.partition(".")[0])
    try:
        if "." in full_name:
            if (cls := defined.get(full_name)) is not None:
                return read_parametrized(parser, cls, start, body[0] == b"<", "", type)
        elif starts_identifier(body[1]):
            parser.cursor = body + 1
            if (cls := defined.get(f"{full_name}.{parser.parse_identifier()}")) is not None:
                return read_parametrized(parser, cls, start, parser.cursor[0] == b"<", ">", type)
    except ParseError:
        # Another version of the dialect may have parameters that this one lacks.
        if getattr(_dialect.Dialect.find(full_name.partition(".")[0]), "closed", True):
            raise
    parser.cursor = start
    return parse_opaque(parser, type)


cdef object read_parametrized(
    AttributeParser parser, object cls, const char* start, bint has_body, str closer, Type type
):
    steps = _parametrized.read(AttributeReader(parser), cls, has_body, closer, type)
    try:
        return run_syntax(parser, start, steps)
    except RecursionError:
        raise parser.error(start, f"{cls._name} is nested too deeply for its parse hook") from None


cdef Attribute read_extended_attribute(AttributeParser parser, Type type):
    cdef const char* start = parser.cursor
    cdef const char* stop = NULL
    cdef PyObject* known
    if type is None and not is_alias(start):
        stop = guess_named_end(parser)
    if stop != NULL:
        known = parser.recall(ATTRIBUTE_SPAN, start, stop - start)
        advance_to(parser, stop)
        if known != NULL and parser.cursor[0] != b":":
            return <Attribute>known
        parser.cursor = start
    result = <Attribute?>read_extended(parser, type)
    if parser.token_end == stop:
        parser.remember(ATTRIBUTE_SPAN, start, stop - start, result)
    return result


# Attributes

cdef Attribute read_attribute(AttributeParser parser, Type type):
    cdef char first = parser.cursor[0]
    if is_digit(first) or first == b"-":
        return parse_scalar(parser, type)
    if first == b"#":
        return read_extended_attribute(parser, type)
    if first == b'"':
        text = parser.parse_string()
        if type is None and accept(parser, b":"):
            type = parser.parse_type()
        return <Attribute>intern(StringAttr, (text, None if type is NAMED_TYPES["none"] else type))
    if first == b"{":
        return parser.parse_dictionary()
    if first == b"[":
        return read_array(parser)
    if first == b"@":
        return read_symbol(parser)
    if starts_identifier(first):
        keyword = parser.name_of(parser.peek_identifier())
        if keyword in ATTRIBUTE_KEYWORDS:
            return read_keyword_attribute(parser, keyword, type)
    if not parser.at_type():
        raise parser.expected("an attribute")
    parser.nesting -= 1  # the type and the attribute that holds it are one level of the text
    try:
        return <Attribute>intern(TypeAttr, (parser.parse_type(),))
    finally:
        parser.nesting += 1


cdef Attribute read_array(AttributeParser parser):
    cdef list elements = []
    expect(parser, b"[")
    if not accept(parser, b"]"):
        elements.append(parser.parse_attribute(None))
        while accept(parser, b","):
            elements.append(parser.parse_attribute(None))
        if not accept(parser, b"]"):
            raise parser.expected("',' or ']'")
    return <Attribute>intern(ArrayAttr, tuple(elements))


cdef Attribute read_symbol(AttributeParser parser):
    cdef list path = [parser.parse_symbol_name()]
    cdef const char* stop
    while parser.cursor[0] == b":":
        stop = parser.token_end
        accept(parser, b":")
        if not accept(parser, b":"):
            advance_to(parser, stop)
            break
        path.append(parser.parse_symbol_name())
    return <Attribute>intern(SymbolRefAttr, tuple(path))


cdef DictionaryAttr read_dictionary(AttributeParser parser):
    expect(parser, b"{")
    if accept(parser, b"}"):
        return EMPTY_DICTIONARY
    cdef list entries = []
    cdef dict unsorted = None
    cdef const char* start
    while True:
        start = parser.cursor
        if start[0] != b'"' and not starts_identifier(start[0]):
            raise parser.expected("an attribute's name")
        name = parser.parse_identifier_or_string()
        if not name:
            raise parser.error(start, "an attribute's name cannot be empty")
        if unsorted is None and entries and not <str>entries[-2] < name:
            unsorted = dict(zip(entries[::2], entries[1::2]))
        if unsorted is not None and name in unsorted:
            raise parser.error(start, f"duplicate key {name[:80]!r} in dictionary attribute")
        value = parser.parse_attribute(None) if accept(parser, b"=") else UNIT
        if unsorted is None:
            entries.append(name)
            entries.append(value)
        else:
            unsorted[name] = value
        if accept(parser, b"}"):
            break
        if not accept(parser, b","):
            raise parser.expected("',' or '}'")
    if unsorted is not None:
        return DictionaryAttr.of(unsorted)
    return <DictionaryAttr>intern(DictionaryAttr, tuple(entries))


cdef Attribute read_keyword_attribute(AttributeParser parser, str keyword, Type type):
    cdef const char* start = parser.cursor
    if keyword == "affine_map" or keyword == "affine_set" or keyword == "strided":
        return read_arithmetic_attribute(parser, keyword)
    advance_to(parser, start + len(keyword))
    if keyword == "true" or keyword == "false":
        return TRUE if keyword == "true" else FALSE
    if keyword == "unit":
        return UNIT
    if keyword == "loc":
        expect(parser, b"(")
        location = read_location_level(parser)
        expect(parser, b")")
        return location
    if keyword == "distinct":
        return read_distinct(parser, start)
    expect(parser, b"<")
    if keyword == "array":
        return parse_dense_array(parser)
    if keyword == "dense" or keyword == "sparse":
        return parse_elements(parser, start, keyword == "sparse", type)
    return read_resource(parser, start, type)


cdef Attribute read_arithmetic_attribute(AttributeParser parser, str keyword):
    cdef const char* start = parser.cursor
    cdef const char* stop = guess_named_end(parser)
    cdef PyObject* known = accept_known(parser, ATTRIBUTE_SPAN, stop)
    if known != NULL:
        return <Attribute>known
    advance_to(parser, start + len(keyword))
    expect(parser, b"<")
    if keyword == "strided":
        result = build(parser, start, attributes.StridedLayoutAttr, read_strides(parser))
    else:
        syntax = _affine_syntax.read_map if keyword == "affine_map" else _affine_syntax.read_set
        result = build(parser, start, syntax, (AttributeReader(parser),))
    expect(parser, b">")
    if parser.token_end == stop:
        parser.remember(ATTRIBUTE_SPAN, start, stop - start, result)
    return result


cdef tuple read_strides(AttributeParser parser):
    """`[4, ?], offset: 2`, as the strides and the offset."""
    cdef list strides = []
    expect(parser, b"[")
    while accept(parser, b",") if strides else parser.cursor[0] != b"]":
        strides.append(None if accept(parser, b"?") else parser.parse_integer())
    expect(parser, b"]")
    if not accept(parser, b","):
        return strides, 0
    parser.expect_keyword("offset")
    expect(parser, b":")
    return strides, None if accept(parser, b"?") else parser.parse_integer()


cdef Attribute read_distinct(AttributeParser parser, const char* start):
    expect(parser, b"[")
    cdef const char* digits = parser.cursor
    number = parser.parse_integer()
    if not 0 <= number < <object>1 << 64:
        raise parser.error(digits, "expected an unsigned 64-bit integer")
    expect(parser, b"]")
    expect(parser, b"<")
    referenced = UNIT if parser.cursor[0] == b">" else parser.parse_attribute(None)
    expect(parser, b">")
    result = parser.distinct_attributes.get(number)
    if result is None:
        result = parser.distinct_attributes[number] = attributes.DistinctAttr(referenced)
    elif (<Interned>result)._parameters[0] is not referenced:
        raise parser.error(start, f"distinct[{number}] was defined with another attribute")
    return result


# Resources

cdef Attribute read_resource(AttributeParser parser, const char* start, Type type):
    name = parser.parse_identifier_or_string()
    expect(parser, b">")
    if type is None:
        expect(parser, b":")
        type = parser.parse_type()
    read_metadata_ahead(parser)
    data, alignment = parser.resources.blobs.get(name, (None, 1))
    return build(parser, start, dense.DenseResourceElementsAttr, (type, name, data, alignment))


cdef int read_metadata(AttributeParser parser) except -1:
    """Read the `{-# ... #-}` at the cursor, or step over it if it was read ahead."""
    cdef dict ends = parser.resources.section_ends
    offset = parser.cursor - parser.start
    if offset not in ends:
        parser.resources.read(AttributeReader(parser))
        ends[offset] = parser.token_end - parser.start
    advance_to(parser, parser.start + <Py_ssize_t>ends[offset])
    return 0


cdef int read_metadata_ahead(AttributeParser parser) except -1:
    """Blobs come last in a file, but are part of the attributes that name them."""
    if parser.resources is None:
        parser.resources = _resources.Resources()
    if parser.resources.is_complete:
        return 0
    parser.resources.is_complete = True
    cdef const char* resume = parser.token_end
    cdef const char* position
    while not at_end(parser):
        position = parser.cursor
        if position[0] == b'"':
            advance_to(parser, parser.string_end(position))
        elif strncmp(position, "{-#", 3) == 0:
            read_metadata(parser)
        else:
            advance_to(parser, position + 1 + strcspn(position + 1, '"/{'))
    advance_to(parser, resume)
    return 0


include "_attribute_parser_hooks.pxi"
