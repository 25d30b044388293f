"""What a repack would do to a locked plan."""

from dataclasses import dataclass

from singletable.base.wording import counted, listed
from singletable.compiler import Plan
from singletable.migration.change import is_current
from singletable.planner.repack import is_best, repacked
from singletable.planner.stages import design
from singletable.pricing.tariff import money


@dataclass(frozen=True)
class RepackPreview:
    """The effects of `lock --repack`. `widened` names the patterns whose index would project more."""

    indexes_now: int
    indexes_after: int
    keys_saved: int
    widened: tuple[str, ...]
    monthly_saving: float | None

    def __str__(self) -> str:
        recount = f"use {counted(self.indexes_after, 'GSI')} instead of {self.indexes_now}"
        effects = ["move keys between the GSIs" if self.indexes_after == self.indexes_now else recount]
        effects += [f"write {counted(self.keys_saved, 'key')} fewer"] if self.keys_saved > 0 else []
        effects += [f"widen what is projected for {listed(self.widened)}"] if self.widened else []
        if self.monthly_saving is not None and abs(self.monthly_saving) >= 0.005:
            dollars = money(abs(self.monthly_saving))
            effects.append(f"save {dollars} a month" if self.monthly_saving > 0 else f"cost {dollars} a month more")
        return f"`singletable lock --repack` would {listed(effects)}."


def repack_preview(plan: Plan) -> RepackPreview | None:
    """None where there is no lock, or a repack would change nothing."""
    if not plan.locked or plan.declaration.settings.library or not is_current(plan.declaration, plan.lock.target):
        return None
    if plan.why_minimal or is_best(plan.lock.target, plan.fresh):
        return None
    now = design(plan.declaration, plan.lock.target)
    after = repacked(now, plan.fresh, plan.declaration, plan.lock.target)
    if after.layout == now.layout:
        return None

    def is_widened(name: str) -> bool:
        old, new = (one.layout.table.index_named(one.layout.access_paths[name].index) for one in (now, after))
        return bool(old and new and not old.projection.covers(new.projection))

    widened = tuple(filter(is_widened, now.layout.access_paths))
    saving = None if now.monthly_cost is None else now.monthly_cost - (after.monthly_cost or 0)
    return RepackPreview(now.gsi_count, after.gsi_count, now.key_count - after.key_count, widened, saving)
