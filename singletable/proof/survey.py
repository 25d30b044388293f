"""Questions about one language: its outline, its first texts, and whether another holds it."""

from collections.abc import Hashable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import count, islice
from operator import le
from typing import NamedTuple

from singletable.proof.budget import Budget, OutOfSteps
from singletable.proof.language import Counts, Language, Move
from singletable.proof.readable import awkwardness, by_preference, pick
from singletable.regex.chars import ENCODABLE, Chars, common, union, without

_Places = tuple[tuple[Hashable, Counts], ...]
"""Everywhere that one text can have led, with the counters."""


class Outline(NamedTuple):
    """Bounds that every text keeps: its characters, its least length, and its length if all have the same."""

    alphabet: Chars
    shortest: int
    width: int | None


def outline(language: Language) -> Outline:
    try:
        depths, arrivals = _explore(language)
    except OutOfSteps:
        return Outline(ENCODABLE, 0, None)
    ends = [state for state in depths if language.accepts(state)]
    lengths = {depths[state] for state in ends}
    live, used, uneven = set(ends), set(), len(lengths) != 1
    while ends:
        for origin, move in arrivals.get(ends.pop(), ()):
            used.add(move.chars)
            uneven = uneven or depths[origin] + 1 != depths[move.target]
            if origin not in live:
                live.add(origin)
                ends.append(origin)
    shortest = min(lengths, default=0)
    return Outline(union(used), shortest, None if uneven else shortest)


def _explore(language: Language) -> tuple[dict[Hashable, int], dict[Hashable, list[tuple[Hashable, Move]]]]:
    budget = Budget()
    depths = {language.start: 0}
    arrivals: dict[Hashable, list[tuple[Hashable, Move]]] = {}
    states = [language.start]
    for state in states:
        for move in language.moves(state):
            budget.spend(1)
            arrivals.setdefault(move.target, []).append((state, move))
            if move.target not in depths:
                depths[move.target] = depths[state] + 1
                states.append(move.target)
    return depths, arrivals


def fewest_bytes(language: Language) -> int:
    """Of a text in UTF-8. Raises OutOfSteps."""
    budget, ticket = Budget(), count(1)
    queue = [(0, 0, language.start, language.unspent)]
    reached: dict[Hashable, list[Counts]] = {}
    while queue:
        size, _, state, counts = heappop(queue)
        if language.accepts(state):
            return size
        earlier = reached.setdefault(state, [])
        budget.spend(1 + len(earlier))
        if not any(all(map(le, other, counts)) for other in earlier):
            earlier.append(counts)
            for move, after in language.affordable(state, counts):
                width = len(chr(move.chars[0]).encode(errors="surrogatepass"))
                heappush(queue, (size + width, next(ticket), move.target, after))
    return 0


def first_texts(language: Language, wanted: int) -> list[str]:
    """The shortest texts; fewer than wanted only if there are no more. Raises OutOfSteps."""
    budget = Budget()
    found: list[str] = []
    level: dict[_Places, list[str]] = {((language.start, language.unspent),): [""]}
    while level:
        following: dict[_Places, list[str]] = {}
        for places, texts in level.items():
            if any(language.accepts(state) for state, _ in places):
                found += texts
                if len(found) >= wanted:
                    return found[:wanted]
            for chars, after in _branches(language, places, budget):
                longer = following.setdefault(after, [])
                options = list(islice(by_preference(chars), wanted - len(longer)))
                longer += islice((text + char for text in texts for char in options), wanted - len(longer))
        level = following
    return found


def lies_within(narrow: Language, wide: Language) -> bool:
    """Raises OutOfSteps."""
    budget = Budget()
    pending: list[tuple[Hashable, Counts, _Places]] = [(narrow.start, narrow.unspent, ((wide.start, wide.unspent),))]
    reached: dict[Hashable, list[Counts]] = {}
    for state, counts, places in pending:
        earlier = reached.setdefault((state, frozenset(places)), [])
        if any(all(map(le, other, counts)) for other in earlier):
            continue
        earlier.append(counts)
        if narrow.accepts(state) and not any(wide.accepts(place) for place, _ in places):
            return False
        branches = list(_branches(wide, places, budget))
        branches.append((without(ENCODABLE, union(chars for chars, _ in branches)), ()))
        for move, after in narrow.affordable(state, counts):
            budget.spend(len(branches))
            pending += [(move.target, after, there) for chars, there in branches if common(chars, move.chars)]
    return True


def _branches(language: Language, places: _Places, budget: Budget) -> Iterator[tuple[Chars, _Places]]:
    """Disjoint sets of characters, the most readable first, and where each leads."""
    targets: dict[Chars, list[tuple[Hashable, Counts]]] = {}
    for state, counts in places:
        for move, after in language.affordable(state, counts):
            budget.spend(1)
            targets.setdefault(move.chars, []).append((move.target, after))
    for chars, holders in sorted(_disjoint(list(targets), budget), key=lambda b: (awkwardness(b[0]), pick(b[0]))):
        yield chars, tuple(dict.fromkeys(place for holder in holders for place in targets[holder]))


def _disjoint(sets: Sequence[Chars], budget: Budget) -> list[tuple[Chars, list[Chars]]]:
    """The pieces that the sets cut each other into, each with the sets that hold it."""
    pieces: list[tuple[Chars, list[Chars]]] = []
    for chars in sets:
        budget.spend(len(pieces))
        fresh, cut = chars, []
        for piece, holders in pieces:
            if inside := common(piece, chars):
                fresh = without(fresh, inside)
                cut += [(inside, [*holders, chars]), (without(piece, inside), holders)]
            else:
                cut.append((piece, holders))
        pieces = [(piece, holders) for piece, holders in [*cut, (fresh, [chars])] if piece]
    return pieces
