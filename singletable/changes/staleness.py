"""Whether a lock is still the schema's."""

from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.planner.keyring import table_key


def is_current(declaration: Declaration, layout: Layout) -> bool:
    """Compares what was declared and never plans, so that a new release of the planner cannot make a lock stale."""
    questions = {question.name: question for question in declaration.questions}
    return (
        declaration.settings == layout.settings
        and questions == {name: read.question for name, read in layout.reads.items()}
        and {n: (e.attributes, e.owner, table_key(e, layout.settings)) for n, e in declaration.entities.items()}
        == {name: (entity.attributes, entity.owner, entity.key) for name, entity in layout.entities.items()}
    )
