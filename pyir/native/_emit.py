"""LLVM IR text for a module of the llvm dialect."""

from __future__ import annotations

import re
from collections.abc import Container
from typing import Any

from pyir.analysis._diagnostics import failure
from pyir.errors import IRError
from pyir.ir import IntegerAttr, OpaqueAttr, Operation, StringAttr
from pyir.native._call_attributes import convention, function_attributes, value_attributes
from pyir.native._instructions import Body
from pyir.native._metadata import Metadata, string_in
from pyir.native._spelling import Inexpressible, Types, identifier, keyword, quoted
from pyir.text import parse_attribute

_COMDAT_KINDS = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"]
_VISIBILITIES = ["", "hidden ", "protected "]
_UNNAMED = ["", "local_unnamed_addr ", "unnamed_addr "]
_FLAG_BEHAVIOURS = "- error warning require override append append_unique max min".split()  # noqa: SIM905
_LAYOUT_ENTRY = re.compile(
    r"(?:([if]\d+)|!llvm\.ptr(?:<(\d+)>)?) = dense<\[?([\d, ]+)\]?> : vector<(\d)"
)
_LAYOUT_LETTERS = {
    "mangling_mode": "m:",
    "legal_int_widths": "n",
    "stack_alignment": "S",
    "alloca_memory_space": "A",
    "global_memory_space": "G",
    "program_memory_space": "P",
}


def emit_llvm(module: Operation, *, line_tables: bool = False) -> str:
    """The text of LLVM IR, as LLVM 22 reads it, for a module of the llvm dialect.

    Debug information is cut down to line tables. With `line_tables`, functions that have none get
    them from their ops' locations. Raises `IRError`, naming the op, for what LLVM cannot express.
    """
    if not isinstance(module, Operation):
        raise TypeError(f"expected a module, not {type(module).__name__}")
    if module.name != "builtin.module":
        raise IRError(f"LLVM IR is made from a module, not from '{module.name}'")
    return llvm_text(Emitter(module, line_tables))


def llvm_text(emitter: Emitter) -> str:
    emitter.op.verify()
    try:
        return emitter.text()
    except Inexpressible as error:
        reason = str(error)
    except RecursionError:
        reason = "its types or attributes are nested too deeply"
    except (LookupError, ValueError, AttributeError, TypeError) as error:
        # The verifier does not look into the attributes that the dialect keeps as text.
        reason = f"it is malformed ({error!r})"
    raise IRError(*failure(emitter.op, f"cannot be written as LLVM IR: {reason}").args)


def is_external(properties: Any) -> bool:
    """Whether a global's linkage lets another module define it."""
    stated = properties.get("linkage")
    return stated is None or stated.body in ("external", "extern_weak")


def _number(properties: Any, name: str) -> int:
    return int(getattr(properties.get(name), "value", 0))


