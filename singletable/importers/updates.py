"""The ways in which a library's partial updates leave an index key that no longer follows from the item."""

from collections.abc import Iterator
from typing import NamedTuple

from singletable.base.findings import Severity
from singletable.base.wording import listed
from singletable.importers.models import Model
from singletable.model.access_pattern import AccessPattern, WrittenKey, WrittenPart
from singletable.model.declaration import DeclaredEntity
from singletable.schema.written_keys import names_in


class StaleKey(NamedTuple):
    message: str
    help: str
    severity: Severity = "warning"


class Updates:
    """What the updates of one entity can do. Each is given the table key's values, and changes none of them."""

    def __init__(self, model: Model, entity: DeclaredEntity) -> None:
        self._model, self._attributes = model, entity.attributes
        self._given = {*names_in(model.key), *model.in_every_update}
        constant = {name for name, each in entity.attributes.items() if each.value_type.const and not each.optional}
        self._changing = entity.attributes.keys() - {*names_in(model.key), *model.read_only, *constant}
        self._stored_anyway = {part.field for part in model.key.parts} | {a.field for a in entity.attributes.values()}

    def in_onetable(self, pattern: AccessPattern, key: WrittenKey) -> Iterator[StaleKey]:
        """OneTable skips a value template unless the update has all its values."""
        for part in key.parts:
            needed = [name for name in part.template.names if name not in self._given]
            alone = [name for name in part.template.names if name in self._changing and set(needed) - {name}]
            if alone:
                others = [name for name in needed if name != alone[0]]
                updates = "update" if alone[0] in self._given else f"update of {' or '.join(alone)}"
                yield StaleKey(
                    f"an update that sets {alone[0]} without {listed(others)} leaves the old {part.field},"
                    f" so {pattern.name} finds the item under its old values",
                    f"pass {listed(needed)} in every {updates}, and waive this; or take {listed(others)} out of"
                    f" {part.field}'s template",
                )

    def in_electrodb(self, question: AccessPattern, key: WrittenKey, pattern: str) -> Iterator[StaleKey]:
        access = {*self._model.condition_reads.get(pattern, ()), *(clause.attribute for clause in question.when)}
        yield from self._condition_outside_key(question, key, access)
        for part in self._own(key):
            names = part.template.names
            if not names and part is key.sort and pattern in self._model.templated_sorts and self._rewrites(key):
                yield StaleKey(
                    f'an update that rewrites {key.parts[0].field} also sets {part.field} to the text "undefined",'
                    f" as its template has no attribute, so {question.name} loses the item",
                    f"remove the template of {part.field}, or put an attribute in it, and write stored items again",
                    "error",
                )
            elif not names and part is key.partition and access & self._changing and names_in(key):
                yield StaleKey(
                    f"an update that meets the `condition` of {question.name} does not write the constant"
                    f" {part.field}, so the item stays out of {question.index}",
                    f"put an attribute in {part.field}; or let items in only with `put`, and waive this",
                )
            elif part.type == "N" and names and names[0] in self._changing and self._may_be_zero(names[0]):
                yield StaleKey(
                    f"an update that sets {names[0]} to 0 leaves the old {part.field},"
                    f" so {question.name} finds the item under its old number",
                    f"make {names[0]} itself the key's `field`; or waive this if no update sets it to 0",
                )

    def _condition_outside_key(self, pattern: AccessPattern, key: WrittenKey, access: set[str]) -> Iterator[StaleKey]:
        """ElectroDB asks a condition only when an update has the index's composites, and shows it only that update."""
        composites = set(names_in(key))
        outside = sorted(access - composites - self._given)
        is_always_asked = composites <= self._given
        triggers = self._changing if is_always_asked else composites & self._changing
        unasked = [] if is_always_asked else [name for name in outside if name in self._changing]
        blind = [(trigger, name) for name in outside for trigger in sorted(triggers - {name})]
        if unasked:
            fault = f"an update of {unasked[0]} alone neither adds the item to {pattern.index} nor removes it"
        elif blind:
            fault = "an update of {} alone decides it as if the item had no {}".format(*blind[0])
        else:
            return
        together = listed(sorted({*outside, *composites} - self._given))
        yield StaleKey(
            f"the `condition` of {pattern.name} reads {listed(outside)}, outside its key, so {fault}",
            f"add {listed(outside)} to the index's composites, and write stored items again; or give {together}"
            f" with `set` or `composite` in every update{'' if is_always_asked else ' of one of them'}, and waive this",
        )

    def _own(self, key: WrittenKey) -> list[WrittenPart]:
        return [part for part in key.parts if part.field not in self._stored_anyway]

    def _rewrites(self, key: WrittenKey) -> bool:
        """Whether an update can write its partition half. With a condition, each does if the table key gives it."""
        names = set(key.parts[0].template.names)
        return bool(names & self._changing or (key.opaque and names and names <= self._given and self._changing))

    def _may_be_zero(self, name: str) -> bool:
        choices = self._attributes[name].value_type.choices
        return choices is None or not {"0", "false"}.isdisjoint(choices)
