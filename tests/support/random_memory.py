"""Seeded programs that lean on memory and branches, and always end.

`@f(%x, %y, %a, %b)` keeps its variables in slots. It reads and writes small arrays, a global and
its two memref arguments, which may overlap, directly, through views and through calls. Its CFG has
ordinary loops and arbitrary jumps, and its blocks hold scf ops. It traces through `@note`.
"""

import random

PRELUDE = """
memref.global "private" @shared : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
memref.global "private" constant @table : memref<8xi32> = dense<[2, 0, 1, 3, 0, 0, 1, 2]>
func.func private @note(i32)
func.func private @peek(%m: memref<?xi32>, %i: index) -> i32 {
  %v = memref.load %m[%i] : memref<?xi32>
  return %v : i32
}
func.func private @poke(%from: memref<?xi32>, %to: memref<?xi32>, %i: index) {
  %v = call @peek(%from, %i) : (memref<?xi32>, index) -> i32
  %w = arith.addi %v, %v : i32
  memref.store %w, %to[%i] : memref<?xi32>
  return
}
"""
ROW, FIXED = "memref<?xi32>", "memref<8xi32>"
VIEW = "memref<4xi32, strided<[1], offset: 1>>"
PREDICATES = ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]


def memory_program(seed):
    return PRELUDE + _Writer(random.Random(seed)).function()


