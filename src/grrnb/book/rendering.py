"""The Sphinx process: it takes executed chapters from its standard input, and makes pages of them."""

import copy
import gc
import json
import os
import pickle
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import StringIO
from pathlib import Path
from typing import Any

from docutils import nodes
from jupyter_book.pdf import update_latex_documents
from myst_nb.ext.glue.roles import PasteTextRole
from nbformat.v4 import new_notebook, new_raw_cell
from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.docutils import docutils_namespace, patch_docutils
from sphinx_exercise.directive import SolutionDirective
from sphinx_exercise.nodes import is_exercise_node, solution_node

from grrnb.book import cache, standalone
from grrnb.book.archives import notebook_names
from grrnb.book.edition import FIXED, outline
from grrnb.book.sources import Book, tags
from grrnb.book.workers import CORES

NOTEBOOKS_BRANCH = "built-notebooks"  # where the workflow puts what is in notebooks.zip


class NamedGlue(PasteTextRole):
    """Leaves the value's name on the page, so that a notebook can fill it in again."""

    def run(self) -> Any:
        found, problems = super().run()
        if found and self.text.isidentifier():
            found[0]["classes"].append(standalone.GLUE_CLASS + self.text)
            found[0]["support_smartquotes"] = False  # The value may be somebody's data.
        return found, problems


class Unread(SolutionDirective):
    """A solution, for students. If it were parsed, MyST would move any heading in it to the page."""

    def run(self) -> list[nodes.Node]:
        return []


