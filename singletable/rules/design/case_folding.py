from singletable.analysis.times import is_instant
from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed, quoted, words
from singletable.keys.folding import FoldedCondition, effective_condition
from singletable.model.libraries import library_named
from singletable.model.template import Slot, Template
from singletable.proof import folds, shortest_bytes
from singletable.rules.design.context import DESIGN, DesignContext

RULE = Rule(
    id="case-folding",
    severity="warning",
    when="a key part's `case` merges distinct values (one finding for a schema), or widens a `when`",
    why='Under a key\'s `case`, the ids "aB" and "Ab" give one key: in a table key, one item overwrites the other. The '
    "other rules compare after folding, and take such values as equal. ElectroDB lower-cases keys by default. "
    "Generated ids are left alone, since two never differ only in case: those that a model's `default` function makes, "
    "references to them, those named like `uuid` or `nanoid`, and those of a `pattern` that needs 16 characters. "
    "So is a time such as `createdAt`.",
    remedy="Where that is meant, as for an email, put `case` on the attribute. Where the values have one case, give it "
    "a type that says so, such as `ulid` or `uuid`. Otherwise remove `case` from the key, or give an ElectroDB key "
    '`casing: "none"`. That changes the keys, so it is only for an entity with no stored items.',
    example="""
      entities:
        Link:
          attributes: {code: id}
    -     key: {partition: {template: "LINK#{code}", case: lower}, sort: LINK}
    +     key: {partition: "LINK#{code}", sort: LINK}
    """,
)
_GENERATORS = frozenset({"uuid", "ulid", "guid", "nanoid", "ksuid", "cuid"})
_GENERATED_LENGTH = 16


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    yield from _merged_values(context)
    yield from _folded_conditions(context)


def _folded_conditions(context: DesignContext) -> Findings:
    for name, access in context.layout.access_paths.items():
        entity = context.layout.entities[access.pattern.entity]
        for clause in access.pattern.when:
            folded = effective_condition(clause, entity)
            if isinstance(folded, FoldedCondition) and not folded.folding.pad:
                for value in [value for value in folded.values if folded.folding.form(value) != value][:1]:
                    form = quoted(folded.folding.form(value))
                    yield RULE.finding(
                        f"{name} also selects {folded.attribute}={form}: it is stored only in keys, which fold it",
                        at=[context.at("entities", entity.name, "patterns", name.partition(".")[2], "when")],
                        help=f"write {form} for {quoted(value)}, or store {folded.attribute} to compare it exactly",
                        parties=[(name, entity.name)],
                    )


def _merged_values(context: DesignContext) -> Findings:
    references = _references(context)
    merges = [
        (written, slot.name, pair)
        for written in context.written
        if written.part.template.case
        for slot in written.part.template.slots
        if not _is_generated(context, written.entity, slot, references) and (pair := folds(slot, written.part.template))
    ]
    if not merges:
        return
    keep_case = library_named(context.layout.settings.library).keep_case
    first, name, (one, other) = merges[0]
    attributes = sorted({f"{written.entity}.{name}" for written, name, _ in merges})
    yield RULE.finding(
        f"keys cannot tell apart values of {listed(attributes)} that differ only in case",
        at=[context.at(*first.path)],
        example=f"{first.entity}'s {name}={quoted(one)} and {name}={quoted(other)} give one {first.role} key",
        help=f"where that is meant, give the attribute `case: {first.part.template.case}`; "
        f"for a generated id, state its type, as in `{name}: ulid` or `uuid`; else {keep_case}, "
        "but only if no items are stored yet, since that changes their keys",
        parties=sorted({tuple(dict.fromkeys((written.entity, written.owner))) for written, _, _ in merges}),
    )


def _references(context: DesignContext) -> set[tuple[str, ...]]:
    """The words by which other entities name a generated id: `userId` for User's `id`, or for its `userId`."""
    return {
        (*words(entity.name), "id") if words(name) == ["id"] else tuple(words(name))
        for entity in context.declaration.entities.values()
        for name in entity.generated
        if words(name)[-1:] == ["id"]
    }


def _is_generated(context: DesignContext, entity: str, slot: Slot, references: set[tuple[str, ...]]) -> bool:
    said, value_type = tuple(words(slot.name)), slot.value_type
    if value_type.choices or value_type.definition.human:
        return False
    return (
        slot.name in context.declaration.entities[entity].generated
        or said in references
        or is_instant(slot)
        or not _GENERATORS.isdisjoint(said)
        or (value_type.pattern is not None and shortest_bytes(Template.of([slot])) >= _GENERATED_LENGTH)
    )
