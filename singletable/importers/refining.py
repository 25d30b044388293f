"""Applies what a schema says about an imported entity. The library writes the keys, so none of it may change one."""

from singletable.importers.importer import importer_for
from singletable.importers.models import Model, Models
from singletable.model.access_pattern import TABLE, AccessPattern, Settings, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute, Condition
from singletable.model.declaration import DeclaredEntity, SchemaPath, Usage
from singletable.model.libraries import LIBRARIES
from singletable.model.template import Slot
from singletable.schema import Attribute as StatedAttribute
from singletable.schema import Entity, Pattern
from singletable.schema.attributes import Scope
from singletable.schema.entities import declare_workload
from singletable.schema.errors import ErrorCollector, quoted
from singletable.schema.patterns import PatternResolver
from singletable.schema.written_keys import names_in

_CONSTRAINTS = frozenset({"type", "enum", "const", "pattern"})
_UNREFINED = StatedAttribute(type="any", field=None)
_FIXED = ("key", "index", "shards")
_REFINABLE = ("by", "order", "returns", "when", "filter", "dedicated")


class Refiner:
    """The resolver of one imported entity's refinements. `typed` names the attributes that they give a type."""

    def __init__(self, models: Models, model: Model, given: Entity, settings: Settings, errors: ErrorCollector) -> None:
        self._models, self._model, self._given, self._settings, self._errors = models, model, given, settings, errors
        self._library = LIBRARIES[models.library].title
        self._path: SchemaPath = ("entities", model.name)
        self.typed: set[str] = set()
        self._scope = self._refined_scope()

    def entity(self) -> DeclaredEntity:
        model, given = self._model, self._given
        if given.key is not None:
            self._refuse((*self._path, "key"), model.name)
        for name in sorted(given.patterns.keys() - model.patterns.keys()):
            self._unknown("patterns", name, list(model.patterns))
        key = self._rebound(model.key)
        resolver = PatternResolver(self._scope, key, self._settings)
        stated = {name: given.patterns.get(name) or Pattern() for name in model.patterns}
        sizes = {name: each.size for name, each in given.attributes.items() if isinstance(each, StatedAttribute)}
        return DeclaredEntity(
            name=model.name,
            attributes=self._scope.attributes,
            key=key,
            patterns=tuple(self._pattern(name, each, resolver) for name, each in stated.items()),
            owner=given.owner,
            generated=model.generated,
            usage={
                model.patterns[name].name: Usage(each.description, each.max_items, each.reads, each.page, each.share)
                for name, each in stated.items()
            },
            sizes={name: size for name, size in sizes.items() if size is not None},
            workload=declare_workload(given.workload, self._scope) if given.workload else None,
        )

    def _refined_scope(self) -> Scope:
        imported, given = self._model.attributes, self._given.attributes
        for name in sorted(given.keys() - imported.keys()):
            self._unknown("attributes", name, list(imported))
        merged = {name: self._merged(imported[name], given[name]) for name in given if name in imported}
        # The scope learns every name, for its suggestions, but resolves only what the schema states.
        unrefined = dict.fromkeys(imported, _UNREFINED)
        scope = Scope(self._model.name, unrefined | merged, self._settings.delimiter, self._errors)
        resolved = {name: new for name, new in scope.attributes.items() if name in merged}
        refined = {name: new for name, new in resolved.items() if self._keeps_keys(imported[name], new)}
        scope.attributes = {**imported, **refined}
        return scope

    def _merged(self, imported: Attribute, given: str | StatedAttribute) -> StatedAttribute:
        """The model applies where the schema is silent, so a bare type leaves an attribute optional."""
        stated = {"type": given} if isinstance(given, str) else given.model_dump(exclude_unset=True)
        value_type = imported.value_type
        known: dict[str, object] = {
            "type": value_type.type,
            "optional": imported.optional,
            "field": imported.field,
            "const": value_type.const,
        }
        if _CONSTRAINTS & stated.keys():
            self.typed.add(imported.name)
            known["type"] = "string" if value_type.definition.excludes_delimiter else value_type.type
        else:
            known |= {"enum": value_type.enum, "pattern": value_type.pattern}
        return StatedAttribute.model_validate(known | stated)

    def _keeps_keys(self, old: Attribute, new: Attribute) -> bool:
        was, now = old.value_type, new.value_type
        parts = [part for part in self._model.parts if old.name in part.template.names]
        pads = {slot.pad for part in parts for slot in part.template.slots if slot.name == old.name}
        if was.kind not in ("any", now.kind):
            problem = f"stores it as {'text' if was.stored_type == 'S' else f'a {was.type}'}, which {now.type} is not"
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
        self._errors.add(
            (*self._path, "attributes", old.name), message, "a refinement narrows values, and moves no key"
        )
        return False

    def _pattern(self, name: str, given: Pattern, resolver: PatternResolver) -> AccessPattern:
        pattern = self._model.patterns[name]
        path, stated = (*self._path, "patterns", name), given.model_fields_set
        for field in _FIXED:
            if field in stated:
                self._refuse((*path, field), pattern.name)
        if stated:
            by = given.by if "by" in stated else pattern.by
            refined = resolver.pattern(
                name, given.model_copy(update={"by": by, "key": None, "index": None, "shards": 1})
            )
            pattern = pattern._replace(
                collections=tuple(sorted({*pattern.collections, *refined.collections})),
                **{field: getattr(refined, field) for field in _REFINABLE if field in stated},
            )
        if isinstance(pattern.returns, tuple):
            carried = (self._model.carriers.get(each, each) for each in pattern.returns)
            pattern = pattern._replace(returns=tuple(sorted({*carried, *self._model.markers})))
        return self._with_key(pattern, path) if pattern.key else self._on_own_attributes(pattern)

    def _with_key(self, pattern: AccessPattern, path: SchemaPath) -> AccessPattern:
        key = self._rebound(pattern.key or self._model.key)
        if pattern.index == TABLE:
            return pattern._replace(key=key)
        has_condition = key.opaque or bool(pattern.when)
        if pattern.when and not key.opaque and self._models.shows_callbacks:
            message = (
                f"{pattern.name} has no condition in its model, so {self._library} indexes items whatever `when` says"
            )
            self._errors.add((*path, "when"), message, "use `filter`, or make the index sparse in the model")
        blank = not has_condition and importer_for(self._models.library).blank_parts(key, self._scope.attributes)
        return pattern._replace(key=key._replace(opaque=key.opaque and not pattern.when, blank=bool(blank)))

    def _on_own_attributes(self, pattern: AccessPattern) -> AccessPattern:
        """A multi-attribute index holds just the items that have all its attributes, and the library asks no more."""
        index = next(index for index in self._settings.indexes if index.name == pattern.index)
        fields, asked = {field.name for field in index.sort}, {*pattern.by, *pattern.order}
        asked |= {condition.attribute for condition in pattern.when}
        needed = [name for name, each in self._scope.attributes.items() if each.optional and each.field in fields]
        implied = [Condition(name) for name in needed if name not in asked]
        return pattern._replace(when=tuple(sorted([*pattern.when, *implied], key=lambda each: each.attribute)))

    def _rebound(self, key: WrittenKey) -> WrittenKey:
        def rebound(part: WrittenPart | None) -> WrittenPart | None:
            template = part and part.template._replace(delimiter=self._settings.delimiter).map_slots(self._slot)
            return part._replace(template=template) if part and template else None

        return key._replace(partition=rebound(key.partition), sort=rebound(key.sort))

    def _slot(self, slot: Slot) -> Slot:
        if slot.value_type != self._model.attributes[slot.name].value_type:
            return slot
        value_type = self._scope.attributes[slot.name].value_type
        return slot._replace(value_type=value_type, pad=None if value_type.width else slot.pad)

    def _unknown(self, kind: str, name: str, known: list[str]) -> None:
        message = f"the {self._library} model {self._model.name} has no {kind[:-1]} {quoted(name)} to refine"
        at = self._errors.locate_name((*self._path, kind, name))
        self._errors.add_at([at], message, self._errors.suggest(name, known))

    def _refuse(self, path: SchemaPath, subject: str) -> None:
        message = f"{self._library} decides the `{path[-1]}` of {subject}, so the schema cannot"
        self._errors.add(path, message, "change it in the model, and import again")
