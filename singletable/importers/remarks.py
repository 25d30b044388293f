"""The findings that only a library's models can show."""

from collections.abc import Collection, Iterator

from singletable.base.findings import Finding
from singletable.base.shared_rules import (
    AMBIGUOUS_KEY,
    BLANK_KEY,
    STALE_KEY,
    TABLE_KEY_MISMATCH,
    TTL_MISMATCH,
    UNPROVEN,
    UNSERVED_PATTERN,
)
from singletable.importers.electrodb.sparseness import blank_parts, is_missed_by_updates, is_never_written
from singletable.importers.models import Model, Models
from singletable.importers.node import unread_help
from singletable.importers.source import SourceFile
from singletable.importers.updates import Updates
from singletable.model.access_pattern import TABLE, AccessPattern, WrittenKey
from singletable.model.declaration import Declaration, SchemaPath
from singletable.model.template import fold
from singletable.schema.written_keys import names_in


def remarks(declaration: Declaration, model: Model, typed: Collection[str]) -> Iterator[Finding]:
    """`typed` names the attributes whose values the schema describes."""
    for doubt in model.doubts:
        if not (doubt.settled_by_type and doubt.subject in typed):
            yield UNPROVEN.finding(
                doubt.message,
                at=[declaration.locate(("entities", model.name, doubt.kind, doubt.subject))],
                help=doubt.help,
                parties=[(f"{model.name}.{doubt.subject}", model.name)],
            )
    yield from _missing_dollars(declaration, model)
    yield from _stale_keys(declaration, model)
    yield from _expiry(declaration, model)
    if declaration.settings.library == "electrodb":
        for name, pattern in zip(model.patterns, declaration.entities[model.name].patterns, strict=True):
            if pattern.key and pattern.index != TABLE:
                path = ("entities", model.name, "patterns", name)
                yield from _membership(declaration, model, pattern, model.patterns[name].key or pattern.key, path)
                yield from _blanks(declaration, pattern, pattern.key, path)


def sort_key_mismatch(declaration: Declaration, model: Model) -> Finding:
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


def unread_files(models: Models, source: SourceFile) -> Iterator[Finding]:
    for position, file in enumerate(models.unread):
        yield UNPROVEN.finding(
            f"{file} defines an entity in code that did not run on import, so its keys are not checked",
            at=[source.locate(("unread", position))],
            help=unread_help(models.library),
            parties=[(file,)],
        )


def _stale_keys(declaration: Declaration, model: Model) -> Iterator[Finding]:
    entity = declaration.entities[model.name]
    updates, is_electrodb = Updates(model, entity), declaration.settings.library == "electrodb"
    for name, pattern in zip(model.patterns, entity.patterns, strict=True):
        key = model.patterns[name].key
        if key is None or pattern.index == TABLE:
            continue
        for stale in updates.in_electrodb(pattern, key, name) if is_electrodb else updates.in_onetable(pattern, key):
            yield STALE_KEY.finding(
                stale.message,
                at=[declaration.locate(("entities", model.name, "patterns", name))],
                help=stale.help,
                parties=[(pattern.name, pattern.entity)],
                severity=stale.severity,
            )


def _expiry(declaration: Declaration, model: Model) -> Iterator[Finding]:
    for name, attribute in model.attributes.items():
        is_ttl = declaration.settings.ttl is not None and attribute.field == declaration.settings.ttl
        if is_ttl and attribute.value_type.type != "any" and not attribute.value_type.is_number:
            yield TTL_MISMATCH.finding(
                f"{model.name}.{name} is the table's ttl, but is no number, so DynamoDB never expires these items",
                at=[declaration.locate(("entities", model.name, "attributes", name))],
                help="make it a number in the model, and store the moment of expiry in seconds since 1970",
                parties=[(f"{model.name}.{name}", model.name)],
                severity="error",
            )


def _missing_dollars(declaration: Declaration, model: Model) -> Iterator[Finding]:
    """Both libraries take `{id}` for text. In the table key, that slip makes items overwrite each other."""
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


def _membership(
    declaration: Declaration, model: Model, pattern: AccessPattern, key: WrittenKey, path: SchemaPath
) -> Iterator[Finding]:
    """`key` is the model's own: a `const` refinement makes no attribute vanish for ElectroDB."""
    entity = declaration.entities[pattern.entity]
    at, parties = [declaration.locate(path)], [(pattern.name, pattern.entity)]
    others = [other.key for other in entity.patterns if other.key and other is not pattern and other.by]
    stored = {part.field for other in (entity.key, *others) for part in other.parts}
    if key.opaque and not pattern.when:
        yield UNPROVEN.finding(
            f"a `condition` callback decides which items are in {pattern.name}, and it is opaque: it cannot be read",
            at=at,
            help="say which items it lets in with `when` on the pattern; until then the proofs assume any of them",
            parties=parties,
        )
    if is_never_written(key, stored):
        yield UNSERVED_PATTERN.finding(
            f"{pattern.name} never returns anything: ElectroDB does not write a key that has no attribute in it",
            at=at,
            help="add an attribute to its sort key",
            parties=parties,
        )
    elif is_missed_by_updates(key, entity.attributes, stored) and model.read_only.isdisjoint(names_in(key)):
        names = " and ".join(names_in(key))
        yield UNSERVED_PATTERN.finding(
            f"{pattern.name} misses items that get {names} by an update: ElectroDB then writes only the sort key",
            at=at,
            help=f"set {names} only with `put` or `upsert`, and waive this",
            parties=parties,
            severity="warning",
        )


def _blanks(declaration: Declaration, pattern: AccessPattern, key: WrittenKey, path: SchemaPath) -> Iterator[Finding]:
    for part in blank_parts(key, declaration.entities[pattern.entity].attributes) if key.blank else ():
        names, is_partition = part.template.names, part is key.partition
        outcome = "all in one partition" if is_partition else f"so {pattern.name} returns them"
        cut = fold(part.template.leading_literal, part.template.case)
        yield BLANK_KEY.finding(
            f"ElectroDB puts {pattern.entity} items without {' and '.join(names)} in {pattern.index}, {outcome}",
            at=[declaration.locate((*path, "key", "partition" if is_partition else "sort"))],
            example=f'such an item gets {part.field}="{cut}"',
            help=f"if every item has it, say so under the entity's attributes: `{names[0]}: {{optional: false}}`",
            parties=[(pattern.name, pattern.entity)],
        )
