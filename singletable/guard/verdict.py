"""What the guard answers."""

from typing import NamedTuple

from singletable.model.revision import Revision

RUN = "run `singletable migrate run SCHEMA --table NAME` from the commit that is deployed"


class Refusal(NamedTuple):
    """One reason not to deploy. `pattern` is the entity's own name for it."""

    rule: str
    message: str
    help: str
    entity: str | None = None
    pattern: str | None = None
    index_name: str | None = None

    def __str__(self) -> str:
        return f"[{self.rule}] {self.message}: {self.help}"


class Verdict(NamedTuple):
    """The reasons not to deploy, what could not be checked or was let through, and the revision that is deployed."""

    refusals: tuple[Refusal, ...] = ()
    warnings: tuple[Refusal, ...] = ()
    deployed: Revision | None = None
