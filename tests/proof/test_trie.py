import pytest

from singletable.proof import KeyTrie
from tests.proof.worlds import key, one_of

FAMILIES = [
    "E<n>#{a} / META",
    "{tenant}#E<n>#{a} / META",
    "{string}#E<n>#{a} / META",
    "TENANT#{tenant} / E<n>#{a}",
    "TENANT#{string} / E<n>#{string2}",
    "TENANT#{tenant} / {date}#E<n>",
    "{tenant}_E<n>_",
    "{ulid}_E<n>_{a}",
    "STATUS#{status}",
]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_key_meets_no_other_of_its_family(family):
    keys = [key(family.replace("<n>", str(n)), status=one_of(f"open{n}", f"shut{n}")) for n in range(120)]
    trie = KeyTrie()
    for number, templates in enumerate(keys):
        trie.add(templates, number)
    assert [trie.candidates(templates) for templates in keys] == [[number] for number in range(120)]


def test_a_prefix_finds_longer_keys_in_the_order_of_adding():
    trie = KeyTrie()
    for sort in ["USERGROUP#{a}", "ORDER#{a}", "USER#{a}#X", "{string}", "USER", "{ulid}", "USER#{a} / more"]:
        trie.add(key(f"ORG#{{org}} / {sort}"), sort)
    assert trie.candidates(key("ORG#{b} / USER#"), prefix=True) == ["USER#{a}#X", "{string}", "USER#{a} / more"]


def test_an_empty_trie():
    assert KeyTrie().candidates(key("{a}")) == []
