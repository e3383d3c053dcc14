import re
import shutil
import sys
from xml.etree import ElementTree

import pytest
from support import ROOT, unavailable

import pyir
from pyir.opt import main
from pyir.pictures import cfg_graph, dominator_graph

DEMO = ROOT / "examples" / "demo.mlir"
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture
def demo():
    return pyir.parse_file(DEMO, keep_names=True)


@pytest.fixture
def render():
    """Lays a graph out with Graphviz, and returns its pieces of text."""
    if not shutil.which("dot"):
        unavailable("needs Graphviz's dot")
    return lambda graph: list(ElementTree.fromstring(graph.pipe("svg")).iter(f"{SVG}text"))


def arrows(graph):
    return sorted((int(a), int(b)) for a, b in re.findall(r"r0b(\d+) -> r0b(\d+)", graph.source))


def test_the_cfg_has_an_arrow_for_each_edge(demo):
    expected = [(0, 1), (1, 2), (1, 5), (2, 3), (2, 4), (3, 1), (4, 1), (6, 5)]
    assert arrows(cfg_graph(demo)) == expected


def test_the_dominator_tree_leaves_unreachable_blocks_unattached(demo):
    body = demo.lookup_symbol("sum_of_distances").regions[0]
    assert arrows(dominator_graph(body)) == [(0, 1), (1, 2), (1, 5), (2, 3), (2, 4)]


def test_blocks_show_ops_and_edges_show_operands(demo, render):
    texts = [text.text.strip() for text in render(cfg_graph(demo))]
    assert "%more = arith.cmpi slt, %i, %n : i64" in texts
    assert "%next, %s1, %doubled, %p" in texts


def test_what_simplification_would_remove_is_struck_out(demo, render):
    before = str(demo)
    texts = render(cfg_graph(demo, mark_removable=True))
    struck = {text.text for text in texts if text.get("text-decoration") == "line-through"}
    assert {"^after_return", "^else", "%unused: i64", "%p: i64", "%doubled"} <= struck
    assert "%doubled = arith.addi %unused, %unused : i64" in struck
    assert not {"^head", "^then", "%i: i64", "%next", "return %sum : i64"} & struck
    assert str(demo) == before


def test_a_nested_region_is_marked_without_touching_outer_values():
    module = pyir.parse("""
    func.func @f(%x: i64) {
      "ext.wrap"() ({
        cf.br ^next(%x : i64)
      ^next(%unused: i64):
        "ext.end"() : () -> ()
      }) : () -> ()
      return
    }""")
    (wrap,) = module.walk("ext.wrap")
    assert "<s>" in cfg_graph(wrap, mark_removable=True).source
    assert len(wrap.parent_block.arguments[0].uses) == 1


def test_text_from_the_ir_stays_text(render):
    op = r'"ext.op"() {a = "</td>&amp;\\N\\G\22\E2\82\AC", b = #ext.x<"π">} : () -> ()'
    module = pyir.parse(f'func.func @"<b>\\\\G&"() {{ {op} }}')
    texts = [text.text.strip() for text in render(cfg_graph(module))]
    assert texts == ["func.func @<b>\\G&", "^bb0", op]


def test_each_function_of_a_module_is_drawn(capfd, tmp_path):
    path = tmp_path / "two.mlir"
    path.write_text("func.func @a() { return } func.func private @b() func.func @c() { return }")
    for flag, expected in [("--dot-cfg", ["a", "c"]), ("--dot-dominators=c", ["c"])]:
        assert main([str(path), flag]) == 0
        assert re.findall(r"func.func @(\w)", capfd.readouterr().out) == expected
    assert main([str(path), "--dot-cfg=d"]) == 1
    assert "there is no function @d" in capfd.readouterr().err


def test_a_missing_package_is_explained(capfd, monkeypatch):
    monkeypatch.setitem(sys.modules, "graphviz", None)
    assert main([str(DEMO), "--dot-cfg"]) == 1
    assert "pip install graphviz" in capfd.readouterr().err
