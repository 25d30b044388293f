"""What the `import` commands share."""

from pathlib import Path
from typing import Annotated

import typer

from singletable.adoption.existing_table import adopt_table, construct_for, disagreements, unread_memberships
from singletable.base.errors import InputError
from singletable.base.wording import listed
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import TableChoice
from singletable.project import Project
from singletable.tables.observed import ObservedTable

AdoptOption = Annotated[
    Path | None,
    typer.Option("--adopt", metavar="SOURCE", help="Copy the indexes, key types and TTL of the table in this file."),
]
ModelsOfOption = Annotated[
    str | None, typer.Option("--models-of", metavar="TABLE", help="Picks one table, where the models are for several.")
]


def table_to_adopt(source: Path | None, resource: str | None, parameters: list[str] | None) -> ObservedTable | None:
    if source is None:
        if resource or parameters:
            raise InputError("--resource and --parameter apply to the source that --adopt names")
        return None
    observed = TableChoice(source, None, resource, parameters).observe()
    # A table that cannot be resolved stops the import before anything is written.
    _ = observed.table
    return observed


def finish(schema: Path, observed: ObservedTable | None, written: list[Path], lines: list[str]) -> Outcome:
    """Adopts the table, if there is one, and says what was done and what comes next."""
    findings = []
    if observed:
        written = [*written, schema] if adopt_table(schema, observed.table) else written
        plan = Project.open(schema, False).check()
        findings = disagreements(plan, observed)
        lines = [*lines, f"Adopted {observed.label}. {construct_for(observed)}", *unread_memberships(plan)]
    names = list(dict.fromkeys(map(str, written)))
    lines = [f"Wrote {listed(names)}." if names else f"{schema} is up to date.", *lines]
    if any(finding.severity == "error" for finding in findings):
        lines.append("The entities and the table disagree. Mend the errors below first, and import again.")
    then = ", and then `singletable lock --adopt` with the same source" if observed else ""
    success = f"Next: `singletable check {schema}`, with --baseline to accept today's findings{then}."
    return Outcome(findings, "\n".join(lines), success, {"schema": str(schema), "written": names, "notes": lines[1:]})
