"""The schema cannot be read, or contradicts itself. `singletable.schema` finds these while it loads."""

from singletable.base.rule import Rule

RULE = Rule(
    id="invalid-schema",
    severity="error",
    when="the schema has an unknown field or attribute, a malformed template, or parts that contradict each other.",
    why=(
        "Every proof rests on what the schema says, so nothing is planned from one that could be read in two ways. "
        "A misspelt field is never ignored: `wen` for `when` would otherwise index every item."
    ),
    remedy=(
        "Mend each place that the findings name; they are all reported at once. In YAML, put every template that "
        'holds `{` or `#` in quotes: `sort: "ORDER#{order_id}"`. `singletable export json-schema` writes a JSON '
        "Schema with which an editor shows most of these errors as you type. This rule cannot be waived."
    ),
)
