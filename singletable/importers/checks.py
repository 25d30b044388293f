"""The findings about a library's models that hold for every library."""

from collections.abc import Iterator

from singletable.base.findings import Finding
from singletable.base.shared_rules import AMBIGUOUS_KEY, TABLE_KEY_MISMATCH, TTL_MISMATCH, UNPROVEN
from singletable.documents.document import Document
from singletable.importers.importer import importer_for, unread_help
from singletable.importers.models import ImportedKey, Model, Models
from singletable.importers.refining import states_type
from singletable.model.access_pattern import TABLE
from singletable.model.declaration import Declaration
from singletable.model.template import fold
from singletable.schema import Entity, Schema
from singletable.schema.written_keys import names_in


def check_models(declaration: Declaration, schema: Schema, models: Models, source: Document) -> Iterator[Finding]:
    for model in models.entities.values():
        if model.name not in declaration.entities:
            yield _sort_key_mismatch(declaration, model)
    yield from _unread_files(models, source)
    for name in declaration.entities:
        yield from _check_model(declaration, models.entities[name], schema.entities.get(name))


def _check_model(declaration: Declaration, model: Model, refinement: Entity | None) -> Iterator[Finding]:
    typed = {name for name, given in refinement.attributes.items() if states_type(given)} if refinement else ()
    for uncertainty in model.uncertainties:
        if not (uncertainty.settled_by_type and uncertainty.subject in typed):
            yield UNPROVEN.finding(
                uncertainty.message,
                at=[declaration.locate(("entities", model.name, uncertainty.kind, uncertainty.subject))],
                help=uncertainty.help,
                parties=[(f"{model.name}.{uncertainty.subject}", model.name)],
            )
    yield from _missing_dollars(declaration, model)
    yield from _ttl_mismatches(declaration, model)
    check = importer_for(str(declaration.settings.library)).check
    for name, pattern in model.patterns.items():
        if pattern.key and pattern.index != TABLE:
            yield from check(ImportedKey(declaration, model, name, pattern.key))


def _sort_key_mismatch(declaration: Declaration, model: Model) -> Finding:
    sort_key = declaration.settings.sort_key
    has = f"the sort key {model.sort_field}" if model.sort_field else "no sort key"
    return TABLE_KEY_MISMATCH.finding(
        f"{model.name} has {has}, but the table has {sort_key.name if sort_key else 'none'},"
        " so DynamoDB refuses its requests; it is left out of the other checks",
        at=[declaration.locate(("entities", model.name, "key"))],
        help=(f'give its table index `sk: {{field: "{sort_key.name}", ...}}`' if sort_key else "remove its `sk`")
        + ", or import it into the schema of its own table",
        parties=[(model.name,)],
    )


def _unread_files(models: Models, source: Document) -> Iterator[Finding]:
    for position, file in enumerate(models.unread):
        yield UNPROVEN.finding(
            f"{file} defines an entity in code that did not run on import, so its keys are not checked",
            at=[source.locate(("unread", position))],
            help=unread_help(models.library),
            parties=[(file,)],
        )


def _ttl_mismatches(declaration: Declaration, model: Model) -> Iterator[Finding]:
    ttl = declaration.settings.ttl
    for name, attribute in model.attributes.items():
        if ttl and attribute.field == ttl and attribute.value_type.kind not in ("any", "number"):
            yield TTL_MISMATCH.finding(
                f"{model.name}.{name} is the table's ttl, but is no number, so DynamoDB never expires these items",
                at=[declaration.locate(("entities", model.name, "attributes", name))],
                help="make it a number in the model, and store the moment of expiry in seconds since 1970",
                parties=[(f"{model.name}.{name}", model.name)],
                severity="error",
            )


def _missing_dollars(declaration: Declaration, model: Model) -> Iterator[Finding]:
    """A library takes `{id}` for text. In the table key, that slip makes items overwrite each other."""
    for role, part in zip(("partition", "sort"), model.key.parts, strict=False):
        texts = [piece for piece in part.template.parts if isinstance(piece, str)]
        for name in sorted(model.attributes.keys() - set(names_in(model.key))):
            if any(fold(f"{{{name}}}", part.template.case) in text for text in texts):
                yield AMBIGUOUS_KEY.finding(
                    f"{model.name} items that differ only in {name} overwrite each other: {{{name}}} is plain text",
                    at=[declaration.locate(("entities", model.name, "key", role))],
                    help=f"write ${{{name}}} in the template",
                    parties=[(model.name,)],
                )
