"""Facts about one language: its bounds, its first texts, its complement, and whether another holds it."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count, islice
from operator import le
from typing import NamedTuple

from singletable.proof.example_chars import awkwardness, by_preference, pick
from singletable.proof.language import Budget, Counts, Language, Move, OutOfSteps
from singletable.regex.chars import ENCODABLE, Chars, common, union, without

_StateSet = tuple[tuple[Hashable, Counts], ...]
"""Everywhere that one text can have led, with the counters."""


class TextBounds(NamedTuple):
    """Bounds that every text keeps: its characters, its least length, and its length if all have the same."""

    alphabet: Chars
    shortest: int
    width: int | None


@lru_cache(maxsize=4096)
def bounds_of(language: Language) -> TextBounds:
    useful = _useful(language)
    if useful is None:
        return TextBounds(ENCODABLE, 0, None)
    moves = [(state, move) for state in useful for move in language.moves(state) if move.target in useful]
    lengths = {depth for state, depth in useful.items() if language.accepts(state)}
    even = len(lengths) == 1 and all(useful[state] + 1 == useful[move.target] for state, move in moves)
    shortest = min(lengths, default=0)
    return TextBounds(union({move.chars for _, move in moves}), shortest, shortest if even else None)


@lru_cache(maxsize=4096)
def _useful(language: Language) -> dict[Hashable, int] | None:
    """The states that can lead to acceptance, each with its distance from the start. None if there are too many."""
    budget = Budget()
    depths = {language.start: 0}
    origins: dict[Hashable, list[Hashable]] = {}
    states = [language.start]
    try:
        for state in states:
            for move in language.moves(state):
                budget.spend(1)
                origins.setdefault(move.target, []).append(state)
                if move.target not in depths:
                    depths[move.target] = depths[state] + 1
                    states.append(move.target)
    except OutOfSteps:
        return None
    useful = {}
    pending = [state for state in states if language.accepts(state)]
    while pending:
        if (state := pending.pop()) not in useful:
            useful[state] = depths[state]
            pending += origins.get(state, ())
    return useful


def count_states(language: Language, most: int | None = None) -> int:
    """It stops counting at `most`. Raises OutOfSteps."""
    budget = Budget()
    states, seen = [language.start], {language.start}
    for state in states:
        if most is not None and len(states) >= most:
            return most
        targets = dict.fromkeys(move.target for move in language.moves(state))
        budget.spend(1 + len(targets))
        states += [target for target in targets if target not in seen]
        seen.update(targets)
    return len(states)


class Complement(Language):
    """Every text that a language without counters lacks. A state is everywhere that a text has led in it."""

    def __init__(self, inner: Language) -> None:
        super().__init__(((inner.start, ()),))
        self._inner = inner
        self._budget = Budget()

    def accepts(self, state: _StateSet) -> bool:
        return not any(self._inner.accepts(one) for one, _ in state)

    def _moves(self, state: _StateSet) -> Iterator[Move]:
        return (Move(chars, after) for chars, after in _all_branches(self._inner, state, self._budget))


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
    level: dict[_StateSet, list[str]] = {((language.start, language.unspent),): [""]}
    while level:
        following: dict[_StateSet, list[str]] = {}
        for state_set, texts in level.items():
            budget.spend(10 + len(texts) * len(texts[0]) // 256)
            if any(language.accepts(state) for state, _ in state_set):
                found += texts
                if len(found) >= wanted:
                    return found[:wanted]
            for chars, after in _branches(language, state_set, budget):
                longer = following.setdefault(after, [])
                options = list(islice(by_preference(chars), wanted - len(longer)))
                longer += islice((text + char for text in texts for char in options), wanted - len(longer))
        level = following
    return found


def lies_within(narrow: Language, wide: Language) -> bool:
    """Raises OutOfSteps."""
    budget = Budget()
    pending: list[tuple[Hashable, Counts, _StateSet]] = [(narrow.start, narrow.unspent, ((wide.start, wide.unspent),))]
    reached: dict[Hashable, list[Counts]] = {}
    for state, counts, state_set in pending:
        earlier = reached.setdefault((state, frozenset(state_set)), [])
        if any(all(map(le, other, counts)) for other in earlier):
            continue
        earlier.append(counts)
        if narrow.accepts(state) and not any(wide.accepts(one) for one, _ in state_set):
            return False
        branches = _all_branches(wide, state_set, budget)
        for move, after in narrow.affordable(state, counts):
            budget.spend(10 + len(branches))
            pending += [(move.target, after, there) for chars, there in branches if common(chars, move.chars)]
    return True


def _all_branches(language: Language, state_set: _StateSet, budget: Budget) -> list[tuple[Chars, _StateSet]]:
    """With a last one for the characters that lead nowhere."""
    branches = list(_branches(language, state_set, budget))
    return [*branches, (without(ENCODABLE, union(chars for chars, _ in branches)), ())]


def _branches(language: Language, state_set: _StateSet, budget: Budget) -> Iterator[tuple[Chars, _StateSet]]:
    """Disjoint sets of characters, the most readable first, and where each leads."""
    targets: dict[Chars, list[tuple[Hashable, Counts]]] = {}
    useful = _useful(language)
    for state, counts in state_set:
        for move, after in language.affordable(state, counts):
            budget.spend(1)
            if useful is None or move.target in useful:
                targets.setdefault(move.chars, []).append((move.target, after))
    for chars, holders in sorted(_disjoint(list(targets), budget), key=lambda b: (awkwardness(b[0]), pick(b[0]))):
        yield chars, tuple(dict.fromkeys(one for holder in holders for one in targets[holder]))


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
