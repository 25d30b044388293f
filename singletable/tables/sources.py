"""Tells a source's kind from its content, and hands it to that kind's reader."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from zipfile import is_zipfile

from singletable.base.errors import InputError
from singletable.tables.cloudformation.assembly import MANIFEST, from_assembly
from singletable.tables.cloudformation.resource import TABLE_TYPES
from singletable.tables.cloudformation.serverless import serverless_stack
from singletable.tables.cloudformation.template import Stack, check_parameters, local_template
from singletable.tables.description import from_description
from singletable.tables.observed import ObservedTable
from singletable.tables.provider import pulumi, terraform
from singletable.tables.reading.cursor import Evaluator, Located, Unresolvable
from singletable.tables.reading.parsing import parse_document, read_document

_RESPONSES = ("Table", "TableDescription")
_KINDS = "a template, a Terraform state or JSON plan, a Pulumi export or preview, or a table's description"
_SHOW = "give what `terraform show -json` prints for the state, or for a plan saved with `terraform plan -out`"
_PREVIEW = "`pulumi preview --json --show-sames` or `pulumi stack export`"
_TERRAFORM = (".tf", ".tf.json", ".tofu", ".tofu.json", ".tfvars", ".hcl")
_PROGRAMS = (".ts", ".tsx", ".mts", ".cts", ".js", ".mjs", ".cjs", ".py", ".go", ".java", ".kt", ".cs", ".rb")


def read_tables(source: Path, parameters: Mapping[str, str] | None = None) -> list[ObservedTable]:
    """At least one table, in the order of their labels. Raises InputError for a source that cannot be used."""
    try:
        return _tables_in(Path(source), parameters or {})
    except InputError:
        with suppress(OSError):
            if advice := _advice_for(Path(source)):
                raise InputError(f"{source} {advice}") from None
        raise


def _tables_in(source: Path, given: Mapping[str, str]) -> list[ObservedTable]:
    if str(source).startswith("arn:"):
        raise InputError(f"{source} is an ARN, not a file: give a live table with --table")
    try:
        if source.is_dir() or source.name == MANIFEST:
            tables, hint = from_assembly(source if source.is_dir() else source.parent, given), ""
        else:
            tables, hint = _in_any_document(read_document(source), given)
    except Unresolvable as error:
        raise InputError(f"{error.at}: {error.reason}") from None
    except RecursionError:
        raise InputError(f"{source} is nested too deeply") from None
    if not tables:
        raise InputError(f"{source} has no DynamoDB table{hint}")
    return sorted(tables, key=lambda table: table.label)


def _in_any_document(root: Located, parameters: Mapping[str, str]) -> tuple[list[ObservedTable], str]:
    """A file of CreateTable inputs may happen to have a key, such as `service`, that marks another kind."""
    try:
        found = _in_document(root, parameters)
    except (InputError, Unresolvable):
        if parameters or not (described := _described(root)):
            raise
        return described, ""
    return found if found[0] or parameters else (_described(root), found[1])


def _in_document(root: Located, parameters: Mapping[str, str]) -> tuple[list[ObservedTable], str]:
    """The tables, and what to add to the message that there are none."""
    data, file = root.value if isinstance(root.value, dict) else {}, root.document.file
    if "TemplateBody" in data:
        # What `aws cloudformation get-template` prints. A YAML template is one string in it.
        root = root.child("TemplateBody")
        if isinstance(root.value, str):
            body = parse_document(root.value, f"{file} (TemplateBody)")
            root = Located.in_memory(body.value, file=file)
    # A file that serverless.yml includes may hold the resources alone.
    bare = any(isinstance(value, dict) and value.get("Type") in TABLE_TYPES for value in data.values())
    if bare:
        root = root._replace(value={"Resources": root})
    if bare or "Resources" in data or "TemplateBody" in data:
        stack = Stack(root, parameters)
        check_parameters([stack], parameters)
        tables = [table for each in stack.with_nested(local_template) for table in each.own_tables()]
        switched_off = ", ".join(table.label for table in stack.own_tables(every_table=True)) if not tables else ""
        return tables, switched_off and f" with these parameters: the Condition of {switched_off} is false"
    if "service" in data or "provider" in data:
        return serverless_stack(root, parameters).own_tables(), " in the `resources` that can be resolved"
    found = _without_parameters(root, data)
    if parameters:
        raise InputError(f"{file} is not a template, so it takes no --parameter")
    return found


def _without_parameters(document: Located, data: Mapping[str, object]) -> tuple[list[ObservedTable], str]:
    root, in_pulumi = Evaluator().cursor(document), pulumi.PulumiEvaluator().cursor(document)
    if "deployment" in data:
        return pulumi.from_export(in_pulumi["deployment"]), ""
    if "checkpoint" in data:
        return pulumi.from_export(in_pulumi["checkpoint"]["latest"]), ""
    if "steps" in data:
        return pulumi.from_preview(in_pulumi), "; a preview lists an unchanged one only with --show-sames"
    if "resource_changes" in data:
        return terraform.from_plan(root), ""
    for shown in ("planned_values", "values"):
        if shown in data:
            return terraform.from_shown_values(root[shown], deployed=shown == "values"), ""
    if "version" in data and ("terraform_version" in data or "resources" in data):
        return terraform.from_state(root), ""
    if described := _described(document):
        return described, ""
    for wrapper in _RESPONSES:
        if wrapper in data:
            return [from_description(root[wrapper])], ""
    # `show -json` of an empty state has nothing but its versions.
    return [], "" if "terraform_version" in data or list(data) == ["format_version"] else f": it is not {_KINDS}"


def _described(document: Located) -> list[ObservedTable]:
    """Each is labelled with its own name, or with its place where that does not tell it from the others."""
    places = {".".join(map(str, branch.path)): branch for branch in _descriptions(document)}
    tables = {
        place: from_description(Evaluator().cursor(branch), request=not place.endswith(_RESPONSES))
        for place, branch in places.items()
    }
    counts = Counter(table.name for table in tables.values())
    return [
        replace(
            table,
            label=table.label if len(tables) == 1 or (table.name and counts[table.name] == 1) else place,
            names=(place, *map(str, places[place].path)),
        )
        for place, table in tables.items()
    ]


def _descriptions(branch: Located) -> Iterator[Located]:
    value = branch.value
    if isinstance(value, dict) and "KeySchema" in value:
        if "IndexName" not in value:
            yield branch
    elif isinstance(value, dict) and "Type" in value and "Properties" in value:
        return  # A template's resource, which only its stack can evaluate.
    elif isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _descriptions(branch.child(key))


def _advice_for(source: Path) -> str | None:
    """What to give instead of a source that only leads to a table's definition. It reads after the source's name."""
    name = source.name.lower()
    if source.is_dir():
        if any(source.glob("*.tf")):
            return f"holds Terraform configuration, which is not evaluated; {_SHOW}"
        return f"is a Pulumi project; give the output of {_PREVIEW}" if (source / "Pulumi.yaml").exists() else None
    if not source.is_file():
        return None
    if name.endswith(_TERRAFORM):
        return f"is Terraform configuration, which is not evaluated; {_SHOW}"
    if name.endswith(_PROGRAMS) and name.startswith("serverless."):
        return "is a program, which is not run; give the output of `serverless print`"
    if name.endswith(_PROGRAMS) or name == "cdk.json":
        return (
            f"is part of a program, which is not run; give the cdk.out of `cdk synth`, the output of {_PREVIEW}, "
            "the table's CreateTable input as JSON, or --table NAME"
        )
    if name.startswith("pulumi.") and name.endswith((".yaml", ".yml")):
        return f"is a Pulumi project's settings; give the output of {_PREVIEW}"
    if is_zipfile(source) or name.endswith(("tfplan", ".plan")):
        return f"is an archive or a saved Terraform plan; for a plan, give what `terraform show -json {source}` prints"
    with source.open("rb") as file:
        start = file.read(65536).replace(b"\0", b"")
    if b'"@module":"terraform.ui"' in start or b"Terraform will perform" in start:
        return f"is the log of `terraform plan`; {_SHOW}"
    return None
