"""Schemas for both adapters, and tables written out by hand that fit SHOP or drift from it."""

from pathlib import Path
from typing import NamedTuple

from singletable.project import Project

ROOT = Path(__file__).parents[2]

SHOP = """
table: {ttl: expires}
entities:
  Order:
    attributes: {customer: ulid, order: ulid, account: ulid, total: number, note: string, expires: optional integer}
    key: {partition: "CUSTOMER#{customer}", sort: "ORDER#{order}"}
    patterns:
      of_account: {key: {partition: "ACCOUNT#{account}", sort: "ORDER#{order}"}, returns: [total]}
"""
SHOP_WITH_ANOTHER_PATTERN = (
    SHOP + '      by_id: {key: {partition: "ORDER#{order}", sort: "CUSTOMER#{customer}"}, returns: keys}\n'
)
SHOP_WITH_A_WARNING = SHOP.replace("ACCOUNT#{account}", "ACCOUNTS")

PLAIN = """
table: {sort_key: null}
entities:
  Session:
    attributes: {token: ulid}
    key: {partition: "SESSION#{token}"}
"""
PLAIN_WITH_A_GSI = PLAIN.replace("token: ulid", "token: ulid, user: ulid") + "    patterns: {of_user: {by: [user]}}\n"

SHARED_PARTITION = """
entities:
  Customer:
    attributes: {customer: ulid}
    key: {partition: "CUSTOMER#{customer}", sort: CUSTOMER}
  Order:
    attributes: {customer: ulid, order: ulid}
    key: {partition: "CUSTOMER#{customer}", sort: "ORDER#{order}"}
"""

TENANTS = """
table: {tenant: org}
entities:
  Note:
    attributes: {org: ulid, note: ulid}
    key: {partition: "ORG#{org}", sort: "NOTE#{note}"}
"""

COLLIDING = """
entities:
  Order:
    attributes: {customer: id, order: id}
    key: {partition: "CUSTOMER#{customer}", sort: "DOC#{order}"}
  Invoice:
    attributes: {customer: id, invoice: id}
    key: {partition: "CUSTOMER#{customer}", sort: "DOC#{invoice}"}
"""

EVERY_KIND_OF_KEY = """
table:
  ttl: expires
  indexes:
    by-rank: {local: true, sort_key: {field: rank, type: N}, projection: [title]}
    by-agent: {partition_key: [team, agent], sort_key: [opened, {field: rank, type: N}], projection: keys}
    by-digest: {partition_key: {field: digest, type: B}, projection: all}
entities:
  Ticket:
    attributes:
      account: ulid
      ticket: ulid
      team: id
      agent: id
      opened: timestamp
      rank: integer
      title: string
      digest: binary
      expires: optional integer
    key: {partition: "ACCOUNT#{account}", sort: "TICKET#{ticket}"}
    patterns:
      ranked: {by: [account], order: [rank], index: by-rank, returns: [title]}
      of_agent: {by: [team, agent], order: [opened], index: by-agent, returns: keys}
"""


def with_indexes(count):
    names = [f"a{number}" for number in range(count)]
    return f"""
table: {{max_indexes: {count}}}
entities:
  Thing:
    attributes: {{id: ulid, {", ".join(f"{name}: ulid" for name in names)}}}
    key: {{partition: "THING#{{id}}", sort: THING}}
    patterns: {{{", ".join(f"by_{name}: {{by: [{name}]}}" for name in names)}}}
"""


def migration_steps(path, before, after):
    """Leaves the lock at each step of the migration between two schemas in turn, and yields it."""
    for text in (before, after):
        path.write_text(text, encoding="utf-8")
        assert not Project.open(path).accept().errors
    while (project := Project.open(path)).lock.migration:
        yield project.lock
        project.advance()


class OwnIndex(NamedTuple):
    name: str = "gsi1"
    partition: str = "gsi1pk"
    sort: str = "gsi1sk"
    projection: str = "INCLUDE"
    included: tuple[str, ...] = ("total",)


class OwnTable(NamedTuple):
    sort: str = "sk"
    ttl: str | None = "expires"
    indexes: tuple[OwnIndex, ...] = (OwnIndex(),)
    numbers: tuple[str, ...] = ()

    @property
    def attributes(self):
        names = ["pk", self.sort, *(name for index in self.indexes for name in (index.partition, index.sort))]
        return {name: "N" if name in self.numbers else "S" for name in names}


FITTING = OwnTable()
WIDER = OwnTable(indexes=(OwnIndex(projection="ALL", included=()),))
DRIFTING = [
    ("table-key-mismatch", OwnTable(sort="SK")),
    ("ttl-mismatch", OwnTable(ttl=None)),
    ("missing-index", OwnTable(indexes=())),
    ("index-mismatch", OwnTable(indexes=(OwnIndex(sort="other"),))),
    ("index-mismatch", OwnTable(numbers=("gsi1sk",))),
    ("projection-gap", OwnTable(indexes=(OwnIndex(projection="KEYS_ONLY", included=()),))),
    ("unused-index", OwnTable(indexes=(OwnIndex(), OwnIndex("extra", "a", "b")))),
]
OVER_THE_INCLUDE_LIMIT = OwnTable(indexes=(OwnIndex(included=tuple(f"a{number}" for number in range(21))),))
