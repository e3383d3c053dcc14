"""The attributes that are lists of `name = value` entries: debug information, TBAA, loop hints.

They stay text. Their classes only give one spelling to what people write in several ways, and say
which of them MLIR prints through aliases.
"""

from __future__ import annotations

import re
from typing import Any, ClassVar

from pyir.dialects.llvm._text import around_strings, split_list
from pyir.ir import OpaqueAttr

# The entries in their order. One with `?` is left out if it is 0 or false. After `:` is the kind of
# attribute that it holds, whose name may be left out. A kind with `*` is printed without an alias.
_TABLE = """
access_group id; alias_scope id domain:alias_scope_domain description;
alias_scope_domain id description; mmra_tag; tbaa_root id; tbaa_type_desc id members;
tbaa_tag base_type:tbaa_type_desc access_type:tbaa_type_desc offset constant?;
*memory_effects other argMem inaccessibleMem errnoMem targetMem0 targetMem1;
*cgprofile_entry from to count; *mlir.module_flag; *profile_summary; *target_features; *target;
*di_annotation name value; *di_expression; di_file; di_null_type;
di_basic_type tag name sizeInBits? encoding;
di_common_block scope decl:di_global_variable name file:di_file line?;
di_compile_unit id sourceLanguage file:di_file producer isOptimized emissionKind nameTableKind
  splitDebugFilename;
di_composite_type recId isRecSelf? tag name file:di_file line? scope baseType flags sizeInBits?
  alignInBits? dataLocation rank allocated associated elements;
di_derived_type tag name baseType sizeInBits? alignInBits? offsetInBits? dwarfAddressSpace
  extraData;
*di_generic_subrange count lowerBound upperBound stride;
di_global_variable scope name linkageName file:di_file line type isLocalToUnit? isDefined?
  alignInBits?;
di_global_variable_expression var:di_global_variable expr;
di_imported_entity tag scope entity file:di_file line? name elements;
di_label scope name file:di_file line?; di_lexical_block scope file:di_file line? column?;
di_lexical_block_file scope file:di_file discriminator;
di_local_variable scope name file:di_file line? arg? alignInBits? type flags;
di_module file:di_file scope name configMacros includePath apinotes line? isDecl?;
di_namespace name scope exportSymbols;
di_string_type tag name sizeInBits? alignInBits? stringLength stringLengthExp stringLocationExp
  encoding;
di_subprogram recId isRecSelf? id compileUnit:di_compile_unit scope name linkageName file:di_file
  line? scopeLine? subprogramFlags type:di_subroutine_type retainedNodes annotations;
*di_subrange count lowerBound upperBound stride; di_subroutine_type callingConvention types;
loop_annotation disableNonforced vectorize:loop_vectorize interleave:loop_interleave
  unroll:loop_unroll unrollAndJam:loop_unroll_and_jam licm:loop_licm distribute:loop_distribute
  pipeline:loop_pipeline peeled:loop_peeled unswitch:loop_unswitch mustProgress isVectorized
  startLoc endLoc parallelAccesses;
loop_distribute disable followupCoincident followupSequential followupFallback followupAll;
loop_interleave count; loop_licm disable versioningDisable; loop_peeled count;
loop_pipeline disable initiationinterval; loop_unswitch partialDisable;
loop_unroll_and_jam disable count followupOuter followupInner followupRemainderOuter
  followupRemainderInner followupAll;
loop_unroll disable count runtimeDisable full followupUnrolled followupRemainder followupAll;
loop_vectorize disable predicateEnable scalableEnable width followupVectorized followupEpilogue
  followupAll
"""
_KEY = re.compile(r"[<,] ?(\w+) = ")
_IRREGULAR = re.compile(r"[\n\t]|  |[<\[] | [>\],]|,[^ ]|[^ ]=|=[^ ]|= (?:<[^>]|0\b|false)")
_SPACING = [
    (re.compile(r"\s*([,=])\s*"), lambda found: ", " if found[1] == "," else " = "),
    (re.compile(r"(?<=[<\[({])\s+|\s+(?=[>\])}])"), ""),
    (re.compile(r"\s+"), " "),
]
_DEEPEST = 30
_CLASSES: dict[str, Any] = {}
_ENTRIES: dict[str, list[str]] = {}


def _spaced(text: str) -> str:
    pieces = around_strings(text)
    plain = '"'.join(pieces[::2])
    for pattern, replacement in _SPACING:
        plain = pattern.sub(replacement, plain)  # type: ignore[call-overload]
    pieces[::2] = plain.split('"')
    return "".join(pieces)


def _ordered(text: str, depth: int = 0) -> str:
    """Put the entries of evenly spaced text in order, and those of the attributes inside."""
    head, _, body = text.partition("<")
    declared = _ENTRIES.get(head)
    if not declared or not body.endswith(">") or depth > _DEEPEST:
        return text
    given: dict[str, list[str]] = {}
    for item in split_list(body[:-1]):
        if (named := re.match(r"(\w+) = ", item)) and named[1] not in given:
            given[named[1]] = [item[named.end() :]]
        elif given and not named:
            given[next(reversed(given))].append(item)
        else:
            return text
    entries = []
    for entry in declared:
        name, _, kind = entry.rstrip("?").partition(":")
        kind = "loop_annotation" if name.startswith("followup") else kind
        values = given.pop(name, [])
        if values and not (entry.endswith("?") and values[0] in ("0", "false")):
            named_values = (
                f"#llvm.{kind}{each}" if kind and each[:1] == "<" else each for each in values
            )
            entries.append(
                f"{name} = {', '.join(_ordered(each, depth + 1) for each in named_values)}"
            )
    return text if given else f"{head}<{', '.join(entries)}>"


class _Record(OpaqueAttr):
    __slots__ = ()
    was_read: ClassVar[bool] = False
    _usual_orders: ClassVar[set[object]] = set()

    @classmethod
    def respell(cls, text: str) -> str:
        """Space the entries and order them as MLIR does."""
        cls.was_read = True
        if _IRREGULAR.search(text):
            return _ordered(_spaced(text))
        if (order := (cls, *_KEY.findall(text))) in cls._usual_orders:
            return text
        if (ordered := _ordered(text)) == text and len(cls._usual_orders) < 4096:
            cls._usual_orders.add(order)
        return ordered


class _LayoutEntries(OpaqueAttr, name="dlti.dl_spec"):
    __slots__ = ()

    @classmethod
    def respell(cls, text: str) -> str:
        """Write each `#dlti.dl_entry<key, value>` as `key = value`."""
        head, _, body = _spaced(text).partition("<")
        entries = [
            " = ".join(split_list(found[1]))
            if (found := re.fullmatch(r"#dlti\.dl_entry<(.*)>", entry))
            else entry
            for entry in split_list(body[:-1])
        ]
        return f"{head}<{', '.join(entries)}>" if body else text


def may_exist(name: str) -> bool:
    """False if no attribute of this kind was ever made, so that none need be looked for."""
    return bool(_CLASSES[name].was_read)


for _row in _TABLE.split(";"):
    _kind, *_entries = _row.split()
    _name = f"llvm.{_kind.lstrip('*')}"
    _ENTRIES[f"#{_name}"] = _entries
    _title = _kind.lstrip("*").title().replace("_", "").replace(".", "")
    _CLASSES[_name] = type(
        _title, (_Record,), {"__slots__": ()}, name=_name, aliased=not _kind.startswith("*")
    )