class Emitter:
    """Writes the symbols of one module. `op` is the one to blame for a failure."""

    def __init__(self, module: Operation, line_tables: bool, omitted: Container[str] = ()) -> None:
        self.op = self._module = module
        self.types: Types = Types()
        self.metadata: Metadata = Metadata()
        self._line_tables, self._omitted = line_tables, omitted
        self._lines: list[str] = []
        self._named: dict[str, list[str]] = {}
        self._structors: dict[str, list[str]] = {}
        self._tags: dict[Operation, dict[object, int]] = {}

    def symbol(self, reference: Any) -> str:
        return identifier("@", reference.leaf)

    def unknown(self, op: Operation) -> Inexpressible:
        if op.name == "builtin.module":
            return Inexpressible("LLVM has no nested modules")
        if op.name.startswith("llvm."):
            return Inexpressible("pyir has no translation for it in this place")
        return Inexpressible("it is not of the llvm dialect, so lower it first")

    def block_address(self, address: Any) -> str:
        if (function := self._module.lookup_symbol(address.function)) is None:
            raise Inexpressible(f"there is no function {address.function}")
        if function not in self._tags:
            self._tags[function] = {
                tag.properties["tag"]: number
                for number, block in enumerate(function.regions[0].blocks)
                for tag in block.walk("llvm.blocktag")
            }
        return (
            f"blockaddress({self.symbol(address.function)}, %b{self._tags[function][address.tag]})"
        )

    def text(self) -> str:
        head = self._target(self._module.attributes)
        for op in self._module.regions[0].entry_block.operations:
            self.op = op
            write = _WRITERS.get(self.op.name)
            if write is None:
                raise self.unknown(self.op)
            write(self, self.op, self.op.properties)
        for name, entries in self._structors.items():
            array = f"[{len(entries)} x {{ i32, ptr, ptr }}] [{', '.join(entries)}]"
            self._lines.append(f"@llvm.global_{name} = appending global {array}")
        if self.metadata.units:
            self._named["llvm.dbg.cu"] = self.metadata.units
            version = self.metadata.listed(["i32 2", '!"Debug Info Version"', "i32 3"])
            self._named.setdefault("llvm.module.flags", []).append(version)
        types = [f"{name} = type {body}" for name, body in self.types.definitions.items()]
        named = [f"!{name} = !{{{', '.join(nodes)}}}" for name, nodes in self._named.items()]
        return "\n".join([*head, *types, *self._lines, *named, *self.metadata.lines, ""])

    def _target(self, attributes: Any) -> list[str]:
        lines = []
        if isinstance(layout := attributes.get("llvm.data_layout"), StringAttr):
            lines.append(f"target datalayout = {quoted(layout.value)}")
        elif isinstance(layout := attributes.get("dlti.dl_spec"), OpaqueAttr):
            items = filter(None, map(_layout_item, self.metadata.items(str(layout))))
            lines.append(f"target datalayout = {quoted('-'.join(items))}")
        if isinstance(triple := attributes.get("llvm.target_triple"), StringAttr):
            lines.append(f"target triple = {quoted(triple.value)}")
        return lines + [
            f"module asm {quoted(line.value)}" for line in attributes.get("llvm.module_asm", ())
        ]

    def _linking(self, properties: Any, is_defined: bool = True) -> str:
        linkage = "external" if "linkage" not in properties else keyword(properties["linkage"])
        text = "" if linkage == "external" and is_defined else linkage + " "
        text += "dso_local " * ("dso_local" in properties)
        text += _VISIBILITIES[_number(properties, "visibility_")]
        return text + "thread_local " * ("thread_local_" in properties)

    def _placement(self, properties: Any) -> list[str]:
        words = []
        if "section" in properties:
            words.append(f"section {quoted(properties['section'].value)}")
        if "comdat" in properties:
            words.append(f"comdat({identifier('$', properties['comdat'].leaf)})")
        if alignment := _number(properties, "alignment"):
            words.append(f"align {alignment}")
        return words

    def _function(self, op: Operation, properties: Any) -> None:
        types, signature = self.types, properties["function_type"].value
        name, is_defined = properties["sym_name"].value, bool(op.regions[0].blocks)
        if name in self._omitted:
            return
        arguments = [
            f"{types[type]} {value_attributes(properties.get('arg_attrs'), at, types)}%{at}"
            for at, type in enumerate(signature.inputs)
        ] + ["..."] * signature.is_variadic
        head = self._linking(properties) + convention(properties)
        head += value_attributes(properties.get("res_attrs"), 0, types) + types[signature.result]
        words = [
            "define" if is_defined else "declare",
            f"{head} {identifier('@', name)}({', '.join(arguments)})",
            *_UNNAMED[_number(properties, "unnamed_addr")].split(),
            *function_attributes(properties, self.metadata),
            *self._placement(properties),
        ]
        if "garbageCollector" in properties:
            words.append(f"gc {quoted(properties['garbageCollector'].value)}")
        if not is_defined:
            self._lines.append(" ".join(words))
            return
        if "personality" in properties:
            words.append(f"personality ptr {self.symbol(properties['personality'])}")
        if (subprogram := self.metadata.subprogram(op, name, self._line_tables)) is not None:
            words.append(f"!dbg {subprogram}")
        body = Body(self, op.regions[0]).lines(subprogram)
        self._lines += "", " ".join([*words, "{"]), *body, "}"

    def _global(self, op: Operation, properties: Any) -> None:
        type, initial = properties["global_type"].value, ""
        if "value" in properties:
            initial = " " + self.types.constant(properties["value"], type)
        elif op.regions[0].blocks:
            initial = " " + Body(self, op.regions[0]).initial_value()
        elif not is_external(properties):
            initial = " zeroinitializer" if keyword(properties["linkage"]) == "common" else " undef"
        self.op = op
        text = self._linking(properties, bool(initial))
        text += _UNNAMED[_number(properties, "unnamed_addr")]
        if space := _number(properties, "addr_space"):
            text += f"addrspace({space}) "
        text += "externally_initialized " * ("externally_initialized" in properties)
        text += (
            f"{'constant' if 'constant' in properties else 'global'} {self.types[type]}{initial}"
        )
        self._define(properties, ", ".join([text, *self._placement(properties)]))

    def _define(self, properties: Any, text: str) -> None:
        self._lines.append(f"{identifier('@', properties['sym_name'].value)} = {text}")

    def _alias(self, op: Operation, properties: Any) -> None:
        head = self._linking(properties) + _UNNAMED[_number(properties, "unnamed_addr")]
        pointer = self.types[op.regions[0].entry_block.operations[-1].operands[0].type]
        target = Body(self, op.regions[0]).initial_value()
        # An expression is written without its type here.
        target = f"{pointer} {target}" if target.startswith("@") else target
        self._define(
            properties, f"{head}alias {self.types[properties['alias_type'].value]}, {target}"
        )

    def _ifunc(self, op: Operation, properties: Any) -> None:
        type, resolver = self.types[properties["i_func_type"].value], properties["resolver"]
        text = f"{self._linking(properties)}ifunc {type}, ptr {self.symbol(resolver)}"
        self._define(properties, text)

    def _comdat(self, op: Operation, properties: Any) -> None:
        for selector in op.regions[0].walk("llvm.comdat_selector"):
            name: Any = selector.properties["sym_name"]
            kind = _COMDAT_KINDS[_number(selector.properties, "comdat")]
            self._lines.append(f"{identifier('$', name.value)} = comdat {kind}")

    def _structor(self, op: Operation, properties: Any) -> None:
        kind = op.name.rpartition("_")[2]
        rows = zip(properties[kind], properties["priorities"], properties["data"], strict=True)
        for function, priority, data in rows:
            extra = "null" if isinstance(data, OpaqueAttr) else self.symbol(data)
            entry = f"{{ i32 {priority.value}, ptr {self.symbol(function)}, ptr {extra} }}"
            self._structors.setdefault(kind, []).append("{ i32, ptr, ptr } " + entry)

    def _linker_options(self, op: Operation, properties: Any) -> None:
        node = self.metadata.listed("!" + quoted(each.value) for each in properties["options"])
        self._named.setdefault("llvm.linker.options", []).append(node)

    def _module_flags(self, op: Operation, properties: Any) -> None:
        """Flags that hold more than a number or a string are profiles, which are left out."""
        for behaviour, key, text in map(self.metadata.items, properties["flags"]):
            value = None if "\0" in text else parse_attribute(text)
            if isinstance(value, IntegerAttr):
                text = f"{self.types[value.type]} {int(value.value)}"
            elif isinstance(value, StringAttr):
                text = "!" + quoted(value.value)
            if isinstance(value, IntegerAttr | StringAttr) and key != '"Debug Info Version"':
                parts = [
                    f"i32 {_FLAG_BEHAVIOURS.index(behaviour)}",
                    "!" + quoted(string_in(key)),
                    text,
                ]
                self._named.setdefault("llvm.module.flags", []).append(self.metadata.listed(parts))


