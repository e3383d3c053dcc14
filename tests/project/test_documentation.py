"""The manual's code runs, and its links lead somewhere."""

import re
from importlib.util import find_spec

import pytest
from support import ROOT, unavailable
from support.environment import run_pyir_opt
from support.pages import check_page, script_of

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [*filter(script_of, PAGES)], ids=name_of)
def test_the_code_of_a_page_runs_and_prints_what_is_shown(page, tmp_path):
    if "import jax" in script_of(page) and find_spec("jax") is None:
        unavailable("needs JAX")
    check_page(page, ROOT / "examples", tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_links_of_a_page_lead_to_files(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!\w+:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_catalogue_lists_every_pass():
    passes = run_pyir_opt("--help").stdout.partition("\nOptions (")[0]
    catalogue = (ROOT / "docs/passes.md").read_text(encoding="utf-8")
    assert set(re.findall(r"(?m)^  (--\S+)", passes)) == set(re.findall(r"`(--[^`]+)`", catalogue))
