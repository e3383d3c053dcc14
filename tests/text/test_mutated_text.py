"""No text crashes pyir: a seeded run of the fuzzer's checks, and the inputs that it has found."""

import json
import os

import pytest
from support import ROOT, run_python
from support.mutated_text import check_text

RUNS = int(os.environ.get("PYIR_MUTATIONS", "1500"))


def test_mutated_samples_are_refused_or_survive_every_stage():
    # In a process of its own, as other tests define ops whose hooks fail on purpose.
    script = (
        f"import json, sys; sys.path.append({str(ROOT / 'tests')!r})\n"
        "from support.mutated_text import check_mutations\n"
        f"print(json.dumps(check_mutations({RUNS}, seed=1)))"
    )
    done = run_python("-c", script, timeout=None)
    assert done.returncode == 0, done.stderr
    stages = json.loads(done.stdout)
    assert min(stages[stage] for stage in ("refused", "invalid", "valid")) > RUNS // 50


def function(properties, body=""):
    return f'"func.func"() <{{sym_name = "f", {properties}}}> ({{{body}}}) : () -> ()'


def holding(attribute):
    return f'"t.op"() {{a = {attribute}}} : () -> ()'


BAD_BLOB = '[["dialect_resources", "builtin", "a", ""]]'
FOUND = [
    ("invalid", function("function_type = () -> ()", '^a: "cf.br"()[^a] : () -> ()')),
    ("invalid", function("function_type = (i1) -> ()", "^a(%x: i1): ^b: func.return")),
    ("invalid", function('function_type = () -> (), sym_visibility = "hidden"')),
    ("valid", holding(f'dense<"0x{"01" * 625}"> : tensor<2xi5000>')),
    ("valid", holding(f"sparse<0, {list(range(101))}> : tensor<1xi8>")),
    ("valid", f"module attributes {{pyir.file_metadata = {BAD_BLOB}}} {{}}"),
]


@pytest.mark.parametrize(("outcome", "text"), FOUND, ids=range(len(FOUND)))
def test_an_input_that_once_failed(outcome, text):
    assert check_text(text.encode()) == outcome
