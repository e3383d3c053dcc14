from typing import Any, final

from pyir._storage._handles import Operation
from pyir.analysis._graph import Scope

@final
class FactCache(Scope): ...

@final
class Aliases: ...

def conflict(
    summaries: dict[Any, Any] | None, first: Operation, second: Operation, writes: bool
) -> tuple[bool, bool]: ...
def summarize(summaries: dict[Any, Any], function: Operation) -> tuple[int, int]: ...
