"""One difference between a schema and its lock."""

from typing import Literal, NamedTuple

from singletable.model.declaration import SchemaPath

Risk = Literal["safe", "needs-backfill", "several-deployments", "breaking"]


class Change(NamedTuple):
    """A breaking change says in `way_on` how to proceed. One with an `entity` yields to `--allow-breaking`."""

    subject: str
    description: str
    risk: Risk
    path: SchemaPath
    way_on: str | None = None
    entity: str | None = None

    def to_json(self) -> dict[str, str]:
        return {"subject": self.subject, "description": self.description, "risk": self.risk}
