"""The idle gate's answer, as the table's record keeps it."""

from singletable.base.rule import Findings
from singletable.rules.gate.index_in_use import RULE
from singletable.rules.preflight.context import PREFLIGHT, PreflightContext


@PREFLIGHT.register(RULE)
def check(context: PreflightContext) -> Findings:
    return context.from_guard(RULE)
