# Part of _executor.pyx: the common case of each instruction, in which no object is involved.

cdef inline bint compute(PyObject* instruction, Cell* cells) noexcept:
    """False unless the operands are plain numbers and so are the results."""
    cdef uint64_t operands[3]
    cdef uint64_t results[2]
    cdef uint32_t index
    cdef uint32_t* at = (<Instruction>instruction).operands.at
    cdef uint32_t* kinds = (<Instruction>instruction).operands.kinds
    for index in range((<Instruction>instruction).operands.count):
        if <size_t>cells[at[index]].held != kinds[index]:
            return False
        operands[index] = cells[at[index]].bits
    if evaluate(&(<Instruction>instruction).computation, operands, results) != VALUE:
        return False
    at, kinds = (<Instruction>instruction).results.at, (<Instruction>instruction).results.kinds
    for index in range((<Instruction>instruction).results.count):
        if holds_object(&cells[at[index]]):
            return False  # dropping it could run a finalizer
        cells[at[index]] = Cell(results[index], <PyObject*><size_t>kinds[index])
    return True


cdef inline PyObject* jump(PyObject* instruction, Cell* cells) noexcept:
    """The next block's instructions. NULL, with nothing done, if the edge needs more care."""
    cdef Py_ssize_t choice = 0
    cdef Cell* condition
    if (<Instruction>instruction).inputs.count:
        condition = &cells[(<Instruction>instruction).inputs.at[0]]
        choice = condition.bits == 0
        if (<Instruction>instruction).has_cases or not holds_integer(condition):
            return NULL
    if choice >= PyTuple_GET_SIZE((<Instruction>instruction).targets):
        return NULL
    cdef PyObject* taken = PyTuple_GET_ITEM((<Instruction>instruction).targets, choice)
    return move_to((<Exit>taken).code, <PyObject*>(<Exit>taken).forwarded, cells, 0)


cdef inline PyObject* move_to(
    PyObject* code, PyObject* values, Cell* cells, uint32_t first
) noexcept:
    """Give plain numbers to a block's arguments from `first` on, and return its instructions."""
    cdef Cell moved[MOST_MOVED]
    cdef uint32_t index, count = (<Slots>values).count
    if code == NULL or count > MOST_MOVED or first + count != (<Code>code).parameters.count:
        return NULL
    cdef uint32_t* targets = (<Code>code).parameters.at + first
    for index in range(count):
        moved[index] = cells[(<Slots>values).at[index]]
        if <size_t>moved[index].held - 1 >= F64 or holds_object(&cells[targets[index]]):
            return NULL
    for index in range(count):
        cells[targets[index]] = moved[index]
    return <PyObject*>(<Code>code).instructions


cdef inline PyObject* repeat(PyObject* loop, PyObject* instruction, Cell* cells) noexcept:
    """Like `jump`, for the end of a counted loop's body."""
    if loop == NULL or not (<Waiting>loop).trips:
        return NULL
    cdef PyObject* body = (<Waiting>loop).body
    cdef PyObject* found = move_to(body, <PyObject*>(<Instruction>instruction).passed, cells, 1)
    if found != NULL:
        (<Waiting>loop).count(&cells[(<Code>body).parameters.at[0]])
    return found


cdef inline bint access(Instruction instruction, Cell* cells, int64_t address) except -1:
    cdef Pages pages = (<View>cells[instruction.inputs.at[0]].held)._allocation
    cdef Cell* cell
    if instruction.opcode == STORE:
        cell = &cells[instruction.passed.at[0]]
        if pages.is_constant or cell.held == NULL:
            return False
        pages.write(address, cell[0])
        return True
    cell = pages.find(address)
    if cell == NULL or cell.held == NULL:
        return False
    if holds_object(cell):
        assign(
            &cells[instruction.results.at[0]],
            unboxed(<object>cell.held, instruction.results.kinds[0]),
        )
    else:
        assign(&cells[instruction.results.at[0]], cell[0])
    return True
