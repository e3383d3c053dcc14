"""Rules as users write them: matching, building, checking, and the mistakes that are refused."""

import pickle
import random
import re

import pytest
from support import ROOT, counting_dialect, run_python

import pyir
from pyir import Op, Value
from pyir.dialects import arith
from pyir.interpreter import Interpreter
from pyir.ir import Block, InsertionPoint, IntegerType, Pure, attribute, i1, operand, result
from pyir.passes import Canonicalize, Optimize
from pyir.rewrite import Rewriter, apply_patterns_greedily
from pyir.rewrite.rules import (
    Predicates,
    add,
    check_rule,
    compare,
    constants,
    div_s,
    div_u,
    fadd,
    known_zeros,
    not_equal,
    one_use,
    rule,
    select,
    shr_u,
    sign_extend,
    sub,
    term,
    truncate,
    variables,
    width,
    zero_extend,
)
from pyir.rewrite.rules._engine import known_bits
from pyir.scalars import Computation, Poison, Scalar, ScalarFlag, build_scalar, evaluate

x, y, b = variables("x y b")
c, d = constants("c d")
NSW = ScalarFlag.NSW
_LOW_MASK = "%p = arith.shli #{}, %x : T; %m = arith.addi %p, #-1 : T; %r = arith.shrsi %m, %y : T"


class Flip(Op, name="image.flip", traits=[Pure]):
    picture: Value
    axis: str = "x"
    result = result(like="picture")


class Blur(Op, name="image.blur", traits=[Pure]):
    picture: Value = operand()
    radius: int = attribute()
    result = result(like="picture")


def function(body, type="i8"):
    """`body` computes %r from %x, %y and %b. `#3` stands for that constant, and T for the type."""
    numbers = dict.fromkeys(re.findall(r"#(-?[\d.]+)", body))
    wrap = "dense<{}>" if "<" in type else "{}"
    lines = [f"%k{each} = arith.constant {wrap.format(each)} : T" for each in numbers]
    text = "\n".join([*lines, re.sub(r"#(-?[\d.]+)", r"%k\1", body).replace(";", "\n")])
    text = f'func.func @f(%x: T, %y: T, %b: i1) {{ {text}\n "demo.use"(%r) : (R) -> ()\n return }}'
    is_test = re.search(r"%r = \w+\.(cmpi|icmp|cmp|less)", body)
    return pyir.parse(re.sub(r"\bT\b", type, text.replace("(R)", "(i1)" if is_test else "(T)")))


def expression(module):
    """What the function uses, as a nest of calls."""

    def text(value):
        if (op := value.defining_op) is None:
            return "xyb"[value.index]
        if value.constant_attribute is not None:
            return str(getattr(value.constant_attribute, "splat_value", value.constant))
        words = re.findall(r"\b(nsw|nuw|exact|nneg|[su][lg][te]|eq|ne)\b", str(op))
        return (
            f"{' '.join([op.name.split('.', 1)[1], *words])}({', '.join(map(text, op.operands))})"
        )

    module.verify()
    return text(next(iter(module.walk("demo.use"))).operands[0])


def rewritten(rules, body, type="i8"):
    module = function(body, type)
    assert apply_patterns_greedily(module, rules, fold=False).converged
    return expression(module)


def test_the_toy_dialect_is_short_and_typed():
    path = ROOT / "tests/support/counting_dialect.py"
    assert len(path.read_text("utf-8").splitlines()) <= 40
    assert not re.search(r"def |pattern\(", path.read_text("utf-8"))
    checked = run_python("-m", "mypy", "--strict", "--follow-imports=silent", str(path), cwd=ROOT)
    assert checked.returncode == 0, checked.stdout


