"""Build the kernel: `python setup.py build_ext --inplace`. With TRACE=1, for line_profiler."""

import os

from Cython.Build import cythonize
from setuptools import Extension, setup

import pyir

is_traced = bool(os.environ.get("TRACE"))
kernel = Extension(
    "sink_kernel", ["sink_kernel.pyx"], define_macros=[("CYTHON_TRACE", str(int(is_traced)))]
)
setup(
    name="sink-to-user",
    py_modules=["sink_to_user"],
    ext_modules=cythonize(
        [kernel],
        include_path=[pyir.get_include()],
        compiler_directives={"language_level": 3, "linetrace": is_traced, "binding": True},
        force=True,
    ),
)
