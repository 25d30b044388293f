"""Finds the rules by their files, so that no list of them is kept by hand."""

import importlib
import pkgutil
from functools import cache
from types import ModuleType

from singletable import rules
from singletable.base.rule import Rule


def groups() -> list[str]:
    return [module.name for module in pkgutil.iter_modules(rules.__path__) if module.ispkg]


@cache
def modules_of(group: str) -> tuple[ModuleType, ...]:
    """The modules of one folder that define a RULE."""
    package = importlib.import_module(f"{rules.__name__}.{group}")
    names = (f"{package.__name__}.{module.name}" for module in pkgutil.iter_modules(package.__path__))
    return tuple(module for module in map(importlib.import_module, names) if hasattr(module, "RULE"))


def all_rules() -> dict[str, Rule]:
    found = {module.RULE.id: module.RULE for group in groups() for module in modules_of(group)}
    return dict(sorted(found.items()))
