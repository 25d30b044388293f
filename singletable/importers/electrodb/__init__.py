"""The ElectroDB importer: the keys that the library writes, and the key conditions that it sends."""

import json
import re

from singletable.base.wording import listed
from singletable.importers.electrodb.checks import blank_parts, check_key
from singletable.importers.electrodb.reader import read_electrodb
from singletable.importers.importer import Importer
from singletable.model.access_pattern import WrittenKey, WrittenPart
from singletable.model.declaration import DeclaredEntity
from singletable.model.table import Index
from singletable.model.template import Template, fold


def _add_sort_key(key: WrittenKey, entity: DeclaredEntity) -> WrittenKey:
    """ElectroDB then moves the entity's name from a default partition key to the sort key."""
    template = key.parts[0].template
    leading = template.leading_literal
    consts = [attribute.value_type.const for attribute in entity.attributes.values() if attribute.value_type.const]
    for marker in (f"${name}_{version}" for name in consts for version in consts):
        if found := re.match(rf"(\$[^$#]*){re.escape(fold(marker, template.case))}(?=[#_]|$)", leading):
            shorter = template._replace(parts=(found[1] + leading[found.end() :], *template.parts[1:]))
            sort = WrittenPart(Template.of([marker], "lower", template.delimiter))
            return key._replace(partition=key.parts[0]._replace(template=shorter), sort=sort)
    return key


def _describe_move(entity: str, pattern: str, source: Index, target: Index) -> str:
    partition, *sort = (json.dumps(field.name) for field in target.key_fields)
    edits = [f"index: {json.dumps(target.name)}", f"pk.field: {partition}"]
    edits += [f"sk.field: {each}" if source.sort else f"sk: {{ field: {each}, composite: [] }}" for each in sort]
    return f"{entity}.{pattern}: set {listed(edits)}"


IMPORTER = Importer(
    read=read_electrodb,
    exports="Entity or Service",
    combine=lambda found: {"models": sorted(found, key=json.dumps)},
    check=check_key,
    add_sort_key=_add_sort_key,
    describe_move=_describe_move,
    blank_parts=blank_parts,
)
