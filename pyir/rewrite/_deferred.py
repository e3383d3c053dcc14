"""What this layer needs from higher ones, imported at first use to keep `import pyir` quick."""

from typing import Any


def passes() -> Any:
    """`pyir.passes`, for the region clean-ups that the greedy driver runs."""
    return __import__("pyir.passes").passes


def register_shipped_patterns() -> None:
    __import__("pyir.dialects._patterns")
