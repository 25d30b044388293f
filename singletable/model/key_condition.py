"""The key condition of a pattern or a collection. The proofs check exactly what the key builder sends."""

from collections.abc import Collection, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

from singletable.model.layout import AccessPath, Key, KeyPart, names_in
from singletable.model.template import Slot, Template, fold

Rendering = tuple[str | tuple[object, ...], ...]


class KeyCondition(NamedTuple):
    """A key condition: equality on each of `equal`, then `begins_with` on `open`, whose template may be empty.

    `open` is None where every sort attribute is given. A range applies to `open`.
    """

    equal: tuple[KeyPart, ...]
    open: KeyPart | None

    @property
    def prefix(self) -> KeyPart | None:
        """`open`, where there is a prefix to send."""
        return self.open if self.open and self.open.template.parts else None

    @property
    def parts(self) -> tuple[KeyPart, ...]:
        return (*self.equal, self.prefix) if self.prefix else self.equal

    def __str__(self) -> str:
        clauses = [f"{part.field} = {_shown(part)}" for part in self.equal]
        if self.prefix:
            clauses.append(f"begins_with({self.prefix.field}, {_shown(self.prefix)})")
        return " AND ".join(clauses)


def key_condition(key: Key, by: Collection[str]) -> KeyCondition:
    equal = list(key.partition)
    for part in key.sort:
        known = known_start(key, part.template, by)
        if len(known.parts) < len(part.template.parts):
            return KeyCondition(tuple(equal), KeyPart(part.field, part.type, known))
        equal.append(part)
    return KeyCondition(tuple(equal), None)


def bucketed(key: Key, by: Collection[str]) -> set[str]:
    """The attributes of `by` for which a query gives only a bucket, since that is all that the key starts with."""
    if not key.has_buckets:
        return set()
    firsts = {slot.name: slot for slot in reversed(key.slots)}
    buckets = {name for name in by if name in firsts and firsts[name].is_partial}
    return buckets.difference(*(part.template.whole_names for part in key.partition))


def known_start(key: Key, sort: Template, by: Collection[str]) -> Template:
    """As much of a sort template as `by` gives. A bucket in the partition says nothing of the rest of its time."""
    buckets = bucketed(key, by)
    if not buckets:
        return sort.up_to(by)
    return sort.up_to([name for name in by if name not in buckets], buckets.difference(names_in(key.partition)))


def optional_names(key: Key) -> set[str]:
    """The attributes that the key holds where an item has them, and does without where it does not."""
    optional = {slot.name for slot in key.slots if slot.optional}
    return optional and optional.difference(*(template.required_names for template in key.templates))


def member_names(first: AccessPath, member: AccessPath) -> dict[str, str]:
    """A collection member's `by` names, mapped to the first member's."""
    return dict(matched_names(first.pattern.by, member.pattern.by))


def matched_names(first: Sequence[str], member: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Each of a member's names with the first member's for it: by name where they agree, else by position."""
    return zip(member, member if set(first) == set(member) else first, strict=False)


def collection_condition(name: str, members: Sequence[AccessPath]) -> KeyCondition:
    """The partition and the members' longest common prefix, in the first member's attribute names."""
    first = members[0]
    key = first.key
    sent = dict(first.pattern.collection_prefixes).get(name)
    if sent is not None and key.sort:
        return KeyCondition(key.partition, key.sort[0]._replace(template=Template.of([sent])))
    equal = list(key.partition)
    for position, part in enumerate(key.sort):
        known = [_known_start(first, member, position) for member in members]
        shared = _common_start([parts for parts, _ in known])
        if not all(complete and parts == shared for parts, complete in known):
            prefix = part.template._replace(parts=_in_own_types(shared, part.template) if part.type == "S" else ())
            return KeyCondition(tuple(equal), part._replace(template=prefix))
        equal.append(part)
    return KeyCondition(tuple(equal), None)


def rendering(template: Template, names: dict[str, str]) -> Rendering:
    """What decides a template's text, with attributes renamed: equal renderings give equal keys for equal values."""
    return tuple(
        fold(part, template.case)
        if isinstance(part, str)
        else (
            names.get(part.name, part.name),
            part.escaped,
            part.pad,
            part.value_type.width,
            template.case or part.value_type.case,
            *part.added_spelling.items(),
        )
        for part in template.parts
    )


def _known_start(first: AccessPath, member: AccessPath, position: int) -> tuple[Rendering, bool]:
    if position >= len(member.key.sort):
        return (), False
    template = member.key.sort[position].template
    known = known_start(member.key, template, member.pattern.by)
    return rendering(known, member_names(first, member)), known == template


def _common_start(sequences: list[Rendering]) -> Rendering:
    shared: list[str | tuple[object, ...]] = []
    for column in zip(*sequences, strict=False):
        if len(set(column)) > 1:
            literals = [part for part in column if isinstance(part, str)]
            if len(literals) == len(column) and (start := commonprefix(literals)):  # noqa: RUF071 (text, not paths)
                shared.append(start)
            break
        shared.append(column[0])
    return tuple(shared)


def _in_own_types(shared: Rendering, template: Template) -> tuple[str | Slot, ...]:
    return tuple(
        common if isinstance(common, str) else own for common, own in zip(shared, template.parts, strict=False)
    )


def _shown(part: KeyPart) -> str:
    return f'"{part.template.text}"' if part.type == "S" else part.template.text
