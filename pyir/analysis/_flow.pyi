from typing import final

from typing_extensions import disjoint_base

@final
class FlowGraph: ...

@disjoint_base
class Solver: ...
