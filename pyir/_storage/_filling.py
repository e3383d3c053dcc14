"""A list whose items are worked out when they are first needed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

_READERS = """
    __add__ __contains__ __delitem__ __eq__ __ge__ __gt__ __iadd__ __imul__ __iter__ __le__
    __lt__ __mul__ __ne__ __repr__ __reversed__ __rmul__ __setitem__
    append clear copy count extend index insert pop remove reverse sort
"""


def filling_on_use(base: type) -> type:
    """A kind of list whose methods first call its `_fill`, but for `len` and `[]`."""

    def filling(method: Callable[..., Any]) -> Callable[..., Any]:
        def filled(*arguments: Any, **keywords: Any) -> Any:
            for each in arguments:
                if isinstance(each, base):
                    each._fill()  # type: ignore[attr-defined]
            return method(*arguments, **keywords)

        return filled

    methods: dict[str, Any] = {name: filling(getattr(base, name)) for name in _READERS.split()}
    methods["__radd__"] = lambda self, other: other + self.copy()
    methods["__reduce_ex__"] = lambda self, protocol: (list, (self.copy(),))
    return type("LiveList", (base,), {**methods, "__slots__": (), "__module__": base.__module__})
