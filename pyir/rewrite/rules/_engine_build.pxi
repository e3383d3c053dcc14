# Building a replacement. Python runs on the way, so all that a match points to is held first.

cdef bint is_valid_cast(int scalar, ScalarType source, ScalarType target) noexcept:
    if scalar == s.ZERO_EXTEND or scalar == s.SIGN_EXTEND or scalar == s.FLOAT_EXTEND:
        return source.width < target.width
    if scalar == s.TRUNCATE or scalar == s.FLOAT_TRUNCATE:
        return source.width > target.width
    return True


@cython.final
cdef class Builder:
    cdef Site site  # or None, to build nothing and only set `answer`
    cdef object answer
    cdef Operation root
    cdef Program program
    cdef Match* m
    cdef object wide
    cdef list types  # by slot
    cdef list parts  # by node: its value, its attribute, or how to make it
    cdef uint64_t planned, mirrored

    def __cinit__(self, Site site, Operation root not None):
        self.site, self.root, self.types, self.parts = site, root, [], []

    cdef int hold(self, Program program, Match* m) except -1:
        cdef int index, at
        self.program, self.m, self.planned, self.mirrored = program, m, 0, 0
        for index in range(program.slot_count):
            self.types.append(<object>m.types[index])
        for index in range(program.count):
            if index < m.matched and m.values[index] != NULL:
                self.parts.append(value_handle(m.values[index]))
            elif index < m.matched and m.attributes[index] != NULL:
                self.parts.append(<object>m.attributes[index])
            else:
                self.parts.append(None)
            if index >= m.matched and not m.is_wide:
                for at in range(m.nodes[index].clause_count):
                    is_true(m, m.nodes[index].clauses[at].condition)
        return 0

    cdef bint replace(self, Program program, Match* m) except -1:
        """False if the replacement cannot be built, or is what is there already."""
        cdef int index
        self.hold(program, m)
        try:
            if m.is_wide:
                settings = [m.settings[index] for index in range(m.matched)]
                self.wide = _program.WideMatch(program.rule, self.parts[:], settings, self.types)
                if not self.wide.holds():
                    return False
            if not self.plan(program.result):
                return False
            if self.site is None:
                if program.result < m.matched or m.nodes[program.result].is_fixed:
                    self.answer = self.parts[program.result]
                return self.answer is not None
            if not self.build_constants(program.result):
                return False
            value = self.build(program.result)
            if self.root.node.flags & DEAD or live_value(value) == op_results(self.root.node):
                return False
            self.site.replace(self.root.node, value.node)
            return True
        finally:
            self.wide = None
            del self.parts[:], self.types[:]

    cdef Type type_for(self, int index):
        cdef Slot* slot = &self.program.slots[self.m.nodes[index].slot]
        if not slot.is_bound and slot.shape != NONE and self.m.described[slot.shape].is_shaped:
            return boolean_like(self.types[slot.shape])
        return self.types[self.m.nodes[index].slot]

    cdef object attribute(self, int index):
        if self.m.is_wide:
            return self.wide.attribute(index)
        cdef Type type = self.types[self.m.nodes[index].slot]
        if type_of(self.m, index).is_shaped:
            type = type.element_type
        return s.attribute_of_bits(self.m.bits[index], type)

    cdef bint plan(self, int index) except -1:
        cdef Node* node = &self.m.nodes[index]
        cdef int at
        if self.planned & bit(index) or isinstance(self.parts[index], Value):
            return True
        self.planned |= bit(index)
        if node.is_fixed:
            part, type = self.attribute(index), self.type_for(index)
            if part is not None and s.scalar_type(<PyObject*>type).is_shaped:
                part = _program.splat(part, type)
        else:
            for at in range(node.operand_count):
                if not self.plan(node.operands[at]):
                    return False
            if node.kind == OPERATION:
                part = self.plan_operation(index)
            else:
                part = [
                    self.attribute(node.operands[node.operand_count + at])
                    for at in range(node.keyword_count)
                ]
                part = None if None in part else part
        self.parts[index] = part
        return part is not None

    cdef object plan_operation(self, int index):
        """An op's info and properties, or () for a cast that is none, or None."""
        cdef Node* node = &self.m.nodes[index]
        cdef int scalar = node.scalar, mode = mode_of(self.m, node), flags = 0, at
        cdef ScalarType source = type_of(self.m, node.operands[0]), target = type_of(self.m, index)
        cdef Clause* clause
        for at in range(node.clause_count):
            clause = &node.clauses[at]
            if clause.condition == NONE or (
                self.wide.is_true(clause.condition) if self.m.is_wide
                else is_true(self.m, clause.condition)
            ):
                flags |= clause.flags & kept_flags(self.m, clause.source)
        inputs = tuple([self.type_for(node.operands[at]) for at in range(node.operand_count)])
        output, name = self.type_for(index), self.root.name
        if scalar == s.RESIZE_S or scalar == s.RESIZE_U:
            if inputs[0] is output:
                return ()
            if source.width > target.width and not source.is_index and not target.is_index:
                scalar, flags = s.TRUNCATE, 0
            elif not source.is_index and not target.is_index:
                scalar = s.SIGN_EXTEND if scalar == s.RESIZE_S else s.ZERO_EXTEND
        if not is_valid_cast(scalar, source, target):
            return None
        kind = _program.kind_for(name, scalar, flags, mode, inputs, output)
        if kind is None and (scalar == s.COMPARE or scalar == s.FCOMPARE):
            self.mirrored |= bit(index)
            mode = MIRRORED[scalar == s.FCOMPARE][mode]
            kind = _program.kind_for(name, scalar, flags, mode, inputs, output)
        return kind

    cdef bint build_constants(self, int index) except -1:
        """They come first, since a dialect may refuse one."""
        cdef Node* node = &self.m.nodes[index]
        cdef int at
        if isinstance(self.parts[index], Value):
            return True
        if not node.is_fixed:
            for at in range(node.operand_count):
                if not self.build_constants(node.operands[at]):
                    return False
            return True
        try:
            built = self.site.materialize(self.root, self.parts[index], self.type_for(index))
        except NoConstantError:
            return False
        self.parts[index] = None if built is None else as_value(built)
        return built is not None

    cdef Value build(self, int index):
        cdef Node* node = &self.m.nodes[index]
        cdef int at
        part = self.parts[index]
        if isinstance(part, Value):
            return <Value>part
        cdef list operands = [self.build(node.operands[at]) for at in range(node.operand_count)]
        if self.mirrored & bit(index):
            operands.reverse()
        if node.kind == USER_OP:
            part = _program.construct(
                self.program.rule.nodes[index], operands + part, self.type_for(index)
            )
        elif part:
            part = self.build_operation(part[0], part[1], operands, self.type_for(index), index)
        else:
            part = operands[0]
        self.parts[index] = part = as_value(part)
        return <Value>part

    cdef Operation build_operation(
        self, OpInfo info, DictionaryAttr properties, list operands, Type type, int index
    ):
        cdef OpNode* root = live_op(self.root)
        cdef uint32_t at, count = len(operands)
        cdef bint succeeds_root = index == self.program.result and root.info == <PyObject*>info
        cdef bint is_root = succeeds_root and root.properties == <PyObject*>properties
        is_root = is_root and root.operand_count == count
        for at in range(count):
            live_value(operands[at])
            is_root = is_root and op_operands(root)[at].value == (<Value>operands[at]).node
        if is_root:
            return self.root
        cdef OpNode* op = new_op(info, count, 1, 0, 0)
        set_type(op_results(op), type)
        set_properties(op, properties)
        if succeeds_root and root.flags & HAS_ATTRIBUTES:
            set_attributes(op, <DictionaryAttr>op_attributes(root))
        for at in range(count):
            set_use(&op_operands(op)[at], (<Value>operands[at]).node)
        cdef Operation built = op_handle(op)
        self.site.insert(op, root)
        return built
