from typing import final

from pyir.ir._schema import Schema

@final
class Step: ...

@final
class Syntax:
    def __new__(cls, op_class: type, schema: Schema, /) -> Syntax: ...
