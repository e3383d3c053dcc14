from typing import Any, final

from pyir._storage._handles import Block, Operation, Value
from pyir.analysis._flow import Solver

@final
class Constants(Solver): ...

@final
class Ranges(Solver): ...

def ranges_in(root: Operation) -> dict[Value, tuple[int, int, int, int]]: ...
def solve_in_python(
    analysis: Any, root: Operation, is_forward: bool
) -> tuple[dict[Value, Any], set[Block]]: ...
