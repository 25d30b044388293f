"""Writes a proof's counterexample as text: its items, their keys, and the key condition that matches them."""

from collections.abc import Iterable, Mapping

from singletable.base.wording import quoted
from singletable.model.key_condition import KeyCondition
from singletable.model.layout import KeyPart
from singletable.model.template import SHARD

Values = Mapping[str, str]


def values_text(texts: Values) -> str:
    return ", ".join(f"{name}={quoted(text)}" for name, text in sorted(texts.items()) if name != SHARD)


def item_text(entity: str, texts: Values) -> str:
    return f"{entity}({values_text(texts)})"


def fields_text(parts: Iterable[KeyPart], texts: Values) -> str:
    return ", ".join(f"{part.field}={part_text(part, texts)}" for part in parts)


def condition_text(condition: KeyCondition, texts: Values) -> str:
    clauses = [f"{part.field} = {part_text(part, texts)}" for part in condition.equal]
    if condition.prefix:
        clauses.append(f"begins_with({condition.prefix.field}, {part_text(condition.prefix, texts)})")
    return " AND ".join(clauses)


def part_text(part: KeyPart, texts: Values) -> str:
    text = part.template.render(texts)
    return text if part.type == "N" else quoted(text)
