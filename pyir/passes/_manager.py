"""The pass manager: runs a list of passes, with checks and reports around each."""

from __future__ import annotations

import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple, TextIO

from pyir._rewriter._analyses import analyses
from pyir._rewriter._pass import Pass, _check_target
from pyir._storage._handles import Operation, count_ops
from pyir.errors import VerificationError
from pyir.passes._composite import _Bundle, _checked_passes, _display_name, _PassList, _run_in_order
from pyir.passes._miscompile import _diff, _MiscompileFinder, _Samples
from pyir.passes._pipeline import parse_pipeline, pipeline_text
from pyir.rewrite import Listener


class PassTiming(NamedTuple):
    """What one pass cost and did. If it ran several times, each figure is the sum."""

    name: str
    runs: int
    seconds: float
    ops_before: int
    ops_after: int


class PassManager(_PassList):
    """Runs passes in order. `Nested` and `UntilStable` give the list structure.

    - `verify`: verify the input, and the IR after each pass, naming the pass that broke it.
    - `timing`: fill `timings` with the time and op counts of each pass.
    - `print_after`: write the IR to `output` (standard error by default) after "all" passes, after
      each that made a "change", or write that change as a "diff".
    - `samples`: a `pyir.interpreter.Samples`, to be run after each pass. A pass that changes an
      outcome raises `MiscompileError`.
    - `before_pass(pass, op)` and `after_pass(pass, op, changed)` are called around each pass.
    """

    _before_pass: Callable[[Pass, Operation], object] | None = None  # older pickles lack these
    _after_pass: Callable[[Pass, Operation, bool], object] | None = None
    _text_of: Callable[[Operation], str] = staticmethod(Operation.to_text)

    _verifies_inside = False

    def __init__(
        self,
        passes: Iterable[Pass],
        *,
        verify: bool = True,
        timing: bool = False,
        print_after: Literal["all", "change", "diff"] | None = None,
        output: TextIO | None = None,
        samples: _Samples | None = None,
        before_pass: Callable[[Pass, Operation], object] | None = None,
        after_pass: Callable[[Pass, Operation, bool], object] | None = None,
    ) -> None:
        if print_after not in (None, "all", "change", "diff"):
            raise ValueError(f"print_after is 'all', 'change', 'diff' or None, not {print_after!r}")
        if samples is not None and not hasattr(samples, "_outcomes"):
            raise TypeError(f"samples must be a pyir.interpreter.Samples, not {samples!r}")
        if output is not None and not hasattr(output, "write"):
            raise TypeError(f"output must be an open text file, not {output!r}")
        for hook in (before_pass, after_pass):
            if hook is not None and not callable(hook):
                raise TypeError(f"a hook must be a function, not {hook!r}")
        self.passes = _checked_passes(passes)
        self._before_pass, self._after_pass = before_pass, after_pass
        self._verify = verify
        self._timing = timing
        self._print_after = print_after
        self._output = output
        self._samples = samples
        self._timings: dict[int, PassTiming] = {}

    @classmethod
    def parse(cls, pipeline: str, **options: Any) -> PassManager:
        """Make a manager from text such as "builtin.module(func.func(cse,canonicalize))".

        `options` are those of the constructor. Raises ValueError if the text is wrong.
        """
        if not isinstance(pipeline, str):
            raise TypeError(f"a pipeline is a str, not {type(pipeline).__name__}")
        return cls(parse_pipeline(pipeline), **options)

    @property
    def timings(self) -> list[PassTiming]:
        """One entry for each pass of the latest run, in order; empty unless `timing` is set."""
        return list(self._timings.values())

    @property
    def pipeline(self) -> str:
        """The passes as text that `parse` reads. Patterns and other objects are left out."""
        return f"builtin.module({pipeline_text(self.passes)})"

    def timing_report(self) -> str:
        """`timings` as a table."""
        return _timing_table(self.timings)

    def statistics_report(self) -> str:
        """The `counters` of the passes, as a table."""
        return _statistics_report(self.passes)

    def run(self, op: Operation, listener: Listener | None = None) -> bool:
        """Run the passes on `op`, and return whether any changed it."""
        _check_target(op)
        if self._verify:
            op.verify()
        return self._run_on_valid(op, listener)

    def _run_on_valid(self, root: Operation, listener: Listener | None) -> bool:
        self._timings = {}
        finder = _MiscompileFinder(self._samples, root) if self._samples is not None else None
        nested: dict[str, None] = {}
        watchers = self._timing, self._print_after, finder, self._before_pass, self._after_pass
        looks_inside = self._verifies_inside or any(watchers)

        def step(current: Pass, op: Operation) -> bool:
            if looks_inside and isinstance(current, _Bundle):
                return _run_in_order(current.passes, op, step)
            if op is not root:
                nested[_display_name(current)] = None
            if self._before_pass:
                self._before_pass(current, op)
            compares = self._print_after in ("change", "diff")
            text_before = self._text_of(op) if compares else None
            if finder:
                finder.before_pass(op)
            changed = self._run_timed(current, op, listener)
            if self._print_after:
                self._print(current, op, text_before)
            if self._verify:
                _verify(op, f"pass '{_display_name(current)}'")
            if finder:
                finder.after_pass(current)
            if self._after_pass:
                self._after_pass(current, op, changed)
            return changed

        changed = False
        with analyses.kept():
            for entry in self.passes:
                changed |= _run_in_order([entry], root, step)
                if nested and self._verify:  # a function can be valid, and its callers no longer
                    _verify(root, f"one of the nested passes ({', '.join(nested)})")
                nested.clear()
                if finder:
                    finder.check_steps()
        return changed

    def _run_timed(self, current: Pass, op: Operation, listener: Listener | None) -> bool:
        ops_before = count_ops(op) if self._timing else 0
        start = time.perf_counter()
        try:
            changed = bool(current.run(op, listener))
        except Exception as error:
            error.add_note(f"while running pass '{_display_name(current)}'")
            raise
        seconds = time.perf_counter() - start
        if self._timing:
            name, runs, total, before, after = self._timings.get(
                id(current), (_display_name(current), 0, 0.0, 0, 0)
            )
            self._timings[id(current)] = PassTiming(
                name, runs + 1, total + seconds, before + ops_before, after + count_ops(op)
            )
        return changed

    def _print(self, finished: Pass, op: Operation, text_before: str | None) -> None:
        text = self._text_of(op)
        if text == text_before:
            return
        kind = "Dump"
        if self._print_after == "diff":
            kind, text = "Diff", _diff(text_before or "", text)
        _dump(f"{kind} After", finished, text, self._output)


