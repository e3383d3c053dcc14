"""Walk orders, filters, skipping, and walking IR that changes."""

import gc
import random
import re

import pytest
from support.naive_analysis import naive_walk
from support.random_cfg import random_cfg_module

import pyir
from pyir import Block, InsertionPoint, Op, Operation, Region
from pyir._core import live_node_count
from pyir.analysis import walk
from pyir.dialects import arith, func

ORDERS = ["forward", "reverse", "forward_dominance", "reverse_dominance"]
NEST = """
"t.a"() ({
  "t.a1"() : () -> ()
  "t.a2"() ({ "t.deep"() : () -> () }) : () -> ()
}, {
  "t.a3"() : () -> ()
}) : () -> ()
"t.b"() : () -> ()
"t.c"() : () -> ()
"""


def names(ops):
    return " ".join(op.name.split(".")[1] for op in ops)


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("post_order", [False, True])
def test_orders_match_the_twin(order, post_order):
    for seed in range(15):
        module = pyir.parse(random_cfg_module(seed))
        body = module.body.operations[0].regions[0]
        for root in module, body, body.blocks[-1]:
            for kind in Operation, Block, Region, arith.AddI:
                expected = naive_walk(root, kind, post_order, order)
                assert list(root.walk(kind, post_order=post_order, order=order)) == expected


def as_mlir_describes(node):
    if isinstance(node, Operation):
        return f"op '{node.name}'"
    if isinstance(node, Region):
        return f"region {node.index} from operation '{node.parent_op.name}'"
    region = node.parent_region
    return f"block ^bb{list(region.blocks).index(node)} from {as_mlir_describes(region)}"


def random_op(rng, depth):
    """An op of nested CFGs with no values: MLIR's tool ends by erasing ops that are in use."""

    def block(number, size):
        ops = [random_op(rng, depth - 1) for _ in range(rng.randrange(3))]
        targets = [f"^b{rng.randrange(1, size)}" for _ in range(rng.randrange(4) * (size > 1))]
        successors = f"[{', '.join(targets)}]" if targets else ""
        return f'^b{number}: {"".join(ops)} "t.jump{rng.randrange(999)}"(){successors} : () -> ()\n'

    sizes = [rng.randrange(6) for _ in range(rng.randrange(3) if depth else 0)]
    regions = ["{" + "".join(block(number, size) for number in range(size)) + "}" for size in sizes]
    bodies = f"({', '.join(regions)})" if regions else ""
    return f'"t.op{rng.randrange(999)}"() {bodies} : () -> ()\n'


def test_orders_match_mlir(mlir):
    text = "".join(random_op(random.Random(seed), 2) for seed in range(25))
    text = f"func.func @f() {{\n{text}return\n}}"
    module = pyir.parse(text)
    output = mlir.opt(text, "--test-ir-visitors", "--mlir-print-assume-verified")
    heading = r"^(Op|Block|Region) ([a-z ]*?) ?(pre|post)-order visits\n((?:Visiting .*\n)+)"
    sections = re.findall(heading, output, re.MULTILINE)
    assert len(sections) == 15
    for level, order, when, lines in sections:
        kind = {"Op": Operation, "Block": Block, "Region": Region}[level]
        order = order.replace(" ", "_") or "forward"
        root = module.body.operations[0] if "dominance" in order else module
        found = root.walk(kind, post_order=when == "post", order=order)
        assert [f"Visiting {as_mlir_describes(node)}" for node in found] == lines.splitlines()


def test_kinds_are_classes_names_or_tuples():
    module = pyir.parse(random_cfg_module(3))
    ops = naive_walk(module)
    assert list(module.walk(Op)) == [op for op in ops if isinstance(op, Op)]
    expected = [op for op in ops if op.name in ("ext.use", "func.func")]
    assert len(expected) > 1
    assert list(module.walk(("ext.use", func.Func))) == expected
    assert list(module.walk("func.func")) == [module.body.operations[0]]
    assert list(module.walk(())) == []


def test_skip_leaves_out_a_subtree():
    module = pyir.parse(NEST)
    seen = []
    for op in (walker := module.walk()):
        seen.append(op)
        if op.name in ("t.a2", "t.a1", "t.b"):
            walker.skip()
    assert names(seen) == "module a a1 a2 a3 b c"
    for kind in Block, Region:
        owners = []
        for node in (walker := module.walk(kind)):
            owners.append(node.parent_op)
            if node.parent_op.name == "t.a":
                walker.skip()
        assert names(owners) == "module a a"
    with pytest.raises(ValueError, match="post-order"):
        module.walk(post_order=True).skip()


def test_graph_regions_can_be_skipped_or_refused():
    module = pyir.parse("func.func @f() {\n" + NEST + "return\n}")
    function = module.body.operations[0]
    options = {"order": "forward_dominance"}
    assert names(function.walk(graph_regions="skip", **options)) == "func a b c return"
    walker = function.walk(graph_regions="refuse", **options)
    assert names([next(walker), next(walker)]) == "func a"
    with pytest.raises(pyir.IRError, match=r"'t\.a' may have a graph region"):
        next(walker)
    assert list(walker) == []


def visited_while(edit, at, **options):
    module = pyir.parse(NEST)
    ops = {op.name[2:]: op for op in module.walk()}
    seen = []
    for op in module.walk(**options):
        seen.append(op.name.split(".")[1])
        if op is ops[at]:
            edit(ops)
    return " ".join(seen)


def test_what_is_erased_is_not_visited():
    assert visited_while(lambda ops: ops["a"].erase(), "a") == "module a b c"
    assert visited_while(lambda ops: ops["a"].erase(), "a1") == "module a a1 b c"
    assert visited_while(lambda ops: ops["b"].erase(), "a") == "module a a1 a2 deep a3 c"
    assert visited_while(lambda ops: ops["a"].erase(), "a1", post_order=True) == "a1 b c module"


def test_what_moves_keeps_its_turn():
    everything = "module a a1 a2 deep a3 b c"
    assert visited_while(lambda ops: ops["a"].move_after(ops["c"]), "a") == everything
    assert visited_while(lambda ops: ops["c"].move_before(ops["a"]), "b") == everything
    assert visited_while(lambda ops: ops["a1"].parent_block.split(ops["a2"]), "a1") == everything


def test_new_ops_are_visited_only_where_the_walk_has_not_gone_in():
    def insert(ops):
        for neighbour in ops["deep"], ops["c"]:
            with InsertionPoint.after(neighbour):
                Operation.create("t.new")

    assert visited_while(insert, "a2") == "module a a1 a2 deep new a3 b c"


def test_a_walk_keeps_its_ir_alive_and_then_lets_go():
    gc.collect()
    before = live_node_count()
    walker = pyir.parse(NEST).walk()
    assert names([next(walker), next(walker), next(walker)]) == "module a a1"
    del walker
    assert live_node_count() == before


def test_any_depth():
    op = root = Operation.create("t.nest", regions=1)
    for _ in range(50_000):
        op = op.regions[0].add_block().append(Operation.create("t.nest", regions=1))
    assert sum(1 for _ in root.walk()) == 50_001
    assert next(root.walk(post_order=True, order="reverse_dominance")) is op


def test_wrong_arguments():
    module = pyir.parse(NEST)
    for kind in int, 3, [Operation], (Block, Region):
        with pytest.raises(TypeError, match="op class or name"):
            module.walk(kind)
    with pytest.raises(ValueError, match="'reverse_dominance'"):
        module.walk(order="backward")
    with pytest.raises(TypeError, match="NoneType"):
        walk(None)
    module.erase()
    with pytest.raises(pyir.ErasedError):
        module.walk()
