"""All that pyir asks of llvmlite: object code from LLVM IR, and loading it into this process."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import count
from typing import Any

from pyir.errors import IRError

_OLDEST_LLVM = 22
# Those that hold `sin`, and what LLVM calls for wide and narrow numbers.
_RUNTIME_LIBRARIES = "libm.so.6", "libgcc_s.so.1"
_libraries = count()


@cache
def binding() -> Any:
    advice = "native code needs llvmlite 0.50 or later: pip install 'llvmlite>=0.50'"
    try:
        llvm = import_module("llvmlite.binding")
    except ImportError:
        raise ImportError(advice, name="llvmlite") from None
    if llvm.llvm_version_info[0] < _OLDEST_LLVM:
        raise ImportError(advice, name="llvmlite")
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    for name in _RUNTIME_LIBRARIES:
        with suppress(OSError):  # other systems keep them in the C library
            ctypes.CDLL(name, ctypes.RTLD_GLOBAL)
    return llvm


def machine(level: int, for_this_cpu: bool) -> Any:
    llvm = binding()
    cpu = llvm.get_host_cpu_name() if for_this_cpu else ""
    features = llvm.get_host_cpu_features().flatten() if for_this_cpu else ""
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu, features, opt=level, reloc="pic", codemodel="small")


def object_code(text: str, target: Any, level: int) -> bytes:
    llvm = binding()
    try:
        context = llvm.create_context()
        module = llvm.parse_assembly(text, context)
        module.verify()
    except RuntimeError as error:
        raise IRError(f"LLVM does not accept the module: {error}") from None
    if level:
        options = llvm.create_pipeline_tuning_options(speed_level=level)
        options.loop_vectorization = options.slp_vectorization = level > 1
        builder = llvm.create_pass_builder(target, options)
        builder.getModulePassManager().run(module, builder)
    return bytes(target.emit_object(module))


@cache
def _linker() -> Any:
    return binding().create_lljit_compiler(use_jit_link=True, suppress_errors=True)


def load(code: bytes, imports: Mapping[str, int], exports: Iterable[str]) -> Any:
    """A mapping from names to addresses. The code stays loaded for as long as that lives."""
    builder = binding().JITLibraryBuilder().add_object_img(code).add_current_process()
    for name, address in imports.items():
        builder.import_symbol(name, address)
    for name in exports:
        builder.export_symbol(name)
    try:
        return builder.link(_linker(), f"pyir{next(_libraries)}")
    except RuntimeError as error:
        raise IRError(f"the compiled code cannot be linked: {error}") from None
