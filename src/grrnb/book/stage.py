"""Lay the executed book out for Sphinx, have it built, and add the notebooks for download."""

import errno
import glob
import json
import os
import re
import shutil
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from grrnb.book.edition import edition
from grrnb.book.plain import notebook_text, plain
from grrnb.book.sources import PAGE_SUFFIXES, Book, Page
from grrnb.book.workers import Workers


def make_site(
    workers: Workers, book: Book, notebooks: dict[Page, NotebookNode], work: Path, tags: list[str]
) -> list[str]:
    """Write `work`/html, and return the files that it depends on."""
    source, record = work / "source", workers.scratch_file()
    excluded = _lay_out(book, notebooks, source, "student" in tags) + (
        book.config.get("exclude_patterns") or []
    )
    task = workers.start("grrnb.book.render", [work, excluded, tags, record], source)
    downloads = {page: notebook_text(plain(book, page, notebook)) for page, notebook in notebooks.items()}
    task.wait()
    if os.strerror(errno.ENOSPC) in task.output():  # Sphinx only warns of it, once for each file.
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(work))
    if not record.exists():
        raise ValueError(
            f"Jupyter Book could not build the pages:\n{_complaints(task.output(), book, source)}"
        )
    if "draft" in tags and task.output():
        print(_complaints(task.output(), book, source), file=sys.stderr)
    for page, text in downloads.items():
        if (download := work / "html/_sources" / page.path.with_suffix(".ipynb")).exists():
            download.write_text(text, encoding="utf-8")
    if "pdf" in tags:
        from grrnb.book.site.pdf import typeset

        shutil.move(typeset(work / "latex"), work / "html/book.pdf")
    read = [Path(name) for name in json.loads(record.read_text())]
    outside = [path for path in read if not path.is_relative_to(work) and not workers.is_scratch(str(path))]
    staged = [book.root / path.relative_to(source) for path in read if path.is_relative_to(source)]
    return [str(path) for path in outside + [path for path in staged if not path.is_dir()]]


def _lay_out(book: Book, notebooks: dict[Page, NotebookNode], source: Path, student: bool) -> list[str]:
    """Copy the book to `source`, and return the patterns of files there that are not pages."""
    texts = {}
    for page, notebook in notebooks.items():
        texts[page.path.with_suffix(".ipynb")] = nbformat.writes(notebook)
        # Links name the Markdown file, so it must exist, but the notebook is what Sphinx reads.
        texts[page.path.with_suffix(".md")] = ""
    pages = {page.path.with_suffix(".ipynb") if page.runs else page.path for page in book.pages}
    paths = {*book.files(), *pages, *texts}
    for path in paths:
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        page = Page(book.root, path)
        if path in texts:
            (source / path).write_text(texts[path], encoding="utf-8")
        elif student and path.suffix == ".md" and b"{solution" in (book.root / path).read_bytes():
            cells = edition(page, {}, student=True).cells
            (source / path).write_text("\n\n".join(cell.source for cell in cells), encoding="utf-8")
        else:
            _mirror(book.root / path, source / path)
    return [glob.escape(path.as_posix()) for path in sorted(paths - pages) if path.suffix in PAGE_SUFFIXES]


def _mirror(original: Path, copy: Path) -> None:
    try:
        copy.hardlink_to(original.resolve())  # A large data file then costs nothing.
    except OSError:
        shutil.copyfile(original, copy)


def _complaints(log: str, book: Book, source: Path) -> str:
    """Sphinx's messages, naming the author's files instead of the staged ones."""
    log = re.sub(r"\x1b\[[\d;]*m", "", log).replace(f"{source}{os.sep}", "")
    log = log.partition("Please also report this")[0].strip()
    for page in book.chapters:
        log = log.replace(str(page.path.with_suffix(".ipynb")), str(page.path))
    return log or "it stopped without a message; is the disk or the memory full?"
