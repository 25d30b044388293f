"""Spells the values of a proof's example."""

from collections.abc import Iterable, Mapping

from singletable.base.wording import quoted
from singletable.model.key_condition import KeyCondition
from singletable.model.layout import KeyPart
from singletable.model.template import SHARD

Values = Mapping[str, str]


def values(texts: Values) -> str:
    return ", ".join(f"{name}={quoted(text)}" for name, text in sorted(texts.items()) if name != SHARD)


def item(entity: str, texts: Values) -> str:
    return f"{entity}({values(texts)})"


def stored(parts: Iterable[KeyPart], texts: Values) -> str:
    return ", ".join(f"{part.field}={key_text(part, texts)}" for part in parts)


def sent(condition: KeyCondition, texts: Values) -> str:
    clauses = [f"{part.field} = {key_text(part, texts)}" for part in condition.equal]
    if condition.prefix:
        clauses.append(f"begins_with({condition.prefix.field}, {key_text(condition.prefix, texts)})")
    return " AND ".join(clauses)


def key_text(part: KeyPart, texts: Values) -> str:
    text = part.template.render(texts)
    return text if part.type == "N" else quoted(text)
