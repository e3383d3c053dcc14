from typing import final

from pyir.ir._schema import Schema

@final
class Step: ...

@final
class Syntax:
    def __init__(self, cls: type, schema: Schema) -> None: ...
