from singletable.base.findings import Rule

RULE = Rule(
    "stale-import",
    "error",
    when="`import --check` finds that the models have changed since their JSON was written",
    why="Synthesis and the checks read the JSON and never run your code. While it is out of date, they vouch for keys"
    " that the application no longer writes.",
    remedy="Run the same `import` without `--check`, and commit the JSON.",
)
