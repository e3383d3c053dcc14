"""The interpreter's loop.

`_program` turns each block into instructions when it first runs. Each call has a frame of cells,
which the regions nested in it share. Ops that wait for a region or a callee lie on an explicit
stack, so no stack of C or Python grows with the program. An instruction takes its common case
here, and leaves any other, errors included, to the Python function that it also holds.
"""

cimport cython
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.list cimport PyList_GET_ITEM
from cpython.object cimport PyObject
from cpython.ref cimport Py_XDECREF, Py_XINCREF
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memset

from pyir._storage._containers cimport (
    PointerMap, allocate_zeroed, free_map, map_entry, map_get, new_counters, new_map,
)
from pyir._storage._handles cimport Operation, live_op
from pyir._storage._platform cimport deallocate, try_allocate_zeroed, try_reallocate
from pyir.ir._control_table cimport OUTSIDE, choice_for, choice_table, has_cases
from pyir.scalars._compute cimport (
    VALUE, Computation, computation_of, evaluate,
)

from types import GeneratorType

from pyir.errors import InterpreterError

cdef extern from "Python.h":
    long long PyLong_AsLongLongAndOverflow(PyObject* number, int* overflow)

include "_executor_cells.pxi"
include "_executor_memory.pxi"

cdef object GENERATOR = GeneratorType

cdef enum:
    MOST_MOVED = 16


cpdef enum Opcode:  # what it makes of `inputs` and `passed`
    PYTHON          # nothing
    COMPUTE         # nothing
    CONSTANT        # nothing
    LOAD            # the view and its indices
    STORE           # the same; the value
    JUMP            # any condition
    LEAVE           # any condition; what it hands over
    ENTER           # any condition, or the bounds of a counter; what it passes
    CALL            # the callee, if it is a value; the arguments


@cython.final
@cython.no_gc
cdef class Exit:
    """An edge: the number of the block that it goes to, and the values that it forwards."""

    cdef Py_ssize_t block
    cdef Slots forwarded
    cdef PyObject* code  # the block's Code, which its Function keeps, once the edge has been taken

    def __cinit__(self, size_t block, Slots forwarded not None):
        self.block, self.forwarded = block, forwarded


@cython.final
cdef class Instruction:
    cdef public Opcode opcode
    cdef readonly Operation op       # None for the end of a block that has no terminator
    cdef Slots operands, results
    cdef public Slots inputs, passed
    cdef public object method        # (interpreter, *operands) -> outcome
    cdef public object follow        # of a terminator: (outcome) -> (block or OUTSIDE, values)
    cdef public bint is_single       # the outcome is the one result, and no tuple
    cdef public bint is_unsigned     # a counter's bounds
    cdef bint has_cases
    cdef dict choices                # of a long switch: from the condition's bits
    cdef public tuple targets        # JUMP: Exits. ENTER: regions, or OUTSIDE
    cdef public tuple exits, entries  # ENTER: for each region, its targets and its first block
    cdef public object callee        # CALL: a function op, and then its Function
    cdef Frame constant
    cdef Computation computation

    def __cinit__(self, Operation op, Slots operands not None, Slots results not None):
        self.op, self.operands, self.results = op, operands, results
        self.has_cases = op is not None and has_cases(live_op(op))
        if self.has_cases:
            self.choices = choice_table(live_op(op))

    def set_constant(self, value):
        self.constant = Frame.__new__(Frame)
        self.constant.reserve(1)
        assign(self.constant.cells, unboxed(value, self.results.kinds[0]))
        self.opcode = CONSTANT

    def try_computing(self):
        """Become a COMPUTE, if the op says what it computes and its types are those of C."""
        cdef uint32_t index
        cdef Slots slots
        if not computation_of(live_op(self.op), &self.computation) or not self.computation.in_bits:
            return
        for slots in (self.operands, self.results):
            for index in range(slots.count):
                if slots.kinds[index] == OBJECT:
                    return
        if self.operands.count <= 3 and 1 <= self.results.count <= 2:
            self.opcode = COMPUTE


@cython.final
cdef class Code:
    cdef Slots parameters
    cdef public tuple instructions  # None until the block first runs

    def __cinit__(self, Slots parameters not None):
        self.parameters = parameters


cdef class Function:
    """A subclass has `translate(block)`, and `call_external(arguments)` if there is no block 0."""

    cdef readonly list blocks
    cdef public uint32_t size  # of a frame; it grows as more blocks are translated

    def __cinit__(self, *arguments):
        self.blocks = []


