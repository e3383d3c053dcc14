"""The tutorial shows what its program really prints, and its shell command works."""

import re

from support import ROOT, run_pyir_opt, run_python


def blocks(language):
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```$", page, re.MULTILINE | re.DOTALL)


def test_the_tutorial_prints_what_it_shows(tmp_path):
    (tmp_path / "tutorial.py").write_text("".join(blocks("python")), encoding="utf-8")
    (shown,) = blocks("mlir")
    assert shown in run_python("tutorial.py", cwd=tmp_path).stdout
    command, *arguments = blocks("sh")[-1].split()
    assert command == "pyir-opt"
    assert '"toy.brnz"' in run_pyir_opt(*arguments, cwd=tmp_path).stdout
