from singletable.base.rule import Rule

RULE = Rule(
    "blank-key",
    "warning",
    when="ElectroDB would index an item under an empty value",
    why=(
        "An optional attribute does not make an ElectroDB index sparse. While the other half of the key has its values,"
        " the library writes this half too, cut off where the value is missing. Every such item costs an index write"
        " and comes back from queries, and when the cut half is the partition, they all share one."
    ),
    remedy=(
        "Make the attribute required, or give it a default. If your application always sets it, say so with"
        " `{optional: false}` under the entity's attributes. For a sparse index, make the key's template the bare"
        " attribute, as in `${paidAt}`: ElectroDB leaves out an empty key."
    ),
)
