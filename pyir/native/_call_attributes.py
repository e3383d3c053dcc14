"""What LLVM IR says about functions, calls, their arguments and their results."""

from __future__ import annotations

import re
from typing import Any

from pyir.ir import StringAttr
from pyir.native._metadata import Metadata, string_in
from pyir.native._spelling import Inexpressible, Types, keyword, quoted

_CONVENTIONS = dict(
    pair.split("=")
    for pair in """cc_10=10 cc_11=11 anyregcc=13 preserve_mostcc=14 preserve_allcc=15 swiftcc=16
    cxx_fast_tlscc=17 tailcc=18 cfguard_checkcc=19 swifttailcc=20 x86_stdcallcc=64 x86_fastcallcc=65
    arm_apcscc=66 arm_aapcscc=67 arm_aapcs_vfpcc=68 msp430_intrcc=69 x86_thiscallcc=70
    ptx_kernelcc=71 ptx_devicecc=72 spir_funccc=75 spir_kernelcc=76 intel_ocl_bicc=77
    x86_64_sysvcc=78 win64cc=79 x86_vectorcallcc=80 hhvmcc=81 hhvm_ccc=82 x86_intrcc=83
    avr_intrcc=84 avr_builtincc=86 amdgpu_vscc=87 amdgpu_gscc=88 amdgpu_cscc=90 amdgpu_kernelcc=91
    x86_regcallcc=92 amdgpu_hscc=93 msp430_builtincc=94 amdgpu_lscc=95 amdgpu_escc=96
    aarch64_vectorcallcc=97 aarch64_sve_vectorcallcc=98 wasm_emscripten_invokecc=99
    amdgpu_gfxcc=100 m68k_intrcc=101""".split()  # noqa: SIM905
)
_VALUE_FLAGS = {
    f"llvm.{word}": word
    for word in """allocalign allocptr dead_on_unwind dead_on_return immarg inreg nest noalias
    nofree nonnull noundef readnone readonly returned signext swifterror swiftself writable
    writeonly zeroext""".split()  # noqa: SIM905
} | {"llvm.nocapture": "captures(none)"}
_VALUE_NUMBERS = {
    "llvm.align": "align {}",
    "llvm.alignstack": "alignstack({})",
    "llvm.dereferenceable": "dereferenceable({})",
    "llvm.dereferenceable_or_null": "dereferenceable_or_null({})",
}
_VALUE_TYPES = frozenset(
    f"llvm.{word}" for word in ("byref", "byval", "elementtype", "inalloca", "preallocated", "sret")
)
_FUNCTION_FLAGS = {
    "always_inline": "alwaysinline",
    "convergent": "convergent",
    "inline_hint": "inlinehint",
    "no_inline": "noinline",
    "no_unwind": "nounwind",
    "optimize_none": "optnone",
    "will_return": "willreturn",
    "arm_streaming": '"aarch64_pstate_sm_enabled"',
    "arm_locally_streaming": '"aarch64_pstate_sm_body"',
    "arm_streaming_compatible": '"aarch64_pstate_sm_compatible"',
    **{
        f"arm_{word}_za": f'"aarch64_{word}_za"'
        for word in ("new", "in", "out", "inout", "preserves")
    },
}
_FUNCTION_STRINGS = frozenset(
    """target_cpu tune_cpu reciprocal_estimates prefer_vector_width denormal_fp_math fp_contract
    denormal_fp_math_f32 instrument_function_entry instrument_function_exit no_infs_fp_math
    no_nans_fp_math no_signed_zeros_fp_math""".split()  # noqa: SIM905
)
# The words of `passthrough` that are keywords of LLVM. Any other is a string.
_KEYWORDS = frozenset(
    """alwaysinline builtin cold convergent disable_sanitizer_instrumentation hot inlinehint
    jumptable minsize mustprogress naked nobuiltin nocallback nocf_check noduplicate nofree
    noimplicitfloat noinline nomerge nonlazybind noprofile norecurse noredzone noreturn
    nosanitize_bounds nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug
    optforfuzzing optnone optsize presplitcoroutine returns_twice safestack sanitize_address
    sanitize_hwaddress sanitize_memory sanitize_memtag sanitize_thread shadowcallstack skipprofile
    speculatable speculative_load_hardening ssp sspreq sspstrong strictfp uwtable
    willreturn""".split()  # noqa: SIM905
)
_MEMORIES = {
    "argMem": "argmem",
    "inaccessibleMem": "inaccessiblemem",
    "errnoMem": "errnomem",
    "targetMem0": "target_mem0",
    "targetMem1": "target_mem1",
}


