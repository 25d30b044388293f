"""Encodes, checks and decodes a record as a JSON object, from one declaration of the object's members."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from singletable.base.errors import InputError

Document = dict[str, Any]
T = TypeVar("T")

COUNT = range(2**63)
KEY_TYPE = ("S", "N", "B")

_TYPE_NAMES: dict[object, str] = {str: "text", bool: "true or false", list: "a list", dict: "an object"}
_NO_DEFAULT = object()
_TEXTS = "a list of texts"


class FormatError(ValueError):
    """A part of a lock that is not as the format says. The message does not name the file."""


def damaged(source: str, cause: str) -> InputError:
    return InputError(f"the lock {source} is damaged: {cause}; restore it from version control")


class Codec:
    """A kind of JSON value, with the conversions to and from it. Each conversion takes a value and a context.

    A kind is a JSON type, a range, a tuple of choices, or `object` where `decode` checks the value itself.
    """

    def __init__(self, kind: object, encode: Callable[[Any, Any], Any], decode: Callable[[Any, Any], Any]) -> None:
        self.kind, self.encode, self.decode = kind, encode, decode


TEXTS = Codec(_TEXTS, lambda texts, _: list(texts), lambda texts, _: tuple(texts))


class Member:
    """A member of a JSON object: a kind, Codec or Record, and what differs from the usual.

    Usually a member has the name and the default of its record's field. It is left out where it has its default,
    and is required if it has none. A `manual` member is only checked: the Record's caller converts it.
    """

    def __init__(
        self, kind: object, field: str = "", default: object = _NO_DEFAULT, required: bool = False, manual: bool = False
    ) -> None:
        self.codec, self.field, self.default = _codec(kind), field, default
        self.required, self.manual = required, manual


def manual(kind: object, required: bool = False) -> Member:
    return Member(kind, required=required, manual=True)


class Record(Generic[T]):
    """The format of a NamedTuple as a JSON object. `members` are in the order in which they are written.

    An object that has only its `short` member is written as that member's value. `verify` raises FormatError for a
    decoded record whose members do not fit together.
    """

    def __init__(
        self, what: str, record: type[T], /, short: str = "", verify: Callable[[T], None] | None = None, **members: Any
    ) -> None:
        self.what, self.record, self._short, self._verify = what, record, short, verify
        self.kinds: Document = {}
        self.fields: dict[str, tuple[str, object, Codec]] = {}
        """The field, default and codec of each member that is not manual."""
        self._required: list[str] = []
        self._defaults: Document = {}
        for name, declared in members.items():
            member = declared if isinstance(declared, Member) else Member(declared)
            field, default = member.field or name, member.default
            if default is not _NO_DEFAULT:
                self._defaults[field] = default
            elif not member.manual:
                default = record._field_defaults.get(field, _NO_DEFAULT)  # type: ignore[attr-defined]
            self.kinds[name] = member.codec.kind
            if not member.manual:
                self.fields[name] = field, default, member.codec
            if member.required or (default is _NO_DEFAULT and not member.manual):
                self._required.append(name)

    def inlined(self) -> Document:
        """Its members, for a record that holds them in its own object."""
        return {name: manual(kind, required=name in self._required) for name, kind in self.kinds.items()}

    def encode(self, record: T, context: object = None, /, **manual_members: object) -> Any:
        """A manual member that is None is left out."""
        members = dict(manual_members)
        for name, (field, default, codec) in self.fields.items():
            if (value := getattr(record, field)) != default:
                members[name] = codec.encode(value, context)
        document = {name: members[name] for name in self.kinds if members.get(name) is not None}
        return document[self._short] if self._short and len(document) == 1 else document

    def check(self, value: object) -> Document:
        """The object's members, each known and of its kind. Nested objects are checked as they are decoded."""
        required = self._required
        if self._short and isinstance(value, str):
            value, required = {self._short: value}, []
        if not isinstance(value, dict):
            raise FormatError(f"{self.what} must be an object")
        for name, member in value.items():
            kind = self.kinds.get(name)
            if kind is None:
                raise FormatError(f"{self.what} has the unknown member {name!r}")
            if type(member) is not kind and (wanted := _mismatch(member, kind)):
                raise FormatError(f"{name!r} of {self.what} must be {wanted}")
        for name in required:
            if name not in value:
                raise FormatError(f"{self.what} lacks {name!r}")
        return value

    def build(self, members: Document, context: object = None, /, **manual_fields: object) -> T:
        """The record for members that have been checked."""
        fields = self._defaults | manual_fields
        for name, value in members.items():
            if name in self.fields:
                field, _, codec = self.fields[name]
                fields[field] = codec.decode(value, context)
        record = self.record(**fields)
        if self._verify:
            self._verify(record)
        return record

    def decode(self, value: object, context: object = None) -> T:
        return self.build(self.check(value), context)


def list_of(kind: Codec | Record[Any]) -> Codec:
    return Codec(
        list,
        lambda values, context: [kind.encode(value, context) for value in values],
        lambda values, context: tuple([kind.decode(value, context) for value in values]),
    )


def one_or_list_of(kind: Codec | Record[Any]) -> Codec:
    """A list of one is written as its element."""
    many = list_of(kind)
    return Codec(
        object,
        lambda values, context: kind.encode(values[0], context) if len(values) == 1 else many.encode(values, context),
        lambda value, context: many.decode(value if isinstance(value, list) else [value], context),
    )


def texts(value: Any, complaint: str) -> tuple[str, ...]:
    if _mismatch(value, _TEXTS):
        raise FormatError(complaint)
    return tuple(value)


def unless(value: object, default: object) -> object:
    return None if value == default else value


def _codec(kind: object) -> Codec:
    if isinstance(kind, Record):
        return Codec(object if kind._short else dict, kind.encode, kind.decode)
    return kind if isinstance(kind, Codec) else Codec(kind, _unchanged, _unchanged)


def _unchanged(value: object, _: object) -> object:
    return value


def _mismatch(member: object, kind: object) -> str | None:
    if kind is _TEXTS:
        return None if isinstance(member, list) and all(isinstance(text, str) for text in member) else _TEXTS
    if isinstance(kind, tuple):
        return None if member in kind else f"one of {', '.join(kind)}"
    if isinstance(kind, range):
        return None if type(member) is int and member in kind else f"a whole number from {kind[0]} to {kind[-1]}"
    return _TYPE_NAMES.get(kind)
