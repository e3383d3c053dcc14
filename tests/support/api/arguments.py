"""Makes arguments from annotations: mostly of the right kind, and sometimes anything else."""

import ast
import functools
import io

import pyir
from pyir import Block, Operation, Region, Value, ir
from pyir.ir._schema import FieldKind
from pyir.rewrite import guards
from support.api import catalogue, meddlers, samples

SEQUENCES = {"Iterable", "Sequence", "list", "Collection", "Iterator"}
FIELD_ANNOTATIONS = {
    FieldKind.OPERAND: "Value",
    FieldKind.RESULT: "Type",
    FieldKind.ATTRIBUTE: "Attribute | int | str | Type | Sequence[int]",
    FieldKind.REGION: "int",
    FieldKind.EDGE: "Edge",
    FieldKind.SUCCESSOR: "Block",
}
WALK_OPTIONS = {
    "post_order": "bool",
    "order": "Literal['forward', 'reverse', 'forward_dominance', 'reverse_dominance']",
    "graph_regions": "Literal['visit', 'skip', 'refuse']",
}
# Where an annotation is too wide for a call ever to succeed, by "function.parameter".
NARROWER = {
    "create.name": "OpName",
    "parse.text": "ModuleText",
    "parse_type.text": "TypeText",
    "parse_attribute.text": "AttributeText",
    "parse_file.path": "CasePath",
    "declare_ops.names": "Literal['fuzz.declared']",
    "attach_traits.ops": "Literal['fuzz.declared', 'fuzz.hooked']",
    "constant_materializer.dialect": "Literal['fuzz']",
    "clone.mapping": "dict[Value, Value] | dict[Block, Block] | None",
    "pattern.root": "OpName",
    "canonicalization.root": "OpName",
    "call.arguments": "int",
    "run.arguments": "Sequence[int]",
    "with_element_type.element_type": "IntegerType",
}


@functools.cache
def _parsed(annotation):
    return catalogue.parse(annotation)[0].value


