"""One chapter, run and written as a file that stands alone."""

from pathlib import Path
from typing import Any

from grrnb.book.edition import attach, edition
from grrnb.book.labels import title
from grrnb.book.output import write_sealed
from grrnb.book.plain import notebook_text, plain
from grrnb.book.sources import Book, Page
from grrnb.book.values import Values, cell_timeout, changes
from grrnb.book.workers import Workers


class Handouts:
    """Writes copies of one chapter that differ only in their values."""

    def __init__(
        self, workers: Workers, book: Book, page: Page, student: bool, report: bool, timeout: float | None
    ) -> None:
        self.workers, self.book, self.page = workers, book, page
        self.student, self.report, self.timeout = student, report, cell_timeout(book, timeout)

    def check(self, given: Values | None) -> dict[str, Any]:
        return changes([self.page], given)[self.page]

    def write(self, values: dict[str, Any], path: Path) -> None:
        from grrnb.book.execute import execute  # Slow to load, so not before the values are checked.

        notebook = edition(self.page, values, self.student, self.report)
        attach(notebook, execute(self.workers, self.page, notebook, self.timeout).outputs)
        notebook = plain(self.book, self.page, notebook, hide_code=self.report)
        if path.suffix.lower() == ".html":
            from grrnb.book.webpage import notebook_body, webpage

            write_sealed(path, webpage(title(self.page), notebook_body(notebook)))
        else:
            write_sealed(path, notebook_text(notebook, sealed=True))
