"""Each pattern of a shipped dialect has a case where it fires, and near misses where not.

A case is a text with choices in it, `«fires|must not|must not»`. One choice varies at a time.
"""

import re

import pytest

import pyir
from pyir.ir import Dialect
from pyir.rewrite import canonicalization_patterns, walk_and_apply_patterns

PRELUDE = """
func.func private @g(i32) -> i32
llvm.func @l(i32)
llvm.func fastcc @fast(i32)
llvm.func @wide(i64)
llvm.func extern_weak @maybe()
func.func @f(%c: i1, %d: i1, %x: i32, %y: i32, %i: index, %j: index, %h: (i32) -> i32,
    %m: memref<4xi32>, %n: memref<4xi32>, %v: memref<?xi32>, %q: memref<4x4xi32>,
    %r: memref<2x2x2xi32>, %bytes: memref<16xi8>, %t: memref<?xi8>, %shape: memref<1xindex>,
    %ptr: !llvm.ptr, %big: i64, %s: tensor<2x2xi32>, %flag: tensor<i1>, %pick: tensor<i32>) {
  %true = arith.constant true
  %false = arith.constant false
  %k = arith.constant 1 : i32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %minus = arith.constant -1 : index
  %nil = arith.constant 0 : i32
  %null = llvm.mlir.zero : !llvm.ptr
"""
# Short forms: an op with an effect, a use of a value, a region, and two blocks to end in.
MACROS = {
    r"\bDO\b": '"x.do"() : () -> ()',
    r"\bUSE (%[\w#]+) (\S+)": r'"x.use"(\1) : (\2) -> ()',
    r"\bARM\b": '{ "stablehlo.return"() : () -> () }',
    r"\bENDS\b": '^a: "x.a"() : () -> () return ^b: "x.b"() : () -> () return ^z:',
}
VIEW = "memref<?xi32, strided<[1]>>"
PAIRS = "!llvm.array<2 x array<2 x i32>>"
SQUARE = "(tensor<2x2xi32>) -> tensor<2x2xi32>"
CASES = {
    "take_constant_branch": "cf.cond_br «%true|%c», ^a, ^b ENDS",
    "take_constant_case": "cf.switch «%k|%x» : i32, [default: ^a, 1: ^b] ENDS",
    "take_known_branch": "scf.if «%true|%c» { DO }",
    "take_known_case": "scf.index_switch «%c1|%i» case 1 { DO scf.yield } default { scf.yield }",
    "join_blocks": """cf.cond_br %c, ^p, «^b|^a» ^p: DO cf.br ^a
        ^a: «DO|llvm.blocktag <id = 0>» return ^b:""",
    "skip_forwarding_blocks": """cf.cond_br %c, ^p(%x : i32), ^b
        ^p(%u: i32): «|DO» cf.br ^a ^a: «DO|USE %u i32» return ^b:""",
    "skip_forwarding_blocks_if_false": "cf.cond_br %c, ^a, ^p ^p: «|DO» cf.br «^b|^p» ENDS",
    "skip_forwarding_cases": "cf.switch %x : i32, [default: ^a, 1: ^p] ^p: «|DO» cf.br ^b ENDS",
    "erase_true_assertion": 'cf.assert «%true|%false|%c», "no"',
    "drop_needless_condition": """cf.cond_br %c, ^p(%x : i32), «^p(%x|^p(%y|^q(%x» : i32)
        ^p(%u: i32): return ^q(%e: i32):""",
    "select_branch_operands": """cf.cond_br %d, ^o, «^q|^p»(%k : i32)
        ^o: cf.cond_br %c, ^p(%x : i32), «^p|^q»(%y : i32) ^p(%u: i32): return ^q(%e: i32):""",
    "repeat_decided_branch": "cf.cond_br %c, ^p, «^b|^p» ^p: cf.cond_br «%c|%d», ^a, ^b ENDS",
    "assume_true_condition": """cf.cond_br %c, ^p, ^q
        ^q: cf.br «^z|^p» ^p: «USE %c i1|DO» return ^z:""",
    "assume_false_condition": """cf.cond_br %c, ^q, ^p
        ^q: cf.br «^z|^p» ^p: «USE %c i1|DO» return ^z:""",
    "drop_switch_without_cases": "cf.switch %x : i32, [default: ^a«|, 1: ^b»] ENDS",
    "drop_default_cases": """cf.switch %x : i32, [default: ^p(%x : i32), 1: «^p(%x|^p(%y» : i32)]
        ^p(%u: i32):""",
    "decide_repeated_switches": """cf.switch %x : i32, [default: ^a, 1: ^p, 2: «^a|^p»]
        ^p: USE %x i32 cf.switch «%x|%y» : i32, [default: ^a, 1: ^b] ENDS""",
    "call_known_function": """%g = func.constant @g : (i32) -> i32
        %e = func.call_indirect «%g|%h»(%x) : (i32) -> i32""",
    "inline_single_block": "scf.execute_region «|no_inline» { DO «|cf.br ^p ^p:» scf.yield }",
    "inline_many_blocks": """«scf.execute_region|scf.if %c» {
        scf.execute_region «|no_inline» { cf.br ^p ^p: scf.yield } scf.yield }""",
    "drop_unused_results": """%e = scf.if %c -> i32 { scf.yield %x : i32 }
        else { scf.yield %y : i32 } «|USE %e i32»""",
    "forward_common_results": """%e = scf.index_switch %i -> i32 case 1 { scf.yield %x : i32 }
        default { scf.yield «%x|%y» : i32 } USE %e i32""",
    "select_outer_values": """%e = scf.if %c -> i32 { scf.yield %x : i32 }
        else { %u = arith.divsi %x, %y : i32 scf.yield «%y|%u» : i32 } USE %e i32""",
    "drop_empty_else": "scf.if %c { DO } else { «|DO» }",
    "swap_negated_branches": """%e = arith.xori %c, «%true|%false|%d» : i1
        scf.if %e { DO } «else { DO }|»""",
    "assume_condition": "USE %c i1 scf.if %c { «USE %c i1|USE %d i1» }",
    "use_known_condition": "scf.if «%c|%d» { scf.if %c { DO } }",
    "join_adjacent_ifs": "scf.if %c { DO } «|DO» scf.if «%c|%d» { DO }",
    "join_nested_ifs": "scf.if %c { «|DO» scf.if %d { DO } «|else { DO }|DO» } «|else { DO }»",
    "unroll_short_loop": "scf.for %u = «%c0|%i|%minus» to «%c1|%c2|%j» step «%c1|%j» { DO }",
    "drop_needless_iter_args": """%e = scf.for %u = %i to %j step %c1 iter_args(%z = %x) -> i32 {
        scf.yield «%z|%y» : i32 } USE %e i32""",
    "inline_while_that_never_repeats": """scf.while : () -> () { scf.condition(«%false|%true|%c») }
        do { scf.yield }""",
    "drop_needless_while_arguments": """scf.while (%u = %x) : (i32) -> i32 { USE %u i32
        scf.condition(%c) «%u|%y» : i32 } do { ^p(%z: i32): scf.yield «%z|%k» : i32 }""",
    "drop_needless_while_results": """%e = scf.while : () -> i32 { %u = "x.make"() : () -> i32
        scf.condition(%c) %u : i32 } do { ^p(%z: i32): «|USE %z i32» scf.yield } «|USE %e i32»""",
    "unroll_short_nest": """scf.parallel (%u, %z) = (%c0, %c0) to (%c1, «%c1|%c2|%j»)
        step (%c1, %c1) { DO }""",
    "allocate_constant_sizes": "%e = memref.alloc(«%c2|%i|%minus») : memref<?xi32>",
    "erase_unread_allocation": """%e = memref.alloc() : memref<memref<4xi32>>
        memref.store %m, %e[] : memref<memref<4xi32>>
        «memref.dealloc %e|%u = memref.load %e[]» : memref<memref<4xi32>>""",
    "view_constant_sizes": "%e = memref.view %t[%i][«%c2|%j»] : memref<?xi8> to memref<?xi32>",
    "view_before_cast": """%u = memref.cast %bytes : memref<16xi8> to memref<?xi8>
        %e = memref.view «%u|%t»[%i][] : memref<?xi8> to memref<2xi32>""",
    "inline_alloca_scope": """memref.alloca_scope {
        «%e = arith.addi %x, %y : i32|%e = memref.alloca() : memref<i32>|DO» }""",
    "erase_idle_copy": "memref.copy %m, «%m|%n» : memref<4xi32> to memref<4xi32>",
    "copy_through_casts": f"""%u = memref.cast «%v : memref<?xi32>|%m : memref<4xi32>» to {VIEW}
        memref.copy %u, %v : {VIEW} to memref<?xi32>""",
    "sharpen_subview": f"%e = memref.subview %m[0] [«%c2|%i|%minus»] [1] : memref<4xi32> to {VIEW}",
    "drop_whole_subview": f"""%z = memref.dim %v, %c0 : memref<?xi32>
        %e = memref.subview %v[0] [«%z|%i»] [1] : memref<?xi32> to {VIEW}""",
    "reinterpret_with_constants": f"""%e = memref.reinterpret_cast %v to offset: [0],
        sizes: [«%c2|%i|%minus»], strides: [1] : memref<?xi32> to {VIEW}""",
    "reinterpret_the_origin": f"""%u = memref.cast %m : memref<4xi32> to memref<?xi32>
        %e = memref.reinterpret_cast «%u|%v» to offset: [0], sizes: [%i], strides: [1]
        : memref<?xi32> to {VIEW}""",
    "drop_idle_reinterpretation": """%b, %o, %z, %u = memref.extract_strided_metadata %v
        : memref<?xi32> -> memref<i32>, index, index, index
        %e = memref.reinterpret_cast %v to offset: [0], sizes: [«%z|%u|%i»], strides: [1]
        : memref<?xi32> to memref<?xi32>""",
    "load_reshaped_size": """%u = memref.reshape %m(%shape)
        : (memref<4xi32>, memref<1xindex>) -> memref<?xi32>
        %e = memref.dim «%u|%v», «%c0|%i» : memref<?xi32>""",
    "collapse_before_cast": """%o = "x.make"() : () -> memref<?x?xi32>
        %u = memref.cast «%q : memref<4x4xi32>|%o : memref<?x?xi32>» to memref<?x4xi32>
        %e = memref.collapse_shape %u [[0, 1]] : memref<?x4xi32> into memref<?xi32>""",
    "sharpen_expansion": """%e = memref.expand_shape %v [[0, 1]] output_shape [«%c2|%i|%minus», %j]
        : memref<?xi32> into memref<?x?xi32>""",
    "undo_expansion": """%u = memref.expand_shape %q [[0, 1], [2]] output_shape [2, 2, 4]
        : memref<4x4xi32> into memref<2x2x4xi32> %e = memref.collapse_shape %u
        «[[0, 1], [2]] : memref<2x2x4xi32> into memref<4x4xi32>|
        [[0], [1, 2]] : memref<2x2x4xi32> into memref<2x8xi32>»""",
    "join_collapses": """%u = memref.collapse_shape %r [[0, 1], [2]]
        : memref<2x2x2xi32> into memref<4x2xi32> %o = "x.make"() : () -> memref<4x2xi32>
        %e = memref.collapse_shape «%u|%o» [[0, 1]] : memref<4x2xi32> into memref<8xi32>""",
    "join_expansions": """%u = memref.expand_shape %m [[0, 1]] output_shape [1, 4]
        : memref<4xi32> into memref<1x4xi32> %o = "x.make"() : () -> memref<1x4xi32>
        %e = memref.expand_shape «%u|%o» [[0], [1, 2]] output_shape [1, 2, 2]
        : memref<1x4xi32> into memref<1x2x2xi32>""",
    "join_transpositions": """%u = memref.transpose %q (i, j) -> (j, i)
        : memref<4x4xi32> to memref<4x4xi32, strided<[1, 4]>>
        %o = "x.make"() : () -> memref<4x4xi32, strided<[1, 4]>>
        %e = memref.transpose «%u|%o» (i, j) -> (j, i)
        : memref<4x4xi32, strided<[1, 4]>> to memref<4x4xi32, strided<[4, 1]>>""",
    "drop_unused_carry": "%e:2 = arith.addui_extended %x, %y : i32, i1 USE «%e#0 i32|%e#1 i1»",
    "drop_unused_high_half": "%e:2 = arith.mului_extended %x, %y : i32 USE «%e#0 i32|%e#1 i32»",
    "extend_sign_of_product": """%e:2 = arith.mulsi_extended
        «%x, %k : i32|%x, %y : i32|%c, %true : i1|%i, %c1 : index»""",
    "expectation_to_weights": "%e = «llvm.intr.expect|llvm.add» %x, %k : i32 USE %e i32",
    "constant_is_constant": '%e = "llvm.intr.is.constant"(«%k|%x») : (i32) -> i1',
    "drop_true_assumption": """llvm.intr.assume «%true|%false|%c»
        «|["nonnull"(%ptr : !llvm.ptr)]» : i1""",
    "drop_empty_transfer": """
        "llvm.intr.memcpy"(%ptr, %null, «%nil|%k|%x»)
        <{isVolatile = «false|true»}> : (!llvm.ptr, !llvm.ptr, i32) -> ()""",
    "extract_inserted_member": f"""%o = "x.make"() : () -> {PAIRS}
        %u = llvm.insertvalue %x, %o[0, 0] : {PAIRS}
        %e = llvm.extractvalue «%u|%o»«[0, 0]|[0]» : {PAIRS}""",
    "address_of_number": """%u = llvm.inttoptr «%big : i64|%x : i32» to !llvm.ptr
        %e = llvm.ptrtoint «%u|%ptr» : !llvm.ptr to «i64|i32»""",
    "pointer_of_address": """«%u = llvm.ptrtoint %ptr : !llvm.ptr to i64
        %e = llvm.inttoptr %u : i64 to !llvm.ptr|%u = llvm.ptrtoint %ptr : !llvm.ptr to i32
        %e = llvm.inttoptr %u : i32 to !llvm.ptr|%e = llvm.inttoptr %k : i32 to !llvm.ptr»""",
    "compare_with_null": """%u = llvm.mlir.addressof «@l|@maybe» : !llvm.ptr
        %e = llvm.icmp «"eq"|"slt"» %u, «%null|%ptr|%u» : !llvm.ptr""",
    "call_known_pointer": """%u = llvm.mlir.addressof «@l|@fast|@wide» : !llvm.ptr
        llvm.call «%u|%ptr»(%x) : !llvm.ptr, (i32) -> ()""",
    "switch_on_narrow_flag": """%o = llvm.trunc %x : i32 to i8
        %u = llvm.«zext|sext» %o : i8 to i32
        llvm.switch %u : i32, ^a [«255|256|-1»: ^b] ENDS""",
    "reshape_once": f"""%u = stablehlo.reshape %s : {SQUARE}
        %e = stablehlo.reshape «%u|%s» : {SQUARE}""",
    "transpose_once": f"""%u = stablehlo.transpose %s, dims = [1, 0] : {SQUARE}
        %e = stablehlo.transpose «%u|%s», dims = [1, 0] : {SQUARE}""",
    "stablehlo.take_known_branch": """%u = stablehlo.constant dense<true> : tensor<i1>
        "stablehlo.if"(«%u|%flag») (ARM, ARM) : (tensor<i1>) -> ()""",
    "stablehlo.take_known_case": """%u = stablehlo.constant dense<7> : tensor<i32>
        "stablehlo.case"(«%u|%pick») (ARM, ARM) : (tensor<i32>) -> ()""",
}
CHOICE = re.compile(r"«(.*?)»", re.DOTALL)
GENERIC = {p.name: p for p in canonicalization_patterns() if "dialects" not in p.__module__}
OWN = {}
for dialect in sorted(pyir.dialects._SHIPPED):
    for each in Dialect.find(dialect).patterns:
        OWN[f"{dialect}.{each.name}" if each.name in GENERIC else each.name] = each
PATTERNS = GENERIC | OWN


def variants(case):
    """The text with every first choice, and then with each other one in turn."""
    pieces = CHOICE.split(case)
    choices = [piece.split("|") if at % 2 else [piece] for at, piece in enumerate(pieces)]
    firsts = [each[0] for each in choices]
    yield "".join(firsts)
    for at, options in enumerate(choices):
        for other in options[1:]:
            yield "".join([*firsts[:at], other, *firsts[at + 1 :]])


def fires(name, body):
    for short, long in MACROS.items():
        body = re.sub(short, long, body)
    body = re.sub(r"(?<!\.)\breturn\b", "func.return\n", body)
    module = pyir.parse(f"{PRELUDE}{body}\nreturn }}")
    changed = walk_and_apply_patterns(module, [PATTERNS[name]])
    module.verify()
    return changed


@pytest.mark.parametrize("name", CASES)
def test_a_pattern_fires_only_where_it_should(name):
    match, *misses = variants(CASES[name])
    assert fires(name, match)
    assert misses and [miss for miss in misses if fires(name, miss)] == []


def test_every_pattern_has_a_case():
    assert OWN.keys() - CASES.keys() == set()
