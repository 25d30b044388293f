"""Whether a lock is still the schema's."""

from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.planner.entity_keys import table_key


def is_current(declaration: Declaration, layout: Layout) -> bool:
    """Compares what was declared and never plans, so that a new release of the planner cannot make a lock stale."""
    declared = {
        name: (entity.attributes, entity.owner, table_key(entity, layout.settings))
        for name, entity in declaration.entities.items()
    }
    stored = {name: (entity.attributes, entity.owner, entity.key) for name, entity in layout.entities.items()}
    asked = {pattern.name: pattern for pattern in declaration.patterns}
    answered = {name: access.pattern for name, access in layout.access_paths.items()}
    return declaration.settings == layout.settings and declared == stored and asked == answered
