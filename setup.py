"""Compile every .pyx file of the package, in the way that PYIR_BUILD names.

    fast      optimised; the default, and the only one that may be built in place
    traced    with line events, for line_profiler
    checked   with bounds checks, AddressSanitizer and UBSan
    fuzzed    checked, and with libFuzzer's coverage; needs clang

`PYIR_BUILD=traced python setup.py build` leaves a whole package in build/traced/lib, and likewise
for the last two. CFLAGS come last, so `CFLAGS=-O0` gives a quick build.
"""

import copy
import os
import shlex
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from Cython.Build.Dependencies import create_dependency_tree
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError
from setuptools.modified import newer_group


class Build(NamedTuple):
    directives: str
    compile_flags: str
    link_flags: str = ""


SANITIZERS = "-fsanitize=address,undefined -fno-sanitize-recover=undefined"
COMMON = Build(
    "language_level=3,auto_pickle=False,cdivision=True,embedsignature=True,embedsignature.format=clinic",
    # Warnings about generated C are of no use to those who install it.
    "-DNDEBUG -fwrapv -fno-strict-aliasing -w",
)
BUILDS = {
    "fast": Build("binding=False", "-O2 -g0 -DCYTHON_CLINE_IN_TRACEBACK=0"),
    "traced": Build("binding=True,linetrace=True", "-O1 -g0 -DCYTHON_TRACE=1"),
    "checked": Build(
        "binding=False,boundscheck=True,nonecheck=True",
        f"-O1 -g1 -fno-omit-frame-pointer {SANITIZERS}",
        SANITIZERS,
    ),
}
# The sanitizer that comes with atheris lacks the check of function types.
BUILDS["fuzzed"] = BUILDS["checked"]._replace(
    compile_flags=f"{BUILDS['checked'].compile_flags} -fsanitize=fuzzer-no-link "
    "-fno-sanitize=function"
)

# A fifth of Cython's time would go to collecting garbage.
CYTHON = "import gc; gc.disable(); from Cython.Compiler.Main import setuptools_main as run; run()"

KIND = os.environ.get("PYIR_BUILD") or "fast"
if KIND not in BUILDS:
    sys.exit(f"PYIR_BUILD is {KIND!r}; it must be one of: {', '.join(BUILDS)}")
BUILD = BUILDS[KIND]
FOLDER = Path("build", KIND)
# A wheel takes all that the folder holds, so each Python has its own.
LIBRARY = FOLDER / (f"lib-{sys.implementation.cache_tag}" if KIND == "fast" else "lib")


class BuildExtensions(build_ext):
    """Runs Cython as the first step of each module's job, so that it too runs in parallel."""

    def run(self) -> None:
        if self.inplace:
            if KIND != "fast":
                sys.exit(f"the {KIND} build is kept apart: use `setup.py build`, not --inplace")
            self.build_lib = str(LIBRARY)  # an editable install would start afresh every time
        dependencies = create_dependency_tree()
        for extension in self.extensions:
            extension.depends = ["setup.py", *dependencies.all_dependencies(extension.sources[0])]
        super().run()

    def build_extension(self, extension: Extension) -> None:
        source = Path(extension.sources[0])
        generated = FOLDER / "c" / source.with_suffix(".c")
        if newer_group(extension.depends, generated):
            print(f"translating {source}", flush=True)
            generated.parent.mkdir(parents=True, exist_ok=True)
            directives = f"{COMMON.directives},{BUILD.directives}"
            command = [sys.executable, "-c", CYTHON, "-I.", "-X", directives, source]
            if subprocess.call([*command, "-o", generated]):
                generated.unlink(missing_ok=True)
                raise CompileError(f"Cython could not translate {source}")
        translated = copy.copy(extension)
        translated.sources = [str(generated)]
        super().build_extension(translated)


def extension_of(source: Path) -> Extension:
    flags = f"{COMMON.compile_flags} {BUILD.compile_flags} {os.environ.get('CFLAGS', '')}"
    return Extension(
        ".".join(source.with_suffix("").parts),
        [source.as_posix()],
        include_dirs=[".", str(source.parent)],
        extra_compile_args=shlex.split(flags),
        extra_link_args=BUILD.link_flags.split(),
    )


# Largest first, so that the parallel jobs end together.
SOURCES = sorted(Path("pyir").rglob("*.pyx"), key=lambda path: (-path.stat().st_size, path))

setup(
    ext_modules=[extension_of(source) for source in SOURCES],
    cmdclass={"build_ext": BuildExtensions},
    options={
        "build": {"build_base": str(FOLDER), "build_lib": str(LIBRARY)},
        "build_ext": {"parallel": os.cpu_count()},
    },
)
