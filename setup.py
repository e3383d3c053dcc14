"""Compile every .pyx file of the package."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

DIRECTIVES = {
    "language_level": 3,
    "auto_pickle": False,
    "binding": False,
    "embedsignature": False,
    "cdivision": True,
}

extensions = [
    Extension(
        ".".join(source.with_suffix("").parts),
        [str(source)],
        extra_compile_args=["-O2", "-g0", "-fno-strict-aliasing"],
    )
    for source in sorted(Path("pyir").rglob("*.pyx"))
]

setup(
    ext_modules=cythonize(extensions, compiler_directives=DIRECTIVES, build_dir="build/fast"),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
