"""Calling compiled code from Python, and Python from compiled code."""

import array
import ctypes
import gc
import threading
import weakref

import pytest
from support import run_pyir_opt, run_python
from support.mlir import run_tool

import pyir
from pyir.errors import IRError
from pyir.interpreter import Interpreter, InterpreterError
from pyir.native import JIT

pytestmark = pytest.mark.usefixtures("llvmlite")

SCALARS = [
    "i1",
    "i8",
    "ui8",
    "si8",
    "i64",
    "ui64",
    "index",
    "i100",
    "f16",
    "bf16",
    "f32",
    "f64",
    "f80",
]
PROGRAM = "".join(f"func.func @same_{t}(%x: {t}) -> {t} {{ return %x : {t} }}\n" for t in SCALARS)
PROGRAM += """
func.func private @outside(i32, f32) -> (i32, f64)
func.func private @never_called()
func.func @through(%a: i32) -> (i32, f64) {
  %half = arith.constant 0.5 : f32
  %r:2 = call @outside(%a, %half) : (i32, f32) -> (i32, f64)
  return %r#0, %r#1 : i32, f64
}
func.func @check(%c: i1) {
  cf.assert %c, "100% \\"sure\\"\\n"
  return
}
func.func private @first(%m: memref<?x2xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %x = memref.load %m[%c0, %c0] : memref<?x2xf32>
  return %x : f32
}
func.func @read(%m: memref<?x2xf32>) -> (f32, memref<?x2xf32>) {
  %x = call @first(%m) : (memref<?x2xf32>) -> f32
  return %x, %m : f32, memref<?x2xf32>
}
func.func @write(%m: memref<4xi8, strided<[?], offset: 3>>, %x: i8) {
  %v = memref.subview %m[1] [2] [2]
      : memref<4xi8, strided<[?], offset: 3>> to memref<2xi8, strided<[?], offset: ?>>
  cf.br ^next(%v : memref<2xi8, strided<[?], offset: ?>>)
^next(%w: memref<2xi8, strided<[?], offset: ?>>):
  %c1 = arith.constant 1 : index
  memref.store %x, %w[%c1] : memref<2xi8, strided<[?], offset: ?>>
  return
}
func.func @free(%m: memref<?xi32>) -> (memref<i32>, memref<i32>) {
  memref.dealloc %m : memref<?xi32>
  %seven = arith.constant 7 : i32
  %new = memref.alloc() : memref<i32>
  memref.store %seven, %new[] : memref<i32>
  return %new, %new : memref<i32>, memref<i32>
}
func.func @sqrt(%x: f64) -> f64 {
  %root = math.sqrt %x : f64
  %y = arith.negf %root : f64
  return %y : f64
}"""


def outside(number, half):
    return 10 // number, number + half


@pytest.fixture(scope="module")
def jit(llvmlite):
    return JIT(pyir.parse(PROGRAM), externals={"outside": outside})


@pytest.mark.parametrize("type", SCALARS)
def test_numbers_are_taken_and_given_as_by_the_interpreter(jit, type):
    def outcome(engine, value):
        try:
            result = engine.call(f"same_{type}", value)
        except InterpreterError:
            return "refused"
        return float(result) if type == "f80" else (result, result.__class__)

    edges = [
        sign * 2**n + step
        for n in (0, 1, 7, 8, 63, 64, 99, 100)
        for sign in (1, -1)
        for step in (0, -1)
    ]
    numbers = [0.1, -3, True, float("inf")] if "f" in type else [*edges, True, 1.0]
    for value in [*numbers, "1", None]:
        assert outcome(jit, value) == outcome(Interpreter(jit.module), value), value


def test_the_module_is_left_unchanged_and_functions_go_by_name_or_op(jit):
    assert str(jit.module) == str(pyir.parse(PROGRAM))
    assert jit.run(jit.module.lookup_symbol("same_i8"), [5]) == (5,)
    assert jit.call("check", True) is None
    for name, message in [("@read", "leave out the @"), ("never_called", "no body")]:
        with pytest.raises(InterpreterError, match=message):
            jit.call(name)
    with pytest.raises(TypeError, match="arguments for @check: expected 1, but got 0"):
        jit.call("check")


def test_a_name_of_the_c_library_is_the_modules_own(jit):
    assert jit.call("sqrt", 4.0) == -2.0


def test_exceptions_reach_the_caller_and_the_jit_goes_on(jit):
    with pytest.raises(ZeroDivisionError):
        jit.call("through", 0)
    with pytest.raises(InterpreterError, match=r':23:3: assertion failed: 100% "sure"\n'):
        jit.call("check", False)
    assert jit.call("through", 5) == (2, 5.5)


