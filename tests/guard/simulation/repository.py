"""A team's commits: edits on two branches, steps, merges, reverts and lost locks."""

import random
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from singletable.compiler import compile_plan
from singletable.keys import Keys
from singletable.loader import declare, from_document
from singletable.lock.file import lock_text, parse_lock
from singletable.model.lock import Lock
from singletable.model.lock_summary import summarize, table_tags

VALUES = {"store": ("oslo", "rome"), "courier": ("dhl", "ups")}
PATTERNS = {
    "store": {"by": ["store"]},
    "store in order": {"by": ["store"], "order": ["at"]},
    "store, narrow": {"by": ["store"], "returns": ["at"]},
    "courier": {"by": ["courier"]},
    "courier, sparse": {"by": ["courier"], "when": {"status": "open"}},
    "courier, written": {"by": ["courier"], "key": {"partition": "BY#{courier}", "sort": "{id}"}},
}


class Design(NamedTuple):
    """The choices that make a schema. Each stands on lines of its own, so that git merges them one by one."""

    name: str = "Order"
    of_store: str | None = "store"
    of_courier: str | None = None
    has_note: bool = False
    has_invoices: bool = False
    invoices_of_store: str | None = None
    invoice_key: str = "INVOICE"


EDITS = {
    "name": ("Order", "Purchase"),
    "of_store": (None, "store", "store in order", "store, narrow"),
    "of_courier": (None, "courier", "courier, sparse", "courier, written"),
    "has_note": (False, True),
    "has_invoices": (False, True),
    "invoices_of_store": (None, "store", "store in order"),
}


@lru_cache(2000)
def declaration_of(design):
    def entity(prefix, more, **patterns):
        attributes = {
            "id": "id",
            "store": "id",
            "courier": "id",
            "at": "timestamp",
            "status": {"enum": ["open", "paid"]},
        }
        return {
            "attributes": attributes | more,
            "key": {"partition": prefix + "#{id}", "sort": prefix},
            "patterns": {name: PATTERNS[choice] for name, choice in patterns.items() if choice},
        }

    note = {"note": "optional string"} if design.has_note else {}
    entities = {design.name: entity("ORDER", note, of_store=design.of_store, of_courier=design.of_courier)}
    if design.has_invoices:
        entities["Invoice"] = entity(design.invoice_key, {}, of_store=design.invoices_of_store)
    return declare(from_document({"entities": entities}))


class _CachingKeys(Keys):
    def __init__(self, layout):
        super().__init__(layout)
        self._answers = {}

    def _remembered(self, question, answer):
        if question not in self._answers:
            self._answers[question] = answer()
        return self._answers[question]

    def inspect(self, item):
        return self._remembered(frozenset(item.items()), partial(super().inspect, item))

    def update(self, entity, item, *, set):
        question = entity, frozenset(item.items()), *set.items()
        return self._remembered(question, partial(super().update, entity, item, set=set))

    def repair(self, item, *, keep_retired, leave):
        question = frozenset(item.items()), keep_retired, frozenset(leave)
        return self._remembered(question, partial(super().repair, item, keep_retired=keep_retired, leave=leave))


