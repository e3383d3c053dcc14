from typing_extensions import disjoint_base

@disjoint_base
class Lexer:
    source: bytes | str
    filename: str
    def __init__(self, source: bytes | str, filename: str, first_line: int = 1) -> None: ...
