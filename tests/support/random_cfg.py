"""Seeded random modules, in generic form, that are valid but need not terminate.

They have irreducible loops, repeated successors, unreachable blocks, look-alike blocks, nested
CFGs, graph regions and unknown terminators. `mlir-opt --allow-unregistered-dialect` accepts them.
"""

import random

OVERFLOW = "<{overflowFlags = #arith.overflow<none>}>"


def random_cfg_module(seed, *, blocks=8, depth=2, unreachable=True, unknown_terminators=True):
    """A module with one function, `@f`, whose regions have up to `blocks` blocks."""
    writer = _Writer(random.Random(seed), blocks, unreachable, unknown_terminators)
    body = writer.region(["%x", "%y"], depth, "func.return", "(%x: i32, %y: i32, %c: i1)")
    header = '<{function_type = (i32, i32, i1) -> i32, sym_name = "f"}>'
    return f'"func.func"() {header} ({{\n{body}\n}}) : () -> ()\n'


def _types(values):
    return ", ".join(["i32"] * len(values))


def _dominators(successors):
    """The strict dominators of each reachable block, by deleting each block in turn."""

    def reached(without):
        seen, work = set(), [0]
        while work:
            block = work.pop()
            if block != without and block not in seen:
                seen.add(block)
                work += successors[block]
        return seen

    everything = reached(None)
    cut = {block: reached(block) for block in everything}
    return {b: [d for d in sorted(everything) if d != b and b not in cut[d]] for b in everything}


class _Writer:
    def __init__(self, rng, blocks, unreachable, unknown_terminators):
        self.rng, self.blocks, self.count = rng, blocks, 0
        self.unreachable, self.unknown_terminators = unreachable, unknown_terminators

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def shape(self):
        """Each block's successors, argument count and the seed of its ops."""
        rng, size = self.rng, self.rng.randint(1, self.blocks)
        while True:
            successors, arities, seeds = [], [], []
            for block in range(size):
                model = rng.randrange(1, block) if block > 1 and rng.random() < 0.45 else None
                degree = rng.choice([0, 1, 1, 2, 2, 3] if block else [2, 3, 4]) if size > 1 else 0
                own = [rng.randrange(1, size) for _ in range(degree)]
                successors.append(successors[model] if model else own)
                arities.append(arities[model] if model else rng.choice([0, 0, 1, 2]) * bool(block))
                seeds.append(seeds[model] if model else rng.random())
            if self.unreachable or len(_dominators(successors)) == size:
                return successors, arities, seeds
            size -= rng.random() < 0.1

    def region(self, outer, depth, exit_name, entry_arguments=""):
        successors, arities, seeds = self.shape()
        dominators = _dominators(successors)
        unreachable = [block for block in range(len(seeds)) if block not in dominators]
        defined, texts = {}, {}
        for block in [*sorted(dominators, key=lambda b: len(dominators[b])), *unreachable]:
            sources = dominators.get(block, list(defined))
            outside = outer + [value for source in sources for value in defined[source]]
            arguments = [self.fresh() for _ in range(arities[block])]
            header = ", ".join(f"{name}: i32" for name in arguments)
            lines = [f"^bb{block}{f'({header})' if block else entry_arguments}:"]
            defined[block] = inside = list(arguments)
            # Look-alike blocks share this generator, and differ only in their outside values.
            pattern = random.Random(seeds[block])
            for _ in range(pattern.choice([0, 1, 1, 2, 4])):
                lines.append(self.op(pattern, inside, outside, depth))
            edges = [
                (target, [self.pick(pattern, inside, outside) for _ in range(arities[target])])
                for target in successors[block]
            ]
            value = self.pick(pattern, inside, outside)
            texts[block] = "\n".join([*lines, self.terminator(pattern, edges, value, exit_name)])
        return "\n".join(texts[block] for block in sorted(texts))

    def pick(self, pattern, inside, outside):
        if inside and pattern.random() < 0.6:
            return pattern.choice(inside)
        return self.rng.choice(outside[:2] if self.rng.random() < 0.7 else outside)

    def op(self, pattern, inside, outside, depth):
        left, right = self.pick(pattern, inside, outside), self.pick(pattern, inside, outside)
        visible, name, roll = outside + inside, self.fresh(), pattern.random()
        if roll < 0.2:
            return f'"ext.use"({left}) : (i32) -> ()'
        inside.append(name)
        if roll < 0.35:
            value = pattern.randrange(3)
            return f'{name} = "arith.constant"() <{{value = {value} : i32}}> : () -> i32'
        if roll < 0.85 or not depth:
            kind = pattern.choice(["addi", "muli", "subi"])
            return f'{name} = "arith.{kind}"({left}, {right}) {OVERFLOW} : (i32, i32) -> i32'
        if roll < 0.95:
            body = self.region(visible, depth - 1, "scf.yield")
            return f'{name} = "scf.execute_region"() ({{\n{body}\n}}) : () -> i32'
        first, second = self.fresh(), self.fresh()
        kept = self.rng.choice([first, left])
        return f"""{name} = "ext.graph"() ({{
            {first} = "arith.addi"({second}, {left}) {OVERFLOW} : (i32, i32) -> i32
            {second} = "arith.addi"({first}, {right}) {OVERFLOW} : (i32, i32) -> i32
            "ext.output"({kept}) : (i32) -> ()
            }}) : () -> i32"""

    def terminator(self, pattern, edges, value, exit_name):
        if not edges:
            return f'"{exit_name}"({value}) : (i32) -> ()'
        targets = ", ".join(f"^bb{target}" for target, _ in edges)
        passed = [operand for _, operands in edges for operand in operands]
        sizes = [len(operands) for _, operands in edges]
        if self.unknown_terminators and pattern.random() < 0.08:
            return f'"ext.jump"({", ".join(passed)})[{targets}] : ({_types(passed)}) -> ()'
        if len(edges) == 1:
            return f'"cf.br"({", ".join(passed)})[{targets}] : ({_types(passed)}) -> ()'
        segments = f"operandSegmentSizes = array<i32: 1, {sizes[0]}, {sum(sizes[1:])}>"
        if len(edges) == 2:
            operands, types = ", ".join(["%c", *passed]), ", ".join(["i1"] + ["i32"] * len(passed))
            return f'"cf.cond_br"({operands})[{targets}] <{{{segments}}}> : ({types}) -> ()'
        cases = f"dense<{list(range(len(edges) - 1))}> : vector<{len(edges) - 1}xi32>"
        inner = f"case_operand_segments = array<i32: {', '.join(map(str, sizes[1:]))}>"
        return (
            f'"cf.switch"({", ".join([value, *passed])})[{targets}] '
            f"<{{{inner}, case_values = {cases}, {segments}}}> : ({_types([value, *passed])}) -> ()"
        )
