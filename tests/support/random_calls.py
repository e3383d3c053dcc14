"""Random programs of several functions: calls, recursion, function values, globals, stack slots.

The entry is `@f<seed>(i64, i64) -> i64`, as in `random_programs`. A function that a later one
calls starts by spending fuel, and returns at once when there is none.
"""

from typing import NamedTuple

from support.random_programs import CELLS, Program, typed

SLOT = "memref<i64>"
STATE = [("%total", SLOT), ("%fuel", SLOT), ("%cells", CELLS)]


class Helper(NamedTuple):
    name: str
    inputs: list
    results: list
    usual: list  # for each input, a number that every call passes, or None
    is_guarded: bool

    def type(self, state):
        return f"({', '.join(state + self.inputs)}) -> ({', '.join(self.results)})"


class CallingProgram(Program):
    def __init__(self, seed):
        super().__init__(seed, structured=seed % 3 != 0)
        self.seed, self.position = seed, -1
        self.state = [] if self.chance(0.4) else STATE  # passed to each function, or else global
        self.helpers = [self.plan(number) for number in range(self.random.randint(1, 5))]
        self.plain += [self.call, self.slot_access, self.slot_access, self.global_access] * 2
        self.plain += [self.bounds_check] * 2

    def plan(self, number):
        if number and self.chance(0.2):
            return self.last._replace(name=f"@f{self.seed}_{number}")
        inputs = [*self.some_types(), *[SLOT] * self.random.choice([0, 0, 1, 2])]
        usual = [
            self.random.randint(0, 3) if type[0] == "i" and self.chance(0.3) else None
            for type in inputs
        ]
        name = f"@f{self.seed}_{number}"
        self.last = Helper(name, inputs, self.some_types(), usual, self.chance(0.4))
        return self.last

    def constant(self, type):
        if type != SLOT:
            return super().constant(type)
        initial = self.value("i64")
        slot = self.emit(f"memref.alloca() : {SLOT}", SLOT)
        self.emit(f"memref.store {initial}, {slot}[] : {SLOT}")
        return slot

    def slot_access(self):
        self.access(f"{self.value(SLOT)}[] : {SLOT}")

    def global_access(self):
        if self.chance(0.5):
            self.emit(f"memref.get_global @spare{self.seed} : {SLOT}", SLOT)
            self.slot_access()
        else:
            table = self.emit(f"memref.get_global @table{self.seed} : {CELLS}", CELLS)
            self.emit(f"memref.load {table}[{self.small('index', 3)}] : {CELLS}", "i64")

    def bounds_check(self):
        """A comparison with a small number, which ranges or earlier branches may decide."""
        type = self.random.choice(["i8", "i32", "i64"])
        order = self.random.choice(["slt", "sgt", "ult", "uge", "eq", "ne"])
        operands = f"{self.value(type)}, {self.literal(self.random.randint(-1, 8), type)}"
        self.emit(f"arith.cmpi {order}, {operands} : {type}", "i1")

    def call(self, results=None):
        """Call a later helper, or a guarded one. Returns the names of the results."""
        allowed = [
            helper
            for number, helper in enumerate(self.helpers)
            if (number > self.position or helper.is_guarded) and results in (None, helper.results)
        ]
        if not allowed:
            return None
        helper = self.random.choice(allowed)
        arguments = [name for name, _ in self.state] + [
            self.value(type) if usual is None else self.literal(usual, type)
            for type, usual in zip(helper.inputs, helper.usual, strict=True)
        ]
        type, callee = helper.type([type for _, type in self.state]), f"call {helper.name}"
        if self.chance(0.1):
            twin = self.random.choice([each for each in allowed if each[1:3] == helper[1:3]])
            both = [self.emit(f"func.constant {each.name} : {type}", "") for each in (helper, twin)]
            chosen = self.emit(f"arith.select {self.condition()}, {', '.join(both)} : {type}", "")
            callee = f"call_indirect {chosen}"
        self.emit(f"func.{callee}({', '.join(arguments)}) : {type}", *helper.results)
        return [name for name, _ in self.visible[len(self.visible) - len(helper.results) :]]

    def leave(self, types):
        other = types and self.value(types[0])
        values = self.call(types) if self.chance(0.4) else None
        if values is None:
            values = [self.value(type) for type in types]
        elif len(types) == 1 and types[0][0] == "i" and self.chance(0.6):
            op = self.random.choice(["addi", "muli", "andi", "xori", "subi"])
            values = [self.binary(op, values[0], other, types[0])]
        self.emit(f"return {typed(values, types)}")

    def find_state(self):
        for name, type in [] if self.state else STATE:
            self.lines.append(f"{name} = memref.get_global @{name[1:]}{self.seed} : {type}")

    def helper(self, helper):
        arguments = [(self.name(), type) for type in helper.inputs]
        self.lines, self.visible = [], list(arguments)
        self.find_state()
        self.constant("i64")
        if helper.is_guarded:
            going, seen = self.spend_fuel(), list(self.visible)
            self.lines += [f"cf.cond_br {going}, ^go, ^stop", "^stop:"]
            self.emit(f"return {typed(list(map(self.value, helper.results)), helper.results)}")
            self.lines.append("^go:")
            self.visible = seen
        self.graph(self.random.choice([1, 1, 2, 4]), lambda: self.leave(helper.results))
        listed = ", ".join(f"{name}: {type}" for name, type in self.state + arguments)
        head = f"{'' if self.chance(0.15) else 'private '}{helper.name}({listed})"
        return f"func.func {head} -> ({', '.join(helper.results)}) {{\n{self.text()}\n}}\n"

    def prologue(self):
        super().prologue()
        if not self.state:
            rest, self.lines = self.lines[len(STATE) :], []
            self.find_state()
            self.lines += rest
        spare = self.emit(f"memref.get_global @spare{self.seed} : {SLOT}", SLOT)
        self.emit(f"memref.store %b, {spare}[] : {SLOT}")
        self.call()

    def text(self):
        return "\n".join(self.lines)

    def program(self):
        numbers = [self.random.randint(-9, 9) for _ in range(4)]
        parts = [
            f'memref.global "private" constant @table{self.seed} : {CELLS} = dense<{numbers}>\n',
            *(
                f'memref.global "private" @{name[1:]}{self.seed} : {type} = dense<0>\n'
                for name, type in [("%spare", SLOT), *STATE]
            ),
            self.function(self.seed, most_blocks=5),
        ]
        for position, helper in enumerate(self.helpers):
            self.position = position
            parts.append(self.helper(helper))
        return "".join(parts)


def calling_program(seed):
    """The text of `@f<seed>`, and of the functions and globals that it uses."""
    return CallingProgram(seed).program()


def calling_module(seeds):
    return "module {\n" + "".join(map(calling_program, seeds)) + "}\n"
