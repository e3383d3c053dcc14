"""The manual's code runs, and its links lead somewhere."""

import re
import shlex

import pytest
from support import ROOT, run_pyir_opt, run_python

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHOWN_OUTPUT = re.compile(r"^```\n\n```(?:text|mlir)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\.venv/bin/)?pyir-opt ([^|#\n]*)(?:# prints (.*))?", re.MULTILINE)


def script_of(page):
    """The page's Python blocks as one script, each line where it stands on the page."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in PYTHON_BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=lambda page: page.name)
def test_the_code_of_a_page_runs_and_prints_what_is_shown(page, tmp_path):
    # In a process of its own, since a page may define ops, patterns and passes.
    script = tmp_path / f"page_{page.stem}.py"
    script.write_text(script_of(page), encoding="utf-8")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    done = run_python(script, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    text = page.read_text(encoding="utf-8")
    for shown in SHOWN_OUTPUT.findall(text):
        assert shown in done.stdout
    for arguments, shown in COMMAND.findall(text):
        done = run_pyir_opt(*shlex.split(arguments), cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, ""), arguments
        assert not shown or done.stdout == f"{shown}\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_of_a_page_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
