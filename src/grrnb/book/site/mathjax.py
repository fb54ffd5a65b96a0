"""MathJax served from the book's own folder: one script and its fonts, out of a 24 MB distribution."""

from __future__ import annotations

import shutil
from copy import deepcopy
from importlib.resources import files
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sphinx.application import Sphinx
    from sphinx.config import Config

FOLDER = Path(str(files("sphinx-mathjax-offline")), "static", "mathjax")

# This build holds every TeX package, so that no formula makes it fetch another file.
_SCRIPT = "tex-chtml-full.js"
_FONTS = "output/chtml/fonts/woff-v2"
_SETTINGS = {
    "tex": {"packages": {"[-]": ["noundefined", "noerrors"]}},  # these two would disguise a mistyped formula
    "options": {"enableMenu": False},  # its choices load files that are not shipped
    "chtml": {"matchFontHeight": False},  # measuring each formula's surroundings is slow, and fails in folds
}


def connect(app: Sphinx) -> None:
    app.connect("config-inited", _configure)
    app.connect("build-finished", _copy)


def _configure(app: Sphinx, config: Config) -> None:
    config.mathjax_path = f"mathjax/{_SCRIPT}"
    config.mathjax3_config = deepcopy(_SETTINGS) | (config.mathjax3_config or {})  # MyST adds to it


def _copy(app: Sphinx, error: Exception | None) -> None:
    if error is None and app.builder.format == "html":
        target = Path(app.outdir, "_static", "mathjax")
        shutil.copytree(FOLDER / _FONTS, target / _FONTS, copy_function=shutil.copyfile, dirs_exist_ok=True)
        shutil.copyfile(FOLDER / _SCRIPT, target / _SCRIPT)