@pytest.mark.parametrize("returned", [None, (1,), ("a", 1.0), (2**40, 1.0)])
def test_what_an_external_returns_is_checked(returned):
    jit = JIT(pyir.parse(PROGRAM), externals={"outside": lambda *_: returned}, level=0)
    with pytest.raises(InterpreterError, match="wrong results from @outside"):
        jit.call("through", 1)


def test_calls_nest_and_threads_keep_their_own_exceptions():
    def deeper(number, half):
        if number:
            return jit.call("through", number - 1)
        barrier.wait()
        raise KeyError(threading.get_ident())

    def work():
        with pytest.raises(KeyError) as caught:
            jit.call("through", 20)
        matches.append(caught.value.args == (threading.get_ident(),))

    jit = JIT(pyir.parse(PROGRAM), externals={"outside": deeper}, level=0)
    barrier, matches = threading.Barrier(3, timeout=30), []
    threads = [threading.Thread(target=work) for _ in range(3)]
    for action in threading.Thread.start, threading.Thread.join:
        [*map(action, threads)]
    assert matches == [True] * 3


def test_a_missing_external_is_an_error_at_compile_time():
    with pytest.raises(IRError, match="@outside has no body, and is not among the externals"):
        JIT(pyir.parse(PROGRAM))
    with pytest.raises(TypeError, match="function or an address"):
        JIT(pyir.parse(PROGRAM), externals={"outside": "outside"})


def test_externals_may_be_c_functions_and_may_take_and_give_memrefs():
    def doubled(view):
        return array.array("q", [2 * each for each in view.tolist()])

    module = pyir.parse("""
    func.func private @magnitude(i64) -> i64
    func.func private @doubled(memref<*xi64>) -> memref<?xi64> attributes {llvm.emit_c_interface}
    func.func @f(%m: memref<*xi64>) -> (i64, memref<?xi64>) {
      %c1 = arith.constant 1 : index
      %d = call @doubled(%m) : (memref<*xi64>) -> memref<?xi64>
      %x = memref.load %d[%c1] : memref<?xi64>
      %y = call @magnitude(%x) : (i64) -> i64
      return %y, %d : i64, memref<?xi64>
    }""")
    jit = JIT(module, externals={"magnitude": ctypes.CDLL(None).labs, "doubled": doubled})
    number, view = jit.call("f", array.array("q", [1, -4]))
    del jit
    gc.collect()
    assert (number, view.tolist()) == (8, [2, -8])


def test_buffers_are_not_copied(jit, numpy):
    data = bytearray(8)
    jit.call("write", memoryview(data)[::-2], 9)
    assert list(data) == [0, 9, 0, 0, 0, 0, 0, 0]
    table = numpy.ones((3, 2), "f")
    assert numpy.shares_memory(numpy.asarray(jit.call("read", table)[1]), table)


def test_a_read_only_buffer_is_taken_only_if_nothing_writes_to_it(jit, numpy):
    table = numpy.frombuffer(numpy.full(4, 2, "f").tobytes(), "f").reshape(2, 2)
    first, view = jit.call("read", table)
    assert (first, view.readonly) == (2.0, True)
    with pytest.raises(ValueError, match="read-only"):
        jit.call("write", bytes(4), 1)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda n: n.ones((3, 2)), "format 'd'"),
        (lambda n: n.ones((3, 2), "i"), "format 'i'"),
        (lambda n: n.ones((3, 2), n.dtype("f").newbyteorder()), "cannot hold"),
        (lambda n: n.ones(2, "f"), r"shape \[2\]"),
        (lambda n: n.ones((2, 3), "f"), r"shape \[2, 3\]"),
        (lambda n: n.ones((2, 3), "f").T, "contiguous"),
        (lambda n: n.frombuffer(bytearray(9), "f", offset=1).reshape(1, 2), "not aligned"),
        (lambda n: [[1.0, 2.0], [3.0]], "equal length"),
        (lambda n: 5, "needs an array"),
    ],
)
def test_buffers_are_checked_before_the_call(jit, numpy, make, message):
    with pytest.raises(InterpreterError, match=message):
        jit.call("read", make(numpy))


def test_lent_memory_is_not_freed_and_new_memory_is_freed_once(jit):
    lent = array.array("i", [1, 2])
    first, second = jit.call("free", lent)
    del first
    assert (second.tolist(), list(lent)) == (7, [1, 2])


