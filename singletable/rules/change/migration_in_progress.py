from singletable.base.findings import Finding, Rule
from singletable.model.declaration import Declaration
from singletable.model.lock import Migration

RULE = Rule(
    id="migration-in-progress",
    severity="error",
    when="an edit needs a migration that cannot join the one under way, or a repack is asked for during one",
    why="Environments may stand at different steps. Only at `expand` can all of them still take on more work, and only "
    "for other keys.",
    remedy="Set the edit aside, finish with `singletable migrate next`, then make it again. Or undo the edit that "
    "began the migration, and `singletable lock` backs out. An edit that needs no work is always accepted.",
)


def busy(declaration: Declaration, migration: Migration, obstacle: str) -> Finding:
    back_out = "; or undo the edit that began it, and run `singletable lock` to back out" if migration.origin else ""
    way_back = "; or, if step 1 is deployed nowhere, restore the earlier lock from version control and run `lock` again"
    return RULE.finding(
        f"the lock is at step {migration.position} of {len(migration.steps)} of a migration: {obstacle}",
        at=[declaration.locate(())],
        help="set the edit aside, finish with `singletable migrate next`, and then make it again"
        + back_out
        + (way_back if migration.position == 1 else ""),
    )
