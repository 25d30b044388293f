"""Puts a plan's entities into one TypeScript module."""

from collections.abc import Iterator, Sequence

from singletable.compiler import Plan
from singletable.errors import InputError
from singletable.exporters.electrodb.attributes import CUSTOM_TYPES
from singletable.exporters.electrodb.entity import EntityModel
from singletable.exporters.electrodb.obstacles import casing
from singletable.exporters.electrodb.syntax import Code, comment, identifiers, spell, text
from singletable.findings import Finding, SchemaError
from singletable.model.template import Template
from singletable.rules.input.not_exportable import RULE

_OWN_NAMES = ("CustomAttributeType", "Entity", "Service", "constantSortKey", "service", "table", "withAliases")
_CONSTANT_SORT_KEY = """\
// When an update rewrites a partition, ElectroDB 3.9 takes a constant sort key from its postfix, which it leaves
// undefined for a template.
function constantSortKey(entity: unknown, index: string, key: string): void {
  const { model } = entity as { model: { prefixes: Record<string, { sk: { postfix?: string } }> } };
  model.prefixes[index]!.sk.postfix = key;
}"""
_WITH_ALIASES = """\
// ElectroDB takes one name for each index. Other patterns that the same key serves are added to `query` here.
function withAliases<E extends { query: object }, A extends Record<string, keyof E["query"]>>(entity: E, aliases: A) {
  const query = entity.query as Record<string, unknown>;
  for (const name in aliases) query[name] = query[String(aliases[name])];
  return entity as E & { query: { [Name in keyof A]: E["query"][A[Name]] } };
}"""


def typescript(plan: Plan, table: str) -> str:
    """Raises SchemaError for what ElectroDB cannot keep right."""
    if plan.layout.settings.library:
        raise InputError(f"{plan.name} imports its entities, so a library writes their keys already")
    models = [EntityModel(plan, name) for name, entity in plan.layout.entities.items() if not entity.removed]
    if findings := [*(finding for model in models for finding in model.findings()), *_namesakes(plan, models)]:
        raise SchemaError(findings)
    names = identifiers([model.name for model in models], _OWN_NAMES)
    collections = _collections(plan, models)
    domains = [each.domain for model in models for each in plan.layout.entities[model.name].attributes.values()]
    custom = "CustomAttributeType, " if any(domain.type in CUSTOM_TYPES for domain in domains) else ""
    members = spell({name: Code(each) for name, each in names.items()})
    sections = [
        comment(f"Written by `singletable export electrodb` from {plan.name}. Change the schema, and export again.")
        + f'\nimport {{ {custom}Entity, Service }} from "electrodb";',
        f"const table = {text(table)};",
        *([_CONSTANT_SORT_KEY] if any(list(model.constant_sort_keys()) for model in models) else []),
        *([_WITH_ALIASES] if any(model.aliases() for model in models) else []),
        *(_entity(names[model.name], model, collections) for model in models),
        "// `service.setClient(...)` and `service.setTableName(...)` configure every entity.\n"
        f"export const service = new Service({members}, {{ table }});",
    ]
    return "\n\n".join(sections) + "\n"


def _entity(variable: str, model: EntityModel, collections: dict[str, str]) -> str:
    entity = f"new Entity({spell(model.model(collections))}, {{ table }})"
    if aliases := model.aliases():
        entity = f"withAliases({entity}, {spell(aliases)})"
    lines = [f"export const {variable} = {entity};"]
    lines += [f"constantSortKey({variable}, {text(index)}, {text(key)});" for index, key in model.constant_sort_keys()]
    return "\n".join(lines)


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
        read.question.name: (model, access) for model in models for access in model.accesses for read in access.reads
    }
    chosen: dict[str, str] = {}
    taken: set[tuple[str, str]] = set()
    for name, reads in plan.layout.collections().items():
        members = [places[read.question.name] for read in reads if read.question.name in places]
        partitions = {tuple(_spelling(part.template) for part in access.key.partition) for _, access in members}
        wanted = {(model.name, access.name) for model, access in members}
        can_join = all(model.can_join_collections(access) for model, access in members)
        if len(members) == len(reads) and len(partitions) == 1 and can_join and taken.isdisjoint(wanted):
            taken |= wanted
            chosen |= {access.reads[0].question.name: name for _, access in members}
    return chosen


def _spelling(template: Template) -> tuple[str, str | None]:
    return template.text, casing(template)
