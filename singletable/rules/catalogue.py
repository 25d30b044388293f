"""Finds the rules by their files, so that no list of them is kept by hand, and runs their checks."""

import importlib
import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import Generic, ParamSpec

from singletable import rules
from singletable.base.findings import Finding, Rule

Context = ParamSpec("Context")
Finder = Callable[Context, Iterable[Finding]]


@dataclass(frozen=True)
class Check(Generic[Context]):
    """A rule with a function that finds its faults. If it `guards_steps`, each step of a migration must pass it."""

    rule: Rule
    run: Finder[Context]
    guards_steps: bool


class RuleSet(Generic[Context]):
    """The checks of one folder, which all take the same context. The folder is imported when they are first used."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._checks: list[Check[Context]] = []

    def register(self, rule: Rule, *, guards_steps: bool = False) -> Callable[[Finder[Context]], Finder[Context]]:
        def add(run: Finder[Context]) -> Finder[Context]:
            self._checks.append(Check(rule, run, guards_steps))
            return run

        return add

    def checks(self) -> list[Check[Context]]:
        rules_of(self._folder)  # Importing the folder registers them.
        return sorted(self._checks, key=lambda check: check.rule.id)

    def run(self, *context: Context.args, **named: Context.kwargs) -> list[Finding]:
        return [finding for check in self.checks() for finding in check.run(*context, **named)]


def folders() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(rules.__path__) if module.ispkg]


@cache
def rules_of(folder: str) -> dict[str, Rule]:
    """Imports a folder, and gives the rules that its modules define or import, in the order of their ids."""
    package = importlib.import_module(f"{rules.__name__}.{folder}")
    names = (module.name for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."))
    values = (value for module in (package, *map(importlib.import_module, names)) for value in vars(module).values())
    return {rule.id: rule for rule in sorted(value for value in values if isinstance(value, Rule))}


def all_rules() -> dict[str, Rule]:
    return dict(sorted(entry for folder in folders() for entry in rules_of(folder).items()))
