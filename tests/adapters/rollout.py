"""A migration of one key, as commits, and tables on moto for a guard to judge."""

from singletable.guard.record import Record, read_record, write_record
from singletable.model.lock_summary import table_tags
from singletable.project import Project
from tests.adapters.schemas import SHOP, migration_steps

RESPELT = SHOP.replace("ACCOUNT#", "ACCT#")
OTHER_TABLE_KEY = SHOP.replace("table: {", "table: {partition_key: id, ")


def commits(folder):
    """The schema's path before the migration, at each of its steps, and with a lock that has another table key."""

    def copy(name):
        (folder / name).mkdir()
        for file in folder.glob("shop.*"):
            (folder / name / file.name).write_bytes(file.read_bytes())
        return folder / name / "shop.yaml"

    def afresh(text):
        (folder / "shop.yaml").write_text(text)
        assert not Project.open(folder / "shop.yaml").accept(reset=True).errors

    afresh(OTHER_TABLE_KEY)
    found = {"rekeyed": copy("rekeyed")}
    afresh(SHOP)
    found["start"] = copy("start")
    for name, _ in zip(
        ("expand", "switch", "contract"), migration_steps(folder / "shop.yaml", SHOP, RESPELT), strict=True
    ):
        found[name] = copy(name)
    return found


def lock_of(schema):
    return Project.open(schema).lock


def create_table(client, name, schema, *, tagged=True):
    lock = lock_of(schema)
    tags = [{"Key": key, "Value": value} for key, value in table_tags(lock).items() if tagged]
    request = {"TableName": name, "BillingMode": "PAY_PER_REQUEST", "Tags": tags, **lock.layout.table.to_create_table()}
    return client.create_table(**request)["TableDescription"]["TableArn"]


def record_every_key(client, name, schema):
    """As `migrate run` would."""
    lock = lock_of(schema)
    complete = {name: tuple(entity.written) for name, entity in lock.revision.entities.items()}
    assert write_record(client, name, lock.layout.typed_record_key, Record(lock.revision, complete))


def complete_keys(client, name, schema):
    return len(read_record(client, name, lock_of(schema).layout.typed_record_key).complete["Order"])
