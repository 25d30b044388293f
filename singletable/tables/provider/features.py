"""The features that an update in place can turn off: the stream, recovery, deletion protection and replicas."""

from collections.abc import Callable, Iterator

from singletable.tables.observed import Loss
from singletable.tables.provider.resource import field, single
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
    if known(lambda: single(was)["enabled"].flag()) and not single(coming)["enabled"].flag():
        yield Loss("feature", "turn off point-in-time recovery, which discards its history", coming.at, "recovery")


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
        for name, subject, words in (
            ("point_in_time_recovery", "recovery", "point-in-time recovery"),
            ("deletion_protection_enabled", "deletion-protection", "deletion protection"),
        ):
            # A replica's deletion protection is computed, so one that is not written stays.
            kept = subject != "recovery" and known(field(coming, name).text) in (None, "")
            if known(field(replica, name).flag) and not kept and not field(coming, name).flag():
                yield Loss("feature", f"turn off {words} in {region}", field(coming, name).at, subject)


FEATURES = (_stream, _recovery, _protection, _replicas)
"""Each compares the old settings with the new, and raises Unresolvable where something that is on may go."""
