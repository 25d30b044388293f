from collections.abc import Collection, Sequence

from singletable.base.findings import Finding, Findings, Rule
from singletable.model.declaration import Waiver
from singletable.rules.design.context import DesignContext
from singletable.rules.waivers import REQUESTS

RULE = Rule(
    id="stale-waiver",
    severity="warning",
    when="a waiver for a rule that ran matches nothing",
    why="A waiver that outlives its finding would hide the next one. One that never matched has a mistake in `at`, "
    "which must name every party to the finding.",
    remedy="Delete it, or correct `at`: `check --format json` gives each finding's.",
    example="""
      entities:
        User:
          attributes: {id: id}
          key: {partition: "USER#{id}", sort: USER}
    - waivers: [{rule: hot-partition, at: User, reason: there are few users}]
    """,
)


def unused(
    context: DesignContext, used: Collection[Waiver], ran: Collection[str], standing: Sequence[Finding]
) -> Findings:
    declaration = context.declaration
    in_schema = {*declaration.entities, *context.layout.access_paths}
    for position, waiver in enumerate(declaration.waivers):
        # These two also come from drift, where the party is an index.
        may_be_drift = waiver.rule in ("projection-gap", "unproven") and in_schema.isdisjoint(waiver.at)
        if waiver in used or waiver.rule not in ran or may_be_drift or REQUESTS in waiver.at:
            continue
        yield RULE.finding(
            f"the waiver of {waiver.rule} at {', '.join(waiver.at)} matches no finding",
            at=[context.at("waivers", position)],
            help=_advice(waiver, [finding for finding in standing if finding.rule == waiver.rule]),
        )


def _advice(waiver: Waiver, standing: Sequence[Finding]) -> str:
    entities = {name.partition(".")[0] for name in waiver.at}
    for finding in standing:
        if any(name.partition(".")[0] in entities for party in finding.parties for name in party):
            return f"name every party: at: [{', '.join(party[0] for party in finding.parties)}]"
    if any(not finding.parties for finding in standing):
        return "delete it: what DynamoDB would refuse, or no query could answer, cannot be waived"
    return "delete it"
