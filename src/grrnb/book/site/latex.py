"""The book as LaTeX: its page design, and an outline that matches the web pages."""

import os
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.builders.latex.nodes import thebibliography
from sphinx.config import Config
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.texescape import escape

_COUNTED = ("figure", "displaymath")
_ELEMENTS = {
    "papersize": "a4paper",
    "pointsize": "11pt",
    "extraclassoptions": "oneside,openany",
    "babel": r"\usepackage[british]{babel}",
    "fncychap": "",
    "fvset": r"\fvset{fontsize=\footnotesize}",
    "figure_align": "H",
    "makeindex": "",
    "printindex": "",
    "preamble": Path(__file__).with_name("preamble.tex").read_text("utf-8"),
}


def connect(app: Sphinx) -> None:
    app.connect("config-inited", _configure)
    app.connect("builder-inited", _prepare)
    app.add_post_transform(Outline)


def _configure(app: Sphinx, config: Config) -> None:
    config.latex_elements = _ELEMENTS | config.latex_elements
    config.latex_domain_indices = config.latex_use_xindy = False
    config.latex_table_style = ["booktabs"]


def _prepare(app: Sphinx) -> None:
    if app.builder.format == "latex":
        import matplotlib  # carries the font for code

        os.environ["GRRNB_FIGURES"] = "pdf"  # for the kernels that plain Jupyter Book starts
        fonts = Path(matplotlib.get_data_path(), "fonts", "ttf").glob("DejaVuSansMono*.ttf")
        app.config.latex_additional_files = [*app.config.latex_additional_files, *map(str, fonts)]


class Outline(SphinxPostTransform):
    """Gives chapters, figures and equations the numbers that they have on the web, so either can be cited."""

    default_priority = 760  # after Sphinx has gathered the references at the end
    formats = ("latex",)

    def run(self, **kwargs: Any) -> None:
        root = self.config.root_doc
        pages = {page["docname"]: page for page in self.document.findall(addnodes.start_of_file)}
        for part in self.env.tocs[root].findall(addnodes.toctree):
            for index, name in enumerate(name for name in part["includefiles"] if name in pages):
                pages[name].insert(0, self._opening(name, "" if index else part["caption"] or ""))
        for references in list(self.document.findall(thebibliography)):
            if home := pages.get(references.next_node(nodes.citation)["docname"]):
                references.parent.remove(references)
                home += references

        # Sphinx takes the first heading for the book's title, and the front page's sections for chapters.
        front = self.document.next_node(nodes.section)
        parts = [node for node in front.children if "toctree-wrapper" in node.get("classes", [])]
        front.children = [node for node in front.children if node not in parts]
        whole = nodes.section("", nodes.title("", self.config.project), self._opening(root, ""))
        front.parent.replace(front, whole)
        whole += [front, *parts]

    def _opening(self, page: str, part: str) -> nodes.raw:
        lines = [rf"\grrpart{{{escape(part, 'xelatex')}}}"] * bool(part)
        if number := self.env.toc_secnumbers.get(page, {}).get(""):
            lines.append(rf"\grrnumbered{{{number[0] - 1}}}")
        else:
            numbers = self.env.toc_fignumbers.get(page, {})
            figures, equations = (min(numbers.get(kind, {}).values(), default=[1]) for kind in _COUNTED)
            lines.append(rf"\grrunnumbered{{{figures[-1] - 1}}}{{{equations[-1] - 1}}}")
        return nodes.raw("", "\n".join(lines), format="latex")
