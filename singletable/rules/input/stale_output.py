from pathlib import Path

from singletable.base.findings import Finding, Rule
from singletable.model.declaration import Declaration

RULE = Rule(
    "stale-output",
    "error",
    when="the module that `generate` names is missing, or is not the one that the schema and its lock give",
    why="The module holds the lock. While it is behind, the application writes and reads other keys than those that "
    "were proved and deployed.",
    remedy="Run `singletable lock`, and commit the module with the lock.",
)


def behind(declaration: Declaration, path: Path) -> Finding:
    return RULE.finding(
        f"{path} {'is not the module that the schema and its lock give' if path.exists() else 'does not exist'}",
        at=[declaration.locate(("generate", "python"))],
        help="`singletable lock` writes it",
    )
