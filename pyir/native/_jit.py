"""Compile a module for this machine, and call its functions from Python."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

from pyir.analysis import SymbolUses
from pyir.analysis._diagnostics import failure, symbol_name
from pyir.errors import InterpreterError, IRError
from pyir.ir import (
    ComplexType,
    FloatType,
    FunctionLike,
    FunctionType,
    IndexType,
    IntegerType,
    MemRefType,
    Operation,
    UnrankedMemRefType,
    Value,
    VectorType,
)
from pyir.native import _backend, _bridges
from pyir.native._calls import Callback, Codec, Function, callback_address
from pyir.native._codecs import Codecs, c_library
from pyir.native._emit import Emitter, is_external, llvm_text
from pyir.native._lower_functions import ASSERTION_HANDLER, C_INTERFACE, C_PREFIX, signature_of
from pyir.native._spelling import identifier
from pyir.native._to_llvm import Lowering
from pyir.native._writes import written_arguments
from pyir.rewrite import CannotConvert, Rewriter

_TABLE = "pyir.functions"
_MEMREFS = MemRefType, UnrankedMemRefType
_NUMBERS = IntegerType, IndexType, FloatType, ComplexType, VectorType
_Signature = tuple[tuple[Codec, ...], tuple[Codec, ...]]
_CFunction: Any = ctypes._CFuncPtr  # type: ignore[attr-defined]


class _WrongValues(InterpreterError, TypeError, ValueError):
    """What the interpreter raises for wrong arguments, and what Python does."""


def _blame(role: str, reason: str, position: int | None) -> Exception:
    where = "" if position is None else f"number {position + 1}: "
    return _WrongValues(f"wrong {role}: {where}{reason}")


def _fail_assertion(message: int) -> None:
    raise InterpreterError(ctypes.string_at(message).decode(errors="replace"))


def _checked_copy(module: Operation, level: int) -> Operation:
    if not isinstance(module, Operation):
        raise TypeError(f"expected a module, not {type(module).__name__}")
    if module.name != "builtin.module":
        raise IRError(f"native code is made from a module, not from '{module.name}'")
    if not isinstance(level, int) or not 0 <= level <= 3:
        raise ValueError(f"the level of optimisation is 0, 1, 2 or 3, not {level!r}")
    _backend.binding()
    module.verify()
    return module.clone()


def _symbols(module: Operation) -> dict[str, Operation]:
    named = ((symbol_name(op), op) for op in module.regions[0].entry_block.operations)
    return {name: op for name, op in named if name is not None}


def _text_for(target: Any, module: Operation, omitted: Iterable[str] = ()) -> tuple[str, Emitter]:
    module.attributes.update(
        {"llvm.target_triple": target.triple, "llvm.data_layout": str(target.target_data)}
    )
    emitter = Emitter(module, False, frozenset(omitted))
    return llvm_text(emitter), emitter


def _with_rounding(text: str) -> str:
    return text + _bridges.BF16_ROUNDING if "bfloat" in text else text


def emit_object(module: Operation, *, level: int = 2, for_this_cpu: bool = False) -> bytes:
    """The contents of an object file, for a module at any level that pyir can lower.

    The code is position independent. Unless `for_this_cpu`, any processor of this family runs it.
    Declarations are left to the linker. It needs llvmlite, and leaves the module unchanged.
    """
    copy = _checked_copy(module, level)
    lowering = Lowering(Rewriter(), copy.regions)
    lowering.flatten()
    lowering.finish(full=True)
    target = _backend.machine(level, for_this_cpu)
    return _backend.object_code(_with_rounding(_text_for(target, copy)[0]), target, level)


class JIT:
    """Compiles a module at any level that pyir can lower, and runs its functions.

    `externals` gives each declaration that is used: a Python callable, a ctypes function, or an
    address. `level` is how hard LLVM optimises, from 0 to 3. The module is left unchanged.

    Native code is not checked as it runs. If it does something undefined, such as dividing by zero
    or reading out of bounds, it can crash the process. The `Interpreter` is the checked way.
    """

    def __init__(
        self, module: Operation, *, externals: Mapping[str, Any] | None = None, level: int = 2
    ) -> None:
        self._source, self._level = _checked_copy(module, level), level
        self.module, self.externals = module, dict(externals or {})
        self._functions = _Compilation(self._source.clone(), self.externals).link(level)

    def call(self, function: str | Operation, /, *arguments: Any) -> Any:
        """Run a function as if it were Python's: it returns None, one value or a tuple."""
        found = self._functions.get(function) if type(function) is str else None
        results = (found if type(found) is Function else self._find(function)).run(arguments)
        return results[0] if len(results) == 1 else results or None

    def run(self, function: str | Operation, arguments: Iterable[Any] = ()) -> tuple[Any, ...]:
        """Run a function, given as an op or by name, and return the tuple of its results."""
        if not isinstance(arguments, Iterable):
            raise TypeError("`run` takes a list of arguments; `call` takes them one by one")
        return self._find(function).run(tuple(arguments))

    def write_object(self, path: str | os.PathLike[str]) -> None:
        """Write an object file, as `emit_object` makes it, for the module as it was compiled."""
        Path(path).write_bytes(emit_object(self._source, level=self._level))

    def _find(self, function: str | Operation) -> Function:
        if isinstance(function, Operation):
            if function.parent_op is not self.module:
                raise InterpreterError(f"this '{function.name}' is no function of the module")
            function = symbol_name(function) or function.name
        if not isinstance(function, str):
            raise TypeError(f"expected a function or its name, not {type(function).__name__}")
        found = self._functions.get(function)
        if found is None:
            hint = ": leave out the @" if function.startswith("@") else ""
            raise InterpreterError(f"there is no function @{function.removeprefix('@')}{hint}")
        if isinstance(found, str):
            raise InterpreterError(f"@{function} cannot be called from Python: {found}")
        return found


