"""An index that cannot be relied on yet."""

from collections.abc import Iterator

from singletable.findings import Finding
from singletable.rules.rule import Rule
from singletable.tables.comparison import Comparison, labelled
from singletable.wording import listed

RULE = Rule(
    "index-not-ready",
    "error",
    when="a pattern reads a GSI that is not yet ACTIVE and full, or the plan changes GSIs while one is being changed",
    why="Queries fail until a new GSI is ACTIVE, and CloudFormation does not wait for that. DynamoDB builds or drops "
    "one GSI of a table at a time.",
    remedy="Wait until the index is ACTIVE. Create a GSI in one deployment and read it in a later one, as the steps "
    "that `singletable lock` writes do.",
)


def check(comparison: Comparison) -> Iterator[Finding]:
    changes = ", ".join(comparison.created + comparison.dropped)
    for index in comparison.observed.indexes:
        readers = _readers(comparison, index.name)
        if not index.ready and (readers or changes):
            consequence = f"queries can fail for {readers}" if readers else f"the deployment cannot change {changes}"
            yield RULE.finding(
                f"{index.name} is {index.state}, so {consequence}",
                at=[labelled(index.at, f"is {index.state}"), *comparison.at_index(index.name, "the planned index")],
                help=f"wait until {index.name} is {'gone' if index.state == 'DELETING' else 'ACTIVE'}",
                parties=[(index.name,)] if not changes else [],
            )
    for name in comparison.created:
        if readers := _readers(comparison, name):
            yield RULE.finding(
                f"this deployment only starts to build {name}, so until it is ACTIVE queries fail for {readers}",
                at=[
                    *comparison.at_index(name, f"needs {name}"),
                    labelled(comparison.observed.at, f"has no {name} yet"),
                ],
                help=f"deploy the step that creates {name} first; without a lock, start with `lock --adopt`",
                parties=[(name,)],
            )


def _readers(comparison: Comparison, index: str) -> str:
    return listed([read.question.name for read in comparison.readers(index) if read.ready])
