"""Can DynamoDB make the change? Tables are as CreateTable takes them and DescribeTable gives them."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from singletable.guard.verdict import Refusal
from singletable.model.revision import index_fingerprints, typed_key

Table = Mapping[str, Any]


def index_states(table: Table) -> dict[str, str]:
    """Each index's IndexStatus, or BACKFILLING. An LSI has none, and is always ready."""
    return {
        index["IndexName"]: "BACKFILLING" if index.get("Backfilling") else index.get("IndexStatus", "ACTIVE")
        for kind in ("GlobalSecondaryIndexes", "LocalSecondaryIndexes")
        for index in table.get(kind) or ()
    }


def replacements(new: Table, table: Table) -> Iterator[Refusal]:
    def local(of: Table) -> dict[str, str]:
        return index_fingerprints({**of, "GlobalSecondaryIndexes": ()})

    types = {one["AttributeName"]: one["AttributeType"] for one in table["AttributeDefinitions"]}
    changes = [
        f"the type of {one['AttributeName']} changes"
        for one in new["AttributeDefinitions"]
        if types.get(one["AttributeName"], one["AttributeType"]) != one["AttributeType"]
    ]
    if typed_key(new, new) != typed_key(table, table):
        changes = ["its key changes"]
    elif local(new) != local(table):
        changes.append("its LSIs change")
    for change in changes:
        help = "restore the deployed lock and the schema's `table:`, or copy the items to a new table"
        yield Refusal("table-replaced", f"deploying would replace the table, as {change}", help)


def index_changes(new: Table, table: Table, managed: Collection[str] | None) -> Iterator[Refusal]:
    """`managed` are the indexes of the deployed revision, if it is known. A deployment drops no others."""
    wanted, present = index_fingerprints(new), index_fingerprints(table)
    for name in sorted(wanted.keys() & present.keys()):
        if wanted[name] != present[name]:
            help = "restore the deployed lock and run `singletable lock`, which moves to a new GSI in steps"
            yield Refusal("index-edited", f"{name} would get other keys or another projection", help, index_name=name)
    changes = [f"create {name}" for name in wanted if name not in present]
    changes += [f"drop {name}" for name in present if name not in wanted and (managed is None or name in managed)]
    if len(changes) > 1:
        message = f"deploying would make {len(changes)} GSI changes, where one update takes one: {', '.join(changes)}"
        yield Refusal("multiple-index-changes", message, "deploy the steps in between first, one at a time")
    for name, state in index_states(table).items():
        if changes and state != "ACTIVE":
            message = f"{name} is {state}, so the deployment cannot {changes[0]}"
            help = f"wait until {name} is {'gone' if state == 'DELETING' else 'ACTIVE'}"
            yield Refusal("index-not-ready", message, help, index_name=name)
