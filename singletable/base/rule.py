"""What a rule says of itself, for `explain`, SARIF and the rule reference."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from singletable.base.findings import Finding, Location, Party, Severity

Findings = Iterator[Finding]
"""What a check yields."""


class Rule(NamedTuple):
    """A rule's id, severity and text. `when` is one line. `why` and `remedy` are short paragraphs of Markdown.

    `example` is a schema written as a diff: it fails with the lines marked `-`, and passes with those marked `+`.
    """

    id: str
    severity: Severity
    when: str
    why: str
    remedy: str
    example: str = ""

    @property
    def diff(self) -> str:
        return "".join(f"{line.removeprefix('    ')}\n" for line in self.example.splitlines() if line.strip())

    @property
    def failing(self) -> str:
        return self._example_without("+")

    @property
    def passing(self) -> str:
        return self._example_without("-")

    def _example_without(self, mark: str) -> str:
        return "".join(f"{line[2:]}\n" for line in self.diff.splitlines() if not line.startswith(mark))

    def finding(
        self,
        message: str,
        *,
        at: Iterable[Location] = (),
        example: str | None = None,
        help: str | None = None,
        parties: Iterable[Party] = (),
        severity: Severity | None = None,
    ) -> Finding:
        return Finding(self.id, severity or self.severity, message, tuple(at), example, help, tuple(parties))