def test_the_toy_dialect_folds_simplifies_and_runs():
    module = pyir.parse("""func.func @f(%x: i64) -> i64 {
      %one = count.number 1
      %two = count.plus %one, %one
      %same = count.times %one, %x
      %next = count.plus %same, %one
      %far = count.plus %two, %next
      %small = count.less %one, %two
      count.fork %small, ^done(%far : i64), ^done(%x : i64)
    ^done(%r: i64):
      return %r : i64 }""")
    assert Interpreter(module).call("f", 4) == 7
    Canonicalize().run(module)
    number, plus, _ = module.lookup_symbol("f").entry_block.operations
    assert (number.value, type(plus)) == (3, counting_dialect.Plus)
    assert Interpreter(module).call("f", 4) == 7


def test_a_rule_does_not_apply_if_the_dialect_lacks_an_op():
    module = function("%k = count.number 8; %r = count.times %x, %k", "i64")
    Optimize().run(module)
    assert expression(module) == "times(x, 8)"


def test_a_comparison_is_built_the_way_round_that_the_dialect_has():
    body = "%s = count.plus %x, %x; %r = count.less %s, %y"
    assert rewritten([rule(x + x < y, y > x)], body, "i64") == "less(x, y)"


@pytest.mark.parametrize("type", ["i8", "index", "i128", "vector<2xi8>", "tensor<2xi100>"])
def test_a_rule_holds_for_every_integer_type(type):
    spread = [rule((x + c) * d, x * d + c * d, when=c > 0)]
    body = "%s = arith.addi #{}, %x : T; %r = arith.muli #5, %s : T"
    assert rewritten(spread, body.format(3), type) == "addi(muli(x, 5), 15)"
    assert rewritten(spread, body.format(-3), type) == "muli(5, addi(-3, x))"


@pytest.mark.parametrize("type", ["f32", "f16", "f128", "vector<2xbf16>"])
def test_a_float_matches_with_its_sign(type):
    rules, body = [rule(fadd(x, -0.0), x)], "%r = arith.addf %x, #{} : T"
    assert rewritten(rules, body.format(-0.0), type) == "x"
    assert rewritten(rules, body.format(0.0), type) == "addf(x, 0.0)"


@pytest.mark.parametrize(
    ("plus", "minus"), [("arith.addi", "arith.subi"), ("llvm.add", "llvm.sub")]
)
def test_a_repeated_variable_is_one_value_in_any_dialect(plus, minus):
    cancel = [rule(sub(add(x, y), y), x)]
    assert rewritten(cancel, f"%s = {plus} %y, %x : T; %r = {minus} %s, %y : T") == "x"
    assert rewritten(cancel, f"%s = {plus} %x, %x : T; %r = {minus} %s, %y : T") != "x"


def test_flags_are_needed_and_kept_only_as_the_rule_says():
    body = "%s = arith.addi %x, %y {} : T; %r = arith.addi %s, %y overflow<nsw> : T"
    rules = [rule((x + y) + y, (x + (y << 1)).keeping(NSW))]
    assert rewritten(rules, body.format("overflow<nsw, nuw>")) == "addi nsw(x, shli(y, 1))"
    assert rewritten(rules, body.format("")) == "addi(x, shli(y, 1))"
    rules = [rule((x + y).having(NSW) + y, x)]
    assert rewritten(rules, body.format("overflow<nsw>")) == "x"
    assert rewritten(rules, body.format("overflow<nuw>")) != "x"


def test_conditions_on_uses_and_bits():
    rules = [rule((total := x + y) * 2, x * 2 + y * 2, when=one_use(total))]
    body = "%s = arith.addi %x, %y : T; %r = arith.muli %s, #2 : T"
    assert rewritten(rules, body) == "addi(muli(x, 2), muli(y, 2))"
    assert rewritten(rules, body + '; "demo.other"(%s) : (T) -> ()') == "muli(addi(x, y), 2)"
    rules = [rule(x >> y, shr_u(x, y), when=known_zeros(x) < 0)]
    body = "%m = arith.andi %x, #{} : T; %r = arith.shrsi %m, %y : T"
    assert rewritten(rules, body.format(127)).startswith("shrui")
    assert rewritten(rules, body.format(-2)).startswith("shrsi")


