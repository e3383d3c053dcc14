"""A user's dialect, and facts about a foreign one, need no more code to be optimised."""

import textwrap

from support import ROOT, run_pyir_opt, run_python
from support.toy_dialect import Box, BranchNonZero, Lazy, Print, Square

import pyir
from pyir.dialects import builtin, func
from pyir.frontend import FunctionBuilder
from pyir.ir import i64
from pyir.passes import SimplifyRegions


def test_dead_arguments_go_and_blocks_merge():
    module = builtin.Module()
    with FunctionBuilder(module, "f", [i64, i64]) as f:
        x, y = f.arguments
        left, right = f.block([i64]), f.block([Box(i64)])
        lazy = Lazy(Box(i64))
        with f.at(lazy.body.entry_block):
            Square(x)
        branch = BranchNonZero(x, left(Square(x)), right(lazy))
        for block, value in [(left, x), (right, y)]:
            with f.at(block):
                Print(Square(value), "square")
                func.Return([])
    module.verify()
    assert SimplifyRegions().run(module)
    module.verify()
    assert [op.name for op in f.function.body.walk()] == [
        *("toy.brnz", "toy.square", "toy.print", "func.return")
    ]
    assert branch.nonzero.target is branch.zero.target is left
    assert (branch.nonzero.operands, branch.zero.operands) == ((x,), (y,))
    assert pyir.parse(str(module)).is_equivalent(module)


def test_mypy_sees_the_fields(tmp_path):
    uses = """
        def build(x: Value, block: ir.Block) -> Value:
            Print(Square(Square(x)), label="fourth power")
            BranchNonZero(x, block(Lazy(Box(i64))), block())
            Square()  # type: ignore[call-arg]
            Square(3)  # type: ignore[arg-type]
            Print(x, label=3)  # type: ignore[arg-type]
            Lazy(x)  # type: ignore[arg-type]
            match x.defining_op:
                case Square(inner):
                    return inner
            return Square(x).result
    """
    program = tmp_path / "program.py"
    program.write_text((ROOT / "tests/support/toy_dialect.py").read_text() + textwrap.dedent(uses))
    options = ["--strict", "--follow-imports=silent", f"--cache-dir={tmp_path / 'cache'}"]
    checked = run_python("-m", "mypy", *options, str(program), cwd=ROOT)
    assert "Success" in checked.stdout, checked.stdout


def test_declared_stablehlo_ops_are_removed_from_jax_output(corpus, mlir, tmp_path):
    text = corpus.program("jax_transformer").replace("stablehlo", "foreign")
    facts = (ROOT / "tests/data/release-633a7bb/examples/stablehlo.py").read_text()
    (tmp_path / "facts.py").write_text(facts.replace("stablehlo", "foreign"))
    text = text.replace("chlo.square", "foreign.square").replace("chlo.erf", "foreign.erf")
    load = ["--load", tmp_path / "facts.py"]

    def op_count(*flags):
        printed = run_pyir_opt(*flags, input=text).stdout
        assert printed and mlir.accepts(printed)
        return sum(1 for _ in pyir.parse(printed).walk())

    whole = op_count()
    assert op_count("--cse", "--region-dce") == whole
    assert op_count(*load, "--region-dce") < whole
    assert op_count(*load, "--cse", "--region-dce") < 0.75 * whole
