"""Random programs in which affine ops take their symbols from the scf, cf and arith around them."""

from random import Random

CELLS = "memref<8xindex>"
ARGUMENTS = f"%n: index, %k: index, %w: i32, %c: i1, %d: i1, %m: {CELLS}"
TYPES = f"(index, index, i32, i1, i1, {CELLS}) -> index"


class _Writer:
    """`symbols` and `dimensions` are the values in scope that an affine op may take as such."""

    def __init__(self, random, callee):
        self.random, self.callee, self.lines, self.count = random, callee, [], 0

    def define(self, text):
        self.count += 1
        self.lines.append(f"%v{self.count} = {text}")
        return f"%v{self.count}"

    def symbol(self, symbols, is_top):
        pick = self.random.choice
        a, b, flag = pick(symbols), pick(symbols), pick(["%c", "%d"])
        anywhere = [
            f"arith.constant {self.random.randrange(5)} : index",
            f"arith.{pick(['addi', 'subi', 'muli', 'minsi', 'andi'])} {a}, {b} : index",
            f"affine.apply affine_map<()[s] -> (s mod 5)>()[{a}]",
        ]
        at_top = [
            "arith.index_cast %w : i32 to index",
            f"arith.select {flag}, {a}, {b} : index",
            f"affine.load %m[symbol({a}) mod 8] : {CELLS}",
            f"scf.if {flag} -> index {{ scf.yield {a} : index }} else {{ scf.yield {b} : index }}",
            *[f"func.call @{self.callee}({a}, {b}, %w, %d, %c, %m) : {TYPES}"] * bool(self.callee),
        ]
        return self.define(pick(anywhere + at_top * 2 * is_top))

    def block(self, symbols, dimensions, depth):
        symbols, pick = list(symbols), self.random.choice
        for _ in range(self.random.randrange(1, 4 if depth else 9)):
            if self.random.random() < 0.5:
                symbols.append(self.symbol(symbols, not depth))
            elif depth > 2 or self.random.random() < 0.4:
                place = f"({pick(dimensions or ['0'])} + symbol({pick(symbols[-3:])})) mod 8"
                self.lines.append(
                    f"affine.store {pick(symbols + dimensions)}, %m[{place}] : {CELLS}"
                )
            else:
                pick([self.branch, self.loop, self.graph])(symbols, dimensions, depth + 1)
        return symbols

    def branch(self, *scope):
        self.lines.append(f"scf.if {self.random.choice(['%c', '%d'])} {{")
        self.block(*scope)
        self.lines.append("}")

    def loop(self, symbols, dimensions, depth):
        self.count += 1
        counter, bound = f"%i{self.count}", self.random.choice(symbols[-3:])
        self.lines.append(
            f"affine.for {counter} = 0 to affine_map<()[s] -> (s mod 3)>()[{bound}] {{"
        )
        self.block(symbols, [*dimensions, counter], depth)
        self.lines.append("}")

    def graph(self, symbols, dimensions, depth):
        """A test that one way in decides, and then two arms that may be twins."""
        self.lines += ["scf.execute_region {", "cf.cond_br %c, ^known, ^test(%d : i1)", "^known:"]
        self.block(symbols, dimensions, 3)
        self.lines.append(f"cf.br ^test({self.define('arith.constant true')} : i1)")
        self.count += 1
        self.lines.append(f"^test({(flag := f'%p{self.count}')}: i1):")
        symbols = self.block(symbols, dimensions, 3)
        self.lines.append(f"cf.cond_br {flag}, ^left, ^right")
        for arm in "left", "right":
            self.lines.append(f"^{arm}:")
            self.block(symbols, dimensions, depth)
            self.lines.append("scf.yield")
        self.lines.append("}")


def random_affine(seed):
    """`@main(n, k, w, c, d)` returns a digest of the memory that it has written."""
    random, lines = Random(seed), []
    for name, callee in ("inner", None), ("outer", "inner"):
        writer = _Writer(random, callee)
        result = writer.block(["%n", "%k"], [], 0)[-1]
        lines += [f"func.func private @{name}({ARGUMENTS}) -> index {{", *writer.lines]
        lines.append(f"return {result} : index }}")
    return (
        "\n".join(lines)
        + f"""
    func.func @main({ARGUMENTS.rpartition(",")[0]}) -> index {{
      %m = memref.alloca() : {CELLS}
      affine.for %i = 0 to 8 {{ affine.store %i, %m[%i] : {CELLS} }}
      %first = func.call @outer(%n, %k, %w, %c, %d, %m) : {TYPES}
      %digest = affine.for %i = 0 to 8 iter_args(%sum = %first) -> index {{
        %cell = affine.load %m[%i] : {CELLS}
        %three = arith.constant 3 : index
        %scaled = arith.muli %sum, %three : index
        %next = arith.addi %scaled, %cell : index
        affine.yield %next : index
      }}
      return %digest : index
    }}"""
    )
