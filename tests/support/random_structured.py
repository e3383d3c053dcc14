"""Random programs that are mostly scf ops and memref views, over few values.

With so few, conditions repeat, loops carry what never changes, and regions yield what they were
given, which is what the patterns of those dialects look for.
"""

from support.random_programs import CELLS, ORDERS, Program, random_program, typed

ANY_CELLS = "memref<?xi64, strided<[?], offset: ?>>"
# Type, lower bound, upper bound, step, and whether the bounds are unsigned. No counter wraps.
EDGE_LOOPS = [
    ("i8", -128, 126, 127, False),
    ("i8", -100, 0, 100, False),
    ("i8", 100, -100, 40, False),
    ("i8", 100, -100, 40, True),
    ("i8", -100, 100, 40, True),
    ("i8", 0, -56, -56, True),
    ("i8", -2, -1, 1, True),
    ("i64", -(2**63), 2**62, 2**62, False),
    ("i64", 2**63 - 2, 2**63 - 1, 1, False),
    ("i64", 2**63 - 1, -(2**63), 1, False),
    ("i64", 2**63 - 1, -(2**63), 1, True),
    ("index", -1, 1, 1, False),
]


class StructuredProgram(Program):
    nesting = 0.7

    def __init__(self, seed):
        super().__init__(seed, structured=True)
        self.plain = [self.integer_op, self.observation, self.observation, self.selection]
        self.plain += [self.memory_op, self.view, self.heap_cell]
        self.nests += [self.if_run, self.if_run, self.if_nest, self.edge_loop]
        self.nests += [self.rotating_loop, self.guarded_while, self.parallel_loop]

    def any_type(self):
        return self.random.choice(["i64", "i64", "i64", "i1", "i32"])

    def condition(self):
        choice = self.random.random()
        if choice < 0.3:
            operands = f"{self.value('i64')}, {self.value('i64')}"
            return self.emit(f"arith.cmpi {self.random.choice(ORDERS)}, {operands} : i64", "i1")
        known = self.value("i1")
        return self.binary("xori", known, self.literal(1, "i1"), "i1") if choice < 0.45 else known

    def if_run(self):
        condition = self.condition()
        opposite = self.binary("xori", condition, self.literal(1, "i1"), "i1")
        for _ in range(2):
            self.scf_if(condition if self.chance(0.7) else opposite)

    def if_nest(self):
        outer, inner, types = self.condition(), self.condition(), self.some_types()
        first = [self.value(type) for type in types]
        second = [self.value(type) for type in types] if self.chance(0.3) else first

        def branch(condition, body, others):
            text = f"scf.if {condition} -> ({', '.join(types)}) {body}"
            self.emit(f"{text} else {{\nscf.yield {typed(others, types)}\n}}", *types)

        def pass_on():
            branch(inner, self.body(types), first)
            results = [name for name, _ in self.visible[len(self.visible) - len(types) :]]
            self.emit(f"scf.yield {typed(results, types)}")

        branch(outer, self.nested(pass_on), second)

    def edge_loop(self):
        type, *numbers, unsigned = self.random.choice(EDGE_LOOPS)
        start, stop, step = (self.literal(number, type) for number in numbers)
        counter, total = self.name(), self.name()
        text = f"scf.for {'unsigned ' * unsigned}{counter} = {start} to {stop} step {step}"
        text += f" iter_args({total} = {self.value('i64')}) -> (i64) : {type}"
        self.emit(f"{text} {self.body(['i64'], [(counter, type), (total, 'i64')])}", "i64")
        self.observation()

    def rotating_loop(self):
        """A loop that mostly hands its values on to each other."""
        types = ["i64"] * self.random.randint(1, 4)
        starts, names = [self.value("i64"), self.value("i64")], [self.name() for _ in types]

        def step():
            self.statements(2)
            choices = [*names, *names, *starts, self.value("i64")]
            self.emit(f"scf.yield {typed(self.random.choices(choices, k=len(types)), types)}")

        zero, one = self.literal(0, "index"), self.literal(1, "index")
        text = f"scf.for {self.name()} = {zero} to {self.small('index', 3)} step {one}"
        initial = ", ".join(f"{name} = {self.random.choice(starts)}" for name in names)
        body = self.nested(step, list(zip(names, types, strict=True)))
        self.emit(f"{text} iter_args({initial}) -> ({', '.join(types)}) {body}", *types)
        self.observation()

    def guarded_while(self):
        """A loop whose work is in an `scf.if` on the condition to go on."""
        carried, after = self.name(), [(self.name(), "i64"), (self.name(), "i64")]

        def test():
            going = self.binary("andi", self.condition(), self.spend_fuel(), "i1")
            work = f"{self.body(['i64'])} else {{\nscf.yield {carried} : i64\n}}"
            result = self.emit(f"scf.if {going} -> i64 {work}", "i64")
            self.emit(f"scf.condition({going}) {result}, {self.value('i64')} : i64, i64")

        def step():
            self.lines.append(self.label(self.name("^b"), after))
            self.statements(2)
            self.yields(["i64"])

        text = f"scf.while ({carried} = {self.value('i64')}) : (i64) -> (i64, i64)"
        regions = f"{self.nested(test, [(carried, 'i64')])} do {self.nested(step, after)}"
        self.emit(f"{text} {regions}", "i64", "i64")

    def parallel_loop(self):
        rank = self.random.randint(1, 2)
        counters = [self.name() for _ in range(rank)]
        starts, stops = ([self.small("index", mask) for _ in counters] for mask in (1, 3))
        steps = [self.literal(self.random.choice([1, 2, 4]), "index") for _ in counters]
        lhs, rhs, total = self.name(), self.name(), self.name()

        def reduce():
            term = self.value("i64")
            for counter in counters:
                term = self.binary("xori", term, self.convert(counter, "index", "i64"), "i64")
            self.lines += [
                f"scf.reduce({term} : i64) {{\n^bb0({lhs}: i64, {rhs}: i64):",
                f"{total} = arith.addi {lhs}, {rhs} : i64\nscf.reduce.return {total} : i64\n}}",
            ]

        text = "scf.parallel ({}) = ({}) to ({}) step ({})".format(
            *map(", ".join, (counters, starts, stops, steps))
        )
        self.emit(f"{text} init ({self.value('i64')}) -> i64 {self.nested(reduce)}", "i64")

    def view(self):
        """Reach two of the cells through casts, reshapes and slices."""
        cells, type, square = "%cells", CELLS, "memref<2x2xi64>"
        zero, one, two = (self.literal(number, "index") for number in range(3))
        if self.chance(0.3):
            text = f"memref.expand_shape {cells} [[0, 1]] output_shape [2, 2]"
            cells = self.emit(f"{text} : {type} into {square}", square)
            text = f"memref.collapse_shape {cells} [[0, 1]]"
            cells = self.emit(f"{text} : {square} into {type}", type)
        if self.chance(0.5):
            cells = self.emit(f"memref.cast {cells} : {type} to {ANY_CELLS}", ANY_CELLS)
            type = ANY_CELLS
        part = f"[{self.small('index', 1)}] [{two}] [{self.random.choice([one, two])}]"
        cells = self.emit(f"memref.subview {cells}{part} : {type} to {ANY_CELLS}", ANY_CELLS)
        if self.chance(0.3):
            size = self.emit(f"memref.dim {cells}, {zero} : {ANY_CELLS}", "index")
            part = f"[0] [{size}] [1] : {ANY_CELLS} to {ANY_CELLS}"
            cells = self.emit(f"memref.subview {cells}{part}", ANY_CELLS)
        self.access(f"{cells}[{self.small('index', 1)}] : {ANY_CELLS}")

    def heap_cell(self):
        type = "memref<?xi64>"
        size = self.binary("addi", self.small("index", 3), self.literal(1, "index"), "index")
        cell = self.emit(f"memref.alloc({size}) : {type}", type)
        place = f"{cell}[{self.literal(0, 'index')}] : {type}"
        self.emit(f"memref.store {self.value('i64')}, {place}")
        self.access(place)
        self.emit(f"memref.dealloc {cell} : {type}")


def structured_program(seed):
    """The text of `@f<seed>`."""
    return StructuredProgram(seed).function(seed, most_blocks=2)


def mixed_program(seed):
    """A structured program for every third seed, and else one with arbitrary control flow."""
    return random_program(seed) if seed % 3 else structured_program(seed)


def mixed_module(seeds):
    return "module {\n" + "".join(map(mixed_program, seeds)) + "}\n"
