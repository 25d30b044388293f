from pathlib import Path

from singletable.base.findings import Finding, Location, Rule

RULE = Rule(
    id="missing-lock",
    severity="error",
    when="a pipeline synthesizes a table whose schema has no lock",
    why="A lock written in a pipeline is thrown away with the build. The next build would plan afresh, and could move "
    "keys under which items are stored.",
    remedy="Run `singletable lock SCHEMA` (for a table that exists, with `--adopt SOURCE`) and commit the file. A "
    "throwaway stack can pass `lock=False`.",
)


def missing(path: Path) -> Finding:
    return RULE.finding(
        f"{path.name} does not exist, and a pipeline does not write it: keys could move from one build to the next",
        at=[Location(str(path), None, "")],
        help="run `singletable lock` on the schema (with `--adopt SOURCE` if the table exists), and commit the file",
    )
