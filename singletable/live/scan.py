"""A parallel, strongly consistent Scan that holds one page of each segment in memory."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed

from singletable.keys.rendering import Item
from singletable.live.table import LiveTable, Page

SEGMENTS = 8
_PAGE_ITEMS = 1000
_SAMPLE_SEGMENTS = 32


def scan(
    table: LiveTable,
    segments: int,
    on_page: Callable[[int, Page], None],
    *,
    positions: Mapping[int, Item | None] | None = None,
    until: Callable[[], bool] = lambda: False,
) -> None:
    """Calls `on_page` from each segment's own thread. The first error, or Ctrl-C, stops all of them.

    `positions` has the key to go on from for each segment that is not finished, or None for its start. Without it,
    the whole table is read. Once `until` holds, no further page is asked for.
    """
    starts = dict.fromkeys(range(segments)) if positions is None else dict(positions)
    # Under a rate cap, a page holds about a second's work, so that the reads are as even as the writes.
    rate = table.pace.rate
    limit = _PAGE_ITEMS if rate is None else max(1, min(_PAGE_ITEMS, int(rate / segments)))

    def read(segment: int, start: Item | None) -> None:
        while not until():
            page = table.page(segment, segments, start, limit)
            on_page(segment, page)
            if (start := page.last_key) is None:
                return

    with ThreadPoolExecutor(segments) as readers:
        try:
            for reader in as_completed([readers.submit(read, *start) for start in starts.items()]):
                reader.result()
        except BaseException:
            table.pace.stop()
            raise


def sample(table: LiveTable, size: int, on_page: Callable[[int, Page], None]) -> bool:
    """Reads up to `size` items from the starts of many segments, and tells whether that was the whole table."""
    positions: dict[int, Item | None] = dict.fromkeys(range(_SAMPLE_SEGMENTS))
    while positions and size:
        share = min(_PAGE_ITEMS, -(-size // len(positions)))
        for segment, start in list(positions.items()):
            if size:
                page = table.page(segment, _SAMPLE_SEGMENTS, start, min(share, size))
                on_page(segment, page)
                size -= len(page.items)
                positions[segment] = page.last_key
                if page.last_key is None:
                    del positions[segment]
    return not positions
