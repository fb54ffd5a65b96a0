"""What a cross-reference or a citation reads as outside the book."""

import re
from collections import Counter
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from grrnb.book.directives import nested
from grrnb.book.sources import Book, Page

EQUATION = re.compile(r"\$\$((?:(?!\$\$).)+)\$\$(?: *\(([\w:.-]+)\)(?= *$))?", re.DOTALL | re.MULTILINE)
TARGET = re.compile(r"^\(([\w:.-]+)\)= *(?:\n+|$)(?=(?:#+ (.*))?)", re.MULTILINE)


class Label(NamedTuple):
    kind: str  # "Equation", "Theorem", ...; empty for a heading
    text: str  # the number within its chapter, or the heading


class Labels:
    """The labels and references of a book, as seen from one of its pages."""

    def __init__(self, book: Book, page: Page) -> None:
        self._book, self._page = book, page
        self._labels_of = cache(_labels)
        self.cited: dict[str, str] = {}

    def own(self, name: str | None) -> Label | None:
        return self._labels_of(self._page).get(name or "")

    def describe(self, name: str, numbered_as: str | None = None) -> str:
        """Such as "Theorem 1", "(2) of “The risk”" or a heading."""
        for page in (self._page, *self._book.pages):
            if name in page.text and (label := self._labels_of(page).get(name)):
                if not label.kind:
                    return f"“{label.text}”"
                pattern = numbered_as or ("(%s)" if label.kind == "Equation" else f"{label.kind} %s")
                text = pattern.replace("%s", label.text).replace("{number}", label.text)
                return text if page == self._page else f"{text} of “{title(page)}”"
        return self.page_title(name)

    def page_title(self, name: str) -> str:
        stem = Path(name.partition("#")[0]).stem
        return next((f"“{title(page)}”" for page in self._book.pages if page.name == stem), name)

    def cite(self, keys: str, in_text: bool) -> str:
        """Authors and years. Each entry is kept in `cited`, for the list at the end."""
        parts = []
        for key in re.sub(r"\{.*?\}", "", keys).replace(" ", "").split(","):
            if (entry := self._entries.get(key)) is None:
                parts.append(key)
                continue
            people = entry.persons.get("author") or entry.persons.get("editor") or []
            *others, last = [_unicode(" ".join(one.prelast_names + one.last_names)) for one in people] or [
                key
            ]
            names, year = (
                f"{', '.join(others)} and {last}" if others else last,
                entry.fields.get("year", "n.d."),
            )
            details = [
                entry.fields.get(field) for field in ("title", "journal", "publisher", "volume", "pages")
            ]
            self.cited[key] = f"{names} ({year}). {_unicode(', '.join(filter(None, details)))}."
            parts.append(f"{names} ({year})" if in_text else f"{names}, {year}")
        return "; ".join(parts) if in_text else f"({'; '.join(parts)})"

    @cached_property
    def _entries(self) -> dict[str, Any]:
        from pybtex.database.input.bibtex import Parser
        from pybtex.exceptions import PybtexError

        files = [str(self._book.root / name) for name in self._book.config.get("bibtex_bibfiles") or []]
        try:
            return dict(Parser(encoding="utf-8").parse_files(files).entries)
        except PybtexError as error:
            raise ValueError(f"the bibliography cannot be read: {error}") from None


def title(page: Page) -> str:
    prose = "\n".join(cell.source for cell in page.notebook.cells if cell.cell_type == "markdown")
    heading = re.search(r"^# (.+)", prose, re.MULTILINE)
    return heading[1] if heading else page.name


def kind_of(directive_name: str) -> str:
    return directive_name.removeprefix("prf:").removesuffix("-start").capitalize()


def figure_of(cell: Any) -> dict[str, str]:
    """The name, caption and alt text of a code cell's figure."""
    options = cell.metadata.get("mystnb", {})
    return {**options.get("image", {}), **options.get("figure", {})}


def _labels(page: Page) -> dict[str, Label]:
    labels: dict[str, Label] = {}
    counts: Counter[str] = Counter()

    def add(name: str | None, kind: str) -> None:
        if name:
            counts[kind] += 1
            labels[name] = Label(kind, str(counts[kind]))

    for cell in page.notebook.cells:
        add(figure_of(cell).get("name"), "Figure")
        if cell.cell_type == "markdown":
            labels |= {name: Label("", text or title(page)) for name, text in TARGET.findall(cell.source)}
            for _, name in EQUATION.findall(cell.source):
                add(name, "Equation")
            for directive, _ in nested(cell.source):
                kind = {"math": "Equation", "list-table": "Table"}.get(
                    directive.name, kind_of(directive.name)
                )
                add(directive.options.get("label") or directive.options.get("name"), kind)
    return labels


def _unicode(latex: str) -> str:
    from pybtex.richtext import Text

    return str(Text.from_latex(latex))
