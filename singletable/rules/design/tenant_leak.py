from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from singletable.analysis.wildcards import (
    RECORD,
    TENANT,
    Partition,
    PartitionOwner,
    crosses_tenants,
    partition_of,
    partition_owners,
    tenant_slot,
    with_wildcards,
)
from singletable.base.findings import Finding, Findings, Location, Party, Rule
from singletable.base.wording import quoted
from singletable.model.access_pattern import TABLE
from singletable.model.attribute import ValueType
from singletable.model.layout import Key
from singletable.model.template import Slot, Template
from singletable.proof import KeyTrie, Verdict, folds, overlap
from singletable.rules.design.context import DESIGN, DesignContext
from singletable.rules.design.unproven import undecided

RULE = Rule(
    id="tenant-leak",
    severity="error",
    when="a policy for one tenant would match a partition of another, or of what is across tenants",
    why="IAM sees only a request's partition, and has one wildcard, which spans the delimiter. So the tenant must be "
    "in the partition of every entity and pattern, where no other value can be taken for it, and must not be folded "
    "into another tenant.",
    remedy="Put the tenant first in the partition, after a literal and before the delimiter, as an `id` or `:escaped`. "
    "Add it to the pattern's `by`. Or say `tenant: false` on an entity or pattern that is across tenants on purpose.",
    example="""
      table: {tenant: org}
      entities:
        Project:
          attributes: {org: id, id: id}
    -     key: {partition: "PROJECT#{id}", sort: "ORG#{org}"}
    +     key: {partition: "ORG#{org}", sort: "PROJECT#{id}"}
    """,
)


class _GrantedKey(NamedTuple):
    """A key under which a tenant's policy allows `subject`."""

    subject: str
    entity: str
    index: str  # type: ignore[assignment]  # Hides tuple.index, which nothing calls.
    key: Key
    at: Location
    party: Party


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    tenant = context.layout.settings.tenant
    if tenant is None:
        return
    owners = partition_owners(context.layout, retired=False)
    seen = set()
    for use in _granted_keys(context):
        if (partition := (use.entity, use.index, use.key.partition)) in seen:
            continue
        seen.add(partition)
        finding = (
            _missing(context, use, tenant)
            or _folded(context, use, tenant)
            or _crossing(context, use, tenant, owners[use.index])
        )
        if finding:
            yield finding


def _granted_keys(context: DesignContext) -> Iterator[_GrantedKey]:
    layout, settings = context.layout, context.layout.settings
    for name, entity in layout.entities.items():
        if settings.tenant_of(name):
            yield _GrantedKey(name, name, TABLE, entity.key, context.at_key(name, TABLE, "partition"), (name,))
            for claim in entity.claims if settings.tenant in entity.attributes else ():
                at = context.at("entities", name, "unique", claim.name)
                yield _GrantedKey(f"{name}'s unique value {claim.name}", name, TABLE, claim.key, at, (name,))
    for name, access in layout.access_paths.items():
        pattern = access.pattern
        if settings.tenant_of(pattern.entity, name) and settings.tenant in context.attributes(pattern.entity):
            at = context.at_pattern(pattern, *(("key", "partition") if pattern.key else ("by",)))
            yield _GrantedKey(name, pattern.entity, access.index or TABLE, access.key, at, (name, pattern.entity))


def _missing(context: DesignContext, use: _GrantedKey, tenant: str) -> Finding | None:
    if tenant_slot(partition_of(use.key, tenant)):
        return None
    attribute, access = context.attributes(use.entity).get(tenant), context.layout.access_paths.get(use.subject)
    if attribute is None:
        remedy = f"give it the attribute {tenant}, and put {{{tenant}}} in its partition"
    elif access and not access.pattern.key and tenant not in access.pattern.by:
        remedy = f"add {tenant} to `by`"
    else:
        remedy = f"put {{{tenant}}} in the partition"
    example = None
    if attribute and attribute.value_type.fits_template and (pair := _two_values(attribute.value_type)):
        partition = ", ".join(quoted(part.template.text) for part in use.key.partition)
        example = f"{tenant}={pair[0]} and {tenant}={pair[1]} both use {partition}"
    return RULE.finding(
        f"IAM cannot part the tenants of {use.subject}: its partition lacks {tenant}",
        at=[use.at],
        example=example,
        help=f"{remedy}; or say `tenant: false`, if it is across tenants on purpose",
        parties=[use.party],
    )