def test_a_constant_that_would_be_poison_stops_the_rule():
    rules = [rule(div_u(x, c), x * div_u(1, c - 2))]
    assert rewritten(rules, "%r = arith.divui %x, #2 : T") == "divui(x, 2)"
    assert rewritten(rules, "%r = arith.divui %x, #3 : T") == "muli(x, 1)"


def test_rules_over_a_users_own_ops():
    rules = [
        rule(term(Flip, term(Flip, x, axis="x"), axis="x"), x),
        rule(term(Blur, term(Blur, x, radius=c), radius=d), term(Blur, x, radius=c + d)),
    ]
    twice = '%s = "image.{0}"(%x) <{{{1}}}> : (T) -> T; %r = "image.{0}"(%s) <{{{2}}}> : (T) -> T'
    assert rewritten(rules, twice.format("flip", 'axis = "x"', 'axis = "x"')) == "x"
    assert rewritten(rules, twice.format("flip", 'axis = "y"', 'axis = "x"')) == "flip(flip(x))"
    module = function(twice.format("blur", "radius = 2", "radius = 3"))
    apply_patterns_greedily(module, rules)
    assert [op.radius for op in module.walk(Blur)] == [5]


def test_a_rule_is_a_pattern_like_any_other():
    double = pickle.loads(pickle.dumps(rule(x + x, x * 2, name="double")))
    module = function("%r = arith.addi %x, %x : T")
    assert double.name == "double"
    assert double.match_and_rewrite(next(iter(module.walk(arith.AddI))), Rewriter())
    assert expression(module) == "muli(x, 2)"


def test_an_operand_never_replaces_a_result_of_another_type():
    module = pyir.parse("""func.func @f(%a: tensor<4xi8>, %b: tensor<?xi8>) -> tensor<4xi8> {
      %s = "arith.addi"(%a, %b) : (tensor<4xi8>, tensor<?xi8>) -> tensor<4xi8>
      %r = arith.subi %s, %a : tensor<4xi8>
      return %r : tensor<4xi8> }""")
    assert not Canonicalize(peepholes=True).run(module)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = index.add #4294967296, #1", "4294967297"),
        ("%r = index.shru #4294967296, #1", "shru(4294967296, 1)"),
        ("%r = index.shru #4294967300, #0", "4294967300"),
        ("%r = index.cmp eq(#4294967296, #0)", "cmp eq(4294967296, 0)"),
        ("%r = index.divu %x, #4294967296", "divu(x, 4294967296)"),
        ("%r = index.divu %x, #4", "shru(x, 2)"),
        ("%r = arith.shrui #4294967296, #1 : T", "2147483648"),
    ],
)
def test_the_index_dialect_changes_only_as_32_bits_would_too(body, expected):
    module = function(body, "index")
    Canonicalize(peepholes=True, test_convergence=True).run(module)
    assert expression(module) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("%r = arith.muli %x, #8 overflow<nsw> : T", "shli nsw(x, 3)"),
        ("%r = arith.muli %x, #-128 overflow<nsw> : T", "shli(x, 7)"),
        ("%r = arith.divsi %x, #4 : T", "divsi(x, 4)"),
        ("%m = arith.shrui %x, #1 : T; %r = arith.divsi %m, #4 : T", "shrui(x, 3)"),
        ("%r = arith.cmpi sle, %x, #4 : T", "cmpi slt(x, 5)"),
        ("%r = arith.cmpi sle, %x, #127 : T", "True"),
        ("%s = arith.addi %x, #1 overflow<nsw> : T; %r = arith.cmpi sgt, %s, %x : T", "True"),
        ("%s = arith.addi %x, #1 : T; %r = arith.cmpi sgt, %s, %x : T", "cmpi sgt(addi(x, 1), x)"),
        ("%t = arith.cmpi sgt, %x, %y : T; %r = arith.select %t, %x, %y : T", "maxsi(y, x)"),
        (_LOW_MASK.format(1), "shrui(addi(shli(1, x), -1), y)"),
        (_LOW_MASK.format(2), "shrsi(addi(shli(2, x), -1), y)"),
        ("%r = math.ctpop #7 : T", "3"),
    ],
)
def test_peepholes(body, expected):
    module = function(body)
    Canonicalize(peepholes=True, test_convergence=True).run(module)
    assert expression(module) == expected


