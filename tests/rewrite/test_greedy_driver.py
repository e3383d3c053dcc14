"""The greedy driver: what it visits, what it hears of, and when it stops."""

import contextvars
import gc
import pickle
import signal
import threading
import traceback

import pytest

import pyir
from pyir import IRError, Listener, Op, Operation, Value
from pyir._core import live_node_count
from pyir.dialects import arith, cf, func
from pyir.ir import Pure, Writes, i64, result
from pyir.passes import Canonicalize
from pyir.rewrite import (
    RewritePattern,
    apply_op_patterns_greedily,
    apply_patterns_greedily,
    pattern,
)
from pyir.rewrite._driver import _rewrite_observer


class Up(Op, name="drv.up", traits=[Pure]):
    x: Value
    result = result(i64)


class Down(Op, name="drv.down", traits=[Pure]):
    x: Value
    result = result(i64)


class Keep(Op, name="drv.keep", traits=[Writes]):
    x: Value


@pattern
def up_to_down(op: Up):
    return Down(op.x)


@pattern
def down_to_up(op: Down):
    return Up(op.x)


@pattern
def drop_down(op: Down):
    return op.x


def function(body, arguments="%x: i64"):
    return pyir.parse(f"func.func @f({arguments}) {{\n{body}\n}}")


def chain(*names, keep=True):
    lines = [f'%v{n + 1} = "drv.{name}"(%v{n}) : (i64) -> i64' for n, name in enumerate(names)]
    lines += [f'"drv.keep"(%v{len(names)}) : (i64) -> ()'] * keep
    return function("\n".join([*lines, "return"]), "%v0: i64")


def names(module):
    return [op.name.partition(".")[2] for op in module.walk()][2:]


def recorder(visited, root=Operation):
    return pattern(root=root)(lambda op: visited.append(op.name))


def test_result_says_whether_it_changed_and_converged():
    module = chain("up", "up")
    first = apply_patterns_greedily(module, [up_to_down, drop_down])
    assert names(module) == ["keep", "return"]
    assert (first.changed, first.converged, first.iterations, first.rewrites) == (True, True, 2, 4)
    again = apply_patterns_greedily(module, [up_to_down, drop_down])
    assert (bool(again), again.converged, again.iterations, again.report) == (False, True, 1, None)


@pytest.mark.parametrize("top_down", [True, False])
def test_order_of_visits(top_down):
    module = pyir.parse(
        '"t.a"() ({ "t.b"() : () -> ()\n"t.c"() : () -> () }) : () -> ()\n"t.d"() : () -> ()'
    )
    visited = []
    apply_patterns_greedily(module, [recorder(visited)], top_down=top_down)
    assert "".join(name[2] for name in visited) == ("abcd" if top_down else "dacb")


def test_higher_benefit_goes_first_and_equals_in_order():
    tried = []
    patterns = [
        pattern(root=Up, benefit=benefit)(lambda op, name=name: tried.append(name))
        for name, benefit in [("c", 1), ("a", 5), ("d", 1), ("b", 2)]
    ]
    apply_patterns_greedily(chain("up"), patterns)
    assert tried == ["a", "b", "c", "d"]


def test_patterns_that_undo_each_other_end_with_a_report():
    module = chain("up")
    with pytest.warns(RuntimeWarning, match="'down_to_up', pattern 'up_to_down'") as caught:
        outcome = apply_patterns_greedily(module, [up_to_down, down_to_up])
    assert caught[0].filename == __file__
    assert not outcome.converged
    assert outcome.report == str(caught[0].message)
    module.verify()


def test_limit_on_rewrites_is_exact():
    module = chain("up", "up", "up")
    outcome = apply_patterns_greedily(module, [up_to_down], max_num_rewrites=2, top_down=True)
    assert names(module) == ["down", "down", "up", "keep", "return"]
    assert (outcome.converged, outcome.rewrites) == (False, 2)


def test_limit_on_rounds_names_what_still_applies():
    @pattern
    def add_another(op: func.Return):
        Keep(op.parent_block.arguments[0])

    module = chain(keep=False)
    outcome = apply_patterns_greedily(module, [add_another], max_iterations=3)
    assert names(module) == ["keep"] * 3 + ["return"]
    assert outcome.report.endswith("in 3 iterations; still applying: pattern 'add_another'")
    with pytest.raises(IRError, match="add_another"):
        Canonicalize([add_another], test_convergence=True).run(module)


def test_edits_without_the_rewriter_are_seen():
    @pattern
    def bypass(op: Keep):
        if isinstance(op.x.defining_op, Up):
            op.x = op.x.defining_op.x

    events = []

    class Log(Listener):
        def notify_operation_modified(self, op):
            events.append(op.name)

    module = chain(*["up"] * 20)
    outcome = apply_patterns_greedily(module, [bypass], listener=Log())
    assert names(module) == ["keep", "return"]
    assert (outcome.iterations, events) == (2, ["drv.keep"] * 20)


