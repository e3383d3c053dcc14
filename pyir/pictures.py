"""Pictures of control flow, as `graphviz` graphs: a notebook shows one inline, `.source` is DOT.

Drawing needs the optional `graphviz` package.
"""

from __future__ import annotations

import html
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pyir._storage._handles import Block, Edge, Operation, Region, Value
from pyir.analysis import DominanceInfo
from pyir.analysis._diagnostics import symbol_name
from pyir.ir.traits import SymbolTable
from pyir.passes import SimplifyRegions
from pyir.text._op_syntax._op_printer import line_texts

__all__ = ["cfg_graph", "dominator_graph"]

_MAX_LINE = 90
_FONT = {"fontname": "Courier", "fontsize": "10"}
_INK, _HEADER = "#444444", "#dde6f3"
_REMOVED_INK, _REMOVED_HEADER = "#c62828", "#fbe0e0"

_Part = Operation | Block | Value


def _escaped(text: str) -> str:
    """Text of the IR, clipped, as it must be written in an HTML-like label to come out as it is."""
    if len(text) > _MAX_LINE:
        text = text[: _MAX_LINE - 3] + "..."
    text = "".join(character if character.isprintable() else " " for character in text)
    return html.escape(text).replace("\\", "\\\\")  # Graphviz expands \N and \G even here


def _removable_parts(owner: Operation) -> set[_Part]:
    """What SimplifyRegions would erase inside an op. It runs on a copy."""
    copies: dict[Any, Any] = {}
    copy = owner.clone(copies)
    copies.update(zip(owner.walk(), copy.walk(), strict=True))
    SimplifyRegions().run(copy)
    removable = {part for part, twin in copies.items() if twin.is_erased}
    copy.erase()
    return removable


class _Drawing:
    """Draws the blocks of one region."""

    def __init__(self, graph: Any, region: Region, prefix: str, mark_removable: bool) -> None:
        self.graph = graph
        self.region = region
        self.texts = line_texts(region)
        self.removable = _removable_parts(region.parent_op) if mark_removable else set()
        self.ids = {block: f"{prefix}b{index}" for index, block in enumerate(region.blocks)}

    def marked(self, text: str, is_removable: bool) -> str:
        text = _escaped(text)
        return f'<font color="{_REMOVED_INK}"><s>{text}</s></font>' if is_removable else text

    def heading(self, block: Block) -> str:
        arguments = ", ".join(
            self.marked(f"{self.texts[argument]}: {argument.type}", argument in self.removable)
            for argument in block.arguments
        )
        name = self.marked(self.texts[block], block in self.removable)
        return f"{name}({arguments})" if arguments else name

    def draw_blocks(self) -> None:
        for block, node in self.ids.items():
            goes = block in self.removable
            ink, fill = (_REMOVED_INK, _REMOVED_HEADER) if goes else (_INK, _HEADER)
            rows = [f'<tr><td align="left" bgcolor="{fill}">{self.heading(block)}</td></tr>']
            lines = (self.marked(self.texts[op], op in self.removable) for op in block.operations)
            rows += (f'<tr><td align="left">{line}</td></tr>' for line in lines)
            table = f'<table border="1" cellborder="0" cellspacing="0" color="{ink}">'
            self.graph.node(node, f"<{table}{''.join(rows)}</table>>")

    def edge_label(self, edge: Edge, is_alone: bool) -> str:
        """The successor's index if there are several, and the values that the edge passes."""
        target = edge.target
        operands: Sequence[Value] = edge.operands if edge.is_editable else ()
        arguments = target.arguments[edge.produced_count :] if operands else ()
        passed = ", ".join(
            self.marked(
                self.texts.get(operand, "(outer value)"),
                argument in self.removable and target not in self.removable,
            )
            for operand, argument in zip(operands, arguments, strict=False)
        )
        words = [] if is_alone else [f"[{edge.index}]"]
        words += [passed] if passed else []
        return f"< {' '.join(words)} >" if words else ""

    def draw_edges(self) -> None:
        for block, node in self.ids.items():
            edges = block.operations[-1].edges if block.operations else ()
            style = {"color": _REMOVED_INK, "style": "dashed"} if block in self.removable else {}
            for edge in edges:
                label = self.edge_label(edge, len(edges) == 1)
                self.graph.edge(node, self.ids[edge.target], label or None, **style)

    def draw_dominators(self) -> None:
        dominance = DominanceInfo()
        for block, node in self.ids.items():
            if dominance.is_reachable(block) and (parent := dominance.parent(block)) is not None:
                self.graph.edge(self.ids[parent], node)


def _bodies(op: Operation) -> Iterable[Region]:
    """An op's regions with blocks; for a module, those of the ops in it."""
    pending = [op]
    while pending:
        op = pending.pop()
        regions = [region for region in op.regions if region.blocks]
        holders = []
        if op.has_trait(SymbolTable):
            holders = [
                inner for r in regions for inner in r.entry_block.operations if inner.regions
            ]
        if holders:
            pending += reversed(holders)
        else:
            yield from regions


def _draw(subject: object, connect: Callable[[_Drawing], None], mark_removable: bool) -> Any:
    if not isinstance(subject, Region | Operation):
        raise TypeError(f"expected a region or an op, not {type(subject).__name__}")
    try:
        import graphviz  # type: ignore[import-untyped, import-not-found, unused-ignore]
    except ImportError as error:
        message = "pictures need the graphviz package: pip install graphviz"
        raise ImportError(message, name="graphviz") from error

    graph = graphviz.Digraph(
        graph_attr={**_FONT, "labeljust": "l"},
        node_attr={**_FONT, "shape": "plain"},
        edge_attr={**_FONT, "color": _INK},
    )
    for index, region in enumerate([subject] if isinstance(subject, Region) else _bodies(subject)):
        owner = region.parent_op
        title = owner.name + (f" @{name}" if (name := symbol_name(owner)) else "")
        title += f", region {region.index}" if len(owner.regions) > 1 else ""
        with graph.subgraph(name=f"cluster{index}") as cluster:
            cluster.attr(label=f"< {_escaped(title)}>", color="#bbbbbb")
            drawing = _Drawing(cluster, region, f"r{index}", mark_removable)
            drawing.draw_blocks()
            connect(drawing)
    return graph


def cfg_graph(subject: Region | Operation, *, mark_removable: bool = False) -> Any:
    """A `graphviz.Digraph` of a region, of an op's regions, or of each function of a module.

    Blocks show their ops, and edges the values that they pass. With `mark_removable`, what
    `SimplifyRegions` would remove is struck out in red. The IR is left as it is.
    """
    return _draw(subject, _Drawing.draw_edges, mark_removable)


def dominator_graph(subject: Region | Operation, *, mark_removable: bool = False) -> Any:
    """Like `cfg_graph`, but each arrow comes from a block's immediate dominator."""
    return _draw(subject, _Drawing.draw_dominators, mark_removable)
