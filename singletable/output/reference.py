"""The rules' own words as Markdown. `python -m singletable.output.reference > docs/rules.md` writes the reference."""

import importlib
import re
import textwrap

from singletable.base.findings import Rule
from singletable.rules.catalogue import folders, rules_of

_FIRST = ("input", "design", "change", "drift", "preflight", "table")
_INTRODUCTION = """\
<!-- Generated from singletable/rules/: python -m singletable.output.reference > docs/rules.md -->

# Rules

Every finding names one of these rules, and `singletable explain RULE` prints its entry. An error fails a command, a
warning fails it only with `--strict`, and a note never does. The severity here is the usual one: an entry says where it
differs. Each design rule has an example, which fails with the line marked `-` and passes with the one marked `+`.
`explain` prints it as two whole schemas."""


def rule_page(rule: Rule) -> str:
    summary = f"**{rule.severity.capitalize()}** when {rule.when.rstrip('.')}."
    paragraphs = (summary, rule.why, f"**What to do.** {rule.remedy}")
    return "\n\n".join([f"### {rule.id}", *map(_wrapped, paragraphs)])


def reference() -> str:
    """A rule that several folders check is listed under each, and has its entry under the first."""
    sections, entered = [_INTRODUCTION], set[Rule]()
    for folder in dict.fromkeys([*_FIRST, *sorted(folders())]):
        rules = rules_of(folder).values()
        rows = [f"| [`{rule.id}`](#{rule.id}) | {rule.severity} | {_cell(rule.when)} |" for rule in rules]
        about = importlib.import_module(f"singletable.rules.{folder}").__doc__ or ""
        sections += [f"## {folder.capitalize()}", re.split(r"(?<=\.)\s", about)[0]]
        sections += ["\n".join(["| Rule | Severity | When |", "|---|---|---|", *rows])]
        sections += [_entry(rule) for rule in rules if rule not in entered]
        entered.update(rules)
    return "\n\n".join(sections) + "\n"


def _entry(rule: Rule) -> str:
    return rule_page(rule) + (f"\n\n```diff\n{rule.diff}```" if rule.example else "")


def _cell(text: str) -> str:
    return text.replace("|", "\\|")


def _wrapped(text: str) -> str:
    return text if "\n" in text else textwrap.fill(text, 120, break_long_words=False, break_on_hyphens=False)


if __name__ == "__main__":
    print(reference(), end="")