def test_detaching_counts_as_an_edit():
    module = chain("up")
    outcome = apply_patterns_greedily(module, [pattern(root=Keep)(lambda op: op.detach())])
    assert (outcome.changed, outcome.converged, names(module)) == (True, True, ["return"])


def test_claiming_a_change_is_not_one():
    assert not apply_patterns_greedily(chain("up"), [pattern(root=Up)(lambda op: True)])


def test_ops_built_in_vain_are_no_change():
    @pattern
    def hesitate(op: Up):
        Down(arith.AddI(op.result, arith.Constant(1, i64)))

    module = chain("up", "up")
    before = str(module)
    outcome = apply_patterns_greedily(module, [hesitate])
    assert (outcome.changed, outcome.converged, str(module)) == (False, True, before)


def test_a_branch_built_in_vain_is_no_change():
    hesitate = pattern(root=cf.Branch)(lambda op: cf.Branch(op.dest).erase())
    assert not apply_patterns_greedily(function("cf.br ^next\n^next: return"), [hesitate])


def test_edits_to_other_modules_are_no_change():
    other = chain("up")

    @pattern
    def elsewhere(op: Up):
        next(iter(other.walk(Up))).attributes["seen"] = True

    assert not apply_patterns_greedily(chain("up"), [elsewhere])
    assert "seen" in str(other)


def test_new_ops_take_the_roots_place_and_location_even_after_it_is_erased():
    @pattern
    def erase_first(op: Keep, rewriter):
        x = op.x
        rewriter.erase_op(op)
        Operation.create("t.made", [x])

    module = function('"drv.keep"(%x) : (i64) -> () loc("k.py":3:4)\nreturn')
    apply_patterns_greedily(module, [erase_first])
    assert names(module) == ["made", "return"]
    assert '"k.py":3:4' in str(list(module.walk())[2].location)


def test_exception_keeps_its_traceback_and_names_the_pattern_and_op():
    @pattern
    def broken(op: Up):
        return 1 // 0

    with pytest.raises(ZeroDivisionError) as caught:
        apply_patterns_greedily(chain("up"), [broken])
    (note,) = caught.value.__notes__
    assert "pattern 'broken'" in note
    assert "drv.up" in note
    assert traceback.extract_tb(caught.tb)[-1].name == "broken"
    assert pyir.InsertionPoint.current() is None


def test_wrong_number_of_values_is_refused():
    module = chain("up")
    with pytest.raises(IRError, match="has 1 results, but 2 values"):
        apply_patterns_greedily(module, [pattern(root=Up)(lambda op: [op.x, op.x])])
    module.verify()


@pytest.mark.parametrize("top_down", [True, False])
def test_an_erased_graph_cycle_is_never_visited(top_down):
    module = pyir.parse("""
        "t.doomed"() ({
          %a = "t.foo"(%b) : (i64) -> i64
          %b = "t.foo"(%a) : (i64) -> i64
        }) : () -> ()
    """)
    visited = []
    erase = pattern(root="t.doomed", benefit=2)(lambda op: op.erase())
    outcome = apply_patterns_greedily(module, [erase, recorder(visited)], top_down=top_down)
    assert (outcome.converged, visited, len(list(module.walk()))) == (True, [], 1)


def test_null_operands_are_tolerated():
    module, other = chain("up", "down"), chain()
    up = next(iter(module.walk(Up)))
    up.x = next(iter(other.walk(Keep))).x
    del other
    gc.collect()
    with pytest.raises(pyir.ErasedError):
        up.x  # noqa: B018
    apply_patterns_greedily(module, [pattern(root=Keep)(lambda op: op.erase())])
    assert names(module) == ["return"]


@pytest.mark.parametrize(("requeue", "rounds"), [(True, 2), (False, 5)])
def test_requeueing_producers_saves_rounds(requeue, rounds):
    module = function("""
        %a = arith.muli %x, %x : i64
        %b = arith.muli %a, %a : i64
        %c = arith.muli %b, %b : i64
        %d = arith.muli %c, %c : i64
        return""")
    outcome = apply_patterns_greedily(
        module, top_down=True, region_simplify="disabled", requeue_producers=requeue
    )
    assert (names(module), outcome.iterations) == (["return"], rounds)


