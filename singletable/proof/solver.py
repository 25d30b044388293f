"""Solves the equations of two keys: unify, search what remains, check the example, and else fix a value and go on."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache, reduce
from itertools import permutations

from singletable.model.attribute import ValueType
from singletable.proof.equations import Contradiction, Equation, EquationSystem, Terms, Unknown
from singletable.proof.examples import LEFT, RIGHT, ItemAttribute, Values
from singletable.proof.language import ANYTHING, AllBut, Both, Budget, Language, OutOfSteps, Words
from singletable.proof.overlap_problem import OverlapProblem
from singletable.proof.search import Equal, Witness, search
from singletable.proof.values import all_values, samples, values_of
from singletable.proof.verdict import SAFE, UNPROVEN, Verdict, worst

_Candidates = dict[ItemAttribute, list[str]]

_CASES = 64
"""A type with no more values than this is tried in full."""
_ATTEMPT_STEPS = 200


@lru_cache(maxsize=16384)
def decide(problem: OverlapProblem) -> Verdict:
    return worst(_Solver(problem, name).decide() for name in problem.differ or (None,))


class _Solver:
    """A search for an example in which the items differ in the attribute `name`, if one is given."""

    def __init__(self, problem: OverlapProblem, name: str | None) -> None:
        self._equations, self._unknowns = problem.equations()
        self._distinct = None if name is None else ((LEFT, name), (RIGHT, name))
        self._chooser = problem.chooser()
        self._budget = Budget()

    def decide(self) -> Verdict:
        with suppress(OutOfSteps):
            return self._solve({})
        return UNPROVEN

    def _solve(self, fixed: Values) -> Verdict:
        """Raises OutOfSteps."""
        self._budget.spend(_ATTEMPT_STEPS)
        if self._distinct and self._distinct[0] in fixed and fixed[self._distinct[0]] == fixed.get(self._distinct[1]):
            return SAFE
        try:
            system = self._unified(fixed)
            example, candidates = self._search(system, fixed)
            if example is None and len(system.remaining) > 1:
                system.substitute()
                example, more = self._search(system, fixed)
                candidates = {owner: list(dict.fromkeys(more[owner] + found)) for owner, found in candidates.items()}
        except Contradiction:
            return SAFE
        if example is not None:
            return self._chooser.verdict(example)
        leaders = [t for equation in system.remaining for t in equation.terms if isinstance(t, Unknown)]
        return self._by_cases(candidates, [u.owner for leader in leaders for u in system.groups[leader]], fixed)

    def _unified(self, fixed: Values) -> EquationSystem:
        system = EquationSystem(self._unknowns, self._budget)
        known = [Equation((u,), (u.form.render(fixed[u.owner]),)) for u in self._unknowns if u.owner in fixed]
        system.solve([*self._equations, *known])
        return system

    def _search(self, system: EquationSystem, fixed: Values) -> tuple[Values | None, _Candidates]:
        """Each use of an unknown is searched as if it were independent, so a Contradiction is a proof."""
        unequal = list(self._unequal(system))
        languages = _languages(system, unequal)
        used = {term for equation in system.remaining for term in equation.terms}
        alone = [
            Equation((leader,), (system.texts[leader],)) if leader in system.texts else Equation((), (leader,), True)
            for leader in system.groups
            if leader not in used
        ]
        equations = alone + sorted(system.remaining, key=lambda equation: len(equation.terms))
        witnesses = [(equation, self._witness(equation, languages, unequal)) for equation in equations]
        # Varied letters read better, but the same letter throughout is likelier to suit an unknown's other uses.
        for stride in (1, 0):
            candidates = self._candidates(system, witnesses, stride) | {owner: [fixed[owner]] for owner in fixed}
            if (example := self._chooser.choose(candidates)) is not None:
                break
        return example, candidates

    def _unequal(self, system: EquationSystem) -> Iterator[tuple[Unknown, Unknown]]:
        """Groups whose texts must differ."""
        if self._distinct:
            for a in system.unknowns_of[self._distinct[0]]:
                for b in system.unknowns_of[self._distinct[1]]:
                    if a.form.agrees_with(b.form):
                        one, other = system.leader[a], system.leader[b]
                        if one == other:
                            raise Contradiction
                        yield from ((one, other), (other, one))

    def _witness(
        self, equation: Equation, languages: dict[Unknown, Language], unequal: list[tuple[Unknown, Unknown]]
    ) -> Witness:
        left, right = equation.left, equation.right
        # Two texts that cover the same stretch of equal keys are equal, so unequal ones must be apart.
        apart = [(left.index(a), right.index(b)) for a, b in unequal if a in left and b in right]
        ours, theirs = _terms(left, languages) + [ANYTHING] * equation.prefix, _terms(right, languages)
        witness = search(ours, theirs, Equal(apart[0] if apart else None), self._budget)
        if witness is None:
            raise Contradiction
        return witness

    def _candidates(self, system: EquationSystem, found: list[tuple[Equation, Witness]], stride: int) -> _Candidates:
        spelt: dict[tuple[Unknown, str], None] = {}
        for equation, witness in found:
            for side, terms in enumerate(equation.sides):
                for term, text in zip(terms, witness.texts(side, len(terms) + 1, stride), strict=False):
                    if isinstance(term, Unknown):
                        spelt |= {(member, text): None for member in system.groups[term]}
        candidates: _Candidates = {}
        for unknown, text in spelt:
            values = candidates.setdefault(unknown.owner, [])
            if value := unknown.form.value_of(text, self._budget):
                # The search may have taken the two small sigmas for one letter.
                spellings = (value, re.sub(r"σ\b", "ς", value), value.replace("σ", "ς"))
                values += [spelling for spelling in dict.fromkeys(spellings) if spelling not in values]
        return candidates

    def _by_cases(self, candidates: _Candidates, entangled: list[ItemAttribute], fixed: Values) -> Verdict:
        """Fixes one attribute that spoilt the example. Only trying all its values can prove anything."""
        spoilt = [o for o, found in candidates.items() if len(found) != 1 or not self._chooser.admits(o, found[0])]
        suspects = [owner for owner in [*spoilt, *(self._distinct or ())] if owner not in fixed]
        suspects = suspects or [owner for owner in candidates if owner not in fixed and self._is_small(owner)]
        if not suspects:
            return SAFE if len(fixed) == len(self._chooser.value_types) else UNPROVEN
        owner = next((o for o in suspects + entangled if o not in fixed and self._is_small(o)), suspects[0])
        every = all_values(*self._chooser.value_types[owner], _CASES)
        if every is not None:
            return worst(self._solve(fixed | {owner: value}) for value in every)
        # At first, the others are worth a guess too.
        owners = [owner] if fixed else list(dict.fromkeys([owner, *candidates]))
        guesses = [{other: value} for other in owners for value in self._guesses(other, candidates, fixed)]
        return worst((self._solve(fixed | guess) for guess in guesses), at_best=UNPROVEN)

    def _is_small(self, owner: ItemAttribute) -> bool:
        return all_values(*self._chooser.value_types[owner], _CASES) is not None

    def _guesses(self, owner: ItemAttribute, candidates: _Candidates, fixed: Values) -> list[str]:
        found = candidates[owner]
        terms = [term for equation in self._equations for term in equation.terms]
        literals = [term.strip(self._chooser.value_types[owner][1]) for term in terms if isinstance(term, str)]
        joined = [one + other for one in found for other in found]
        guesses = [*found, *joined, *literals, *samples(*self._chooser.value_types[owner], 2)]
        for pad in [unknown.form.slot.pad for unknown in self._unknowns if unknown.owner == owner]:
            if pad:
                guesses += [pad[1][0] + value for value in fixed.values()] + [value[-1] for value in found]
        return [value for value in dict.fromkeys(guesses) if self._chooser.admits(owner, value)]


def _languages(system: EquationSystem, unequal: list[tuple[Unknown, Unknown]]) -> dict[Unknown, Language]:
    languages = {}
    for leader, members in system.groups.items():
        parts = list(dict.fromkeys(member.form.language for member in members))
        parts += [AllBut(system.texts[other]) for one, other in unequal if one == leader and other in system.texts]
        parts += [values_of(ValueType("string", pattern=end), "") for end in _known_ends(leader, system.remaining)]
        languages[leader] = reduce(Both, parts)
    return languages


def _known_ends(unknown: Unknown, equations: list[Equation]) -> Iterator[str]:
    """Patterns for the first and last letters that one use of an unknown forces on its other uses."""
    if sum(equation.terms.count(unknown) for equation in equations) > 1:
        for equation in equations:
            for ours, theirs in permutations(equation.sides) if all(equation.sides) else ():
                if ours[0] == unknown and isinstance(theirs[0], str):
                    yield f"(?s)\\U{ord(theirs[0][0]):08x}.*"
                if ours[-1] == unknown and isinstance(theirs[-1], str) and not equation.prefix:
                    yield f"(?s).*\\U{ord(theirs[-1][-1]):08x}"


def _terms(terms: Terms, languages: dict[Unknown, Language]) -> list[Language]:
    return [Words(term) if isinstance(term, str) else languages[term] for term in terms]
