"""What one deployment writes and reads, by fingerprint. It ships inside the guard, so it imports nothing of ours."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

REVISION_TAG = "singletable:revision"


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
    keys that `--allow-breaking` gave up.
    """

    table_key: str
    written: Mapping[str, str]
    reads: Mapping[str, PatternKeys]
    added: tuple[str, ...] = ()
    moved_from: tuple[str, ...] = ()

    @property
    def read_keys(self) -> set[str]:
        return {key for pattern in self.reads.values() for key in pattern.keys}


class Revision(NamedTuple):
    """The keys and indexes of a lock at one step. `indexes` has a fingerprint of each one's keys and projection."""

    entities: Mapping[str, EntityRevision]
    indexes: Mapping[str, str]

    @property
    def id(self) -> str:
        """Names of entities and patterns do not count: a rename is the same revision."""
        entities = [
            (one.table_key, sorted(one.written), sorted({(index or "", keys) for index, keys in one.reads.values()}))
            for one in self.entities.values()
        ]
        return fingerprint_of([sorted(entities), dict(self.indexes)])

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
        return Revision(entities, dict(document["indexes"]))
