"""Tables and outputs on paper: each table fits the page, and folded code is left out."""

from typing import Any

from bs4 import BeautifulSoup, Tag
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.texescape import escape

_ROWS_ON_A_PAGE = 42
_CHARACTERS_IN_A_LINE = 105
_CHARACTERS_IN_A_SHORT_TABLE = 400
_SHORT_CELL = 24  # characters; longer text is wrapped


def connect(app: Sphinx) -> None:
    app.add_post_transform(PrintedOutputs)


class PrintedOutputs(SphinxPostTransform):
    """Runs before MyST-NB picks one form of each output, which for a table would be its plain text."""

    default_priority = 3
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        for table in list(self.document.findall(nodes.table)):
            _allow_page_breaks(table)
        for output in list(self.document.findall(nodes.container)):
            if output.get("mime_type") == "text/html" and "grr-table" in output.astext():
                output.parent.replace_self(_printed(output.astext()))
            elif output.get("hide_mode") in ("input", "all", "input+output"):
                output.children = [c for c in output.children if "cell_input" not in c["classes"]]


def _allow_page_breaks(table: nodes.table) -> None:
    """Sphinx keeps a wordy Markdown table on one page, or else stops wrapping its text. This does neither."""
    rows = [[entry.astext() for entry in row.children] for row in table.findall(nodes.row)]
    if len(table.astext()) < _CHARACTERS_IN_A_SHORT_TABLE or len({len(row) for row in rows}) > 1:
        return
    widths = [_room_for(column) for column in zip(*rows, strict=True)]
    spec = "".join(_wrapped(width / sum(widths)) for width in widths)
    table["classes"].append("longtable")
    table.parent.insert(table.parent.index(table), addnodes.tabular_col_spec(spec=spec))


def _room_for(texts: tuple[str, ...]) -> float:
    longest_word = max(map(len, " ".join(texts).split()), default=0)
    return 4 + max(1.4 * min(longest_word, _SHORT_CELL), sum(map(len, texts)) / len(texts))


def _wrapped(share: float) -> str:
    return f"G{{{share:.3f}}}"  # a column type from preamble.tex


def _printed(html: str) -> list[nodes.Node]:
    """The tables in an output, and any sentences between them."""
    parts = BeautifulSoup(html, "html.parser").select("table, p:not(.grr-downloads), li, h3, h4")
    return [
        nodes.raw("", _table(part), format="latex")
        if part.name == "table"
        else nodes.paragraph("", part.text)
        for part in parts
    ]


def _table(table: Tag) -> str:
    rows = [list(row.select("th, td")) for row in table.select("tr")]
    head, *body = (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    columns, is_wrapped = _columns(rows)
    caption = rf"\grrcaption{{{_text(table.caption)}}}" if table.caption else ""
    kind = "grrlongtable" if is_wrapped or len(body) > _ROWS_ON_A_PAGE else "grrtable"
    return "\n".join(
        [rf"\begin{{{kind}}}{{{columns}}}{{{caption}}}{{{head}}}", *body, rf"\end{{{kind}}}", ""]
    )


def _columns(rows: list[list[Tag]]) -> tuple[str, bool]:
    """The column specification, and whether it wraps text. Long text shares the room that is left."""
    widths = [max(len(cell.text) for cell in column) + 3 for column in zip(*rows, strict=True)]
    aligns = ["l" if "grr-text" in cell.get_attribute_list("class") else "r" for cell in rows[0]]
    long = [j for j, width in enumerate(widths) if aligns[j] == "l" and width > _SHORT_CELL]
    if not long or sum(widths) <= _CHARACTERS_IN_A_LINE:
        return "".join(aligns), False
    wanted = sum(widths[j] for j in long)
    room = max(1 - (sum(widths) - wanted) / _CHARACTERS_IN_A_LINE, 0.3)
    for j in long:
        aligns[j] = _wrapped(room * widths[j] / wanted)
    return "".join(aligns), True


def _cell(cell: Tag) -> str:
    is_bold = cell.b or cell.get("scope") == "col"
    return rf"\textbf{{{_text(cell)}}}" if is_bold else f"{{{_text(cell)}}}"


def _text(element: Tag) -> str:
    return escape(" ".join(element.text.split()), "xelatex")
