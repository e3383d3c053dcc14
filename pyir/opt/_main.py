"""One run of pyir-opt, and how its failures are reported."""

from __future__ import annotations

import gc
import io
import os
import re
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from pyir._storage._handles import Operation, count_ops
from pyir.errors import IRError, ParseError, VerificationError
from pyir.ir._dialect import on_unknown_dialect
from pyir.opt._files import SPLIT_MARKER, Text, load_module, read_input, split_chunks, write_output
from pyir.opt._options import Options, UsageError, find_pass, help_text
from pyir.opt._plugins import offer_plugins
from pyir.passes import MiscompileError, Pass, PassManager, PassTiming
from pyir.passes._manager import _dump, _timing_table
from pyir.passes._pipeline import create_pass, parse_pipeline
from pyir.rewrite import RewritePattern, canonicalization_patterns
from pyir.text import parse
from pyir.text._modules import _newline_of, _op_text

if TYPE_CHECKING:
    from pyir.interpreter import Samples

_Result = TypeVar("_Result")

# What shells report for a process that was ended by SIGINT or SIGPIPE.
INTERRUPTED, PIPE_CLOSED = 130, 141
MOST_OPS_PRINTED_WHOLE, PART_SIZE = 100_000, 1 << 20
OBJECTS_BETWEEN_COLLECTIONS = 50_000
# The name of an llvm op, unlike that of a type or an attribute. The group matches in generic form.
LLVM_OP = rb'llvm\.(?:(?<="llvm\.)[\w.]+("\()|(?<![!#\w.@"]llvm\.)(?![\w.]+ *=))'
PRINT_AFTER: dict[str, Literal["all", "change", "diff"]] = {
    "print-ir-diff": "diff",
    "mlir-print-ir-after-change": "change",
    "mlir-print-ir-after-all": "all",
}