def _two_values(value_type: ValueType) -> tuple[str, str] | None:
    """The proof's example of two tenants under one constant partition, which meet all of the type's constraints."""
    constant = Template(("partition",))
    verdict = overlap([constant], [constant, Template((Slot(TENANT, value_type),))], differ=[TENANT])
    return (quoted(verdict.right[TENANT]), quoted(verdict.left[TENANT])) if verdict.unsafe else None


def _folded(context: DesignContext, use: _GrantedKey, tenant: str) -> Finding | None:
    """Values that this key folds together are two tenants if any entity tells them apart."""
    found = ((part.template, slot) for part in use.key.partition for slot in part.template.slots if slot.name == tenant)
    template, slot = next(found)
    if (case := template.case or slot.value_type.case) is None:
        return None
    for name, entity in context.layout.entities.items():
        attribute = entity.attributes.get(tenant)
        if attribute is None or not context.layout.settings.tenant_of(name) or not attribute.value_type.fits_template:
            continue
        if pair := folds(Slot(tenant, attribute.value_type), template._replace(case=case)):
            return RULE.finding(
                f"{use.subject} folds {tenant} to {case} case, so tenants that {name} tells apart share its partitions",
                at=[use.at],
                example=f"{tenant}={quoted(pair[0])} and {tenant}={quoted(pair[1])}",
                help=f"give {tenant} `case: {case}` in every entity, or a type that has one case",
                parties=[use.party],
            )
    return None


def _crossing(context: DesignContext, use: _GrantedKey, tenant: str, owners: KeyTrie[PartitionOwner]) -> Finding | None:
    condition = with_wildcards(partition_of(use.key, tenant), keep_tenant=True)
    for owner in sorted(owners.candidates(condition), key=lambda one: (one.entity != use.entity, one.label)):
        # A tenant's entity that lacks the tenant is reported itself.
        is_reported = owner.entity and not owner.tenant and use.index == TABLE
        if owner.label == RECORD or (is_reported and context.layout.settings.tenant_of(owner.label)):
            continue
        if (verdict := crosses_tenants(condition, owner.partition)).safe:
            continue
        whose = "another tenant's" if owner.tenant else "no tenant's"
        message = f"one tenant's policy for {use.subject} can match a partition of {owner.label} that is {whose}"
        if not verdict.unsafe:
            finding = undecided(message, verdict, [use.at], [use.party])
            return replace(finding, help=finding.help and finding.help.replace(TENANT, tenant))
        return RULE.finding(
            message,
            at=[use.at],
            example=_example(condition, owner, verdict, tenant),
            help=f"start the partition with a literal of its own and {{{tenant}}}, and put the delimiter after it; "
            f"if {tenant} can hold the delimiter, make it an `id` or write {{{tenant}:escaped}}",
            parties=[use.party],
        )
    return None


def _example(condition: Partition, owner: PartitionOwner, verdict: Verdict, tenant: str) -> str:
    def in_policy(part: str | Slot, delimiter: str) -> str:
        if isinstance(part, str):
            return part
        return part.render(verdict.left[TENANT], delimiter) if part.name == TENANT else "*"

    allowed = ["".join(in_policy(part, one.delimiter) for part in one.parts) for one in condition]
    stored = ", ".join(quoted(one.render(verdict.right)) for one in owner.partition)
    theirs = f" of {tenant}={quoted(verdict.right[TENANT])}" if owner.tenant else ""
    ours = f"{tenant}={quoted(verdict.left[TENANT])}"
    return f"{ours} is allowed {', '.join(map(quoted, allowed))}, which matches the partition {stored}{theirs}"
