"""What `lock` makes of an edit while a migration is under way."""

import pytest

from singletable.keys import Keys
from tests.migration.rollout import locks_of
from tests.migration.test_relock import SHOP, USER, edit, steps
from tests.support.sketch import only, planned, sound

OPEN = SHOP.replace("recent: {", "recent: {when: {status: open}, ")
OF_BUYER = "    of_buyer: {by: [buyer]}\n"
STEPS = pytest.mark.parametrize("step", range(3), ids=["expand", "switch", "contract"])
HOTFIXES = {
    "an optional attribute": lambda text: text.replace("buyer: id", "buyer: id, tip: optional number"),
    "a wider type": lambda text: text.replace("paid]", "paid, sent]"),
    "a removed attribute": lambda text: text.replace("buyer: id, ", ""),
    "a renamed entity": lambda text: text.replace("Order:", "Purchase:"),
    "a renamed pattern": lambda text: text.replace("recent:", "latest:"),
    "a renamed attribute": lambda text: text.replace("store: id", "shop: {type: id, field: store}").replace(
        "[store]", "[shop]"
    ),
    "a pattern on the table": lambda text: text + "    one: {by: [id]}\n",
}


def at(step):
    return list(locks_of(edit(SHOP, OPEN).lock))[step]


@STEPS
@pytest.mark.parametrize("hotfix", HOTFIXES.values(), ids=HOTFIXES)
def test_an_edit_that_needs_no_work_keeps_the_steps_and_their_keys(hotfix, step):
    lock = at(step)
    fixed = sound(hotfix(OPEN), lock).lock
    assert (fixed.step, fixed.migration.position) == (lock.step, step + 1)
    assert [one.revision.id for one in locks_of(fixed)] == [one.revision.id for one in locks_of(lock)]
    assert all(access.ready for access in fixed.layout.access_paths.values())
    assert not sound(hotfix(OPEN), fixed).changes


@STEPS
@pytest.mark.parametrize("hotfix", HOTFIXES.values(), ids=HOTFIXES)
def test_the_edit_can_be_undone_and_the_hotfix_kept(hotfix, step):
    undone = sound(hotfix(SHOP), sound(hotfix(OPEN), at(step)).lock).lock
    assert list(locks_of(undone))[-1].revision.id == sound(SHOP).lock.revision.id


def test_a_pattern_that_the_new_key_serves_waits_for_the_switch():
    fixed = sound(OPEN + "    any: {by: [store], when: {status: open}, returns: keys}\n", at(0)).lock
    assert [one.layout.access_paths["Order.any"].ready for one in locks_of(fixed)] == [False, True, True, True]
    with pytest.raises(ValueError, match="any"):
        Keys(fixed.layout).query("Order.any", {"store": "s"})


def test_an_edit_of_other_keys_joins_at_expand_and_leaves_the_step_its_gsi():
    joined = planned(OPEN + OF_BUYER, at(0))
    assert steps(joined) == [
        "create gsi2; write the new keys of Order",
        "create gsi3; backfill Order",
        "switch on Order.of_buyer and Order.recent",
        "stop writing the old keys of Order; drop gsi1; remove the old keys from the items",
    ]
    assert (joined.table, joined.step) == (at(0).layout.table, 1)
    assert list(locks_of(sound(SHOP, joined.lock).lock))[-1].revision.id == sound(SHOP).lock.revision.id


@pytest.mark.parametrize(
    ("schema", "step", "words"),
    [
        (OPEN + OF_BUYER, 1, "only before its switch"),
        (OPEN + USER.replace("keys", "all"), 2, "only before its switch"),
        (OPEN.replace("status: open", "status: paid"), 0, "changing already"),
    ],
    ids=["at switch", "at contract", "the same key"],
)
def test_any_other_edit_is_refused_with_the_ways_on(schema, step, words):
    plan = planned(schema, at(step))
    finding = only(plan, "migration-in-progress")
    assert (words in finding.message, "migrate next" in finding.help, "back out" in finding.help) == (True,) * 3
    assert plan.lock == at(step)


@pytest.mark.parametrize(
    ("step", "first"),
    [
        (0, []),
        (1, ["stop reading the old keys of Order.recent"]),
        (2, ["create gsi1; write the new keys of Order; backfill Order", "switch on Order.recent"]),
    ],
    ids=["expand", "switch", "contract"],
)
def test_undoing_the_edit_backs_out(step, first):
    undone = planned(SHOP, at(step))
    assert steps(undone) == [
        *first,
        "stop writing the old keys of Order; drop gsi2; remove the old keys from the items",
    ]
    assert list(locks_of(undone.lock))[-1].layout == sound(SHOP).layout


def test_an_edit_that_is_made_again_while_backing_out_is_backfilled_again():
    again = planned(OPEN, sound(SHOP, at(0)).lock)
    assert steps(again) == steps(edit(SHOP, OPEN))


def test_undoing_a_narrower_type_ends_its_migration():
    narrower = edit(SHOP, SHOP.replace("note: string", "note: id")).lock
    assert sound(SHOP, narrower).lock.migration is None
