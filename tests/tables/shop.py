"""A schema, the table that it plans, and a way to run both commands on them."""

from singletable.lock import read_lock, write_lock
from tests.cli.running import singletable
from tests.tables.sources import description, index, saved, template

SCHEMA = """\
table:
  ttl: expires
  indexes:
    spare: {partition_key: a, sort_key: b, projection: keys}
    near: {local: true, sort_key: near_sk, projection: [total]}
entities:
  Order:
    attributes: {customer: ulid, order: ulid, region: id, status: id, total: number, expires: optional integer}
    key: {partition: "C#{customer}", sort: "O#{order}"}
    patterns:
      in_region:
        key: {partition: "R#{region}", sort: "O#{order}"}
        returns: [status, total]
      by_status:
        index: near
        by: [customer]
        key: {sort: "S#{status}"}
        returns: [total]
"""
GSI = index("gsi1", "gsi1pk", "gsi1sk", ["status", "total"])
SPARE = index("spare", "a", "b", "KEYS_ONLY")
NEAR = index("near", "pk", "near_sk", ["total"])
TTL = {"AttributeName": "expires", "Enabled": True}


def table(*gsis, lsis=(NEAR,), **more):
    return description(*(gsis or (GSI, SPARE)), lsis=lsis, **more)


def stack(*gsis, step=None, ttl=TTL, **more):
    tags = [] if step is None else [{"Key": "singletable:step", "Value": str(step)}]
    return template(table(*gsis, **more) | {"TimeToLiveSpecification": ttl, "Tags": tags})


def schema_in(folder, text=SCHEMA, **lock_fields):
    """With `lock_fields`, it has a lock as migrations before revisions were tagged would leave it."""
    path = saved(folder, text, "shop.yaml")
    if lock_fields:
        assert singletable("lock", path).status == 0
        lock = folder / "shop.lock.json"
        write_lock(lock, read_lock(lock)._replace(**{"untagged_step": 0} | lock_fields))
    return path


def run(command, folder, source, *options, schema=SCHEMA, **lock_fields):
    if command == "preflight":
        (folder / "shop.lock.json").unlink(missing_ok=True)
        lock_fields = {"step": 0} | lock_fields
    path = schema_in(folder, schema, **lock_fields)
    return singletable(command, path, saved(folder, source), *options, "--format", "json")


def waiving(rule, at):
    return f"{SCHEMA}waivers:\n  - {{rule: {rule}, at: {at}, reason: known}}\n"


def found(result):
    return [f"{one['severity']} {one['rule']}: {one['message']}. {one['help']}" for one in result.json["findings"]]
