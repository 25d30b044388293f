"""What the `import` commands share."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from singletable.adoption.existing_table import adopt, construct_for, disagreements, unread_memberships
from singletable.adoption.library_import import Import
from singletable.base.errors import InputError
from singletable.base.findings import Finding, Location
from singletable.base.shared_rules import UNPROVEN
from singletable.base.wording import listed
from singletable.cli.options import Format, FormatOption
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import ParameterOption, ResourceOption, observe
from singletable.loader import declare, read
from singletable.model.libraries import LIBRARIES
from singletable.project import Project
from singletable.rules.input import stale_import
from singletable.tables.observed import ObservedTable

FilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="JSON, or TypeScript or JavaScript modules that export the models.", show_default=False
    ),
]
OutputOption = Annotated[
    Path,
    typer.Option("--output", "-o", metavar="SCHEMA", help="The schema to write, in YAML or JSON.", show_default=False),
]
AdoptOption = Annotated[
    Path | None,
    typer.Option("--adopt", metavar="SOURCE", help="Copy the indexes, key types and TTL of the table in this file."),
]
CheckOption = Annotated[bool, typer.Option("--check", help="Write nothing, and fail if the models' JSON is stale.")]
ModelsOfOption = Annotated[
    str | None, typer.Option("--models-of", metavar="TABLE", help="Picks one table, where the models are for several.")
]


def library_command(library: str) -> Callable[..., Outcome]:
    def run(
        files: FilesArgument,
        output: OutputOption,
        adopt: AdoptOption = None,
        check: CheckOption = False,
        models_of: ModelsOfOption = None,
        resource: ResourceOption = None,
        parameter: ParameterOption = None,
        format: FormatOption = Format.text,
    ) -> Outcome:
        if check and adopt:
            raise InputError("--check writes nothing, so it cannot --adopt; `singletable drift` checks a table")
        observed = table_to_adopt(adopt, resource, parameter)
        imported = Import(library, files, output, models_of)
        return _checked(imported) if check else _written(imported, observed)

    run.__doc__ = f"Write a schema whose entities are {LIBRARIES[library].title}'s, or bring its models up to date."
    return run


def table_to_adopt(source: Path | None, resource: str | None, parameters: list[str] | None) -> ObservedTable | None:
    if source is None:
        if resource or parameters:
            raise InputError("--resource and --parameter apply to the source that --adopt names")
        return None
    observed = observe(source, None, resource, parameters)
    # A table that cannot be resolved stops the import before anything is written.
    _ = observed.table
    return observed


def finish(schema: Path, observed: ObservedTable | None, written: list[Path], lines: list[str]) -> Outcome:
    """Adopts the table, if there is one, and says what was done and what comes next."""
    findings = []
    if observed:
        written = [*written, schema] if adopt(schema, observed.table) else written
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


def _checked(imported: Import) -> Outcome:
    stale = imported.stale_file()
    if stale is None:
        success = f"The models that {imported.schema_path} imports are up to date."
        return Outcome(_skipped(imported), success=success)
    message = f"{stale} does not hold the models as they are now, so the checks do not see the keys that are written"
    help = "run this command without --check, and commit the file"
    return Outcome(
        [stale_import.RULE.finding(message, at=[Location(str(stale), None, "")], help=help), *_skipped(imported)]
    )


def _skipped(imported: Import) -> list[Finding]:
    help = "if it defines one, export it, or a function without arguments that returns it; if not, leave the file out"
    findings = [
        UNPROVEN.finding(f"{file} gave no entity", at=[Location(str(file), None, "")], help=help, severity="warning")
        for file in imported.empty_modules
    ]
    for name in imported.unplaced:
        message = f"{name} names no table, and the models are for several, so it is left out"
        at = Location(str(imported.json_path), None, "")
        findings.append(UNPROVEN.finding(message, at=[at], help="give it a `table`", severity="warning"))
    return findings


def _written(imported: Import, observed: ObservedTable | None) -> Outcome:
    written = imported.write()
    # Before the entities are listed: the table decides which of them have its key.
    if observed and adopt(imported.schema_path, observed.table):
        written.append(imported.schema_path)
    declaration = declare(read(imported.schema_path))
    entities = declaration.entities.values()
    lines = [f"Imported {listed(list(declaration.entities))}."]
    if any(one.value_type.definition.excludes_delimiter for entity in entities for one in entity.attributes.values()):
        lines.append(
            f'Strings in keys come in as `id`: never empty, and without "{declaration.settings.delimiter}". '
            "Refine any that is not, and check your data with `singletable audit`."
        )
    if not imported.models.shows_callbacks:
        lines.append("JSON shows no callbacks or computed defaults. Import the module itself to have them checked.")
    if imported.unset_variables:
        lines.append(f"Loaded without {listed(imported.unset_variables)}. If one decides a key, set it.")
    outcome = finish(imported.schema_path, observed, written, lines)
    # The import has done its work, so what it left out is a warning here, and an error in `check`.
    left_out = {*imported.models.unread, *(imported.models.entities.keys() - declaration.entities.keys())}
    gaps = [each for each in declaration.findings if each.parties[0][0] in left_out and each not in outcome.findings]
    warnings = [replace(each, severity="warning") for each in gaps]
    return outcome._replace(findings=[*outcome.findings, *warnings, *_skipped(imported)])
