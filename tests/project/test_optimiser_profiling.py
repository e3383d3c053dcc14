"""The scripts that measure the optimiser run, and fill in their tables."""

import re

import pytest
from test_profiling import DEMO, run_script, tables

pytestmark = pytest.mark.unsanitized


def test_the_optimisers_passes_are_compared_with_mlir(mlir):
    flags = ["--repeat=1", "--pass=sccp"]
    figures, summary = tables(run_script("optimiser_passes.py", DEMO, *flags))
    assert re.fullmatch(r"\d+ / \d+", figures["sccp"]["ops left, pyir / MLIR"])
    assert list(summary) == ["sccp"]


def test_a_bril_program_is_scored(tmp_path):
    (tmp_path / "core").mkdir()
    (tmp_path / "core" / "double.out").write_text("6\n")
    (tmp_path / "core" / "double.bril").write_text("""
        # ARGS: 3
        @twice(x: int): int { y: int = add x x; ret y; }
        @main(n: int) { r: int = call @twice n; print r; }
    """)
    (table,) = tables(run_script("bril_score.py", tmp_path))
    assert table["core/double"] == {"before": "5", "after": "3", "ratio": "0.600"}
