"""One entity as the model that `new Entity` takes, or why ElectroDB could not keep its keys right."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from singletable.base.findings import Finding
from singletable.base.wording import listed, quoted
from singletable.compiler import Plan
from singletable.exporters.electrodb.attributes import declaration, has_unchecked_pattern, value_of
from singletable.exporters.electrodb.samples import samples
from singletable.exporters.electrodb.syntax import Code, Commented, member, spell
from singletable.model.attribute import Case, Condition, ValueType
from singletable.model.declaration import SchemaPath
from singletable.model.layout import AccessPath, Key, KeyPart
from singletable.model.table import Index
from singletable.rules.input.not_exportable import RULE

IDENTIFIERS = ("__edb_e__", "__edb_v__")
Reason = tuple[str, str]
"""Why ElectroDB could not keep a key right, and a way round it."""


@dataclass(frozen=True, slots=True)
class IndexKey:
    """The entity's key in one index. ElectroDB takes one name for it, so the first pattern's serves them all."""

    name: str
    index: Index | None
    key: Key
    reads: tuple[AccessPath, ...]

    @property
    def is_composite(self) -> bool:
        return len(self.key.partition) > 1 or len(self.key.sort) > 1


class EntityModel:
    """One planned entity as an ElectroDB model."""

    def __init__(self, plan: Plan, name: str) -> None:
        self.name = name
        self._plan = plan
        self._entity = entity = plan.layout.entities[name]
        self._by_field = {attribute.field: attribute for attribute in entity.attributes.values() if attribute.field}
        self._stored_anyway = {*entity.key.fields, *self._by_field}
        self._markers = [self._by_field.get(field) for field in IDENTIFIERS]
        self.identifiers = tuple(marker and marker.value_type.const for marker in self._markers)
        self.accesses = list(self._accesses())
        self._in_text = self._types_in_text()

    def findings(self) -> Iterator[Finding]:
        path: SchemaPath = ("entities", self.name)
        if not all(marker and marker.value_type.const and marker.value_type.is_text for marker in self._markers):
            wanted = f'`__edb_e__: {{const: {quoted(self.name)}}}` and `__edb_v__: {{const: "1"}}`'
            message = f"{self.name} lacks ElectroDB's identifiers, __edb_e__ and __edb_v__, so it would hide its items"
            yield self._finding(message, (*path, "attributes"), f"add the attributes {wanted}")
        for name, attribute in self._entity.attributes.items():
            if attribute.path:
                message = f"{self.name}.{name} is a member of a map, which ElectroDB can neither key on nor check"
                yield self._finding(message, (*path, "attributes", name), "store it as an attribute of its own")
            if not attribute.holding_field:
                message = f"{self.name}.{name} lives only inside keys, and ElectroDB reads no value out of a key"
                yield self._finding(message, (*path, "attributes", name), "remove `field: null`")
        for access in self.accesses:
            names = [read.pattern.name for read in access.reads]
            table_key = f"{self.name}'s table key" + (f" ({listed(names)})" if names else "")
            subject = (listed(names) or self.name) if access.index else table_key
            at = (*path, "patterns", access.name) if access.index and names else (*path, "key")
            for cause, way_round in self._unsupported(access):
                yield self._finding(f"ElectroDB cannot keep {subject} right: {cause}", at, way_round)

    def model(self, collections: Mapping[str, str]) -> dict[str, object]:
        """`collections` gives the collection of each key that can have one, by its first pattern."""
        return {
            "model": {"service": self._plan.name, "entity": self.identifiers[0], "version": self.identifiers[1]},
            "attributes": self._attributes(),
            "indexes": {access.name: self._index(access, collections) for access in self.accesses},
        }

    def samples(self) -> list[dict[str, object]]:
        return samples(self._entity.attributes, [access.key for access in self.accesses if not access.is_composite])

    def folded(self) -> dict[str, Case]:
        return {name: value_types[0].case for name, value_types in self._in_text.items() if value_types[0].case}

    def has_secondary_keys(self) -> bool:
        return any(self._own_parts(access.key) for access in self.accesses)

    def aliases(self) -> dict[str, str]:
        """The patterns that share another's key, each with the name that ElectroDB has for it."""
        return {read.pattern.short_name: access.name for access in self.accesses for read in access.reads[1:]}

    def can_join_collections(self, access: IndexKey) -> bool:
        is_attribute = any(field in self._by_field for field in access.key.fields)
        return bool(access.key.sort) and not is_attribute

    def _accesses(self) -> Iterator[IndexKey]:
        """Keys that no pattern reads yet, or any more, are written all the same: a migration counts on them."""
        layout = self._plan.layout
        reads = [read for read in layout.access_paths.values() if read.pattern.entity == self.name and read.ready]
        taken = {read.pattern.short_name for read in reads}
        for index in (None, *layout.table.indexes):
            here = tuple(read for read in reads if read.index == (index and index.name))
            fields = (index or layout.table).field_names
            keys = [key for key in self._entity.keys if key.fields == fields] if index else [self._entity.key]
            if keys or here:
                place = index.name if index else "primary"
                name = here[0].pattern.short_name if here else place
                while not here and name in taken:
                    name += "_"
                taken.add(name)
                yield IndexKey(name, index, keys[0] if keys else here[0].key, here)

    def _unsupported(self, access: IndexKey) -> Iterator[Reason]:
        key = access.key
        if access.is_composite:
            if not self._by_field.keys() >= set(key.fields):
                yield "its multi-attribute key has a field that is no attribute", "key the index on attributes"
            return
        yield from unsupported_in(key)
        for name in key.names:
            if len({(value_type.case, value_type.width) for value_type in self._in_text.get(name, ())}) > 1:
                yield f"its keys differ in how they pad or fold {name}", "write it alike in every key"
        for attribute in (self._by_field[field] for field in key.fields if field in self._by_field):
            is_padded = any(each.width for each in self._in_text.get(attribute.name, ()))
            if attribute.value_type.const is not None or is_padded:
                yield f"{attribute.name} is its key field, and is constant or padded", "give the key a field of its own"
            elif attribute.value_type.kind == "binary":
                yield f"{attribute.name} is binary", "key the index on text or a number"

    def _types_in_text(self) -> dict[str, list[ValueType]]:
        """How each attribute stands in the String keys that ElectroDB builds."""
        value_types: dict[str, list[ValueType]] = {}
        for part in (part for access in self.accesses if not access.is_composite for part in access.key.parts):
            for slot in part.template.slots if part.type == "S" else ():
                value_types.setdefault(slot.name, []).append(slot.value_type)
        return value_types

    def _own_parts(self, key: Key) -> list[KeyPart]:
        return [part for part in key.parts if part.field not in self._stored_anyway]

    def _attributes(self) -> dict[str, object]:
        keyed = {name for access in self.accesses for name in access.key.names}
        in_text = {name: value_types[0] for name, value_types in self._in_text.items()}
        delimiter = self._plan.layout.settings.delimiter
        return {
            name: declaration(attribute, delimiter, in_key=name in keyed, in_text=in_text.get(name))
            for name, attribute in self._entity.attributes.items()
            if attribute.field not in IDENTIFIERS
        }

    def _condition(self, access: IndexKey) -> str:
        """What an item must meet to have the key; empty if every item has it, or if DynamoDB sees to that."""
        key = access.key
        if not self._own_parts(key):
            return ""
        optional = (name for name in key.names if self._entity.attributes[name].optional)
        tests = {name: f"{member('item', name)} !== undefined" for name in optional}
        tests |= {clause.attribute: self._test(clause) for clause in key.when if clause.values}
        return " && ".join(tests.values())

    def _test(self, clause: Condition) -> str:
        value_type = self._entity.attributes[clause.attribute].value_type
        subject = member("item", clause.attribute)
        tests = [f"{subject} === {spell(value_of(value_type, each))}" for each in clause.values or ()]
        return tests[0] if len(tests) == 1 else f"({' || '.join(tests)})"

    def _index(self, access: IndexKey, collections: Mapping[str, str]) -> object:
        key, index = access.key, access.index
        entry: dict[str, object] = {"index": index.name} if index else {}
        if access.reads and (collection := collections.get(access.reads[0].pattern.name)):
            entry["collection"] = collection
        if index and index.projection.type != "ALL":
            entry["projection"] = self._projection(index)
        if access.is_composite:
            entry["type"] = "composite"
            for half, parts in (("pk", key.partition), ("sk", key.sort)):
                if parts:
                    entry[half] = {"composite": [self._by_field[part.field].name for part in parts]}
        else:
            if condition := self._condition(access):
                entry["condition"] = Code(f"(item: Record<string, unknown>) => {condition}")
            entry |= dict(zip(("pk", "sk"), map(_key, key.parts), strict=False))
        notes = "; ".join(map(_described, access.reads))
        return Commented(notes, entry) if notes else entry

    def _projection(self, index: Index) -> object:
        if not index.projection.fields:
            return "keys_only"
        projected = sorted(self._plan.layout.table.projected_fields(index) & self._by_field.keys())
        return [field if field in IDENTIFIERS else self._by_field[field].name for field in projected]

    def _finding(self, message: str, path: SchemaPath, help: str) -> Finding:
        return RULE.finding(message, at=[self._plan.declaration.locate(path)], help=help)


