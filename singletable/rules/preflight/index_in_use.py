"""Whether `migrate run` found the GSI idle, which the guard reads from the table's record."""

from singletable.rules.gate.index_in_use import RULE
from singletable.rules.preflight.context import decided_by_guard

decided_by_guard(RULE)
