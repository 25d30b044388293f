from singletable.base.findings import Rule

RULE = Rule(
    "not-exportable",
    "error",
    when="`export electrodb` meets a key that ElectroDB cannot keep right, or an entity without its identifiers",
    why="ElectroDB builds a key from a template and the values of one write. It cannot escape a value, pick a shard, or"
    " see an attribute that the write leaves out, and it hides every item that lacks its two identifier attributes."
    " An entity that came close would write keys that no query finds.",
    remedy="Change the key as the finding says, or write that entity through the key builder alone.",
)
