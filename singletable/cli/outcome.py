"""What a command returns, and the one place where that becomes output and an exit status."""

import json
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TextIO

from singletable.base.errors import InputError
from singletable.base.findings import Finding, SchemaError, in_order
from singletable.output.terminal import findings_text, fitted, tally, visible, wants_colour
from singletable.rules.catalogue import rules_of
from singletable.rules.input.unusable_input import RULE as UNUSABLE_INPUT

_UNUSABLE = frozenset({"invalid-schema", UNUSABLE_INPUT.id})


class Outcome(NamedTuple):
    """The result of a command.

    A command prints nothing but progress itself, and lets InputError, SchemaError and OSError pass.

    `text` stands above the findings: plain text, or a function that lays it out with `cli.console`, which is called
    only for a person. `success` is the last line when the status is 0. `data` joins `findings` in the JSON object.
    `document` is an export: UTF-8 whatever the terminal, and left out on failure. In the format `raw`,
    it has standard output to itself. A person sees notes on the design only from a command that `reviews` it.
    """

    findings: Sequence[Finding] = ()
    text: str | Callable[[], str] = ""
    success: str = ""
    data: Mapping[str, Any] = {}
    document: str = ""
    strict: bool = False
    interrupted: bool = False
    reviews: bool = False

    @property
    def status(self) -> int:
        if self.interrupted:
            return 130
        if any(finding.rule in _UNUSABLE and finding.severity == "error" for finding in self.findings):
            return 2
        failing = ("error", "warning") if self.strict else ("error",)
        return int(any(finding.severity in failing for finding in self.findings))


def unusable(cause: str) -> Outcome:
    return Outcome([UNUSABLE_INPUT.finding(cause)])


def attempt(command: Callable[[], Outcome]) -> Outcome:
    try:
        return command()
    except SchemaError as error:
        return Outcome(error.findings)
    except InputError as error:
        return unusable(str(error))
    except OSError as error:
        return unusable(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except KeyboardInterrupt as interruption:
        return unusable(str(interruption) or "interrupted")._replace(interrupted=True)


def emit(outcome: Outcome, format: str | None, schema: str | None = None) -> int:
    """Prints the outcome, and returns the exit status. `schema` is the command's SCHEMA argument."""
    document = "" if outcome.status else outcome.document
    try:
        if format == "text":
            _print_for_people(outcome, sys.stdout)
        elif format in (None, "raw"):
            _print_for_people(outcome, sys.stderr)
            sys.stdout.flush()
            sys.stdout.buffer.write(document.encode())
        else:
            data = {**outcome.data, "document": document} if document else outcome.data
            sys.stdout.write(_for_machines(outcome._replace(data=data), format, schema))
        sys.stdout.flush()
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            print(f"error: cannot write the output: {error.strerror}", file=sys.stderr)
            return 2
    return outcome.status


def json_text(document: Any) -> str:
    """ASCII, so that it is the same JSON on any terminal."""
    return json.dumps(document, indent=2) + "\n"


def _for_machines(outcome: Outcome, format: str | None, schema: str | None) -> str:
    findings = in_order(outcome.findings)
    if format == "sarif":
        from singletable.output.sarif import sarif_log

        file = schema and re.sub(r"(?<=\.py):\w+$", "", schema)
        return json_text(sarif_log(findings, file, completed=outcome.status < 2))
    if format == "github":
        from singletable.output.github import annotations

        return annotations(findings)
    return json_text({**outcome.data, "findings": [finding.to_json() for finding in findings]})


def _print_for_people(outcome: Outcome, stream: TextIO) -> None:
    text = outcome.text() if callable(outcome.text) else fitted(outcome.text, sys.stdout)
    findings = [finding for finding in in_order(outcome.findings) if finding.rule != UNUSABLE_INPUT.id]
    if not outcome.reviews:
        findings = [one for one in findings if one.severity != "note" or one.rule not in rules_of("design")]
    if text:
        print(text.rstrip("\n") + ("\n" if findings else ""), flush=True)
    if findings:
        print(findings_text(findings, colour=wants_colour(stream)), tally(findings), sep="\n\n", file=stream)
    for finding in outcome.findings:
        if finding.rule == UNUSABLE_INPUT.id:
            print(f"error: {visible(finding.message)}", file=sys.stderr)
    if outcome.success and not outcome.status:
        print(fitted(outcome.success, sys.stdout), file=sys.stderr if outcome.document else sys.stdout)
