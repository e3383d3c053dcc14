"""A valid use of each optional part of the ops of func, cf, scf and memref, and edits of them."""

import re

_VALUES = {
    "c": "i1",
    "n": "i32",
    "x": "f32",
    "i": "index",
    "j": "index",
    "t": "tensor<4xf32>",
    "cell": "memref<f32>",
    "row": "memref<8xf32>",
    "ints": "memref<2xi32>",
    "grid": "memref<4x6xf32>",
    "open": "memref<?x6xf32>",
    "spaced": "memref<4x6xf32, strided<[24, 2], offset: 3>>",
    "loose": "memref<?x?xf32, strided<[?, ?], offset: ?>>",
    "mapped": "memref<4x6xf32, affine_map<(d0, d1)[s0] -> (d0 * 8 + d1 + s0)>>",
    "far": "memref<8xf32, 1>",
    "any": "memref<*xf32>",
    "bytes": "memref<64xi8>",
    "fn": "(i32) -> f32",
}
_SYMBOLS = {
    "g": "func.func private @g(i32) -> f32",
    "table": "memref.global @table : memref<2xi32>",
}
_SUM = "{ ^bb0(%l: f32, %r: f32): %s = arith.addf %l, %r : f32 scf.reduce.return %s : f32 }"
_FIRST = "{ ^bb0(%l: i32, %r: i32): scf.reduce.return %l : i32 }"

