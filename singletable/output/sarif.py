"""Findings as a SARIF 2.1.0 log, for code scanning."""

import os
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from singletable.base.findings import Finding, Location, Rule
from singletable.output.github import full_message, in_repository
from singletable.rules.catalogue import all_rules


def sarif_log(findings: Sequence[Finding], file: str | None = None, *, completed: bool = True) -> dict[str, Any]:
    """What is in no file, such as a live table, is placed in `file`: code scanning wants one for every location."""
    reported = {finding.rule for finding in findings}
    rules = [_descriptor(rule) for rule in all_rules().values() if rule.id in reported]
    run = {
        "tool": {"driver": {"name": "singletable", "version": version("singletable"), "rules": rules}},
        "invocations": [{"executionSuccessful": completed}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, file) for finding in findings],
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _descriptor(rule: Rule) -> dict[str, Any]:
    advice = f"{rule.why}\n\n{rule.remedy}"
    return {
        "id": rule.id,
        "shortDescription": {"text": rule.when},
        "fullDescription": {"text": rule.why},
        "help": {"text": advice, "markdown": advice},
        "defaultConfiguration": {"level": rule.severity},
    }


def _result(finding: Finding, file: str | None) -> dict[str, Any]:
    # Code scanning shows a result at its first location.
    first, *others = sorted(finding.locations, key=lambda at: at.file is None) or [Location(None, None, "")]
    first = first if first.file else replace(first, file=file)
    others = [at if at.file else replace(first, path=at.path, label=at.label) for at in others]
    return {
        "ruleId": finding.rule,
        "level": finding.severity,
        "message": _message(full_message(finding)),
        "locations": [_location(first)],
        "relatedLocations": [{"id": number, **_location(at)} for number, at in enumerate(others, 1)],
    }


def _message(text: str) -> dict[str, str]:
    """SARIF reads `[text](1)` as a link."""
    return {"text": text.replace("[", "\\[").replace("]", "\\]") if "](" in text else text}


def _location(at: Location) -> dict[str, Any]:
    location: dict[str, Any] = {"logicalLocations": [{"fullyQualifiedName": at.path}]} if at.path else {}
    if at.label:
        location["message"] = _message(at.label)
    if at.file:
        path = in_repository(at.file)
        uri = path.as_uri() if path.is_absolute() else quote(os.fsencode(path.as_posix()))
        region = {"startLine": at.line or 1}
        if at.line and at.column and at.length:
            region |= {"startColumn": at.column, "endColumn": at.column + at.length}
        location["physicalLocation"] = {"artifactLocation": {"uri": uri}, "region": region}
    return location
