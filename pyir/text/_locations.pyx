"""Reads locations."""

from cpython.object cimport PyObject
from libc.stdint cimport UINT32_MAX

from pyir._interned cimport Location, intern
from pyir.text._attribute_parser cimport AttributeParser, ForwardLocation, descend
from pyir.text._lexer cimport (
    ATTRIBUTE_ALIAS_SPAN, STRING_SPAN, accept, advance_to, expect, suffix_name_end,
)
from pyir.text._opaque cimport is_alias

from pyir.ir import attributes, locations

cdef type FileLocation = locations.FileLocation, NameLocation = locations.NameLocation
cdef type CallSiteLocation = locations.CallSiteLocation, FusedLocation = locations.FusedLocation
cdef Location UNKNOWN = locations.UnknownLocation()


cdef object read_trailing_location(AttributeParser parser):
    if not parser.accept_keyword("loc"):
        return None
    parser.has_locations = True
    expect(parser, b"(")
    cdef const char* start = parser.cursor
    cdef Py_ssize_t length
    if start[0] == b"#" and is_alias(start):
        length = suffix_name_end(start + 1) - start
        if parser.recall(ATTRIBUTE_ALIAS_SPAN, start, length) == NULL:
            advance_to(parser, start + length)
            expect(parser, b")")
            return forward_location(parser, start, length)
    location = read_location(parser)
    expect(parser, b")")
    return location


cdef ForwardLocation forward_location(AttributeParser parser, const char* start, Py_ssize_t length):
    name = start[:length]
    cdef ForwardLocation forward = parser.forward_locations.get(name)
    if forward is None:
        forward = parser.forward_locations[name] = ForwardLocation.__new__(ForwardLocation)
        forward.first_use = start
    return forward


cdef Location read_location(AttributeParser parser):
    descend(parser)
    try:
        return read_location_level(parser)
    finally:
        parser.nesting -= 1


cdef Location read_location_level(AttributeParser parser):
    cdef const char* start = parser.cursor
    if start[0] == b'"':
        return read_named_location(parser)
    if start[0] == b"#":
        location = parser.parse_attribute(None)
        if not isinstance(location, Location) and isinstance(location, attributes.DialectAttr):
            return locations.DialectLocation(location)
        if not isinstance(location, Location):
            raise parser.error(start, "expected a location, but this is another attribute")
        return <Location>location
    if parser.accept_keyword("unknown"):
        return UNKNOWN
    if parser.accept_keyword("callsite"):
        expect(parser, b"(")
        callee = read_location(parser)
        parser.expect_keyword("at")
        caller = read_location(parser)
        expect(parser, b")")
        return <Location>intern(CallSiteLocation, (callee, caller))
    if not parser.accept_keyword("fused"):
        raise parser.expected("a location")
    metadata = None
    if accept(parser, b"<"):
        metadata = parser.parse_attribute(None)
        expect(parser, b">")
    expect(parser, b"[")
    cdef list parts = [] if parser.cursor[0] == b"]" else [read_location(parser)]
    while accept(parser, b","):
        parts.append(read_location(parser))
    expect(parser, b"]")
    if metadata is not None and len(parts) == 1 and type(parts[0]) is FileLocation:
        return <Location>intern(FusedLocation, (metadata, parts[0]))  # nothing to simplify
    return FusedLocation(parts, metadata)


cdef Location read_named_location(AttributeParser parser):
    cdef const char* start = parser.cursor
    cdef const char* stop = parser.string_end(start)
    cdef PyObject* known = parser.recall(STRING_SPAN, start, stop - start)
    if known != NULL:
        name = <str>known
        advance_to(parser, stop)
    else:
        name = parser.parse_string()
        parser.remember(STRING_SPAN, start, stop - start, name)
    if not accept(parser, b":"):
        child = UNKNOWN
        if accept(parser, b"("):
            child = read_location(parser)
            expect(parser, b")")
        return <Location>intern(NameLocation, (name, child))
    line = parser.parse_count(UINT32_MAX)
    if not accept(parser, b":"):
        return <Location>intern(FileLocation, (name, line, 0))
    column = parser.parse_count(UINT32_MAX)
    if not parser.accept_keyword("to"):
        return <Location>intern(FileLocation, (name, line, column))
    end_line = line if parser.cursor[0] == b":" else parser.parse_count(UINT32_MAX)
    expect(parser, b":")
    return locations.FileRangeLocation(name, line, column, end_line, parser.parse_count(UINT32_MAX))
