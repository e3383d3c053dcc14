cimport cython
from cpython.object cimport PyObject
from libc.stdint cimport uint32_t

from pyir._core cimport OpNode
from pyir._storage._interned cimport Attribute, DictionaryAttr, Type
from pyir._storage._opinfo cimport GroupKind, Groups, Span

cpdef enum FieldKind:
    OPERAND
    RESULT
    ATTRIBUTE
    REGION
    EDGE       # a successor, and an operand group of the same name
    SUCCESSOR  # a successor alone


# One field of an op class, and the descriptor that reads and writes it.
@cython.final
cdef class Field:
    cdef readonly str name
    cdef readonly FieldKind kind
    cdef readonly GroupKind arity     # an attribute is SINGLE (always there) or OPTIONAL
    cdef readonly uint32_t position   # among all the fields
    cdef readonly uint32_t group      # among the operand, result, region or successor groups
    cdef readonly Groups groups
    cdef readonly int operand_group   # an edge's; otherwise -1
    cdef readonly uint32_t produced
    cdef readonly bint is_positional  # in the constructor
    # Operands and results.
    cdef readonly object constraint   # None, a Type, or (Type) -> bool
    cdef readonly Field like          # the field whose type(s) this one has, or None
    cdef readonly object transform    # (Type) -> Type, applied to that type, or None
    cdef bint compatible              # whether a tensor's shape need only be compatible with that
    cdef Type transformed_from, transformed_to
    # Attributes. `constraint` is then (Attribute) -> bool.
    cdef readonly str property_name   # also that of a variadic edge's segment sizes
    cdef readonly Attribute default   # may be None
    cdef readonly bint omit_default   # whether the default is left out rather than stored
    cdef readonly object codec        # a pyir.ir._codecs.Codec
    cdef object encode, decode        # `decode` is None if the attribute is shown as it is
    # Regions.
    cdef readonly object arguments    # None, types, or (op) -> types: those of the entry block
    cdef readonly object expectation  # its str is `constraint` in words
    cdef set accepted                 # some things that `constraint` has passed

    cdef bint accepts(self, object type_or_attribute) except -1  # may run Python
    cdef Type derive(self, Type source)                          # may run Python
    cdef bint locate(self, OpNode* op, Span* span) noexcept      # not for attributes


@cython.final
cdef class Schema:
    cdef readonly str op_name
    cdef readonly tuple fields
    cdef readonly dict by_name
    cdef readonly Groups operand_groups, result_groups, region_groups, successor_groups
    cdef readonly tuple property_names  # of attribute fields and segment sizes, sorted
    cdef readonly DictionaryAttr default_properties
    cdef readonly bint may_stand_alone
    cdef tuple positional
    cdef dict by_property               # the attribute field of each of those names, or None
    cdef bint has_entry_rule            # whether a function gives some region's argument types

    # Why the op does not fit the fields, or None. May run Python, so freeze or own the op.
    cdef str objection(self, OpNode* op)
    cdef str entry_objection(self, OpNode* op)  # the part of that which may look beyond the shape
    cdef bint has_inferable_types(self, OpNode* op) except -1  # none is only compatible
    cdef str shape_objection(self, OpNode* op)


cpdef Attribute sizes_attribute(list sizes)
