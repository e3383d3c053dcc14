from typing import final

from typing_extensions import disjoint_base

from pyir.passes._editing import Editor

@disjoint_base
class Cleaner(Editor): ...

@disjoint_base
class Copier(Cleaner): ...

@final
class Threader(Copier): ...

@final
class Rotator(Copier): ...
