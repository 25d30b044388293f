"""What `init` and the `import` commands share: each writes a schema, and says what is in it and what comes next."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from singletable.adoption.existing_table import adopt_table, construct_for, disagreements, unread_memberships
from singletable.adoption.first_schema import FirstSchema
from singletable.base.errors import InputError
from singletable.base.wording import counted, listed
from singletable.cli.options import FormatOption, OutputOption
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import ParameterOption, ResourceOption, TableChoice
from singletable.live.item_text import key_text
from singletable.output.terminal import visible
from singletable.project import Project
from singletable.tables.observed import ObservedTable

_MOST_PROBLEMS = 20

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


def described(result: FirstSchema, path: Path) -> Outcome:
    """The schema's errors are warnings here: writing it has worked, and `check` and `lock` fail on them."""
    draft, plan, coverage = result.draft, result.plan, result.coverage
    lines = []
    if coverage.total:
        lines.append(f"It explains {coverage.explained.total():,} of {counted(coverage.total, 'item')}:")
        lines += [f"  {name}: {coverage.explained[name]:,}" for name in sorted(draft.entities)]
    examples = {one: key_text(coverage.examples[one][0], draft.table.field_names) for one in coverage.problems}
    unexplained = [
        {"problem": problem, "items": count, "example": examples[problem]}
        for problem, count in coverage.problems.most_common()
    ]
    if coverage.problems:
        lines.append("It could not explain:")
        for problem, count in coverage.problems.most_common(_MOST_PROBLEMS):
            lines.append(visible(f"  {problem} ({counted(count, 'item')}, such as {examples[problem]})"))
        if len(unexplained) > _MOST_PROBLEMS:
            lines.append(f"  and {len(unexplained) - _MOST_PROBLEMS} more, which --format json lists")
    guesses = {".".join(place): reason for place, reason in draft.guesses.items()}
    if guesses and path.suffix.lower() == ".json":
        lines += ["It guessed:", *(visible(f"  {place}: {reason}") for place, reason in guesses.items())]
    elif guesses:
        lines.append(f"Read the {counted(len(guesses), 'comment')} marked `guess`.")
    errors = Project.open(path, False).check().errors if plan and plan.errors else ()
    if errors:
        lines.append("Its keys have faults, which `check` shows. Mend the schema, or accept them with `--baseline`.")
    data = {
        "schema": str(path),
        "read": coverage.total,
        "entities": {name: coverage.explained[name] for name in sorted(draft.entities)},
        "unexplained": unexplained,
        "guesses": guesses,
    }
    return Outcome([replace(error, severity="warning") for error in errors], "\n".join(lines), data=data)


def converter_command(
    convert: Callable[[Path, str | None], FirstSchema], reads: str, help: str
) -> Callable[..., Outcome]:
    """An `import` of a design, which the schema replaces from then on. `reads` describes its file."""

    def run(
        file: Annotated[Path, typer.Argument(metavar="FILE", help=reads, show_default=False)],
        output: OutputOption,
        adopt: AdoptOption = None,
        models_of: ModelsOfOption = None,
        resource: ResourceOption = None,
        parameter: ParameterOption = None,
        format: FormatOption = "text",
    ) -> Outcome:
        observed = table_to_adopt(adopt, resource, parameter)
        result = convert(file, models_of)
        result.draft.write(output)
        notes = [f"Found {listed(sorted(result.draft.entities))}.", *str(described(result, output).text).splitlines()]
        return finish(output, observed, [output], notes)

    run.__doc__ = help
    return run