def _layout_item(entry: str) -> str:
    """LLVM's notation for one entry of a `#dlti.dl_spec`."""
    if found := _LAYOUT_ENTRY.match(entry):
        numbers = found[3].replace(",", " ").split()
        numbers *= int(found[4]) if len(numbers) == 1 else 1
        return ":".join([found[1] or f"p{found[2] or ''}", *numbers])
    key, _, value = entry.partition(" = ")
    key = key.strip('"').removeprefix("dlti.")
    if key == "endianness":
        return "E" if "big" in value else "e"
    if key not in _LAYOUT_LETTERS:
        return ""
    stated = parse_attribute(value).to_python()
    return _LAYOUT_LETTERS[key] + ":".join(
        map(str, stated if isinstance(stated, list) else [stated])
    )


_WRITERS = {
    "llvm.func": Emitter._function,
    "llvm.mlir.global": Emitter._global,
    "llvm.mlir.alias": Emitter._alias,
    "llvm.mlir.ifunc": Emitter._ifunc,
    "llvm.comdat": Emitter._comdat,
    "llvm.mlir.global_ctors": Emitter._structor,
    "llvm.mlir.global_dtors": Emitter._structor,
    "llvm.linker_options": Emitter._linker_options,
    "llvm.module_flags": Emitter._module_flags,
}
