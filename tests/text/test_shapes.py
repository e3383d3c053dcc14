"""What is done once for each line or shape must give what doing it for each op would."""

import pytest
from support.random_structured import mixed_module

import pyir
from pyir.errors import ParseError, VerificationError
from pyir.ir import NoTerminator, Op, Value, Values, i32, operand, region, self_contained

calls = []


class Counted(Op, name="shape.counted", traits=[NoTerminator]):
    inputs: Values = operand(i32)
    first = region()
    second = region()

    @classmethod
    def parse_syntax(cls, parser):
        calls.append("parse")
        parser.set("inputs", parser.values("()"))
        if parser.peek("{"):
            yield parser.region("first")
        if parser.accept("then"):
            yield parser.region("second")
        parser.attr_dict(keyword=True)

    @self_contained
    def print_syntax(self, printer):
        calls.append("print")
        printer.write("(", self.inputs, ")")
        for word, branch in (" ", self.first), (" then ", self.second):
            if branch.blocks:
                printer.write(word)
                yield printer.region(branch)
        printer.attr_dict(keyword=True)

    @self_contained
    def verify_op(self):
        calls.append("verify")


class Distinct(Op, name="shape.distinct"):
    """Keeps one operand for each different name."""

    inputs: Values = operand(i32)

    @classmethod
    def parse_syntax(cls, parser):
        parser.set("inputs", list(dict.fromkeys(parser.values("()"))))

    @self_contained
    def print_syntax(self, printer):
        printer.write("(", self.inputs, ")")


class Curious(Op, name="shape.curious"):
    """Its hooks make no promise."""

    x: Value = operand(i32)
    syntax = "$x `` custom<Origin>() attr-dict"

    @classmethod
    def parse_origin(cls, parser):
        parser.keyword()

    def print_origin(self, printer):
        printer.write(" ", self.x.defining_op.name)


INPUTS = '%a = "t.a"() : () -> i32\n%b = "t.b"() : () -> i32\n'


def parse(text, **options):
    calls.clear()
    return pyir.parse(INPUTS + text + "\n", keep_names=True, **options)


def lines_of(module):
    return [line.strip() for line in str(module).splitlines()[3:-1]]


def test_self_contained_hooks_run_once_for_each_shape():
    lines = ["shape.counted(%a, %b)", "shape.counted(%b, %a)", "shape.counted(%a, %a)"] * 3
    module = parse("\n".join([*lines, "shape.counted(%a)"]))
    assert lines_of(module) == [*lines, "shape.counted(%a)"]
    assert (calls.count("parse"), calls.count("print")) == (2, 2)
    calls.clear()
    module.verify()
    assert calls == ["verify"] * 2


def test_a_value_that_the_first_op_has_twice_does_not_decide_for_the_others():
    lines = ["shape.counted(%a, %a)", "shape.counted(%a, %b)", "shape.counted(%b, %a)"]
    assert lines_of(parse("\n".join(lines))) == lines


def test_other_hooks_run_for_each_op():
    lines = ["shape.curious %a t.a", "shape.curious %b t.b"] * 2
    assert lines_of(parse("\n".join(lines))) == lines


def test_an_op_may_go_on_differently_after_a_region():
    inner = '"t.x"() : () -> ()'
    endings = [
        ["}"],
        ["} then {", inner, "}"],
        ["} attributes {n}"],
        ["} then {", inner, "} attributes {n}"],
    ]
    lines = [line for ending in endings * 2 for line in ["shape.counted(%a) {", inner, *ending]]
    assert lines_of(parse("\n".join(lines))) == lines


def test_an_op_may_go_on_in_the_next_line():
    module = parse("shape.counted(%a)\nshape.counted(%b)\nattributes {n}\nshape.counted(%a)")
    assert [len(op.attributes) for op in module.walk(Counted)] == [0, 1, 0]


def test_what_only_looks_like_a_name_is_not_replaced():
    lines = [f'shape.counted(%a) attributes {{s = "%{name} ^x"}}' for name in "abab"]
    assert lines_of(parse("\n".join(lines))) == lines


def test_a_hook_that_compares_names_sees_each_line():
    module = parse("shape.distinct(%a, %b)\nshape.distinct(%a, %a)\nshape.distinct(%b, %a)")
    assert [len(op.operands) for op in module.walk(Distinct)] == [2, 1, 2]


def test_a_repeated_line_is_still_checked():
    with pytest.raises(ParseError, match=r"4:15.*undeclared value '%c'"):
        parse("shape.counted(%a)\nshape.counted(%c)")


@pytest.mark.parametrize(
    ("good", "bad", "message"),
    [
        ("scf.execute_region { scf.yield }", "func.func @f() { scf.yield }", "expects parent"),
        (
            "scf.if %c { scf.yield }",
            "scf.if %c { scf.yield %a : i32 }",
            "yielded values",
        ),
        (
            "module { func.func private @g() func.call @g() : () -> () }",
            "module { func.call @g() : () -> () }",
            "valid function",
        ),
    ],
)
def test_a_valid_op_does_not_answer_for_one_in_other_surroundings(good, bad, message):
    with pytest.raises(VerificationError, match=message):
        parse(f'%c = "t.c"() : () -> i1\n{good}\n{bad}')


def test_random_programs_read_and_print_as_they_do_op_by_op():
    text = str(pyir.parse(mixed_module(range(4))))
    module = pyir.parse(text)
    # A line that ends in a comment is never remembered.
    assert module.is_equivalent(pyir.parse(text.replace("\n", " // note\n")), locations=True)
    for function in module.body.operations:
        lines = {line.strip() for line in str(function).splitlines()}
        for op in function.walk():
            assert str(op).splitlines()[0].strip() in lines or op.name.endswith(
                ("yield", "parallel")
            )


def test_names_that_are_kept_follow_edits():
    module = pyir.parse(INPUTS)
    first, second = module.body.operations
    assert str(second).startswith("%1 =")
    first.erase()
    assert str(second).startswith("%0 =")
    second.result.name = "renamed"
    assert str(second).startswith("%renamed =")


def test_the_printer_trusts_the_verifier_only_until_the_next_edit():
    module = parse("shape.counted(%a)")
    calls.clear()
    assert lines_of(module) == ["shape.counted(%a)"]
    assert calls == ["print"]
    module.body.operations[0].result.type = pyir.ir.f32
    assert '"shape.counted"' in str(module)


def test_the_printer_does_not_trust_the_verifier_about_a_class_that_came_later():
    module = parse('"shape.later"(%a, %b) : (i32, i32) -> ()')

    class Later(Op, name="shape.later"):
        x: Value = operand(i32)
        syntax = "$x attr-dict"

    with pytest.raises(VerificationError):
        module.verify()
    assert '"shape.later"(%a, %b)' in str(module)


def test_names_that_a_listener_saw_in_the_middle_of_an_edit_are_not_kept():
    first, second = pyir.parse(INPUTS).body.operations
    seen = []

    class Printing(pyir.Listener):
        def notify_operation_erased(self, op):
            seen.append(str(second))

    pyir.Rewriter(Printing()).erase_op(first)
    assert [text[:2] for text in (*seen, str(second))] == ["%1", "%0"]
