"""Runs the code on a page of the manual, and compares it with the output that the page shows."""

import re
import shlex

from support.environment import run_pyir_opt, run_python

PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SHOWN_OUTPUT = re.compile(r"^```\n\n```(?:text|mlir|llvm)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:\.venv/bin/)?pyir-opt ([^|#\n]*)(?:# prints (.*))?", re.MULTILINE)


def script_of(page):
    """The page's Python blocks as one script, each line where it stands on the page."""
    text, script = page.read_text(encoding="utf-8"), ""
    for block in PYTHON_BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


def check_page(page, examples, folder):
    # In a process of its own, since a page may define ops, patterns and passes.
    script = folder / ("tutorial.py" if page.stem == "tutorial" else f"page_{page.stem}.py")
    script.write_text(script_of(page), encoding="utf-8")
    (folder / "examples").symlink_to(examples)
    done = run_python(script, cwd=folder)
    assert done.returncode == 0, done.stderr
    text = page.read_text(encoding="utf-8")
    for shown in SHOWN_OUTPUT.findall(text):
        assert shown in done.stdout
    for arguments, shown in COMMAND.findall(text):
        done = run_pyir_opt(*shlex.split(arguments), cwd=folder)
        assert (done.returncode, done.stderr) == (0, ""), arguments
        assert not shown or done.stdout == f"{shown}\n"
