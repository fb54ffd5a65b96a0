"""Citations as statisticians write them: Hoerl and Kennard (1970)."""

from functools import partial
from typing import Any

from sphinx.application import Sphinx
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle


def connect(app: Sphinx) -> None:
    round_brackets = BracketStyle(left="(", right=")")
    style = partial(
        AuthorYearReferenceStyle, bracket_textual=round_brackets, bracket_parenthetical=round_brackets
    )
    register_plugin("sphinxcontrib.bibtex.style.referencing", "author_year_round", style)  # type: ignore[arg-type]
    app.connect("html-page-context", _mend_roles)


def _mend_roles(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    """Docutils gives each reference a role that screen readers no longer count as an item of the list."""
    if "body" in context:
        context["body"] = context["body"].replace('role="doc-biblioentry"', 'role="listitem"')
