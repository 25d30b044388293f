"""Checks puts and updates."""

from collections.abc import Iterator, Sequence
from typing import Any

from singletable.base.findings import Finding, Findings, Rule
from singletable.base.wording import listed
from singletable.keys import Keys
from singletable.keys.claims import claim_keys
from singletable.keys.errors import InvalidValueError
from singletable.keys.item_reader import ItemReader, Row
from singletable.keys.rendering import PreparedKey
from singletable.live.item_text import contrast_text, key_text
from singletable.model.bookkeeping import OWNER
from singletable.model.layout import Layout
from singletable.rules.request.unplanned_write import UNPLANNED_WRITE
from singletable.testing.expressions import COMPUTED, Expressions
from singletable.testing.spelling import spells


class WriteChecker:
    """A checker of one layout's writes. `claims` are the claim items that the same transaction puts."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._keys = layout, Keys(layout)
        self._catalogue = self._keys.catalogue

    def put(self, item: Row, expressions: Expressions, claims: Sequence[Row]) -> Findings:
        if self._layout.is_record(item) or (OWNER in item and self._is_claim(item)):
            return
        inspection = self._keys.inspect(item)
        if inspection.entity is None:
            yield self.unknown("writes", item)
        elif inspection.problems:
            wanted = self._keys.differences(item)
            faults = "; ".join(problem.removeprefix(f"{inspection.entity}: ") for problem in inspection.problems)
            yield UNPLANNED_WRITE.finding(
                f"a put of {inspection.entity} differs from the schema: {faults}",
                example=contrast_text(dict(item), wanted, wanted) or self._shown(item),
                parties=[(inspection.entity,)],
            )
        else:
            yield from self._unclaimed(self._catalogue.reader(inspection.entity), "a put", item, expressions, claims)

    def update(self, key: Row, expressions: Expressions, claims: Sequence[Row]) -> Findings:
        if self._layout.is_record(key):
            return
        owners = self._catalogue.recognizer.owners(key)
        faults = {reader: list(_Update(reader, self._layout, key, expressions).faults()) for reader in owners}
        if not owners:
            yield self.unknown("updates", key)
        elif faultless := [reader for reader in owners if not faults[reader]]:
            written = {**expressions.changed_fields, **key}
            unclaimed = [list(self._unclaimed(one, "an update", written, expressions, claims)) for one in faultless]
            yield from min(unclaimed, key=len)
        else:
            nearest = min(owners, key=lambda reader: len(faults[reader]))
            yield UNPLANNED_WRITE.finding(
                f"an update of {nearest.entity.name} {'; it '.join(dict.fromkeys(faults[nearest]))}",
                example=self._shown(key),
                help="write those keys in the same update, as `Keys.update` does",
                parties=[(nearest.entity.name,)],
            )

    def knows(self, key: Row) -> bool:
        """Whether a get or a delete may use the key. Its values may be made up, as in a test for a missing item."""
        if self._layout.is_record(key) or self._is_claim(key):
            return True
        readers = map(self._catalogue.reader, self._layout.entities)
        return any(reader.table_key(key, {}, loose=True) is not None for reader in readers)

    def unknown(self, verb: str, key: Row, rule: Rule = UNPLANNED_WRITE) -> Finding:
        message = f"a request {verb} an item whose table key matches no entity"
        help = "correct the key, or declare its entity"
        if missing := [field for field in self._layout.table.field_names if field not in key]:
            help = f"it lacks {listed(missing)}; if this is another table, name the schema's: --singletable-table NAME"
        return rule.finding(message, example=self._shown(key), help=help, parties=[("table",)])

    def _shown(self, key: Row) -> str:
        return key_text(dict(key), [field for field in self._layout.table.field_names if field in key])

    def _unclaimed(
        self, reader: ItemReader, request: str, written: Row, expressions: Expressions, claims: Sequence[Row]
    ) -> Findings:
        """A write needs no claim on a value that its condition says the item has already."""
        entity, key = reader.entity, {field: written[field] for field in self._layout.table.field_names}
        # Stored items may lack an unsettled claim, so older code may still write without it.
        if not (settled := [claim for claim in entity.stored.claims if not claim.unsettled]):
            return
        before = expressions.expected(perhaps=True) | key
        after = before | {field: value for field, value in written.items() if value is not COMPUTED}
        is_held = expressions.is_conditional or request == "an update"
        held, needed = claim_keys(reader, before) if is_held else {}, claim_keys(reader, after)
        for claim in settled:
            fields = {entity.field_of.get(name) or "" for name in claim.attributes}
            if wanted := needed.get(claim.name):
                is_around = wanted != held.get(claim.name) and not any(wanted.items() <= one.items() for one in claims)
            else:
                is_exempt = request == "a put" or any(after.get(field, COMPUTED) is None for field in fields)
                is_changed = any(written[field] != before.get(field) for field in fields & written.keys())
                is_around = is_changed and not is_exempt and not claims
            if is_around:
                yield UNPLANNED_WRITE.finding(
                    f"{request} of {entity.name} writes the unique {listed(claim.attributes)} without the claim",
                    example=self._shown(key),
                    help="write it with the generated client, which takes the claim in the same transaction",
                    parties=[(entity.name,)],
                )

    def _is_claim(self, key: Row) -> bool:
        claims = (claim for entity in self._layout.entities.values() for claim in entity.claims)
        return any(all(spells(part, key.get(part.field)) for part in claim.key.parts) for claim in claims)


class _Update:
    """An update as one entity's. The item is not seen, so a fault is only what is wrong whatever else it holds."""

    def __init__(self, reader: ItemReader, layout: Layout, key: Row, expressions: Expressions) -> None:
        self._entity, self._layout, self._key, self._expected = reader.entity, layout, key, expressions.expected()
        self._expressions = expressions
        self._changes, self._fields = expressions.changes, expressions.changed_fields
        self._in_key = reader.table_key(key, {}) or {}
        self._texts = {name: found.text for name, found in self._in_key.items() if found.lossless}
        self._changed: dict[str, Any] = {}
        # ElectroDB signs its updates, and lets them remove an attribute that is required only by having a default.
        markers = reader.entity.markers
        self._may_remove = bool(layout.settings.library and markers) and markers.items() <= self._fields.items()

    def faults(self) -> Iterator[str]:
        entity = self._entity
        yield from self._read_attributes()
        for key in entity.keys:
            yield from self._left_behind(key)
        for field in entity.index_fields:
            if field in self._fields:
                yield from self._miswritten(field, self._fields[field])
        written = {field for field, value in self._fields.items() if value is not None}
        if self._creates():
            due = (field for key in entity.keys if self._is_on_every_item(key) for field in key.key.fields)
            if lacking := sorted(set(due).intersection(entity.index_fields).difference(self._fields)):
                yield f"can create the item, but without {listed(lacking)}"
        own = {*entity.key_fields, *entity.name_of, *entity.former}
        for index in self._layout.table.indexes:
            if (strays := set(index.field_names) - own) and strays <= written:
                yield f"writes {listed(sorted(strays))}, though it has no key in {index.name}"

    def _creates(self) -> bool:
        """Whether it is meant for an absent item: it asks for one, or gives a whole one, with what no item changes."""
        entity = self._entity
        if self._expressions.is_conditional:
            return self._expressions.allows_absence(self._key)
        given = {name for field, name in entity.name_of.items() if field in self._fields}
        stored = {name for field, name in entity.name_of.items() if field not in self._key}
        is_whole = entity.required & stored <= given
        return is_whole and not given.isdisjoint([*self._in_key, *entity.consts]) and not self._layout.settings.library

    def _is_on_every_item(self, key: PreparedKey) -> bool:
        return not (key.when or key.key.opaque) and key.required_names <= self._entity.required

    def _read_attributes(self) -> Iterator[str]:
        entity = self._entity
        for name, attribute in entity.attributes.items():
            path = attribute.path or (attribute.field or "",)
            holder = next((path[:n] for n in range(1, len(path) + 1) if path[:n] in self._changes), None)
            if holder is None:
                continue
            value = self._changes[holder]
            for step in path[len(holder) :]:
                value = value.get(step) if isinstance(value, dict) else COMPUTED if value is COMPUTED else None
            if value is None and name in entity.required and not self._may_remove:
                yield f"removes {name}, which is required"
            text = "" if value is None else None
            if value is not None and value is not COMPUTED:
                try:
                    text = entity.convert(name, value)[1]
                except InvalidValueError as error:
                    yield f"sets {name} to a value that {error.args[2]}"
                    continue
            if found := self._in_key.get(name):
                form = found.folding.form if found.folding else str
                if text is not None and form(text) != form(found.text):
                    yield f"changes {name}, which is in the table key"
                continue
            if text is not None:
                self._texts[name] = text
            before = self._expected.get(attribute.field or "", COMPUTED)
            is_same = (value is not None and value is not COMPUTED and before == value) or (
                before is None and text is not None and text == attribute.default
            )
            if name not in entity.consts and not is_same:
                self._changed[name] = value

    def _left_behind(self, key: PreparedKey) -> Iterator[str]:
        entity, changed = self._entity, self._changed
        own = [part for part in key.parts if part.field in entity.index_fields]
        # A field that another key shares may have to stay.
        shared = {field for other in entity.keys if other is not key for field in other.key.fields}
        sole = [part.field for part in own if part.field not in shared]
        touched = sorted(key.needs.intersection(changed))
        if not touched or any(self._fields.get(field, COMPUTED) is None for field in key.key.fields):
            return
        ends = [name for name in touched if changed[name] is None and name in key.required_names and not key.key.blank]
        ends += [
            clause.attribute
            for clause in key.when
            if clause.attribute in touched
            and changed[clause.attribute] is not COMPUTED
            and not clause.holds(None if changed[clause.attribute] is None else self._texts[clause.attribute])
        ]
        if ends:
            if sole:
                yield f"changes {listed(sorted(set(ends)))} so that it leaves an index, but keeps {listed(sole)}"
            return
        stale = [part.field for part in own if part.field not in self._fields and changed.keys() & set(part.names)]
        if not stale and any(clause.attribute in touched for clause in key.when):
            stale = [field for field in sole if field not in self._fields and self._fields.keys().isdisjoint(sole)]
        if stale:
            yield f"changes {listed(touched)} but not {listed(stale)}"

    def _miswritten(self, field: str, value: Any) -> Iterator[str]:
        keys = [key for key in self._entity.keys if field in key.key.fields]
        if value is None:
            if any(map(self._is_on_every_item, keys)) and not self._may_remove:
                yield f"removes {field}, which every item has"
            return
        parts = [(key, part) for key in keys for part in key.key.parts if part.field == field]
        if value is not COMPUTED and not any(
            key.key.blank or spells(part, value, key.with_shard(self._texts, self._key)) for key, part in parts
        ):
            yield f'sets {field} to something other than "{parts[0][1].template.text}" with its values'