class _Compilation:
    """Lowers a private copy of a module, and binds it to Python."""

    def __init__(self, module: Operation, externals: Mapping[str, Any]) -> None:
        for name, external in externals.items():
            is_address = isinstance(external, int) and 1 < external < 1 << 64
            if not isinstance(name, str) or not (callable(external) or is_address):
                raise TypeError(f"the external {name!r} must be a function or an address")
        self._module, self._externals = module, externals
        self._public_names: dict[str, str] = {}
        self._imports: dict[str, int] = {}
        self._callbacks: dict[str, Callback] = {}
        self._avoid_library_names()
        lowering = Lowering(Rewriter(), module.regions)
        lowering.flatten()
        self._avoid_library_names()
        functions = {n: op for n, op in _symbols(module).items() if op.has_trait(FunctionLike)}
        self._codecs = Codecs(lowering.types, self._keeps_memrefs())
        written = written_arguments(functions.values())
        self._signatures = {name: self._signature(op, written) for name, op in functions.items()}
        self._bind_declarations(functions)
        lowering.finish(full=True)

    def _avoid_library_names(self) -> None:
        """LLVM knows what C's `sqrt` does, and lowered code calls C's `free`. These are others."""
        symbols, uses = _symbols(self._module), None
        for name, op in symbols.items():
            is_own = not op.name.startswith("llvm.") or name in self._externals
            is_plain = name.isascii() and name.isidentifier()
            if is_own and is_plain and _is_in_library(name):
                new = f"{name}.own"
                while new in symbols:
                    new += "."
                uses = uses or SymbolUses(self._module)
                uses.rename(op, new)
                self._public_names[new] = name

    def _keeps_memrefs(self) -> bool:
        """Whether one call may leave a memref, through a global, for a later one to find."""
        variables: Any = self._module.walk("memref.global")
        elements = {op.properties["type"].value.element_type for op in variables}
        return any(not isinstance(each, _NUMBERS) for each in elements) and any(
            isinstance(op.operands[0].type, _MEMREFS) for op in self._module.walk("memref.store")
        )

    def _signature(self, op: Operation, written: set[Value]) -> _Signature | str:
        """The codecs of the arguments and the results, or why there are none."""
        blocks = op.regions[0].blocks
        try:
            signature: FunctionType = signature_of(op)
            writes = [each in written for each in blocks[0].arguments] if blocks else None
            inputs = [
                self._codecs.of(type, is_written=writes is None or writes[at])
                for at, type in enumerate(signature.inputs)
            ]
            results = [self._codecs.of(type, is_external=not blocks) for type in signature.results]
        except (TypeError, CannotConvert) as error:
            return str(error)
        return tuple(inputs), tuple(results)

    def _bind_declarations(self, functions: Mapping[str, Operation]) -> None:
        uses = None
        for name, op in _symbols(self._module).items():
            if not _is_declaration(op) or name.startswith("llvm."):
                continue
            public = self._public_names.get(name, name)
            external = self._externals.get(public, self._externals.get(C_PREFIX + public))
            if isinstance(external, int | _CFunction):
                address = (
                    external
                    if isinstance(external, int)
                    else ctypes.cast(external, ctypes.c_void_p).value
                )
                if not address:
                    raise TypeError(f"the external {public!r} is a null pointer")
                self._imports[C_PREFIX * (C_INTERFACE in op.attributes) + name] = address
            elif external is not None and name in functions:
                op.attributes.pop(C_INTERFACE, None)
                self._add_callback(name, op, external)
            elif not (op.name.startswith("llvm.") and (_is_in_library(name) or _is_weak(op))):
                uses = uses or SymbolUses(self._module)
                if uses.users(op):
                    message = f"@{public} has no body, and is not among the externals"
                    raise InterpreterError(*failure(op, f"cannot be compiled: {message}").args)
                self._signatures[name] = "it has no body, and is not among the externals"
                op.erase()

    def _add_callback(self, name: str, op: Operation, external: Callable[..., Any]) -> None:
        signature, public = self._signatures[name], self._public_names.get(name, name)
        if isinstance(signature, str):
            raise InterpreterError(*failure(op, f"cannot call Python: {signature}").args)
        blame = partial(_blame, f"results from @{public}")
        self._callbacks[name] = Callback(external, signature[0], signature[1], blame)

    def link(self, level: int) -> dict[str, Function | str]:
        symbols, callbacks = _symbols(self._module), self._callbacks
        for op in symbols.values():
            if "thread_local_" in op.properties:  # LLVM's loader would leave it without a value
                reason = "cannot be compiled: the JIT has no thread-local variables"
                raise IRError(*failure(op, reason).args)
        if ASSERTION_HANDLER in symbols:
            address = self._codecs.of(signature_of(symbols[ASSERTION_HANDLER]).inputs[0])
            callbacks[ASSERTION_HANDLER] = Callback(_fail_assertion, (address,), (), _blame)  # type: ignore[arg-type]
        target = _backend.machine(level, for_this_cpu=True)
        constructors = _take_constructors(self._module)
        text, emitter = _text_for(target, self._module, callbacks)
        known, types = len(emitter.types.definitions), emitter.types
        parts = [
            _bridges.stub(name, symbols[name].properties, types, callback_address(), id(callback))
            for name, callback in callbacks.items()
        ]
        names = [
            name
            for name, signature in self._signatures.items()
            if not isinstance(signature, str) and self._has_address(name, symbols)
        ]
        entries: dict[str, str] = {}
        table: list[str] = []
        for name in names:
            entry = _bridges.entry(symbols[name].properties, types)
            table += entries.setdefault(entry, f"@pyir.entry.{len(entries)}"), identifier("@", name)
        parts += [f"define internal void {name}{entry}" for entry, name in entries.items()]
        members = "".join(f"ptr {each}, " for each in table)
        parts.append(f"@{_TABLE} = constant [{len(table) + 1} x ptr] [{members}ptr null]")
        late_types = [
            f"{name} = type {body}" for name, body in [*types.definitions.items()][known:]
        ]
        code = _backend.object_code(
            _with_rounding("\n".join([text, *late_types, *parts])), target, level
        )
        library = _backend.load(code, self._imports, [_TABLE])
        functions = self._functions(names, library)
        for name in constructors:
            functions[self._public_names.get(name, name)].run(())  # type: ignore[union-attr]
        return functions

    def _has_address(self, name: str, symbols: Mapping[str, Operation]) -> bool:
        op = symbols.get(name)
        if op is None or op.name != "llvm.func":
            return False
        is_bound = name in self._callbacks or name in self._imports
        return is_bound or (
            bool(op.regions[0].blocks)
            and "available_externally" not in str(op.properties.get("linkage"))
        )

    def _functions(self, names: list[str], library: Any) -> dict[str, Function | str]:
        table = (ctypes.c_size_t * (2 * len(names))).from_address(library[_TABLE])
        owner = library, self._callbacks, dict(self._externals), self._codecs.kept
        found: dict[str, Function | str] = {
            self._public_names.get(name, name): each if isinstance(each, str) else "it has no body"
            for name, each in self._signatures.items()
        }
        for name, entry, address in zip(names, table[::2], table[1::2], strict=True):
            public = self._public_names.get(name, name)
            inputs, results = cast(_Signature, self._signatures[name])
            blame = partial(_blame, f"arguments for @{public}")
            found[public] = Function(entry, address, inputs, results, owner, blame)
        return found


def _is_in_library(name: str) -> bool:
    try:
        return bool(c_library()[name])
    except (AttributeError, ValueError):
        return False


def _is_declaration(op: Operation) -> bool:
    if op.name == "memref.global":
        return "initial_value" not in op.properties
    if op.name == "llvm.mlir.global":
        is_defined = "value" in op.properties or op.regions[0].blocks
        return is_external(op.properties) and not is_defined
    return (function := FunctionLike.of(op)) is not None and not function.body(op).blocks


def _is_weak(op: Operation) -> bool:
    return "extern_weak" in str(op.properties.get("linkage"))


def _take_constructors(module: Operation) -> list[str]:
    """The functions to run once the code is loaded, in order."""
    ranked = []
    for op in list(module.regions[0].walk("llvm.mlir.global_ctors")):
        lists: Any = op.properties["priorities"].to_python(), op.properties["ctors"]
        ranked += [(priority, name.root) for priority, name in zip(*lists, strict=True)]
        op.erase()
    return [name for _, name in sorted(ranked, key=lambda entry: entry[0])]
