"""Find the MyST directives in a piece of Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from markdown_it import MarkdownIt
from mdit_py_plugins.colon_fence import colon_fence_plugin

_BLOCKS = MarkdownIt().use(colon_fence_plugin).disable("inline")
_OPTIONS = re.compile(r"---\n(?s:.*?)\n---(?:\n|$)|(?::[\w-]+:.*(?:\n|$))*")
_VERBATIM = {"", "code", "code-block", "code-cell", "eval-rst", "literalinclude", "math", "raw"}


@dataclass(frozen=True)
class Directive:
    """A fenced block on lines `start` to `end`. One with no name is plain code."""

    name: str
    argument: str
    options: dict[str, str]
    body: str
    start: int
    body_start: int
    end: int


def directives(text: str) -> Iterator[Directive]:
    """The outermost fenced blocks, in order."""
    for token in _BLOCKS.parse(text):
        if token.type in ("fence", "colon_fence") and token.map:
            head = re.match(r"\s*\{([\w:-]+)\}(.*)", token.info)
            name, argument = head.groups() if head else ("", token.info)
            header = found[0] if head and (found := _OPTIONS.match(token.content)) else ""
            options = dict(re.findall(r"^:?([\w-]+): *(.*)", header, re.MULTILINE))
            start, end = token.map
            body = token.content.removeprefix(header)
            yield Directive(name, argument.strip(), options, body, start, start + 1 + header.count("\n"), end)


def nested(text: str, offset: int = 0) -> Iterator[tuple[Directive, range]]:
    """Directives at every depth, each with its lines in `text`."""
    for directive in directives(text):
        yield directive, range(offset + directive.start, offset + directive.end)
        if directive.name not in _VERBATIM:
            yield from nested(directive.body, offset + directive.body_start)
