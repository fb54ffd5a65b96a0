"""A download link under every figure."""

from html import escape
from pathlib import PurePath
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util.osutil import relative_uri


def connect(app: Sphinx) -> None:
    app.add_post_transform(DownloadLinks)


class DownloadLinks(SphinxPostTransform):
    """Runs before MyST-NB picks one form of each output, which drops an interactive figure's still."""

    default_priority = 3
    formats = ("html",)

    def run(self, **kwargs: Any) -> None:
        for count, image in enumerate(list(self.document.findall(self._is_picture)), 1):
            output = image.parent.parent if image.parent.get("mime_type") else image
            figure = output.parent if isinstance(output.parent, nodes.figure) else None
            name = figure["names"][0] if figure and figure["names"] else f"{self.env.docname}-{count}"
            link = self._link(image["uri"], PurePath(name).name)
            if figure:
                figure += nodes.legend("", link)
            elif output is not image:
                output.parent.insert(output.parent.index(output) + 1, link)

    def _is_picture(self, node: Any) -> bool:
        is_ours = isinstance(node, nodes.image) and node["uri"] in self.env.images
        return is_ours and node.parent.get("mime_type") != "application/pdf"

    def _link(self, source: str, name: str) -> nodes.raw:
        builder = self.app.builder
        file = builder.images[source] = self.env.images[source][1]  # has Sphinx copy the file
        href = relative_uri(builder.get_target_uri(self.env.docname), f"{builder.imagedir}/{file}")
        suffix = PurePath(file).suffix
        link = f'<a class="grr-download" download="{escape(name + suffix)}" href="{escape(href)}">'
        text = f'<p class="grr-downloads">Download this figure: {link}{escape(suffix[1:].upper())}</a></p>'
        return nodes.raw("", text, format="html")
