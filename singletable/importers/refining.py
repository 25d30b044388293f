"""Applies what a schema says about an imported entity. The library writes the keys, so none of it may change one."""

from collections.abc import Collection
from dataclasses import replace

from singletable.importers.importer import importer_for
from singletable.importers.models import Model, Models
from singletable.model.access_pattern import TABLE, AccessPattern, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute, Condition
from singletable.model.declaration import DeclaredEntity, SchemaPath
from singletable.model.libraries import LIBRARIES
from singletable.model.settings import Settings
from singletable.model.template import Slot
from singletable.schema import Attribute as StatedAttribute
from singletable.schema import Entity, Pattern
from singletable.schema.attributes import declare_attributes
from singletable.schema.entities import assemble_entity
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.models import stated_fields
from singletable.schema.patterns import PatternResolver
from singletable.schema.symbols import SymbolTable
from singletable.schema.written_keys import names_in

_CONSTRAINTS = frozenset({"type", "enum", "const", "pattern"})
_UNREFINED = StatedAttribute(type="any", field=None)
_FIXED = ("key", "index", "shards")
_REFINABLE = ("by", "order", "returns", "when", "filter", "dedicated")


def states_type(given: str | StatedAttribute) -> bool:
    return not _CONSTRAINTS.isdisjoint(stated_fields(given))