@pytest.mark.parametrize(
    ("strictness", "left"),
    [("any", []), ("existing_and_new", ["down"]), ("existing", ["down", "down"])],
)
def test_strictness(strictness, left):
    module = chain("up", "down")
    ops = list(module.walk(Up))
    apply_op_patterns_greedily(ops, [up_to_down, drop_down], strictness=strictness)
    assert names(module) == [*left, "keep", "return"]


def test_only_the_listed_ops_start_the_run():
    module = chain("up", "down", "up")
    apply_op_patterns_greedily(list(module.walk(Up))[:1], [up_to_down])
    assert names(module) == ["down", "down", "up", "keep", "return"]
    assert not apply_op_patterns_greedily([], [up_to_down])


NEST = """
    %a = "drv.up"(%x) : (i64) -> i64
    "t.nest"() ({
      %b = "drv.up"(%a) : (i64) -> i64
      "drv.keep"(%b) : (i64) -> ()
    }) : () -> ()
    return"""


def test_scope_keeps_the_driver_inside():
    module = function(NEST)
    (inner,) = (op.regions[0] for op in module.walk() if op.name == "t.nest")
    apply_patterns_greedily(module, [up_to_down, drop_down], scope=inner)
    assert names(module) == ["up", "nest", "keep", "return"]


def test_ancestors_of_a_changed_op_are_revisited_in_the_same_round():
    @pattern(root="t.nest")
    def erase_when_small(op):
        if len(op.regions[0].entry_block.operations) == 1:
            op.erase()

    module = function(NEST)
    patterns = [erase_when_small, up_to_down, drop_down]
    apply_patterns_greedily(module, patterns, top_down=True, max_iterations=1)
    assert names(module) == ["return"]


@pytest.mark.parametrize(
    ("level", "blocks", "arguments"), [("disabled", 3, 2), ("normal", 3, 0), ("aggressive", 2, 0)]
)
def test_region_simplification_levels(level, blocks, arguments):
    module = function(
        "cf.cond_br %c, ^a(%x : i64), ^b(%x : i64)\n"
        "^a(%p: i64): return\n^b(%q: i64): return\n^c: return",
        "%x: i64, %c: i1",
    )
    apply_patterns_greedily(module, region_simplify=level)
    left = next(iter(module.walk(func.Func))).body.blocks
    assert (len(left), sum(len(block.arguments) for block in left[1:])) == (blocks, arguments)


LOOP_BEHIND_A_BRANCH = """
      cf.cond_br %c, ^head, ^out
    ^head:
      "t.nest"() ({ "t.inside"() : () -> () }) : () -> ()
      cf.cond_br %c, ^head, ^out
    ^out:
      "t.after"() : () -> ()
      return"""


@pattern
def skip_loop(op: cf.CondBranch):
    return cf.Branch(op.false_dest) if op.parent_block.is_entry else None


def test_nothing_is_visited_in_blocks_cut_off_in_mid_round():
    module, visited = function(LOOP_BEHIND_A_BRANCH, "%c: i1"), []
    spy = recorder(visited, ["t.nest", "t.inside", "t.after"])
    apply_op_patterns_greedily(list(module.walk())[2:], [skip_loop, spy], top_down=True)
    assert set(visited) == {"t.after"}
    assert "inside" in names(module)
    module = function(LOOP_BEHIND_A_BRANCH, "%c: i1")
    apply_patterns_greedily(module, [skip_loop, spy], top_down=True)
    assert set(visited) == {"t.after"}
    assert "inside" not in names(module)


def test_a_block_reached_only_by_a_back_edge_is_still_visited_in_the_round():
    module = function(
        """
          cf.cond_br %c, ^a, ^b
        ^a:
          "t.in_a"() : () -> ()
          cf.br ^b
        ^b:
          cf.cond_br %c, ^a, ^out
        ^out:
          return""",
        "%c: i1",
    )
    visited = []
    patterns = [skip_loop, recorder(visited, "t.in_a")]
    apply_patterns_greedily(module, patterns, top_down=True, max_iterations=1)
    assert visited == ["t.in_a"]


@pytest.mark.parametrize("top_down", [True, False])
def test_patterns_that_split_blocks_finish_in_one_round(top_down):
    @pattern(root="t.nest")
    def flatten(op, rewriter):
        block, body = op.parent_block, op.regions[0].entry_block
        rest = rewriter.split_block(block, op.next_op)
        rewriter.inline_region(op.regions[0], block.parent_region, before=rest)
        with rewriter.at(body):
            cf.Branch(rest)
        op.erase()
        with rewriter.at(block):
            cf.Branch(body)

    nest = '"t.leaf"() : () -> ()'
    for _ in range(5):
        nest = f'"t.nest"() ({{ {nest}\n{nest}\n"t.leaf"() : () -> () }}) : () -> ()'
    module = function(f"{nest}\n{nest}\nreturn")
    leaves = names(module).count("leaf")
    apply_patterns_greedily(
        module, [flatten], top_down=top_down, max_iterations=1, region_simplify="disabled"
    )
    module.verify()
    assert (names(module).count("nest"), names(module).count("leaf")) == (0, leaves)


