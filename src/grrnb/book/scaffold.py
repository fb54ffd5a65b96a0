"""Make an editable copy of the book."""

import os
import shutil
from pathlib import Path

from grrnb.book.sources import Location, packaged_book

_SOURCES = ("_config.yml", "_toc.yml", "chapters", "docs")


def init(folder: Location) -> Path:
    """Copy the book's sources and licences into `folder`. No existing file is overwritten.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     (init(folder) / "chapters/theorem.md").is_file()
    True
    """
    book, target = packaged_book(), Path(folder).resolve()
    files = [path for path in book.files() if path.parts[0] in _SOURCES or path.parts[0].startswith("LICEN")]
    for path in sorted(files):
        blocked = [
            above for above in (target / path).parents if os.path.lexists(above) and not above.is_dir()
        ]
        if blocked or os.path.lexists(target / path):
            raise ValueError(f"{[*blocked, target / path][0]} exists already; choose a new or empty folder")
    for path in files:
        (target / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(book.root / path, target / path)
    return target
