"""Plans a schema against its lock: the new layout, the changes, and the proved steps that lead there."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from singletable.base.findings import Finding
from singletable.migration.breaking import obstacles
from singletable.migration.change import Change
from singletable.migration.differences import differences
from singletable.migration.former_fields import with_former_fields
from singletable.migration.moved_items import follow_moves
from singletable.migration.renames import follow_renames
from singletable.migration.staging import layout_at, reads_before, with_passers
from singletable.migration.timeline import Timeline, describe_steps
from singletable.migration.transition import Transition
from singletable.model.declaration import Declaration
from singletable.model.layout import Layout
from singletable.model.lock import Lock, Migration
from singletable.planner import Design, design, repacked
from singletable.rules.change.breaking_change import breaking
from singletable.rules.design.context import DesignContext
from singletable.rules.review import review_step

_RISK_ORDER = ("breaking", "needs-backfill", "several-deployments", "safe")


class Relock(NamedTuple):
    """`lock` is what would be written. `findings` are not yet waived."""

    design: Design
    lock: Lock
    changes: tuple[Change, ...]
    findings: Sequence[Finding]


def relock(declaration: Declaration, lock: Lock, *, repack: bool, allow_breaking: Collection[str]) -> Relock:
    old, renames = follow_renames(lock.target, declaration, allow_breaking)
    old, moves = follow_moves(old, declaration)
    planned = design(declaration, old, dropped=lock.dropped)
    if repack:
        planned = repacked(planned, declaration, old, dropped=lock.dropped)
    planned = planned._replace(layout=with_former_fields(planned.layout, old))
    transition = Transition(old, planned.layout, {change.entity for change in moves if change.entity})
    doubts = {change.path: change for change in renames if change.risk == "breaking"}
    blocked = [*doubts.values(), *(change for change in moves if change.path not in doubts), *obstacles(transition)]
    said = {change.path for change in blocked}
    others = [change for change in (*renames, *differences(transition)) if change.path not in said]
    changes = tuple(sorted((*blocked, *others), key=lambda c: (_RISK_ORDER.index(c.risk), c.subject, c.description)))
    unstaged = Lock(declaration.name, planned.layout, lock.step, None, lock.dropped)
    if refused := [change for change in blocked if change.path in doubts or change.entity not in allow_breaking]:
        return Relock(planned, unstaged, changes, [breaking(declaration, change) for change in refused])
    causes = tuple(dict.fromkeys(change.subject for change in changes if change.risk != "safe"))
    staged, findings = stage(declaration, transition, unstaged, causes)
    return Relock(planned, staged, changes, findings)


def stage(
    declaration: Declaration, transition: Transition, unstaged: Lock, causes: tuple[str, ...]
) -> tuple[Lock, list[Finding]]:
    """The lock at the first of the steps that lead to `unstaged`, if it takes any, and what is wrong on the way."""
    timeline = Timeline.of(transition)
    layouts = [layout_at(transition, timeline, step) for step in range(1, max(timeline.length, 1) + 1)]
    findings = _findings_on_the_way(declaration, transition, layouts)
    if not timeline.length:
        return unstaged, findings
    migration = Migration(1, describe_steps(transition, timeline, causes), (*layouts[1:], transition.new))
    return unstaged._replace(layout=layouts[0], step=unstaged.step + 1, migration=migration), findings


def _findings_on_the_way(declaration: Declaration, transition: Transition, layouts: Sequence[Layout]) -> list[Finding]:
    """What is wrong with a step, but not with the schema itself."""

    def reviewed(layout: Layout) -> list[Finding]:
        return review_step(DesignContext(declaration, layout, settled=transition.old.entities, in_transit=True))

    def identity(finding: Finding) -> object:
        parties = frozenset(party[0] for party in finding.parties)
        return finding.rule, parties or tuple(at.path for at in finding.locations)

    found: dict[object, Finding] = {}
    for moment, layout in _moments(transition, layouts):
        for finding in reviewed(layout):
            help = f"make the change in two edits, finishing one migration before the next; or {finding.help}"
            found.setdefault(identity(finding), replace(finding, message=f"{moment}, {finding.message}", help=help))
    for finding in reviewed(transition.new) if found else ():
        found.pop(identity(finding), None)
    return list(found.values())


def _moments(transition: Transition, layouts: Sequence[Layout]) -> Iterator[tuple[str, Layout]]:
    """Each step, and each step's items as the readers that are one deployment behind find them."""
    behind = reads_before(transition) if transition.stages_items else {}
    for number, layout in enumerate(layouts, 1):
        if layout != transition.new:
            yield f"at step {number} of the migration", layout
        if any(access.ready and layout.access_paths.get(name) != access for name, access in behind.items()):
            yield (
                "while the previous release still runs",
                with_passers(layout._replace(access_paths=behind), transition),
            )
        behind = dict(layout.access_paths)
