"""The loop of `SinkToUser`. It finds the ops to move, and edits nothing."""

from pyir.kernel cimport (
    Op, Use, checkpoint, first_use, is_pure, next_in_walk, next_op, next_use, op_block, op_object,
    op_of, result, result_count, use_owner,
)

from pyir.kernel import frozen


cdef Op* only_user(Op* op) noexcept:
    """The one op that uses the result of `op`, or NULL."""
    cdef Use* use = first_use(result(op, 0)) if result_count(op) == 1 else NULL
    cdef Op* user = use_owner(use)
    while use != NULL and use_owner(use) == user:
        use = next_use(use)
    return user if use == NULL else NULL


def find_distant_ops(root):
    """Each pure op in `root` whose only user is further on in its block, with that user."""
    cdef list found = []
    cdef Op* top
    cdef Op* op
    cdef Op* user
    with frozen(root):
        top = op_of(root)
        op = next_in_walk(top, top)
        while op != NULL:
            checkpoint()
            user = only_user(op)
            if user != NULL and user != next_op(op) and op_block(user) == op_block(op):
                if is_pure(op):
                    found.append((op_object(op), op_object(user)))
            op = next_in_walk(op, top)
    return found
