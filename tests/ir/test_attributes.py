"""The Python side of types, attributes and locations, builtin and user-defined."""

import copy
import math
import pickle

import pytest

from pyir import ir
from pyir.errors import DefinitionError, ParseError
from pyir.ir import Type, f32, i1, i8, i32
from pyir.text import parse, parse_attribute, parse_type

d0, d1, s0 = ir.AffineExpr.dim(0), ir.AffineExpr.dim(1), ir.AffineExpr.symbol(0)
MATRIX = ir.RankedTensorType([2, 2], i8)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (ir.IntegerType(8, signed=False), "ui8"),
        (ir.FunctionType([i32], [f32]), "(i32) -> f32"),
        (ir.VectorType([2, 4], f32, [False, True]), "vector<2x[4]xf32>"),
        (ir.MemRefType([None], f32, ir.AffineMapAttr.identity(1), 1), "memref<?xf32, 1>"),
        (ir.UnrankedMemRefType(f32, 2).with_element_type(i8), "memref<*xi8, 2>"),
        (ir.IntegerAttr(255, i8), "-1 : i8"),
        (ir.IntegerAttr(1, i1), "true"),
        (ir.IntegerAttr.wrapping(1000, ir.IntegerType(8, True)), "-24 : si8"),
        (ir.FloatAttr(2**24 + 1, f32), "0x4B800000 : f32"),
        (ir.FloatAttr(1e39, f32), "0x7F800000 : f32"),
        (ir.StringAttr(b"\xc3\xa9\xff"), r'"\C3\A9\FF"'),
        (ir.StringAttr("\udcc3\udca9"), r'"\C3\A9"'),
        (ir.SymbolRefAttr("a", "b c"), '@a::@"b c"'),
        (ir.DenseArrayAttr(f32, [1, 0.5]), "array<f32: 1.000000e+00, 5.000000e-01>"),
        (ir.DenseElementsAttr(MATRIX, [[1, 2], [3, -4]]), f"dense<[[1, 2], [3, -4]]> : {MATRIX}"),
        (ir.DenseElementsAttr.from_bytes(MATRIX, b"\1\1\1\1"), f"dense<1> : {MATRIX}"),
        (
            ir.AffineMapAttr(2, 1, [d0 * 4 // 2 + s0, 1 - d1 % 3, 0]),
            "affine_map<(d0, d1)[s0] -> (d0 * 2 + s0, -(d1 mod 3) + 1, 0)>",
        ),
        (ir.FusedLocation([ir.FileLocation("a", 1, 2)] * 2), 'loc("a":1:2)'),
    ],
    ids=str,
)
def test_a_constructed_value_is_the_parsed_one(value, text):
    assert str(value) == text
    assert (parse_type if isinstance(value, Type) else parse_attribute)(text) is value
    assert copy.deepcopy(value) is value


@pytest.mark.parametrize(
    "value", [True, -3, 2.5, -0.0, math.inf, "é", i32, [1, [True]], {"a": {"b": 1.0}, "c": []}]
)
def test_python_values_convert_and_come_back(value):
    assert repr(ir.to_attribute(value).to_python()) == repr(value)


def test_attributes_compare_by_type_and_bits():
    values = [0, False, 0.0, -0.0, math.nan, ir.IntegerAttr(0, i32), ir.FloatAttr(0.0, f32)]
    assert len({ir.to_attribute(value) for value in values * 2}) == len(values)


def test_accessors_and_match():
    minus_one = ir.IntegerAttr(255, i8)
    assert (minus_one.value, minus_one.unsigned_value) == (-1, 255)
    assert ir.BoolAttr(True).signed_value == -1
    assert ir.DenseElementsAttr(MATRIX, 3).to_python() == [[3, 3], [3, 3]]
    assert ir.DenseArrayAttr(i32, [1, -2, 3])[-2] == -2
    assert ir.DenseArrayAttr(i32, iter([-1, 7])) is ir.DenseArrayAttr(i32, [(1 << 32) - 1, 7])
    assert pickle.loads(pickle.dumps(d0 + s0)) is d0 + s0
    match parse_type("memref<?x4x!a.b<c>>"):
        case ir.MemRefType((None, columns), ir.OpaqueType(name, body)):
            found = columns, name, body
    assert found == (4, "a.b", "c")
    with pytest.raises(AttributeError):
        minus_one.value = 1


@pytest.mark.parametrize(
    ("error", "make"),
    [
        (TypeError, lambda: ir.Type()),
        (TypeError, lambda: ir.ShapedType()),
        (TypeError, lambda: ir.OpaqueType("a.b")),
        (TypeError, lambda: ir.IntegerType(1.0)),
        (TypeError, lambda: ir.FunctionType([1], [])),
        (TypeError, lambda: ir.IntegerAttr(1, f32)),
        (TypeError, lambda: ir.IntegerAttr(1.5)),
        (TypeError, lambda: ir.FloatAttr("1")),
        (TypeError, lambda: ir.to_attribute(None)),
        (TypeError, lambda: ir.CallSiteLocation("a", "b")),
        (ValueError, lambda: ir.FloatType("f33")),
        (ValueError, lambda: ir.to_attribute(2**64)),
        (ValueError, lambda: ir.FloatAttr(math.nan, ir.FloatType("f4E2M1FN"))),
        (ValueError, lambda: ir.MemRefType([-1], f32)),
        (ValueError, lambda: ir.DenseElementsAttr(MATRIX, [1, 2, 3])),
        (ValueError, lambda: ir.AffineMapAttr(1, 0, [d1])),
        (ValueError, lambda: d0 * d1),
        (ValueError, lambda: ir.StringAttr("\ud800")),
    ],
)
def test_wrong_arguments_are_refused(error, make):
    with pytest.raises(error):
        make()


