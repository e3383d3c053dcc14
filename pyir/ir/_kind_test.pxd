# Whether an op is of some kind, as `kernel_form` in _kinds.py gives kinds. It runs no Python.

from cpython.object cimport PyTypeObject
from libc.stdint cimport uint32_t

from pyir._storage._handles cimport Operation
from pyir._storage._opinfo cimport OpInfo

cdef extern from "Python.h":
    bint PyType_IsSubtype(PyTypeObject* derived, PyTypeObject* base)


cdef inline bint derives_from(object derived, object base) noexcept:
    return PyType_IsSubtype(<PyTypeObject*>derived, <PyTypeObject*>base)


cdef inline bint has_fact(OpInfo info, uint32_t bits, int effects) noexcept:
    if info.traits & bits != bits:
        return False
    return effects < 0 or (info.effects & effects if effects else not info.effects)


cdef inline bint is_of_kind(OpInfo info, tuple kinds) noexcept:
    for kind in kinds:
        if type(kind) is str:
            if <str>kind == info.name:
                return True
        elif type(kind) is tuple:
            if has_fact(info, (<tuple>kind)[0], (<tuple>kind)[1]):
                return True
        elif isinstance(kind, type) and derives_from(kind, Operation):
            if derives_from(Operation if info.op_class is None else info.op_class, kind):
                return True
        else:
            for held in info.trait_objects:
                if held is kind or (isinstance(kind, type) and derives_from(type(held), kind)):
                    return True
    return False
