# Part of _locations.pyx: the table of aliases.
#
# An entry is a type, an attribute or a LocationAlias. MLIR numbers its location aliases in order
# of use, so these go in a list, which is read in order, where a hash table would miss the cache.

cdef inline Py_ssize_t alias_number(
    AttributeParser parser, const char* name, Py_ssize_t length
) noexcept:
    """The number in a name like `#loc12`, if the text is long enough to have so many; else 0."""
    cdef Py_ssize_t number = 0, at
    if not 4 < length < 14 or strncmp(name, "#loc", 4) or name[4] == b"0":
        return 0
    for at in range(4, length):
        if not is_digit(name[at]):
            return 0
        number = number * 10 + (name[at] - 48)
    return number if number < (parser.end - parser.start) // 16 else 0


cdef inline object alias_entry(AttributeParser parser, const char* name, Py_ssize_t length):
    cdef Py_ssize_t number = alias_number(parser, name, length)
    if number:
        return parser.numbered_aliases[number] if number < len(parser.numbered_aliases) else None
    cdef PyObject* entry = parser.recall(ALIAS_SPAN, name, length)
    return None if entry == NULL else <object>entry


cdef int set_alias_entry(
    AttributeParser parser, const char* name, Py_ssize_t length, object entry
) except -1:
    cdef Py_ssize_t number = alias_number(parser, name, length)
    if number:
        while len(parser.numbered_aliases) <= number:
            parser.numbered_aliases.append(None)
        parser.numbered_aliases[number] = entry
    else:
        parser.remember(ALIAS_SPAN, name, length, entry)
    return 0


cdef object alias_target(AttributeParser parser, const char* name, Py_ssize_t length):
    entry = alias_entry(parser, name, length)
    if type(entry) is not LocationAlias:
        return entry
    if (<LocationAlias>entry).early_use != NULL:
        return None
    return location_at((<LocationAlias>entry).place)


cdef int read_alias_target(AttributeParser parser, const char* name, Py_ssize_t length) except -1:
    cdef const char* start = parser.cursor
    cdef Place place = read_packed_location(parser) if name[0] == b"#" else Place(NULL, 0, 0)
    if place.base == NULL:
        parser.cursor = start
        target = parser.parse_type() if name[0] == b"!" else parser.parse_attribute(None)
        return set_alias_entry(parser, name, length, target)
    cdef LocationAlias alias = <LocationAlias>alias_entry(parser, name, length)
    if alias is None:
        alias = LocationAlias.__new__(LocationAlias)
        set_alias_entry(parser, name, length, alias)
    keep_place(&alias.place, place)
    alias.early_use = NULL
    return 0


cdef Place read_packed_location(AttributeParser parser) except *:
    """Read `loc("file":1:2)`, or `loc(fused<#scope>[#name])` around one. Else the base is NULL."""
    cdef Place place = Place(NULL, 0, 0), nothing = place
    cdef uint64_t line, column
    if parser.accept_text("loc(fused<"):
        scope = accept_alias_entry(parser)
        if not isinstance(scope, Attribute) or not parser.accept_text(">["):
            return nothing
        position = accept_alias_entry(parser)
        if type(position) is not LocationAlias or not parser.accept_text("])"):
            return nothing
        place = (<LocationAlias>position).place
        is_in_file = (place.line or place.column) and type(<object>place.base) is str
        return place_in_scope(scope, place) if is_in_file else nothing
    if not parser.accept_text("loc(") or parser.cursor[0] != b'"':
        return nothing
    cdef const char* start = parser.cursor
    cdef const char* stop = parser.string_end(start)
    read_name(parser)
    line, column = accept_coordinate(parser), accept_coordinate(parser)
    if line > UINT32_MAX or column > UINT16_MAX or not accept(parser, b")"):
        return nothing
    return Place(parser.recall(STRING_SPAN, start, stop - start), line, column)


cdef inline uint64_t accept_coordinate(AttributeParser parser) noexcept:
    """Read `:12`. If that is not next, the result is too large for a line."""
    cdef const char* position = parser.cursor + 1
    cdef uint64_t number = 0
    if parser.cursor[0] != b":" or not is_digit(position[0]):
        return <uint64_t>-1
    while is_digit(position[0]) and number <= UINT32_MAX:
        number, position = number * 10 + (position[0] - 48), position + 1
    advance_to(parser, position)
    return number


cdef inline object accept_alias_entry(AttributeParser parser):
    cdef const char* name = parser.cursor
    if name[0] != b"#" or not is_alias(name):
        return None
    cdef const char* stop = suffix_name_end(name + 1)
    advance_to(parser, stop)
    return alias_entry(parser, name, stop - name)


cdef LocationAlias accept_location_alias(AttributeParser parser):
    """Read an alias that is packed or not yet defined. Else read nothing, and return None."""
    cdef const char* name = parser.cursor
    cdef LocationAlias alias
    entry = accept_alias_entry(parser)
    if type(entry) is LocationAlias:
        return <LocationAlias>entry
    if entry is not None or parser.cursor == name:
        parser.cursor = name
        return None
    alias = LocationAlias.__new__(LocationAlias)
    alias.early_use = name
    set_alias_entry(parser, name, parser.token_end - name, alias)
    parser.early_aliases.append(alias)
    return alias


cdef int resolve_early_aliases(AttributeParser parser) except -1:
    cdef const char* position = parser.cursor
    cdef LocationAlias alias
    for alias in parser.early_aliases:
        if alias.early_use != NULL:
            parser.cursor = alias.early_use
            location = read_location(parser)
            keep_place(&alias.place, place_of(location))
    parser.cursor = position
    return 0
