"""Effect queries: what an op does to memory, and whether it may be moved or dropped."""

from libc.stdint cimport uint32_t

from pyir._core cimport (
    HAS_ATTRIBUTES, OpNode, freeze, next_op_into, next_op_over, op_results, op_traits, thaw,
)
from pyir._storage._handles cimport Operation, block_handle, live_op, op_handle
from pyir._storage._interned cimport DictionaryAttr
from pyir._storage._opinfo cimport (
    ALLOCATES, EFFECTS_FROM_PROPERTIES, FREES, READS, RECURSIVE_EFFECTS, RECURSIVELY_SPECULATABLE,
    SPECULATABLE, UNKNOWN_EFFECTS, WRITES, OpInfo,
)
from pyir.scalars._compute cimport divides_safely, is_division, scalar_of

from pyir.ir.traits import Effect

cdef enum:
    LASTING = WRITES | FREES | UNKNOWN_EFFECTS
    ANY_EFFECT = LASTING | READS | ALLOCATES
    MOST_REMEMBERED = 1024


cdef int hooked_effects(OpNode* op) except -1:
    if not op_traits(op) & EFFECTS_FROM_PROPERTIES or op.flags & HAS_ATTRIBUTES:
        return ask_for_effects(op, <OpInfo>op.info, None)
    if (<DictionaryAttr>op.properties).effects_owner == (<OpInfo>op.info).serial:
        return (<DictionaryAttr>op.properties).effects
    return shared_effects(op, <OpInfo>op.info, <DictionaryAttr>op.properties)


cdef int shared_effects(OpNode* op, OpInfo info, DictionaryAttr properties) except -1:
    """The properties remember one kind of op, but a load and a store may well share them."""
    known = None if info.effects_cache is None else info.effects_cache.get(properties)
    if known is None:
        return ask_for_effects(op, info, properties)
    properties.effects_owner, properties.effects = info.serial, known
    return properties.effects


cdef int ask_for_effects(OpNode* op, OpInfo info, DictionaryAttr shared_by) except -1:
    cdef uint32_t serial = info.serial, effects = info.effects & RECURSIVE_EFFECTS
    hook = info.effects_hook
    freeze(op)
    try:
        answer = hook(op_handle(op))
        if not isinstance(answer, Effect):
            raise TypeError(f"the effects of '{info.name}' must be an Effect, not {answer!r}")
        effects |= <uint32_t>answer & ANY_EFFECT
        if shared_by is not None:
            remember_effects(info, serial, shared_by, effects)
        answer = hook = None
    finally:
        thaw(op)
    return effects


cdef int remember_effects(
    OpInfo info, uint32_t serial, DictionaryAttr properties, uint32_t effects
) except -1:
    cdef dict cache = info.effects_cache
    if cache is None or len(cache) >= MOST_REMEMBERED:
        cache = {}
    cache[properties] = effects
    if info.serial == serial:  # the hook, or a finalizer, may have defined the op again
        info.effects_cache = cache
    return 0


cdef int all_effects(OpNode* root, uint32_t enough) except -1:
    cdef uint32_t own = own_effects(root), effects = own
    if not own & RECURSIVE_EFFECTS:
        return own
    cdef OpNode* op = next_op_into(root, root)
    while op != NULL and not effects & enough:
        if (<OpInfo>op.info).effects_hook is not None:
            _anchor = block_handle(op.block)  # or each hook would pin all the ancestors anew
        own = own_effects(op)
        effects |= own
        op = next_op_into(op, root) if own & RECURSIVE_EFFECTS else next_op_over(op, root)
    return effects & ANY_EFFECT


cdef bint hook_allows_speculation(OpNode* op) except -1:
    hook = (<OpInfo>op.info).speculation_hook
    freeze(op)
    try:
        return bool(hook(op_handle(op)))
    finally:
        hook = None
        thaw(op)


cdef bint is_speculatable_node(OpNode* root) except -1:
    cdef OpNode* op = root
    while op != NULL:
        if (<OpInfo>op.info).speculation_hook is not None:
            _anchor = block_handle(op.block)
            if not hook_allows_speculation(op):
                return False
        elif not op_traits(op) & (SPECULATABLE | RECURSIVELY_SPECULATABLE):
            if not is_division(scalar_of(op)) or not divides_safely(op):
                return False
        if op_traits(op) & RECURSIVELY_SPECULATABLE:
            op = next_op_into(op, root)
        else:
            op = next_op_over(op, root)
    return True


cdef bint is_trivially_dead_node(OpNode* op) except -1:
    cdef uint32_t index
    for index in range(op.result_count):
        if op_results(op)[index].first_use != NULL:
            return False
    return not must_stay(op) and allows_removal(all_effects(op, LASTING))


def effects(Operation op not None):
    """What `op` may do to memory. An op with `RecursiveEffects` has those of its contents too."""
    return Effect(all_effects(live_op(op), 0))


def is_speculatable(Operation op not None):
    """Whether `op` can neither trap nor hang, so that it may run where it would not have."""
    return is_speculatable_node(live_op(op))


def is_pure(Operation op not None):
    """Whether `op` has no effects and is speculatable."""
    return not all_effects(live_op(op), ANY_EFFECT) and is_speculatable_node(live_op(op))


def is_trivially_dead(Operation op not None):
    """Whether `op` is unused, is no terminator or symbol, and at most reads and allocates."""
    return is_trivially_dead_node(live_op(op))
