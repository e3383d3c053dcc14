"""Turns predicates, which are trees over snippets of C++, into Python functions.

A snippet that is not understood counts as whatever lets more through, so that valid IR is never
refused.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from pyir import ir
from pyir.tablegen._module import Module
from pyir.tablegen._records import Record, unqualified
from pyir.tablegen._source import INDENT, WIDTH, call, docstring, quoted, snake_case
from pyir.tablegen._values import add_definition

_HELPERS = {
    "_element": (
        "type: ir.Type) -> ir.Type",
        "has_elements = isinstance(type, ir.ShapedType | ir.ComplexType)",
        'return getattr(type, "element_type", type) if has_elements else type',
    ),
    "_booleans": (
        "type: ir.Type) -> ir.Type",
        "return type.with_element_type(ir.i1) if isinstance(type, ir.ShapedType) else ir.i1",
    ),
    "_shape": (
        "type: ir.Type) -> tuple[int | None, ...]",
        "return (type.shape or ()) if isinstance(type, ir.ShapedType) else ()",
    ),
    "_count": (
        "type: ir.Type) -> int",
        "return type.num_elements if isinstance(type, ir.VectorType) else 0",
    ),
    "_ranked": (
        "type: ir.Type) -> bool",
        "return isinstance(type, ir.ShapedType) and type.shape is not None",
    ),
    "_scalable": (
        "type: ir.Type) -> bool",
        "return isinstance(type, ir.VectorType) and any(type.scalable_dims)",
    ),
    "_head": ("type: ir.Type) -> str", 'return str(type).partition("<")[0]'),
    "_integer": (
        "type: ir.Type, signed: bool | None) -> bool",
        "return isinstance(type, ir.IntegerType) and type.signed is signed",
    ),
}
_CLASSES = {
    **{
        name: f"isinstance(type, ir.{name})"
        for name in ir.__all__
        if name.endswith("Type") and not name.startswith(("Dialect", "Opaque", "Param", "Type"))
    },
    "TensorType": "isinstance(type, ir.RankedTensorType | ir.UnrankedTensorType)",
    "BaseMemRefType": "isinstance(type, ir.MemRefType | ir.UnrankedMemRefType)",
    "FixedVectorType": "(isinstance(type, ir.VectorType) and not _scalable(type))",
    "ScalableVectorType": "_scalable(type)",
    "BFloat16Type": "type is ir.bf16",
}
_SIGNS = {"Signless": None, "Signed": True, "Unsigned": False}
_COMPARISON = r" (==|!=|>=|<=|>|<) (-?\d+)"
_SHAPED = r"cast<(?:Shaped|Vector|RankedTensor|MemRef|Tensor)Type>\(@\)"


def _integer_type(width: str, signed: bool | None = None) -> str:
    if signed is None:
        return f"ir.i{width}" if hasattr(ir, f"i{width}") else f"ir.IntegerType({width})"
    return f"ir.IntegerType({width}, signed={signed})"


def _float_type(name: str) -> str:
    name = name.replace("Float", "f").replace("fTF", "tf")
    name = name[0].lower() + name[1:] if "E" in name else name.lower()
    return f"ir.{name}" if hasattr(ir, name) else f"ir.FloatType({quoted(name)})"


# Each snippet has lost its namespaces, and has `@` for the type or attribute.
_Table = Sequence[tuple[str, Callable[..., str]]]
_OF_TYPES: _Table = (
    (r"@\.is(\w+)Integer\(\)", lambda sign: f"_integer(type, {_SIGNS.get(sign)})"),
    (
        r"@\.is(Signless|Signed|Unsigned)Integer\((\d+)\)",
        lambda sign, width: f"type is {_integer_type(width, _SIGNS[sign])}",
    ),
    (r"@\.isSignlessIntOrIndex\(\)", lambda: "(_integer(type, None) or type is ir.index)"),
    (r"@\.is((?:B|T)?F\d+)\(\)", lambda name: f"type is {_float_type(name)}"),
    (r"isa<(Float(?:TF)?\d\w*)Type>\(@\)", lambda name: f"type is {_float_type(name)}"),
    (rf"{_SHAPED}\.getRank\(\){_COMPARISON}", lambda sign, n: f"len(_shape(type)) {sign} {n}"),
    (rf"{_SHAPED}\.hasRank\(\)", lambda: "_ranked(type)"),
    (rf"{_SHAPED}\.hasStaticShape\(\)", lambda: "(_ranked(type) and None not in _shape(type))"),
    (rf"cast<VectorType>\(@\)\.getNumElements\(\){_COMPARISON}", "_count(type) {} {}".format),
    (
        rf"all_of\({_SHAPED}\.getShape\(\), \[\]\(auto v\) {{ return v (==|!=) (\d+); }}\)",
        "all(size {} {} for size in _shape(type))".format,
    ),
)
_OF_NUMBERS: _Table = (
    (rf"cast<IntegerAttr>\(@\)\.getInt\(\){_COMPARISON}", "attribute.value {} {}".format),
    (r"!cast<IntegerAttr>\(@\)\.getValue\(\)\.isNegative\(\)", lambda: "attribute.value >= 0"),
    (
        r"cast<IntegerAttr>\(@\)\.getValue\(\)\.isStrictlyPositive\(\)",
        lambda: "attribute.value > 0",
    ),
    (
        r"cast<IntegerAttr>\(@\)\.getValue\(\)\.isPowerOf2\(\)",
        lambda: "attribute.value.bit_count() == 1",
    ),
)
_OF_ARRAYS: _Table = (
    (rf"cast<\w*ArrayAttr>\(@\)\.size\(\){_COMPARISON}", "len(attribute) {} {}".format),
)
_CHECKED = {"IntegerAttr": _OF_NUMBERS, "ArrayAttr": _OF_ARRAYS, "DenseArrayAttr": _OF_ARRAYS}


def simplified(snippet: str) -> str:
    """The snippet without namespaces of LLVM's own, line breaks and outer parentheses."""
    text = re.sub(r"(::)?\b(mlir|llvm)::", "", " ".join(snippet.split())).replace("$_self", "@")
    return text[1:-1].strip() if text[:1] + text[-1:] == "()" else text