def test_the_llvm_dialect_may_use_the_c_library_and_constructors():
    jit = JIT(
        pyir.parse("""
    llvm.func @strlen(!llvm.ptr) -> i64
    llvm.mlir.global internal @extra(0 : i64) : i64
    llvm.mlir.global_ctors ctors = [@start], priorities = [1 : i32], data = [#llvm.zero]
    llvm.func internal @start() {
      %p = llvm.mlir.addressof @extra : !llvm.ptr
      %n = llvm.mlir.constant(100 : i64) : i64
      llvm.store %n, %p : i64, !llvm.ptr
      llvm.return
    }
    llvm.func internal fastcc @f(%s: !llvm.ptr) -> i64 {
      %p = llvm.mlir.addressof @extra : !llvm.ptr
      %a = llvm.load %p : !llvm.ptr -> i64
      %b = llvm.call @strlen(%s) : (!llvm.ptr) -> i64
      %c = llvm.add %a, %b : i64
      llvm.return %c : i64
    }""")
    )
    assert jit.call("f", bytearray(b"four\0")) == 104


def test_a_thread_local_variable_is_refused():
    with pytest.raises(IRError, match="no thread-local variables"):
        JIT(pyir.parse("llvm.mlir.global thread_local @t(1 : i32) : i32"))


def test_an_object_file_aborts_with_the_message_of_an_assertion(mlir, tmp_path):
    JIT(
        pyir.parse(
            'func.func @main(%c: i1) { %n = arith.constant false\ncf.assert %n, "no"\nreturn }'
        )
    ).write_object(tmp_path / "a.o")
    mlir.clang(tmp_path / "a.o", "-o", tmp_path / "a")
    assert run_tool(tmp_path / "a", statuses=(-6,)).endswith("assertion failed: no\n")


def test_pyir_opt_runs_a_function_with_either_engine():
    text = "func.func @f(%a: i32) -> i32 { %b = arith.muli %a, %a : i32\nreturn %b : i32 }"
    assert run_pyir_opt("--run", "f", "7", "--engine=jit", input=text).stdout == "49\n"


def test_without_llvmlite_the_error_says_what_to_install():
    script = """import sys, pyir, pyir.native
sys.modules["llvmlite"] = None
module = pyir.parse("func.func @f() { return }")
pyir.native.ConvertToLLVM().run(module)
print(pyir.native.emit_llvm(module))
pyir.native.JIT(module)"""
    done = run_python("-c", script)
    assert "define void @f()" in done.stdout
    assert "pip install 'llvmlite>=0.50'" in done.stderr


LENDING = """
func.func private @see(memref<?xi64>)
func.func @made(%n: index) {
  %m = memref.alloc(%n) : memref<?xi64>
  call @see(%m) : (memref<?xi64>) -> ()
  memref.dealloc %m : memref<?xi64>
  return
}
func.func @given(%m: memref<?xi64>) {
  call @see(%m) : (memref<?xi64>) -> ()
  return
}"""


def test_an_external_cannot_keep_memory_that_is_about_to_be_freed():
    def see(view):
        ring = [view]
        ring.append(ring)
        seen.append(keep(view))
        return view

    seen, keep, jit = [], len, JIT(pyir.parse(LENDING), externals={"see": see}, level=0)
    jit.call("made", 3)
    assert seen == [3]
    keep = memoryview
    with pytest.raises(InterpreterError, match="@see: it has kept a view"):
        jit.call("made", 3)
    given = array.array("q", [1, 2])
    alive = weakref.ref(given)
    jit.call("given", given)
    del given
    assert alive().tolist() == seen[-1].tolist() == [1, 2]


@pytest.mark.parametrize("is_global", [False, True])
def test_a_buffer_lives_as_long_as_a_global_may_hold_it(is_global):
    box = "memref<memref<?xi64>>"
    variable = f'memref.global "private" @box : {box} = uninitialized' * is_global
    jit = JIT(
        pyir.parse(f"""{variable}
        func.func @put(%m: memref<?xi64>) {{
          %box = {"memref.get_global @box" if is_global else "memref.alloca()"} : {box}
          memref.store %m, %box[] : {box}
          return
        }}"""),
        level=0,
    )
    given = array.array("q", [1, 2])
    alive = weakref.ref(given)
    jit.call("put", given)
    del given
    assert (alive() is not None) == is_global
    del jit
    gc.collect()
    assert alive() is None


def test_a_null_function_pointer_is_refused():
    with pytest.raises(TypeError, match="null pointer"):
        JIT(pyir.parse(LENDING), externals={"see": ctypes.CFUNCTYPE(None)()})


@pytest.mark.parametrize(
    "type", ["vector<64x64xf32>", "!llvm.array<99999999 x i8>", "!llvm.array<64 x array<64 x i8>>"]
)
def test_a_huge_value_keeps_only_its_own_function_from_python(type):
    module = pyir.parse(f"func.func private @huge({type}) func.func @f() {{ return }}")
    assert JIT(module, level=0).call("f") is None
    with pytest.raises(InterpreterError, match="more than 1024 numbers"):
        JIT(module, externals={"huge": print}, level=0)
