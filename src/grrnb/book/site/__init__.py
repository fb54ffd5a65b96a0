"""The Sphinx extension that gives the book its pages and its PDF. `_config.yml` names it."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.util.typing import ExtensionMetadata

_LIBRARIES = ("sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx_proof", "sphinx_exercise")
_PARTS = ("theme", "mathjax", "figures", "buttons", "latex")


def setup(app: Sphinx) -> ExtensionMetadata:
    from importlib import import_module

    for library in _LIBRARIES:
        app.setup_extension(library)
    for part in _PARTS:
        import_module(f"{__name__}.{part}").connect(app)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
