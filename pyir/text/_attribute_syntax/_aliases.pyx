"""Decides which types and attributes are printed through aliases, and names them.

Maps, sets, locations, distinct attributes and long tuples get the names and the order that MLIR
gives them: by depth, then by family, then by first visit. What opaque text mentions keeps the
name that it was read with. Anything else gets an alias only if writing it out would make the text
far longer than the IR, or nest it too deeply to be read back. Nothing here recurses on the input.
"""

cimport cython
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.stdint cimport uint32_t

from pyir._storage._interned cimport Attribute, Interned, Location, Type

from pyir import ir

cdef type AffineMapAttr = ir.AffineMapAttr, IntegerSetAttr = ir.IntegerSetAttr
cdef type DistinctAttr = ir.DistinctAttr, UnitAttr = ir.UnitAttr, TupleType = ir.TupleType
cdef type DenseResourceElementsAttr = ir.DenseResourceElementsAttr
cdef type DenseElementsAttr = ir.DenseElementsAttr, SparseElementsAttr = ir.SparseElementsAttr
cdef type NameLocation = ir.NameLocation, UnknownLocation = ir.UnknownLocation
cdef type OpaqueAttr = ir.OpaqueAttr, OpaqueType = ir.OpaqueType

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* container)

cdef enum:
    HEAVY_WEIGHT = 4096
    MAX_REPEATED_WEIGHT = 0x4000000  # how much text the ops' uses of heavy values may repeat
    MAX_HEIGHT = 1004  # just below what the parser takes
    LONGEST_BARE_TUPLE = 16

cdef enum:
    NO_FAMILY, TUPLE, OTHER_TYPE, OTHER_ATTRIBUTE, DISTINCT, LOCATION, MAP, SET, OWN_FAMILY

cdef tuple PREFIXES = (None, "!tuple", "!type", "#attr", "#distinct", "#loc", "#map", "#set")
cdef dict OWN_PREFIXES = ir.opaque.ALIAS_PREFIXES


cdef int family_of(Interned value) except -1:
    """Which of MLIR's aliases `value` has, if any."""
    if isinstance(value, Location):
        return LOCATION
    kind = type(value)
    if kind is AffineMapAttr:
        return MAP
    if kind is IntegerSetAttr:
        return SET
    if kind is DistinctAttr and type(value._parameters[0]) is not UnitAttr:
        return DISTINCT
    if kind is TupleType and len(value._parameters) > LONGEST_BARE_TUPLE:
        return TUPLE
    return OWN_FAMILY if kind in OWN_PREFIXES else NO_FAMILY


cdef str prefix_of(Use use):
    return OWN_PREFIXES[type(use.value)] if use.family == OWN_FAMILY else PREFIXES[use.family]


cdef size_t gather(tuple parameters, list children) except? 0:
    """Append the types and attributes in `parameters`, and return the weight of the rest."""
    cdef size_t weight = 0
    cdef int overflow = 0
    for item in parameters:
        if type(item) is int:
            PyLong_AsLongLongAndOverflow(item, &overflow)
            weight += item.bit_length() // 3 if overflow else 2
        elif type(item) is tuple:
            weight += gather(<tuple>item, children)
        elif type(item) is str or type(item) is bytes:
            weight += len(item)
        elif isinstance(item, (Type, Attribute)):
            children.append(item)
        elif isinstance(item, Interned):
            weight += item._size  # an affine expression
        weight += 2
    return weight


cdef uint32_t measure(Interned root) except 0:
    """Fill in the flags of `root` and of all that it holds."""
    cdef list pending = [root], children
    cdef Interned value, child
    cdef size_t weight
    cdef uint32_t flags
    cdef Py_ssize_t waiting
    while pending:
        value = pending[-1]
        if value.text_flags & WEIGHT:
            pending.pop()
            continue
        children = []
        weight = 6 + gather(value._parameters, children)
        if type(value) is AffineMapAttr or type(value) is IntegerSetAttr:
            weight += 4 * (value.num_dims + value.num_symbols)
        flags, waiting = value.text_flags, len(pending)
        for child in children:
            if not child.text_flags & WEIGHT:
                pending.append(child)
            weight += child.text_flags & WEIGHT
            flags |= child.text_flags & (HAS_IDENTITY | WANTS_ALIAS | HAS_ELEMENTS)
        if len(pending) == waiting:
            flags |= own_flags(value, children) | (HEAVY if weight > HEAVY_WEIGHT else 0)
            value.text_flags = flags | <uint32_t>min(weight, WEIGHT)
    return root.text_flags


cdef uint32_t own_flags(Interned value, list children) except? 0:
    kind = type(value)
    if kind is DistinctAttr or kind is DenseResourceElementsAttr:
        return HAS_IDENTITY | WANTS_ALIAS
    if isinstance(value, OpaqueAttr) or isinstance(value, OpaqueType):
        for child in children:
            # Only an alias fits both `loc(#a)` and a place for any attribute.
            if isinstance(child, Location):
                return HAS_IDENTITY | (WANTS_ALIAS if family_of(value) else 0)
    if kind is DenseElementsAttr or kind is SparseElementsAttr:
        return HAS_ELEMENTS
    return WANTS_ALIAS if family_of(value) else 0


