"""The Sphinx extension that gives the book its pages and its PDF. `_config.yml` names it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.util.typing import ExtensionMetadata

_LIBRARIES = (
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_proof",
    "sphinx_exercise",
    "sphinx_multitoc_numbering",
)
_PARTS = ("theme", "mathjax", "figures", "citations", "buttons", "latex", "latex_outputs")


def setup(app: Sphinx) -> ExtensionMetadata:
    from importlib import import_module

    for library in _LIBRARIES:
        app.setup_extension(library)
    for part in _PARTS:
        import_module(f"{__name__}.{part}").connect(app)
    # It only numbers what has been read, but does not say so, and Sphinx would then read on one core.
    app.extensions["sphinx_multitoc_numbering"].parallel_read_safe = True
    return {"parallel_read_safe": True, "parallel_write_safe": True}
