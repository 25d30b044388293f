"""The dataclasses and TypedDicts of a generated module."""

from collections.abc import Collection, Mapping

from singletable.client.names import class_attributes
from singletable.generator.annotations import Annotations
from singletable.generator.naming import Names, Namespace, pascal_case
from singletable.generator.source import block, bracketed, literal, mapping
from singletable.keys.folding import is_lossless
from singletable.model.attribute import Attribute
from singletable.model.key_condition import optional_names
from singletable.model.layout import AccessPath, StoredEntity
from singletable.model.template import Template


class EntityClasses:
    """One entity's classes. `typed_dicts` are for type checkers, and `stand_ins` replace them when the module runs."""

    def __init__(
        self, entity: StoredEntity, names: Names, namespace: Namespace, types: Annotations, ttl: str | None
    ) -> None:
        self.entity, self.name = entity, names.classes[entity.name]
        self.stem = pascal_case(self.name) or self.name
        self.stem = self.stem if self.stem.isidentifier() else f"N{self.stem}"
        self._names, self._namespace, self._types, self._ttl = names, namespace, types, ttl
        self._members = names.members[entity.name]
        self._rows: dict[str, str] = {}
        self.definitions: list[str] = []
        self.typed_dicts: list[str] = []
        self.stand_ins: list[str] = []
        self.key = self._typed_dict("Key", {name: self.key_argument(name) for name in entity.key.names}, total=True)
        attributes = entity.attributes.items()
        changeable = {
            name: attribute
            for name, attribute in attributes
            if name not in entity.key.names and name != entity.version and attribute.value_type.const is None
        }
        self.set = self._typed_dict("Set", {name: self._nullable(one) for name, one in changeable.items()})
        numbers = {name: one.value_type for name, one in changeable.items() if one.field and one.value_type.is_number}
        self.add = self._typed_dict(
            "Add", {name: types.compared(one) for name, one in numbers.items() if not one.definition.time}
        )
        testable = {name: self._nullable(attribute) for name, attribute in attributes if attribute.field}
        self.expect = self._typed_dict("Expect", testable)
        self.removable = self._removable([name for name, attribute in changeable.items() if attribute.optional])

    def define(self, model: str | None) -> None:
        """`model` is the application's class, as the module can spell it."""
        self.definitions.append(f"{self.name} = {model}" if model else self._dataclass(self.name, self._members))

    def row(self, access: AccessPath) -> str:
        """The class of a pattern's rows."""
        if (names := _row_attributes(access, self.entity)) is None:
            return self.name
        if access.pattern.name not in self._rows:
            method = self._names.methods[self.entity.name][access.pattern.short_name]
            name = self._rows[access.pattern.name] = self._namespace.new(f"{self.stem}{pascal_case(method)}Row")
            present = {name for template in access.key.templates for name in template.required_names}
            self.definitions.append(self._dataclass(name, names, present))
        return self._rows[access.pattern.name]

    def argument(self, attribute: Attribute) -> str:
        is_ttl = attribute.field is not None and attribute.field == self._ttl
        return self._types.given(self.stem, self._member(attribute.name), attribute.value_type, is_ttl)

    def key_argument(self, name: str) -> str:
        return self.argument(self.entity.attributes[name]) + " | None" * (name in optional_names(self.entity.key))

    def _member(self, name: str) -> str:
        return self._members.get(name) or "".join(char if f"_{char}".isidentifier() else "_" for char in name)

    def _nullable(self, attribute: Attribute) -> str:
        return self.argument(attribute) + " | None" * attribute.optional

    def _dataclass(self, name: str, names: Collection[str], present: Collection[str] = ()) -> str:
        fields = []
        for own, attribute in class_attributes(self.entity).items():
            if own in names:
                annotation = self._types.stored(self.stem, self._members[own], attribute.value_type)
                default = "0" if own == self.entity.version else self._types.default(attribute)
                may_lack = default is None and own not in present
                if may_lack and (attribute.optional or own in self.entity.unsettled):
                    annotation, default = f"{annotation} | None", "None" if attribute.optional else None
                fields.append(f"{self._members[own]}: {annotation}" + (f" = {default}" if default else ""))
        return block(f"@{self._namespace.runtime}.dataclass\nclass {name}:", "\n".join(fields))

    def _typed_dict(self, role: str, fields: Mapping[str, str], total: bool = False) -> str:
        name, base = self._namespace.new(self.stem + role), self._namespace.use("typing.TypedDict")
        self.stand_ins.append(f"{name} = {self._namespace.use('dict')}")
        options = [] if total else ["total=False"]
        spelled = {self._members.get(own, own): annotation for own, annotation in fields.items()}
        # An attribute that the class spells differently goes by either name, but a key needs just one.
        spelled |= {} if total else fields
        if spelled.keys() <= set(self._members.values()):
            lines = "\n".join(f"{own}: {annotation}" for own, annotation in spelled.items())
            self.typed_dicts.append(block(f"class {name}({', '.join([base, *options])}):", lines))
        else:
            arguments = [literal(name), mapping(spelled.items(), 2), *options]
            self.typed_dicts.append(bracketed(f"{name} = {base}(", arguments, ")", 1))
        return name

    def _removable(self, names: list[str]) -> str:
        if not names:
            return self._namespace.use("typing.Never")
        alias = self._namespace.new(f"{self.stem}Optional")
        spellings = {*names, *(self._members.get(name, name) for name in names)}
        self.stand_ins.append(f"{alias} = {self._namespace.use('str')}")
        head = f"{alias} = {self._namespace.use('typing.Literal')}["
        self.typed_dicts.append(bracketed(head, [literal(name) for name in sorted(spellings)], "]", 1))
        return alias


def _row_attributes(access: AccessPath, entity: StoredEntity) -> set[str] | None:
    """What a pattern's rows are sure to hold, or None if they are whole items."""
    returns = access.pattern.returns
    if returns == "all":
        return None
    wanted = [entity.attributes[name] for name in returns if name in entity.attributes] if returns != "keys" else []
    # A member is projected with its whole map.
    fields = {attribute.holding_field for attribute in wanted} - {None}
    names = {name for name, attribute in entity.attributes.items() if attribute in wanted or attribute.field in fields}
    # A value without a field has no other spelling than the key's.
    unstored = {name for name, attribute in entity.attributes.items() if not attribute.field}
    for template in (*entity.key.templates, *access.key.templates):
        if _is_unambiguous(template):
            names.update(
                slot.name
                for slot in template.slots
                if not slot.is_partial and (is_lossless(slot, template) or slot.name in unstored)
            )
    return names.intersection(class_attributes(entity))


def _is_unambiguous(template: Template) -> bool:
    """Whether delimiters part its values, and at most one of them can hold a delimiter."""
    is_open = [slot.value_type.definition.may_hold_delimiter and not slot.escaped for slot in template.slots]
    unfixed = "".join(
        part if isinstance(part, str) else "" if part.value_type.width or part.value_type.definition.mask else "\0"
        for part in template.parts
    )
    return sum(is_open) <= 1 and all(piece.count("\0") <= 1 for piece in unfixed.split(template.delimiter))