cdef void set_spelling(Interned value, tuple spelling) except *:
    """Record how opaque text was last written; None if it mentioned no alias."""
    if spelling is not None:
        # Mentions form no cycle, and debug information has them by the hundred thousand.
        for piece in spelling[1::2]:
            PyObject_GC_UnTrack(<void*>piece)
        PyObject_GC_UnTrack(<void*>spelling)
        value._spelling = spelling
        value.text_flags |= IS_SPELLED | WANTS_ALIAS
    elif value.text_flags & IS_SPELLED:
        value.text_flags = 0
        value._spelling = None


@cython.final
@cython.no_gc
cdef class Use:
    """What one text does with one value."""


@cython.final
cdef class AliasTable:
    """The values of one text that cannot simply be written out."""

    def __cinit__(self, bint local_scope):
        self.local_scope = local_scope
        self.needs = HEAVY | HAS_IDENTITY | (0 if local_scope else WANTS_ALIAS)
        self.uses = {}
        self.pre_order = []
        self.post_order = []
        self.distinct_ids = {}
        self.resources = {}

    cdef int visit(self, Interned value, bint early) except -1:
        """Note a use by an op. An alias that is needed `early` is defined before the ops."""
        cdef Use use = use_of(self, value), child
        use.count += 1
        use.needed_early |= early
        if use.entered:
            return 0
        enter(self, use)
        cdef list path = [use]
        while path:
            use = <Use>path[-1]
            if use.next_child == <size_t>len(use.children):
                self.post_order.append(path.pop())
                continue
            child = <Use>use.children[use.next_child]
            use.next_child += 1
            child.nested_count += 1
            if not child.entered:
                enter(self, child)
                path.append(child)
        return 0

    cdef list assign_names(self):
        """Name the aliases, and return them in the order of their definitions."""
        cdef Use use, child
        cdef size_t repeated = 0
        for use in self.post_order:
            if use.count > 1 and traits_of(use.value) & HEAVY:
                repeated += use.count * (traits_of(use.value) & WEIGHT)
        for use in self.post_order:
            decide(use, repeated > MAX_REPEATED_WEIGHT)
        for use in reversed(self.post_order):
            if use.needed_early:
                for child in use.children:
                    child.needed_early = True
        cdef list ordered = [use for use in self.pre_order if use.family]
        ordered.sort(key=definition_order)
        cdef set taken = set()
        for use in ordered:
            if use.hint is not None and use.family != OWN_FAMILY and use.hint not in taken:
                use.name = use.hint
                taken.add(use.name)
        cdef dict counts = {}
        for use in ordered:
            while use.name is None:
                prefix = prefix_of(use)
                count = counts[prefix] = counts.get(prefix, -1) + 1
                name = f"{prefix}{count}" if count else prefix
                if not taken or name not in taken:
                    use.name = name
        return ordered

    cdef str name_of(self, Interned value):
        use = self.uses.get(value)
        return None if use is None else (<Use>use).name


def definition_order(Use use not None):
    return use.depth, prefix_of(use)


cdef Use use_of(AliasTable table, Interned value):
    cdef Use use = table.uses.get(value)
    if use is None:
        use = table.uses[value] = Use.__new__(Use)
        use.value = value
    return use


cdef list NO_CHILDREN = []


cdef int enter(AliasTable table, Use use) except -1:
    """Find the children of a value that is met for the first time."""
    cdef Interned value = use.value, child
    cdef Use mentioned
    cdef list values = [], children = []
    cdef bint is_opaque = isinstance(value, OpaqueAttr) or isinstance(value, OpaqueType)
    use.entered = True
    use.children = NO_CHILDREN
    table.pre_order.append(use)
    if not table.local_scope:
        use.family = family_of(value)
    if traits_of(value) & IS_SPELLED and not table.local_scope:
        use.spelling = value._spelling
        for piece in use.spelling:
            if type(piece) is tuple:
                mentioned = use_of(table, piece[1])
                mentioned.hint = mentioned.hint or piece[0]
                children.append(mentioned)
        gather(value._parameters[:1], values)
    elif type(value) is not NameLocation or type(value._parameters[1]) is not UnknownLocation:
        gather(value._parameters, values)
    for child in values:
        if is_opaque and table.local_scope and isinstance(child, Location):
            mentioned = use_of(table, child)
            mentioned.family = LOCATION
            children.append(mentioned)
        elif traits_of(child) & table.needs:
            children.append(use_of(table, child))
        else:
            # An affine expression adds to `_depth` but not to the nesting; weight bounds both.
            use.height = max(use.height, min(child._depth, (child.text_flags & WEIGHT) // 8 + 1))
    if children:
        use.children = children
        PyObject_GC_UnTrack(<void*>children)  # uses form no cycle
    return 0


cdef int decide(Use use, bint ops_repeat_much) except -1:
    """Whether `use` gets an alias, once that is known for its children."""
    cdef Use child
    cdef size_t deepest = 0
    for child in use.children:
        deepest = max(deepest, child.depth)
        if not child.family:
            use.height = max(use.height, child.height)
    use.height += 1
    cdef bint is_heavy = traits_of(use.value) & HEAVY != 0
    use.is_too_frequent = is_heavy and use.count > 1 and ops_repeat_much
    cdef bint repeats = use.is_too_frequent or (is_heavy and use.nested_count > 1)
    if not use.family and (repeats or use.height >= MAX_HEIGHT or use.hint is not None):
        use.family = family_of(use.value)
        if not use.family:
            use.family = OTHER_TYPE if isinstance(use.value, Type) else OTHER_ATTRIBUTE
    use.depth = deepest + 1 if deepest or use.family else 0
    return 0
