"""The least IAM policy for some patterns, collections and entities."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from singletable.access.grants import Owners, least_grants
from singletable.access.needs import CHANGES, Need, known_names, layouts_of, needs_of, readable_names
from singletable.access.statements import Grant, Statement, document
from singletable.access.tenant_tag import TagValues, tenant_forms, two_spellings
from singletable.access.widening import Draft, fitted
from singletable.analysis.wildcards import PartitionOwner, tenant_slot
from singletable.base.errors import InputError
from singletable.base.findings import Finding, SchemaError, in_order
from singletable.base.wording import listed, quoted
from singletable.compiler import Plan
from singletable.model.access_pattern import TABLE
from singletable.rules.access import empty_grant, shared_grant
from singletable.rules.design import tenant_leak
from singletable.rules.waivers import apply_waivers

INLINE_POLICY_LIMIT = 10_240
"""The characters that all of a role's inline policies may have."""

_USUAL_ARN_LENGTH = 160


class Policy(NamedTuple):
    """Statements, of which there may be none while a migration has yet to bring a key, and the warnings about them."""

    statements: tuple[Statement, ...]
    findings: tuple[Finding, ...] = ()

    def document(self, arn: str) -> dict[str, Any]:
        return document(self.statements, arn)


def policy(
    plan: Plan,
    *,
    read: str | Iterable[str] = (),
    write: str | Iterable[str] = (),
    tenant_tag: str | None = None,
    limit: int = INLINE_POLICY_LIMIT,
    arn_length: int = _USUAL_ARN_LENGTH,
) -> Policy:
    """What the client needs at this step of the lock and the one before, in at most `limit` characters.

    Raises InputError for what cannot be granted, and SchemaError with `tenant-leak` for what would cross tenants.
    """
    layouts = layouts_of(plan.lock)
    readable = {name for layout in layouts for name in readable_names(layout)}
    read = known_names(read, readable, "read", "entity, collection or queried pattern")
    write = known_names(write, {name for layout in layouts for name in layout.entities}, "write", "entity")
    if not read and not write:
        raise InputError("a policy needs something to read or to write")
    if tenant_tag is not None:
        _check_tag(plan, tenant_tag)
    needs = _needs(plan, read, write, for_tenant=tenant_tag is not None)
    if not needs:
        message = f"the policy allows nothing until the migration brings {listed([*read, *write])}"
        return Policy((), (empty_grant.RULE.finding(message),))
    owners = Owners(plan.layout)
    grants = tuple(least_grants(needs, owners, for_tenant=tenant_tag is not None))
    exact = Draft(grants, tenant_tag, _proved_tag_values(needs, grants, owners) if tenant_tag else None)
    draft, findings = fitted(exact, owners, limit, arn_length)
    findings += _shared(plan, needs, draft.grants, owners)
    return Policy(draft.statements(), in_order(apply_waivers(findings, plan.declaration.waivers)[0]))


def _check_tag(plan: Plan, tag: str) -> None:
    if plan.layout.settings.tenant is None:
        raise InputError("a tenant's tag needs a schema with a tenant: add `table: {tenant: ATTRIBUTE}`")
    if not re.fullmatch(r"[\w .:/=+@-]{1,128}", tag):
        raise InputError(f"{quoted(tag)} cannot name a tag: AWS takes up to 128 letters, digits, spaces and _.:/=+-@")


def _needs(plan: Plan, read: Sequence[str], write: Sequence[str], *, for_tenant: bool) -> list[Need]:
    needs = list(needs_of(plan.layout, read, write))
    for need in needs if for_tenant else ():
        if need.is_across_tenants:
            raise _leak(f"{need.asker} is across tenants, so it is in no tenant's policy", "grant it to another role")
        if not tenant_slot(need.partition):
            message = f"IAM cannot part the tenants of {need.asker}: a partition that it uses lacks the tenant"
            later = f"until the migration has moved it, grant {need.asker} without the tenant's tag"
            raise _leak(message, later if plan.lock.migration else "mend the waived finding")
    indexes = {TABLE, *(index.name for index in plan.table.indexes)}
    for need in needs_of(plan.lock.previous, read, write) if plan.lock.previous else ():
        # Code that used a key without the tenant cannot have run under a tenant's policy.
        if need.index in indexes and not (for_tenant and (need.is_across_tenants or not tenant_slot(need.partition))):
            needs.append(need)
    return needs


def _leak(message: str, help: str) -> SchemaError:
    return SchemaError([tenant_leak.RULE.finding(message, help=help)])


def _proved_tag_values(needs: Sequence[Need], grants: Iterable[Grant], owners: Owners) -> TagValues:
    forms = tenant_forms(need.partition for need in needs)
    if spellings := two_spellings(forms):
        raise InputError(
            f"no one tag serves these keys, since they spell a tenant as {listed(list(map(quoted, spellings)))}: "
            "give the tenant one type, `width` and `case` in all of them, and the table a `delimiter` that it lacks"
        )
    values = TagValues.of(forms)
    for grant in grants:
        narrowed = values.isolating(grant, owners)
        if isinstance(narrowed, PartitionOwner):
            message = f"one tenant's policy could match a partition of {narrowed.label} that is not that tenant's"
            raise _leak(message, "start each partition with a literal of its own, the tenant and the delimiter")
        values = narrowed
    return values


def _shared(plan: Plan, needs: Sequence[Need], grants: Iterable[Grant], owners: Owners) -> Iterator[Finding]:
    """What each grant reaches besides the items that the policy is meant to read, or to change."""
    reached: dict[tuple[str, str], dict[str, PartitionOwner]] = {}
    for grant in grants:
        changes = not grant.actions.isdisjoint(CHANGES)
        # What may be read in one index is not thereby meant in the table, which may hold more of it.
        near = (need for need in needs if need.index in (TABLE, grant.index))
        meant = {need.label for need in near if not changes or not need.actions.isdisjoint(CHANGES)}
        for owner in owners.reached(grant):
            if owner.label not in meant:
                reached.setdefault((grant.place, "change" if changes else "read"), {})[owner.label] = owner
    for (place, verb), others in reached.items():
        entities = [owner.entity for owner in others.values() if owner.entity]
        yield shared_grant.RULE.finding(
            f"the policy can also {verb} {listed(sorted(others), most=20)} in {place}, "
            "since IAM cannot tell their partitions from those that it allows",
            at=[plan.declaration.locate(("entities", name)) for name in entities[:3]],
            help="name them in the grant too, give them partitions of their own, or waive this",
            parties=[(name,) for name in entities],
        )