class Session:
    def __init__(self, options: Options) -> None:
        self.options = options
        self.switches = options.switches
        self.patterns: list[RewritePattern] = []
        self.timings: list[PassTiming] = []
        self.module: Operation | None = None
        self.generic_dialects: set[str] = set()

    def load(self) -> None:
        for path in self.options.values.get("load", ()):
            for name, value in vars(load_module(path)).items():
                is_offered = isinstance(value, RewritePattern) and not name.startswith("_")
                if is_offered and value not in [*self.patterns, *canonicalization_patterns()]:
                    self.patterns.append(value)
        if self.patterns:
            from pyir.native._to_llvm import _lowerings

            lowerings = _lowerings()
            self.patterns = [each for each in self.patterns if each not in lowerings]

    def create_pass(self, name: str, options: str) -> Pass:
        find_pass(name)
        if name in ("canonicalize", "optimize") and self.patterns:
            return create_pass(name, options, patterns=self.patterns)
        return create_pass(name, options)

    def create_samples(self) -> Samples | None:
        if not (calls := self.options.calls.get("sample")):
            return None
        from pyir.interpreter import Samples

        if len({call.function for call in calls}) > 1:
            raise UsageError("every --sample must name the same function")
        return Samples(calls[0].function, [call.arguments for call in calls])

    def create_manager(self) -> PassManager:
        passes: list[Pass] = []
        try:
            for name, value in self.options.pipeline:
                if name == "pass-pipeline":
                    passes += parse_pipeline(value, self.create_pass)
                else:
                    passes.append(self.create_pass(name, value))
        except ValueError as error:
            raise UsageError(str(error)) from None
        manager = PassManager(
            passes,
            verify="verify-each" not in self.options.switched_off,
            timing="mlir-timing" in self.switches,
            print_after=next((m for flag, m in PRINT_AFTER.items() if flag in self.switches), None),
            samples=self.create_samples(),
            before_pass=self.dumper("Before"),
            after_pass=self.dumper("After"),
        )
        manager._verifies_inside = "verify-each" in self.switches
        manager._text_of = self.dumped_text
        return manager

    def dumper(self, moment: str) -> Callable[..., None] | None:
        names = self.options.listed(f"mlir-print-ir-{moment.lower()}")
        is_for_all = moment == "Before" and "mlir-print-ir-before-all" in self.switches

        def dump(current: Pass, op: Operation, changed: bool = False) -> None:
            if is_for_all or current.name in names:
                _dump(f"Dump {moment}", current, self.dumped_text(op))

        return dump if names or is_for_all else None

    def dumped_text(self, op: Operation) -> str:
        is_whole = "mlir-print-ir-module-scope" in self.switches
        return (self.module or op if is_whole else op).to_text(**self.text_options())

    def text_options(self) -> dict[str, Any]:
        options: dict[str, Any] = {
            "generic": "mlir-print-op-generic" in self.switches or self.generic_dialects,
            "locations": "mlir-print-debuginfo" in self.switches,
        }
        if "mlir-print-local-scope" in self.switches:
            options["local_scope"] = True
        if (count := self.options.last("mlir-elide-elementsattrs-if-larger")) is not None:
            options["elide_elements_over"] = int(count)
        return options

    def timed(self, name: str, stage: Callable[[], _Result]) -> _Result:
        if "mlir-timing" not in self.switches:
            return stage()
        before = count_ops(self.module) if self.module else 0
        start = time.perf_counter()
        result = stage()
        seconds = time.perf_counter() - start
        after = count_ops(self.module) if self.module else 0
        self.timings.append(PassTiming(name, 1, seconds, before, after))
        return result

    @property
    def filename(self) -> str:
        (path,) = self.options.inputs or ["-"]
        return "<stdin>" if path == "-" else path

    def parse(self, first_line: int, source: bytes) -> Operation:
        self.generic_dialects.clear()
        if "mlir-print-op-generic" not in self.options.switched_off and has_generic_llvm(source):
            self.generic_dialects.add("llvm")
        return parse(
            source,
            filename=self.filename,
            verify=False,  # not until the text has been dropped
            first_line=first_line,
            keep_names="keep-names" in self.switches,
        )

    def read_last(self, chunks: list[tuple[int, bytes]]) -> Operation:
        self.module = self.parse(*chunks.pop())
        self.module.verify()
        return self.module

    def render(self, module: Operation) -> Text:
        if self.options.special_outputs():
            from pyir.opt._outputs import special_output

            return special_output(module, self.options)
        part_size = PART_SIZE if count_ops(module) > MOST_OPS_PRINTED_WHOLE else 0
        text: Text = _op_text(module, **self.text_options(), part_size=part_size)
        return text

    def process(self, manager: PassManager, chunks: list[tuple[int, bytes]]) -> list[Text]:
        """Take the last chunk through every stage. Its text is dropped as soon as it is parsed."""
        self.module = None
        module = self.timed("Parser", lambda: self.read_last(chunks))
        manager._run_on_valid(module, None)
        self.timings += manager.timings
        if manager.passes and "verify-each" in self.options.switched_off:
            module.verify()
        text = self.timed("Output", lambda: self.render(module))
        return [text, "\n"] if isinstance(text, str) and text[-1:] not in "\n" else [text]

    def process_expecting(
        self, manager: PassManager, chunks: list[tuple[int, bytes]]
    ) -> list[Text]:
        """Like `process`, but the errors must be those that the text announces."""
        from pyir.opt._expectations import complaints

        (first_line, source), pieces, message = chunks[-1], [], ""
        try:
            pieces = self.process(manager, chunks)
        except IRError as error:
            message = str(error) if "error: " in str(error) else f"error: {error}"
        allows_others = self.options.last("verify-diagnostics") == "only-expected"
        if found := complaints(source, first_line, self.filename, message, allows_others):
            raise VerificationError("\n".join(found))
        return pieces

    def run(self) -> int:
        on_unknown_dialect(offer_plugins)
        self.load()
        if "help" in self.switches or "version" in self.switches:
            write_output("-", [help_text() if "help" in self.switches else version_text()])
            return 0
        self.options.check()
        manager = self.create_manager()
        if "dump-pass-pipeline" in self.switches:
            print(manager.pipeline, file=sys.stderr)
        process = self.process_expecting if "verify-diagnostics" in self.switches else self.process
        (path,) = self.options.inputs or ["-"]
        chunks = [(1, read_input(path))]
        if is_split := "split-input-file" in self.switches:
            marker = self.options.last("split-input-file") or SPLIT_MARKER
            chunks = list(split_chunks(chunks[0][1], marker))[::-1]
        pieces, failed = [], False
        between = self.options.values.get("output-split-marker", [SPLIT_MARKER])[-1]
        while chunks:
            try:
                pieces += process(manager, chunks)
            except IRError as error:
                self.report(error)
                failed = True
            pieces += ["\n", between, "\n"] if chunks else []
        output = self.options.last("o")
        if not failed or (is_split and output in (None, "-")):
            write_output("-" if output is None else output, pieces)
        if self.timings:
            print(_timing_table(self.timings), file=sys.stderr)
        if "mlir-pass-statistics" in self.switches:
            print(manager.statistics_report(), file=sys.stderr)
        return int(failed)

    def run_and_report(self) -> int:
        try:
            return self.run()
        except (UsageError, MemoryError, BrokenPipeError):
            raise
        except Exception as error:
            if not self.show_traceback(error):
                raise
            return 1

    def report(self, error: IRError) -> None:
        about_the_ir = isinstance(error, ParseError | VerificationError | MiscompileError)
        if not about_the_ir and self.show_traceback(error):
            return
        message = "\n".join([str(error), *getattr(error, "__notes__", ())])
        is_located = "error: " in message.partition("\n")[0]
        print(message if is_located else f"pyir-opt: error: {message}", file=sys.stderr)

    def show_traceback(self, error: Exception) -> bool:
        """If an exception came through a loaded file, print it from there on, and say so."""
        import traceback

        folders = {os.path.dirname(os.path.abspath(p)) for p in self.options.values.get("load", ())}
        entry = error.__traceback__
        while entry and os.path.dirname(entry.tb_frame.f_code.co_filename) not in folders:
            entry = entry.tb_next
        if is_users := entry is not None or isinstance(error, SyntaxError):
            traceback.print_exception(type(error), error, entry)
        return is_users


