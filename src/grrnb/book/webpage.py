"""A plain notebook as one HTML file that needs nothing else: its figures and MathJax are inside it."""

import html
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from nbformat import NotebookNode
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from grrnb.book.labels import figure_of
from grrnb.book.output import BLANK_SEAL
from grrnb.book.plain import PROSE_TAG, picture
from grrnb.book.site.mathjax import FOLDER as MATHJAX

_PAGE = """<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="{seal}">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
</head>
<body>
<main>
{body}
</main>
{scripts}
</body>
</html>
"""
# Only what the Markdown marked as maths is typeset, so a dollar sign in somebody's data stays text.
_MATHJAX_SETTINGS = """MathJax = {
  startup: {elements: [".math"]}, options: {enableMenu: false}, svg: {fontCache: "global"},
  tex: {packages: {"[-]": ["noundefined", "noerrors"]}},
};"""


def webpage(title: str, body: str) -> str:
    sheets = (Path(__file__).parent / "site" / name for name in ("page.css", "static/tables.css"))
    style = "\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets)
    style += "\n".join(HtmlFormatter().get_token_style_defs(".code"))
    scripts = ""
    if 'class="math ' in body:
        mathjax = (MATHJAX / "tex-svg-full.js").read_text(encoding="utf-8")  # This build needs no font files.
        scripts = f"<script>{_MATHJAX_SETTINGS}</script>\n<script>{mathjax}</script>"
    return _PAGE.format(seal=BLANK_SEAL, title=html.escape(title), style=style, body=body, scripts=scripts)


def notebook_body(notebook: NotebookNode) -> str:
    return "\n".join(
        _MARKDOWN.render(cell.source) if cell.cell_type == "markdown" else _code(cell)
        for cell in notebook.cells
    )


def _code(cell: NotebookNode) -> str:
    tags = set(cell.metadata.get("tags", []))
    outputs = "".join(_output(output, figure_of(cell).get("alt", "")) for output in cell.outputs)
    if PROSE_TAG in tags:
        return outputs
    code = f'<pre class="code">{highlight(cell.source, PythonLexer(), HtmlFormatter(nowrap=True))}</pre>'
    if tags & {"remove-cell", "remove-input"}:
        code = ""
    elif "jupyter" in cell.metadata:
        code = f"<details><summary>Show code</summary>{code}</details>"
    outputs = outputs and f'<div class="output">{outputs}</div>'
    return (code or outputs) and f'<div class="cell">{code}{outputs}</div>'


def _output(output: NotebookNode, alt: str) -> str:
    data = output.get("data", {})
    if "text/html" in data:
        return data["text/html"]
    for kind in ("image/png", "image/jpeg"):
        if kind in data:
            return picture(kind, data, alt)
    if marked_up := data.get("text/markdown") or data.get("text/latex"):
        return _MARKDOWN.render(marked_up)
    text = output.get("text") or data.get("text/plain") or output.get("evalue", "")
    return f"<pre>{html.escape(text)}</pre>"


def _maths(latex: str, options: dict[str, Any]) -> str:
    return (r"\[%s\]" if options["display_mode"] else r"\(%s\)") % html.escape(latex)


_MARKDOWN = MarkdownIt().enable("table").use(footnote_plugin)
_MARKDOWN.use(dollarmath_plugin, renderer=_maths, double_inline=True)
