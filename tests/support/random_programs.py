"""Seeded random programs that terminate and have no undefined behaviour.

Each is one function, `@f<seed>(i64, i64) -> i64`, with arbitrary control flow, memory, nested scf
ops and constants at the edges of their types. Every backward branch spends fuel.
"""

import random
import struct

INPUTS = [(0, 0), (1, -1), (7, 3), (-(2**63), 2**63 - 1), (0x1234_5678_9ABC_DEF1, -200)]
WIDTHS = {"i1": 1, "i8": 8, "i13": 13, "i32": 32, "i64": 64, "index": 64}
INTEGERS = ["i64", "i64", "i64", "i32", "i8", "i13", "i1", "index"]
FLOATS = ["f32", "f64"]
CELLS = "memref<4xi64>"
TOTAL = ["addi", "addi", "subi", "subi", "muli", "andi", "ori", "xori"]
TOTAL += ["maxsi", "minsi", "maxui", "minui"]
DIVISIONS = ["divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi"]
ORDERS = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]
FLOAT_ORDERS = ["oeq", "one", "olt", "oge", "ueq", "une", "ugt", "ule", "ord", "uno", "true"]
FLOAT_EDGES = [0.0, -0.0, 1.0, -1.0, 0.5, 0.1, 3.0, 1e-40, 3e38, 2.0**24]
FLOAT_EDGES += [float("inf"), float("-inf"), float("nan")]


def typed(values, types):
    return f"{', '.join(values)} : {', '.join(types)}" if values else ""


def dominators(successors):
    """For each block, the blocks that dominate it. An unreachable one gets just the entry."""

    def reached(without):
        seen, pending = set(), [0]
        while pending:
            if (block := pending.pop()) not in seen and block != without:
                seen.add(block)
                pending += successors[block]
        return seen

    blocks = range(len(successors))
    live, avoiding = reached(None), [reached(block) for block in blocks]
    return [
        [other for other in blocks if block not in avoiding[other]] if block in live else [0, block]
        for block in blocks
    ]


