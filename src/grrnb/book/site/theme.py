"""The look of the pages: our styles on top of the book theme, without the files that no page loads."""

import shutil
from pathlib import Path

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx_proof.nodes import proof_node

_HERE = Path(__file__).parent
_UNUSED = (
    "locales",
    "*-macros.html",
    "styles/*.map",
    "scripts/*.map",
    "vendor/fontawesome/*/js",
    "vendor/fontawesome/**/*.ttf",
)
_SIDEBAR = ["navbar-logo.html", "search-button-field.html", "book-navbar-nav.html"]
_OPTIONS = {
    "use_fullscreen_button": False,
    "toc_title": "On this page",
    "pygments_light_style": "a11y-high-contrast-light",
    "pygments_dark_style": "github-dark",
}


def connect(app: Sphinx) -> None:
    app.connect("config-inited", _configure)
    app.connect("doctree-read", _mark_question)
    app.connect("doctree-read", _anchor_proofs)
    app.connect("build-finished", _drop_unused_files)
    # Between the theme's styles (up to 500) and those in a book's own _static folder (800).
    for sheet in ("book.css", "blocks.css", "tables.css"):
        app.add_css_file(sheet, priority=600)
    app.add_js_file("book.js")


def _configure(app: Sphinx, config: Config) -> None:
    config.templates_path = [str(_HERE / "templates"), *config.templates_path]
    config.html_static_path = [str(_HERE / "static"), *config.html_static_path]
    config.html_favicon = config.html_favicon or str(_HERE / "static" / "favicon.svg")
    config.html_theme_options = _OPTIONS | config.html_theme_options
    config.html_sidebars = config.html_sidebars or {"**": _SIDEBAR}
    config.html_context = {"default_mode": "auto"} | config.html_context


def _mark_question(app: Sphinx, doctree: nodes.document) -> None:
    """A page that starts in bold is asking its question."""
    first = doctree.next_node(nodes.paragraph)
    words = [child for child in first.children if child.astext()] if first else []
    if words and isinstance(words[0], nodes.strong):
        words[0]["classes"].append("grr-question")


def _anchor_proofs(app: Sphinx, doctree: nodes.document) -> None:
    """Sphinx-proof gives every proof the same anchor, and loses the label that an author puts before one."""
    for proof in doctree.findall(proof_node):
        proof[0]["ids"], proof["ids"] = proof["ids"], []
        proof[0]["classes"].append("grr-proof")


def _drop_unused_files(app: Sphinx, error: Exception | None) -> None:
    for pattern in _UNUSED:
        for path in list(Path(app.outdir, "_static").glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
