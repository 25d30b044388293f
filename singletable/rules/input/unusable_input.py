"""How an InputError appears in the formats that hold only findings."""

from singletable.base.findings import Rule

RULE = Rule(
    id="unusable-input",
    severity="error",
    when="a file, an argument or a live table cannot be read or used, or the command is interrupted",
    why="The command stopped before it could finish, so its silence about everything else means nothing. "
    "It exits with 2 (130 after Ctrl-C), which tells a pipeline that the check did not run.",
    remedy="The message names the cause: a missing file, a damaged lock, missing credentials. Mend it and run the "
    "command again. It cannot be waived.",
)
