"""Citations as statisticians write them: Hoerl and Kennard (1970)."""

from functools import partial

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
