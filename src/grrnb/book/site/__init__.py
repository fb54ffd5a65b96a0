"""The Sphinx extension that makes the book's pages."""

from typing import Any


def setup(app: Any) -> dict[str, bool]:
    for extension in ("sphinx_proof", "sphinx_exercise", "sphinx-mathjax-offline"):
        app.setup_extension(extension)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
