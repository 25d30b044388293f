from collections.abc import Iterable
from difflib import get_close_matches
from typing import Annotated

import typer

from singletable.base.errors import InputError
from singletable.base.findings import Rule
from singletable.cli.options import FormatOption
from singletable.cli.outcome import Outcome
from singletable.output.reference import rule_page
from singletable.rules.catalogue import all_rules


def run(
    rule: Annotated[str | None, typer.Argument(help="A rule's id, such as `key-collision`.")] = None,
    format: FormatOption = "text",
) -> Outcome:
    """Say why a rule exists and how to satisfy it. With no rule, list them all."""
    rules = all_rules()
    if rule is None:
        return Outcome(text=lambda: _listing(rules.values()), data={"rules": [_fields(one) for one in rules.values()]})
    if rule not in rules:
        nearest = get_close_matches(rule.lower(), rules, n=1) or [name for name in rules if rule.lower() in name]
        advice = f"did you mean {' or '.join(nearest[:3])}?" if nearest else "`singletable explain` lists them"
        raise InputError(f'there is no rule "{rule}"; {advice}')
    return Outcome(text=lambda: _page(rules[rule]), data={"rules": [_fields(rules[rule])]})


def _fields(rule: Rule) -> dict[str, object]:
    example = {"failing": rule.failing, "passing": rule.passing} if rule.example else None
    return {**rule._asdict(), "example": example}


def _listing(rules: Iterable[Rule]) -> str:
    from singletable.cli.console import grid, rendered, styled

    table = grid("Rule", "Severity", "When")
    table.columns[0].no_wrap = True
    for rule in rules:
        table.add_row(styled(rule.id, "bold"), rule.severity, rule.when)
    return rendered(table)


def _page(rule: Rule) -> str:
    from rich.markdown import Markdown

    from singletable.cli.console import rendered

    examples = [f"# Fails\n{rule.failing}", f"# Passes\n{rule.passing}"] if rule.example else []
    # The examples stay out of the Markdown, which would wrap their lines.
    return "\n\n".join(part.rstrip() for part in [rendered(Markdown(rule_page(rule))), *examples])