class Commit:
    """A schema and its lock. `follows` is the commit whose lock it was made from, if that is its parent's."""

    def __init__(self, design, lock, label, follows=None):
        self.design, self.label, self.follows = design, label, follows
        self.lock = parse_lock(lock_text(lock))
        self.keys = _CachingKeys(self.lock.layout)
        self.summary, self.tags = summarize(lock), table_tags(lock)
        self.query = lru_cache(None)(lambda pattern, name, value: self.keys.query(pattern, {name: value}))
        self.edited = lru_cache(None)(self._edited)
        self.sample = lru_cache(None)(self._sample)
        layout = lock.layout
        self.entities = {kind_of(name): name for name, one in layout.entities.items() if not one.removed}
        self.patterns = {
            (kind_of(access.pattern.entity), name.partition(".")[2]): access.pattern
            for name, access in layout.access_paths.items()
            if access.ready
        }

    def __repr__(self):
        migration = self.lock.migration
        step = f", step {migration.position}/{len(migration.steps)}" if migration else ""
        return f"<{self.label}{step}, {self.lock.revision.id}>"

    @cached_property
    def advanced(self):
        return Commit(self.design, Lock(*self.lock).advanced(), "next", self)

    @cached_property
    def shuffled_samples(self):
        """Items whose ids and times are in different orders, so that a key which sorts by id cannot pass by luck."""
        samples = []
        for kind, entity in self.entities.items():
            for nth, year in enumerate((2001, 2000, 2002)):
                values = self.sample(entity, "open", 0)[0] | {
                    "id": f"{kind}-{nth}",
                    "at": f"{year}-01-10T12:00:00.000Z",
                }
                samples.append((kind, values, self.keys.item(entity, values)))
        return samples

    def _sample(self, entity, status, variant):
        """The values and the item. Code of one revision writes the same ids."""
        id = f"{kind_of(entity)}-{status}-{self.lock.revision.id}"
        at = f"{2000 + int(self.lock.revision.id[11:13], 16) + variant}-01-10T12:00:00.000Z"
        store, courier = VALUES["store"][variant % 2], VALUES["courier"][variant // 2]
        values = {"id": id, "status": status, "at": at, "store": store, "courier": courier}
        return values, self.keys.item(entity, values)

    def _edited(self, design):
        """None where `singletable lock` refuses."""
        plan = compile_plan(declaration_of(design), Lock(*self.lock))
        changes = {name: new for name, old, new in zip(Design._fields, self.design, design, strict=True) if old != new}
        return None if plan.errors else Commit(design, plan.lock, f"edit {changes}", self)


def kind_of(entity):
    """What an entity is to the business, whatever it is called."""
    return "invoice" if entity == "Invoice" else "order"


@lru_cache(2000)
def first_lock(design):
    return Commit(design, compile_plan(declaration_of(design)).lock, f"first lock {tuple(design)}")


@lru_cache(4)
def repository(seed, length=22):
    """After each commit, the logs of main and of the other branch."""
    rng = random.Random(f"repository {seed}")

    def edit(design):
        name = rng.choice([*EDITS, "of_store", "of_courier"])
        return design._replace(**{name: rng.choice([one for one in EDITS[name] if one != getattr(design, name)])})

    root = first_lock(edit(edit(Design())))
    logs, base, moments = {"main": (root,), "other": (root,)}, root.design, []
    while len(moments) < length:
        moments.append(dict(logs))
        branch = rng.choice(["main", "main", "other"])
        log, commit = logs[branch], None
        head = log[-1]
        weights = {"next": 12 if head.lock.migration else 0, "edit": 7, "undo": 1, "revert": 1, "lose": 1, "merge": 2}
        match rng.choices(list(weights), list(weights.values()))[0]:
            case "next":
                commit = head.advanced
            case "edit":
                commit = head.edited(edit(head.design))
            case "undo":
                commit = head.edited(next((one.design for one in log[::-1] if one.design != head.design), head.design))
            case "revert":
                commit = log[-2] if len(log) > 1 else None
            case "lose":
                commit = first_lock(head.design._replace(invoice_key=rng.choice(["INVOICE", "INVOICE", "BILL"])))
            case "merge":
                ours, theirs = logs["main"][-1], logs["other"][-1]
                sides = zip(base, ours.design, theirs.design, strict=True)
                merged = Design(*(our if their == old else their for old, our, their in sides))
                # Git's own merge of two locks fails its checksum, so one side's is taken and `lock` is run on it.
                if resolved := rng.choice([ours, ours, theirs]).edited(merged):
                    base, logs = merged, dict.fromkeys(logs, (*logs["main"], resolved))
        if commit:
            logs[branch] = (*log, commit)
        elif logs == moments[-1]:
            moments.pop()
    return moments