def has_generic_llvm(source: bytes) -> bool:
    """Scripts from before that dialect had custom syntax give it so, and expect it back so."""
    newline = _newline_of(source)
    for found in re.finditer(LLVM_OP, source):
        line = source[max(found.start() - 1000, 0) : found.start()].rpartition(newline)[2]
        if b"//" not in line:
            return found[1] is not None
    return False


def show_warning(message: Warning | str, *_: object, **__: object) -> None:
    print(f"pyir-opt: warning: {message}", file=sys.stderr)


def version_text() -> str:
    from importlib.metadata import PackageNotFoundError, version

    try:
        return f"pyir-opt {version('pyir')}\n"
    except PackageNotFoundError:
        return "pyir-opt (not installed)\n"


def prepare_standard_error() -> None:
    """IR is quoted there, so it is UTF-8 too. If it is closed, `print` would use the output."""
    if sys.stderr is None:
        sys.stderr = io.StringIO()
    elif isinstance(sys.stderr, io.TextIOWrapper):
        sys.stderr.reconfigure(encoding="utf-8", errors="surrogateescape")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run pyir-opt with these arguments, or those of the process, and return its exit status."""
    if arguments is None:
        prepare_standard_error()
        gc.freeze()  # what is loaded stays, and passes make few cycles
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    try:
        session = Session(Options(sys.argv[1:] if arguments is None else arguments))
        with warnings.catch_warnings():
            warnings.showwarning = show_warning
            status = session.run_and_report()
    except UsageError as error:
        print(f"pyir-opt: error: {error}", file=sys.stderr)
        return 1
    except MemoryError:
        print("pyir-opt: error: out of memory", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        if arguments is None:  # or Python would complain when it flushes at exit
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        return PIPE_CLOSED
    if arguments is None:
        # The process is about to end: a frozen cycle spares it freeing the module op by op.
        cycle: list[object] = [session.module]
        cycle.append(cycle)
        gc.freeze()
    return status
