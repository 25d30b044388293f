"""Decides what key templates can render. An answer is proved, shown by an example, or said to be unproven."""

from singletable.proof.facts import count_keys as count_keys
from singletable.proof.facts import fixed_width as fixed_width
from singletable.proof.facts import folds as folds
from singletable.proof.facts import includes as includes
from singletable.proof.facts import is_empty as is_empty
from singletable.proof.facts import may_hold as may_hold
from singletable.proof.facts import may_split as may_split
from singletable.proof.facts import shortest_bytes as shortest_bytes
from singletable.proof.facts import slow_text as slow_text
from singletable.proof.order import misorder as misorder
from singletable.proof.overlaps import overlap as overlap
from singletable.proof.trie import KeyTrie as KeyTrie
from singletable.proof.values import sample as sample
from singletable.proof.verdict import Verdict as Verdict
