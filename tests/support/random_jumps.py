"""Seeded random functions of many small blocks that branch anywhere, and need not end.

Most have cycles with several ways in, and edges that decide the branch of their target.
"""

import random

from support.random_cfg import _dominators

HEAD = """func.func private @note(i32)
func.func @f(%x: i32, %y: i32, %a: memref<i32>, %b: memref<i32>) -> i32 {
%k0 = arith.constant 0 : i32
%k1 = arith.constant 1 : i32
%k2 = arith.constant 2 : i32
%s = memref.alloca() : memref<i32>
memref.store %x, %s[] : memref<i32>"""
CONSTANTS = ["%k0", "%k1", "%k2"]


def jumping_program(seed):
    rng = random.Random(seed)
    size = rng.randint(4, 9)
    successors = [
        [rng.randrange(1, size) for _ in range(rng.choice([1, 2, 2, 2, 3] if block else [2, 3]))]
        for block in range(size - 1)
    ] + [[]]
    dominators = _dominators(successors)
    defined, lines = {}, [HEAD]
    for block in sorted(dominators, key=lambda block: len(dominators[block])):
        values = ["%x", "%y", *(value for above in dominators[block] for value in defined[above])]
        outside = len(values)
        if block:
            lines.append(f"^b{block}(%p{block}: i32, %q{block}: i32):")
            values += [f"%q{block}", f"%p{block}"]
        chooser = values[-1]
        for index in range(rng.choice([0, 0, 1, 2, 3])):
            lines.append(_op(rng, f"%v{block}_{index}", values))
        defined[block] = values[outside:]
        chooser = chooser if rng.random() < 0.7 else rng.choice(values)
        lines.append(_terminator(rng, f"%c{block}", chooser, successors[block], values))
    return "\n".join([*lines, "}"])


def _op(rng, name, values):
    first, second = rng.choice(values), rng.choice(values + CONSTANTS)
    place, roll = rng.choice(["%a", "%b", "%s"]), rng.random()
    if roll < 0.15:
        return f"func.call @note({first}) : (i32) -> ()"
    if roll < 0.45:
        return f"memref.store {second}, {place}[] : memref<i32>"
    values.append(name)
    if roll < 0.75:
        return f"{name} = memref.load {place}[] : memref<i32>"
    return f"{name} = arith.{rng.choice(['addi', 'subi', 'xori'])} {first}, {second} : i32"


def _terminator(rng, name, chooser, targets, values):
    def edge(target):
        first = rng.choice(CONSTANTS if rng.random() < 0.75 else values)
        return f"^b{target}({first}, {rng.choice(values)} : i32, i32)"

    edges = list(map(edge, targets))
    if len(edges) < 2:
        return f"cf.br {edges[0]}" if edges else f"return {rng.choice(values)} : i32"
    if len(edges) == 3:
        return f"cf.switch {chooser} : i32, [default: {edges[0]}, 0: {edges[1]}, 1: {edges[2]}]"
    predicate, bound = rng.choice(["eq", "ne", "slt", "ugt"]), rng.choice(CONSTANTS)
    test = f"{name} = arith.cmpi {predicate}, {chooser}, {bound} : i32"
    return f"{test}\ncf.cond_br {name}, {edges[0]}, {edges[1]}"
