# Structural equivalence. It runs no Python.

from pyir._storage._containers cimport PointerMap
from pyir._core cimport OpNode

cdef enum Strictness:
    ANY_COMMUTATION = 1  # the operands of a commutative op may be in any order
    SAME_LOCATIONS = 2


# `stand_ins` maps values to the values that they are to be taken for. It may be empty.
cdef bint are_equivalent(OpNode* first, OpNode* second, PointerMap* stand_ins, int flags) noexcept
