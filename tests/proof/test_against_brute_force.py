"""No verdict disagrees with brute force, and few are left unproven.

"missed" is an unproven verdict for which brute force has an example.
"""

from tests.proof import brute_force
from tests.proof.worlds import tally


def test_equality_prefix_and_ambiguity():
    verdicts = tally(brute_force.check_overlap, range(600))
    assert min(verdicts["safe"], verdicts["unsafe"]) > 100
    assert verdicts["unproven"] + verdicts["missed"] <= 20


def test_nothing_is_unproven_where_values_are_free_of_the_delimiter():
    assert set(tally(brute_force.check_separated, range(2000))) == {"safe", "unsafe"}


def test_order():
    verdicts = tally(brute_force.check_order, range(300))
    assert min(verdicts["safe"], verdicts["unsafe"]) > 100
    assert verdicts["unproven"] + verdicts["missed"] <= 5


def test_the_trie_drops_no_key_that_overlaps():
    assert tally(brute_force.check_trie, range(40))["pruned"] > 30


def test_inclusion_is_sound():
    assert tally(brute_force.check_includes, range(2000))["included"] > 300


def test_facts_about_one_key():
    assert tally(brute_force.check_facts, range(200))["counted"] > 30
