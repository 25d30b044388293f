"""What the preflight rules look at: a deployed table beside a lock, and what the guard says of the two."""

from dataclasses import dataclass, field

from singletable.base.findings import Location
from singletable.base.rule import Findings, Rule
from singletable.guard.verdict import Refusal, Verdict
from singletable.model.revision import Revision
from singletable.rules.catalogue import RuleSet
from singletable.rules.table_context import WHOLE_TABLE, TableContext, labelled


@dataclass(frozen=True)
class PreflightContext(TableContext):
    """A table context with the guard's verdict. `is_forced`: the user has named this revision to get past the guard."""

    verdict: Verdict = field(default_factory=Verdict)
    is_forced: bool = False

    @property
    def deployed(self) -> Revision | None:
        return self.verdict.deployed

    def from_guard(self, rule: Rule, *, can_be_waived: bool = False) -> Findings:
        for refusal in (*self.verdict.refusals, *self.verdict.warnings):
            if refusal.rule != rule.id:
                continue
            is_error = refusal in self.verdict.refusals
            party = (refusal.index_name,) if refusal.index_name else WHOLE_TABLE
            yield rule.finding(
                refusal.message,
                at=[*self._in_schema(refusal), labelled(self.observed.at, "the deployed table")],
                help=refusal.help,
                parties=[party] if can_be_waived or not is_error else [],
                severity="note" if self.is_forced else "error" if is_error else "warning",
            )

    def _in_schema(self, refusal: Refusal) -> list[Location]:
        if refusal.entity is None:
            return []
        within = ("patterns", refusal.pattern) if refusal.pattern else ("key",)
        return [self.in_schema("", "entities", refusal.entity, *within)]


PREFLIGHT: RuleSet[[PreflightContext]] = RuleSet("preflight")
