"""Rewrite MyST as the Markdown that every notebook viewer shows."""

import re
import textwrap

from grrnb.book.directives import Directive, directives
from grrnb.book.labels import EQUATION, TARGET, Labels, kind_of

# Code and maths are matched too, so that nothing inside them is taken for a role or a link.
_INLINE = re.compile(
    r"\{(?P<role>[\w:-]+)\}`(?P<content>[^`]+)`|(`+).+?\3|\\\$|\$\$.+?\$\$|\$[^$]+\$"
    r"|(?<!!)\[(?P<text>[^\[\]]*)\]\((?P<link>(?!\w+:)[^()\s]+)\)",
    re.DOTALL,
)
_CALLOUTS = {"admonition", "attention", "caution", "danger", "hint", "important", "note", "tip", "warning"}
_BOOK_ONLY = {"bibliography", "eval-rst", "include", "literalinclude", "raw", "tableofcontents", "toctree"}


def markdown(text: str, labels: Labels) -> str:
    """The text without directives, targets or roles. Only glue roles remain, to be filled in."""
    lines, parts, position = text.split("\n"), [], 0
    for directive in directives(text):
        parts.append(_paragraphs("\n".join(lines[position : directive.start]), labels))
        if directive.name:
            indent = " " * (len(lines[directive.start]) - len(lines[directive.start].lstrip()))
            parts.append(textwrap.indent(_directive(directive, labels), indent))
        else:
            parts.append("\n".join(lines[directive.start : directive.end]))
        position = directive.end
    parts.append(_paragraphs("\n".join(lines[position:]), labels))
    return "\n\n".join(part.strip("\n") for part in parts if part.strip())


def _paragraphs(text: str, labels: Labels) -> str:
    text = re.sub(r"^%.*\n?", "", TARGET.sub("", text), flags=re.MULTILINE)
    text = re.sub(r"^(.+)\n\n?: +", r"\1: ", text, flags=re.MULTILINE)  # a definition list
    text = EQUATION.sub(lambda found: _equation(found[1], found[2], labels), text)
    return _INLINE.sub(lambda found: _inline(found, labels), text)


def _equation(latex: str, name: str | None, labels: Labels) -> str:
    # On one line, because inside a quotation Jupyter would take the next line's ">" for maths.
    latex = " ".join(re.sub(r"(?<!\\)%.*", "", latex).split())
    if "&" in latex and "\\begin" not in latex:
        latex = rf"\begin{{aligned}} {latex} \end{{aligned}}"
    label = labels.own(name)
    return rf"$$ {latex} \tag{{{label.text}}} $$" if label and r"\tag" not in latex else f"$$ {latex} $$"


def _inline(found: re.Match[str], labels: Labels) -> str:
    if link := found["link"]:
        return found["text"] or labels.describe(link.removeprefix("#"))
    role, content = found["role"], found["content"]
    if role in (None, "glue:text"):
        return found[0]
    if role.startswith("cite"):
        return labels.cite(content, in_text=role.startswith(("cite:t", "cite:ct")))
    if role == "math":
        return f"${content}$"
    text, target = (
        named.groups() if (named := re.fullmatch(r"(?s)(.+?)\s*<(.+)>", content)) else ("", content)
    )
    if role in ("ref", "eq", "prf:ref", "doc"):
        return text or labels.describe(target)
    if role == "numref":
        return labels.describe(target, text)
    is_code = role.startswith("py:") or role in ("func", "class", "meth", "mod", "attr", "code", "file")
    return text or (f"`{target.lstrip('~')}`" if is_code else target)


def _directive(directive: Directive, labels: Labels) -> str:
    name, options = directive.name, directive.options
    if name in _BOOK_ONLY or name.endswith("-end") or (name, directive.argument) == ("only", "latex"):
        return ""
    if name == "math":
        return _equation(directive.body, options.get("label"), labels)
    if name in ("code", "code-block", "code-cell"):
        return f"````{directive.argument}\n{directive.body.rstrip()}\n````"
    body, argument = markdown(directive.body, labels), _paragraphs(directive.argument, labels)
    if name in ("figure", "image"):
        return f"![{options.get('alt', '')}]({directive.argument})\n\n{body}"
    if name in ("solution", "solution-start"):
        return f"**Solution to {labels.describe(directive.argument)}.**\n\n{body}"
    if name == "prf:proof":
        return f"**Proof.** {argument}\n\n{body}\n\n∎"
    if name.startswith(("prf:", "exercise")):
        label = labels.own(options.get("label"))
        heading = " ".join(filter(None, [kind_of(name), label and label.text, argument and f"({argument})"]))
        return _quoted(f"**{heading}.**\n\n{body}")
    if name in _CALLOUTS:
        heading = f"**{argument}**" if name == "admonition" else f"**{kind_of(name)}.** {argument}"
        return _quoted(f"{heading}\n\n{body}")
    titled = argument and name not in ("container", "div", "grid", "only")
    return f"**{argument}**\n\n{body}" if titled else body


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.strip().split("\n"))
