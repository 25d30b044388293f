"""What a rule says of itself, for `explain`, SARIF and the rule reference."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from singletable.base.findings import Finding, Location, Party, Severity

Findings = Iterator[Finding]
"""What a check yields."""


class Rule(NamedTuple):
    """A rule's id, severity and text. `when` is one line. `why` and `remedy` are short paragraphs of Markdown."""

    id: str
    severity: Severity
    when: str
    why: str
    remedy: str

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
