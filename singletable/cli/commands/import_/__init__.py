"""Make a schema from entities that are defined elsewhere."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from singletable.adoption.existing_table import adopt_table
from singletable.adoption.library_import import LibraryImport
from singletable.base.errors import InputError
from singletable.base.findings import Finding, Location
from singletable.base.shared_rules import UNPROVEN
from singletable.base.wording import listed
from singletable.cli.importing import AdoptOption, ModelsOfOption, finish, table_to_adopt
from singletable.cli.options import FormatOption, OutputOption
from singletable.cli.outcome import Outcome
from singletable.cli.table_options import ParameterOption, ResourceOption
from singletable.loader import declare, read
from singletable.model.libraries import LIBRARIES
from singletable.rules.input import stale_import
from singletable.tables.observed import ObservedTable

FilesArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...", help="JSON, or TypeScript or JavaScript modules that export the models.", show_default=False
    ),
]
CheckOption = Annotated[bool, typer.Option("--check", help="Write nothing, and fail if the models' JSON is stale.")]


def _command(library: str) -> Callable[..., Outcome]:
    def run(
        files: FilesArgument,
        output: OutputOption,
        adopt: AdoptOption = None,
        check: CheckOption = False,
        models_of: ModelsOfOption = None,
        resource: ResourceOption = None,
        parameter: ParameterOption = None,
        format: FormatOption = "text",
    ) -> Outcome:
        if check and adopt:
            raise InputError("--check writes nothing, so it cannot --adopt; `singletable drift` checks a table")
        observed = table_to_adopt(adopt, resource, parameter)
        imported = LibraryImport(library, files, output, models_of)
        return _checked(imported) if check else _written(imported, observed)

    run.__doc__ = f"Write a schema whose entities are {LIBRARIES[library].title}'s, or bring its models up to date."
    return run


def _checked(imported: LibraryImport) -> Outcome:
    stale = imported.stale_file()
    if stale is None:
        return Outcome(_skipped(imported), success=f"The models that {imported.schema_path} imports are up to date.")
    message = f"{stale} does not hold the models as they are now, so the checks do not see the keys that are written"
    help = "run this command without --check, and commit the file"
    finding = stale_import.RULE.finding(message, at=[Location(str(stale), None, "")], help=help)
    return Outcome([finding, *_skipped(imported)])


def _skipped(imported: LibraryImport) -> list[Finding]:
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


def _written(imported: LibraryImport, observed: ObservedTable | None) -> Outcome:
    written = imported.write()
    # Before the entities are listed: the table decides which of them have its key.
    if observed and adopt_table(imported.schema_path, observed.table):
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


COMMANDS = {name: _command(name) for name in LIBRARIES}
