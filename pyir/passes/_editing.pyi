from typing import Self, final

from typing_extensions import disjoint_base

from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Region
from pyir.analysis._graph import Scope

@disjoint_base
class Editor(Scope):
    def __new__(cls, rewriter: Rewriter, *options: object) -> Self: ...
    def run(self, region: Region) -> list[Region]: ...
    @property
    def tallies(self) -> list[int]: ...

@final
class Renamer:
    def __new__(cls, editor: Editor) -> Renamer: ...
