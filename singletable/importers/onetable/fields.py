"""One OneTable model's fields: the attributes that they are, and the templates that they write."""

import re
from collections.abc import Collection, Mapping

from singletable.base.errors import InputError
from singletable.importers.javascript import enum_type, whole_value_pattern
from singletable.importers.models import Uncertainty
from singletable.importers.onetable.json_models import FieldJson, Params
from singletable.model.access_pattern import WrittenPart
from singletable.model.attribute import Attribute, ValueType
from singletable.model.limits import PARTITION_KEY_BYTES
from singletable.model.template import Slot, Template

_PLACEHOLDER = re.compile(r"\$\{(.*?)\}")
_TYPES = {"string": "string", "number": "number", "boolean": "boolean", "object": "map", "array": "list", "set": "set"}


class Fields:
    """One model's fields. Call `part` for every key first: `attributes` then knows which values are in keys.

    `nesting` has the stored fields whose templates use another template.
    """

    def __init__(self, model: str, fields: Mapping[str, FieldJson], params: Params) -> None:
        self.model = model
        self.uncertainties: dict[str, Uncertainty] = {}
        self.nesting: set[str] = set()
        self._params = params
        self._fields = {params.type_field: FieldJson(type="string"), **fields}
        for name in (*params.stamped("create"), *params.stamped("update")):
            self._fields[name] = self._fields.get(name, FieldJson(type="date")).model_copy(update={"required": True})
        self._in_keys: dict[str, ValueType] = {}
        self._key_fields: set[str] = set()

    def named(self, stored: str) -> str | None:
        """The field that is stored under this name."""
        return next((name for name, field in self._fields.items() if (field.map or name) == stored), None)

    def is_template(self, name: str) -> bool:
        return isinstance(self._fields[name].value, str) and bool(self._fields[name].value)

    def part(self, stored: str) -> WrittenPart:
        name = self.named(stored)
        if name is None:
            raise InputError(f'it has no field for the table\'s key "{stored}"')
        field = self._fields[name]
        if not self.is_template(name):
            slot = self._slot(name, field)
            return WrittenPart(Template.of([slot]), slot.value_type.stored_type or "S", stored)
        self._key_fields.add(name)
        template = Template.of(self._expand(name, ()))
        return WrittenPart(template, "N" if field.kind == "number" else "S", stored)

    def attributes(self, table_key: Collection[str]) -> dict[str, Attribute]:
        found = {}
        for name in {*self._fields, *self._in_keys} - self._key_fields:
            path = self._path(name)
            always = (
                name in table_key
                or name == self._params.type_field
                or all(_is_always_there(field, name in self._in_keys) for field in path)
            )
            value_type = self._in_keys.get(name) or self._value_type(name, path[-1], path[-1])
            found[name] = Attribute(name, value_type, self._stored_name(name), optional=not always)
        for carrier in set(self.carriers().values()) - found.keys():
            found[carrier] = Attribute(carrier, ValueType("map"), carrier, optional=True)
        return dict(sorted(found.items()))

    def generated(self) -> frozenset[str]:
        return frozenset(name for name, field in self._fields.items() if field.generate or field.uuid)

    def carriers(self) -> dict[str, str]:
        """Fields that are packed into a map, and nested values that a key uses, each with that map."""
        paths = {name: field.map for name, field in self._fields.items() if field.map and "." in field.map}
        paths |= {name: name for name in self._in_keys if name not in self._fields}
        return {name: path.partition(".")[0] for name, path in paths.items()}

    def _stored_name(self, name: str) -> str | None:
        """None where the item has no attribute of its own with the value that the keys hold."""
        field = self._fields.get(name)
        if field is None or field.encode or "." in (field.map or "") or (field.crypt and name in self._in_keys):
            return None
        return field.map or name

    def _expand(self, name: str, through: tuple[str, ...]) -> list[str | Slot]:
        if name in through:
            raise InputError(f'the value template of "{name}" refers to itself')
        field = self._fields[name]
        pieces: list[str | Slot] = []
        for position, text in enumerate(_PLACEHOLDER.split(str(field.value))):
            used, pad = _placeholder(text) if position % 2 else (None, None)
            if used is None:
                pieces.append(text)
            elif used in self._fields and self.is_template(used) and pad is None:
                self.nesting.add(field.map or name)
                pieces += self._expand(used, (*through, name))
            else:
                pieces.append(self._slot(used, field)._replace(pad=pad))
            if len(pieces) > PARTITION_KEY_BYTES:
                raise InputError(f'the value template of "{name}" is longer than any key')
        return pieces

    def _slot(self, name: str, key_field: FieldJson) -> Slot:
        field = self._path(name)[-1]
        # A date takes the format of the key's field, not its own.
        value_type = self._value_type(name, field, key_field)
        if value_type.may_be_empty and value_type.listed is None:
            value_type = ValueType("id", pattern=whole_value_pattern(field.check))
        if not value_type.fits_template:
            raise InputError(f'"{name}" is in a key, but has the type {field.kind}')
        if uncertainty := self._uncertainty(name, field, key_field):
            self.uncertainties[name] = uncertainty
        return Slot(name, self._in_keys.setdefault(name, value_type))

    def _value_type(self, name: str, field: FieldJson, formatted_as: FieldJson) -> ValueType:
        if name == self._params.type_field:
            return ValueType("string", const=self.model)
        if field.enum:
            return enum_type(field.enum)
        if field.kind == "date":
            return ValueType("timestamp" if self._date_format(formatted_as) == "text" else "integer")
        return ValueType(_TYPES.get(field.kind, "any"))

    def _date_format(self, field: FieldJson) -> str:
        if field.ttl:
            return "seconds"
        return "text" if field.iso_dates or self._params.iso_dates else "milliseconds"

    def _uncertainty(self, name: str, field: FieldJson, key_field: FieldJson) -> Uncertainty | None:
        subject = f"{self.model}.{name}"
        stored, keyed = self._date_format(field), self._date_format(key_field)
        if field.kind == "date" and stored != keyed:
            message = f"{subject} is stored as {stored}, but a key holds it as {keyed}, which the proofs cannot follow"
            return Uncertainty("attributes", name, message, "give the key's field the same `isoDates` and `ttl`")
        if field.value:
            message = f"{subject} is computed, so the text that it puts in a key cannot be read"
        elif name.partition(".")[0] not in self._fields:
            message = f"a key of {self.model} uses {name}, which is none of its fields, so its type is unknown"
        elif field.type is None:
            message = f"{subject} is in a key, but the schema gives it no type"
        else:
            return None
        return Uncertainty("attributes", name, message, describe_it(name), settled_by_type=True)

    def _path(self, name: str) -> list[FieldJson]:
        """The field, after those that it is nested in. A template may also use a value that no field declares."""
        if name in self._fields:
            return [self._fields[name]]
        path: list[FieldJson] = []
        for step in name.split("."):
            path.append(((path[-1].nested or {}) if path else self._fields).get(step, FieldJson()))
        return path


def describe_it(name: str) -> str:
    return f'say what it holds, as in `{name}: {{pattern: "..."}}` under the entity\'s attributes'


def _is_always_there(field: FieldJson, in_key: bool) -> bool:
    """A default is often added to a model later, so it is relied on only where a key depends on it."""
    return field.required or (in_key and (field.default is not None or bool(field.generate or field.uuid)))


def _placeholder(text: str) -> tuple[str, tuple[int, str] | None]:
    """`name`, `name:length` or `name:length:filler`."""
    name, length, filler, *_ = [*text.split(":"), "", ""]
    if not (length.isascii() and length.isdigit() and length.strip("0")):
        return name, None
    if len(filler) > 1 or len(length) > len(str(PARTITION_KEY_BYTES)):
        raise InputError(f'"${{{text}}}" is not supported: pad with one character, to the length of a key at most')
    return name, (int(length), filler or "0")