def _dump(moment: str, current: Pass, text: str, output: TextIO | None = None) -> None:
    title = type(current).__name__ + (f" ({current.name})" if current.name else "")
    heading = f"// -----// IR {moment} {title} //----- //"
    print(heading, text.rstrip("\n"), "", sep="\n", file=output or sys.stderr)


def _statistics_report(passes: Iterable[Pass]) -> str:
    """The counters of each pass, summed over the passes of one name."""
    totals: dict[str, Counter[str]] = {}
    pending, seen = list(passes)[::-1], set()
    while pending:
        if id(current := pending.pop()) in seen:
            continue
        seen.add(id(current))
        if isinstance(current, _PassList):
            pending += reversed(current.passes)
        elif isinstance(current.counters, Counter):
            totals.setdefault(_display_name(current), Counter()).update(current.counters)
    lines = ["Pass statistics report"]
    for name, counters in totals.items():
        lines += [name, *(f"{count:11,}  {what}" for what, count in sorted(counters.items()))]
    return "\n".join(lines)


def _verify(op: Operation, suspect: str) -> None:
    try:
        op.verify()
    except VerificationError as error:
        raise VerificationError(f"{suspect} left invalid IR:\n{error}") from None


def _timing_table(timings: list[PassTiming]) -> str:
    total = sum(timing.seconds for timing in timings)
    lines = [f"{'Seconds':>9} {'Share':>7} {'Runs':>7} {'Ops before':>11} {'Ops after':>11}  Name"]
    for name, runs, seconds, before, after in timings:
        share = seconds / total if total else 0
        lines.append(f"{seconds:9.4f} {share:7.1%} {runs:7,} {before:11,} {after:11,}  {name}")
    lines.append(f"{total:9.4f} {1:7.1%} {'':31}  Total")
    return "\n".join(lines)
