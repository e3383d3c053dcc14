from typing import Self, final

from pyir._storage._handles import Operation

__all__ = ["frozen"]

@final
class frozen:
    def __new__(cls, op: Operation) -> Self: ...
    def __enter__(self) -> None: ...
    def __exit__(self, *exception: object) -> None: ...