class Renderer:
    """Sphinx, reading a book where it lies but taking each chapter from `received`."""

    def __init__(self, root: Path, work: Path, flags: list[str]) -> None:
        self.book, self.work, self.flags = Book(root), work, flags
        self.chapters = {page.docname: page for page in self.book.chapters}
        self.received: dict[str, Any] = {}
        self.warnings = StringIO()

    def site(self, edited: list[str]) -> None:
        """Write the site. Of the pages that Sphinx has kept, it reads only the `edited` ones again."""
        for builder in ["html", "latex"] if "pdf" in self.flags else ["html"]:
            with self._sphinx(builder, edited) as app:
                app.connect("html-page-context", self._add_downloads, priority=502)  # after the theme
                app.connect("doctree-read", _note_outline)
                app.connect("env-updated", self._plan_writing)
                app.connect("build-finished", self._check_files)
                app.build()
        if warnings := self.warnings.getvalue():
            print(warnings.replace(f"{self.book.root}{os.sep}", ""))
            sys.exit(0 if "draft" in self.flags else 1)
        cache.save_inputs(str(self.work / "inputs"))

    def copies(self, chapter: str) -> None:
        """Write each copy of `chapter` that arrives. Other pages are read once, for their numbers."""
        page, bodies = self.chapters[chapter], {}
        for name in self.chapters.keys() - {chapter}:
            self.received[name] = new_notebook()
            with suppress(ValueError):  # A fault in another chapter need not stop this one.
                self.received[name] = outline(self.chapters[name])

        def skip_docstrings(app: Any, name: str, source: list[str]) -> None:
            if name != chapter:  # Importing what they describe would double the time.
                source[0] = re.sub(r"(?m)^\.\. auto\w+::", "..", source[0])

        def keep_body(app: Any, name: str, template: str, context: Any, doctree: Any) -> None:
            bodies[name] = context.get("body", "")

        def count_from_one(app: Any, env: Any) -> list[str]:
            for numbers in env.toc_fignumbers.get(chapter, {}).values():
                numbers.update({label: number[-1:] for label, number in numbers.items()})
            return []

        while not bodies or sys.stdin.buffer.peek(1):  # type: ignore[union-attr]
            # A new Sphinx for each copy: one that builds again goes on counting the chapters.
            with self._sphinx("html", [chapter]) as app:
                if "report" in self.flags:  # It is not read beside the book, so "Figure 10.1" would puzzle.
                    app.connect("env-get-updated", count_from_one, priority=900)
                app.connect("source-read", skip_docstrings)
                app.connect("html-page-context", keep_body)
                app.build(filenames=[str(page.file)])
            (draft, title, byline), executed = self.received["copy"], self.received.pop(chapter)
            content = standalone.article(bodies[chapter], page, _pictures(app), title, byline)
            if draft.suffix == ".html":
                text = standalone.webpage(content, Path(app.builder.get_outfilename(chapter)))
            else:
                text = standalone.notebook(content, executed, page, sealed=True)
            draft.write_text(text, encoding="utf-8")
        own = re.findall(rf"(?m)^{re.escape(str(page.file))}(:.*)", self.warnings.getvalue())
        print("\n".join(f"{page}{warning}" for warning in dict.fromkeys(own)))

    @contextmanager
    def _sphinx(self, builder: str, edited: list[str]) -> Iterator[Any]:
        config = copy.deepcopy(self.book.config)
        latex_overrides = config.pop("latex_doc_overrides")
        config |= {"nb_execution_mode": "off", "external_toc_exclude_missing": False}
        config["include_patterns"] = [re.sub(r"([\[*?])", r"[\1]", str(page)) for page in self.book.pages]
        theme = config["html_theme_options"]
        # The repository holds the solutions, so students get no link to it.
        is_linked = bool(theme.get("repository_url")) and "student" not in self.flags
        theme |= {"use_repository_button": is_linked, "use_edit_page_button": is_linked}
        if not is_linked:
            theme |= {"launch_buttons": {}, "use_issues_button": False, "use_source_button": False}
        elif not config.get("html_baseurl"):  # On Colab, a notebook must fetch the package from the site.
            theme["launch_buttons"] = theme.get("launch_buttons", {}) | {"colab_url": ""}
        folders = self.book.root, None, self.work / builder, self.work / "doctrees" / builder
        with patch_docutils(), docutils_namespace():
            app: Any = Sphinx(*folders, builder, config, status=None, warning=self.warnings, tags=self.flags)
            app.config.latex_documents = update_latex_documents(app.config.latex_documents, latex_overrides)
            # The edit links have their branch by now, so this moves only the launch buttons.
            app.config.html_theme_options |= {"repository_branch": NOTEBOOKS_BRANCH, "path_to_docs": ""}
            # MyST-NB picks a page's reader by the end of its path. Each chapter reaches it as JSON.
            readers = {str(page.file): "nbformat.v4.reads" for page in self.chapters.values()}
            app.env.mystnb_config = app.env.mystnb_config.copy(custom_formats=readers)
            app.env.domains["glue"].roles["text"] = NamedGlue()
            if "student" in self.flags:
                app.add_directive("solution", Unread, override=True)
            app.connect("env-get-outdated", lambda *_: edited)
            app.connect("env-before-read-docs", self._sort)
            app.connect("source-read", self._supply, priority=100)
            app.connect("doctree-read", self._cut, priority=100)
            yield app

    def _sort(self, app: Any, env: Any, names: list[str]) -> None:
        """Read what is at hand while the kernels work, and then the chapters in the order that they run."""
        awaited = [name for name in self.chapters if name not in self.received]
        names.sort(key=lambda name: awaited.index(name) if name in awaited else -1)

    def _supply(self, app: Any, name: str, source: list[str]) -> None:
        """Give Sphinx the executed chapter, with a mark after each code cell for `standalone` to find."""
        if name not in self.chapters:
            return
        notebook, lines = self._executed(name), []
        cells: list[dict[str, Any]] = []
        for index, cell in enumerate(notebook.cells):
            mark = new_raw_cell(f"<!--{standalone.MARK}{index}-->", metadata={"format": "text/html"})
            for part in [cell, mark] if cell.cell_type == "code" and FIXED not in tags(cell) else [cell]:
                cells.append({**part, "id": f"cell-{len(cells)}"})
                lines.append(cell.metadata.get("line", 0))
        settings = {**notebook.metadata.get("mystnb", {}), "execution_mode": "off"}
        metadata = {**notebook.metadata, "source_map": lines, "mystnb": settings}
        source[0] = json.dumps({"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5})

    def _executed(self, name: str) -> Any:
        while name not in self.received:
            self.received |= pickle.load(sys.stdin.buffer)
        return self.received[name]

    def _cut(self, app: Any, doctree: nodes.document) -> None:
        """Take out any solution that is left, and a report's exercises, with the footnotes only they cite."""
        solutions = list(doctree.findall(solution_node)) if "student" in self.flags else []
        exercises = list(doctree.findall(is_exercise_node)) if "report" in self.flags else []
        for node in solutions + exercises:
            node.parent.remove(node)
        cited = {name for link in doctree.findall(nodes.footnote_reference) for name in link["ids"]}
        for footnote in list(doctree.findall(nodes.footnote)) if solutions or exercises else []:
            if cited.isdisjoint(footnote["backrefs"]):
                footnote.parent.remove(footnote)

    def _plan_writing(self, app: Any, env: Any) -> list[str]:
        """Write on every core; and write every page if an outline has changed, or old numbers would stay."""
        for name in self.chapters:  # The writers are forked, and could not share our input.
            self._executed(name)
        app.parallel = CORES + 1
        before = getattr(env, "grrnb_outlines", None)
        env.grrnb_outlines = {name: env.metadata[name].get("grrnb-outline") for name in env.found_docs}
        return [] if before == env.grrnb_outlines else list(env.found_docs)

    def _add_downloads(self, app: Any, name: str, template: str, context: Any, doctree: Any) -> None:
        """Write a chapter's notebook, and aim the page's download and launch buttons at real notebooks."""
        files = {"notebooks.zip": "All notebooks"} | ({"book.pdf": "Whole book"} if "pdf" in app.tags else {})
        if page := self.chapters.get(name):
            content = standalone.article(context["body"], page, _pictures(app))
            path = Path(app.outdir, "_sources", f"{name}.ipynb")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(standalone.notebook(content, self._executed(name), page), encoding="utf-8")
            files = {f"_sources/{name}.ipynb": "This notebook"} | files
        context["sourcename"] = ""  # Sphinx would publish the page's source, solutions and all.
        menus = {menu.get("label"): menu for menu in context.get("header_buttons", [])}
        if menu := menus.get("download-buttons"):
            menu["buttons"][:-1] = [  # The last button prints the page.
                menu["buttons"][0] | {"url": context["pathto"](file, 1), "text": text, "tooltip": file}
                for file, text in files.items()
            ]
        if page and (menu := menus.get("launch-buttons")):
            notebook = notebook_names(self.book).get(name, "")
            for button in filter(lambda button: "url" in button, menu["buttons"]):
                button["url"] = re.sub(rf"{re.escape(name)}\.\w+", notebook, button["url"])
            if not notebook:
                context["header_buttons"].remove(menu)

    def _check_files(self, app: Any, error: Exception | None) -> None:
        """Drop the pictures and downloads that no page has now, and refuse any that holds a solution."""
        for folder, known in ("_images", app.env.images), ("_downloads", app.env.dlfiles):
            wanted = {Path(app.outdir, folder, name): source for source, (_, name) in known.items()}
            for path in filter(Path.is_file, list(Path(app.outdir, folder).rglob("*"))):
                if path not in wanted:
                    path.unlink()
                elif "student" in self.flags and re.search(rb"\{solution|output-only", path.read_bytes()):
                    raise ValueError(f"a page offers {wanted[path]} for download, and it holds solutions")


def _pictures(app: Any) -> dict[str, Path]:
    """The file of each picture, by the name that the pages know it by."""
    return {name: Path(app.srcdir, source) for source, (_, name) in app.env.images.items()}


def _note_outline(app: Any, doctree: nodes.document) -> None:
    """Note all that other pages can quote from this one: its headings, captions, labels and citations."""
    quotable = []
    for node in doctree.findall(nodes.Element):
        if isinstance(node, nodes.title | nodes.caption):
            quotable.append(node.astext())
        elif node["ids"]:
            quotable.append(f"{node.tagname} {node['ids']} {node['names']} {node.get('reftarget')}")
    app.env.metadata[app.env.docname]["grrnb-outline"] = cache.digest(quotable)


if __name__ == "__main__":
    gc.set_threshold(200_000)  # Searching the pages' trees for garbage would take a third of the time.
    cache.watch()
    task, subject, *settings = pickle.load(sys.stdin.buffer)
    renderer = Renderer(*settings)
    try:
        getattr(renderer, task)(subject)
    except (SphinxError, ValueError, OSError, EOFError) as error:
        sys.exit(f"{renderer.warnings.getvalue()}{getattr(error, 'orig_exc', None) or error}")
