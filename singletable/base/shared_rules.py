"""Rules that the schema reader and the importers report, which is why they stand below `rules/`.

Where one also has a check, that is in `rules/`, in the file of its name.
"""

from singletable.base.findings import Rule

INVALID_SCHEMA = Rule(
    id="invalid-schema",
    severity="error",
    when="the schema has an unknown field or attribute, a malformed template, or parts that contradict each other.",
    why="Every proof rests on what the schema says, so nothing is planned from one that could be read in two ways. "
    "A misspelt field is never ignored: `wen` for `when` would otherwise index every item.",
    remedy="Mend each place that the findings name; they are all reported at once. In YAML, put every template that "
    'holds `{` or `#` in quotes: `sort: "ORDER#{order_id}"`. `singletable export json-schema` writes a JSON '
    "Schema with which an editor shows most of these errors as you type. This rule cannot be waived.",
)

BLANK_KEY = Rule(
    "blank-key",
    "warning",
    when="ElectroDB would index an item under an empty value",
    why="An optional attribute does not make an ElectroDB index sparse. While the other half of the key has its values,"
    " the library writes this half too, cut off where the value is missing. Every such item costs an index write"
    " and comes back from queries, and when the cut half is the partition, they all share one.",
    remedy="Make the attribute required, or give it a default. If your application always sets it, say so with"
    " `{optional: false}` under the entity's attributes. For a sparse index, make the key's template the bare"
    " attribute, as in `${paidAt}`: ElectroDB leaves out an empty key.",
)

AMBIGUOUS_KEY = Rule(
    id="ambiguous-key",
    severity="error",
    when="two items of one entity that differ in a key attribute can have the same table key",
    why='With `{room}#{label}`, the values ("a#b", "c") and ("a", "b#c") give one key, so one '
    "item overwrites the other.",
    remedy="Write `{room:escaped}`, put a delimiter between neighbouring values, or use a type such as `id` that "
    "cannot hold the delimiter.",
    example="""
      entities:
        Shelf:
          attributes: {room: string, label: string}
    -     key: {partition: "SHELF#{room}#{label}", sort: SHELF}
    +     key: {partition: "SHELF#{room:escaped}#{label}", sort: SHELF}
    """,
)

UNSERVED_PATTERN = Rule(
    id="unserved-pattern",
    severity="error",
    when="the given `key` or `index` lacks what the pattern needs, or would miss items",
    why="One Query needs every attribute of the partition, and can use only attributes that are in the key. An item "
    "that lacks an optional attribute of the key is not in the index at all.",
    remedy="Change the key or the pattern so that they agree, or leave out `key` and `index`: the planner then "
    "derives a key that serves.",
    example="""
      entities:
        Order:
          attributes: {id: id, store: id}
          key: {partition: "ORDER#{id}", sort: ORDER}
    -     patterns: {of_store: {by: [store], index: table}}
    +     patterns: {of_store: {by: [store]}}
    """,
)

UNPROVEN = Rule(
    id="unproven",
    severity="error",
    when="a check ran out of steps or could not be decided",
    why="What could not be checked is never reported as passed. A proof can stay open where one value stands twice in "
    "a key and may hold the delimiter. A drift check stays open where the source does not show a value.",
    remedy="Narrow the type that the finding names, or give the parameter that it asks for. If you know it to be safe, "
    "waive it with your reason.",
    example="""
      entities:
        Tag:
    -     attributes: {name: {pattern: '(?:(?!#).)+'}, note: string}
    +     attributes: {name: id, note: string}
          key: {partition: "TAG#{name}#{note}", sort: TAG}
    """,
)

TABLE_KEY_MISMATCH = Rule(
    "table-key-mismatch",
    "error",
    when="the table's key has other names or types than the schema, or an imported entity, writes",
    why="DynamoDB refuses every write that lacks one of the table's key attributes, or gives it another type.",
    remedy="A table's key cannot be changed. For a table that exists, name its fields in `table.partition_key` and "
    "`table.sort_key` (`null` where it has none). Otherwise correct the table's definition.",
)

TTL_MISMATCH = Rule(
    "ttl-mismatch",
    "error",
    when="the table's TTL is not the schema's `table.ttl`, a definition leaves out a TTL that it must turn off, "
    "or an imported TTL attribute is no number",
    why="Items that should expire stay for ever, or items are deleted by an attribute of which the schema knows "
    "nothing. Leaving TTL out of a definition does not turn it off.",
    remedy="Enable TTL on the schema's attribute, or correct `table.ttl`. To turn it off, keep the attribute's name "
    "in the definition and set `Enabled` to false.",
)

STALE_KEY = Rule(
    "stale-key",
    "error",
    when="a stored index key is not the one that the item's attributes give; before a migration's backfill, a note; "
    "in `check`, an imported model lets an update leave such a key",
    why="Either may be wrong. If the item is, queries find it under its old values, or in a sparse index that it "
    "should have left. If the schema only approximates the application's keys, its proofs are about other keys, and "
    "rewriting the items would hide them from the application.",
    remedy="Compare the stored key with the expected one. Correct the schema, or run `singletable backfill --rewrite "
    "ENTITY`. If the fault returns, some writer changes attributes without `Keys.update`. For an imported model, "
    "change it as the finding says, or waive the pattern if your code sends no such update.",
)
