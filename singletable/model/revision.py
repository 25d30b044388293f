"""What one deployment writes and reads, by fingerprint. It ships inside the guard, so it imports nothing of ours."""

import hashlib
import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

REVISION_TAG = "singletable:revision"
STEP_TAG = "singletable:step"
VALUE_PREFIX = "="
"""Starts the fingerprint of a required attribute that a migration fills in, among an entity's written keys."""


def fingerprint_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:12]


class PatternKeys(NamedTuple):
    """The index that a pattern reads (None for the table), and the written keys that put items there."""

    index_name: str | None
    keys: tuple[str, ...] = ()


class EntityRevision(NamedTuple):
    """One entity's keys.

    `written` maps each secondary key to its fields, for messages. `added` are those that a migration brought, which
    older items have only after a backfill. `reads` has the patterns that are switched on. `moved_from` are the table
    keys that it had before each `--allow-breaking`, which need not have changed it.
    """

    table_key: str
    written: Mapping[str, str]
    reads: Mapping[str, PatternKeys]
    added: tuple[str, ...] = ()
    moved_from: tuple[str, ...] = ()

    @property
    def read_keys(self) -> set[str]:
        return {key for pattern in self.reads.values() for key in pattern.keys}

    @property
    def trusted_keys(self) -> set[str]:
        """Those that are complete wherever this is deployed, unless a record says otherwise."""
        return self.read_keys | (self.written.keys() - self.added)


class Revision(NamedTuple):
    """The keys and indexes of a lock at one step.

    `indexes` has a fingerprint of each one's keys and projection. `external` names those that the schema declares and
    no pattern uses, whose readers it does not know.
    """

    entities: Mapping[str, EntityRevision]
    indexes: Mapping[str, str]
    external: tuple[str, ...] = ()

    @property
    def id(self) -> str:
        """What it reads, what it writes and its indexes. Names do not count, so a rename is the same revision.

        The parts are hashed apart, so that a lock can tell of a later revision that it reads nothing new.
        """
        entities = self.entities.values()
        reads = [(one.table_key, sorted({(i or "", k) for i, k in one.reads.values() if i or k})) for one in entities]
        writes = [(one.table_key, sorted(one.written)) for one in entities]
        parts = fingerprint_of([sorted(reads), self.external]), fingerprint_of(sorted(writes))
        return f"{parts[0][:10]}-{parts[1][:8]}-{fingerprint_of(dict(self.indexes))[:6]}"

    @property
    def table_keys(self) -> set[str]:
        """Its entities' table keys, and those that they were moved from."""
        return {key for one in self.entities.values() for key in (one.table_key, *one.moved_from)}

    @property
    def read_indexes(self) -> set[str]:
        return {index for one in self.entities.values() for index, _ in one.reads.values() if index}

    def reading_only(self) -> "Revision":
        """The least that code with these reads can write."""
        entities = {
            name: one._replace(
                written={key: one.written[key] for key in sorted(one.read_keys)},
                added=tuple(key for key in one.added if key in one.read_keys),
            )
            for name, one in self.entities.items()
        }
        return self._replace(entities=entities)

    def counterparts(self, other: "Revision") -> dict[str, str]:
        """For each entity, the one of `other` that has the same items. A table key outweighs a name."""
        same = {
            name: name
            for name, entity in self.entities.items()
            if name in other.entities and other.entities[name].table_key == entity.table_key
        }
        renamed: dict[str, list[str]] = {}
        for name in sorted(other.entities.keys() - same.keys()):
            renamed.setdefault(other.entities[name].table_key, []).append(name)
        for name in sorted(self.entities.keys() - same.keys()):
            if candidates := renamed.get(self.entities[name].table_key):
                same[name] = candidates.pop(0)
        return same

    def to_json(self) -> dict[str, Any]:
        entities = {
            name: {
                "key": one.table_key,
                "written": dict(one.written),
                "reads": {pattern: [index or "", *keys] for pattern, (index, keys) in one.reads.items()},
                "added": list(one.added),
                "moved_from": list(one.moved_from),
            }
            for name, one in self.entities.items()
        }
        return {
            "entities": {name: {k: v for k, v in one.items() if v} for name, one in entities.items()},
            "indexes": dict(self.indexes),
            **({"external": list(self.external)} if self.external else {}),
        }

    @staticmethod
    def from_json(document: Mapping[str, Any]) -> "Revision":
        entities = {
            name: EntityRevision(
                one["key"],
                dict(one.get("written", {})),
                {p: PatternKeys(index or None, tuple(keys)) for p, (index, *keys) in one.get("reads", {}).items()},
                tuple(one.get("added", ())),
                tuple(one.get("moved_from", ())),
            )
            for name, one in document["entities"].items()
        }
        return Revision(entities, dict(document["indexes"]), tuple(document.get("external", ())))


class LockSummary(NamedTuple):
    """All that the guard needs of a lock.

    `table` has the keys and indexes as CreateTable takes them, and `record_key` is as GetItem takes it. `known` are the
    lock's other revisions, the likeliest first. `step` is None unless a table may be from before revisions were
    tagged. `creates` is the GSI that this step creates, and `retired` are those that migrations have dropped.
    """

    revision: Revision
    table: Mapping[str, Any]
    record_key: Mapping[str, Mapping[str, Any]]
    known: tuple[Revision, ...] = ()
    step: int | None = None
    creates: str | None = None
    retired: tuple[str, ...] = ()

    def to_json(self) -> dict[str, Any]:
        return {
            **self._asdict(),
            "revision": self.revision.to_json(),
            "record_key": _with_binary(self.record_key, bytes.hex),
            "known": [one.to_json() for one in self.known],
        }

    @staticmethod
    def from_json(document: Mapping[str, Any]) -> "LockSummary":
        return LockSummary(
            Revision.from_json(document["revision"]),
            document["table"],
            _with_binary(document["record_key"], bytes.fromhex),
            tuple(map(Revision.from_json, document["known"])),
            document["step"],
            document["creates"],
            tuple(document["retired"]),
        )


def _with_binary(key: Mapping[str, Mapping[str, Any]], convert: Callable[[Any], Any]) -> dict[str, Mapping[str, Any]]:
    return {name: {"B": convert(value["B"])} if "B" in value else value for name, value in key.items()}


def index_fingerprints(table: Mapping[str, Any]) -> dict[str, str]:
    """Of each index's kind, keys and projection, in a table as CreateTable takes it or DescribeTable gives it."""
    return {
        index["IndexName"]: fingerprint_of(
            [
                kind,
                typed_key(index, table),
                index["Projection"]["ProjectionType"],
                sorted(index["Projection"].get("NonKeyAttributes") or ()),
            ]
        )
        for kind in ("GlobalSecondaryIndexes", "LocalSecondaryIndexes")
        for index in table.get(kind) or ()
        if index.get("IndexStatus") != "DELETING"
    }


def typed_key(keyed: Mapping[str, Any], table: Mapping[str, Any]) -> list[tuple[str, str, str | None]]:
    types = {one["AttributeName"]: one["AttributeType"] for one in table["AttributeDefinitions"]}
    return [(one["KeyType"], one["AttributeName"], types.get(one["AttributeName"])) for one in keyed["KeySchema"]]
