"""The findings that only a library's models can show."""

from collections.abc import Collection, Iterator

from singletable.findings import Finding
from singletable.importers.electrodb.sparseness import blank_parts, is_missed_by_updates, is_never_written
from singletable.importers.models import Model
from singletable.model.declaration import Declaration, SchemaPath
from singletable.model.question import TABLE, Question, WrittenKey
from singletable.model.template import fold
from singletable.rules.design import ambiguous_key, unproven, unserved_pattern
from singletable.rules.input import blank_key
from singletable.schema.written_keys import names_in


def remarks(declaration: Declaration, model: Model, typed: Collection[str]) -> Iterator[Finding]:
    """`typed` names the attributes whose values the schema describes."""
    for doubt in model.doubts:
        if not (doubt.settled_by_type and doubt.subject in typed):
            yield unproven.RULE.finding(
                doubt.message,
                at=[declaration.locate(("entities", model.name, doubt.kind, doubt.subject))],
                help=doubt.help,
                parties=[(f"{model.name}.{doubt.subject}", model.name)],
            )
    yield from _missing_dollars(declaration, model)
    if declaration.settings.library == "electrodb":
        for name, question in zip(model.patterns, declaration.entities[model.name].questions, strict=True):
            if question.key and question.index != TABLE:
                path = ("entities", model.name, "patterns", name)
                yield from _membership(declaration, model, question, model.patterns[name].key or question.key, path)
                yield from _blanks(declaration, question, question.key, path)


def _missing_dollars(declaration: Declaration, model: Model) -> Iterator[Finding]:
    """Both libraries take `{id}` for text. In the table key, that slip makes items overwrite each other."""
    for role, part in zip(("partition", "sort"), model.key.parts, strict=False):
        texts = [piece for piece in part.template.parts if isinstance(piece, str)]
        for name in sorted(model.attributes.keys() - set(names_in(model.key))):
            if any(fold(f"{{{name}}}", part.template.case) in text for text in texts):
                yield ambiguous_key.RULE.finding(
                    f"{model.name} items that differ only in {name} overwrite each other: {{{name}}} is plain text",
                    at=[declaration.locate(("entities", model.name, "key", role))],
                    help=f"write ${{{name}}} in the template",
                    parties=[(model.name,)],
                )


def _membership(
    declaration: Declaration, model: Model, question: Question, key: WrittenKey, path: SchemaPath
) -> Iterator[Finding]:
    """`key` is the model's own: a `const` refinement makes no attribute vanish for ElectroDB."""
    entity = declaration.entities[question.entity]
    at, parties = [declaration.locate(path)], [(question.name, question.entity)]
    others = [other.key for other in entity.questions if other.key and other is not question and other.by]
    stored = {part.field for other in (entity.key, *others) for part in other.parts}
    if key.opaque and not question.when:
        yield unproven.RULE.finding(
            f"a `condition` callback decides which items are in {question.name}, and it is opaque: it cannot be read",
            at=at,
            help="say which items it lets in with `when` on the pattern; until then the proofs assume any of them",
            parties=parties,
        )
    if is_never_written(key, stored):
        yield unserved_pattern.RULE.finding(
            f"{question.name} never returns anything: ElectroDB does not write a key that has no attribute in it",
            at=at,
            help="add an attribute to its sort key",
            parties=parties,
        )
    elif is_missed_by_updates(key, entity.attributes, stored) and model.read_only.isdisjoint(names_in(key)):
        names = " and ".join(names_in(key))
        yield unserved_pattern.RULE.finding(
            f"{question.name} misses items that get {names} by an update: ElectroDB then writes only the sort key",
            at=at,
            help=f"set {names} only with `put` or `upsert`, and waive this",
            parties=parties,
            severity="warning",
        )


def _blanks(declaration: Declaration, question: Question, key: WrittenKey, path: SchemaPath) -> Iterator[Finding]:
    for part in blank_parts(key, declaration.entities[question.entity].attributes) if key.blank else ():
        names, is_partition = part.template.names, part is key.partition
        outcome = "all in one partition" if is_partition else f"so {question.name} returns them"
        cut = fold(part.template.leading_literal, part.template.case)
        yield blank_key.RULE.finding(
            f"ElectroDB puts {question.entity} items without {' and '.join(names)} in {question.index}, {outcome}",
            at=[declaration.locate((*path, "key", "partition" if is_partition else "sort"))],
            example=f'such an item gets {part.field}="{cut}"',
            help=f"if every item has it, say so under the entity's attributes: `{names[0]}: {{optional: false}}`",
            parties=[(question.name, question.entity)],
        )
