# Part of _aliases.pyx: what a function may read and write.
#
# A summary is two masks. Bit n stands for the memory that argument n is an address in, and the top
# bit for any memory. A function's own stack slots do not count. Summaries are made when first
# needed, callees first; a function that is met again while its summary is being made touches all.

cdef uint64_t ANY_MEMORY = <uint64_t>1 << 63


cdef struct Summary:
    OpNode* function
    OpNode* cursor
    uint64_t reads
    uint64_t writes


cdef tuple TOUCHES_ALL = (ANY_MEMORY, ANY_MEMORY)


cdef OpNode* trusted_callee(Aliases aliases, OpNode* call) except? NULL:
    cdef OpNode* callee = resolve_callee(call)
    if callee == NULL or function_body(callee) == NULL or function_body(callee).first == NULL:
        return NULL
    if parent_op(callee) != aliases.table:  # its globals and its data layout may be others
        return NULL
    return NULL if symbol_linkage(callee) & REPLACEABLE else callee


cdef int narrow_to_callee(Aliases aliases, OpNode* call, Touch* touch) except -1:
    cdef uint64_t reads, writes
    cdef Span span
    freeze(call)
    try:
        callee = trusted_callee(aliases, call) if aliases.summaries is not None else NULL
        if callee == NULL or not call_arguments(call, &span):
            return 0
        reads, writes = summary_of(aliases, callee)
    finally:
        thaw(call)
    if touch.reads_all and not reads >> min(span.count, 63):
        touch.reads = passed_memory(aliases, call, span, reads, &touch.read_count)
        touch.reads_all = False
    if touch.writes_all and not writes >> min(span.count, 63):
        touch.writes = passed_memory(aliases, call, span, writes, &touch.write_count)
        touch.writes_all = False
    return 0


cdef Spot* passed_memory(
    Aliases aliases, OpNode* call, Span span, uint64_t mask, uint32_t* count
) except NULL:
    cdef uint32_t at, most = min(span.count, 63) if mask else 0
    cdef Spot* spots = <Spot*>aliases.scope.allocate(most * sizeof(Spot))
    for at in range(most):
        value = op_operands(call)[span.start + at].value
        if mask >> at & 1 and value != NULL:
            all_of(&spots[count[0]], aliases.address(value).origin)
            count[0] += 1
    return spots


cdef tuple summary_of(Aliases aliases, OpNode* function):
    """The function's tree must be frozen."""
    known = aliases.summaries.get(op_handle(function))
    if known is not None:
        return known
    cdef Stack pending = new_stack()
    cdef Summary* summary
    cdef OpNode* callee = function
    try:
        while callee != NULL or pending.size:
            if callee != NULL:
                aliases.summaries[op_handle(callee)] = TOUCHES_ALL
                summary = <Summary*>aliases.scope.allocate(sizeof(Summary))
                summary.function, summary.cursor = callee, next_op_into(callee, callee)
                push(&pending, summary)
            summary = <Summary*>pending.items[pending.size - 1]
            callee = continue_summary(aliases, summary)
            if callee == NULL:
                aliases.summaries[op_handle(summary.function)] = summary.reads, summary.writes
                pop(&pending)
    finally:
        free_stack(&pending)
    return aliases.summaries[op_handle(function)]


cdef OpNode* continue_summary(Aliases aliases, Summary* summary) except? NULL:
    """Go on until the end, or until a callee that has no summary yet, which is returned."""
    cdef OpNode* op
    cdef OpNode* callee
    cdef Touch touch
    cdef uint32_t at
    while summary.cursor != NULL and not summary.reads & summary.writes & ANY_MEMORY:
        op = summary.cursor
        callee = trusted_callee(aliases, op) if is_call(op) else NULL
        if callee != NULL and op_handle(callee) not in aliases.summaries:
            return callee
        if aliases.touch(op, &touch):
            summary.reads |= ANY_MEMORY if touch.reads_all else 0
            summary.writes |= ANY_MEMORY if touch.writes_all else 0
            for at in range(touch.read_count):
                if not aliases.is_constant(touch.reads[at].origin):
                    summary.reads |= mask_of(aliases, summary.function, touch.reads[at].origin)
            for at in range(touch.write_count):
                summary.writes |= mask_of(aliases, summary.function, touch.writes[at].origin)
        if runs_in_place(op):
            summary.cursor = next_op_into(op, summary.function)
        else:
            summary.cursor = next_op_over(op, summary.function)
    return NULL


cdef uint64_t mask_of(Aliases aliases, OpNode* function, ValueNode* origin) except? 1:
    if origin.flags & IS_ARGUMENT:
        body = function_body(function)
        if body != NULL and value_block(origin) == body.first and origin.index < 63:
            return <uint64_t>1 << origin.index
        return ANY_MEMORY
    return 0 if STACK <= origin_of(aliases, origin).kind <= HEAP else ANY_MEMORY


def summarize(dict summaries not None, Operation function not None):
    """The masks of what a function reads and of what it writes."""
    cdef Aliases aliases = Aliases(Scope())
    cdef OpNode* node = live_op(function)
    freeze(node)
    try:
        if function_body(node) == NULL or function_body(node).first == NULL:
            return TOUCHES_ALL
        if symbol_linkage(node) & REPLACEABLE:
            return TOUCHES_ALL
        aliases.summaries, aliases.scope.top = summaries, function_body(node)
        aliases.start()
        return summary_of(aliases, node)
    finally:
        thaw(node)
