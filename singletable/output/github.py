"""Findings as GitHub Actions workflow commands, which annotate a pull request."""

import os
from collections.abc import Iterable
from pathlib import Path

from singletable.base.findings import Finding
from singletable.output.terminal import visible

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}


def annotations(findings: Iterable[Finding]) -> str:
    return "".join(f"{_annotation(finding)}\n" for finding in findings)


def in_repository(file: str) -> Path:
    """GitHub wants paths from the checkout's root, wherever a step runs. A file outside it keeps its absolute path."""
    root, path = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve(), Path(file).resolve()
    return path.relative_to(root) if path.is_relative_to(root) else path


def full_message(finding: Finding) -> str:
    details = (("example", finding.example), ("help", finding.help))
    return "\n".join([finding.message, *(f"{name}: {text}" for name, text in details if text)])


def _annotation(finding: Finding) -> str:
    properties: dict[str, object] = {}
    first = next((at for at in finding.locations if at.file), None)
    if first and first.file:
        properties = {"file": in_repository(first.file).as_posix(), "line": first.line, "col": first.column}
        if first.column and first.length:
            properties["endColumn"] = first.column + first.length
    properties["title"] = finding.rule
    listed = ",".join(f"{name}={_property(str(value))}" for name, value in properties.items() if value is not None)
    others = [f"see: {at} ({at.label})" if at.label else f"see: {at}" for at in finding.locations if at is not first]
    message = "\n".join([full_message(finding), *others])
    return f"::{_COMMANDS[finding.severity]} {listed}::{_data(message)}"


def _data(text: str) -> str:
    return visible(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