# One a line. An indented line continues the one before, and `$name` is the type of `%name`.
_IN_FUNCTION = f"""
%0 = func.call @g(%n) : (i32) -> f32
%0 = call @g(%n) {{arg_attrs = [{{a.b}}], no_inline, res_attrs = [{{}}], tag}} : (i32) -> f32
%0 = func.constant {{tag}} @g : (i32) -> f32
%0 = func.call_indirect %fn(%n) {{tag}} : (i32) -> f32
%0:2 = builtin.unrealized_conversion_cast %n, %x : i32, f32 to i8, f16 {{tag}}
%0 = builtin.unrealized_conversion_cast to i8
cf.assert %c, "a \\"quoted\\"\\n word" {{tag}}
cf.br ^a(%n, %x : i32, f32) {{tag}} ^a(%p: i32, %q: f32):
cf.cond_br %c weights([3, 1]), ^a(%n : i32), ^b {{tag}} ^a(%p: i32): cf.br ^b ^b:
cf.switch %n : i32, [default: ^a(%x : f32), -1: ^b, 7: ^a(%x : f32)] {{tag}}
    ^a(%p: f32): cf.br ^b ^b:
cf.switch %c : i1, [default: ^a] ^a:
scf.if %c {{}}
scf.if %c {{ scf.yield }} else {{ "some.op"() : () -> () }} {{tag}}
%0:2 = scf.if %c -> (i32, f32) {{ scf.yield %n, %x : i32, f32 }}
    else {{ scf.yield {{tag}} %n, %x : i32, f32 }}
%0 = scf.if %c -> ($fn) {{ scf.yield %fn : $fn }} else {{ scf.yield %fn : $fn }}
scf.index_switch %i default {{ scf.yield }}
scf.index_switch %i {{tag}} case 2 {{ scf.yield }} default {{}}
%0:2 = scf.index_switch %i -> i32, f32 case -1 {{ scf.yield %n, %x : i32, f32 }}
    case 3 {{ scf.yield %n, %x : i32, f32 }} default {{ scf.yield %n, %x : i32, f32 }}
scf.execute_region {{ scf.yield }} {{tag}}
%0 = scf.execute_region -> i32 no_inline {{ cf.br ^a(%n : i32) ^a(%p: i32): scf.yield %p : i32 }}
%0:2 = scf.execute_region -> (i32, f32) {{ scf.yield %n, %x : i32, f32 }}
%0 = scf.execute_region -> ($fn) {{ scf.yield %fn : $fn }}
scf.for %k = %i to %j step %i {{}}
scf.for unsigned %k = %n to %n step %n : i32 {{ scf.yield }} {{tag}}
%0 = scf.for %k = %n to %n step %n iter_args(%p = %x) -> f32 : i32 {{ scf.yield %p : f32 }}
%0:2 = scf.for %k = %i to %j step %i iter_args(%p = %x, %q = %n) -> (f32, i32)
    {{ scf.yield %p, %q : f32, i32 }}
scf.while : () -> () {{ scf.condition(%c) }} do {{ scf.yield }}
%0 = scf.while (%p = %n, %q = %i) : (i32, index) -> f32 {{ scf.condition(%c) {{tag}} %x : f32 }}
    do {{ ^bb0(%r: f32): scf.yield %n, %i : i32, index }} attributes {{tag}}
scf.parallel (%k) = (%i) to (%j) step (%i) {{}}
%two = arith.constant 2 : index
    scf.parallel (%k, %m) = (%i, %i) to (%j, %j) step (%i, %two) {{ scf.reduce }} {{tag}}
%0 = scf.parallel (%k) = (%i) to (%j) step (%i) init (%x) -> f32 {{ scf.reduce(%x : f32) {_SUM} }}
%0:2 = scf.parallel (%k) = (%i) to (%j) step (%i) init (%x, %n) -> (f32, i32)
    {{ scf.reduce(%x, %n : f32, i32) {_SUM}, {_FIRST} {{tag}} }}
scf.forall (%k, %m) in (4, %i) {{}}
scf.forall (%k, %m) = (1, %i) to (%j, 8) step (2, %i) {{ scf.forall.in_parallel {{}} }} {{tag}}
scf.forall (%k, %m) in (2, 3) {{}} {{mapping = [#gpu.thread<y>, #gpu.thread<x>]}}
%0 = scf.forall (%k) in (%i) shared_outs(%p = %t) -> $t {{ scf.forall.in_parallel {{}} {{tag}} }}
%0 = memref.alloc() : $cell
%0 = memref.alloc(%i) {{alignment = 64, tag}} : $open
%0 = memref.alloc()[%i] : $mapped
%0 = memref.alloca(%i, %j)[%i, %i, %j] {{alignment = 8}} : $loose
%0 = memref.realloc %row {{alignment = 8}} : $row to memref<16xf32>
%0 = memref.realloc %row(%i) {{tag}} : $row to memref<?xf32>
memref.dealloc %any {{tag}} : $any
memref.alloca_scope {{}} {{tag}}
%0:2 = memref.alloca_scope -> (i32, f32) {{ memref.alloca_scope.return {{tag}} %n, %x : i32, f32 }}
%0 = memref.load %cell[] {{nontemporal = false}} : $cell
%0 = memref.load %grid[%i, %j] {{alignment = 4, nontemporal = true, tag}} : $grid
memref.store %x, %row[%i] {{alignment = 4, nontemporal = true}} : $row
memref.copy %grid, %loose {{tag}} : $grid to $loose
memref.copy %any, %far : $any to $far
%0 = memref.atomic_rmw maximumf %x, %row[%i] {{tag}} : (f32, $row) -> f32
%0 = memref.atomic_rmw xori %n, %ints[%i] : (i32, $ints) -> i32
%0 = memref.atomic_rmw assign %x, %cell[] : (f32, $cell) -> f32
%0 = memref.generic_atomic_rmw %row[%i] : $row
    {{ ^bb0(%p: f32): %s = arith.addf %p, %x : f32 memref.atomic_yield %s {{tag}} : f32 }} {{tag}}
%0 = memref.cast %grid {{tag}} : $grid to $open
%0 = memref.cast %spaced : $spaced to $loose
%0 = memref.cast %mapped : $mapped to memref<4x6xf32, strided<[8, 1], offset: 2>>
%0 = memref.cast %any : $any to $row
%0 = memref.memory_space_cast %row {{tag}} : $row to $far
%0 = memref.memory_space_cast %any : $any to memref<*xf32, "shared">
%0 = memref.assume_alignment %row, 16 {{tag}} : $row
%0:2 = memref.distinct_objects %row, %grid {{tag}} : $row, $grid
%0 = memref.get_global @table : $ints {{tag}}
%0 = memref.dim {{tag}} %open, %i : $open
%0 = memref.rank %any {{tag}} : $any
%0 = memref.extract_aligned_pointer_as_index %any : $any -> index {{tag}}
%0:2 = memref.extract_strided_metadata %cell : $cell -> $cell, index {{tag}}
%0:4 = memref.extract_strided_metadata %far : $far -> memref<f32, 1>, index, index, index
%0:6 = memref.extract_strided_metadata %spaced : $spaced -> $cell, index, index, index, index, index
%0 = memref.collapse_shape %open [[0, 1]] {{tag}} : $open into memref<?xf32>
%0 = memref.collapse_shape %loose [[0, 1]] : $loose into memref<?xf32, strided<[?], offset: ?>>
%0 = memref.expand_shape %cell [] output_shape [1, 1] : $cell into memref<1x1xf32>
    %1 = memref.collapse_shape %0 [] : memref<1x1xf32> into $cell
%0 = memref.expand_shape %open [[0, 1], [2]] output_shape [%i, 2, 6] {{tag}}
    : $open into memref<?x2x6xf32>
%0 = memref.expand_shape %spaced [[0], [1, 2]] output_shape [4, 2, 3]
    : $spaced into memref<4x2x3xf32, strided<[24, 6, 2], offset: 3>>
%0 = memref.reshape %row(%ints) {{tag}} : ($row, $ints) -> memref<?x?xf32>
%0 = memref.reshape %any(%ints) : ($any, $ints) -> $any
%0 = memref.transpose %spaced (a, b) -> (b, a) {{tag}}
    : $spaced to memref<6x4xf32, strided<[2, 24], offset: 3>>
%0 = memref.transpose %cell () -> () : $cell to $cell
%0 = memref.view %bytes[%i][%j] {{tag}} : $bytes to $open
%0 = memref.view %bytes[%i][] : $bytes to $cell
%0 = memref.subview %cell[] [] [] : $cell to $cell
%0 = memref.subview %grid[%i, 0] [%j, %j] [%i, %i] {{tag}} : $grid to $loose
%0 = memref.subview %grid[1, 2] [1, 2] [1, 2] : $grid to memref<2xf32, strided<[2], offset: 8>>
%0 = memref.subview %row[7] [4] [-2] : $row to memref<4xf32, strided<[-2], offset: 7>>
%0 = memref.subview %mapped[0, 0] [2, 1] [1, 1] : $mapped to memref<2xf32, strided<[8], offset: ?>>
%0 = memref.subview %grid[0, 0] [2, 6] [1, 1] : $grid to memref<2x6xf32>
%0 = memref.reinterpret_cast %any to offset: [%i], sizes: [%i, %j], strides: [%j, 1] {{tag}}
    : $any to $loose
%0 = memref.reinterpret_cast %row to offset: [3], sizes: [4, 6], strides: [24, 2] : $row to $spaced
%0 = memref.reinterpret_cast %row to offset: [0], sizes: [], strides: [] : $row to $cell
memref.prefetch %grid[%i, %j], write, locality<0>, instr : $grid
memref.prefetch %cell[], read, locality<3>, data : $cell
memref.dma_start %grid[%i, %j], %far[%i], %j, %ints[%i] : $grid, $far, $ints
memref.dma_start %cell[], %far[%i], %j, %ints[%i], %i, %j : $cell, $far, $ints
memref.dma_wait %ints[%i], %j {{tag}} : $ints
"""
_IN_MODULE = """
module @inner attributes {a.b = 1, sym_visibility = "private"} { module {} }
func.func nested @"a name"(i32 {a.b}, f32) -> (f32 {a.c = 2}) attributes {no_inline, tag}
func.func public @f(%p: i32 {a.b} loc("f":1:2)) -> (i32, i32) { return {tag} %p, %p : i32, i32 }
func.func private @f() -> ((i32) -> f32)
memref.global @v : memref<f32>
memref.global "private" @v : memref<2x2xi8, 1> = uninitialized {alignment = 16, tag}
memref.global "nested" constant @v : memref<2xi1> = dense<[true, false]>
memref.global constant @v : memref<2x3xf16> = dense<1.5>
memref.global @v : memref<2x2xi32> = sparse<[[0, 1]], [5]>
memref.global @v : memref<2xindex> = dense_resource<blob>
"""


