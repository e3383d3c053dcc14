"""Aliases, distinct ids and resources: what they mean, and that no chain of them blows up."""

import gc
import pickle

import pytest

from pyir import ParseError, ir
from pyir._storage._interned import interned_count
from pyir.text import parse, parse_attribute, parse_type
from pyir.text._attribute_syntax._attribute_printer import text_of

LONG = '"' + "x" * 300 + '"'


@pytest.mark.parametrize("target", ["1 : i8", LONG, 'loc("a")', "affine_map<() -> ()>"])
def test_opaque_text_compares_by_what_its_aliases_stand_for(target):
    value = parse_attribute(f"#first = {target} #a.b<#first>")
    assert parse_attribute(f"#second = {target} #a.b<#second>") is value
    assert parse_attribute("#first = 2 #a.b<#first>") is not value
    assert pickle.loads(pickle.dumps(value)) is value


def test_a_short_alias_equals_its_text():
    assert parse_type("!t = i32 !a.b<!t>") is parse_type("!a.b<i32>")


def test_opaque_text_is_written_back_with_its_aliases():
    text = '!t = i32\n#mine = [1]\n#a.b<!t, #mine, "#mine", #undefined>'
    assert text_of(parse_attribute(text), True) == text
    assert str(parse_attribute(text)) == '#a.b<i32, [1], "#mine", #undefined>'


def test_one_alias_name_from_two_files_is_kept_apart():
    both = ir.ArrayAttr([parse_attribute(f"#map = {number} #a.b<#map>") for number in (1, 2)])
    both = ir.ArrayAttr([both, ir.AffineMapAttr.identity(1)])
    assert parse_attribute(text_of(both, True)) is both


def test_distinct_ids_belong_to_their_file():
    text = "[#a.b<id = distinct[5]<>>, #a.b<id = distinct[5]<>>, distinct[5]<>]"
    first, second = parse_attribute(text), parse_attribute(text)
    assert first[0] is first[1]
    assert first[0] is not second[0]
    mixed = ir.ArrayAttr([first[0], second[0], first[2]])
    assert str(mixed) == "[#a.b<id = distinct[0]<>>, #a.b<id = distinct[1]<>>, distinct[0]<>]"


def test_resources_travel_with_their_attributes():
    def blob(digits):
        return parse_attribute(
            '[dense_resource<a> : tensor<1xi8>, "{-#"] // {-#\n'
            f'{{-# dialect_resources: {{builtin: {{a: "0x01000000{digits}"}}}} #-}}'
        )[0]

    assert blob("07") is blob("07")
    assert str(blob("07")) == "dense_resource<a> : tensor<1xi8>"
    copies = pickle.loads(pickle.dumps(ir.ArrayAttr([blob("07"), blob("08")])))
    assert [copy.data for copy in copies] == [b"\7", b"\10"]


CHAINS = {
    "array": ("#", "1", "[{0}]"),
    "doubling array": ("#", "1", "[{0}, {0}]"),
    "dictionary": ("#", "1", "{{a = {0}, b = {0}}}"),
    "tuple": ("!", "i1", "tuple<{0}, {0}>"),
    "function": ("!", "i1", "({0}) -> {0}"),
    "opaque type": ("!", "i1", "!a.b<{0}, {0}>"),
    "opaque attribute": ("#", "1", "#a.b<{0}>"),
    "call site": ("#", "loc(unknown)", "loc(callsite({0} at {0}))"),
    "name": ("#", "loc(unknown)", 'loc("n"({0}))'),
    "fused": ("#", "loc(unknown)", 'loc(fused[{0}, "f":{1}:1])'),
}


@pytest.mark.parametrize("name", CHAINS)
def test_a_long_chain_prints_in_linear_space_and_is_freed(name):
    sigil, first, link = CHAINS[name]
    gc.collect()
    before, length = interned_count(), 5000
    lines = [f"{sigil}a0 = {first}"]
    lines += [f"{sigil}a{n + 1} = " + link.format(f"{sigil}a{n}", n) for n in range(length)]
    source = "\n".join([*lines, f"{sigil}a{length}"])
    value = parse_attribute(source)
    assert len(str(value)) < 3 * len(source)
    assert str(parse_attribute(str(value))).count("<") == str(value).count("<")
    assert pickle.loads(pickle.dumps(value)) is value
    del value
    assert interned_count() <= before


@pytest.mark.parametrize("wrap", [lambda inner: [inner], lambda inner: {"a": inner}])
def test_any_depth_can_be_built_printed_and_converted(wrap):
    value = ir.UnitAttr()
    for _ in range(50_000):
        value = ir.to_attribute(wrap(value))
    assert parse_attribute(str(value)) is value
    plain, depth = value.to_python(), 0
    while not isinstance(plain, ir.UnitAttr):
        plain, depth = plain.pop(0 if isinstance(plain, list) else "a"), depth + 1
    assert depth == 50_000


@pytest.mark.parametrize("name", ["#loc", "#loc2", "#loc02", "#loc999999999", "#here"])
@pytest.mark.parametrize("is_defined_first", [True, False])
@pytest.mark.parametrize(
    "location",
    [
        *(f'"f":{place}' for place in ["1:2", "0:0", "7", "0x10:2", "1:65536", "1:2 to :5"]),
        *(f"fused<#scope>[{part}]" for part in ["#loc1", "#start", "#fused", "#loc1, #start"]),
        "fused<#loc1>[#loc1]",
        "#loc1",
    ],
)
def test_a_location_alias_means_what_its_text_does(name, is_defined_first, location):
    known = '#scope = "s" #loc1 = loc("g":3:4) #start = loc("g":0:0)'
    known += " #fused = loc(fused<#scope>[#loc1])\n"
    written_out = location.replace("#fused", "fused<#scope>[#loc1]").replace("#scope", '"s"')
    written_out = written_out.replace("<#loc1>", "<loc(#loc1)>").replace("#loc1", '"g":3:4')
    expected = parse_attribute("loc(" + written_out.replace("#start", '"g":0:0') + ")")
    parts = [f'"t.a"() ({{^a(%x: i1 loc({name})):}}) : () -> () loc({name})']
    parts.insert(0 if is_defined_first else 1, f"{name} = loc({location})")
    module = parse(known + "\n".join([*parts, f'"t.b"() {{a = {name}}} : () -> ()']))
    first, second = module.body.operations
    assert first.location is first.regions[0].blocks[0].arguments[0].location is expected
    assert second.attributes["a"] is expected
    with pytest.raises(ParseError, match="redefinition"):
        parse(known + "\n".join([*parts, f"{name} = loc({location})"]))