def test_a_choice_between_equal_pointers_stays():
    module = pyir.parse("""llvm.func @f(%p: !llvm.ptr, %q: !llvm.ptr) -> !llvm.ptr {
      %same = llvm.icmp "eq" %p, %q : !llvm.ptr
      %r = llvm.select %same, %p, %q : i1, !llvm.ptr
      llvm.return %r : !llvm.ptr }""")
    assert not Canonicalize(peepholes=True).run(module)


@pytest.mark.parametrize("steps", [["addi"], ["addi", "subi"], ["xori"], ["muli"]])
def test_a_chain_with_other_uses_is_shortened_a_few_times_for_each_op(steps):
    lines = ["%v0 = arith.muli %x, %y : T", "%r = arith.ori %x, %y : T"]
    for n in range(200):
        lines.append(f"%v{n + 1} = arith.{steps[n % len(steps)]} %v{n}, #{2 * n + 3} : T")
        lines.append(f'"demo.other"(%v{n + 1}) : (T) -> ()')
    bottom_up = Canonicalize(top_down=False, peepholes=True, max_num_rewrites=800)
    bottom_up.test_convergence = True
    assert bottom_up.run(function(";".join(lines), "i64"))


def test_known_bits_hold_for_every_input():
    rng, i3, i5 = random.Random(0), IntegerType(3), IntegerType(5)
    binary = list(Scalar)[: Scalar.REM_U.value + 1]
    casts = [Scalar.ZERO_EXTEND, Scalar.SIGN_EXTEND]
    learnt = 0
    for _ in range(250):
        block = Block([i3, i3])
        with InsertionPoint.at_end(block):
            values = [
                build_scalar("llvm", rng.choice(casts), [v], [i5]).result for v in block.arguments
            ]
            for _ in range(4):
                scalar = rng.choice(binary)
                wanted = Computation(scalar, scalar.possible_flags & ScalarFlag(rng.getrandbits(3)))
                other = rng.choice([*values, arith.Constant(rng.randrange(-4, 5), i5).result])
                pair = rng.sample([values[-1], other], 2)
                values.append(build_scalar("arith", wanted, pair, [i5]).result)
        facts = {value: known_bits(value) for value in values}
        learnt += sum(bool(zeros | ones) for zeros, ones, _ in facts.values())
        for _ in range(8):
            known = {argument: rng.randrange(-4, 4) for argument in block.arguments}
            for value, (zeros, ones, signs) in facts.items():
                op = value.defining_op
                try:
                    number = evaluate(op, *[known.get(v, v.constant) for v in op.operands])
                except pyir.errors.UndefinedResultError:
                    break
                known[value] = number
                if not isinstance(number, Poison):
                    assert (number & zeros, number & ones) == (0, ones), str(block)
                    assert number >> 5 - signs in (0, -1), str(block)
    assert learnt > 500


order = Predicates("slt sgt")


@pytest.mark.parametrize(
    ("wrong", "before", "after"),
    [
        (rule(div_s(x, 2), x >> 1, when=width(x) > 2), None, None),
        (rule(x + y, (x + y).having(NSW)), None, "poison"),
        (rule(select(b, x, 0), b & x), False, "poison"),
        (rule(x * 0, div_u(0, x)), 0, "undefined behaviour"),
        (rule((x + c) + d, (x + (c + d)).keeping(NSW)), None, "poison"),
        (rule(compare(order, x, y), compare(order.negated, y, x)), False, True),
        (rule(sign_extend(x), zero_extend(x), when=known_zeros(x) != 0), None, None),
        (rule(zero_extend(truncate(x)), x), None, None),
        (rule(fadd(x, 0.0), x), 0.0, -0.0),
    ],
    ids=str,
)
def test_the_checker_finds_what_is_wrong(wrong, before, after):
    found = check_rule(wrong)
    assert repr(found.before) != repr(found.after) and "x = " in str(found)
    assert before in (None, found.before) and after in (None, found.after)


