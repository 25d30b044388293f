"""One rule a file: its id, its reason and its check. The folders say what a rule looks at.

A check joins its folder's `RuleSet` with a decorator, as in `@DESIGN.register(RULE)`, which fixes its context's type.
"""