class _Writer:
    def __init__(self, rng):
        self.rng, self.lines, self.count = rng, [], 0
        self.variables = [f"%var{n}" for n in range(rng.randint(2, 4))]
        arrays = [("%a", ROW), ("%b", ROW), ("%own", FIXED), ("%lent", FIXED), ("%global", FIXED)]
        arrays += [("%row", ROW), ("%view", VIEW), ("%cursor", ROW)]
        self.arrays = rng.sample(arrays, rng.randint(1, 4))

    def emit(self, text):
        self.lines.append(text)

    def value(self, text):
        self.count += 1
        self.emit(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def label(self):
        self.count += 1
        return f"^b{self.count}"

    def variable(self):
        return self.value(f"memref.load {self.rng.choice(self.variables)}[] : memref<i32>")

    def constant(self):
        return f"%n{self.rng.randrange(-1, 4) % 5}"

    def index(self):
        if self.rng.random() < 0.75:
            return f"%i{self.rng.randrange(2)}"
        low = self.value(f"arith.andi {self.rng.choice(['%x', self.variable()])}, %n3 : i32")
        return self.value(f"arith.index_cast {low} : i32 to index")

    def array(self):
        name, type = self.rng.choice(self.arrays)
        if name == "%cursor":
            name = self.value(f"memref.load %pointer[] : memref<{ROW}>")
        return name, type

    def cell(self):
        name, type = self.array()
        return f"{name}[{self.index()}] : {type}"

    def expression(self, depth=2):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.25:
            return self.variable()
        if roll < 0.45:
            return rng.choice([self.constant(), self.constant(), "%x", "%y"])
        if roll < 0.7 or not depth:
            return self.value(f"memref.load {self.cell()}")
        if roll < 0.74:
            return self.value(f"memref.load %constants[{self.index()}] : {FIXED}")
        if roll < 0.78:
            array = rng.choice(["%a", "%b", "%row"])
            return self.value(f"func.call @peek({array}, {self.index()}) : ({ROW}, index) -> i32")
        left, right = self.expression(depth - 1), self.expression(depth - 1)
        return self.value(f"arith.{rng.choice(['addi', 'xori', 'muli'])} {left}, {right} : i32")

    def condition(self):
        rng = self.rng
        left = rng.choice([self.variable, self.variable, lambda: "%x", self.expression])()
        right = rng.choice([self.constant, self.constant, self.constant, lambda: "%y"])()
        operands = (left, right) if rng.random() < 0.8 else (right, left)
        return self.value(f"arith.cmpi {rng.choice(PREDICATES)}, {', '.join(operands)} : i32")

    def assign(self, value):
        self.emit(f"memref.store {value}, {self.rng.choice(self.variables)}[] : memref<i32>")

    def statement(self, depth):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.45:
            self.assign(self.expression())
        elif roll < 0.68:
            self.emit(f"memref.store {self.expression()}, {self.cell()}")
        elif roll < 0.74:
            self.emit(f"func.call @note({self.expression()}) : (i32) -> ()")
        elif roll < 0.78:
            arrays = ", ".join(rng.choices(["%a", "%b", "%row"], k=2))
            self.emit(f"func.call @poke({arrays}, {self.index()}) : ({ROW}, {ROW}, index) -> ()")
        elif roll < 0.8:
            source, target = rng.sample(["%own", "%lent", "%global"], 2)
            self.emit(f"memref.copy {source}, {target} : {FIXED} to {FIXED}")
        elif roll < 0.85:
            array = rng.choice(["%a", "%b", "%row"])
            self.emit(f"memref.store {array}, %pointer[] : memref<{ROW}>")
        elif depth:
            rng.choice([self.if_op, self.for_op, self.while_op])(depth - 1)

    def statements(self, depth, most=3):
        for _ in range(self.rng.randint(0, most)):
            self.statement(depth)

    def if_op(self, depth):
        self.emit(f"scf.if {self.condition()} {{")
        self.statements(depth)
        if self.rng.random() < 0.5:
            self.emit("} else {")
            self.statements(depth)
        self.emit("}")

    def for_op(self, depth):
        self.count += 1
        total, limit = f"%total{self.count}", self.rng.choice(["%i0", "%i2", "%divisions"])
        header = f"scf.for %k{self.count} = %i0 to {limit} step %i1 iter_args({total} = %x) -> i32"
        result = self.value(f"{header} {{")
        if limit != "%i2":  # it runs only if %y is not 0
            self.assign(self.value("arith.divui %x, %y : i32"))
        self.statements(depth)
        self.emit(f"scf.yield {self.value(f'arith.addi {total}, {self.expression()} : i32')} : i32")
        self.emit("}")
        self.assign(result)

    def while_op(self, depth):
        self.emit("scf.while : () -> () {")
        self.statements(depth)
        self.emit(f"scf.condition({self.spend_fuel()})\n}} do {{")
        self.statements(depth)
        self.emit("scf.yield\n}")

    def spend_fuel(self):
        fuel = self.value("memref.load %fuel[] : memref<i32>")
        self.emit(
            f"memref.store {self.value(f'arith.subi {fuel}, %n1 : i32')}, %fuel[] : memref<i32>"
        )
        return self.value(f"arith.cmpi sgt, {fuel}, %n0 : i32")

    def blocks(self):
        rng = self.rng
        labels = [self.label() for _ in range(rng.randint(1, 12))] + ["^done"]
        loops, is_wild = {}, rng.random() < 0.3
        self.emit(f"cf.br {labels[0]}")
        for at, label in enumerate(labels[:-1]):
            self.emit(f"{label}:")
            self.statements(rng.choice([0, 0, 2]), rng.choice([0, 1, 3]))
            near = [rng.choice(labels[at + 1 : at + 4]) for _ in range(3)]
            end, roll = (
                min([end for end in loops if end >= at], default=len(labels) - 1),
                rng.random(),
            )
            if at in loops:
                self.emit(f"cf.br {loops[at]}")
                continue
            if not is_wild:
                near = [rng.choice(labels[at + 1 : min(at + 3, end) + 1]) for _ in range(3)]
            if roll < 0.3 and at + 1 < end:
                last = rng.randrange(at + 1, end)
                loops[last] = label
                self.emit(f"cf.cond_br {self.spend_fuel()}, {labels[at + 1]}, {labels[last + 1]}")
            elif roll < 0.4:
                back = rng.choice(labels[: at + 1]) if is_wild else label
                self.emit(f"cf.cond_br {self.spend_fuel()}, {back}, {labels[at + 1]}")
            elif roll < 0.5:
                cases = f"default: {near[0]}, 0: {near[1]}, 2: {near[2]}"
                self.emit(f"cf.switch {self.variable()} : i32, [{cases}]")
            elif roll < 0.85:
                self.emit(f"cf.cond_br {self.condition()}, {labels[at + 1]}, {near[0]}")
            else:
                self.emit(f"cf.br {near[0]}")

    def function(self):
        self.emit(f"func.func @f(%x: i32, %y: i32, %a: {ROW}, %b: {ROW}) -> i32 {{")
        for number in range(5):
            self.emit(f"%n{number} = arith.constant {number if number < 4 else -1} : i32")
            self.emit(f"%i{number} = arith.constant {number} : index")
        self.emit(f"""%plenty = arith.constant 9 : i32
            %some = arith.minui %y, %n2 : i32
            %divisions = arith.index_cast %some : i32 to index
            %global = memref.get_global @shared : {FIXED}
            %constants = memref.get_global @table : {FIXED}
            %own = memref.alloca() : {FIXED}
            %lent = memref.alloca() : {FIXED}
            %row = memref.cast %lent : {FIXED} to {ROW}
            %view = memref.subview %global[1] [4] [1] : {FIXED} to {VIEW}
            %pointer = memref.alloca() : memref<{ROW}>
            memref.store %a, %pointer[] : memref<{ROW}>""")
        for number in range(5):
            self.emit(f"memref.store %n{number}, %own[%i{number}] : {FIXED}")
        self.emit(f"memref.copy %constants, %lent : {FIXED} to {FIXED}")
        for name, first in zip(
            ["%fuel", *self.variables], ["%plenty", "%x", "%y", "%n0", "%n1"], strict=False
        ):
            self.emit(f"{name} = memref.alloca() : memref<i32>")
            self.emit(f"memref.store {first}, {name}[] : memref<i32>")
        self.blocks()
        self.emit("^done:")
        for number in range(4):
            shared = self.value(f"memref.load %global[%i{number}] : {FIXED}")
            self.emit(f"func.call @note({shared}) : (i32) -> ()")
        self.emit(f"func.call @note({self.variable()}) : (i32) -> ()")
        self.emit(f"return {self.expression()} : i32\n}}")
        return "\n".join(self.lines)


def byte_program(seed):
    """An llvm function `@f(%x: i64) -> i64` that puns, copies and fills three small structures."""
    rng, lines = random.Random(seed), []
    sizes = {"i8": 1, "i16": 2, "i32": 4, "i64": 8}
    layout = [(0, "i64"), (8, "i32"), (12, "i16"), (14, "i8"), (16, "i64")]
    puns = rng.choice([0, 0, 0.1, 0.3])

    def value(text):
        lines.append(f"%v{len(lines)} = {text}")
        return f"%v{len(lines) - 1}"

    def address(slot, offset):
        return value(f"llvm.getelementptr {slot}[{offset}] : (!llvm.ptr) -> !llvm.ptr, i8")

    def member():
        if rng.random() >= puns:
            return rng.choice(layout)
        type = rng.choice(list(sizes))
        return rng.randrange(0, 24, sizes[type]), type

    def bulk(name, target, source, type, size):
        length = value(f"llvm.mlir.constant({size} : i64) : i64")
        lines.append(
            f'"llvm.intr.{name}"({target}, {source}, {length}) <{{isVolatile = false}}> '
            f": (!llvm.ptr, {type}, i64) -> ()"
        )

    one, total = value("llvm.mlir.constant(1 : i32) : i32"), "%x"
    factor = value("llvm.mlir.constant(1000003 : i64) : i64")
    slots = [
        value(f"llvm.alloca {one} x !llvm.struct<(i64, i32, i16, i8, f64)> : (i32) -> !llvm.ptr")
        for _ in range(3)
    ]
    for number, slot in enumerate(slots):
        bulk("memset", slot, value(f"llvm.mlir.constant({number * 60} : i8) : i8"), "i8", 24)
    for _ in range(rng.randint(4, 20)):
        (slot, other), (offset, type), roll = rng.sample(slots, 2), member(), rng.random()
        if roll < 0.35:
            stored = total if type == "i64" else value(f"llvm.trunc {total} : i64 to {type}")
            if type == "i64" and rng.random() < 0.3:
                stored, type = value(f"llvm.inttoptr {total} : i64 to !llvm.ptr"), "!llvm.ptr"
            lines.append(f"llvm.store {stored}, {address(slot, offset)} : {type}, !llvm.ptr")
        elif roll < 0.75:
            loaded = value(f"llvm.load {address(slot, offset)} : !llvm.ptr -> {type}")
            wide = loaded if type == "i64" else value(f"llvm.zext {loaded} : {type} to i64")
            total = value(f"llvm.add {value(f'llvm.mul {total}, {factor} : i64')}, {wide} : i64")
        else:
            size = rng.choice([24 - offset, sizes[type]])
            source = offset if rng.random() >= puns else rng.randint(0, 24 - size)
            if roll < 0.95:
                bulk("memcpy", address(slot, offset), address(other, source), "!llvm.ptr", size)
            else:
                byte = value(f"llvm.mlir.constant({rng.choice([0, -1, 7])} : i8) : i8")
                bulk("memset", address(slot, offset), byte, "i8", size)
    body = "\n".join(lines)
    return f"llvm.func @f{seed}(%x: i64) -> i64 {{\n{body}\nllvm.return {total} : i64\n}}\n"