class Arguments:
    """The arguments of one call. With chance `wrongness`, each is not what is asked for."""

    def __init__(self, world, module, wrongness, gives_all=False):
        self.world, self.random = world, world.random
        self.module, self.wrongness, self.gives_all = module, wrongness, gives_all
        self.made = []

    def for_overloads(self, overloads, is_bound):
        """Positional and keyword arguments for one of these `ast.FunctionDef`s."""
        if not overloads:
            return [self.make("object") for _ in range(self.random.randrange(3))], {}
        function = self.random.choice(overloads)
        listed = function.args
        positional = [*listed.posonlyargs, *listed.args][is_bound:]
        if not self.gives_all:
            del positional[len(positional) - self.random.randint(0, len(listed.defaults)) :]
        if listed.vararg:
            positional += [listed.vararg] * max(self.random.randrange(3), self.gives_all)
        keywords = {
            parameter.arg: self._for_parameter(function, parameter)
            for parameter, default in zip(listed.kwonlyargs, listed.kw_defaults, strict=True)
            if default is None or parameter.arg == "step_limit" or self.includes(0.3)
        }
        if listed.kwarg and function.name == "walk":
            names = [name for name in WALK_OPTIONS if self.includes(0.5)]
            keywords = {name: self.make(WALK_OPTIONS[name]) for name in names}
        return [self._for_parameter(function, parameter) for parameter in positional], keywords

    def includes(self, chance):
        """Whether to give an argument that could be left out."""
        return self.gives_all or self.random.random() < chance

    def _for_parameter(self, function, parameter):
        if parameter.arg == "step_limit":
            return 200  # random IR need not end
        narrower = NARROWER.get(f"{function.name}.{parameter.arg}")
        return self.make(narrower or parameter.annotation or "object")

    def for_field(self, field):
        annotation = FIELD_ANNOTATIONS[field.kind]
        is_list = field.arity == 2 and field.kind != FieldKind.REGION
        return self.make(f"Sequence[{annotation}]" if is_list else annotation)

    def make(self, annotation):
        if self.random.random() < self.wrongness:
            made = self.wrong()
        else:
            made = self._right(_parsed(annotation) if isinstance(annotation, str) else annotation)
        self.made.append(made)
        return made

    def wrong(self):
        return self.random.choice(
            [
                lambda: self.random.choice(samples.junk()),
                lambda: self.random.choice(samples.junk()),
                self.world.anything,
                self.world.anything,
                lambda: [self.world.anything(), self.random.choice(samples.junk())],
                lambda: meddlers.Shifty(self.world, [self.world.anything()]),
            ]
        )()

    def _right(self, node):
        match node:
            case ast.BinOp():
                options = []
                while isinstance(node, ast.BinOp):
                    node, options = node.left, [*options, node.right]
                return self._right(self.random.choice([node, *options]))
            case ast.Constant(value=str(quoted)):
                return self._right(_parsed(quoted))
            case ast.Constant(value=constant):
                return constant
            case ast.Subscript(value=ast.Name(id=name) | ast.Attribute(attr=name), slice=inner):
                return self._generic(name, inner.elts if isinstance(inner, ast.Tuple) else [inner])
            case ast.Name(id=name) | ast.Attribute(attr=name):
                return self._named(name)
        raise NotImplementedError(f"no argument can be made for {ast.unparse(node)}")

    def _generic(self, name, parts):
        count = self.random.choice([0, 1, 1, 1, 2, 3])
        if name == "Literal":
            return self.random.choice(parts).value
        if name == "Callable":
            world, result, module = self.world, parts[1], self.module
            return lambda *details: world.answer(result, *details, module=module)
        if name == "type":
            return self.random.choice([Block, Region, Operation, *self.world.op_classes])
        if name in ("dict", "Mapping"):
            return {self._right(parts[0]): self.make(parts[1]) for _ in range(count)}
        if name == "tuple" and getattr(parts[-1], "value", None) is not ...:
            return tuple(map(self.make, parts))
        if name != "tuple" and name not in SEQUENCES:
            return self._named(name)
        items = [self.make(parts[0]) for _ in range(count)]
        if self.random.random() < self.wrongness:
            return meddlers.Shifty(self.world, items)
        return tuple(items) if name == "tuple" else items

    def _named(self, name):
        if name in MAKERS:
            return MAKERS[name](self)
        if name in catalogue.CLASSES:
            return self.world.instance(catalogue.CLASSES[name])
        if (meaning := catalogue.alias(self.module, name)) is not None:
            return self._right(meaning)
        return self._right(_parsed("Value | Operation | Block | Type | Attribute | int | str"))


def _one_of(choices):
    return lambda arguments: arguments.random.choice(choices)


def _pattern(arguments):
    root = arguments.random.choice([Operation, Operation, *samples.OP_NAMES])
    return meddlers.MeddlingPattern(arguments.world, root)


def _rewriter(arguments):
    if arguments.random.random() < 0.5:
        return pyir.Rewriter(arguments.make("Listener | None"))
    return arguments.world.instance(pyir.Rewriter)


MAKERS = {
    "int": _one_of([0, 0, 1, 1, 2, 2, 3, 8, -1]),
    "float": _one_of([0.0, -1.5, 1e300]),
    "bool": _one_of([True, False]),
    "str": _one_of(samples.WORDS),
    "bytes": _one_of([b"\1\0\0\0", b"f"]),
    "OpName": _one_of(samples.OP_NAMES),
    "TypeText": _one_of([*samples.TYPES, "!fuzz.wrapper<i32>"]),
    "AttributeText": _one_of(samples.ATTRIBUTES),
    "CasePath": _one_of([samples.ROOT / "examples" / "demo.mlir"]),
    "ModuleText": lambda arguments: samples.module_text(arguments.random),
    "TextIO": lambda arguments: io.StringIO(),
    "Listener": lambda arguments: meddlers.new_listener(arguments.world),
    "RewritePattern": _pattern,
    "Rewriter": _rewriter,
    "Self": lambda arguments: arguments.made[0],  # the object whose method is called
    "Trait": _one_of([ir.Pure, ir.Terminator, ir.IsolatedFromAbove, ir.ConstantLike, ir.Symbol]),
    "Guard": _one_of([guards.is_unused(), guards.is_constant(), ~guards.sole_edge()]),
    "_ValueLike": lambda arguments: arguments.world.instance(Value),
}