class Values:
    """Emits straight-line code. `visible` holds the (name, type) of each value in scope."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines, self.visible, self.count = [], [], 0

    def name(self, prefix="%v"):
        self.count += 1
        return f"{prefix}{self.count}"

    def chance(self, probability):
        return self.random.random() < probability

    def emit(self, text, *types):
        names = [self.name() for _ in types]
        self.lines.append(f"{', '.join(names)} = {text}" if names else text)
        self.visible += zip(names, types, strict=True)
        return names[0] if names else None

    def literal(self, number, type):
        if type in FLOATS:
            bits = struct.pack(">f" if type == "f32" else ">d", number).hex()
            return self.emit(f"arith.constant 0x{bits} : {type}", type)
        return self.emit(f"arith.constant {number & 1 if type == 'i1' else number} : {type}", type)

    def constant(self, type):
        if type in FLOATS:
            return self.literal(self.random.choice(FLOAT_EDGES), type)
        half = 1 << WIDTHS[type] - 1
        edges = [0, 0, 1, 1, -1, 2, 5, half - 1, -half, self.random.randrange(-half, half)]
        return self.literal(self.random.choice(edges), type)

    def value(self, type):
        known = [name for name, its_type in self.visible if its_type == type]
        if not known or self.chance(0.15):
            return self.constant(type)
        return self.random.choice(known[-4:] if self.chance(0.4) else known)

    def any_type(self):
        return self.random.choice(INTEGERS + FLOATS)

    def binary(self, op, lhs, rhs, type):
        return self.emit(f"arith.{op} {lhs}, {rhs} : {type}", type)

    def small(self, type, mask):
        """A value from 0 to `mask`."""
        if self.chance(0.5):
            return self.literal(self.random.randint(0, mask), type)
        return self.binary("andi", self.value(type), self.literal(mask, type), type)

    def convert(self, value, source, type):
        if source == type:
            return value
        if "index" in (source, type):
            op = self.random.choice(["index_cast", "index_castui"])
        else:
            op = (
                "trunci"
                if WIDTHS[source] > WIDTHS[type]
                else "ext" + self.random.choice("su") + "i"
            )
        return self.emit(f"arith.{op} {value} : {source} to {type}", type)

    def bits(self, value, type):
        """An i64 that depends on the value, but not on which NaN it is."""
        if type in FLOATS:
            is_nan = self.emit(f"arith.cmpf uno, {value}, {value} : {type}", "i1")
            stand_in, integer = self.literal(42.0, type), "i" + type[1:]
            value = self.emit(f"arith.select {is_nan}, {stand_in}, {value} : {type}", type)
            value = self.emit(f"arith.bitcast {value} : {type} to {integer}", integer)
            type = integer
        return self.convert(value, type, "i64")

    def integer_op(self):
        type = self.random.choice(INTEGERS)
        lhs = self.value(type)
        rhs = lhs if self.chance(0.1) else self.value(type)
        self.binary(self.random.choice(TOTAL), lhs, rhs, type)

    def partial_op(self):
        type = self.random.choice(["i8", "i13", "i32", "i64", "index"])
        lhs, rhs = self.value(type), self.small(type, 7)
        if self.chance(0.5):
            self.binary(self.random.choice(["shli", "shrsi", "shrui"]), lhs, rhs, type)
            return
        if self.chance(0.3):
            rhs = self.literal(self.random.choice([-2, -7, -128]), type)
        else:
            rhs = self.binary("addi", rhs, self.literal(1, type), type)
        self.binary(self.random.choice(DIVISIONS), lhs, rhs, type)

    def extended_op(self):
        type = self.random.choice(["i8", "i32", "i64"])
        operands = f"{self.value(type)}, {self.value(type)} : {type}"
        if self.chance(0.3):
            self.emit(f"arith.addui_extended {operands}, i1", type, "i1")
        else:
            self.emit(f"arith.mul{self.random.choice('su')}i_extended {operands}", type, type)

    def float_op(self):
        type = self.random.choice(FLOATS)
        op = self.random.choice(["addf", "subf", "mulf", "divf", "maximumf", "minimumf", "negf"])
        if op == "negf":
            self.emit(f"arith.negf {self.value(type)} : {type}", type)
        else:
            self.binary(op, self.value(type), self.value(type), type)

    def comparison(self):
        type = self.any_type()
        op, orders = ("cmpf", FLOAT_ORDERS) if type in FLOATS else ("cmpi", ORDERS)
        operands = f"{self.value(type)}, {self.value(type)}"
        return self.emit(f"arith.{op} {self.random.choice(orders)}, {operands} : {type}", "i1")

    def condition(self):
        return self.comparison() if self.chance(0.6) else self.value("i1")

    def selection(self):
        type = self.any_type()
        choices = f"{self.value(type)}, {self.value(type)}"
        self.emit(f"arith.select {self.condition()}, {choices} : {type}", type)

    def conversion(self):
        source, type = self.any_type(), self.any_type()
        value = self.value(source)
        if source not in FLOATS and type not in FLOATS:
            self.convert(value, source, type)
        elif source in FLOATS and type in FLOATS:
            if source != type:
                op = "extf" if type == "f64" else "truncf"
                self.emit(f"arith.{op} {value} : {source} to {type}", type)
        elif type in FLOATS and source != "index":
            self.emit(f"arith.{self.random.choice('su')}itofp {value} : {source} to {type}", type)
        elif source in FLOATS:
            for order, bound in (("olt", 1e9), ("ogt", -1e9)):
                limit = self.literal(bound, source)
                fits = self.emit(f"arith.cmpf {order}, {value}, {limit} : {source}", "i1")
                value = self.emit(f"arith.select {fits}, {value}, {limit} : {source}", source)
            self.emit(f"arith.fptosi {value} : {source} to i32", "i32")

    def memory_op(self):
        cells, type = "%cells", CELLS
        if self.chance(0.3):
            type = "memref<?xi64>"
            cells = self.emit(f"memref.cast %cells : {CELLS} to {type}", type)
            if self.chance(0.5):
                self.emit(f"memref.dim {cells}, {self.literal(0, 'index')} : {type}", "index")
        self.access(f"{cells}[{self.small('index', 3)}] : {type}")

    def access(self, place):
        if self.chance(0.5):
            self.emit(f"memref.load {place}", "i64")
        else:
            self.emit(f"memref.store {self.value('i64')}, {place}")

    def observation(self):
        """Stir a recent value into the answer."""
        value, type = self.random.choice(self.visible[-5:])
        if type in WIDTHS or type in FLOATS:
            bits = self.bits(value, type)
            total = self.emit("memref.load %total[] : memref<i64>", "i64")
            total = self.binary("muli", total, self.literal(1_000_003, "i64"), "i64")
            self.emit(
                f"memref.store {self.binary('addi', total, bits, 'i64')}, %total[] : memref<i64>"
            )


class Program(Values):
    nesting = 0.2

    def __init__(self, seed, structured):
        super().__init__(seed)
        self.depth = 0
        self.plain = [self.integer_op] * 5 + [self.observation] * 3 + [self.conversion] * 2
        self.plain += [self.partial_op, self.float_op, self.selection, self.memory_op] * 2
        self.plain += [self.extended_op, self.comparison]
        nests = [self.scf_if, self.scf_if, self.scf_for, self.scf_for, self.scf_while]
        self.nests = [*nests, self.scf_switch, self.scf_region] if structured else []

    def statements(self, most):
        for _ in range(self.random.randint(0, most)):
            nested = self.nests and self.depth < 3 and self.chance(self.nesting / (1 + self.depth))
            self.random.choice(self.nests if nested else self.plain)()

    def some_types(self):
        return [self.any_type() for _ in range(self.random.randint(0, 3))]

    def nested(self, fill, arguments=()):
        """The text of a region that `fill` emits, with these (name, type)s in scope."""
        outer = self.lines, self.visible
        self.lines, self.visible = [], [*self.visible, *arguments]
        self.depth += 1
        fill()
        self.depth -= 1
        text = "{\n" + "\n".join(self.lines) + "\n}"
        self.lines, self.visible = outer
        return text

    def yields(self, types):
        self.emit(f"scf.yield {typed([self.value(type) for type in types], types)}")

    def body(self, types, arguments=()):
        return self.nested(lambda: (self.statements(4), self.yields(types)), arguments)

    def scf_if(self, condition=None):
        types = self.some_types()
        text = f"scf.if {condition or self.condition()} -> ({', '.join(types)}) {self.body(types)}"
        self.emit(f"{text} else {self.body(types)}" if types or self.chance(0.5) else text, *types)

    def scf_for(self):
        types, counter = self.some_types(), self.random.choice(["index", "index", "i32"])
        start, stop = self.small(counter, 1), self.small(counter, 3)
        step = self.literal(self.random.choice([1, 1, 2, 5]), counter)
        carried, variable = [(self.name(), type) for type in types], self.name()
        text = f"scf.for {variable} = {start} to {stop} step {step}"
        if types:
            initial = ", ".join(f"{name} = {self.value(type)}" for name, type in carried)
            text += f" iter_args({initial}) -> ({', '.join(types)})"
        text += "" if counter == "index" else f" : {counter}"
        self.emit(f"{text} {self.body(types, [(variable, counter), *carried])}", *types)

    def scf_while(self):
        inputs, outputs = self.some_types(), self.some_types()
        before = [(self.name(), type) for type in inputs]
        after = [(self.name(), type) for type in outputs]

        def test():
            self.statements(3)
            going = self.condition()
            going = self.binary("andi", going, self.spend_fuel(), "i1")
            passed = typed([self.value(type) for type in outputs], outputs)
            self.emit(f"scf.condition({going}) {passed}")

        def step():
            self.lines.append(self.label(self.name("^b"), after))
            self.statements(3)
            self.yields(inputs)

        initial = ", ".join(f"{name} = {self.value(type)}" for name, type in before)
        text = f"scf.while ({initial}) : ({', '.join(inputs)}) -> ({', '.join(outputs)})"
        self.emit(f"{text} {self.nested(test, before)} do {self.nested(step, after)}", *outputs)

    def scf_switch(self):
        types = self.some_types()
        text = f"scf.index_switch {self.small('index', 3)}"
        text += f" -> {', '.join(types)}" if types else ""
        for case in self.random.sample(range(4), self.random.randint(0, 2)):
            text += f"\ncase {case} {self.body(types)}"
        self.emit(f"{text}\ndefault {self.body(types)}", *types)

    def scf_region(self):
        # MLIR's loops take one block, so only a region at the top may have several.
        types, blocks = self.some_types(), 1 if self.depth else self.random.randint(1, 4)
        text = self.nested(lambda: self.graph(blocks, lambda: self.yields(types)))
        self.emit(f"scf.execute_region -> ({', '.join(types)}) {text}", *types)

    def spend_fuel(self):
        fuel = self.emit("memref.load %fuel[] : memref<i64>", "i64")
        left = self.binary("subi", fuel, self.literal(1, "i64"), "i64")
        self.emit(f"memref.store {left}, %fuel[] : memref<i64>")
        return self.emit(f"arith.cmpi sgt, {left}, {self.literal(0, 'i64')} : i64", "i1")

    @staticmethod
    def label(name, arguments):
        listed = ", ".join(f"{value}: {type}" for value, type in arguments)
        return f"{name}({listed}):" if arguments else f"{name}:"

    def successors_of(self, block, count):
        if block == count - 1:
            return []
        targets = [self.random.randint(block + 1, min(block + 3, count - 1)) for _ in range(4)]
        if block and self.chance(0.25):
            return [self.random.randint(1, block), targets[0]]
        return targets[: self.random.choice([1, 1, 2, 2, 2, 4])]

    def graph(self, count, leave):
        """Fill the current block and `count - 1` more. Its loops may be irreducible."""
        successors = [self.successors_of(block, count) for block in range(count)]
        above, names = dominators(successors), [self.name("^b") for _ in range(count)]
        arguments = [[(self.name(), type) for type in self.some_types()] for _ in range(count)]
        texts, defined, outer = {}, {}, self.visible

        def edge(target):
            types = [type for _, type in arguments[target]]
            passed = typed([self.value(type) for type in types], types)
            return f"{names[target]}({passed})" if types else names[target]

        for block in sorted(range(count), key=lambda block: len(above[block])):
            self.visible = outer + [pair for each in above[block] for pair in defined.get(each, ())]
            start = len(self.visible)
            if block:
                self.lines = [self.label(names[block], arguments[block])]
                self.visible += arguments[block]
            self.statements(0 if block and self.chance(0.25) else 8)
            if successors[block]:
                edges = [edge(target) for target in successors[block]]
                self.branch(edges, goes_back=successors[block][0] <= block)
            else:
                leave()
            texts[block], defined[block] = self.lines, self.visible[start:]
        order = [0, *self.random.sample(range(1, count), count - 1)]
        self.lines = [line for block in order for line in texts[block]]

    def branch(self, edges, goes_back):
        if len(edges) == 1:
            self.emit(f"cf.br {edges[0]}")
        elif len(edges) == 2:
            condition = self.condition()
            if goes_back:
                condition = self.binary("andi", condition, self.spend_fuel(), "i1")
            self.emit(f"cf.cond_br {condition}, {edges[0]}, {edges[1]}")
        else:
            numbers = self.random.sample(range(4), len(edges) - 1)
            cases = "".join(
                f", {case}: {edge}" for case, edge in zip(numbers, edges[1:], strict=True)
            )
            self.emit(f"cf.switch {self.small('i32', 3)} : i32, [default: {edges[0]}{cases}]")

    def prologue(self):
        self.visible += [("%a", "i64"), ("%b", "i64")]
        self.lines += [f"%{name} = memref.alloca() : memref<i64>" for name in ("total", "fuel")]
        self.emit(f"%cells = memref.alloca() : {CELLS}")
        self.emit("memref.store %a, %total[] : memref<i64>")
        self.emit(f"memref.store {self.literal(12, 'i64')}, %fuel[] : memref<i64>")
        for cell in range(4):
            place = self.literal(cell, "index")
            self.emit(f"memref.store {self.value('i64')}, %cells[{place}] : {CELLS}")
        for type in ("i32", "i8", "i13", "i1", "index"):
            self.convert(self.random.choice(["%a", "%b"]), "i64", type)
        for type, source in zip(FLOATS, ("%a", "%b"), strict=True):
            self.emit(f"arith.sitofp {source} : i64 to {type}", type)

    def epilogue(self):
        for _ in range(2):
            self.observation()
        total = self.emit("memref.load %total[] : memref<i64>", "i64")
        for cell in range(4):
            place = self.literal(cell, "index")
            held = self.emit(f"memref.load %cells[{place}] : {CELLS}", "i64")
            total = self.binary("muli", total, self.literal(31, "i64"), "i64")
            total = self.binary("xori", total, held, "i64")
        self.emit(f"return {total} : i64")

    def function(self, seed, most_blocks):
        self.prologue()
        self.graph(self.random.randint(1, most_blocks), self.epilogue)
        body = "\n".join(self.lines)
        return f"func.func @f{seed}(%a: i64, %b: i64) -> i64 {{\n{body}\n}}\n"


def random_program(seed, structured=True):
    """The text of `@f<seed>`. Unless `structured`, it has no scf ops."""
    return Program(seed, structured).function(seed, most_blocks=12)


def random_module(seeds, structured=True):
    """The text of a module with the program of each seed."""
    return "module {\n" + "".join(random_program(seed, structured) for seed in seeds) + "}\n"


def run_natively(mlir, text, seeds):
    """{seed: its result for each of INPUTS} for the text of a module, in one mlir-runner."""
    calls = []
    for number, (a, b) in enumerate(INPUTS):
        calls += [
            f"%first{number} = arith.constant {a} : i64",
            f"%second{number} = arith.constant {b} : i64",
        ]
    for seed in seeds:
        for number in range(len(INPUTS)):
            result = f"%r{seed}_{number}"
            arguments = f"%first{number}, %second{number}"
            calls.append(f"{result} = func.call @f{seed}({arguments}) : (i64, i64) -> i64")
            calls.append(
                f"func.call @printI64({result}) : (i64) -> ()\nfunc.call @printNewline() : () -> ()"
            )
    main = "func.func private @printI64(i64)\nfunc.func private @printNewline()\n"
    main += "func.func @main() {\n" + "\n".join(calls) + "\nfunc.return\n}\n"
    body, brace, rest = text.rpartition("}")
    lowered = mlir.lower(body + main + brace + rest)
    printed = iter(mlir.runner(lowered, "-O0", result="void").split())
    return {seed: [int(next(printed)) for _ in INPUTS] for seed in seeds}
