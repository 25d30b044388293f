"""The requests that the client sends for a pattern, a collection or an entity, in terms of actions and partitions."""

from collections.abc import Collection, Iterable, Iterator
from difflib import get_close_matches
from typing import NamedTuple

from singletable.analysis.wildcards import Partition, claims_label, partition_of
from singletable.base.errors import InputError
from singletable.base.wording import quoted
from singletable.model.access_pattern import TABLE
from singletable.model.layout import AccessPath, Claim, Key, Layout
from singletable.model.lock import Lock, looks_up_ttl

CHANGES = frozenset({"PutItem", "UpdateItem", "DeleteItem"})
_GET = frozenset({"GetItem", "BatchGetItem"})
# A write reads its item where a key needs a value from it, and the former owner of a unique value that it takes over.
_CHECK = frozenset({"GetItem", "ConditionCheckItem"})
_CLAIM = _CHECK | {"PutItem", "DeleteItem"}


class Need(NamedTuple):
    """Actions that `asker` needs on a partition of `index`, or of TABLE, for the items that go by `label`."""

    asker: str
    label: str
    index: str  # type: ignore[assignment]  # Hides tuple.index, which nothing calls.
    actions: frozenset[str]
    partition: Partition
    is_across_tenants: bool


def layouts_of(lock: Lock) -> list[Layout]:
    """Those of the step before, this step and the later ones, whose names a grant may use."""
    return [*filter(None, [lock.previous]), *lock.layouts]


def known_names(names: str | Iterable[str], known: Collection[str], role: str, kinds: str) -> list[str]:
    """Each name once, sorted. Raises InputError for one that is not known."""
    given = sorted({names} if isinstance(names, str) else set(names))
    for name in given:
        if name not in known:
            meant = get_close_matches(name, known, 1)
            hint = f"; did you mean {quoted(meant[0])}?" if meant else ""
            raise InputError(f"{role} names {quoted(name)}, which is no {kinds} of the schema{hint}")
    return given


def readable_names(layout: Layout) -> set[str]:
    queried = (name for name, access in layout.access_paths.items() if access.pattern.query)
    return {*layout.entities, *queried, *layout.collections()}


def needs_of(layout: Layout, read: Iterable[str], write: Iterable[str]) -> Iterator[Need]:
    collections = layout.collections()
    for name in read:
        if entity := layout.entities.get(name):
            yield _on_items(layout, name, entity.name, _GET)
        for access in [layout.access_paths[name]] if name in layout.access_paths else collections.get(name, ()):
            if access.ready:
                yield from _query(layout, name, access)
    for name in write:
        if name in layout.entities:
            yield from _write(layout, name)


def _on_items(layout: Layout, asker: str, entity: str, actions: frozenset[str], claim: Key | None = None) -> Need:
    settings = layout.settings
    partition = partition_of(claim or layout.entities[entity].key, settings.tenant)
    return Need(asker, entity, TABLE, actions, partition, entity in settings.across_tenants)


def _query(layout: Layout, asker: str, access: AccessPath) -> Iterator[Need]:
    pattern, settings = access.pattern, layout.settings
    is_across = not {pattern.name, pattern.entity}.isdisjoint(settings.across_tenants)
    partition = partition_of(access.key, settings.tenant)
    yield Need(asker, pattern.entity, access.index or TABLE, frozenset({"Query"}), partition, is_across)
    if looks_up_ttl(layout, access):
        yield _on_items(layout, asker, pattern.entity, frozenset({"BatchGetItem"}))


def _write(layout: Layout, name: str) -> Iterator[Need]:
    yield _on_items(layout, name, name, CHANGES | _CHECK)
    for claim in layout.entities[name].claims:
        yield _on_items(layout, name, name, _CLAIM, claim.key)._replace(label=claims_label(claim.name))
        for other in layout.entities.values():
            if any(_namespace(theirs) == _namespace(claim) for theirs in other.claims):
                yield _on_items(layout, name, other.name, _CHECK)


def _namespace(claim: Claim) -> str:
    """By its key, since a claim that a migration retires may go by another name."""
    return claim.key.partition[0].template.leading_literal
