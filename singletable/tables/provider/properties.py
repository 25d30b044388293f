"""A resource's properties by their Terraform names, in Terraform's spelling or Pulumi's."""

import re

from singletable.tables.reading.cursor import Cursor

# Pulumi writes these in the plural, and everything in camelCase.
_LISTS = ("attribute", "global_secondary_index", "local_secondary_index", "key_schema", "replica", "vector_index")


def pulumi_name(name: str) -> str:
    plural = name + ("es" if name.endswith("x") else "s") if name in _LISTS else name
    return re.sub(r"_([a-z])", lambda found: found[1].upper(), plural)


def field(values: Cursor, name: str) -> Cursor:
    in_pulumi = values[pulumi_name(name)]
    return in_pulumi if values[name].surely_absent and not in_pulumi.surely_absent else values[name]


def block_of(values: Cursor, name: str) -> Cursor:
    return single(field(values, name))


def single(block: Cursor) -> Cursor:
    """Terraform writes a single block as a list of one."""
    if isinstance(block.branches[0].value, list):
        return next(iter(block.items()), block.evaluator.cursor(block.branches[0]._replace(value=None)))
    return block
