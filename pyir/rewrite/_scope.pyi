from typing import final

@final
class Scope: ...
