"""Seeded random functions of nested ifs and loops that repeat themselves, for CSE and motion."""

import random


def random_nest(seed, *, size=10, depth=3, memory=True, swaps=True):
    """One function, in custom form. It may load and store, and swap a repeated op's operands."""
    lines = _Writer(random.Random(seed), memory, swaps).ops(["%x", "%y"], size, depth, "return")
    header = "func.func @f(%x: index, %y: index, %c: i1, %m: memref<index>) -> index {"
    return "\n".join([header, *lines, "}"])


class _Writer:
    def __init__(self, rng, memory, swaps):
        self.rng, self.memory, self.swaps, self.count = rng, memory, swaps, 0

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def ops(self, outer, size, depth, exit_name, rng=None):
        rng, values, lines, made = rng or self.rng, list(outer), [], []
        for _ in range(size):
            # An op is often made again from an earlier seed, and what was visible then.
            again = made and rng.random() < 0.35
            seed, visible = rng.choice(made) if again else (rng.random(), list(values))
            made.append((seed, visible))
            lines += self.op(random.Random(seed), visible, values, depth)
        total = values[-1]
        for value in values[len(outer) : -1]:
            if rng.random() < 0.8:
                lines.append(f"{(name := self.fresh())} = arith.subi {total}, {value} : index")
                total = name
        return [*lines, f"{exit_name} {total} : index"]

    def op(self, rng, visible, values, depth):
        pair = [rng.choice(visible[:2] if rng.random() < 0.5 else visible) for _ in range(2)]
        if self.swaps and self.rng.random() < 0.15:
            pair.reverse()
        (left, right), roll, name = pair, rng.random(), self.fresh()
        if self.memory and roll < 0.06:
            return [f"memref.store {left}, %m[] : memref<index>"]
        values.append(name)
        if self.memory and roll < 0.16:
            return [f"{name} = memref.load %m[] : memref<index>"]
        if roll < 0.3:
            return [f"{name} = arith.constant {rng.randrange(3)} : index"]
        if roll < 0.7 or not depth:
            return [
                f"{name} = arith.{rng.choice(['addi', 'muli', 'subi'])} {left}, {right} : index"
            ]

        def body(*arguments):
            return self.ops([*visible, *arguments], rng.randrange(4), depth - 1, "scf.yield", rng)

        if roll < 0.85:
            return [f"{name} = scf.if %c -> index {{", *body(), "} else {", *body(), "}"]
        index, carried = self.fresh(), self.fresh()
        loop = f"scf.for {index} = %x to %y step %x iter_args({carried} = {left}) -> index"
        return [f"{name} = {loop} {{", *body(index, carried), "}"]
