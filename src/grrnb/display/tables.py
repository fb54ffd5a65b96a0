"""One table, written as HTML, LaTeX, Markdown, CSV or text. Whatever is in a cell stays text."""

from __future__ import annotations

import base64
import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import TYPE_CHECKING, Any

from grrnb.display.prose import number

if TYPE_CHECKING:
    import pandas as pd

MARK = "†"
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\n": " "}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}", "–": "--"}
    | {"−": "$-$", "∞": r"$\infty$", MARK: r"$^\dagger$", "²": "$^2$", "±": r"$\pm$", "≤": r"$\le$"}
    | {"β": r"$\beta$", "η": r"$\eta$", "θ": r"$\theta$", "λ": r"$\lambda$", "ν": r"$\nu$"}
    | {"ρ": r"$\rho$", "σ": r"$\sigma$", "τ": r"$\tau$"}
)


@dataclass(frozen=True, repr=False)
class Table:
    """Headings and rows. ``shown`` is ``rows`` as text; the first ``labels`` columns name the rows."""

    headings: Sequence[str]
    rows: Sequence[Sequence[Any]]
    shown: Sequence[Sequence[str]]
    labels: int = 0
    caption: str = ""
    marked: frozenset[tuple[int, int]] = frozenset()
    download: str = ""

    def _is_text(self, column: int) -> bool:
        return all(isinstance(row[column], str) and not _is_number(row[column]) for row in self.rows)

    def _lines(self) -> list[list[str]]:
        body = [
            [text + MARK * ((i, j) in self.marked) for j, text in enumerate(row)]
            for i, row in enumerate(self.shown)
        ]
        return [list(self.headings), *body]

    def to_text(self) -> str:
        columns = []
        for j, cells in enumerate(zip(*self._lines(), strict=True)):
            width, pad = max(map(len, cells)), str.ljust if self._is_text(j) else str.rjust
            columns.append([pad(cell, width) for cell in cells])
        lines = ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]
        return "\n".join([self.caption] * bool(self.caption) + lines)

    def to_markdown(self) -> str:
        head, *body = ([re.sub(r"[\\`*_<>\[\]|$&]", r"\\\g<0>", c) for c in line] for line in self._lines())
        rule = ["---" if self._is_text(j) else "--:" for j in range(len(head))]
        lines = [f"| {' | '.join(line)} |".replace("\n", " ") for line in (head, rule, *body)]
        return "\n".join([self.caption, ""] * bool(self.caption) + lines)

    def to_csv(self) -> str:
        """Every digit, not only those shown."""
        buffer = io.StringIO()
        lines = ([_not_a_formula(cell) for cell in line] for line in (self.headings, *self.rows))
        csv.writer(buffer, lineterminator="\n").writerows(lines)
        return buffer.getvalue()

    def to_latex(self) -> str:
        head, *body = (" & ".join(c.translate(_LATEX) for c in line) + r" \\" for line in self._lines())
        columns = "".join("l" if self._is_text(j) else "r" for j in range(len(self.headings)))
        tabular = [rf"\begin{{tabular}}{{{columns}}}", r"\hline", head, r"\hline", *body, r"\hline"]
        caption = [rf"\caption{{{self.caption.translate(_LATEX)}}}"] * bool(self.caption)
        return "\n".join(
            [r"\begin{table}[ht]", r"\centering", *caption, *tabular, r"\end{tabular}", r"\end{table}"]
        )

    def to_html(self) -> str:
        aligns = [' class="grr-text"' * self._is_text(j) for j in range(len(self.headings))]

        def cell(i: int, j: int, text: str) -> str:
            if j < self.labels:
                return f'<th scope="row"{aligns[j]}>{escape(text)}</th>'
            if (i, j) in self.marked:
                return f'<td class="grr-marked"><b>{escape(text)}</b></td>'
            return f"<td{aligns[j]}>{escape(text)}</td>"

        headings, *body = self._lines()
        head = "".join(f'<th scope="col"{aligns[j]}>{escape(text)}</th>' for j, text in enumerate(headings))
        rows = "".join(
            f"<tr>{''.join(cell(i, j, c) for j, c in enumerate(r))}</tr>\n" for i, r in enumerate(body)
        )
        caption = f"<caption>{escape(self.caption)}</caption>" * bool(self.caption)
        return (
            '<div class="grr-table tex2jax_ignore mathjax_ignore" tabindex="0">'
            f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>\n{rows}</tbody></table></div>"
            + self._download_links()
            * bool(self.download)
        )

    def _download_links(self) -> str:
        files = [
            ("CSV", "csv", self.to_csv().encode("utf-8-sig")),
            ("LaTeX", "tex", self.to_latex().encode()),
        ]
        links = (
            f'<a class="grr-download" download="{escape(self.download)}.{suffix}" '
            f'href="data:application/octet-stream;base64,{base64.b64encode(content).decode()}">{name}</a>'
            for name, suffix, content in files
        )
        return f'<p class="grr-downloads">Download this table: {" ".join(links)}</p>'

    def __repr__(self) -> str:
        return self.to_text()

    def _repr_html_(self) -> str:
        return self.to_html()


def table(
    frame: pd.DataFrame,
    caption: str = "",
    formats: str | Mapping[Any, str] = "",
    marked: pd.DataFrame | None = None,
    download: str = "",
) -> Table:
    """Show a data frame in the book's style.

    ``formats`` is one format specification for all columns or one for each. Cells that are true in
    ``marked`` are set in bold with a dagger. ``download`` names the CSV and LaTeX files to offer.
    The index is shown unless it is an unnamed count from 0.

    Examples
    --------
    >>> import pandas as pd
    >>> table(pd.DataFrame({"rule": ["ols", "hk"], "η": [100, 98.782]}), formats=".1f")
    rule      η
    ols   100.0
    hk     98.8
    """
    is_count = frame.index.names == [None] and frame.index.tolist() == list(range(len(frame)))
    names = [] if is_count else list(frame.index.names)
    specs = [""] * len(names) + [formats if isinstance(formats, str) else formats.get(c, "") for c in frame]
    levels = [frame.index.get_level_values(level) for level in range(len(names))]
    rows = list(zip(*(c.tolist() for c in [*levels, *(column for _, column in frame.items())]), strict=True))
    flagged = [] if marked is None else zip(*marked.to_numpy(bool).nonzero(), strict=True)
    return Table(
        headings=[str(name or "") for name in names] + [number(column) for column in frame],
        rows=rows,
        shown=[[number(cell, spec) for cell, spec in zip(row, specs, strict=True)] for row in rows],
        labels=len(names),
        caption=caption,
        marked=frozenset((int(i), int(j) + len(names)) for i, j in flagged),
        download=download,
    )


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[-−]?(\d[\d,]*\.?\d*(e[-−+]?\d+)?|∞)%?", text) is not None


def _not_a_formula(cell: Any) -> Any:
    """Spreadsheets run text that starts with one of these signs, unless an apostrophe comes first."""
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@")) and not _is_number(cell)
    return "'" + cell if is_formula else cell
