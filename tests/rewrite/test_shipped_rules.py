"""Every shipped rule is right at small widths, with poison, flags and all that may be known."""

import os

import pytest

from pyir.rewrite.rules import check_rule
from pyir.rewrite.rules._canonical import CANONICAL
from pyir.rewrite.rules._folds import identities
from pyir.rewrite.rules._peepholes import PEEPHOLES

WIDEST = int(os.environ.get("PYIR_RULE_WIDTH", "4"))
MOST_CASES = int(os.environ.get("PYIR_RULE_CASES", 1 << 16))


@pytest.mark.parametrize("group", [identities, *CANONICAL, *PEEPHOLES], ids=lambda each: each.name)
def test_no_counterexample(group):
    rules = [each for listed in group.by_scalar.values() for each in listed]
    found = [(each, check_rule(each, range(1, WIDEST + 1), max_cases=MOST_CASES)) for each in rules]
    assert rules and [f"{each.name}: {case}" for each, case in found if case] == []