class Ptr(ir.ParametrizedType, name="attrtest.ptr"):
    pointee: Type


class Token(ir.ParametrizedType, name="attrtest.token"):
    pass


class Record(ir.ParametrizedAttr, name="attrtest.record"):
    label: str
    sizes: "tuple[int | None, ...]"
    parent: "Record | None" = None
    weight: float = 1
    packed: bool = False
    extra: ir.Attribute | None = None

    def verify(self):
        if not self.label:
            raise ValueError("a record needs a label")


class Array(ir.ParametrizedType, name="attrtest.array"):
    size: int
    element: Type

    def print_parameters(self):
        return f"{self.size} x ", self.element

    @classmethod
    def parse_parameters(cls, reader):
        size = reader.integer()
        reader.expect("x")
        return cls(size, reader.type())


class Modes(ir.FlagsAttr, name="attrtest.modes", flags=("r", "w", "x"), all_flags="all"):
    pass


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Ptr(Ptr(pointee=i32)), "!attrtest.ptr<!attrtest.ptr<i32>>"),
        (Token(), "!attrtest.token"),
        (Array(4, Token()), "!attrtest.array<4 x !attrtest.token>"),
        (
            Record("a", [1, None], extra=2),
            '#attrtest.record<"a", [1, ?], ?, 1.000000e+00, false, 2 : i64>',
        ),
        (Modes(), "#attrtest.modes<none>"),
        (Modes("x", "r"), "#attrtest.modes<r, x>"),
        (Modes("x") | Modes("r", "w"), "#attrtest.modes<all>"),
    ],
    ids=str,
)
def test_defined_values_print_parse_and_pickle(value, text):
    assert str(value) == text
    assert (parse_type if text[0] == "!" else parse_attribute)(text) is value
    assert pickle.loads(pickle.dumps(value)) is value


def test_defined_values_have_fields_and_defaults():
    record = parse_attribute('#attrtest<record<"b", [], #attrtest.record<"a", []>>>')
    match record:
        case Record("b", (), Record(label), weight):
            found = label, weight
    assert found == ("a", 1.0)
    assert "r" in Modes("all") & Modes("r")
    assert "w" not in Modes("r")
    with pytest.raises(AttributeError):
        record.label = "c"


def test_defined_types_nest_a_thousand_deep():
    text = "!attrtest.ptr<" * 1000 + "i8" + ">" * 1000
    assert str(parse_type(text)) == text


def test_wrong_parameters_are_refused_in_calls_and_in_text():
    with pytest.raises(TypeError, match=r"Ptr\.pointee must be of class Type, not int"):
        Ptr(3)
    with pytest.raises(TypeError, match="Record needs sizes"):
        Record("a")
    with pytest.raises(ParseError, match="1:2: error: a record needs a label"):
        parse_attribute('[#attrtest.record<"", []>]')
    with pytest.raises(ParseError, match="'q' is not one of the flags r, w, x"):
        parse_attribute("#attrtest.modes<r, q>")


@pytest.mark.parametrize(
    ("name", "namespace", "message"),
    [
        ("nodot", {}, "needs a name such as"),
        ("attrtest.bad", {"__annotations__": {"a": list[int]}}, "Bad.a is annotated with"),
        ("attrtest.bad", {"__annotations__": {"a": "Missing"}}, "annotation of Bad.a"),
        ("attrtest.bad", {"__annotations__": {"a": None}}, "Bad.a is annotated with"),
        ("attrtest.bad", {"__annotations__": {"verify": int}}, "cannot have this name"),
        ("attrtest.bad", {"__annotations__": {"a": int, "b": int}, "a": 1}, "needs a default"),
        ("attrtest.bad", {"__annotations__": {"a": int}, "a": "1"}, "the default of Bad.a"),
        ("attrtest.bad", {"print_parameters": lambda self: ""}, "both"),
    ],
)
def test_a_wrong_definition_is_refused_at_once(name, namespace, message):
    with pytest.raises(DefinitionError, match=message):
        type("Bad", (ir.ParametrizedType,), namespace, name=name)
    assert isinstance(parse_type("!attrtest.bad"), ir.OpaqueType)


def test_defining_a_name_again_replaces_it():
    for _ in range(2):

        class Again(ir.ParametrizedType, name="attrtest.again"):
            pass

        assert parse_type("!attrtest.again") is Again()


def test_a_print_hook_that_never_ends_raises():
    class Endless(Array, name="attrtest.endless"):
        def print_parameters(self):
            return [self]

    with pytest.raises(RecursionError):
        str(Endless(1, i8))


@pytest.mark.parametrize(
    "make",
    [
        lambda text: parse("", filename=text),
        lambda text: ir.DictionaryAttr.of({text: 1}),
        ir.StringAttr,
    ],
)
def test_a_string_that_could_not_be_printed_is_refused(make):
    with pytest.raises(UnicodeEncodeError):
        make("\ud800")