def in_function(body):
    """A function of `body`, with the arguments and symbols that it mentions."""
    body = re.sub(r"\$(\w+)", lambda found: _VALUES[found[1]], body)
    names = set(re.findall(r"[%@](\w+)", body))
    arguments = ", ".join(f"%{name}: {type}" for name, type in _VALUES.items() if name in names)
    symbols = [f"{text}\n" for name, text in _SYMBOLS.items() if name in names]
    return f"{''.join(symbols)}func.func @f({arguments}) {{\n{body}\nfunc.return\n}}"


def _entries(listing):
    return re.split(r"\n(?! )", listing.strip())


SAMPLES = [*map(in_function, _entries(_IN_FUNCTION)), *_entries(_IN_MODULE)]

_TYPE = r"memref<(?:[^<>]|<(?:->|[^<>])*>)*>|tensor<[^<>]*>|\b(?:[if]\d+|index)\b"
_OTHER_TYPES = [*dict.fromkeys(_VALUES.values()), "si32", "vector<2xf32>", "memref<?xf32>"]
_NUMBER = r"(?<![\w%#^.])-?\d+|(?<=x)\d+|\?"
_OTHER_NUMBERS = ["0", "1", "2", "3", "6", "-1", "?"]


def edits(text):
    """Each text that differs in one type, number or value, or that lacks a line or a list item."""
    for type in dict.fromkeys(re.findall(_TYPE, text)):
        yield from (text.replace(type, other) for other in _OTHER_TYPES)
        for number in re.finditer(_NUMBER, type):
            for other in _OTHER_NUMBERS:
                yield text.replace(type, type[: number.start()] + other + type[number.end() :])
    for pattern, others in [
        (_TYPE, ["i32", "index", "f32"]),
        (_NUMBER, _OTHER_NUMBERS),
        (r"%\w+", ["%arg0", "%arg1"]),
        (r", [^,()\[\]{}<>\n]+|(?m:^.*\n)", [""]),
    ]:
        for found in re.finditer(pattern, text):
            yield from (text[: found.start()] + other + text[found.end() :] for other in others)