@cython.final
@cython.internal
@cython.freelist(16)
cdef class Waiting:
    """An op that waits for a region or a callee, and where to go on afterwards."""

    cdef Instruction instruction
    cdef Function function
    cdef Frame frame
    cdef tuple instructions
    cdef Py_ssize_t position
    cdef object generator
    cdef bint is_call
    cdef int region
    cdef uint64_t counter, step, trips
    cdef size_t counter_kind  # 0 unless it counts
    cdef PyObject* body       # then its Code, once that has run

    cdef inline void count(self, Cell* counter) noexcept:
        assign(counter, Cell(self.counter, <PyObject*>self.counter_kind))
        self.counter = self.counter + self.step & ~<uint64_t>0 >> (64 - self.counter_kind)
        self.trips -= 1


cdef class Machine:
    """A subclass has `function_of(op)`, `resolve(request)`, `pause(op, operands)` and `blame`."""

    cdef public object interpreter
    cdef public uint64_t steps, next_pause, calls, call_limit
    cdef Run current

    def execute(self, Function function not None, tuple arguments not None):
        cdef Run run = Run.__new__(Run), outer = self.current
        cdef uint64_t calls = self.calls
        run.machine, run.waiting, run.transfer = self, [], Frame.__new__(Frame)
        self.current = run
        try:
            run.offer(arguments)
            self.calls += 1
            if not function.blocks:
                return function.call_external(arguments)
            run.start_call(function)
            run.loop()
            return run.offered()
        except Exception as error:
            self.blame(error, run.culprit(), run.callers())
            raise
        finally:
            self.current, self.calls = outer, calls

    def running(self):
        """The Function that is running, or None."""
        return None if self.current is None else self.current.function

    def read(self, uint32_t slot):
        """What a slot of the running function holds."""
        cdef Cell unset = Cell(0, NULL)
        cdef Frame frame = None if self.current is None else self.current.frame
        return boxed(&frame.cells[slot] if frame is not None and slot < frame.size else &unset)


