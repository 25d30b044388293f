import re
from collections.abc import Collection
from itertools import pairwise

from singletable.analysis.times import is_current_period, is_instant
from singletable.base.findings import Finding, Findings, Rule
from singletable.base.wording import listed, quoted, words
from singletable.model.access_pattern import TABLE
from singletable.model.layout import Key, StoredEntity, names_in
from singletable.model.template import Slot
from singletable.rules.design.context import DESIGN, DesignContext, Role

RULE = Rule(
    id="time-only-key",
    severity="warning",
    when="only a time tells an entity's items apart in its table key",
    why="Two events in one tick of the clock get one key, and the second overwrites the first. A batch makes that "
    "likely. A time is a `timestamp`, or a number or text named like `created_at` or `event_time`. The rule leaves "
    "alone a `date`, a time named for a period (`hour`, `window_start`), and a key that has the item's own id or "
    "another value after the time.",
    remedy="End the key with an id of the item's own, such as a `ulid`. Waive it where there is one item for each "
    "time, as with a sensor's readings, or where every put is conditional and is retried with a later time.",
    example="""
      entities:
        Login:
          attributes: {user: id, at: timestamp, id: ulid}
    -     key: {partition: "USER#{user}", sort: "LOGIN#{at}"}
    +     key: {partition: "USER#{user}", sort: "LOGIN#{at}#{id}"}
    """,
)
_ID_WORDS = ("id", "uuid", "ulid", "guid")
_COUNTERS = frozenset({"ref", "seq", "sequence", "version", "nonce", "request"})
_FEW_DIGITS = 2
_Labelled = tuple[str, str]
"""An attribute's name, with the literal that its template starts with."""


@DESIGN.register(RULE)
def check(context: DesignContext) -> Findings:
    entities = [entity for entity in context.layout.entities.values() if entity.name in context.declaration.entities]
    timed = {entity.name: time for entity in entities if (time := _closing_time(entity.key))}
    parents = {last for entity in entities if entity.name not in timed for last in _labelled(entity.key)[-1:]}
    for entity in entities:
        if entity.name in timed and not _has_own_id(entity, parents):
            yield _finding(context, entity, timed[entity.name])


def _closing_time(key: Key) -> Slot | None:
    """The last value of the key, if that is a time. An enum, a repeated value or a period after it adds nothing."""
    slots = {slot.name: slot for slot in key.slots if not slot.value_type.choices}
    last = next((slot for slot in reversed(slots.values()) if not is_current_period(slot)), None)
    return last if last and is_instant(last) else None


def _labelled(key: Key) -> list[_Labelled]:
    return [(name, template.leading_literal) for template in key.templates for name in template.names]


def _has_own_id(entity: StoredEntity, parents: Collection[_Labelled]) -> bool:
    """A value that identifies another entity's item is a parent's id, whatever it is called."""
    in_partition = names_in(entity.key.partition)
    for name, label in _labelled(entity.key):
        attribute = entity.attributes.get(name)
        if attribute is None or (name, label) in parents or is_instant(Slot(name, attribute.value_type)):
            continue
        word = _word_before(entity.key, name)
        is_anothers = word is not None and not _stands_for(word, entity.name)
        if _is_named_for(entity.name, name):
            # The `id` of `USER#{id}` / `LOGIN#{at}` is the user's.
            if not (is_anothers and name.lower() in _ID_WORDS and _labels_itself(entity)):
                return True
        elif attribute.value_type.definition.serial and name not in in_partition:
            is_shard = (attribute.value_type.width or _FEW_DIGITS + 1) <= _FEW_DIGITS or "shard" in words(name)
            if not _COUNTERS.isdisjoint(words(name)) or not (is_anothers or is_shard):
                return True
    return False


def _word_before(key: Key, name: str) -> str | None:
    for template in key.templates:
        for before, part in pairwise(template.parts):
            if isinstance(part, Slot) and part.name == name and isinstance(before, str):
                return next(reversed(_words_in(before)), None)
    return None


def _labels_itself(entity: StoredEntity) -> bool:
    literals = [part for template in entity.key.templates for part in template.parts if isinstance(part, str)]
    return any(_stands_for(word, entity.name) for literal in literals for word in _words_in(literal))


def _words_in(literal: str) -> list[str]:
    return re.findall("[a-z]+", literal.lower())


def _stands_for(label: str, entity: str) -> bool:
    """As AE, EVT, EVENTS and AUDITEVENT do for AuditEvent."""
    said = words(entity)
    tails = ["".join(said[start:]) for start in range(len(said))]
    return any(_abbreviates(label.removesuffix("s") or label, tail) for tail in tails)


def _abbreviates(short: str, word: str) -> bool:
    letters = iter(word)
    return short[:1] == word[:1] and all(letter in letters for letter in short)


def _is_named_for(entity: str, attribute: str) -> bool:
    """As `id`, `event_id`, `evt_id` and `event` are for AuditEvent."""
    said = [word for word in words(attribute) if word not in _ID_WORDS]
    if len(said) == 1 and re.fullmatch("[a-z][^aeiou]{2,}", said[0]) and _stands_for(said[0], entity):
        return True
    return not said or words(entity)[-len(said) :] == said


def _finding(context: DesignContext, entity: StoredEntity, time: Slot) -> Finding:
    key, name = entity.key, entity.name
    role: Role = "sort" if time.name in names_in(key.sort) else "partition"
    others = [other for other in key.names if other != time.name]
    return RULE.finding(
        f"two {name} items with the same {time.name} overwrite each other: only that time tells them apart"
        + (f" for one {listed(others)}" if others else ""),
        at=[context.at_key(name, TABLE, role)],
        help=f"{_remedy(context, entity)}; or waive this, if there is only ever one {name} for each time",
        parties=[(name,)],
    )


def _remedy(context: DesignContext, entity: StoredEntity) -> str:
    last = entity.key.parts[-1]
    if context.layout.settings.library or last.type != "S":
        return "end the key with an id of the item's own, such as a ULID"
    unused = [one for one in entity.attributes.values() if one.name not in entity.key.names and not one.optional]
    own = [one.name for one in unused if one.value_type.stored_type == "S" and _is_named_for(entity.name, one.name)]
    name = own[0] if own else "unique_id" if "id" in entity.attributes else "id"
    template = last.template
    text = quoted(f"{template.text}{template.delimiter}{{{name}}}")
    return f"end the key with an id of the item's own: {text}" + ("" if own else f", with `{name}: ulid`")
