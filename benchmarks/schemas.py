"""Seeded, realistic schemas of any size. Each entity has three patterns, and every other one has a written key."""

import random
from typing import Any, Literal, NamedTuple

import yaml

Family = Literal["prefixed", "tenant"]
"""Every hand-written partition starts with a literal, or with `{tenant}#`."""

FAMILIES: tuple[Family, ...] = ("prefixed", "tenant")

_AREAS = ["Billing", "Catalog", "Fleet", "Hiring", "Legal", "Media", "Payroll", "Retail", "Support", "Travel"]
_THINGS = ["Account", "Asset", "Booking", "Claim", "Contract", "Invoice", "Message", "Order", "Review", "Ticket"]
_STATES = ["draft", "open", "held", "approved", "rejected", "closed", "archived"]
_PAYLOAD = {
    "title": "string",
    "body": "string",
    "amount": "number",
    "quantity": "integer",
    "active": "boolean",
    "tags": "set",
    "details": "map",
    "due_on": "optional date",
    "updated_at": "timestamp",
}


class _Question(NamedTuple):
    name: str
    by: tuple[str, ...]
    order: tuple[str, ...]
    when_open: bool = False


_QUESTIONS = (
    _Question("of_owner", ("owner_id",), ("created_at",)),
    _Question("by_state", ("team_id", "state"), ("created_at",)),
    _Question("by_email", ("email",), ()),
    _Question("by_reference", ("reference",), ()),
    _Question("ranked", ("team_id",), ("rank",)),
    _Question("flagged", ("region",), ("flagged_at",)),
    _Question("open_of_assignee", ("assignee_id",), ("created_at",), when_open=True),
)
_KEY_ATTRIBUTES: dict[str, Any] = {
    "owner_id": "ulid",
    "team_id": "id",
    "assignee_id": "uuid",
    "region": "id",
    "email": {"type": "email", "case": "lower"},
    "reference": {"pattern": "[A-Z]{3}-[0-9]{6}"},
    "rank": {"type": "integer", "width": 6},
    "flagged_at": "optional timestamp",
    "created_at": "timestamp",
}


def realistic_schema(entities: int, family: Family = "prefixed", seed: int = 0) -> dict[str, Any]:
    rng = random.Random(seed)
    return {"entities": {_name(number): _entity(number, family, rng) for number in range(entities)}}


def as_yaml(schema: dict[str, Any]) -> str:
    return yaml.dump(schema, Dumper=_Dumper, sort_keys=False, default_flow_style=None, width=120)


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _name(number: int) -> str:
    generation, rest = divmod(number, len(_AREAS) * len(_THINGS))
    area, thing = divmod(rest, len(_THINGS))
    return f"{_AREAS[area]}{_THINGS[thing]}{generation or ''}"


def _entity(number: int, family: Family, rng: random.Random) -> dict[str, Any]:
    token = _name(number).upper()
    scope = ("tenant",) if family == "tenant" else ()
    questions = rng.sample(_QUESTIONS, 3)
    payload = rng.sample(sorted(_PAYLOAD), rng.randint(3, 6))
    asked = {name for pattern in questions for name in pattern.by + pattern.order}
    attributes = {
        **dict.fromkeys(scope, "id"),
        "id": rng.choice(["ulid", "uuid", "id"]),
        "state": {"enum": ["open", *rng.sample(_STATES[2:], rng.randint(1, 4))]},
        **{name: type for name, type in _KEY_ATTRIBUTES.items() if name in asked},
        **{name: _PAYLOAD[name] for name in payload},
    }
    if rng.random() < 0.5:
        key = {"partition": _template(scope, token, ("id",)), "sort": "METADATA"}
    else:
        # Children of one area's accounts share those partitions of the table.
        attributes["account_id"] = "ulid"
        parent = f"{_AREAS[number // len(_THINGS) % len(_AREAS)].upper()}_ROOT"
        key = {"partition": _template(scope, parent, ("account_id",)), "sort": _template((), token, ("id",))}
    patterns = {
        pattern.name: _pattern(pattern, token if (number + position) % 2 else None, scope, payload, rng)
        for position, pattern in enumerate(questions)
    }
    return {"attributes": attributes, "key": key, "patterns": patterns}


def _pattern(
    question: _Question, token: str | None, scope: tuple[str, ...], payload: list[str], rng: random.Random
) -> dict[str, Any]:
    """With a token for its prefix, the key is written by hand."""
    pattern: dict[str, Any] = {"by": [*scope, *question.by]}
    if question.order:
        pattern["order"] = list(question.order)
    if question.when_open:
        pattern["when"] = {"state": ["open"]}
    pattern["returns"] = rng.choice(["all", "keys", rng.sample(payload, 2)])
    if token:
        pattern["key"] = {
            "partition": _template(scope, f"{token}_{question.name.upper()}", question.by),
            "sort": _template((), token, (*question.order, "id")),
        }
    return pattern


def _template(before: tuple[str, ...], literal: str, after: tuple[str, ...]) -> str:
    return "#".join([*(f"{{{name}}}" for name in before), literal, *(f"{{{name}}}" for name in after)])
