from singletable.analysis.overlaps import partition_overlap
from singletable.base.findings import Finding, Findings, Rule
from singletable.base.wording import listed
from singletable.model.layout import Key
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.rules.design.counterexamples import fields_text, item_text
from singletable.rules.design.suggestions import easier_first, own_prefix
from singletable.rules.design.unproven import undecided

RULE = Rule(
    id="partition-collision",
    severity="error",
    when="two entities' keys on one GSI can have the same partition value, and share no collection",
    why="A reader that sends only the partition gets both entities' items. An item is in an index whenever it carries "
    "the index's key fields, so an entity can collide there without a pattern of its own. Two entities that no "
    "pattern reads from that index are left alone.",
    remedy="Give one partition its own prefix; or name a `collection` on both patterns, if they share the partition on "
    "purpose; or set `isolation: prefix` under `table`, if every reader sends the sort "
    "prefix, as the key builder does.",
    example="""
      entities:
        Order:
          attributes: {id: id, store: id}
          key: {partition: "ORDER#{id}", sort: ORDER}
          patterns: {of_store: {index: gsi1, key: {partition: "STORE#{store}", sort: ORDER}}}
        Clerk:
          attributes: {id: id, store: id}
          key: {partition: "CLERK#{id}", sort: CLERK}
    -     patterns: {of_store: {index: gsi1, key: {partition: "STORE#{store}", sort: CLERK}}}
    +     patterns: {of_store: {index: gsi1, key: {partition: "STAFF#{store}", sort: CLERK}}}
    """,
)


@DESIGN.register(RULE, guards_steps=True)
def check(context: DesignContext) -> Findings:
    if context.layout.settings.isolation == "prefix":
        return
    for index in context.layout.table.global_indexes:
        for (one, left), (other, right) in context.key_sets[index.name].equal_pairs(partitions_only=True):
            if _must_differ(context, index.name, one.entity, other.entity) and not partition_overlap(left, right).safe:
                yield _finding(context, index.name, *easier_first(context, (one.entity, left), (other.entity, right)))


def _must_differ(context: DesignContext, index: str, one: str, other: str) -> bool:
    return (
        one != other
        and bool(context.reads_of(one, index) or context.reads_of(other, index))
        and context.collections_of(one, index).isdisjoint(context.collections_of(other, index))
    )


def _finding(context: DesignContext, index: str, culprit: tuple[str, Key], victim: tuple[str, Key]) -> Finding:
    (entity, key), (other, other_key) = culprit, victim
    at = [
        context.at_key(entity, index, "partition", "can have the same value"),
        context.at_key(other, index, "partition", f"{other}'s partition"),
    ]
    parties = sorted([context.party(entity, index), context.party(other, index)])
    message = f"a partition of {index} can hold both {entity} and {other} items"
    verdict = partition_overlap(key, other_key)
    if not verdict.unsafe:
        return undecided(message, verdict, at, parties)
    if context.is_written(entity, index):
        apart = own_prefix(entity, key, ("partition",), lambda new: partition_overlap(new, other_key).safe)
    else:
        apart = f"keep {entity}'s values of {listed([part.field for part in key.partition])} apart from {other}'s"
    return RULE.finding(
        message,
        at=at,
        example=f"{item_text(other, verdict.right)} and {item_text(entity, verdict.left)} "
        f"both have {fields_text(key.partition, verdict.left)}",
        help=f"{apart}; or give both patterns one `collection`, if they share the partition on purpose; "
        "or set `isolation: prefix`, if every reader sends the sort prefix",
        parties=parties,
    )
