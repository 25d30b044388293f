"""Diagnostics: a rule, the one record of its findings, which every output renders, and the error that carries them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

Severity = Literal["error", "warning", "note"]
Party = tuple[str, ...]
"""The names by which a waiver may refer to one party to a finding, the preferred one first."""

_RANK = {"error": 0, "warning": 1, "note": 2}


@dataclass(frozen=True, slots=True)
class Location:
    """A place in an input. `path` is dotted, lines and columns count from 1, and `label` says what stands there."""

    file: str | None
    line: int | None
    path: str
    column: int | None = None
    length: int | None = None
    label: str | None = None

    def labelled(self, label: str | None) -> "Location":
        return replace(self, label=label)

    def __str__(self) -> str:
        if self.file is None:
            return self.path
        return self.file if self.line is None else f"{self.file}:{self.line}"


@dataclass(frozen=True, slots=True)
class Finding:
    """One fault that a rule found.

    `message` is the consequence, and the first location is where to mend it. `parties` are what a waiver must
    name; without any it cannot be waived. A summary of many findings has those in `pairs`.
    """

    rule: str
    severity: Severity
    message: str
    locations: tuple[Location, ...] = ()
    example: str | None = None
    help: str | None = None
    parties: tuple[Party, ...] = ()
    pairs: tuple["Finding", ...] = field(default=(), compare=False, repr=False)

    def to_json(self) -> dict[str, Any]:
        """The finding as `--format json` prints it."""
        return {
            "rule": self.rule,
            "severity": self.severity,
            "message": self.message,
            "locations": [{"file": at.file, "line": at.line, "path": at.path} for at in self.locations],
            "example": self.example,
            "help": self.help,
            "at": [party[0] for party in self.parties],
        }

    def __str__(self) -> str:
        lines = [f"{self.severity}[{self.rule}]: {self.message}"]
        lines += [f"  --> {at} ({at.label})" if at.label else f"  --> {at}" for at in self.locations]
        lines += [f"  = {name}: {text}" for name, text in (("example", self.example), ("help", self.help)) if text]
        return "\n".join(lines)


Findings = Iterator[Finding]
"""What a check yields."""


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Each finding once, errors first, in an order that does not depend on where things stand in a file."""
    return tuple(
        sorted(
            dict.fromkeys(findings),
            key=lambda found: (_RANK[found.severity], found.rule, found.message, [at.path for at in found.locations]),
        )
    )


def errors_in(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if finding.severity == "error")


class SchemaError(Exception):
    """The error for a faulty schema, lock or table. `findings` holds every fault, with any warnings."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = in_order(findings)
        super().__init__(self.findings)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.findings,)

    def __str__(self) -> str:
        return "\n\n".join(str(finding) for finding in errors_in(self.findings) or self.findings)


class Rule(NamedTuple):
    """A rule's id, severity and text, for `explain` and SARIF. `when` is one line. `why` and `remedy` are Markdown.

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
