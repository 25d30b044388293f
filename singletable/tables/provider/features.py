"""The features that an update in place can turn off: the stream, recovery, deletion protection and replicas."""

from collections.abc import Callable, Iterator
from functools import partial

from singletable.tables.observed import Loss
from singletable.tables.provider.properties import field, single
from singletable.tables.reading.cursor import Cursor, known

Settings = Callable[[str], Cursor]
"""A table's property by its Terraform name."""


def _stream(old: Settings, new: Settings) -> Iterator[Loss]:
    if not known(old("stream_enabled").flag):
        return
    view, coming = (known(side("stream_view_type").text) for side in (old, new))
    if not new("stream_enabled").flag():
        yield Loss("feature", "turn off the table's stream", new("stream_enabled").at, "stream")
    elif view and coming and view != coming:
        action = f"end the table's stream and start another, as its view changes from {view} to {coming}"
        yield Loss("feature", action, new("stream_view_type").at, "stream")


def _recovery(old: Settings, new: Settings) -> Iterator[Loss]:
    was, coming = old("point_in_time_recovery"), new("point_in_time_recovery")
    if not known(lambda: single(was)["enabled"].flag()):
        return
    if not single(coming)["enabled"].flag():
        yield Loss("feature", "turn off point-in-time recovery, which discards its history", coming.at, "recovery")
    elif 0 < _days(coming) < _days(was):
        action = f"shorten recovery from {_days(was)} to {_days(coming)} days, which discards the older history"
        yield Loss("feature", action, coming.at, "recovery")


def _days(recovery: Cursor) -> int:
    """0 where it is not written, and so stays."""
    text = known(lambda: field(single(recovery), "recovery_period_in_days").text()) or ""
    return int(text) if text.isdecimal() else 0


def _protection(old: Settings, new: Settings) -> Iterator[Loss]:
    coming = new("deletion_protection_enabled")
    if known(old("deletion_protection_enabled").flag) and not coming.flag():
        yield Loss("feature", "turn off deletion protection", coming.at, "deletion-protection")


def _replicas(old: Settings, new: Settings) -> Iterator[Loss]:
    def by_region(side: Settings) -> dict[str, Cursor]:
        return {field(replica, "region_name").text(): replica for replica in side("replica").items()}

    for region, replica in (known(lambda: by_region(old)) or {}).items():
        coming = by_region(new).get(region)
        if coming is None:
            yield Loss("feature", f"delete the replica in {region}", new("replica").at, "replicas")
            continue
        old_key, new_key = (known(field(side, "kms_key_arn").text) for side in (replica, coming))
        if new_key and old_key not in (None, new_key):
            action = f"delete the replica in {region} and create it again, as its KMS key changes"
            yield Loss("feature", action, field(coming, "kms_key_arn").at, "replicas")
        yield from replica_losses(partial(field, replica), partial(field, coming), region)


def replica_losses(old: Settings, new: Settings, replica: str) -> Iterator[Loss]:
    for name, subject, words in (
        ("point_in_time_recovery", "recovery", "point-in-time recovery"),
        ("deletion_protection_enabled", "deletion-protection", "deletion protection"),
    ):
        # A replica's deletion protection is computed, so one that is not written stays.
        kept = subject != "recovery" and known(new(name).text) in (None, "")
        if known(old(name).flag) and not kept and not new(name).flag():
            yield Loss("feature", f"turn off {words} in {replica}", new(name).at, subject)


FEATURES = (_stream, _recovery, _protection, _replicas)
"""Each compares the old settings with the new, and raises Unresolvable where something that is on may go."""
