"""MLIR 22's tools, the reference for syntax and behaviour."""

import os
import subprocess
from pathlib import Path

from support.environment import ROOT, tool_environment

LLVM_PREFIX = Path(os.environ.get("PYIR_LLVM", "/usr/lib/llvm-22"))
TOOLS = ("mlir-opt", "mlir-translate", "mlir-runner", "clang", "clang++")


class ToolError(Exception):
    """A tool refused its input or crashed. The message is what it wrote to standard error."""


def run_tool(*command, input="", timeout=240, statuses=(0,), **options):
    """Run a program and return its standard output. Raises ToolError if it fails."""
    done = subprocess.run(
        list(map(str, command)),
        input=input.encode(errors="surrogateescape"),
        capture_output=True,
        env=tool_environment(),
        timeout=timeout,
        **options,
    )
    if done.returncode not in statuses:
        message = done.stderr.decode(errors="replace")[:4000]
        raise ToolError(f"{Path(command[0]).name} exited with {done.returncode}:\n{message}")
    return done.stdout.decode(errors="surrogateescape")


class Mlir:
    """Each method takes text, returns text, and raises ToolError if the tool fails."""

    bin = LLVM_PREFIX / "bin"

    def missing_tools(self):
        return [tool for tool in TOOLS if not (self.bin / tool).exists()]

    def opt(self, text, *flags):
        """mlir-opt, with unregistered dialects allowed."""
        return run_tool(self.bin / "mlir-opt", "--allow-unregistered-dialect", *flags, input=text)

    def generic(self, text, *flags):
        """The generic form, as mlir-opt prints it."""
        return self.opt(text, "--mlir-print-op-generic", *flags)

    def accepts(self, text):
        """Whether mlir-opt parses and verifies the text."""
        try:
            self.opt(text)
        except ToolError:
            return False
        return True

    def each_or_none(self, texts):
        """What one run of mlir-opt prints for each text, or None where it refuses one."""
        marker = "// -----\n"
        command = self.bin / "mlir-opt", "--allow-unregistered-dialect", "--split-input-file"
        printed = run_tool(*command, input=f"\n{marker}".join(texts), statuses=(0, 1))
        return [piece.removesuffix("\n") or None for piece in printed.split(marker)]

    def translate(self, text, *flags):
        """mlir-translate; with no flags, from the llvm dialect to LLVM IR."""
        return run_tool(self.bin / "mlir-translate", *(flags or ["--mlir-to-llvmir"]), input=text)

    def lower(self, text):
        """Lower func, arith, cf, scf and memref to the llvm dialect."""
        # Not --arith-expand, which makes -0.0 the maximum of 0.0 and -0.0.
        return self.opt(
            text,
            "--convert-scf-to-cf",
            "--expand-strided-metadata",
            "--lower-affine",
            "--convert-to-llvm",
            "--reconcile-unrealized-casts",
        )

    def runner(self, text, *flags, entry="main", result="i64"):
        """mlir-runner on the llvm dialect (see `lower`). `result` is i32, i64, f32 or void.

        The program may call `printI64`, `printF64`, `printNewline` and the like.
        """
        (library, *_) = sorted((LLVM_PREFIX / "lib").glob("libmlir_c_runner_utils.so*"))
        return run_tool(
            self.bin / "mlir-runner",
            f"-e={entry}",
            f"--entry-point-result={result}",
            f"--shared-libs={library}",
            *flags,
            input=text,
        )

    def clang(self, *arguments, input="", cxx=False):
        return run_tool(self.bin / ("clang++" if cxx else "clang"), *arguments, input=input)

    def ref(self, text, *passes):
        """The generic form after MLIR's own transformations, each called alone.

        They are erase-unreachable-blocks, region-dce, simplify-regions, cse and canonicalize.
        """
        names = ",".join(passes) or "none"
        return run_tool(ROOT / "profiling" / "mlir-ref", "run", names, "-", input=text)

    def compile(self, text, executable, cxx=False):
        """Compile a module of the llvm dialect to an executable."""
        flags = ["-O0", "-w", "-x", "ir", "-", "-lm", "-o", executable]
        self.clang(*flags, input=self.translate(text), cxx=cxx)
