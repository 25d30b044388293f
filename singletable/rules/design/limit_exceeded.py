from itertools import product

from singletable.analysis.membership import IndexMember
from singletable.analysis.table_limits import table_breaches
from singletable.base.findings import Findings, Rule
from singletable.base.wording import listed
from singletable.model import limits
from singletable.model.declaration import DeclaredEntity
from singletable.model.layout import names_in
from singletable.model.template import Slot, Template
from singletable.proof import shortest_bytes
from singletable.rules.design.context import DESIGN, ROLES, DesignContext, Role, place_name

RULE = Rule(
    id="limit-exceeded",
    severity="error",
    when="the table passes one of DynamoDB's limits",
    why="DynamoDB would refuse the table or the item, in the middle of a deployment. Some of these limits are checked "
    "by neither CDK nor cfn-lint. A key's length is the key builder's to check, unless even the shortest is too long. "
    "Stated sizes count too: 400 KB for an item, or for an item and its entry in an LSI; 2,048 bytes for a partition "
    "key and 1,024 for a sort key; and, in a table with an LSI, 10 GB for one partition value.",
    remedy="Follow the finding's help. It cannot be waived. If AWS has raised your quota of GSIs, set `max_indexes` "
    "under `table`.",
    example="""
      entities:
        Photo:
    -     attributes: {id: id, image: {type: binary, size: 500000}}
    +     attributes: {id: id, image_url: string}
          key: {partition: "PHOTO#{id}", sort: PHOTO}
    """,
)
_KEY_BYTES: dict[Role, int] = {"partition": limits.PARTITION_KEY_BYTES, "sort": limits.SORT_KEY_BYTES}


@DESIGN.register(RULE, guards_steps=True)
def check(context: DesignContext) -> Findings:
    table = context.layout.table
    count, quota = len(table.global_indexes), context.declaration.max_indexes
    if count > quota:
        yield RULE.finding(
            f"the table needs {count} GSIs, but may have {quota}. {context.index_reason}".strip(),
            at=[context.at("table", "max_indexes")],
            help="remove or merge some of those patterns, or have AWS raise the quota and set `max_indexes`",
        )
    for index, message, help in table_breaches(table):
        yield RULE.finding(message, at=[context.at_index(index) if index else context.at("table")], help=help)
    for place, members in context.members.items():
        for member, role in product(members, ROLES):
            yield from _long_key(context, place, member, role)


def _long_key(context: DesignContext, index: str, member: IndexMember, role: Role) -> Findings:
    entity, place, limit = member.entity, place_name(index), _KEY_BYTES[role]
    parts = member.key.partition if role == "partition" else member.key.sort
    templates = [part.template for part in parts if part.type != "N"]
    if (shortest := sum(map(shortest_bytes, templates))) > limit:
        yield RULE.finding(
            f"no {entity} can be stored: its {role} key in {place} "
            f"has at least {shortest:,} bytes, and the limit is {limit:,}",
            at=[context.at_key(entity, index, role)],
            help="shorten the template or its values",
        )
        return
    # A step may still hold the key that is being replaced for its size.
    declared = None if member.retired or context.in_transit else context.declaration.entities.get(entity)
    if not declared or not declared.sizes:
        return
    sized = [name for name in names_in(parts) if name in declared.sizes]
    if sized and (stated := sum(_stated_bytes(template, declared) for template in templates)) > limit:
        yield RULE.finding(
            f"DynamoDB would refuse {entity} items: by the `size` of {listed(sized)}, their {role} key "
            f"in {place} has {stated:,.0f} bytes, and the limit is {limit:,}",
            at=[context.at_key(entity, index, role), context.at("entities", entity, "attributes", sized[0], "size")],
            help=f"key on a shorter attribute, such as a hash or the first part of {listed(sized)}",
        )


def _stated_bytes(template: Template, entity: DeclaredEntity) -> float:
    """The template's shortest text, but with each text value at its stated size."""

    def size(part: str | Slot) -> float:
        is_text = isinstance(part, Slot) and part.value_type.stored_type == "S" and not part.units
        stated = entity.sizes.get(part.name, 0) if isinstance(part, Slot) and is_text else 0
        return max(stated, shortest_bytes(template._replace(parts=(part,))))

    return sum(map(size, template.parts))