def _key(part: KeyPart) -> dict[str, object]:
    template = part.template
    spelt = "".join(piece if isinstance(piece, str) else f"${{{piece.name}}}" for piece in template.parts)
    key = {"field": part.field, "composite": list(template.names), "template": spelt}
    is_bare_number = len(template.parts) == 1 and any(slot.value_type.stored_type == "N" for slot in template.slots)
    cast = {"cast": "number" if part.type == "N" else "string"} if is_bare_number else {}
    return {**key, "casing": template.case or "none", **cast}


def _described(read: AccessPath) -> str:
    pattern = read.pattern
    filtered = [*pattern.filter, *(clause.attribute for clause in pattern.when if read.index is None)]
    described = f"{pattern.name} is by {listed(pattern.by) or 'nothing'}"
    return f"{described}, with a `where` on {listed(filtered)}" if filtered else described


def unsupported_in(key: Key) -> Iterator[Reason]:
    if key.shards > 1:
        yield "it has shards, and ElectroDB cannot pick one", "remove `shards`"
    if outside := [clause.attribute for clause in key.when if clause.attribute not in key.names]:
        cause = f"its `when` is on {listed(outside)}, outside the key, and an update need not show ElectroDB that"
        yield cause, f"add {listed(outside)} to `by`, or use `filter`"
    for template in key.templates:
        if escaped := [slot.name for slot in template.slots if slot.escaped]:
            yield f"it escapes {listed(escaped)}", "give that a type that needs no escaping, such as an enum or a uuid"
        if modified := [f"{{{slot.name}{slot.suffix}}}" for slot in template.slots if slot.suffix]:
            cause = f"it has {listed(modified)}, which ElectroDB cannot write"
            yield cause, "store that text as an attribute of its own"
        if unchecked := [slot.name for slot in template.slots if has_unchecked_pattern(slot.value_type)]:
            cause = f"its proof rests on the `pattern` of {listed(unchecked)}, which JavaScript could not enforce"
            yield cause, "put it on a text type, in syntax that JavaScript shares: no flags, `\\A`, `\\Z` or `a++`"
        if any(isinstance(part, str) and "${" in part for part in template.parts):
            yield 'its template has the text "${"', "use other text"
        if len(template.names) < len([slot for slot in template.slots if slot.name in template.names]):
            yield "its template has an attribute twice", "write the key with each attribute once"
    partition, *sort = key.templates
    if sort and len(sort[0].names) > 1 and (both := sorted(set(partition.names) & set(sort[0].names))):
        yield f"{listed(both)} is in both halves, which ElectroDB refuses", "take it out of the sort key"
