"""The base of all passes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, wraps
from typing import Any, ClassVar, ParamSpec, TypeVar

from pyir._rewriter._analyses import analyses
from pyir._rewriter._arguments import _regions_of
from pyir._rewriter._listener import Listener
from pyir._rewriter._rewriter import Rewriter
from pyir._storage._handles import Operation, Region
from pyir._storage._interrupts import Section
from pyir.errors import DefinitionError

# The latest class of each name, for pipelines given as text.
_registered: dict[str, type[Pass]] = {}
# Passes that are defined only when their name is asked for, by calling these.
offered_passes: dict[str, Callable[[], object]] = {}

_Analysis = TypeVar("_Analysis")
_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")


def whole_rewrites(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    """Hold back Ctrl-C and listeners' exceptions while a `run_on_regions`, or any function, runs.

    They are raised at its next `rewriter.checkpoint()`, or when it returns, and so never in the
    middle of a rewrite. A second Ctrl-C is raised at once.
    """

    @wraps(function)
    def holding(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        with Section():
            return function(*arguments, **keywords)

    return holding


class _Counters(Counter[str]):
    """Tells a pass's counters from an option that an older pass has given the same name."""


class Pass:
    """A transformation. Override `run_on_regions`, and take options as keyword arguments.

    A subclass that sets `name` can be used in pipelines, and as a flag of `pyir-opt`.
    """

    name: ClassVar[str] = ""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not isinstance(cls.name, str):
            raise DefinitionError(f"{cls.__name__}: a pass's name is a str, not {cls.name!r}")
        if vars(cls).get("name"):
            _registered[cls.name] = cls

    def __repr__(self) -> str:
        options = (
            f"{key}={value!r}"
            for key, value in vars(self).items()
            if key[0] != "_" and type(value) is not _Counters
        )
        return f"{type(self).__name__}({', '.join(options)})"

    @cached_property
    def counters(self) -> Counter[str]:
        """What the pass has done in all its runs: `self.counters["loads forwarded"] += 1`."""
        return _Counters()

    def analysis(self, kind: Callable[..., _Analysis], *subjects: Hashable) -> _Analysis:
        """`kind(*subjects)`, such as `LoopInfo(region)`, computed again only after an edit.

        The passes of one pass manager share what they compute.
        """
        return analyses.get(kind, subjects)

    def run(self, op: Operation, listener: Listener | None = None) -> bool:
        """Transform what is nested in `op`, and return whether anything changed."""
        _check_target(op)
        rewriter = Rewriter(listener)
        with analyses.kept(), rewriter.modify():
            changed: object = self.run_on_regions(rewriter, tuple(op.regions))
        if changed is None:
            raise TypeError(
                f"{type(self).__name__}.run_on_regions must return whether it changed the IR"
            )
        return bool(changed)

    def run_on_regions(self, rewriter: Rewriter, regions: Sequence[Region]) -> bool:
        """Transform `regions` through `rewriter`, and return whether anything changed."""
        raise NotImplementedError(f"{type(self).__name__} must override run_on_regions")


def _check_target(op: object) -> None:
    if not isinstance(op, Operation):
        raise TypeError(f"a pass runs on an op, such as a module, not {type(op).__name__}")


def _checked_regions(rewriter: object, regions: Sequence[Region]) -> list[Region]:
    """Check the arguments of `run_on_regions`, or of a pass's function form."""
    if not isinstance(rewriter, Rewriter):
        raise TypeError(f"expected a rewriter first, not {type(rewriter).__name__}")
    return list(_regions_of(regions))
