"""The text of the ops in a function's body, or in the initial value of a global."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from pyir.dialects import llvm
from pyir.ir import Block, FloatType, Operation, Region, Type, Value, VectorType
from pyir.native._call_attributes import convention, function_attributes, value_attributes
from pyir.native._spelling import Inexpressible, Types, identifier, keyword, member_types, quoted

if TYPE_CHECKING:
    from pyir.native._emit import Emitter

_DYNAMIC_INDEX = -(1 << 31)
_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()  # noqa: SIM905
_FLOAT_PREDICATES = (
    "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()  # noqa: SIM905
)
_ORDERINGS = ["", "unordered", "monotonic", "", "acquire", "release", "acq_rel", "seq_cst"]
_ATOMIC_KINDS = """xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin uinc_wrap
    udec_wrap usub_cond usub_sat fmaximum fminimum""".split()  # noqa: SIM905
_FLAGS = {"isExact": " exact", "isDisjoint": " disjoint", "nonNeg": " nneg"}
_FILLERS = {
    "llvm.mlir.undef": "undef",
    "llvm.mlir.poison": "poison",
    "llvm.mlir.zero": "zeroinitializer",
    "llvm.mlir.none": "none",
}
_SILENT = frozenset(
    ["llvm.blocktag", "llvm.intr.dbg.value", "llvm.intr.dbg.declare", "llvm.intr.dbg.label"]
)
_CONSTANT_CASTS = frozenset(["trunc", "ptrtoint", "inttoptr", "bitcast", "addrspacecast"])
_INTRINSIC_NAMES = {"vastart": "va_start", "vaend": "va_end", "vacopy": "va_copy"}
# The properties that are an intrinsic's last arguments, in their order.
_IMMEDIATES = """len isVolatile is_int_min_poison is_zero_poison bit rw hint cache prob failureKind
    pos rows columns lhs_rows lhs_columns rhs_columns""".split()  # noqa: SIM905
_ROUNDINGS = ["towardzero", "tonearest", "upward", "downward", "tonearestaway", "", "", "dynamic"]
_EXCEPTIONS = ["ignore", "maytrap", "strict"]


def _is_float(type: Type) -> bool:
    return isinstance(type.element_type if isinstance(type, VectorType) else type, FloatType)


def _flags(properties: Any) -> str:
    text = ""
    for name, value in properties.items():
        if name == "overflowFlags":
            text += " nuw" * (value.value >> 1 & 1) + " nsw" * (value.value & 1)
        elif name == "fastmathFlags" and value.body != "none":
            text += "".join(f" {word}" for word in sorted(llvm.FastMath(*value.flags).flags))
        elif name in _FLAGS:
            text += _FLAGS[name]
    return text


def _alignment(properties: Any) -> str:
    stated = properties.get("alignment")
    return f", align {stated.value}" if stated is not None and stated.value else ""


def _ordering(properties: Any, name: str = "ordering") -> str:
    scope, stated = properties.get("syncscope"), properties.get(name)
    if stated is None or not stated.value:
        return ""
    scoped = "" if scope is None else f" syncscope({quoted(scope.value)})"
    return f"{scoped} {_ORDERINGS[stated.value]}"


class _Aggregate:
    """A constant that `insertvalue` is filling in."""

    def __init__(self, filler: str, members: dict[int, str | _Aggregate]) -> None:
        self.filler, self.members = filler, members


class Body:
    """Writes one region. Constants are written where they are used."""

    def __init__(self, emitter: Emitter, region: Region) -> None:
        self._emitter, self._metadata = emitter, emitter.metadata
        self._types: Types = emitter.types
        self._region = region
        self._names: dict[Value, str] = {}
        self._labels = {block: f"b{number}" for number, block in enumerate(region.blocks)}
        self._incoming: dict[Block, list[tuple[str, tuple[Value, ...]]]] = {}
        self._detours: list[str] = []
        self._targets: list[str] = []

    def _typed(self, value: Value) -> str:
        return f"{self._types[value.type]} {self._names[value]}"

    def _listed(self, values: Any) -> str:
        return ", ".join(map(self._typed, values))

    def _literal(self, op: Operation) -> str | None:
        name, properties = op.name, op.properties
        if name == "llvm.mlir.constant":
            return self._types.constant(properties["value"], op.result.type)
        if name == "llvm.mlir.addressof":
            return self._emitter.symbol(properties["global_name"])
        if name == "llvm.dso_local_equivalent":
            return "dso_local_equivalent " + self._emitter.symbol(properties["function_name"])
        if name == "llvm.blockaddress":
            return self._emitter.block_address(properties["block_addr"])
        return _FILLERS.get(name)

    def initial_value(self) -> str:
        """The constant that the region returns."""
        *ops, last = self._region.entry_block.operations
        partial: dict[Value, _Aggregate] = {}
        for self._emitter.op in ops:
            op = self._emitter.op
            if op.name == "llvm.insertvalue":
                partial[op.result] = self._inserted(op, partial)
            else:
                self._names[op.result] = self._literal(op) or self._expression(op)
        (value,) = last.operands
        return self._finished(partial.get(value) or self._names[value], value.type)

    def _inserted(self, op: Any, partial: dict[Value, _Aggregate]) -> _Aggregate:
        container, value = op.operands
        top = self._opened(partial.get(container) or self._names[container], container.has_one_use)
        *outer, last = op.properties["position"].values
        inner = top
        for step in outer:
            following = self._opened(inner.members.get(step, inner.filler), False)
            inner.members[step] = following
            inner = following
        inner.members[last] = partial.get(value) or self._names[value]
        return top

    def _opened(self, constant: str | _Aggregate, is_own: bool) -> _Aggregate:
        if isinstance(constant, _Aggregate):
            return constant if is_own else _Aggregate(constant.filler, constant.members.copy())
        if constant not in _FILLERS.values():
            raise Inexpressible("an initial value can only insert into undef, poison or zero")
        return _Aggregate(constant, {})

    def _finished(self, constant: str | _Aggregate, type: Type) -> str:
        if isinstance(constant, str):
            return constant
        members = [
            self._finished(constant.members.get(position, constant.filler), each)
            for position, each in enumerate(member_types(type))
        ]
        return self._types.aggregate(type, members)

    def _expression(self, op: Operation) -> str:
        word = op.name.removeprefix("llvm.")
        if any(value not in self._names for value in op.operands):
            raise Inexpressible("an initial value cannot take an aggregate apart")
        if word == "getelementptr":
            return "{} ({})".format(*self._address_parts(op))
        if word in _CONSTANT_CASTS:
            return f"{word} ({self._typed(op.operands[0])} to {self._types[op.result.type]})"
        if word in ("add", "sub", "xor"):
            return f"{word} ({self._listed(op.operands)})"
        raise Inexpressible("LLVM has no constant expression for it")

    def lines(self, subprogram: str | None) -> list[str]:
        """The body of a function whose arguments are named `%0`, `%1` and so on."""
        emitter, names = self._emitter, self._names
        listed = {block: self._name_values(block) for block in self._labels}
        for position, argument in enumerate(self._region.entry_block.arguments):
            names[argument] = f"%{position}"
        bodies: dict[Block, list[str]] = {}
        for block, ops in listed.items():
            lines = bodies[block] = []
            for emitter.op in ops:
                op = emitter.op
                if op.successors and op.name in _WRITERS:
                    self._follow_edges(op, block)
                text = _WRITERS.get(op.name, Body._intrinsic)(self, op)
                if subprogram is not None:
                    text += ", !dbg " + self._metadata.place(op.location, subprogram)
                lines.append(f"  {names[op.results[0]]} = {text}" if op.results else f"  {text}")
            lines += self._detours
            self._detours = []
        return [line for block, body in bodies.items() for line in (*self._head(block), *body)]

    def _name_values(self, block: Block) -> list[Operation]:
        """Name what a block defines, and return those of its ops that are instructions."""
        names, emitter, ops = self._names, self._emitter, []
        is_entered = block.is_entry or bool(block.incoming_edges)
        for argument in block.arguments:
            names[argument] = f"%v{len(names)}" if is_entered else "poison"
        for emitter.op in block.operations:
            op = emitter.op
            if op.name in _SILENT:
                continue
            literal = None if op.operands else self._literal(op)
            if op.results:
                names[op.results[0]] = literal or f"%v{len(names)}"
            if literal is None:
                ops.append(op)
        return ops

    def _head(self, block: Block) -> list[str]:
        lines = [f"{self._labels[block]}:"]
        incoming, names = self._incoming.get(block), self._names
        for position, argument in enumerate(block.arguments if incoming else ()):
            pairs = [f"[ {names[values[position]]}, %{label} ]" for label, values in incoming or ()]
            lines.append(
                f"  {names[argument]} = phi {self._types[argument.type]} {', '.join(pairs)}"
            )
        return lines

    def _follow_edges(self, op: Operation, block: Block) -> None:
        """A phi has one value for each block before it, so an edge that differs needs its own."""
        passed: dict[Block, tuple[Value, ...]] = {}
        self._targets = []
        for edge in op.edges:
            source, target, values = self._labels[block], edge.target, edge.operands
            label = self._labels[target]
            if passed.setdefault(target, values) != values:
                if op.name != "llvm.cond_br" and op.name != "llvm.switch":
                    raise Inexpressible("it passes different values to the same block")
                source = f"{source}.{edge.index}"
                self._detours += f"{source}:", f"  br label %{label}"
                label = source
            self._incoming.setdefault(target, []).append((source, values))
            self._targets.append(f"label %{label}")

    def _notes(self, properties: Any) -> str:
        text, metadata = "", self._metadata
        for name, value in properties.items():
            if name == "tbaa" and len(value) == 1:
                text += ", !tbaa " + metadata.tbaa(value[0])
            elif name == "alias_scopes" and value:
                text += ", !alias.scope " + metadata.scopes(value)
            elif name == "noalias_scopes" and value:
                text += ", !noalias " + metadata.scopes(value)
            elif name == "loop_annotation":
                text += ", !llvm.loop " + metadata.loop(value)
            elif name == "branch_weights" and value:
                weights = [f"i32 {weight}" for weight in value.values]
                text += ", !prof " + metadata.listed(['!"branch_weights"', *weights])
            elif name == "nontemporal":
                text += ", !nontemporal " + metadata.listed(["i32 1"])
            elif name == "invariant":
                text += ", !invariant.load " + metadata.listed([])
        return text

    def _binary(self, op: Operation) -> str:
        left, right = op.operands
        return f"{op.name[5:]}{_flags(op.properties)} {self._typed(left)}, {self._names[right]}"

    def _plain(self, op: Operation) -> str:
        has_flags = op.name != "llvm.select" or _is_float(op.result.type)
        flags = _flags(op.properties) if has_flags else ""
        return f"{op.name[5:]}{flags} {self._listed(op.operands)}".rstrip()

    def _cast(self, op: Operation) -> str:
        if op.operands[0].type is op.result.type:  # LLVM allows that of no other cast
            return f"bitcast {self._typed(op.operands[0])} to {self._types[op.result.type]}"
        return f"{self._plain(op)} to {self._types[op.result.type]}"

    def _compare(self, op: Any) -> str:
        words = _INTEGER_PREDICATES if op.name == "llvm.icmp" else _FLOAT_PREDICATES
        head = f"{op.name[5:]}{_flags(op.properties)} {words[op.properties['predicate'].value]}"
        return f"{head} {self._typed(op.operands[0])}, {self._names[op.operands[1]]}"

    def _member(self, op: Any) -> str:
        return ", ".join([self._plain(op), *map(str, op.properties["position"].values)])

    def _shuffle(self, op: Any) -> str:
        mask = op.properties["mask"].values
        if op.result.type.scalable_dims[0]:
            return f"{self._plain(op)}, <vscale x {len(mask)} x i32> zeroinitializer"
        lanes = ", ".join(f"i32 {'poison' if lane < 0 else lane}" for lane in mask)
        return f"{self._plain(op)}, <{len(mask)} x i32> <{lanes}>"

    def _alloca(self, op: Any) -> str:
        properties, space = op.properties, op.result.type.address_space
        type = "inalloca " * ("inalloca" in properties) + self._types[properties["elem_type"].value]
        text = f"alloca {type}, {self._typed(op.operands[0])}{_alignment(properties)}"
        return f"{text}, addrspace({space})" if space else text

    def _access(self, op: Operation) -> str:
        properties = op.properties
        ordering = _ordering(properties)
        head = op.name[5:] + " atomic" * bool(ordering) + " volatile" * ("volatile_" in properties)
        loaded = f"{self._types[op.results[0].type]}, " if op.results else ""
        tail = ordering + _alignment(properties) + self._notes(properties)
        return f"{head} {loaded}{self._listed(op.operands)}{tail}"

    def _atomic(self, op: Any) -> str:
        properties = op.properties
        head = op.name[5:] + " weak" * ("weak" in properties)
        head += " volatile" * ("volatile_" in properties)
        if "bin_op" in properties:
            head += " " + _ATOMIC_KINDS[properties["bin_op"].value]
            ordering = _ordering(properties)
        else:
            ordering = _ordering(properties, "success_ordering")
            ordering += " " + _ORDERINGS[properties["failure_ordering"].value]
        tail = ordering + _alignment(properties) + self._notes(properties)
        return f"{head} {self._listed(op.operands)}{tail}"

    def _address_parts(self, op: Any) -> tuple[str, str]:
        properties = op.properties
        base, *dynamic = map(self._typed, op.operands)
        parts, remaining = [self._types[properties["elem_type"].value], base], iter(dynamic)
        for number in properties["rawConstantIndices"].values:
            parts.append(next(remaining) if number == _DYNAMIC_INDEX else f"i32 {number}")
        bits = getattr(properties.get("noWrapFlags"), "value", 0)
        flags = (" inbounds" if bits & 1 else " nusw" * (bits >> 1 & 1)) + " nuw" * (bits >> 2 & 1)
        return "getelementptr" + flags, ", ".join(parts)

    def _branch(self, op: Operation) -> str:
        condition = [self._typed(op.operands[0])] if op.name == "llvm.cond_br" else []
        return f"br {', '.join(condition + self._targets)}{self._notes(op.properties)}"

    def _switch(self, op: Any) -> str:
        flag, (default, *targets) = op.operands[0], self._targets
        numbers = op.properties["case_values"].values if targets else ()
        type = self._types[flag.type]
        cases = [f"\n    {type} {int(n)}, {each}" for n, each in zip(numbers, targets, strict=True)]
        head = f"switch {self._typed(flag)}, {default}"
        return f"{head} [{''.join(cases)}\n  ]{self._notes(op.properties)}"

    def _indirect_branch(self, op: Operation) -> str:
        return f"indirectbr {self._typed(op.operands[0])}, [{', '.join(self._targets)}]"

    def _return(self, op: Operation) -> str:
        return f"ret {self._listed(op.operands) or 'void'}"

    def _landing_pad(self, op: Operation) -> str:
        text = f"landingpad {self._types[op.result.type]}" + " cleanup" * (
            "cleanup" in op.properties
        )
        for clause in op.operands:
            word = "filter" if isinstance(clause.type, llvm.ArrayType) else "catch"
            text += f" {word} {self._typed(clause)}"
        return text

    def _calling(self, op: Any, callee: str, arguments: list[str], word: str = "call") -> str:
        """What all kinds of call share. The operands of any bundles come last."""
        properties, types = op.properties, self._types
        result = op.results[0].type if op.results else llvm.void
        if word == "call" and _is_float(result):
            word += _flags(properties)
        kind = properties.get("TailCallKind") or properties.get("tail_call_kind")
        if kind is not None and kind.body != "none":
            word = f"{keyword(kind)} {word}"
        variadic = properties.get("var_callee_type")
        signature = value_attributes(properties.get("res_attrs"), 0, types)
        signature += types[result if variadic is None else variadic.value]
        text = f"{word} {convention(properties)}{signature} {callee}({', '.join(arguments)})"
        text = " ".join([text, *function_attributes(properties, self._metadata)])
        if sizes := getattr(properties.get("op_bundle_sizes"), "values", ()):
            values, bundles = list(op.operands), []
            start = len(values) - sum(sizes)
            for tag, size in zip(properties["op_bundle_tags"], sizes, strict=True):
                bundles.append(f"{quoted(tag.value)}({self._listed(values[start : start + size])})")
                start += size
            text += f" [ {', '.join(bundles)} ]"
        if self._targets and op.successors:
            text += " to {} unwind {}".format(*self._targets)
        return text + self._notes(properties)

    def _arguments(self, op: Any, values: Any, listed: str = "arg_attrs") -> list[str]:
        types, attributes = self._types, op.properties.get(listed)
        return [
            f"{types[value.type]} {value_attributes(attributes, at, types)}{self._names[value]}"
            for at, value in enumerate(values)
        ]

    def _call(self, op: Any) -> str:
        properties = op.properties
        values = op.operands[: properties["operandSegmentSizes"].values[0]]
        if "intrin" in properties:
            callee = identifier("@", properties["intrin"].value)
        elif "callee" in properties:
            callee = self._emitter.symbol(properties["callee"])
        else:
            callee, values = self._names[values[0]], values[1:]
        word = "invoke" if op.successors else "call"
        return self._calling(op, callee, self._arguments(op, values), word)

    def _assembly(self, op: Any) -> str:
        properties = op.properties
        callee = "asm" + " sideeffect" * ("has_side_effects" in properties)
        callee += " alignstack" * ("is_align_stack" in properties)
        callee += " inteldialect" * getattr(properties.get("asm_dialect"), "value", 0)
        callee += f" {quoted(properties['asm_string'].value)},"
        callee += f" {quoted(properties['constraints'].value)}"
        arguments = self._arguments(op, op.operands)
        for at, stated in enumerate(properties.get("operand_attrs") or ()):
            if (element := stated.get("elementtype")) is not None and at < len(arguments):
                marked = f" elementtype({self._types[element.value]}) "
                arguments[at] = marked.join(arguments[at].split(" ", 1))
        return self._calling(op, callee, arguments)

    def _intrinsic(self, op: Any) -> str:
        """LLVM finds the declaration, and the suffixes of the name, from the types."""
        if not op.name.startswith("llvm.intr.") or not op.is_registered:
            raise self._emitter.unknown(op)
        name, properties, types = op.name[10:], op.properties, self._types
        values = op.operands[:1] if name == "assume" else op.operands
        arguments = self._arguments(op, values)
        if "alignment" in properties:
            at = 1 if name in ("masked.store", "masked.scatter") else 0
            aligned = f" align {properties['alignment'].value or 1} {self._names[values[at]]}"
            arguments[at] = types[values[at].type] + aligned
            if op.results and len(arguments) == 2:
                arguments.append(f"{types[op.result.type]} poison")
        if "size" in properties:
            arguments.insert(-1, f"i64 {properties['size'].value}")
        for stated in filter(None, map(properties.get, _IMMEDIATES)):
            arguments.append(f"{types[stated.type]} {types.constant(stated, stated.type)}")
        if "scope" in properties:
            arguments.append("metadata " + self._metadata.scopes([properties["scope"]]))
        if "roundingmode" in properties:
            arguments.append(f'metadata !"round.{_ROUNDINGS[properties["roundingmode"].value]}"')
        if (behaviour := properties.get("fpExceptionBehavior")) is not None:
            arguments.append(f'metadata !"fpexcept.{_EXCEPTIONS[behaviour.value]}"')
        return self._calling(op, "@llvm." + _INTRINSIC_NAMES.get(name, name), arguments)


_KINDS: dict[str, Callable[[Body, Any], str]] = {
    "add sub mul sdiv udiv srem urem and or xor shl lshr ashr": Body._binary,
    "fadd fsub fmul fdiv frem": Body._binary,
    "fneg select freeze extractelement insertelement resume unreachable": Body._plain,
    "trunc zext sext fptrunc fpext fptosi fptoui sitofp uitofp": Body._cast,
    "bitcast addrspacecast inttoptr ptrtoint": Body._cast,
    "icmp fcmp": Body._compare,
    "extractvalue insertvalue": Body._member,
    "shufflevector": Body._shuffle,
    "alloca": Body._alloca,
    "load store": Body._access,
    "atomicrmw cmpxchg": Body._atomic,
    "fence": lambda body, op: "fence" + _ordering(op.properties),
    "getelementptr": lambda body, op: " ".join(body._address_parts(op)),
    "va_arg": lambda body, op: f"{body._plain(op)}, {body._types[op.result.type]}",
    "br cond_br": Body._branch,
    "switch": Body._switch,
    "indirectbr": Body._indirect_branch,
    "return": Body._return,
    "landingpad": Body._landing_pad,
    "call invoke call_intrinsic": Body._call,
    "inline_asm": Body._assembly,
}
_WRITERS = {f"llvm.{name}": write for names, write in _KINDS.items() for name in names.split()}