def helper(module: Module, name: str) -> str:
    """Add one of the small functions that constraints are written with, if it is not there."""
    if name not in module.defined:
        signature, *body = _HELPERS[name]
        module.defined[name] = name
        module.add(name, [f"def {name}({signature}:", *(INDENT + line for line in body)])
    return name


class _Translation:
    """Of one constraint. An expression is a str, or True or False if it is that for all values."""

    def __init__(self, module: Module, title: str, parameter: str, table: _Table) -> None:
        self._module, self._title, self._parameter, self._table = module, title, parameter, table
        self.is_exact = True

    def expression(self, predicate: Record, lenient: bool = True, summary: str = "") -> str | bool:
        """With `summary`, a function that this very predicate needs gets that docstring."""
        if predicate["predExpr"] is not None:
            return self._leaf(simplified(predicate["predExpr"]), lenient)
        kind, children = predicate["kind"].name, predicate["children"]
        if kind in ("PredCombinerAnd", "PredCombinerOr"):
            parts = [self.expression(child, lenient) for child in children]
            return self._joined(parts, summary, is_any=kind.endswith("Or"))
        if kind == "PredCombinerNot":
            inner = self.expression(children[0], not lenient)
            return not inner if isinstance(inner, bool) else f"not {self.function([inner])}(type)"
        if self._is_about_elements(predicate):
            (substitution,) = children
            inner = self.expression(substitution["children"][0], lenient)
            if isinstance(inner, bool):
                return inner
            element = f"{helper(self._module, '_element')}(type)"
            if len(re.findall(r"\btype\b", inner)) == 1 and len(inner) < 50:
                return re.sub(r"\btype\b", element, inner)
            return f"{self.function([inner])}({element})"
        self.is_exact = False
        return lenient

    @staticmethod
    def _is_about_elements(predicate: Record) -> bool:
        suffix = simplified(predicate["suffix"] or "")
        is_builtin = re.search(rf"(?:{_SHAPED}|cast<ComplexType>\(@\))\.getElementType", suffix)
        return bool(is_builtin) and predicate["children"][0]["replacement"] == "elementType"

    def _leaf(self, snippet: str, lenient: bool) -> str | bool:
        if snippet in ("true", "false"):
            return snippet == "true"
        for pattern, make in self._table:
            if found := re.fullmatch(pattern, snippet):
                return make(*found.groups())
        if self._table is _OF_TYPES and (found := re.fullmatch(r"isa<([\w:]+)>\(@\)", snippet)):
            if found[1] in _CLASSES:
                return _CLASSES[found[1]]
            definition = self._module.records.by_cpp_name(found[1], self._module.dialect)
            if definition is not None and (cls := add_definition(self._module, definition)):
                return f"isinstance(type, {cls})"
            if definition is not None and definition["mnemonic"]:
                name = f"!{definition['dialect']['name']}.{definition['mnemonic']}"
                return f"_head(type) == {quoted(name)}"
            if lenient and "::" in found[1] and "Interface" not in found[1]:
                self.is_exact = False
                return "isinstance(type, ir.DialectType)"
        self.is_exact = False
        return lenient

    def _joined(self, parts: Sequence[str | bool], summary: str, *, is_any: bool) -> str | bool:
        if any(part is is_any for part in parts):
            return is_any
        kept = list(dict.fromkeys(part for part in parts if isinstance(part, str)))
        classes = [each for each in kept if re.fullmatch(r"isinstance\(type, [\w. |]+\)", each)]
        if is_any and len(classes) > 1:
            names = dict.fromkeys(name for each in classes for name in each[17:-1].split(" | "))
            others = [each for each in kept if each not in classes]
            kept = [f"isinstance(type, {' | '.join(names)})", *others]
        if len(kept) <= 1:
            return kept[0] if kept else not is_any
        word = " or " if is_any else " and "
        if len(text := f"({word.join(kept)})") <= WIDTH - 16:
            return text
        return f"{self.function(kept, word, summary)}({self._parameter.partition(':')[0]})"

    def function(self, parts: Sequence[str], word: str = " and ", summary: str = "") -> str:
        """The name of a function that returns the parts, joined by `word`."""
        module, key = self._module, (self._parameter, word.join(parts), summary)
        if key not in module.defined:
            for used in re.findall(r"\b_\w+", key[1]):
                if used in _HELPERS:
                    helper(module, used)
            stem = f"_is_{snake_case(self._title)[:40]}" + ("" if summary else "_part")
            name = module.new_name(
                stem, *(f"{stem}_{n}" for n in range(2, len(module.defined) + 3))
            )
            lines = call(f"def {name}(", [self._parameter], ") -> bool:", "")
            lines += docstring(summary) if summary else []
            whole = key[1][1:-1] if len(parts) == 1 and key[1][0] == "(" else key[1]
            if len(line := f"{INDENT}return {whole}") <= WIDTH:
                lines.append(line)
            else:
                joined = [parts[0], *(word.lstrip() + part for part in parts[1:])]
                lines += f"{INDENT}return (", *(INDENT * 2 + part for part in joined), f"{INDENT})"
            module.add(name, lines)
            module.defined[key] = name
        return str(module.defined[key])


