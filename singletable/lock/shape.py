"""The members of each object in a lock file, and the check of an object against them."""

from typing import Any

from singletable.base.errors import InputError
from singletable.model.attribute import TYPES

FORMAT_VERSION = 1

Document = dict[str, Any]

# A member's kind is a JSON type, `object` for one that its own decoder checks, a range, a tuple of choices, or TEXTS.
TEXTS = "a list of texts"
_CASE = ("lower", "upper")
_KEY_TYPE = ("S", "N", "B")
_LENGTH = range(1_000_001)
_SHARDS = range(1, 100_001)
_COUNT = range(2**63)
_TYPE_NAMES = {str: "text", bool: "true or false", list: "a list", dict: "an object"}


class ShapeError(ValueError):
    """Part of a lock is not as the format says. The message does not name the file."""


def damaged(source: str, cause: str) -> InputError:
    return InputError(f"the lock {source} is damaged: {cause}; restore it from version control")


class Shape:
    def __init__(self, what: str, required: tuple[str, ...] = (), /, **kinds: object) -> None:
        self.what, self.required, self.kinds = what, required, kinds

    def check(self, value: object) -> Document:
        if not isinstance(value, dict):
            raise ShapeError(f"{self.what} must be an object")
        for name, member in value.items():
            kind = self.kinds.get(name)
            if kind is None:
                raise ShapeError(f"{self.what} has the unknown member {name!r}")
            if type(member) is not kind and (wanted := _mismatch(member, kind)):
                raise ShapeError(f"{name!r} of {self.what} must be {wanted}")
        for name in self.required:
            if name not in value:
                raise ShapeError(f"{self.what} lacks {name!r}")
        return value


def _mismatch(member: object, kind: object) -> str | None:
    if kind is TEXTS:
        return None if isinstance(member, list) and all(isinstance(text, str) for text in member) else TEXTS
    if isinstance(kind, tuple):
        return None if member in kind else f"one of {', '.join(kind)}"
    if isinstance(kind, range):
        return None if type(member) is int and member in kind else f"a whole number from {kind[0]} to {kind[-1]}"
    return _TYPE_NAMES.get(kind) if isinstance(kind, type) else None


_LAYOUT = {"settings": dict, "table": dict, "entities": dict, "patterns": dict}
_DOMAIN = {
    "type": tuple(sorted(TYPES)),
    "enum": TEXTS,
    "const": str,
    "pattern": str,
    "max_length": _COUNT,
    "width": _LENGTH,
    "case": _CASE,
}
_TEMPLATE = {"template": str, "type": _KEY_TYPE, "case": _CASE, "delimiter": str, "slots": list}

LOCK = Shape(
    "the file",
    ("name", "table"),
    format_version=int,
    name=str,
    step=_COUNT,
    dropped=TEXTS,
    migration=dict,
    **_LAYOUT,
)
LAYOUT = Shape("a layout", ("table",), **_LAYOUT)
MIGRATION = Shape("the migration", ("position", "steps", "ahead"), position=_COUNT, steps=list, ahead=list)
STEP = Shape(
    "a step", ("description",), description=str, creates=str, drops=str, backfills=TEXTS, cleans=TEXTS, causes=TEXTS
)

SETTINGS = Shape(
    "the settings",
    partition_key=object,
    sort_key=object,
    delimiter=str,
    overload=bool,
    isolation=("partition", "prefix"),
    ttl=str,
    indexes=list,
    library=("electrodb", "onetable"),
)
TABLE = Shape("the table", ("partition",), partition=object, sort=object, indexes=list, ttl=str, former_ttl=str)
INDEX = Shape("an index", ("name", "partition"), name=str, partition=object, sort=object, projection=object, local=bool)
FIELD = Shape("a key field", ("field", "type"), field=str, type=_KEY_TYPE)

ENTITY = Shape(
    "an entity",
    ("key",),
    owner=str,
    removed=bool,
    passing=TEXTS,
    unsettled=TEXTS,
    former=dict,
    attributes=dict,
    key=dict,
    keys=list,
    retired=list,
)
ATTRIBUTE = Shape("an attribute", ("type",), optional=bool, field=str, stored=bool, **_DOMAIN)
DOMAIN = Shape("a slot's domain", ("type",), **_DOMAIN)
KEY = Shape("a key", ("partition",), partition=object, sort=object, when=list, shards=_SHARDS, opaque=bool, blank=bool)
PART = Shape("a key part", ("template",), **_TEMPLATE)
SLOT = Shape("a slot", domain=dict, pad=dict)
PAD = Shape("a pad", ("length", "filler"), length=_LENGTH, filler=str)
CONDITION = Shape("a condition", ("attribute",), attribute=str, exists=bool, values=TEXTS)

PATTERN = Shape(
    "a pattern",
    entity=str,
    index=str,
    ready=bool,
    by=TEXTS,
    order=TEXTS,
    returns=object,
    when=list,
    filter=TEXTS,
    collections=TEXTS,
    shards=_SHARDS,
    pin=str,
    dedicated=bool,
    drops_mates=bool,
    collection_prefixes=list,
    written=dict,
    key=dict,
)
WRITTEN_KEY = Shape("a written key", partition=object, sort=object, opaque=bool, blank=bool)
WRITTEN_PART = Shape("a written key part", ("template",), field=str, **_TEMPLATE)
PREFIX = Shape("a collection prefix", ("collection", "prefix"), collection=str, prefix=str)
