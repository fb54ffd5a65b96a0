"""Lists of the book's parameters."""

import json
import os
from pathlib import Path
from typing import Any

from grrnb.book.output import write_whole
from grrnb.book.parameters import Parameter
from grrnb.book.sources import Location, Page, find_book, is_book

# Names the file in which a build tells its kernels every chapter's values.
VALUES_VARIABLE = "GRRNB_VALUES"


def params(chapter: str | None = None, *, source: Location | None = None) -> tuple[Parameter, ...]:
    """The parameters of one chapter, or of all, each with its type, default and meaning.

    Examples
    --------
    >>> {parameter.name: parameter.type for parameter in params("tables")}["thetas"]
    'list[float]'
    """
    book = find_book(source)
    chapters = book.chapters if chapter is None else [book.chapter(chapter)]
    return tuple(parameter for page in chapters for parameter in page.parameters)


def values_used() -> list[tuple[Parameter, Any]]:
    """For a page about the build: every chapter's parameters, each with its value in this copy.

    Outside ``grrnb build`` the values are the defaults, from the nearest book above the current folder.

    Examples
    --------
    >>> all(value == parameter.default for parameter, value in values_used())
    True
    """
    if path := os.environ.get(VALUES_VARIABLE):
        return [(Parameter(**fields), value) for fields, value in json.loads(Path(path).read_bytes())]
    source = next(filter(is_book, [Path.cwd(), *Path.cwd().parents]), None)
    return [(parameter, parameter.default) for parameter in params(source=source)]


def record_values(changes: dict[Page, dict[str, Any]], folder: Path) -> Path:
    """Write the file that `values_used` reads. A page that reads it then runs again only when it changes."""
    rows = [
        (vars(parameter), values.get(parameter.name, parameter.default))
        for page, values in changes.items()
        for parameter in page.parameters
    ]
    write_whole(folder / "values.json", json.dumps(rows).encode())
    return folder / "values.json"
