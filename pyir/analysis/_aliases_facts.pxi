# Part of _aliases.pyx: asking each kind of op for its extent once.

@cython.final
cdef class FactCache(Scope):
    def __cinit__(self, context):
        self.context, self.kept, self.classes, self.distinct = context, [], {}, {}

    def __dealloc__(self):
        free_map(&self.buckets)


cdef FactCache latest_cache = FactCache(None)


cdef FactCache cache_for(object context):
    global latest_cache
    if latest_cache.context is not context or len(latest_cache.kept) >= MOST_REMEMBERED:
        latest_cache = FactCache(context)
    return latest_cache


cdef inline void* key_word(OpNode* op, size_t at) noexcept:
    if at == 0:
        return <void*>(<size_t>(<OpInfo>op.info).serial | <size_t>op.result_count << 32)
    if at < 3:
        return op.properties if at == 1 else op_attributes(op)
    if at - 3 < op.result_count:
        return op_results(op)[at - 3].type
    value = op_operands(op)[at - 3 - op.result_count].value
    return value.type if value != NULL else NULL


cdef Facts* facts_in(FactCache cache, OpNode* op) except NULL:
    cdef size_t at, size = 3 + op.result_count + op.operand_count
    cdef uint64_t hash = 0
    for at in range(size):
        hash = mix(hash, <size_t>key_word(op, at))
    cdef Facts* facts = <Facts*>map_get(&cache.buckets, <void*>(hash | 1))
    while facts != NULL:
        at = 0
        while at < size == facts.key_size and facts.key[at] == key_word(op, at):
            at += 1
        if at == size:
            return facts
        facts = facts.next
    facts = <Facts*>cache.allocate(sizeof(Facts))
    facts.key, facts.key_size = <void**>cache.allocate(size * sizeof(void*)), size
    for at in range(size):
        facts.key[at] = key_word(op, at)
        if at and facts.key[at] != NULL:
            cache.kept.append(<object>facts.key[at])
    freeze(op)
    try:
        ask_for_facts(cache, op, facts)
    finally:
        thaw(op)
    facts.next = <Facts*>map_get(&cache.buckets, <void*>(hash | 1))
    map_entry(&cache.buckets, <void*>(hash | 1))[0] = <size_t>facts
    return facts


cdef bint does_more_than_its_role(OpNode* op) except -1:
    cdef Role role = memory_role(op)
    if role == LOAD or role == STORE:
        return own_effects(op) & ~(READS if role == LOAD else WRITES) != 0
    return role == VIEW and own_effects(op) != 0


cdef int ask_for_facts(FactCache cache, OpNode* op, Facts* facts) except -1:
    facts.size = NOT_KNOWN
    if memory_role(op) == NO_ROLE or does_more_than_its_role(op):
        return 0
    answer = checked_extent((<MemoryTable>memory_table(op)).interface, op_handle(op))
    if answer is None:
        return 0
    (
        facts.size, facts.has_offset, facts.offset, strides, bounds, path, facts.in_bytes,
        facts.alignment, facts.is_constant,
    ) = answer
    facts.is_plain, facts.rank = True, len(<list>strides)
    facts.strides = numbers_of(cache, strides)
    facts.bounds = numbers_of(cache, bounds) if len(<list>bounds) == facts.rank else NULL
    cache.kept.append(path)
    facts.alias_class = <AliasClass*>cache.allocate(sizeof(AliasClass))
    facts.alias_class.unread_path = <PyObject*>path
    return 0


cdef ClassNode* class_node(Aliases aliases, AliasClass* alias_class) except? NULL:
    if alias_class != NULL and alias_class.unread_path != NULL:
        freeze(aliases.scope.top.owner)
        try:
            alias_class.node = enter_path(aliases.facts_cache, <object>alias_class.unread_path)
        finally:
            thaw(aliases.scope.top.owner)
        alias_class.unread_path = NULL
    return alias_class.node if alias_class != NULL else NULL


cdef ClassNode* enter_path(FactCache cache, object path) except? NULL:
    cdef ClassNode* node = NULL
    cdef ClassNode* child
    for step in path:
        key = (<size_t>node, step)
        child = <ClassNode*>cache.allocate(sizeof(ClassNode)) if key not in cache.classes else NULL
        if child != NULL:
            child.parent, child.root = node, child
            if node != NULL:
                child.root, child.depth = node.root, node.depth + 1
        node = <ClassNode*><size_t>cache.classes.setdefault(key, <size_t>child)
    return node


cdef int64_t* numbers_of(FactCache cache, list numbers) except NULL:
    cdef int64_t* copy = <int64_t*>cache.allocate(len(numbers) * sizeof(int64_t))
    cdef Py_ssize_t at
    for at in range(len(numbers)):
        copy[at] = numbers[at]
    return copy
