"""The buttons above a page. Each leads to a file that exists, in the repository or in the book."""

from pathlib import Path
from typing import Any

from sphinx.application import Sphinx
from sphinx.config import Config

_HUBS = ("Binder", "JupyterHub")  # with Jupytext, these open a chapter's Markdown as a notebook


def connect(app: Sphinx) -> None:
    app.connect("config-inited", _follow_repository)
    app.connect("html-page-context", _mend_buttons, priority=502)  # the theme makes them at 501


def _follow_repository(app: Sphinx, config: Config) -> None:
    options = config.html_theme_options
    is_linked = bool(options.get("repository_url")) and "student" not in app.tags  # it holds the solutions
    options["use_repository_button"] = options["use_edit_page_button"] = is_linked
    if not is_linked:
        options.update(launch_buttons={}, use_issues_button=False)


def _mend_buttons(app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: Any) -> None:
    groups = {group.get("label"): group for group in context.get("header_buttons", [])}
    if "download-buttons" in groups and "pdf" in app.tags:
        url = context["pathto"]("book.pdf", 1)
        button = {"type": "link", "url": url, "text": "Whole book", "tooltip": "Download the book as a PDF"}
        groups["download-buttons"]["buttons"].append(button | {"icon": "fas fa-book", "label": "book-button"})

    if not Path(app.srcdir, f"{page}.md").exists():
        return
    staged = page + context["page_source_suffix"]  # grrnb build puts an executed .ipynb beside the .md
    if launch := groups.get("launch-buttons"):
        launch["buttons"] = [button for button in launch["buttons"] if button["text"] in _HUBS]
        if not launch["buttons"]:
            context["header_buttons"].remove(launch)
    for label in ("source-buttons", "launch-buttons"):
        for button in groups.get(label, {}).get("buttons", []):
            button["url"] = button["url"].replace(staged, f"{page}.md")
