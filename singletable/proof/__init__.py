"""Decides what key templates can render. An answer is proved, shown by an example, or said to be unproven."""

from singletable.proof.facts import (
    count_keys,
    fixed_width,
    folds,
    includes,
    is_empty,
    may_hold,
    may_split,
    shortest_bytes,
    slow_text,
)
from singletable.proof.order import misorder
from singletable.proof.overlaps import overlap
from singletable.proof.samples import sample
from singletable.proof.trie import KeyTrie
from singletable.proof.verdict import Verdict

__all__ = [
    "KeyTrie",
    "Verdict",
    "count_keys",
    "fixed_width",
    "folds",
    "includes",
    "is_empty",
    "may_hold",
    "may_split",
    "misorder",
    "overlap",
    "sample",
    "shortest_bytes",
    "slow_text",
]
