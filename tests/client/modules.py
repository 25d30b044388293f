"""Generated modules for schemas written in a test, and clients that stand between them and the table."""

from types import ModuleType

import yaml

from singletable.generator.module import python_module
from tests.support.planning import plan_of

SHOP = """
table: {ttl: expires}
entities:
  User:
    attributes:
      id: id
      team: id
      email: {type: email, case: lower}
      handle: optional id
      name: optional string
      logins: {type: integer, default: 0}
      views: {type: integer, default: 0}
      rev: integer
    key: {partition: "USER#{id}", sort: USER}
    version: rev
    unique: {email: [email], handle: [handle]}
    patterns:
      busiest: {by: [team], order: [logins], description: 'Who "logs" in most \\ often.'}
      own: {by: [id], collection: account}
  Org:
    attributes: {id: id, handle: id}
    key: {partition: "ORG#{id}", sort: ORG}
    unique: {handle: [handle]}
  Order:
    attributes:
      id: id
      number: {type: integer, width: 4}
      store: id
      status: {enum: [pending, paid]}
      at: timestamp
      total: number
      flagged: optional date
      tags: {type: list, default: []}
    key: {partition: "USER#{id}", sort: "ORDER#{number}"}
    patterns:
      of_user: {by: [id], order: [number], collection: account}
      recent: {by: [store], order: [at], filter: [status, total], max_items: 20}
      queue: {order: [flagged], when: {status: [pending]}, shards: 3, returns: [total], dedicated: true}
  Session:
    attributes: {token: id, user: id, device: optional id, expires: {type: timestamp, format: epoch}}
    key: {partition: "SESSION#{token}", sort: SESSION}
    unique: {device: [user, device]}
    patterns:
      of_user: {by: [user], returns: keys, dedicated: true}
"""


def source_of(schema):
    plan = plan_of(yaml.safe_load(schema) if isinstance(schema, str) else schema)
    assert not plan.errors, "\n".join(map(str, plan.errors))
    return python_module(plan.declaration, plan.lock)


def module_of(source):
    module = ModuleType("db")
    exec(source, vars(module))
    return module


class Intercepted:
    """A low-level client that lists its calls. `before` and `after` are run once each, around the next write."""

    def __init__(self, client):
        self._client, self.calls, self.before, self.after, self.resend = client, [], None, None, False

    def __getattr__(self, method):
        send = getattr(self._client, method)

        def call(**arguments):
            self.calls.append(method)
            if method in ("get_item", "batch_get_item", "query"):
                return send(**arguments)
            before, after, self.before, self.after = self.before, self.after, None, None
            if before:
                before()
            response = send(**arguments)
            if after:
                after()
            if not self.resend:
                return response
            try:  # As the SDK does when a response is lost.
                return send(**arguments)
            except self._client.exceptions.ClientError as error:
                error.response["ResponseMetadata"]["RetryAttempts"] = 1
                raise

        return call


class Awaited:
    """A blocking client with aiobotocore's interface."""

    def __init__(self, client):
        self._client = client

    def __getattr__(self, method):
        async def call(**arguments):
            return getattr(self._client, method)(**arguments)

        return call
