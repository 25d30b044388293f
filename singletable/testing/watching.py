"""`watch`, which holds the requests that are sent inside it to a schema."""

import warnings
from collections import deque
from dataclasses import replace
from types import TracebackType
from typing import Any

from singletable.base.findings import Finding, SchemaError, in_order
from singletable.base.wording import listed
from singletable.compiler import Plan
from singletable.project import LockChoice, SchemaSource, plan
from singletable.rules.waivers import REQUESTS, apply_waivers
from singletable.testing.events import Call, application_line, listen, metadata_of, stop_listening
from singletable.testing.requests import CallChecker


class Watch:
    """A context manager that records DynamoDB calls and checks them afterwards, so that none is changed or stopped."""

    def __init__(self, planned: Plan, session: Any = None, table: str | None = None) -> None:
        self._waivers, self.checker = planned.declaration.waivers, CallChecker(planned.layout, table)
        self._metadata = session and metadata_of(session)
        self._calls: deque[Call] = deque()
        self._begun_at = application_line()

    @property
    def unsent(self) -> list[str]:
        """The patterns and collections that none of the checked requests was."""
        return self.checker.queries.unsent

    @property
    def skipped(self) -> str:
        """A sentence about the tables that were left out for their keys, if any were."""
        names = sorted(self.checker.other_tables.skipped)
        return f"Left out, for having other key fields than the schema's table: {listed(names)}." if names else ""

    def start(self) -> None:
        listen(self._record)

    def stop(self) -> None:
        stop_listening(self._record)

    def take_findings(self) -> tuple[Finding, ...]:
        """Checks the calls since it was last asked. A fault that a line repeats is given once."""
        found: dict[object, Finding] = {}
        while self._calls:
            call = self._calls.popleft()
            # A pool's thread may run a client's method with none of the application's code on its stack.
            at = call.at or self._begun_at
            for finding in self.checker.findings(call.operation, call.body):
                parties = tuple((*party, REQUESTS) for party in finding.parties)
                located = replace(finding, locations=(at,) if at else (), parties=parties)
                found.setdefault((finding.rule, finding.message, at), located)
        return in_order(apply_waivers(found.values(), self._waivers)[0])

    def __enter__(self) -> "Watch":
        self.start()
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        __tracebackhide__ = True
        self.stop()
        if findings := self.take_findings():
            if error is None:
                raise SchemaError(findings)
            error.add_note(str(SchemaError(findings)))
        elif self.skipped and not self.checker.count:
            warnings.warn(f"Nothing was checked. {self.skipped}", stacklevel=2)

    def _record(self, call: Call) -> None:
        if self._metadata is None or call.metadata is self._metadata:
            self._calls.append(call)


def watch(schema: SchemaSource | Plan, session: Any = None, table: Any = None, *, lock: LockChoice = None) -> Watch:
    """On leaving, it raises SchemaError for the DynamoDB requests inside it that break the schema.

    It sees every client in the process, or only those of `session`. `table` is a Table, or a name in which `*` stands
    for any text; without it every table is taken for the schema's, unless it has other key fields.
    """
    planned = schema if isinstance(schema, Plan) else plan(schema, lock=lock)
    return Watch(planned, session, getattr(table, "name", table))
