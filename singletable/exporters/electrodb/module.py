"""Puts a plan's entities into one TypeScript module."""

from collections.abc import Iterator, Sequence
from importlib.resources import files

from singletable.base.errors import InputError
from singletable.base.findings import Finding, SchemaError
from singletable.compiler import Plan
from singletable.exporters.electrodb.entity import EntityModel
from singletable.exporters.electrodb.syntax import Code, comment, identifiers, spell, text
from singletable.model.template import Template
from singletable.rules.input.not_exportable import RULE

_HELPERS = {
    "checkKeys": EntityModel.samples,
    "foldCase": EntityModel.folded,
    "keepKeys": EntityModel.has_secondary_keys,
    "withAliases": EntityModel.aliases,
}
"""The functions in helpers/, each with what makes an entity need it."""
_OWN_NAMES = ("CustomAttributeType", "Entity", "Service", "service", "table", *_HELPERS)


def typescript(plan: Plan, table: str) -> str:
    """Raises SchemaError for what ElectroDB cannot keep right."""
    if plan.layout.settings.library:
        raise InputError(f"{plan.name} imports its entities, so a library writes their keys already")
    models = [EntityModel(plan, name) for name, entity in plan.layout.entities.items() if not entity.removed]
    if findings := [*(finding for model in models for finding in model.findings()), *_namesakes(plan, models)]:
        raise SchemaError(findings)
    names = identifiers([model.name for model in models], _OWN_NAMES)
    collections = _collections(plan, models)
    value_types = [each.value_type for model in models for each in plan.layout.entities[model.name].attributes.values()]
    custom = "CustomAttributeType, " if any(value_type.definition.typescript for value_type in value_types) else ""
    members = spell({name: Code(each) for name, each in names.items()})
    sections = [
        comment(f"Written by `singletable export electrodb` from {plan.name}. Change the schema, and export again.")
        + f'\nimport {{ {custom}Entity, Service }} from "electrodb";',
        f"const table = {text(table)};",
        *(_helper(name) for name, is_needed in _HELPERS.items() if any(map(is_needed, models))),
        *(_entity(names[model.name], model, collections) for model in models),
        "// `service.setClient(...)` and `service.setTableName(...)` configure every entity.\n"
        f"export const service = new Service({members}, {{ table }});",
    ]
    return "\n\n".join(sections) + "\n"


def _helper(name: str) -> str:
    return (files(__package__) / "helpers" / f"{name}.ts").read_text(encoding="utf-8").rstrip()


def _entity(variable: str, model: EntityModel, collections: dict[str, str]) -> str:
    entity = f"new Entity({spell(model.model(collections))}, {{ table }})"
    if aliases := model.aliases():
        entity = f"withAliases({entity}, {spell(aliases)})"
    hooks = [f"  foldCase(entity, {text(name)}, {text(case)});" for name, case in model.folded().items()]
    if model.has_secondary_keys():
        hooks.append("  keepKeys(entity);")
    samples = [f"  {spell(sample, 2)}," for sample in model.samples()]
    ending = ["], (entity) => {", *hooks, "});"] if hooks else ["]);"]
    return "\n".join([f"export const {variable} = {entity};", f"checkKeys({variable}, [", *samples, *ending])


def _namesakes(plan: Plan, models: Sequence[EntityModel]) -> Iterator[Finding]:
    firsts: dict[str | None, str] = {}
    for model in models:
        if all(model.identifiers) and (first := firsts.setdefault(model.identifiers[0], model.name)) != model.name:
            message = f"{first} and {model.name} have the same __edb_e__, so ElectroDB would mix their items up"
            at = plan.declaration.locate(("entities", model.name, "attributes", "__edb_e__"))
            yield RULE.finding(message, at=[at], help="give each entity its own")


def _collections(plan: Plan, models: Sequence[EntityModel]) -> dict[str, str]:
    """The collection of each key, by its first pattern, where ElectroDB can have it.

    Its members must spell their partition alike, and each can be in one collection on an index.
    """
    places = {
        read.pattern.name: (model, access) for model in models for access in model.accesses for read in access.reads
    }
    chosen: dict[str, str] = {}
    taken: set[tuple[str, str]] = set()
    for name, reads in plan.layout.collections().items():
        members = [places[read.pattern.name] for read in reads if read.pattern.name in places]
        partitions = {tuple(_spelling(part.template) for part in access.key.partition) for _, access in members}
        wanted = {(model.name, access.name) for model, access in members}
        can_join = all(model.can_join_collections(access) for model, access in members)
        if len(members) == len(reads) and len(partitions) == 1 and can_join and taken.isdisjoint(wanted):
            taken |= wanted
            chosen |= {access.reads[0].pattern.name: name for _, access in members}
    return chosen


def _spelling(template: Template) -> tuple[object, ...]:
    return template.text, template.case, *((slot.value_type.case, slot.value_type.width) for slot in template.slots)
