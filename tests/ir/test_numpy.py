"""Dense attributes as NumPy arrays, and back."""

import importlib.util

import pytest
from support import run_python, unavailable

import pyir
from pyir.ir import DenseArrayAttr, DenseResourceElementsAttr, i16, to_attribute


@pytest.fixture(scope="module")
def np():
    if not all(map(importlib.util.find_spec, ["numpy", "ml_dtypes"])):
        unavailable("needs NumPy and ml_dtypes")
    return importlib.import_module("numpy")


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("dense<[[true, false]]> : tensor<1x2xi1>", "bool"),
        ("dense<[-1, 2]> : tensor<2xi8>", "int8"),
        ("dense<[65535, 2]> : tensor<2xui16>", "uint16"),
        ("dense<[-8, 7]> : tensor<2xi4>", "int4"),
        ("dense<[1.5, -2.0]> : tensor<2xf16>", "float16"),
        ("dense<[1.5, -2.0]> : tensor<2xbf16>", "bfloat16"),
        ("dense<[1.5, -2.0]> : tensor<2xf8E4M3FN>", "float8_e4m3fn"),
        ("dense<[1.5, -2.0]> : tensor<2xf4E2M1FN>", "float4_e2m1fn"),
        ("dense<[(1.0, 2.0), (3.0, 4.0)]> : tensor<2xcomplex<f32>>", "complex64"),
        ("dense<7> : tensor<2x3xi64>", "int64"),
        ("dense<2.5> : tensor<f64>", "float64"),
        ("dense<> : tensor<0x3xf32>", "float32"),
    ],
)
def test_elements_go_to_numpy_and_back(np, text, dtype):
    attribute = pyir.parse_attribute(text)
    array = np.asarray(attribute)
    assert (array.dtype.name, array.shape) == (dtype, attribute.type.shape)
    assert array.tolist() == attribute.to_python()
    assert not array.flags.writeable
    assert to_attribute(array) is attribute


def test_a_view_copies_nothing_and_a_copy_is_the_callers(np):
    attribute = to_attribute(np.arange(1000.0))
    assert np.shares_memory(np.asarray(attribute), np.asarray(attribute))
    np.array(attribute)[0] = 5
    assert attribute.values[0] == 0
    with pytest.raises(ValueError, match="WRITEABLE"):
        np.asarray(attribute).flags.writeable = True
    vast = pyir.parse_attribute("dense<1> : tensor<1000000x1000000xi32>")
    assert to_attribute(np.asarray(vast)) is vast


def test_any_layout_and_byte_order_give_the_same_attribute(np):
    array = np.arange(12, dtype="<i4").reshape(3, 4)
    expected = to_attribute(array)
    spread = np.repeat(array, 2, axis=1)[:, ::2]
    for other in (np.asfortranarray(array), array.astype(">i4"), spread, array[::-1].copy()[::-1]):
        assert to_attribute(other) is expected
    assert to_attribute(np.array([1 + 2j, 3], ">c16")).values == (1 + 2j, 3)
    assert str(to_attribute(np.int16(-3))) == "-3 : i16"
    assert str(to_attribute(np.float32(0.5))) == "5.000000e-01 : f32"


def test_resources_and_dense_arrays_are_viewed_too(np):
    type = pyir.parse_type("tensor<2xi16>")
    assert np.asarray(DenseResourceElementsAttr(type, "w", b"\1\0\2\0")).tolist() == [1, 2]
    assert np.asarray(DenseArrayAttr(i16, [3])).tolist() == [3]
    with pytest.raises(ValueError, match="'w' has no data"):
        np.asarray(DenseResourceElementsAttr(type, "w"))
    with pytest.raises(ValueError, match="2 bytes are not 2 elements"):
        np.asarray(DenseResourceElementsAttr(type, "w", b"\1\0"))


def test_what_has_no_counterpart_is_refused(np):
    with pytest.raises(TypeError, match="no dtype for i24"):
        np.asarray(pyir.parse_attribute("dense<1> : tensor<2xi24>"))
    with pytest.raises(TypeError, match="an array of object"):
        to_attribute(np.array([None]))


def test_numpy_is_not_imported_without_an_array():
    script = "import sys, pyir; pyir.ir.to_attribute([1]); assert 'numpy' not in sys.modules"
    assert run_python("-c", script).stderr == ""
