"""Fills the templates. Every value is escaped on its way in, unless a filter here has already made it safe."""

import html
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import accumulate

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from singletable.model.layout import KeyPart
from singletable.model.template import Slot, Template
from singletable.output.terminal import visible
from singletable.report.content import Report

COMMENT_CHARACTERS = 65_536
"""The most that GitHub takes in a comment."""

_MARKDOWN_MARKS = re.compile(r"[\\`*\[\]|~$]|(?<![^\W_])_|_(?![^\W_])|^[#+-]|(?<=\s)#$|:(?=//)|(?<=www)\.")
_LINE_BREAK = re.compile(r"\s*\n\s*")
_LIST_NUMBER = re.compile(r"^(\d+)([.)](?: |$))")
_LIVE_ON_GITHUB = re.compile(r"@|#\d|gh-\d|://|www\\\.|:[\w+\\-]+:", re.IGNORECASE)
"""Mentions, issue references, links and emoji. GitHub finds them after it has undone escapes, but not inside code."""
_UNSAFE_IN_SPAN = re.compile(r"[`|<>\\]|^\s|\s$|^$")
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})


def html_page(report: Report) -> str:
    environment = _environment(_html_text)
    escaped = cache(_html_text)

    def templates(parts: Sequence[KeyPart]) -> Markup:
        return Markup(", ".join(["".join(map(piece, part.template.parts)) for part in parts]))

    @cache
    def piece(part: str | Slot) -> str:
        text = escaped(Template((part,)).text)
        return text if isinstance(part, str) else f"<var>{text}</var>"

    @cache
    def field(pair: tuple[str, str]) -> str:
        return f' <span class="field"><span class="quiet">{escaped(pair[0])}</span> {escaped(pair[1])}</span>'

    environment.filters.update(templates=templates, fields=lambda pairs: Markup("".join(map(field, pairs))))
    return environment.get_template("page.html.j2").render(report=report)


def markdown_page(report: Report) -> str:
    environment = _environment(_markdown_text)
    environment.filters.update(code=cache(_markdown_code), fields=lambda pairs: ", ".join(map("=".join, pairs)))
    environment.filters["templates"] = lambda parts: Markup(", ".join([_markdown_code(p.template.text) for p in parts]))
    template = environment.get_template("comment.md.j2")
    whole = template.render(report=report, samples=True)
    if len(whole) <= COMMENT_CHARACTERS:
        return whole
    lengths = accumulate(map(len, template.generate(report=report, samples=False)))
    fits = all(length <= COMMENT_CHARACTERS for length in lengths)
    return template.render(report=report, samples=False) if fits else whole


def _environment(escaped: Callable[[object], str]) -> Environment:
    return Environment(
        loader=PackageLoader("singletable.report"),
        # A large design repeats a few names very often, and Jinja's own escaping would work on each anew.
        finalize=lru_cache(maxsize=None, typed=True)(escaped),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _html_text(value: object) -> str:
    return value if isinstance(value, Markup) else html.escape(visible(str(value), lines=True))


def _markdown_text(value: object) -> str:
    if isinstance(value, Markup):
        return value
    text = _escaped(visible(_LINE_BREAK.sub(" ", str(value)).strip()))
    if not _LIVE_ON_GITHUB.search(text):
        return text
    return " ".join(f"<code>{word}</code>" if _LIVE_ON_GITHUB.search(word) else word for word in text.split(" "))


def _markdown_code(value: object) -> Markup:
    """A code span where one can hold the text in a table's cell, and else escaped text in a code element."""
    text = visible(str(value))
    return Markup(f"<code>{_escaped(text)}</code>" if _UNSAFE_IN_SPAN.search(text) else f"`{text}`")


def _escaped(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN_MARKS.sub(r"\\\g<0>", text)).translate(_ENTITIES)
