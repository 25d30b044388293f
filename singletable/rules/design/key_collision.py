from singletable.analysis.overlaps import key_overlap
from singletable.base.findings import Finding
from singletable.base.rule import Findings, Rule
from singletable.base.wording import an
from singletable.model.access_pattern import TABLE
from singletable.model.key_condition import KeyCondition
from singletable.model.layout import Key
from singletable.rules.design import examples, record
from singletable.rules.design.context import DESIGN, DesignContext, Role
from singletable.rules.design.repairs import own_prefix, to_mend_first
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
            pair = [(one.entity, left), (other.entity, right)]
            yield _finding(context, *(pair if to_mend_first(context, *pair) else reversed(pair)))
    yield from _with_the_record(context)
    yield from _with_claims(context)


def _with_claims(context: DesignContext) -> Findings:
    """Claims of different names differ in a literal, so only other items can meet them."""
    reserved = record.record_key_in(context.layout, TABLE)
    for claimant, claimed in context.claim_sets[TABLE].members:
        declared = context.at("entities", claimant.entity, "unique", label="has claims")
        near = context.key_sets[TABLE].near(KeyCondition(claimed.parts, None))
        for member, key in near:
            claim, parties = f"{an(member.entity)} can overwrite a {claimant}", [(member.entity,), (claimant.entity,)]
            at = [context.at_key(member.entity, TABLE, "partition"), declared]
            if (verdict := key_overlap(key, claimed)).unsafe:
                where = examples.stored(key.parts, verdict.left)
                yield RULE.finding(
                    claim,
                    at=at,
                    example=f"{examples.item(member.entity, verdict.left)} and the claim on "
                    f"{examples.values(verdict.right)} are both stored at {where}",
                    help=f"start the partition or sort key of {member.entity} with a literal other than UNIQUE",
                    parties=parties,
                )
            elif not verdict.safe:
                yield undecided(claim, verdict, at, parties)
        if reserved and not key_overlap(claimed, reserved).safe:
            at, message = [context.at("table", "record"), declared], f"a {claimant} can have the record's key"
            yield RULE.finding(message, at=at, help=record.HELP, parties=[(claimant.entity,)])


def _with_the_record(context: DesignContext) -> Findings:
    reserved = record.record_key_in(context.layout, TABLE)
    for member, key in context.key_sets[TABLE].near(KeyCondition(reserved.parts, None)) if reserved else ():
        if not (reserved and record.is_provable(context.layout, key.templates)):
            continue
        claim, parties = f"{an(member.entity)} can overwrite the table's record", [(member.entity,)]
        at = [context.at_key(member.entity, TABLE, "partition"), context.at("table", "record")]
        if (verdict := key_overlap(key, reserved)).unsafe:
            example = f"{examples.item(member.entity, verdict.left)} is stored at {examples.stored(reserved.parts, {})}"
            yield RULE.finding(claim, at=at, example=example, help=record.HELP, parties=parties)
        elif not verdict.safe:
            yield undecided(claim, verdict, at, parties)


def _finding(context: DesignContext, culprit: tuple[str, Key], victim: tuple[str, Key]) -> Finding:
    (entity, key), (other, other_key) = culprit, victim
    role: Role = "sort" if key.sort else "partition"
    at = [
        context.at_key(entity, TABLE, role, "can have the same value"),
        context.at_key(other, TABLE, role, f"{other}'s {role} key"),
    ]
    parties = sorted([(entity,), (other,)])
    verdict = key_overlap(key, other_key)
    if not verdict.unsafe:
        return undecided(f"{an(entity)} can overwrite {an(other)}", verdict, at, parties)
    return RULE.finding(
        f"{an(entity)} can overwrite {an(other)}",
        at=at,
        example=f"{examples.item(other, verdict.right)} and {examples.item(entity, verdict.left)} "
        f"are both stored at {examples.stored(key.parts, verdict.left)}",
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
