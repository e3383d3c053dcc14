"""Reads locations, and keeps what aliases stand for: nearly all of them are locations."""

from cpython.object cimport PyObject
from libc.stdint cimport UINT16_MAX, UINT32_MAX, uint64_t
from libc.string cimport strncmp

from pyir._core cimport Place, keep_place
from pyir._storage._handles cimport location_at, place_in_scope, place_of
from pyir._storage._interned cimport Attribute, Location, intern
from pyir.text._attribute_syntax._attribute_parser cimport (
    LEVELS_ON_A_STACK, AttributeParser, LocationAlias, descend,
)
from pyir.text._lexer cimport (
    ALIAS_SPAN, STRING_SPAN, accept, advance_to, expect, is_digit, suffix_name_end,
)
from pyir.text._attribute_syntax._opaque cimport is_alias

from pyir.ir import attributes, locations
from pyir.text._fresh_stack import on_fresh_stack

cdef type FileLocation = locations.FileLocation, NameLocation = locations.NameLocation
cdef type CallSiteLocation = locations.CallSiteLocation, FusedLocation = locations.FusedLocation
cdef Location UNKNOWN = locations.UnknownLocation()

include "_locations_aliases.pxi"


cdef object read_trailing_location(AttributeParser parser):
    if not parser.accept_keyword("loc"):
        return None
    parser.has_locations = True
    expect(parser, b"(")
    location = accept_location_alias(parser)
    if location is None:
        location = read_location(parser)
    expect(parser, b")")
    return location


cdef Location read_location(AttributeParser parser):
    descend(parser)
    try:
        if parser.nesting % LEVELS_ON_A_STACK == 0:
            return <Location>on_fresh_stack(_read_location_level, parser)
        return read_location_level(parser)
    finally:
        parser.nesting -= 1


def _read_location_level(AttributeParser parser not None):
    return read_location_level(parser)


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


cdef str read_name(AttributeParser parser):
    cdef const char* start = parser.cursor
    cdef const char* stop = parser.string_end(start)
    cdef PyObject* known = parser.recall(STRING_SPAN, start, stop - start)
    if known != NULL:
        advance_to(parser, stop)
        return <str>known
    name = parser.parse_string()
    parser.remember(STRING_SPAN, start, stop - start, name)
    return name


cdef Location read_named_location(AttributeParser parser):
    name = read_name(parser)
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
