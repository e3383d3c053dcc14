"""What to say about an op that the parser has no class for."""

from __future__ import annotations

from pyir._opinfo import defined_ops

# pyir has every op of these. Other dialects may be known only in part.
_COMPLETE_DIALECTS = frozenset({"arith", "builtin", "cf", "func", "memref", "scf"})


def _classes() -> list[str]:
    return [name for name, info in defined_ops().items() if info.op_class is not None]


def _closest(name: str, choices: list[str], cutoff: float) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name[:100], choices, n=1, cutoff=cutoff)), None)


def generic_objection(name: str) -> str | None:
    """Why an undefined name cannot be an op's even in generic form, or None if it can."""
    dialect, _, rest = name.partition(".")
    if dialect not in _COMPLETE_DIALECTS:
        return None
    siblings = [each.partition(".")[2] for each in _classes() if each.startswith(f"{dialect}.")]
    if not siblings:
        return None
    guess = _closest(rest, siblings, 0.5)
    hint = f": did you mean '{dialect}.{guess}'?" if guess else ""
    return f"the {dialect} dialect has no op {name[:100]!r}{hint}"


def custom_objection(name: str, default_prefix: str) -> str:
    """Why `name` cannot be read in custom syntax."""
    info = defined_ops().get(name)
    if info is not None and info.op_class is not None:
        return f"'{name}' has no custom syntax: write it in generic form, with its name in quotes"
    if "." not in name:
        classes = _classes()
        short = [each.removeprefix(default_prefix) for each in classes]
        guess = next((each for each in classes if each.partition(".")[2] == name), None)
        guess = guess or _closest(name, short, 0.7)
        return f"unknown op '{name[:100]}'" + (f": did you mean '{guess}'?" if guess else "")
    if objection := generic_objection(name):
        return objection
    guess = _closest(name, _classes(), 0.88)
    return (
        f"pyir does not know the custom syntax of '{name[:100]}'"
        + (f" (did you mean '{guess}'?)" if guess else "")
        + ": convert the file with `mlir-opt --mlir-print-op-generic`"
    )
