import shlex
from pathlib import Path

from singletable.base.findings import Finding, Location, Rule

RULE = Rule(
    id="edited-lock",
    severity="error",
    when="a lock's content does not match its checksum, as after a hand edit or a merge",
    why="Lines from two locks can combine into keys that neither has, and that no stored item has either.",
    remedy="Restore the whole file from the branch that is deployed, with `git checkout REF -- LOCK`. Then run "
    "`singletable lock SCHEMA`, which plans the schema's other changes on top of it.",
)


def edited(path: Path, schema: str) -> Finding:
    return RULE.finding(
        f"{path.name} does not match its checksum: it was edited by hand, or merged",
        at=[Location(str(path), None, "")],
        help=f"run `git checkout HEAD -- {shlex.quote(str(path))}`, then `singletable lock {shlex.quote(schema)}`; "
        "if the edit or merge is committed, put the deployed commit from before it, such as HEAD~1, in place of HEAD",
    )