def test_the_checker_passes_what_is_right_and_refuses_what_it_cannot_try():
    assert check_rule(rule(not_equal(zero_extend(b), 0), b, when=width(b) == 1)) is None
    assert check_rule(rule(select(b, x, 0), b & x)).types == {"b": i1, "x": i1}
    with pytest.raises(ValueError, match="applies to no case"):
        check_rule(rule(x + 100, x))
    with pytest.raises(ValueError, match="Flip does not say what it computes"):
        check_rule(rule(term(Flip, x), x))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: rule(x, x), "a pattern is an operation"),
        (lambda: rule(x + 1, y), "y is not in the pattern"),
        (lambda: rule(x + y, x, when=y == 0), "depends on a value that may vary"),
        (lambda: rule(x + y, truncate(zero_extend(x))), "nothing gives the type"),
        (lambda: rule((x + y) * 2, x, when=one_use(x + y)), "name it"),
        (lambda: rule(fadd(x, y), x + y), "both as an integer and as a float"),
        (lambda: rule(term(Flip, x, axes="x"), x), "no attribute 'axes'"),
        (lambda: (x & y).having(NSW), "cannot have the flags"),
    ],
)
def test_mistakes_are_refused_where_the_rule_is_written(make, message):
    with pytest.raises(pyir.DefinitionError, match=message):
        make()


def test_a_listener_hears_only_of_the_ops_that_a_rule_leaves():
    class Inserted(pyir.Listener):
        names = ()

        def notify_operation_inserted(self, op, previous):
            self.names += (op.name,)

    listener, module = Inserted(), function("%r = arith.addi %x, %y : T", "i47")
    apply_patterns_greedily(module, [rule(x + y, x ^ y)], listener=listener)
    assert listener.names == ("arith.xori",)


@pytest.mark.parametrize(
    ("start", "step", "flags", "extension"),
    [
        (0, 1, "overflow<nsw>", arith.ExtUI),
        (0, 1, "", arith.ExtSI),
        (0, -1, "overflow<nsw>", arith.ExtSI),
        (-1, 1, "overflow<nsw>", arith.ExtSI),
    ],
)
def test_a_counter_that_only_grows_is_known_not_to_be_negative(start, step, flags, extension):
    module = pyir.parse(f"""func.func @f() {{
      %start = arith.constant {start} : i32
      %step = arith.constant {step} : i32
      cf.br ^loop(%start : i32)
    ^loop(%i: i32):
      %wide = arith.extsi %i : i32 to i64
      "demo.use"(%wide) : (i64) -> ()
      %next = arith.addi %i, %step {flags} : i32
      cf.br ^loop(%next : i32) }}""")
    Canonicalize(peepholes=True).run(module)
    assert [type(op) for op in module.walk(arith.ExtUI | arith.ExtSI)] == [extension]


def test_no_constant_of_a_huge_width_is_computed():
    rules = [rule((x + y) - y, x), rule(x - x, -1)]
    assert (
        rewritten(rules, "%s = arith.addi %x, %y : T; %r = arith.subi %s, %y : T", "i9999") == "x"
    )
    assert rewritten(rules, "%r = arith.subi %x, %x : T", "i9999") == "subi(x, x)"


@pytest.mark.parametrize("target", ["i64", "vector<4xi16>"])
def test_a_bitcast_that_changes_the_shape_is_not_folded_by_elements(target):
    module = pyir.parse(f"""llvm.func @f() -> {target} {{
      %pair = llvm.mlir.constant(dense<1> : vector<2xi32>) : vector<2xi32>
      %r = llvm.bitcast %pair : vector<2xi32> to {target}
      llvm.return %r : {target} }}""")
    assert not Canonicalize().run(module)
