"""Short schemas in YAML's flow style, planned by the real compiler."""

import yaml

from singletable.compiler import compile_plan
from singletable.loader import declare, from_document


def declared(text):
    """Top-level names that start with a capital are entities."""
    document = yaml.safe_load(text)
    entities = {name: document.pop(name) for name in list(document) if name[0].isupper()}
    return declare(from_document({**document, "entities": entities}))


def planned(text, lock=None, **options):
    return compile_plan(declared(text), lock, **options)


def sound(text, lock=None, **options):
    plan = planned(text, lock, **options)
    assert not plan.errors, "\n".join(map(str, plan.errors))
    return plan


def rules_of(plan, severity=None):
    return sorted({finding.rule for finding in plan.findings if severity in (None, finding.severity)})


def only(plan, rule):
    (finding,) = [finding for finding in plan.findings if finding.rule == rule]
    return finding


def key_of(plan, pattern):
    read = plan.layout.access_paths[pattern]
    return (read.index, *(template.text for template in read.key.templates))


def projections(plan):
    return {index.name: str(index.projection) for index in plan.table.indexes}
