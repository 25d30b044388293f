"""The least IAM policy for some patterns, collections and entities."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from singletable.access.needs import CHANGES, Need, known_names, layouts_of, needs_of, readable_names
from singletable.access.statements import Grant, Statement, like_text
from singletable.access.tenant_tag import TagValues, tenant_forms, two_spellings
from singletable.analysis.wildcards import (
    ANYTHING,
    RECORD,
    TENANT,
    Partition,
    PartitionOwner,
    partition_owners,
    tenant_slot,
    with_wildcards,
)
from singletable.base.errors import InputError
from singletable.base.findings import Finding, SchemaError, in_order
from singletable.base.wording import listed, quoted
from singletable.compiler import Plan
from singletable.model.access_pattern import TABLE
from singletable.model.template import Slot, Template
from singletable.proof import KeyTrie, overlap
from singletable.rules.access import empty_grant, shared_grant, widened_grant
from singletable.rules.design import tenant_leak
from singletable.rules.waivers import apply_waivers

INLINE_POLICY_LIMIT = 10_240
"""The characters that all of a role's inline policies may have."""

_USUAL_ARN_LENGTH = 160
_PREFIX_LENGTHS = (32, 16, 8, 4, 2, 1, 0)


class Policy(NamedTuple):
    """Statements, of which there may be none while a migration has yet to bring a key, and the warnings about them."""

    statements: tuple[Statement, ...]
    findings: tuple[Finding, ...] = ()

    def document(self, arn: str) -> dict[str, Any]:
        return {"Version": "2012-10-17", "Statement": [statement.to_json(arn) for statement in self.statements]}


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
    builder = _PolicyBuilder(plan, needs, tenant_tag)
    findings = [*builder.fit(limit, arn_length), *builder.shared()]
    return Policy(builder.statements(), in_order(apply_waivers(findings, plan.declaration.waivers)[0]))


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


