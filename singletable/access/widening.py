"""Fits a policy into AWS's limit on its length, by shorter prefixes."""

import json
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from singletable.access.grants import Owners
from singletable.access.statements import Grant, Statement, document, like_text
from singletable.access.tenant_tag import TagValues
from singletable.analysis.wildcards import ANYTHING, RECORD, TENANT, PartitionOwner
from singletable.base.errors import InputError
from singletable.base.findings import Finding
from singletable.base.wording import listed, quoted
from singletable.model.template import Slot, Template
from singletable.rules.access import widened_grant

_PREFIX_LENGTHS = (32, 16, 8, 4, 2, 1, 0)


class Draft(NamedTuple):
    """A policy's grants. A tenant's policy also has its tag, and the values with which the grants are proved."""

    grants: tuple[Grant, ...]
    tag: str | None = None
    tag_values: TagValues | None = None

    def statements(self) -> tuple[Statement, ...]:
        conditions = self.tag_values.conditions(self.tag) if self.tag_values and self.tag else {}
        return tuple(grant.statement(self.tag, conditions) for grant in self.grants)

    def length(self, arn_length: int) -> int:
        return len(json.dumps(document(self.statements(), "x" * arn_length), separators=(",", ":")))


def fitted(exact: Draft, owners: Owners, limit: int, arn_length: int) -> tuple[Draft, list[Finding]]:
    """Widens the largest grants first, and only as far as it must. Raises InputError if that is not enough."""
    draft, size = exact, exact.length(arn_length)
    largest_first = sorted(range(len(exact.grants)), key=lambda at: -len(exact.grants[at].allowed))
    for length, position in product((None,) if exact.tag else (None, *_PREFIX_LENGTHS), largest_first):
        if size <= limit:
            break
        wider = _widened(draft, position, length, owners)
        if (wider_size := wider.length(arn_length)) < size:
            draft, size = wider, wider_size
    if size > limit:
        how = "without crossing tenants" if exact.tag else "in any way"
        raise InputError(
            f"the policy has {size:,} characters, and cannot be widened {how} to fit the limit of {limit:,}: "
            "split its patterns and entities between several roles"
        )
    widened = (new for old, new in zip(exact.grants, draft.grants, strict=True) if old != new)
    return draft, [_warning(grant, draft.tag, limit) for grant in widened]


def _widened(draft: Draft, position: int, length: int | None, owners: Owners) -> Draft:
    old = draft.grants[position]
    cut = tuple(dict.fromkeys(tuple(_cut(template, length) for template in one) for one in old.allowed))
    # The record decides what may be deployed, so no widening reaches it.
    gained = set(owners.matched(old.index, cut)).difference(owners.reached(old))
    record = tuple(owner.partition for owner in gained if owner.label == RECORD)
    new = old._replace(allowed=cut, excluded=record if len(cut[0]) == 1 else ())
    values = draft.tag_values.isolating(new, owners) if draft.tag_values else None
    if isinstance(values, PartitionOwner):
        return draft
    return Draft((*draft.grants[:position], new, *draft.grants[position + 1 :]), draft.tag, values)


def _cut(template: Template, length: int | None) -> Template:
    """Its start and a wildcard: up to the character after the tenant, or else `length` of its first literal."""
    parts = template.parts
    tenant = next((at for at, part in enumerate(parts) if isinstance(part, Slot) and part.name == TENANT), None)
    if tenant is None:
        kept: Sequence[str | Slot] = [template.leading_literal[:length]]
    else:
        kept = [*parts[: tenant + 1], *(part[0] for part in parts[tenant + 1 : tenant + 2] if isinstance(part, str))]
    return template if tuple(kept) == parts else Template.of([*kept, ANYTHING], None, template.delimiter)


def _warning(grant: Grant, tag: str | None, limit: int) -> Finding:
    texts = sorted({quoted(", ".join(like_text(part, tag) for part in one)) for one in grant.allowed})
    return widened_grant.RULE.finding(
        f"to fit {limit:,} characters, the policy for {grant.place} is widened to {listed(texts)}",
        help="split its patterns and entities between several roles",
    )
