"""Questions for which the planner can make no key at all. The rules turn them into findings."""

from typing import Literal, NamedTuple

from singletable.model.question import Question


class Refusal(NamedTuple):
    question: Question
    rule: Literal["unserved-pattern", "sort-order"]
    message: str
    help: str

    @staticmethod
    def no_partition(question: Question, index: str | None) -> "Refusal":
        cause = f"{question.entity} does not write {index}'s partition field" if index else "names no index"
        return Refusal(
            question,
            "unserved-pattern",
            f"{question.name} cannot be queried: its key has no partition, and {cause}",
            "give the key a partition, or pin the pattern to an index whose partition field the entity writes already",
        )

    @staticmethod
    def not_in_index(question: Question, index: str, fields: list[str]) -> "Refusal":
        return Refusal(
            question,
            "unserved-pattern",
            f"{question.name} would find nothing: no {question.entity} is in {index}, since "
            f"none has {', '.join(fields)}",
            f"give {question.entity} attributes stored as {', '.join(fields)}, or remove the pin",
        )

    @staticmethod
    def not_nested(question: Question, one: str, other: str) -> "Refusal":
        return Refusal(
            question,
            "unserved-pattern",
            f"no key can be derived for {question.name}: the collections {one} and {other} share an entity, but "
            "neither holds the other, so one prefix cannot select each",
            "nest them, or give the entity that is in both a separate pattern for each",
        )

    @staticmethod
    def no_text_order(question: Question, attribute: str, is_number: bool) -> "Refusal":
        multi = "pin the pattern to a multi-attribute index on these attributes (table.indexes)"
        if is_number:
            cause, remedy = "as text, 10 sorts before 9", f"make {attribute} an integer with a `width`, or {multi}"
        else:
            cause, remedy = "escaping this delimiter changes it", f'use "#" as the delimiter, or {multi}'
        message = f"no text key can keep {question.name}'s order by {attribute}: {cause}"
        return Refusal(question, "sort-order", message, remedy)