class _PolicyBuilder:
    """The grants for some needs, while they are proved and fitted to a limit."""

    def __init__(self, plan: Plan, needs: Sequence[Need], tag: str | None) -> None:
        self._plan, self._needs, self._tag = plan, needs, tag
        self._owners: dict[str, KeyTrie[PartitionOwner]] = {}
        for index, owners in partition_owners(plan.layout).items():
            trie = self._owners[index] = KeyTrie()
            for owner in owners:
                trie.add(owner.partition, owner)
        self._grants = [self._with_exclusions(grant) for grant in self._grouped()]
        self._tag_values = self._proved_tag_values() if tag else None

    def statements(self) -> tuple[Statement, ...]:
        conditions = self._tag_values.conditions(self._tag) if self._tag_values and self._tag else {}
        return tuple(grant.statement(self._tag, conditions) for grant in self._grants)

    def _condition(self, partition: Partition) -> Partition:
        return with_wildcards(partition, keep_tenant=self._tag is not None)

    def _grouped(self) -> Iterator[Grant]:
        """One grant for each index and set of actions."""
        actions: dict[tuple[str, Partition], frozenset[str]] = {}
        for need in self._needs:
            place = need.index, self._condition(need.partition)
            actions[place] = need.actions.union(actions.get(place, ()))
        groups: dict[tuple[str, frozenset[str], Partition | None], list[Partition]] = {}
        for (index, condition), own in actions.items():
            groups.setdefault((index, own, condition if len(condition) > 1 else None), []).append(condition)
        grants = (Grant(index, own, tuple(allowed)) for (index, own, _), allowed in groups.items())
        yield from sorted(grants, key=lambda grant: (grant.index != TABLE, grant.index, sorted(grant.actions)))

    def _matched(self, index: str, conditions: Iterable[Partition]) -> list[PartitionOwner]:
        found = (
            owner
            for condition in conditions
            for owner in self._owners[index].candidates(condition)
            if not overlap(condition, owner.partition).safe
        )
        return sorted(dict.fromkeys(found), key=lambda owner: owner.label)

    def _with_exclusions(self, grant: Grant) -> Grant:
        """A wildcard spans the delimiter, so `USER#*` must leave out `USER#*#ORDER#*` where that is another's."""
        if len(grant.allowed[0]) > 1:
            return grant
        here = (need.partition for need in self._needs if need.index == grant.index)
        needed = [partition for partition in dict.fromkeys(here) if self._condition(partition) in grant.allowed]
        kept = {with_wildcards(partition, keep_tenant=False) for partition in needed}

        def is_needless(owner: PartitionOwner) -> bool:
            # Only a value that imitates the record's default key is in its partition. A binary one is a wildcard here.
            if owner.label == RECORD and not self._plan.layout.settings.record and not owner.partition[0].slots:
                return owner.partition not in kept
            exclusion = _as_exclusion(owner)
            return exclusion not in kept and all(overlap(exclusion, own).safe for own in needed)

        # A tag is any text, so it can spell the record's key where no valid tenant does.
        record = [owner for owner in self._matched(grant.index, kept) if owner.label == RECORD] if self._tag else []
        needless = filter(is_needless, [*self._matched(grant.index, grant.allowed), *record])
        return grant._replace(excluded=tuple(dict.fromkeys(map(_as_exclusion, needless))))

    def _proved_tag_values(self) -> TagValues:
        partitions = [need.partition for need in self._needs]
        if spellings := two_spellings(tenant_forms(partitions)):
            raise InputError(
                f"no one tag serves these keys, since they spell a tenant as {listed(list(map(quoted, spellings)))}: "
                "give the tenant one type, `width` and `case` in all of them"
            )
        values = TagValues.of(partitions)
        for grant in self._grants:
            narrowed = self._isolated(values, grant)
            if isinstance(narrowed, PartitionOwner):
                message = f"one tenant's policy could match a partition of {narrowed.label} that is not that tenant's"
                raise _leak(message, "start each partition with a literal of its own, the tenant and the delimiter")
            values = narrowed
        return values

    def _isolated(self, values: TagValues, grant: Grant) -> TagValues | PartitionOwner:
        """The tags with which the grant is proved to stay within its tenant, or else whose partitions it may match."""
        for condition in grant.allowed:
            # A tag is any text, so it can match what no valid tenant does.
            near = self._owners[grant.index].candidates(with_wildcards(condition, keep_tenant=False))
            for owner in sorted(near, key=lambda one: one.label):
                if _as_exclusion(owner) not in grant.excluded:
                    if (narrowed := values.narrowed_for(condition, owner)) is None:
                        return owner
                    values = narrowed
        return values

    def fit(self, limit: int, arn_length: int) -> list[Finding]:
        """Widens the largest grants first, and only as far as it must."""

        def size() -> int:
            return _length(Policy(self.statements()).document("x" * arn_length))

        before = list(self._grants)
        for length in (None,) if self._tag else (None, *_PREFIX_LENGTHS):
            for position in sorted(range(len(before)), key=lambda at: -len(self._grants[at].allowed)):
                if size() > limit:
                    self._widen(position, length)
        if size() > limit:
            how = "without crossing tenants" if self._tag else "in any way"
            raise InputError(
                f"the policy has {size():,} characters, and cannot be widened {how} to fit the limit of {limit:,}: "
                "split its patterns and entities between several roles"
            )
        return [
            widened_grant.RULE.finding(
                f"to fit {limit:,} characters, the policy for {_place(new.index)} is widened to "
                + listed(
                    sorted({quoted(", ".join(like_text(part, self._tag) for part in one)) for one in new.allowed})
                ),
                help="split its patterns and entities between several roles",
            )
            for old, new in zip(before, self._grants, strict=True)
            if old != new
        ]

    def _widen(self, position: int, length: int | None) -> None:
        old = self._grants[position]
        cut = dict.fromkeys(tuple(_cut(template, length) for template in one) for one in old.allowed)
        # The record decides what may be deployed, so no widening reaches it.
        reached = [owner for owner in self._matched(old.index, old.allowed) if _as_exclusion(owner) not in old.excluded]
        record = [one.partition for one in self._matched(old.index, cut) if one.label == RECORD and one not in reached]
        new = old._replace(allowed=tuple(cut), excluded=tuple(record) if len(old.allowed[0]) == 1 else ())
        if _length(new.statement(self._tag, {})) >= _length(old.statement(self._tag, {})):
            return
        if self._tag_values:
            if isinstance(values := self._isolated(self._tag_values, new), PartitionOwner):
                return
            self._tag_values = values
        self._grants[position] = new

    def shared(self) -> Iterator[Finding]:
        """What each grant reaches besides the items that the policy is meant to read, or to change."""
        reached: dict[tuple[str, str], dict[str, PartitionOwner]] = {}
        for grant in self._grants:
            changes = not grant.actions.isdisjoint(CHANGES)
            # What may be read in one index is not thereby meant in the table, which may hold more of it.
            near = (need for need in self._needs if need.index in (TABLE, grant.index))
            meant = {need.label for need in near if not changes or not need.actions.isdisjoint(CHANGES)}
            for owner in self._matched(grant.index, grant.allowed):
                if owner.label not in meant and _as_exclusion(owner) not in grant.excluded:
                    reached.setdefault((grant.index, "change" if changes else "read"), {})[owner.label] = owner
        for (index, verb), owners in reached.items():
            entities = [owner.entity for owner in owners.values() if owner.entity]
            yield shared_grant.RULE.finding(
                f"the policy can also {verb} {listed(sorted(owners), most=20)} in {_place(index)}, "
                "since IAM cannot tell their partitions from those that it allows",
                at=[self._plan.declaration.locate(("entities", name)) for name in entities[:3]],
                help="name them in the grant too, give them partitions of their own, or waive this",
                parties=[(name,) for name in entities],
            )


def _as_exclusion(owner: PartitionOwner) -> Partition:
    return with_wildcards(owner.partition, keep_tenant=False)


def _cut(template: Template, length: int | None) -> Template:
    """Its start and a wildcard: up to the character after the tenant, or else `length` of its first literal."""
    parts = template.parts
    tenant = next((at for at, part in enumerate(parts) if isinstance(part, Slot) and part.name == TENANT), None)
    if tenant is None:
        kept: Sequence[str | Slot] = [template.leading_literal[:length]]
    else:
        kept = [*parts[: tenant + 1], *(part[0] for part in parts[tenant + 1 : tenant + 2] if isinstance(part, str))]
    return template if tuple(kept) == parts else Template.of([*kept, ANYTHING], None, template.delimiter)


def _length(document: Mapping[str, Any] | Statement) -> int:
    return len(json.dumps(document, separators=(",", ":")))


def _place(index: str) -> str:
    return "the table" if index == TABLE else index
