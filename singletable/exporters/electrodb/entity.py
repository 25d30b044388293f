"""One entity as the model that `new Entity` takes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from singletable.compiler import Plan
from singletable.exporters.electrodb import obstacles
from singletable.exporters.electrodb.attributes import declaration, value_of
from singletable.exporters.electrodb.syntax import Code, Commented, member, spell
from singletable.findings import Finding
from singletable.model.attribute import Condition
from singletable.model.declaration import SchemaPath
from singletable.model.layout import Key, KeyPart, Read
from singletable.model.table import Index
from singletable.rules.input.not_exportable import RULE
from singletable.wording import listed, quoted

IDENTIFIERS = ("__edb_e__", "__edb_v__")


@dataclass(frozen=True, slots=True)
class Access:
    """The entity's key in one index. ElectroDB takes one name for it, so the first pattern's serves them all."""

    name: str
    index: Index | None
    key: Key
    reads: tuple[Read, ...]

    @property
    def is_composite(self) -> bool:
        return len(self.key.partition) > 1 or len(self.key.sort) > 1


class EntityModel:
    def __init__(self, plan: Plan, name: str) -> None:
        self.name = name
        self._plan = plan
        self._entity = entity = plan.layout.entities[name]
        self._by_field = {attribute.field: attribute for attribute in entity.attributes.values() if attribute.field}
        self._stored_anyway = {*entity.key.fields, *self._by_field}
        self.identifiers = tuple(self._by_field[f].domain.const if f in self._by_field else None for f in IDENTIFIERS)
        self.accesses = list(self._accesses())

    def findings(self) -> Iterator[Finding]:
        path: SchemaPath = ("entities", self.name)
        if not all(self.identifiers) or any(self._by_field[field].domain.stored_type != "S" for field in IDENTIFIERS):
            wanted = f'`__edb_e__: {{const: {quoted(self.name)}}}` and `__edb_v__: {{const: "1"}}`'
            message = f"{self.name} lacks ElectroDB's identifiers, __edb_e__ and __edb_v__, so it would hide its items"
            yield self._finding(message, (*path, "attributes"), f"add the attributes {wanted}")
        for name in (name for name, attribute in self._entity.attributes.items() if attribute.field is None):
            message = f"{self.name}.{name} lives only inside keys, and ElectroDB reads no value out of a key"
            yield self._finding(message, (*path, "attributes", name), "remove `field: null`")
        for access in self.accesses:
            names = [read.question.name for read in access.reads]
            subject = (
                listed(names) if access.index else f"{self.name}'s table key" + (f" ({listed(names)})" * bool(names))
            )
            at = (*path, "patterns", access.name) if access.index and names else (*path, "key")
            for cause, way_round in self._obstacles(access):
                yield self._finding(f"ElectroDB cannot keep {subject or self.name} right: {cause}", at, way_round)

    def model(self, collections: Mapping[str, str]) -> dict[str, object]:
        """`collections` gives the collection of each key that can have one, by its first pattern."""
        return {
            "model": {"service": self._plan.name, "entity": self.identifiers[0], "version": self.identifiers[1]},
            "attributes": self._attributes(),
            "indexes": {access.name: self._index(access, collections) for access in self.accesses},
        }

    def constant_sort_keys(self) -> Iterator[tuple[str, str]]:
        """The indexes whose sort key is constant while an update can touch their partition, each with that text."""
        for index, key in ((access.index, access.key) for access in self.accesses if not access.is_composite):
            is_touched = key.when or not set(key.names) <= set(self._entity.key.names)
            if index and key.sort and not key.sort[0].template.names and is_touched:
                yield index.name, key.sort[0].template.render({})

    def aliases(self) -> dict[str, str]:
        """The patterns that share another's key, each with the name that ElectroDB has for it."""
        others = ((read.question.name, access.name) for access in self.accesses for read in access.reads[1:])
        return {name.removeprefix(f"{self.name}."): first for name, first in others}

    def can_join_collections(self, access: Access) -> bool:
        is_attribute = any(field in self._by_field for field in access.key.fields)
        return bool(access.key.sort) and not (is_attribute or self._entered_by(access.key))

    def _accesses(self) -> Iterator[Access]:
        """Keys that no pattern reads yet, or any more, are written all the same: a migration counts on them."""
        layout = self._plan.layout
        reads = [read for read in layout.reads.values() if read.question.entity == self.name and read.ready]
        taken = {read.question.name.removeprefix(f"{self.name}.") for read in reads}
        for index in (None, *layout.table.indexes):
            here = tuple(read for read in reads if read.index == (index and index.name))
            fields = tuple(field.name for field in (index or layout.table).key_fields)
            keys = [key for key in self._entity.keys if key.fields == fields] if index else [self._entity.key]
            if keys or here:
                name = (
                    here[0].question.name.removeprefix(f"{self.name}.") if here else index.name if index else "primary"
                )
                while not here and name in taken:
                    name += "_"
                taken.add(name)
                yield Access(name, index, keys[0] if keys else here[0].key, here)

    def _obstacles(self, access: Access) -> Iterator[obstacles.Obstacle]:
        key = access.key
        if access.is_composite:
            if not self._by_field.keys() >= set(key.fields):
                yield "its multi-attribute key has a field that is no attribute", "key the index on attributes"
            return
        yield from obstacles.in_text(key)
        if access.index:
            yield from obstacles.in_membership(key, self._entity.attributes, self._stored_anyway)
        own = [self._by_field[field] for field in key.fields if field in self._by_field]
        for attribute in own:
            if attribute.domain.const is not None or (attribute.domain.width and attribute.name in self._in_text()):
                yield f"{attribute.name} is its key field, and is constant or padded", "give the key a field of its own"
            elif attribute.domain.type == "binary":
                yield f"{attribute.name} is binary", "key the index on text or a number"
        if self._entered_by(key) and any(clause.attribute in self._entity.key.names for clause in key.when):
            yield "an update would not write its constant partition", "add an attribute to `by`"

    def _in_text(self) -> set[str]:
        parts = (part for access in self.accesses for part in access.key.parts)
        return {name for part in parts if part.type == "S" for name in part.template.names}

    def _attributes(self) -> dict[str, object]:
        keyed, in_text = {name for access in self.accesses for name in access.key.names}, self._in_text()
        delimiter = self._plan.layout.settings.delimiter
        plain = {
            name: declaration(attribute, delimiter, in_key=name in keyed, in_text=name in in_text)
            for name, attribute in self._entity.attributes.items()
            if attribute.field not in IDENTIFIERS
        }
        declared: dict[str, object] = dict(plain)
        for name in {name for access in self.accesses for name in self._set_only_whole(access.key)}:
            note = "An update would write only half of its sparse key, so set it with `put` or `upsert`."
            declared[name] = Commented(note, {**plain[name], "readOnly": True})
        for key in (access.key for access in self.accesses if self._entered_by(access.key)):
            declared[key.partition[0].field] = self._partition_writer(key)
        return declared

    def _set_only_whole(self, key: Key) -> list[str]:
        """Optional attributes whose key has another half, which the key builder leaves out for as long as they are."""
        others = [part.template.names for part in key.parts if part.field not in self._stored_anyway]
        optional = (name for name in key.names if self._entity.attributes[name].optional)
        return [name for name in optional if any(names and name not in names for names in others)]

    def _entered_by(self, key: Key) -> list[str]:
        """The attributes by which an update can put an item under a constant partition."""
        partition = key.partition[0]
        if partition.template.names or partition.field in self._stored_anyway:
            return []
        deciding = {clause.attribute for clause in key.when} - set(self._entity.key.names)
        return [name for name in key.names if name in deciding or self._entity.attributes[name].optional]

    def _partition_writer(self, key: Key) -> Commented:
        names = [name for name in key.names if name not in self._entity.key.names]
        tests = [self._test(clause) for clause in key.when if clause.values]
        test = " && ".join(tests) or f"{member('item', names[0])} !== undefined"
        constant = spell(key.partition[0].template.render({}))
        setter = Code(f"(_: unknown, item: Record<string, unknown>) => ({test} ? {constant} : undefined)")
        note = "ElectroDB writes a constant partition only with a whole item. This writes it on updates too."
        # Unless it is read-only, an upsert puts the template's text into it a second time.
        return Commented(note, {"type": "string", "hidden": True, "readOnly": True, "watch": names, "set": setter})

    def _test(self, clause: Condition) -> str:
        domain = self._entity.attributes[clause.attribute].domain
        tests = [
            f"{member('item', clause.attribute)} === {spell(value_of(domain, each))}" for each in clause.values or ()
        ]
        return tests[0] if len(tests) == 1 else f"({' || '.join(tests)})"

    def _index(self, access: Access, collections: Mapping[str, str]) -> object:
        key, index = access.key, access.index
        entry: dict[str, object] = {"index": index.name} if index else {}
        if access.reads and (collection := collections.get(access.reads[0].question.name)):
            entry["collection"] = collection
        if index and index.projection.type != "ALL":
            entry["projection"] = self._projection(index)
        if access.is_composite:
            entry["type"] = "composite"
            halves = {"pk": key.partition, "sk": key.sort}
            entry |= {
                half: {"composite": [self._by_field[p.field].name for p in parts]}
                for half, parts in halves.items()
                if parts
            }
        else:
            if tests := [self._test(clause) for clause in key.when if clause.values]:
                entry["condition"] = Code(f"(item: Record<string, unknown>) => {' && '.join(tests)}")
            entry |= dict(zip(("pk", "sk"), map(_key, key.parts), strict=False))
        notes = "; ".join(map(_described, access.reads))
        return Commented(notes, entry) if notes else entry

    def _projection(self, index: Index) -> object:
        if not index.projection.fields:
            return "keys_only"
        fields = {*index.projection.fields, *(field.name for field in index.key_fields), *self._entity.key.fields}
        projected = (field for field in sorted(fields) if field in self._by_field)
        return [field if field in IDENTIFIERS else self._by_field[field].name for field in projected]

    def _finding(self, message: str, path: SchemaPath, help: str) -> Finding:
        return RULE.finding(message, at=[self._plan.declaration.locate(path)], help=help)


def _key(part: KeyPart) -> dict[str, object]:
    template = part.template
    spelt = "".join(piece if isinstance(piece, str) else f"${{{piece.name}}}" for piece in template.parts)
    key = {"field": part.field, "composite": list(template.names), "template": spelt}
    is_bare_number = len(template.parts) == 1 and any(slot.domain.stored_type == "N" for slot in template.slots)
    cast = {"cast": "number" if part.type == "N" else "string"} if is_bare_number else {}
    return {**key, "casing": obstacles.casing(template) or "none", **cast}


def _described(read: Read) -> str:
    question = read.question
    filtered = [*question.filter, *(clause.attribute for clause in question.when if read.index is None)]
    described = f"{question.name} is by {listed(question.by) or 'nothing'}"
    return f"{described}, with a `where` on {listed(filtered)}" if filtered else described
