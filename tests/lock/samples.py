"""Locks that between them use every member of the format. The files in fixtures/ pin how they are written."""

from singletable.model.access_pattern import AccessPattern, WrittenKey, WrittenPart
from singletable.model.attribute import Attribute, Condition, ValueType
from singletable.model.layout import AccessPath, Key, KeyPart, Layout, StoredEntity
from singletable.model.lock import Lock, Migration, Step
from singletable.model.settings import DeclaredField, DeclaredIndex, Settings
from singletable.model.table import ALL, KEYS_ONLY, Index, KeyField, Projection, Table
from singletable.model.template import SHARD, Slot, Template, parse_template, shard_slot

ATTRIBUTES = {
    attribute.name: attribute
    for attribute in (
        Attribute("email", ValueType("email", max_length=254, case="lower"), "e"),
        Attribute("id", ValueType("ulid"), None),
        Attribute("kind", ValueType("string", const="Order"), "__type"),
        Attribute("line", ValueType("integer", width=4), "line"),
        Attribute("note", ValueType("string", pattern="[^\\n]+"), "note", optional=True),
        Attribute("status", ValueType("string", enum=("open", "paid", "済")), "status"),
        Attribute("total", ValueType("number"), "total"),
    )
}


def template(text, case=None, delimiter="#"):
    return parse_template(
        text, lambda name: shard_slot(4).value_type if name == SHARD else ATTRIBUTES[name].value_type, case, delimiter
    )


def key(prefix, partition, sort, **rest):
    parts = [(f"{prefix}pk", template(partition)), (f"{prefix}sk", template(sort))]
    return Key(*((KeyPart(field, text.natural_type, text),) for field, text in parts), **rest)


def gsi(name, projection, sort_type="S"):
    return Index(name, (KeyField(f"{name}pk"),), (KeyField(f"{name}sk", sort_type),), projection)


def layout(indexes, entities, reads, settings=None):
    return Layout(
        settings or Settings(),
        Table(KeyField("pk"), KeyField("sk"), indexes),
        {entity.name: entity for entity in entities},
        {read.pattern.name: read for read in reads},
    )


def planned():
    when = (Condition("note", exists=False), Condition("status", values=("open", "済")))
    table_key = key("", "ORDER#{id}", "{{LINE}}#{line}")
    queue = key("gsi1", "QUEUE#{$shard}", "{total}", when=when, shards=4)
    login = key("gsi2", "EMAIL#{email:escaped}", "{id}")
    written = WrittenKey(WrittenPart(login.templates[0]), WrittenPart(login.templates[1], field="gsi2sk"))
    reads = [
        AccessPath(
            AccessPattern("Order.lines", "Order", ("id",), ("line",), filter=("status",), index="table"),
            None,
            table_key,
        ),
        AccessPath(
            AccessPattern("Order.login", "Order", ("email",), returns="keys", key=written, dedicated=True),
            "gsi2",
            login,
        ),
        AccessPath(AccessPattern("Order.queue", "Order", (), ("total",), ("email",), when, shards=4), "gsi1", queue),
    ]
    indexes = (gsi("gsi1", Projection.of(["__type", "e"]), "N"), gsi("gsi2", KEYS_ONLY))
    return Lock("shop", layout(indexes, [StoredEntity("Order", ATTRIBUTES, table_key, (queue, login), "sales")], reads))


def imported():
    total = ATTRIBUTES["total"].value_type
    padded = Template.of(["$shop|", Slot("total", total, pad=(6, "0")), "|", Slot("total", total)], "lower", "|")
    partition = KeyPart("PK", "S", template("$shop|{id}", "lower", "|"))
    table_key = Key((partition,))
    local = Key((partition,), (KeyPart("lsi", "S", padded),), opaque=True, blank=True)
    several = Key(
        (KeyPart("status", "S", template("{status}")), KeyPart("e", "S", template("{email}"))),
        (KeyPart("total", "N", template("{total}")), KeyPart("note", "S", template("{note}"))),
    )
    indexes = (
        Index("several", (KeyField("status"), KeyField("e")), (KeyField("total", "N"), KeyField("note")), ALL),
        Index("local", (KeyField("PK"),), (KeyField("lsi"),), ALL, local=True),
    )
    declared = (
        DeclaredIndex("local", (DeclaredField("PK"),), (DeclaredField("lsi", "S"),), ALL, local=True),
        DeclaredIndex("several", (DeclaredField("status"), DeclaredField("e")), (DeclaredField("total", "N"),)),
    )
    settings = Settings(DeclaredField("PK", "S"), None, "|", False, "prefix", "expires", declared, "electrodb")
    pattern = AccessPattern(
        "shop.Order.local",
        "shop.Order",
        ("id",),
        key=WrittenKey(None, WrittenPart(padded), opaque=True, blank=True),
        collections=("work",),
        drops_other_members=True,
        collection_prefixes=(("work", "$work"),),
    )
    reads = [
        AccessPath(pattern, "local", local),
        AccessPath(
            AccessPattern("shop.Order.several", "shop.Order", ("status", "email"), returns=()), "several", several
        ),
    ]
    entity = StoredEntity("shop.Order", ATTRIBUTES, table_key, (local,))
    found = layout(indexes, [entity], reads, settings)
    return Lock("imported", found._replace(table=Table(KeyField("PK"), None, indexes, "expires")))


def migrating():
    table_key = key("", "ORDER#{id}", "ORDER")
    old = key("gsi1", "NOTE#{note}", "{id}").map_slots(
        lambda slot: slot._replace(value_type=ValueType("id")) if slot.name == "note" else slot
    )
    new = key("gsi3", "NOTE#{note:escaped}", "{line}#{id}")
    gone = StoredEntity("Cart", {"id": ATTRIBUTES["id"]}, key("", "CART#{id}", "CART"), removed=True)
    by_note, by_line = (
        AccessPattern("Order.by_note", "Order", ("note",)),
        AccessPattern("Order.by_line", "Order", ("note", "line")),
    )

    def step(names, keys, retired, switched, others=(gone,)):
        order = StoredEntity("Order", ATTRIBUTES, table_key, keys, retired=retired, passing=() if switched else ("a",))
        reads = [
            AccessPath(by_line, "gsi3", new, switched),
            AccessPath(by_note, *(("gsi3", new) if switched else ("gsi1", old))),
        ]
        return layout(tuple(gsi(name, ALL) for name in names), [*others, order], reads)

    both = ("gsi1", "gsi3")
    steps = (
        Step("create gsi3", creates="gsi3", causes=("Order.by_line is new",)),
        Step("write both keys", backfills=("Order",)),
        Step("switch readers"),
        Step("stop writing the old key", cleans=("Cart", "Order")),
        Step("drop gsi1", drops="gsi1"),
    )
    last = step(("gsi3",), (new,), (), True, others=())
    ahead = (step(both, (old, new), (), True), step(both, (new,), (old,), True), last, last)
    return Lock("shop", step(both, (old, new), (), False), 7, Migration(2, steps, ahead), ("gsi2",))


SAMPLES = {"planned": planned(), "imported": imported(), "migrating": migrating()}
