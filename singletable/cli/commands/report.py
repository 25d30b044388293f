from pathlib import Path
from typing import Annotated

import typer

from singletable.base.errors import InputError
from singletable.cli.options import FormatOption, LockOption, SchemaArgument, TariffOptions
from singletable.cli.outcome import Outcome
from singletable.project import Project
from singletable.report.content import report_of
from singletable.report.pages import COMMENT_CHARACTERS, html_page, markdown_page

PAGES = {".html": html_page, ".htm": html_page, ".md": markdown_page}


def run(
    schema: SchemaArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="An .html or .md file to write.")],
    tariff: TariffOptions,
    lock: LockOption = None,
    format: FormatOption = "text",
) -> Outcome:
    """Write one page that a team can review the design on: keys, sample items, patterns, findings and cost."""
    page = PAGES.get(output.suffix.lower())
    if page is None:
        raise InputError(f"{output} must end in .html or .md, which says what kind of report to write")
    plan = Project.open(schema, lock).check()
    text = page(report_of(plan, tariff))
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(text, encoding="utf-8", newline="\n")
    said = f"Wrote {output}."
    if page is markdown_page and len(text) > COMMENT_CHARACTERS:
        said += f" It is longer than the {COMMENT_CHARACTERS:,} characters of a GitHub comment: attach it, or the HTML."
    return Outcome(plan.findings, said, data={"report": str(output)})
