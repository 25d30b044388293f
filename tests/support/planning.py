"""From a plain-data schema to its layout, through the real compiler and the lock's text."""

from singletable.compiler import compile_plan
from singletable.keys import Keys
from singletable.loader import declare, from_document
from singletable.lock import lock_text, parse_lock


def plan_of(schema, lock=None):
    return compile_plan(declare(from_document(schema)), lock)


def keys_of(plan):
    assert not plan.errors, "\n".join(map(str, plan.errors))
    lock = parse_lock(lock_text(plan.lock))
    assert lock == plan.lock
    return Keys(lock.layout)