def convention(properties: Any) -> str:
    word = "ccc" if (stated := properties.get("CConv")) is None else keyword(stated)
    if word in ("ccc", "fastcc", "coldcc"):
        return "" if word == "ccc" else word + " "
    return f"cc {_CONVENTIONS[word]} "


def value_attributes(listed: Any, position: int, types: Types) -> str:
    """Those of one argument or result, each followed by a space."""
    words = []
    for name, value in listed[position].items() if listed and position < len(listed) else ():
        if name in _VALUE_FLAGS:
            words.append(_VALUE_FLAGS[name])
        elif name in _VALUE_NUMBERS:
            words.append(_VALUE_NUMBERS[name].format(int(value.value)))
        elif name in _VALUE_TYPES:
            words.append(f"{name[5:]}({types[value.value]})")
        elif name == "llvm.range" and re.fullmatch(r"i\d+, -?\d+, -?\d+", value.body):
            words.append(f"range({value.body.replace(',', '', 1)})")
    return "".join(word + " " for word in words)


def function_attributes(properties: Any, metadata: Metadata) -> list[str]:
    words = []
    for name, value in properties.items():
        if name in _FUNCTION_FLAGS:
            words.append(_FUNCTION_FLAGS[name])
        elif name in _FUNCTION_STRINGS:
            text = value.value if isinstance(value, StringAttr) else str(value)
            words.append(f'"{name.replace("_", "-")}"={quoted(text)}')
        elif name == "passthrough":
            words += filter(None, map(_passed_through, value.to_python()))
        elif name == "memory_effects":
            words.append(_memory(metadata.fields(value)))
        elif name == "frame_pointer":
            words.append(f'"frame-pointer"="{keyword(value)}"')
        elif name == "uwtable_kind" and keyword(value) != "none":
            words.append(f"uwtable({keyword(value)})")
        elif name == "target_features":
            features = map(string_in, metadata.items(f"<{value.body.strip()[1:-1]}>"))
            words.append(f'"target-features"={quoted(",".join(features))}')
        elif name == "vscale_range":
            least, most = (int(each.partition(":")[0]) for each in metadata.fields(value).values())
            words.append(f"vscale_range({least}, {most})")
    return words


def _passed_through(entry: str | list[str]) -> str:
    if isinstance(entry, str):
        return entry if entry in _KEYWORDS else quoted(entry)
    key, value = entry
    if key == "alignstack":
        return f"alignstack({int(value)})"
    if key == "allocsize":
        size, count = divmod(int(value), 1 << 32)
        return f"allocsize({size})" if count == (1 << 32) - 1 else f"allocsize({size}, {count})"
    if key == "allockind":
        kinds = "alloc", "realloc", "free", "uninitialized", "zeroed", "aligned"
        return f'allockind("{",".join(k for n, k in enumerate(kinds) if int(value) >> n & 1)}")'
    return f"{quoted(key)}={quoted(value)}"


def _memory(fields: dict[str, str]) -> str:
    if not set(fields.values()) <= {"none", "read", "write", "readwrite"}:
        raise Inexpressible("its memory effects are not known")
    other = fields["other"]
    special = [f"{w}: {fields[k]}" for k, w in _MEMORIES.items() if fields.get(k, other) != other]
    return f"memory({', '.join([other, *special])})"
