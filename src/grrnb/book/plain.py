"""An executed chapter as a notebook that needs no Sphinx: it reads well, and re-runs under papermill."""

import ast
import base64
import copy
import html
import itertools
from collections.abc import Iterator

import nbformat
from markdown_it import MarkdownIt
from nbformat import NotebookNode

from grrnb.book.edition import HIDING_TAGS
from grrnb.book.labels import Labels, figure_of
from grrnb.book.output import BLANK_SEAL
from grrnb.book.prose import markdown
from grrnb.book.sources import Book, Page
from grrnb.display.prose import GLUE_ROLE, fill

PROSE_TAG = "prose"  # marks a code cell that only fills values into a paragraph

_BLOCKS = MarkdownIt().enable("table").disable("inline")


def plain(book: Book, page: Page, executed: NotebookNode, hide_code: bool = False) -> NotebookNode:
    labels, cells = Labels(book, page), []
    glued: dict[str, str] = {}
    for cell in executed.cells:
        if cell.cell_type == "code":
            cells.append(_code(cell, glued, hide_code))
            if caption := figure_of(cell).get("caption"):
                number = labels.own(figure_of(cell).get("name"))
                text = f"**Figure{f' {number.text}' if number else ''}.** {markdown(caption, labels)}"
                cells.append(nbformat.v4.new_markdown_cell(text))
        elif cell.cell_type == "markdown" and "remove-cell" not in cell.metadata.get("tags", []):
            cells += _prose(page, markdown(cell.source, labels), glued)
    if labels.cited:
        entries = "".join(f"\n- {entry}" for entry in sorted(labels.cited.values()))
        cells.append(nbformat.v4.new_markdown_cell(f"## References\n{entries}"))
    for index, cell in enumerate(cells):
        cell["id"] = f"cell-{index}"
    metadata = {name: executed.metadata[name] for name in ("kernelspec", "language_info")}
    return nbformat.v4.new_notebook(cells=cells, metadata=metadata)


def notebook_text(notebook: NotebookNode, sealed: bool = False) -> str:
    if sealed:
        notebook.metadata["grrnb"] = BLANK_SEAL
    return nbformat.writes(notebook) + "\n"


def _code(original: NotebookNode, glued: dict[str, str], hide: bool) -> NotebookNode:
    cell = copy.deepcopy(original)
    tags = set(cell.metadata.get("tags", [])) | ({"remove-input"} if hide else set())
    cell.metadata["tags"] = sorted(tags)
    cell.metadata.pop("line", None)
    if tags & HIDING_TAGS:
        cell.metadata["jupyter"] = {"source_hidden": True}
    cell.outputs = []
    for output in original.outputs:
        if scrap := output.get("metadata", {}).get("scrapbook"):
            glued[scrap["name"]] = _glued_text(output.data.get(scrap["mime_prefix"] + "text/plain", ""))
        elif not tags & {"remove-cell", "remove-output"}:
            cell.outputs.append(copy.deepcopy(output))
            data = cell.outputs[-1].get("data", {})
            data.pop("application/pdf", None)
            if "image/svg+xml" in data:  # which Jupyter hides until the reader trusts the notebook
                data.setdefault("text/html", picture("image/svg+xml", data, figure_of(cell).get("alt", "")))
    return cell


def picture(kind: str, data: dict[str, str], alt: str) -> str:
    """The image of this kind in an output's `data`, as HTML that needs no other file."""
    content = base64.b64encode(data[kind].encode()).decode() if "svg" in kind else data[kind].strip()
    return f'<figure><img alt="{html.escape(alt)}" src="data:{kind};base64,{content}"></figure>'


def _glued_text(source: str) -> str:
    try:
        return str(ast.literal_eval(source))
    except (ValueError, SyntaxError):
        return source


def _prose(page: Page, text: str, glued: dict[str, str]) -> Iterator[NotebookNode]:
    """Markdown cells; but paragraphs with glued values become code, so that a re-run keeps them true."""
    lines = text.split("\n")
    starts = [token.map[0] for token in _BLOCKS.parse(text) if token.level == 0 and token.map]
    blocks = ["\n".join(lines[start:end]) for start, end in itertools.pairwise([0, *starts[1:], len(lines)])]
    for has_values, group in itertools.groupby(blocks, _has_values):
        template = "\n".join(group).strip("\n")
        if not has_values:
            yield from [nbformat.v4.new_markdown_cell(template)] if template else []
            continue
        if missing := [key for key in GLUE_ROLE.findall(template) if key not in glued]:
            raise ValueError(f"{page.path}: glue {missing[0]!r} in a cell above the prose that uses it")
        shown = nbformat.v4.new_output("display_data", {"text/markdown": fill(template, glued)})
        yield nbformat.v4.new_code_cell(
            f"from grrnb.display import say\n\nsay({_string(template)})",
            metadata={"tags": [PROSE_TAG], "jupyter": {"source_hidden": True}},
            outputs=[shown],
        )


def _has_values(block: str) -> bool:
    return bool(GLUE_ROLE.search(block)) and not block.startswith(("```", "~~~"))


def _string(template: str) -> str:
    return repr(template) if '"""' in template else f'r"""\n{template}\n"""'
