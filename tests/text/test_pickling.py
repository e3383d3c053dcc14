"""Ops in pickles."""

import pickle
from pathlib import Path

import pytest

import pyir
from pyir.dialects import builtin
from pyir.ir import InsertionPoint

TEXT = """\
#map = affine_map<(d0) -> (d0 + 1)>
module {
  func.func @f(%flag: i1, %x: i32) -> i32 {
    %pair:2 = "t.pair"(%x) {map = #map} : (i32) -> (i32, i32)
    cf.cond_br %flag, ^exit(%pair#0 : i32), ^exit(%pair#1 : i32)
  ^exit(%y: i32):  // 2 preds: ^bb0, ^bb0
    return %y : i32
  }
}
"""


def sample():
    return pyir.parse(TEXT, filename="sample.mlir", keep_names=True)


def copied(op):
    return pickle.loads(pickle.dumps(op))


def test_a_module_keeps_its_names_and_locations():
    module = sample()
    (function,) = module.body.operations
    for argument in function.arguments:
        argument.name = "same é"
    copy = copied(module)
    assert copy.is_equivalent(module, locations=True)
    assert [each.name for each in copy.body.operations[0].arguments] == ["same é"] * 2
    assert str(copy) == str(module)


def test_a_pickle_of_the_first_release_opens():
    module = pickle.loads((Path(__file__).parents[1] / "data" / "module-v1.pickle").read_bytes())
    assert str(module) == TEXT
    assert module.is_equivalent(sample(), locations=True)


def test_a_pickle_of_a_later_release_is_refused():
    load, (version, *rest) = sample().__reduce__()
    with pytest.raises(pyir.IRError, match="later release"):
        load(version + 1, *rest)


def test_an_op_is_pickled_without_its_parent():
    (function,) = sample().body.operations
    copy = copied(function)
    assert copy.parent_op is None
    assert copy.is_equivalent(function, locations=True)


@pytest.mark.parametrize("name", ["t.pair", "cf.cond_br"])
def test_an_op_that_reaches_outside_is_refused(name):
    (op,) = [op for op in sample().walk() if op.name == name]
    with pytest.raises(pyir.IRError, match="from outside"):
        pickle.dumps(op)


def test_ir_that_does_not_verify_comes_back_as_it_was():
    text = '"t.use"(%x) : (i1) -> () "t.a"() ({ %x = "arith.constant"() : () -> i1 }) : () -> ()'
    module = pyir.parse(text, verify=False)
    (constant,) = [op for op in module.walk() if op.name == "arith.constant"]
    use, holder = module.body.operations
    use.move_after(holder)
    constant.attributes["value"] = 1
    assert copied(module).to_text(generic=True) == module.to_text(generic=True)


def test_any_depth_is_pickled_and_printed():
    depth = 5000
    root = module = builtin.Module()
    for _ in range(depth):
        with InsertionPoint(module.body):
            module = builtin.Module()
    data = pickle.dumps(root)
    assert len(data) < 100 * depth
    assert str(pickle.loads(data)).count("module {") == depth + 1
