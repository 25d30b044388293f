"""What the preflight rules look at: a deployed table beside a lock, and what the guard says of the two."""

from collections.abc import Iterator
from dataclasses import dataclass

from singletable.base.findings import Findings, Location, Rule
from singletable.guard.verdict import Refusal, Verdict
from singletable.rules.catalogue import RuleSet
from singletable.rules.table_context import WHOLE_TABLE, TableContext
from singletable.tables.observed import Loss, ObservedKey, ObservedTable


@dataclass(frozen=True)
class PreflightContext(TableContext):
    """A deployed table, the plan that is to be deployed over it, and the guard's verdict on that.

    `after` is the table as a Terraform plan or a Pulumi preview leaves it; for any other source, it is `observed`.
    `resource_type` is the one that will deploy the plan, where the caller says.
    `is_forced`: the user has named this revision to get past the guard.
    """

    after: ObservedTable
    verdict: Verdict
    resource_type: str | None
    is_forced: bool

    @property
    def created(self) -> list[str]:
        """The GSIs that deploying the plan would create."""
        return [index.name for index in self.missing if not index.local]

    @property
    def dropped(self) -> list[str]:
        return [index.name for index in self.extra if not index.local]

    def edited(self, *, local: bool) -> Iterator[tuple[str, str, list[Location]]]:
        """Each GSI or LSI that deploying would change: its name, "from ... to ...", and the places that disagree.

        An index that is an LSI before or after counts as one. A projection counts as it is spelt.
        """
        for planned, seen in self.matched:
            edits = []
            if planned.local != seen.local:
                edits.append(f"from {seen.kind} to {planned.kind}")
            if seen.key and seen.key.differs(ObservedKey.of(planned)):
                edits.append(f"from {seen.key} to {ObservedKey.of(planned)}")
            if seen.projection not in (None, planned.projection):
                edits.append(f"from {seen.projection} to {planned.projection}")
            if edits and local == (planned.local or seen.local):
                at = [*self.at_index(seen.name, "the planned index"), seen.at.labelled("the deployed index")]
                yield seen.name, " and ".join(edits), at

    def losses(self, kind: str) -> list[Loss]:
        return [loss for loss in self.after.losses if loss.kind == kind]


PREFLIGHT: RuleSet[[PreflightContext]] = RuleSet("preflight")


def decided_by_guard(rule: Rule, *, can_be_waived: bool = False) -> None:
    """Registers the check that reports the guard's refusals and warnings under this rule."""

    @PREFLIGHT.register(rule)
    def check(context: PreflightContext) -> Findings:
        verdict = context.verdict
        for refusal in (*verdict.refusals, *verdict.warnings):
            if refusal.rule != rule.id:
                continue
            is_error = refusal in verdict.refusals
            party = (refusal.index_name,) if refusal.index_name else WHOLE_TABLE
            yield rule.finding(
                refusal.message,
                at=[*_in_schema(context, refusal), context.observed.at.labelled("the deployed table")],
                help=refusal.help,
                parties=[party] if can_be_waived or not is_error else [],
                severity="note" if context.is_forced else "error" if is_error else "warning",
            )


def _in_schema(context: PreflightContext, refusal: Refusal) -> list[Location]:
    if refusal.entity is None:
        return []
    within = ("patterns", refusal.pattern) if refusal.pattern else ("key",)
    return [context.in_schema("", "entities", refusal.entity, *within)]