class Refiner:
    """The resolver of one imported entity's refinements."""

    def __init__(self, models: Models, model: Model, given: Entity, settings: Settings, errors: ErrorCollector) -> None:
        self._models, self._model, self._given, self._settings, self._errors = models, model, given, settings, errors
        self._library = LIBRARIES[models.library].title
        self._path: SchemaPath = ("entities", model.name)
        self._symbols = self._refined_symbols()

    def entity(self) -> DeclaredEntity:
        model, given = self._model, self._given
        if given.key is not None:
            self._refuse((*self._path, "key"), model.name)
        self._report_unknown("patterns", given.patterns, model.patterns)
        key = self._rebound(model.key)
        patterns = tuple(self._pattern(name, given.patterns.get(name) or Pattern(), key) for name in model.patterns)
        return replace(assemble_entity(given, self._symbols, key, patterns), generated=model.generated)

    def _refined_symbols(self) -> SymbolTable:
        imported, given = self._model.attributes, self._given.attributes
        self._report_unknown("attributes", given, imported)
        merged = {name: self._merged(imported[name], given[name]) for name in given if name in imported}
        # The symbol table learns every name, for its suggestions, but resolves only what the schema states.
        unrefined = dict.fromkeys(imported, _UNREFINED)
        symbols = declare_attributes(self._model.name, unrefined | merged, self._settings, self._errors)
        resolved = {name: new for name, new in symbols.attributes.items() if name in merged}
        refined = {name: new for name, new in resolved.items() if self._keeps_keys(imported[name], new)}
        symbols.attributes = {**imported, **refined}
        return symbols

    def _merged(self, imported: Attribute, given: str | StatedAttribute) -> StatedAttribute:
        """The model applies where the schema is silent, so a bare type leaves an attribute optional."""
        value_type = imported.value_type
        known: dict[str, object] = {
            "type": value_type.type,
            "optional": imported.optional,
            "field": imported.field,
            "const": value_type.const,
        }
        if states_type(given):
            known["type"] = "string" if value_type.definition.excludes_delimiter else value_type.type
        else:
            known |= {"enum": value_type.enum, "pattern": value_type.pattern}
        return StatedAttribute.model_validate(known | stated_fields(given))

    def _keeps_keys(self, old: Attribute, new: Attribute) -> bool:
        was, now = old.value_type, new.value_type
        parts = [part for part in self._model.parts if old.name in part.template.names]
        pads = {slot.pad for part in parts for slot in part.template.slots if slot.name == old.name}
        if was.kind not in ("any", now.kind):
            problem = f"stores it as {'text' if was.stored_type == 'S' else f'a {was.type}'}, which {now.type} is not"
        elif was.definition.time and now.definition is not was.definition and not now.definition.is_open_ended:
            problem = f"writes a time as {was.definition.sample(0)}"
        elif new.field != old.field:
            problem = "sets its `field`"
        elif was.const is not None and now.const != was.const:
            problem = f"always writes {quoted(was.const)}"
        elif now.width is not None and pads - {(now.width, "0")}:
            problem = f"does not pad it to {now.width} digits in keys"
        elif now.case is not None and any(part.template.case != now.case for part in parts):
            problem = f"does not put it in {now.case} case in keys"
        elif new.optional and not old.optional and old.name in names_in(self._model.key):
            problem = "needs it for the table key"
        else:
            return True
        message = f"cannot refine {self._model.name}.{old.name} this way: {self._library} {problem}"
        help = "a refinement narrows values, and moves no key"
        self._errors.add((*self._path, "attributes", old.name), message, help)
        return False

    def _pattern(self, name: str, given: Pattern, table_key: WrittenKey) -> AccessPattern:
        pattern = self._model.patterns[name]
        path, stated = (*self._path, "patterns", name), given.model_fields_set
        for field in _FIXED:
            if field in stated:
                self._refuse((*path, field), pattern.name)
        if stated:
            by = given.by if "by" in stated else pattern.by
            given = given.model_copy(update={"by": by, "key": None, "index": None, "shards": 1})
            refined = PatternResolver(name, given, self._symbols, table_key).resolve()
            pattern = pattern._replace(
                collections=tuple(sorted({*pattern.collections, *refined.collections})),
                **{field: getattr(refined, field) for field in _REFINABLE if field in stated},
            )
        if isinstance(pattern.returns, tuple):
            carried = (self._model.carriers.get(each, each) for each in pattern.returns)
            pattern = pattern._replace(returns=tuple(sorted({*carried, *self._model.markers})))
        return self._with_key(pattern, pattern.key, path) if pattern.key else self._on_own_attributes(pattern)

    def _with_key(self, pattern: AccessPattern, key: WrittenKey, path: SchemaPath) -> AccessPattern:
        key = self._rebound(key)
        if pattern.index == TABLE:
            return pattern._replace(key=key)
        has_condition = key.opaque or bool(pattern.when)
        if pattern.when and not key.opaque and self._models.shows_callbacks:
            cause = f"{pattern.name} has no condition in its model"
            message = f"{cause}, so {self._library} indexes items whatever `when` says"
            self._errors.add((*path, "when"), message, "use `filter`, or make the index sparse in the model")
        blank = not has_condition and importer_for(self._models.library).blank_parts(key, self._symbols.attributes)
        return pattern._replace(key=key._replace(opaque=key.opaque and not pattern.when, blank=bool(blank)))

    def _on_own_attributes(self, pattern: AccessPattern) -> AccessPattern:
        """A multi-attribute index holds just the items that have all its attributes, and the library asks no more."""
        index = next(index for index in self._settings.indexes if index.name == pattern.index)
        fields, asked = {field.name for field in index.sort}, {*pattern.by, *pattern.order}
        asked |= {condition.attribute for condition in pattern.when}
        needed = [name for name, each in self._symbols.attributes.items() if each.optional and each.field in fields]
        implied = [Condition(name) for name in needed if name not in asked]
        return pattern._replace(when=tuple(sorted([*pattern.when, *implied], key=lambda each: each.attribute)))

    def _rebound(self, key: WrittenKey) -> WrittenKey:
        """With the schema's delimiter, and the refined types in its slots."""
        partition, sort = (part and self._rebound_part(part) for part in (key.partition, key.sort))
        return key._replace(partition=partition, sort=sort)

    def _rebound_part(self, part: WrittenPart) -> WrittenPart:
        return part._replace(template=part.template._replace(delimiter=self._settings.delimiter).map_slots(self._slot))

    def _slot(self, slot: Slot) -> Slot:
        if slot.value_type != self._model.attributes[slot.name].value_type:
            return slot
        value_type = self._symbols.attributes[slot.name].value_type
        return slot._replace(value_type=value_type, pad=None if value_type.width else slot.pad)

    def _report_unknown(self, section: str, given: Collection[str], known: Collection[str]) -> None:
        for name in sorted(set(given).difference(known)):
            message = f"the {self._library} model {self._model.name} has no {section[:-1]} {quoted(name)} to refine"
            self._errors.add((*self._path, section, name), message, self._errors.suggest(name, known), in_name=True)

    def _refuse(self, path: SchemaPath, subject: str) -> None:
        message = f"{self._library} decides the `{path[-1]}` of {subject}, so the schema cannot"
        self._errors.add(path, message, "change it in the model, and import again")