def test_a_pattern_may_run_a_driver_and_the_outer_one_hears_it():
    @pattern
    def inner_run(op: func.Func):
        apply_patterns_greedily(op, [up_to_down])

    module = chain("up", "up")
    outcome = apply_patterns_greedily(module, [inner_run, drop_down], max_iterations=1)
    assert (names(module), outcome.changed) == (["keep", "return"], True)


def test_drivers_in_several_threads_keep_apart():
    meeting = threading.Barrier(2, timeout=30)

    @pattern
    def in_step(op: Up):
        meeting.wait()
        return op.x

    modules = [chain(*["up"] * 10) for _ in range(2)]
    threads = [
        threading.Thread(target=apply_patterns_greedily, args=(m, [in_step])) for m in modules
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [names(module) for module in modules] == [["keep", "return"]] * 2


def test_erasure_behind_the_drivers_back_is_safe():
    module = chain(*["up"] * 5)

    @pattern
    def sneak(op: Keep):
        contextvars.Context().run(op.parent_op.erase)

    apply_patterns_greedily(module, [sneak, up_to_down])
    assert len(list(module.walk())) == 1


def test_an_interrupt_stops_the_run_and_leaves_valid_ir():
    def interrupt(*_):
        raise KeyboardInterrupt

    module = chain("up")
    previous = signal.signal(signal.SIGVTALRM, interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            apply_patterns_greedily(module, [up_to_down, down_to_up], max_num_rewrites=-1)
    finally:
        signal.signal(signal.SIGVTALRM, previous)
    module.verify()


def test_no_node_outlives_its_module():
    gc.collect()
    before = live_node_count()
    module = function(
        LOOP_BEHIND_A_BRANCH.replace("%c,", "%t,").replace("cf", "%t = arith.constant true\ncf", 1)
    )
    assert Canonicalize().run(module)
    del module
    assert live_node_count() == before


def test_observer_sees_each_application():
    seen = []

    class Observer:
        def before(self, op):
            self.name = op.name

        def after(self, what):
            seen.append((self.name, what))

    token = _rewrite_observer.set(Observer())
    try:
        apply_patterns_greedily(chain("up"), [up_to_down, drop_down])
    finally:
        _rewrite_observer.reset(token)
    assert seen == [("drv.up", "pattern 'up_to_down'"), ("drv.down", "pattern 'drop_down'")]


def test_a_pass_with_patterns_can_be_pickled_after_use():
    original = Canonicalize([up_to_down, drop_down], max_iterations=3)
    original.run(chain("up"))
    copy, module = pickle.loads(pickle.dumps(original)), chain("up")
    assert copy.run(module)
    assert (names(module), copy.max_iterations) == (["keep", "return"], 3)


class Rename(RewritePattern):
    def __init__(self, new):
        self.new = new

    def match_and_rewrite(self, op: Up | Down, rewriter):
        return Operation.create(self.new, op.operands, [i64])


def test_pattern_class_with_a_union_root():
    module = chain("up", "down")
    apply_patterns_greedily(module, [Rename("t.new")])
    assert names(module) == ["new", "new", "keep", "return"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"patterns": [Rename]}, "make an instance"),
        ({"patterns": [lambda op: None]}, "needs @pattern"),
        ({"patterns": up_to_down}, "a list of patterns"),
        ({"strictness": "all"}, "one of any, existing_and_new, existing"),
        ({"region_simplify": True}, "one of disabled, normal, aggressive"),
        ({"max_iterations": 0}, "at least 1"),
        ({"top_down": "no"}, "true or false"),
        ({"scope": 3}, "a region"),
        ({"listener": print}, "Listener"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        apply_patterns_greedily(chain("up"), **options)


def test_a_chain_of_decided_branches_takes_one_round():
    diamond = """
          cf.cond_br %c, ^yes{0}, ^no{0}
        ^yes{0}:
          "t.yes"() : () -> ()
          cf.br ^join{0}
        ^no{0}:
          "t.no"() : () -> ()
          cf.br ^join{0}
        ^join{0}:"""
    steps = "".join(diamond.format(number) for number in range(30))
    body = f"cf.cond_br %c, ^in, ^out\n^in:{steps}\nreturn\n^out: return"
    module = function(body, "%c: i1")
    Canonicalize(max_iterations=2, test_convergence=True).run(module)
    assert names(module) == ["cond_br", *["yes"] * 30, "return", "return"]
