from singletable.base.findings import Finding
from singletable.base.rule import Rule
from singletable.model.declaration import Declaration
from singletable.model.lock import Migration

RULE = Rule(
    id="migration-in-progress",
    severity="error",
    when="the schema is edited, or a repack is asked for, while its lock is in the middle of a migration",
    why="The remaining steps were proved for the schema as it was, and environments may stand at different ones.",
    remedy="Set the edit aside, finish with `singletable migrate next`, then make it again. If the first step was "
    "never deployed, restore the earlier lock from version control instead, and `lock` plans both changes together.",
)


def busy(declaration: Declaration, migration: Migration) -> Finding:
    way_back = "; or, if step 1 is deployed nowhere, restore the earlier lock from version control and run `lock` again"
    return RULE.finding(
        f"the lock is at step {migration.position} of {len(migration.steps)} of a migration, and takes no other change "
        "until that is finished",
        at=[declaration.locate(())],
        help="set the edit aside, finish with `singletable migrate next`, and then make it again"
        + (way_back if migration.position == 1 else ""),
    )
