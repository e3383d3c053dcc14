"""What `FunctionLike`, `CallLike` and `Linkage` say about ops."""

import pytest

import pyir
from pyir.dialects import func
from pyir.errors import DefinitionError
from pyir.ir import (
    CallLike,
    FunctionLike,
    Inlining,
    Linkage,
    LinkageFrom,
    SymbolRefAttr,
    declare_ops,
)

PROGRAM = """
func.func private @f(%a: i32 {t.a}, %b: i64 {t.b}) -> i32 attributes {no_inline} { return %a : i32 }
func.func @g(%a: i32, %b: i64, %f: (i32) -> i32) {
  %0 = call @f(%a, %b) : (i32, i64) -> i32
  %1 = call_indirect %f(%0) : (i32) -> i32
  return
}
"""


def test_functions_and_calls_of_func():
    module = pyir.parse(PROGRAM)
    f, g = module.walk(func.Func)
    direct, indirect, _ = g.entry_block.operations
    assert (Linkage.of(f), Linkage.of(g)) == (Linkage.PRIVATE, Linkage.PUBLIC)
    assert FunctionLike.of(f).body(f) is f.body
    assert [FunctionLike.of(op).inlining(op) for op in (f, g)] == [Inlining.NEVER, Inlining.DEFAULT]
    assert CallLike.of(direct).resolve(direct) is f
    assert CallLike.of(direct).arguments(direct) == g.arguments[:2]
    assert CallLike.of(indirect).callee(indirect) is g.arguments[2]
    assert CallLike.of(indirect).resolve(indirect) is None
    FunctionLike.of(f).narrow(f, [0], [0])
    assert (str(f.function_type), str(f.arg_attrs)) == ("(i64) -> ()", "[{t.b}]")


def test_ops_with_no_class():
    declare_ops("calls.call", [CallLike("target")])
    weak = Linkage.REPLACEABLE
    declare_ops("calls.global", [LinkageFrom("weak", lambda on: weak if on else Linkage.PUBLIC)])
    module = pyir.parse("""
        %p = "calls.make"() : () -> i64
        "calls.call"(%p) <{target = @f}> : (i64) -> ()
        "calls.call"(%p) : (i64) -> ()
        "calls.call"() : () -> ()
        "calls.global"() <{sym_name = "f", weak}> : () -> ()
    """)
    make, *calls, symbol = module.regions[0].entry_block.operations
    interface = CallLike.of(calls[0])
    assert list(map(interface.callee, calls)) == [SymbolRefAttr("f"), make.result, None]
    assert list(map(interface.arguments, calls)) == [(make.result,), (), ()]
    assert Linkage.of(symbol) is weak
    with pytest.raises(DefinitionError, match="needs its `arguments`"):
        declare_ops("calls.indirect", [CallLike(0)])