@cython.final
@cython.internal
cdef class Run:
    cdef Machine machine
    cdef list waiting
    cdef Function function
    cdef Frame frame
    cdef tuple instructions  # None once the run is over
    cdef Py_ssize_t position  # of the next one
    cdef Frame transfer      # values on their way to a block, or to results
    cdef uint32_t count      # how many those are

    cdef Operation culprit(self):
        if self.position and (<Instruction>self.instructions[self.position - 1]).op is not None:
            return (<Instruction>self.instructions[self.position - 1]).op
        return (<Waiting>self.waiting[-1]).instruction.op if self.waiting else None

    cdef list callers(self):
        cdef Waiting each
        return [each.instruction.op for each in reversed(self.waiting) if each.is_call]

    # Moving values

    cdef inline int gather(self, Slots slots) except -1:
        cdef uint32_t index
        cdef Cell* cell
        if slots.count > self.transfer.size:
            self.transfer.reserve(slots.count)
        for index in range(slots.count):
            cell = &self.frame.cells[slots.at[index]]
            if cell.held == NULL:
                boxed(cell)  # raises
            assign(&self.transfer.cells[index], cell[0])
        self.count = slots.count
        return 0

    cdef int offer(self, tuple values) except -1:
        cdef uint32_t index
        self.transfer.reserve(len(values))
        self.count = len(values)
        for index in range(self.count):
            assign(&self.transfer.cells[index], Cell(0, <PyObject*>values[index]))
        return 0

    cdef tuple offered(self):
        cdef uint32_t index
        return tuple([boxed(&self.transfer.cells[index]) for index in range(self.count)])

    cdef inline int bind(self, Slots slots, uint32_t first, const char* noun) except -1:
        cdef uint32_t index
        cdef Cell cell
        if slots.count != first + self.count:
            refuse_count(slots.count, noun, first + self.count)
        for index in range(self.count):
            cell = self.transfer.cells[index]
            if holds_object(&cell):
                cell = unboxed(<object>cell.held, slots.kinds[first + index])
            assign(&self.frame.cells[slots.at[first + index]], cell)
        return 0

    # Control

    @cython.wraparound(False)
    cdef inline int go_to(self, Py_ssize_t block, uint32_t produced) except -1:
        """Returns the slot of the first argument, if the op produces that."""
        cdef Code code = <Code>self.function.blocks[block]
        if code.instructions is None:
            self.function.translate(block)
        if self.frame.size < self.function.size:
            self.frame.reserve(self.function.size)
        self.bind(code.parameters, produced, "block arguments")
        self.instructions, self.position = code.instructions, 0
        return code.parameters.at[0] if produced else 0

    cdef Waiting suspend(self, Instruction instruction, object generator, bint is_call):
        cdef Waiting top = Waiting.__new__(Waiting)
        if is_call and self.machine.calls >= self.machine.call_limit:
            self.machine.refuse_call()
        top.instruction, top.generator, top.is_call = instruction, generator, is_call
        top.function, top.frame = self.function, self.frame
        top.instructions, top.position = self.instructions, self.position
        self.machine.calls += is_call
        self.waiting.append(top)
        return top

    cdef int resume(self) except -1:
        cdef Waiting top = <Waiting>self.waiting.pop()
        self.machine.calls -= top.is_call
        self.function, self.frame = top.function, top.frame
        self.instructions, self.position = top.instructions, top.position
        return 0

    cdef int start_call(self, Function function) except -1:
        self.function, self.frame = function, Frame.__new__(Frame)
        self.go_to(0, 0)
        return 0

    cdef int call(self, Instruction instruction) except -1:
        cdef Function function
        if instruction.inputs.count:
            function = self.machine.function_of(self.frame.values(instruction.inputs)[0])
        else:
            if not isinstance(instruction.callee, Function):
                instruction.callee = self.machine.function_of(instruction.callee)
            function = instruction.callee
        self.gather(instruction.passed)
        if function.blocks:
            self.suspend(instruction, None, True)
            return self.start_call(function)
        self.offer(function.call_external(self.offered()))
        return self.bind(instruction.results, 0, "results")

    cdef inline int choose(self, Instruction instruction) except -2:
        """-1 if the op has no condition."""
        if not instruction.inputs.count:
            return -1
        cdef Cell* condition = &self.frame.cells[instruction.inputs.at[0]]
        cdef int choice = -1
        if holds_integer(condition):
            if not instruction.has_cases:
                return condition.bits == 0
            if instruction.choices is not None:
                return instruction.choices.get(condition.bits, 0)
            choice = choice_for(live_op(instruction.op), condition.bits)
        return self.machine.choose(instruction.op, boxed(condition)) if choice < 0 else choice

    cdef int enter(self, Instruction instruction) except -1:
        cdef int choice = -1
        cdef Cell bounds[3]
        cdef uint64_t bias
        cdef uint32_t index
        if instruction.inputs.count != 3:
            choice = self.choose(instruction)
            self.gather(instruction.passed)
            return self.flow(self.suspend(instruction, None, False), instruction.targets, choice)
        for index in range(3):
            bounds[index] = self.frame.cells[instruction.inputs.at[index]]
            if not holds_integer(&bounds[index]):
                number = self.machine.bits_of(boxed(&bounds[index]), instruction.inputs.kinds[0])
                bounds[index] = Cell(number, <PyObject*><size_t>instruction.inputs.kinds[0])
        bias = 0 if instruction.is_unsigned else <uint64_t>1 << (<size_t>bounds[0].held - 1)
        cdef uint64_t lower = bounds[0].bits ^ bias, upper = bounds[1].bits ^ bias
        if lower < upper and (bounds[2].bits == 0 or bounds[2].bits & bias):
            raise InterpreterError(f"the step is {boxed(&bounds[2])}, but must be positive")
        self.gather(instruction.passed)
        cdef Waiting top = self.suspend(instruction, None, False)
        top.counter, top.step = bounds[0].bits, bounds[2].bits
        top.counter_kind = <size_t>bounds[0].held
        top.trips = (upper - lower - 1) // top.step + 1 if lower < upper else 0
        return self.flow(top, instruction.targets, -1)

    cdef int flow(self, Waiting top, tuple targets, int choice) except -1:
        """Take the values in `transfer` to one of the targets of the op that waits on top."""
        cdef uint32_t slot
        if top.counter_kind:
            choice = top.trips == 0  # `_program` lists the body first
        if choice >= len(targets) or (choice < 0 and len(targets) != 1):
            raise InterpreterError(
                "nothing says where control goes next: an op that chooses needs `BranchOn`"
            )
        top.region = targets[max(choice, 0)]
        if top.region == OUTSIDE:
            self.resume()
            return self.bind(top.instruction.results, 0, "results")
        slot = self.go_to(top.instruction.entries[top.region], top.counter_kind != 0)
        if top.counter_kind:
            top.body = <PyObject*>self.function.blocks[top.instruction.entries[top.region]]
            top.count(&self.frame.cells[slot])
        return 0

    cdef int leave(self, Instruction instruction) except -1:
        """Leave the region. With no instruction, its values are in `transfer` already."""
        cdef Waiting top = <Waiting>self.waiting[-1] if self.waiting else None
        cdef bint is_flow = top is not None and top.instruction.opcode == ENTER
        cdef int choice = self.choose(instruction) if is_flow and instruction is not None else -1
        if instruction is not None:
            is_whole = top is not None and top.generator is not None and not top.is_call
            self.gather(instruction.operands if is_whole else instruction.passed)
        if top is None:
            self.instructions, self.position = None, 0
            return 0
        if is_flow:
            return self.flow(top, top.instruction.exits[top.region], choice)
        self.resume()
        if top.generator is None:
            return self.bind(top.instruction.results, 0, "results")
        return self.advance(top.instruction, top.generator, self.offered())

    # Python

    cdef int ask_python(self, Instruction instruction) except -1:
        operands = self.frame.values(instruction.operands)
        outcome = instruction.method(self.machine.interpreter, *operands)
        if type(outcome) is GENERATOR:
            return self.advance(instruction, outcome, None)
        return self.conclude(instruction, outcome)

    cdef int advance(self, Instruction instruction, object generator, object answer) except -1:
        cdef Function callee
        while True:
            try:
                request = generator.send(answer)
            except StopIteration as stop:
                return self.conclude(instruction, stop.value)
            callee, block, arguments = self.machine.resolve(request)
            if block != OUTSIDE:
                break
            answer = () if callee is None else callee.call_external(arguments)
        self.offer(arguments)
        self.suspend(instruction, generator, callee is not None)
        if callee is not None:
            return self.start_call(callee)
        self.go_to(block, 0)
        return 0

    cdef int conclude(self, Instruction instruction, object outcome) except -1:
        if instruction.is_single and outcome is not None:
            outcome = (outcome,)
        if instruction.follow is None:
            if instruction.results.count:
                self.offer(outcome if type(outcome) is tuple else self.machine.listed(outcome))
                self.bind(instruction.results, 0, "results")
            return 0
        block, values = instruction.follow(outcome)
        self.offer(values)
        if block == OUTSIDE:
            # Not from here: a chain of terminators that each wait would recurse.
            self.instructions, self.position = (instruction, HAND_OVER), 1
        else:
            self.go_to(block, 0)
        return 0

    cdef void sprint(self) noexcept:
        """Run arithmetic, branches and loops on plain numbers, until anything else comes."""
        cdef PyObject* instructions = <PyObject*>self.instructions
        cdef Py_ssize_t position = self.position
        cdef uint64_t steps = self.machine.steps, last = self.machine.next_pause
        cdef Cell* cells = self.frame.cells
        cdef Py_ssize_t depth = len(self.waiting)
        cdef PyObject* loop = PyList_GET_ITEM(self.waiting, depth - 1) if depth else NULL
        cdef PyObject* at
        cdef PyObject* following
        cdef Opcode opcode
        if self.frame.size < self.function.size:
            return
        while steps < last:
            at = PyTuple_GET_ITEM(<object>instructions, position)
            opcode = (<Instruction>at).opcode
            if opcode == COMPUTE and compute(at, cells):
                position += 1
            elif opcode == JUMP and (following := jump(at, cells)) != NULL:
                instructions, position = following, 0
            elif opcode == LEAVE and (following := repeat(loop, at, cells)) != NULL:
                instructions, position = following, 0
            else:
                break
            steps += 1
        self.machine.steps, self.position = steps, position
        self.instructions = <tuple>instructions

    cdef int loop(self) except -1:
        cdef Instruction instruction
        cdef Exit taken
        cdef int64_t address
        while self.instructions is not None:
            if self.instructions[self.position] is HAND_OVER:
                self.leave(None)
                continue
            self.sprint()
            instruction = <Instruction>self.instructions[self.position]
            self.position += 1
            if instruction.op is not None or self.position == 1:  # an empty block counts too
                self.machine.steps += 1
                if self.machine.steps > self.machine.next_pause:
                    self.machine.pause(instruction.op)
            if instruction.opcode == CONSTANT:
                assign(&self.frame.cells[instruction.results.at[0]], instruction.constant.cells[0])
            elif instruction.opcode == JUMP:
                taken = <Exit?>instruction.targets[max(self.choose(instruction), 0)]
                self.gather(taken.forwarded)
                self.go_to(taken.block, 0)
                taken.code = <PyObject*>self.function.blocks[taken.block]
            elif instruction.opcode == LEAVE:
                self.leave(instruction)
            elif instruction.opcode == ENTER:
                self.enter(instruction)
            elif instruction.opcode == CALL:
                self.call(instruction)
            elif instruction.opcode == LOAD or instruction.opcode == STORE:
                address = locate(self.frame.cells, instruction.inputs)
                if address < 0 or not access(instruction, self.frame.cells, address):
                    self.ask_python(instruction)
            elif instruction.opcode == PYTHON:
                self.ask_python(instruction)
            elif not compute(<PyObject*>instruction, self.frame.cells):
                self.ask_python(instruction)
        return 0


cdef int refuse_count(uint32_t expected, const char* noun, uint32_t given) except -1:
    raise InterpreterError(f"expected values for {expected} {noun.decode()}, but got {given}")


cdef Instruction HAND_OVER = Instruction(None, Slots([]), Slots([]))

include "_executor_plain.pxi"
