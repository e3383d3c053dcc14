"""What to say about an op that the parser has no class for."""

from __future__ import annotations

from pyir._storage._opinfo import defined_ops, op_info
from pyir.ir._dialect import STANDARD_DIALECTS, Dialect, is_deferred, load_standard_dialects


def _classes() -> list[str]:
    load_standard_dialects()
    return [name for name, info in defined_ops().items() if info.op_class is not None]


def _closest(name: str, choices: list[str], cutoff: float) -> list[str]:
    from difflib import SequenceMatcher, get_close_matches

    close = get_close_matches(name[:100], choices, 3, cutoff)
    scores = [SequenceMatcher(None, choice, name[:100]).ratio() for choice in close]
    return sorted(choice for choice, score in zip(close, scores, strict=True) if score == scores[0])


def _question(guesses: list[str]) -> str:
    return f": did you mean {' or '.join(map(repr, guesses))}?" if guesses else ""


def generic_objection(name: str) -> str | None:
    """Why an undefined name cannot be an op's even in generic form, or None if it can."""
    dialect, _, rest = name.partition(".")
    found = Dialect.find(dialect)
    if found is None or not found.closed:
        return None
    siblings = [each.partition(".")[2] for each in _classes() if each.startswith(f"{dialect}.")]
    if not siblings:
        return None
    guesses = [f"{dialect}.{guess}" for guess in _closest(rest, siblings, 0.5)]
    return f"the {dialect} dialect has no op {name[:100]!r}{_question(guesses)}"


def name_objection(name: str) -> str | None:
    """Why a name that is given to select ops would match none, or None if it might."""
    if is_deferred(name) or (name and op_info(name).name in defined_ops()):
        return None
    if "." not in name:
        return f"an op's name has the form 'dialect.op', unlike {name[:100]!r}"
    return generic_objection(name)


def custom_objection(name: str, default_prefix: str) -> str:
    """Why `name` cannot be read in custom syntax."""
    info = defined_ops().get(name)
    if info is not None and info.op_class is not None:
        return f"'{name}' has no custom syntax: write it in generic form, with its name in quotes"
    if name.endswith(".mlir"):
        return f"expected MLIR text, but '{name[:100]}' looks like the name of a file"
    if "." not in name:
        classes = _classes()
        short = [each.removeprefix(default_prefix) for each in classes]
        guesses = sorted(each for each in classes if each.partition(".")[2] == name)
        usual = [each for each in guesses if each.partition(".")[0] in STANDARD_DIALECTS]
        guesses = usual or guesses  # whichever other dialects happen to be loaded
        return f"unknown op '{name[:100]}'{_question(guesses or _closest(name, short, 0.7))}"
    dialect = name.partition(".")[0][:100]
    return generic_objection(name) or (
        f"pyir does not know the custom syntax of '{name[:100]}', an op of the {dialect} dialect"
        f"{_question(_closest(name, _classes(), 0.88)) or '.'} "
        "If it is defined in Python, import its module first, or give that to `pyir-opt --load`. "
        "If not, convert the file to generic form with `mlir-opt --mlir-print-op-generic`, or "
        "import the dialect from its TableGen file with `python -m pyir.tablegen`"
    )
