"""A policy's statements, and their spelling in IAM's language."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from singletable.analysis.wildcards import TENANT, Partition
from singletable.model.access_pattern import TABLE
from singletable.model.template import Template

Conditions = dict[str, dict[str, Any]]

_ORDINALS = ("First", "Second", "Third", "Fourth")


class Statement(NamedTuple):
    """An Allow statement. Its resource is the table's ARN followed by `resource_suffix`, so the ARN may be unknown."""

    actions: tuple[str, ...]
    resource_suffix: str
    conditions: Conditions

    def to_json(self, arn: str) -> dict[str, Any]:
        members = {"Effect": "Allow", "Action": list(self.actions), "Resource": arn + self.resource_suffix}
        return {**members, "Condition": self.conditions} if self.conditions else members


def document(statements: Iterable[Statement], arn: str) -> dict[str, Any]:
    return {"Version": "2012-10-17", "Statement": [statement.to_json(arn) for statement in statements]}


class Grant(NamedTuple):
    """Actions on the partitions of an index that match one of `allowed` and none of `excluded`.

    On a multi-attribute key it allows just one, since IAM would combine each attribute's values with all the others'.
    """

    index: str  # type: ignore[assignment]  # Hides tuple.index, which nothing calls.
    actions: frozenset[str]
    allowed: tuple[Partition, ...]
    excluded: tuple[Partition, ...] = ()

    @property
    def place(self) -> str:
        return "the table" if self.index == TABLE else self.index

    def statement(self, tag: str | None, tag_conditions: Conditions) -> Statement:
        width = len(self.allowed[0])
        keys = ["LeadingKeys"] if width == 1 else [f"{ordinal}PartitionKeyValues" for ordinal in _ORDINALS[:width]]
        like = {f"dynamodb:{key}": _texts((one[at] for one in self.allowed), tag) for at, key in enumerate(keys)}
        like = {key: texts for key, texts in like.items() if width == 1 or texts != ["*"]}
        # ForAllValues passes a request that has no such key.
        conditions: Conditions = {"ForAllValues:StringLike": like, "Null": dict.fromkeys(like, "false")} if like else {}
        if self.excluded:
            excluded = _texts((one[0] for one in self.excluded), tag)
            conditions["ForAllValues:StringNotLike"] = {next(iter(like)): excluded}
        actions = tuple(f"dynamodb:{action}" for action in sorted(self.actions))
        suffix = "" if self.index == TABLE else f"/index/{self.index}"
        return Statement(actions, suffix, conditions | tag_conditions)


def literal(text: str) -> str:
    """Text that StringLike takes as it is."""
    return re.sub(r"[*?$]", r"${\g<0>}", text)


def like_text(template: Template, tag: str | None) -> str:
    variable = f"${{aws:PrincipalTag/{tag}}}"
    return "".join(
        literal(part) if isinstance(part, str) else variable if part.name == TENANT else "*" for part in template.parts
    )


def _texts(templates: Iterable[Template], tag: str | None) -> list[str]:
    return sorted({like_text(template, tag) for template in templates})