def exact_type(module: Module, constraint: Record) -> str | None:
    """The one type that a constraint allows, if it says how to build that."""
    builder = simplified(constraint["builderCall"] or "").removeprefix("$_builder.")
    if found := re.fullmatch(
        r"get(?:IntegerType\((\d+)(?:, (true|false))?\)|I(\d+)Type\(\))", builder
    ):
        return _integer_type(found[1] or found[3], {"true": True, "false": False}.get(found[2]))
    if found := re.fullmatch(r"get((?:B|T)?F\d+)Type\(\)|getType<(B?Float\d\w*)Type>\(\)", builder):
        return _float_type((found[1] or found[2]).replace("BFloat", "BF"))
    if builder in ("getIndexType()", "getNoneType()", "getType<NoneType>()"):
        return "ir.index" if "Index" in builder else "ir.NoneType()"
    found = re.fullmatch(
        r"getType<([\w:]+)>\((\d*)\)|([\w:]+)::get\(\$_builder.getContext\(\)\)", builder
    )
    definition = found and module.records.by_cpp_name(found[1] or found[3], module.dialect)
    if not found or not definition or not definition["mnemonic"]:
        return None
    if cls := add_definition(module, definition):
        return f"{cls}({found[2] or ''})"
    body = f"<{found[2]}>" if found[2] else ""
    text = f"!{definition['dialect']['name']}.{definition['mnemonic']}{body}"
    return f"parse_type({quoted(text)})"


def type_constraint(module: Module, constraint: Record) -> tuple[str | None, bool]:
    """The first argument for `operand` or `result`, and whether it says all there is."""
    if exact := exact_type(module, constraint):
        return exact, True
    translation = _Translation(module, constraint.title, "type: ir.Type", _OF_TYPES)
    summary = constraint["summary"] or constraint.title
    expression = translation.expression(constraint["predicate"], summary=summary)
    if isinstance(expression, bool):
        return None, translation.is_exact
    if found := re.fullmatch(r"isinstance\(type, ([\w. |]+)\)", expression):
        return found[1], translation.is_exact
    if (found := re.fullmatch(r"(_is_\w+)\(type\)", expression)) and "_part" not in found[1]:
        return found[1], translation.is_exact
    return translation.function([expression], summary=summary), translation.is_exact


def attribute_check(module: Module, confined: Record) -> tuple[str | None, bool]:
    """The `check` for a `ConfinedAttr`, and whether it says all there is."""
    stored = re.sub(r"Dense\w+ArrayAttr", "DenseArrayAttr", unqualified(confined["storageType"]))
    if stored not in _CHECKED:
        return None, False
    translation = _Translation(module, confined.title, f"attribute: ir.{stored}", _CHECKED[stored])
    parts = [translation.expression(each["predicate"]) for each in confined["attrConstraints"]]
    if not (known := [part for part in parts if isinstance(part, str)]):
        return None, translation.is_exact
    summary = confined["summary"] or confined.title
    return translation.function(known, summary=summary), translation.is_exact
