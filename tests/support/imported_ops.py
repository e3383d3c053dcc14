"""Prints, as JSON, samples of the ops of a module that the importer wrote.

Each is in generic form and in pyir's custom syntax, with and without its optional parts. It runs as
a process of its own, so that the dialect stays unknown to the other tests.
"""

import json
import runpy
import sys

import pyir
from pyir import ir
from pyir.ir._schema import FieldKind

SCALARS = [
    "f32",
    "i32",
    "index",
    "i1",
    "i8",
    "i16",
    "i64",
    "f16",
    "bf16",
    "f8E4M3FN",
    "f8E8M0FNU",
    "f4E2M1FN",
    "f6E2M3FN",
]
TYPES = [
    *SCALARS,
    *(f"vector<{count}x{scalar}>" for count in (2, 4) for scalar in SCALARS),
    *(f"tensor<{'1x' * rank}{scalar}>" for rank in range(1, 6) for scalar in SCALARS),
    *(f"!tosa.shape<{rank}>" for rank in (1, 2, 4)),
    *(
        "memref<4xf32>",
        "memref<4xi8>",
        "memref<*xf32>",
        "!llvm.ptr",
        "!llvm.ptr<3>",
        "!llvm.struct<(i32, i1)>",
    ),
]
ATTRIBUTES = """unit; 1 : i32; 1; 1 : i16; 1 : index; true; "a"; f32; @a; 1.0 : f32; []; [{}];
array<i32: 1>; array<i64: 1, 1>; array<i64: 1, 1, 1>; array<i64: 1, 1, 1, 1>;
array<i64: 1, 1, 1, 1, 1, 1>; dense<1> : tensor<2xindex>; #llvm.constant_range<i32, 0, 8>;
#nvvm.shape<m = 8, n = 8, k = 4>; #nvvm.ld_st_matrix_shape<m = 8, n = 8>"""


def attribute_for(field, attributes):
    if str(field.expectation).startswith("one of "):
        return field.codec.encode(str(field.expectation).split()[-1])
    fitting = [each for each in attributes if field.constraint(each) and each is not field.default]
    assert fitting, f"no sample is {field.expectation}"
    return fitting[0]


def type_for(field, types):
    if field.like is not None:
        source = type_for(field.like, types)
        return field.transform(source) if field.transform else source
    if isinstance(field.constraint, ir.Type):
        return field.constraint
    fitting = [each for each in types if field.constraint is None or field.constraint(each)]
    assert fitting, f"no sample is {field.expectation}"
    return fitting[0]


def sample(cls, is_full, types, attributes):
    arguments, block = {}, ir.Block()
    for field in cls._definition[1].fields:
        is_single = field.arity.name == "SINGLE" and field.default is None
        if not is_full and not is_single:
            continue
        if field.kind is FieldKind.ATTRIBUTE:
            arguments[field.name] = attribute_for(field, attributes)
        elif field.kind is not FieldKind.REGION:
            type = type_for(field, types)
            made = block.add_argument(type) if field.kind is FieldKind.OPERAND else type
            arguments[field.name] = [made] if field.arity.name == "VARIADIC" else made
    holder = ir.Operation.create("sample.holder", regions=1)
    holder.regions[0].insert(block)
    with ir.InsertionPoint(block):
        op = cls(**arguments)
    with ir.InsertionPoint(op.regions[0].add_block() if op.regions else block):
        ir.Operation.create("sample.end")
    return holder


def main(path):
    defined = runpy.run_path(path)
    types = [pyir.parse_type(each) for each in TYPES]
    attributes = [pyir.parse_attribute(each) for each in ATTRIBUTES.split(";")]
    classes = [defined[name] for name in defined["__all__"]]
    ops = [cls for cls in classes if issubclass(cls, ir.Op)]
    samples = []
    for cls in ops:
        is_placed = any(
            isinstance(trait, ir.HasParent) or trait is ir.Terminator for trait in cls._traits
        )
        for is_full in (False, True) if hasattr(cls, "syntax") and not is_placed else ():
            generic = sample(cls, is_full, types, attributes).to_text(generic=True)
            module = pyir.parse(generic)
            custom = str(module)
            reread = pyir.parse(custom).to_text(generic=True)
            samples.append([cls.op_name, module.to_text(generic=True), custom, reread])
    json.dump({"ops": [cls.op_name for cls in ops], "samples": samples}, sys.stdout)


if __name__ == "__main__":
    main(sys.argv[1])
