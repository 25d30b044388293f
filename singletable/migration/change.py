"""Whether a schema differs from its lock, and the record of one difference."""

from typing import Literal, NamedTuple

from singletable.analysis.stored_keys import table_key
from singletable.model.declaration import Declaration, SchemaPath
from singletable.model.layout import Layout, StoredEntity

Risk = Literal["safe", "needs-backfill", "several-deployments", "breaking"]


class Change(NamedTuple):
    """One difference between a schema and its lock, in the entity, attribute, pattern or index named `subject`.

    A breaking change says in `remedy` how to proceed. `--allow-breaking` accepts one that has an `entity`.
    """

    subject: str
    description: str
    risk: Risk
    path: SchemaPath
    remedy: str | None = None
    entity: str | None = None

    def to_json(self) -> dict[str, str]:
        return {"subject": self.subject, "description": self.description, "risk": self.risk}


def unique_values(entity: StoredEntity) -> dict[str, tuple[str, ...]]:
    return {claim.name: claim.attributes for claim in entity.claims}


def is_current(declaration: Declaration, layout: Layout) -> bool:
    """Compares what was declared and never plans, so that a new release of the planner cannot make a lock stale."""
    declared = {
        name: (entity.attributes, entity.owner, table_key(entity, layout.settings), entity.version, dict(entity.unique))
        for name, entity in declaration.entities.items()
    }
    stored = {
        name: (entity.attributes, entity.owner, entity.key, entity.version, unique_values(entity))
        for name, entity in layout.entities.items()
    }
    patterns = {pattern.name: pattern for pattern in declaration.patterns}
    locked = {name: access.pattern for name, access in layout.access_paths.items()}
    return declaration.settings == layout.settings and declared == stored and patterns == locked
