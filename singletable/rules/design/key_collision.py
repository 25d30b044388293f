from singletable.analysis.overlaps import key_overlap
from singletable.base.findings import Finding, Findings, Rule
from singletable.base.wording import an
from singletable.model.access_pattern import TABLE
from singletable.model.key_condition import KeyCondition
from singletable.model.layout import Key
from singletable.rules.design.context import DESIGN, DesignContext, last_role
from singletable.rules.design.counterexamples import fields_text, item_text, values_text
from singletable.rules.design.reserved_items import MOVE_THE_RECORD, can_match_record, record_key
from singletable.rules.design.suggestions import easier_first, own_prefix
from singletable.rules.design.unproven import undecided

RULE = Rule(
    id="key-collision",
    severity="error",
    when="two entities can have the same table key, or one can have the record's or a claim's",
    why="A put replaces whatever lies at its key. When two entities can build the same one, writing the second "
    "destroys the first, and DynamoDB reports nothing.",
    remedy="Give one of the keys a prefix of its own, or narrow the types so that the values cannot meet: a `ulid` is "
    "never a `uuid`, and enums with no common value never agree. Where the two share one namespace on "
    "purpose, as users and organizations may, a prefix would let both take the same name: waive the finding instead, "
    "and create the items only with `attribute_not_exists` on the table key.",
    example="""
      entities:
        Order:
          attributes: {user: id, id: id}
          key: {partition: "USER#{user}", sort: "DOC#{id}"}
        Invoice:
          attributes: {user: id, id: id}
    -     key: {partition: "USER#{user}", sort: "DOC#{id}"}
    +     key: {partition: "USER#{user}", sort: "INVOICE#{id}"}
    """,
)


@DESIGN.register(RULE, guards_steps=True)
def check(context: DesignContext) -> Findings:
    for (one, left), (other, right) in context.key_sets[TABLE].equal_pairs():
        if one.entity != other.entity and not key_overlap(left, right).safe:
            yield _finding(context, *easier_first(context, (one.entity, left), (other.entity, right)))
    record = record_key(context.layout)
    yield from _with_the_record(context, record)
    yield from _with_claims(context, record)


def _with_claims(context: DesignContext, record: Key) -> Findings:
    """Claims of different names differ in a literal, so only other items can meet them."""
    for claim, claim_key in context.claim_sets[TABLE].members:
        declared = context.at("entities", claim.entity, "unique", label="has claims")
        for member, key in context.key_sets[TABLE].near(KeyCondition(claim_key.parts, None)):
            message, parties = f"{an(member.entity)} can overwrite a {claim}", [(member.entity,), (claim.entity,)]
            at = [context.at_key(member.entity, TABLE, "partition"), declared]
            if (verdict := key_overlap(key, claim_key)).unsafe:
                where = fields_text(key.parts, verdict.left)
                yield RULE.finding(
                    message,
                    at=at,
                    example=f"{item_text(member.entity, verdict.left)} and the claim on "
                    f"{values_text(verdict.right)} are both stored at {where}",
                    help=f"start the partition or sort key of {member.entity} with a literal other than UNIQUE",
                    parties=parties,
                )
            elif not verdict.safe:
                yield undecided(message, verdict, at, parties)
        if not key_overlap(claim_key, record).safe:
            at, message = [context.at("table", "record"), declared], f"a {claim} can have the record's key"
            yield RULE.finding(message, at=at, help=MOVE_THE_RECORD, parties=[(claim.entity,)])


def _with_the_record(context: DesignContext, record: Key) -> Findings:
    for member, key in context.key_sets[TABLE].near(KeyCondition(record.parts, None)):
        if not can_match_record(context.layout, key.templates):
            continue
        message, parties = f"{an(member.entity)} can overwrite the table's record", [(member.entity,)]
        at = [context.at_key(member.entity, TABLE, "partition"), context.at("table", "record")]
        if (verdict := key_overlap(key, record)).unsafe:
            example = f"{item_text(member.entity, verdict.left)} is stored at {fields_text(record.parts, {})}"
            yield RULE.finding(message, at=at, example=example, help=MOVE_THE_RECORD, parties=parties)
        elif not verdict.safe:
            yield undecided(message, verdict, at, parties)


def _finding(context: DesignContext, culprit: tuple[str, Key], victim: tuple[str, Key]) -> Finding:
    (entity, key), (other, other_key) = culprit, victim
    role = last_role(key)
    at = [
        context.at_key(entity, TABLE, role, "can have the same value"),
        context.at_key(other, TABLE, role, f"{other}'s {role} key"),
    ]
    message, parties = f"{an(entity)} can overwrite {an(other)}", sorted([(entity,), (other,)])
    verdict = key_overlap(key, other_key)
    if not verdict.unsafe:
        return undecided(message, verdict, at, parties)
    return RULE.finding(
        message,
        at=at,
        example=f"{item_text(other, verdict.right)} and {item_text(entity, verdict.left)} "
        f"are both stored at {fields_text(key.parts, verdict.left)}",
        help=_remedy(entity, key, other, other_key),
        parties=parties,
    )


def _remedy(entity: str, key: Key, other: str, other_key: Key) -> str:
    apart = own_prefix(entity, key, ("sort", "partition"), lambda new: key_overlap(new, other_key).safe)
    if not key.names or not other_key.names:
        return apart
    return (
        f"{apart}; but if they share one namespace on purpose, that would let both take the same name, so keep the "
        f"keys, give each a `const` attribute to tell their items apart, "
        f"create items only with `attribute_not_exists`, and add the waiver "
        f"`{{rule: key-collision, at: [{', '.join(sorted((entity, other)))}], reason: one namespace}}`"
    )
