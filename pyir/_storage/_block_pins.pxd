# The high bits of a block's flags count its own pins, apart from those that its contents give it.

cdef enum:
    OWN_PIN = 1 << 12
