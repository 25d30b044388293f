"""Several clients on one table, whose requests a seed puts in order. Only one of them runs at a time."""

import asyncio
import inspect
import random
import threading
from collections import Counter
from contextlib import suppress
from types import SimpleNamespace

from botocore.exceptions import ClientError

from singletable.client.wire import plain_item
from singletable.live.backfill import Backfill
from singletable.live.checkpoint import Checkpoint
from singletable.live.pace import Pace
from singletable.live.scope import scope_for_keys
from singletable.live.table import LiveTable
from singletable.model.bookkeeping import OWNER
from tests.live.memory_table import MemoryTable, refusal

IDS, TEAMS = "1234", "ab"
EMAILS = ("ann@x.io", "Ann@x.io", "bo@x.io", "cy@x.io", "di@x.io", "ed@x.io")
HANDLES = ("ann", "Ann", "bo", "cy")
LOST, CONFLICTING = 0.15, 0.03


class Scheduler:
    def __init__(self, seed):
        self.random, self.table = random.Random(seed), MemoryTable()
        self.log, self.events = [], Counter()
        self.handed = []
        """The values of the counter that `update` returned."""
        self._waiting, self._parked = [], threading.Semaphore(0)

    def run(self, actors, watch):
        """`watch` is called between any two requests, since a later write may hide a fault."""
        failures = []

        def live(actor):
            try:
                actor()
            except BaseException as error:
                failures.append(error)
            self._parked.release()

        for actor in actors:
            threading.Thread(target=live, args=(actor,), daemon=True).start()
            self._parked.acquire()
        while self._waiting:
            self._waiting.pop(self.random.randrange(len(self._waiting))).release()
            self._parked.acquire()
            watch()
        if failures:
            raise failures[0]

    def await_turn(self):
        self._waiting.append(turn := threading.Semaphore(0))
        self._parked.release()
        turn.acquire()


class Network:
    """A low-level client. Like the SDK, it sends a write again when it has lost the response."""

    exceptions = SimpleNamespace(ClientError=ClientError)

    def __init__(self, scheduler):
        self._scheduler = scheduler

    def __getattr__(self, method):
        scheduler, send = self._scheduler, getattr(self._scheduler.table, method)

        def call(**request):
            scheduler.await_turn()
            scheduler.log.append(method)
            if method in ("get_item", "scan"):
                return send(**request)
            is_transaction = method == "transact_write_items"
            if is_transaction and scheduler.random.random() < CONFLICTING:
                reasons = [{"Code": "TransactionConflict"} for _ in request["TransactItems"]]
                raise refusal("TransactionCanceledException", CancellationReasons=reasons)
            if scheduler.random.random() >= LOST:
                return send(**request)
            scheduler.events["lost"] += 1
            was_applied = False
            with suppress(ClientError):
                was_applied = send(**request) is not None
            scheduler.await_turn()
            if was_applied and is_transaction:  # The SDK repeats the transaction's token.
                return {}
            try:
                return send(**request)
            except ClientError as error:
                error.response["ResponseMetadata"]["RetryAttempts"] = 1
                raise

        return call


class AsyncNetwork(Network):
    def __getattr__(self, method):
        send = super().__getattr__(method)

        async def call(**request):
            return send(**request)

        return call


async def done(result):
    return await result if inspect.isawaitable(result) else result


class Writer:
    """An application that makes random writes, and counts in `ledger` those that it was told had succeeded."""

    def __init__(self, scheduler, module, ledger, *, is_async, operations=12):
        self.module, self.ledger, self.events, self.left = module, ledger, scheduler.events, operations
        self.random, self.is_async, self.has_ended = random.Random(scheduler.random.random()), is_async, False
        self.handed = scheduler.handed
        client, network = (module.AsyncClient, AsyncNetwork) if is_async else (module.Client, Network)
        self.db = client("shop", client=network(scheduler))

    def __call__(self):
        try:
            asyncio.run(self._work())
        finally:
            self.has_ended = True

    async def _work(self):
        kinds = [self.create, self.create, self.rename, self.rename, self.replace, self.delete, self.swap]
        kinds += [self.log_in, self.hand_over, self.count, self.deposit, self.transfer]
        for _ in range(self.left):
            kind = self.random.choice(kinds)
            try:
                await kind(*self.random.sample(IDS, 2))
                self.events[kind.__name__] += 1
            except self.module.Error as error:
                self.events[type(error).__name__] += 1

    def _user(self, id):
        pick = self.random.choice
        return self.module.User(id=id, team=pick(TEAMS), email=pick(EMAILS), handle=pick((*HANDLES, None)))

    async def _transact(self, fill):
        if self.is_async:
            async with self.db.transaction() as tx:
                fill(tx)
        else:
            with self.db.transaction() as tx:
                fill(tx)

    async def create(self, id, _):
        if self.random.random() < 0.25:
            await done(self.db.org.put(self.module.Org(id=id, handle=self.random.choice(HANDLES))))
        else:
            await done(self.db.user.create(self._user(id)))

    async def rename(self, id, _):
        name = self.random.choice(["email", "email", "handle", "team"])
        value = getattr(self._user(id), name)
        await done(self.db.user.update(id=id, **{"set": {name: value}} if value else {"remove": [name]}))

    async def replace(self, id, _):
        if user := await done(self.db.user.get(id=id)):
            user.email = self.random.choice(EMAILS)
            await done(self.db.user.put(user))

    async def delete(self, id, _):
        await done(self.random.choice([self.db.user, self.db.org]).delete(id=id))

    async def log_in(self, id, _):
        await done(self.db.user.update(id=id, add={"logins": 1}))

    async def swap(self, id, other):
        one, two = await done(self.db.user.get(id=id)), await done(self.db.user.get(id=other))
        if one and two:
            pairs = {id: two.email, other: one.email}
            await self._transact(lambda tx: [tx.user.update(id=id, set={"email": new}) for id, new in pairs.items()])

    async def hand_over(self, id, other):
        await self._transact(lambda tx: (tx.user.delete(id=id), tx.user.create(self._user(other))))

    async def count(self, *_):
        self.handed.append((await done(self.db.meter.update(id="hits", add={"total": 1}))).total)
        self.ledger["hits"] += 1

    async def deposit(self, *_):
        account = await done(self.db.account.get(id="a"))
        account.total += 1
        await done(self.db.account.put(account))
        self.ledger["a"] += 1

    async def transfer(self, *_):
        amounts = {"a": 3, "b": -3}
        await self._transact(lambda tx: [tx.account.update(id=id, add={"total": n}) for id, n in amounts.items()])
        self.ledger.update(amounts)


class Migration:
    """`migrate run`'s table, with its real backfill. The drain lasts until the `older` writers have ended."""

    def __init__(self, scheduler, lock, older, record):
        self.scheduler, self.lock, self.older, self.record = scheduler, lock, older, record
        self.table = object.__new__(LiveTable)
        self.table.name, self.table.client, self.table.pace = "shop", Network(scheduler), Pace()
        self.table.pace.back_off = lambda attempt: None
        self.duplicates = []

    def require_deployed(self):
        pass

    await_indexes = untagged_identity = require_deployed

    def has_other_items(self):
        return False

    def read_record(self):
        return self.record

    def write_record(self, record):
        self.record = record._replace(serial=record.serial + 1)
        return self.record

    def resume(self, work, begun):
        return 0

    def drain(self, seconds):
        while not all(writer.has_ended for writer in self.older):
            self.scheduler.await_turn()

    def repair(self, work, number):
        scope = scope_for_keys(
            self.lock,
            {name: work.incomplete_keys.get(name, ()) for name in work.backfills},
            work.cleans if number else (),
        )
        reached = Checkpoint("", "", 1, {0: None})
        Backfill(self.table, scope).run(reached, None, workers=1, progress=lambda _: None)
        tally = reached.tally
        self.scheduler.events.update({name: tally.totals[name] for name in ("claimed", "released")})
        self.duplicates = [
            text for fault in tally.faults if fault.rule == "duplicate-value" for text in tally.examples[fault]
        ]
        return "blocked" if tally.faults else "repaired" if tally.totals["claimed"] else "clean"


def violations(scheduler, ledger):
    """Judged from the items alone, with none of the product's code for keys."""
    items = [plain_item(item) for item in scheduler.table.items.values()]
    holders, found = {}, set()
    for item in items:
        for name in {"email", "handle"} & item.keys():
            holders.setdefault(f"UNIQUE#{name}#{item[name].lower()}", []).append(item["pk"])
        if "team" in item and (item["gsi1pk"], item["gsi1sk"]) != (
            f"TEAM#{item['team']}",
            f"{item['email'].lower()}#{item['logins']:04}",
        ):
            found.add("stale key")
    claims = {item["pk"]: item[OWNER]["pk"] for item in items if OWNER in item}
    excess = {item["pk"]: item["total"] - ledger[item["id"]] for item in items if "total" in item}
    checks = {
        "duplicate": any(len(owners) > 1 for owners in holders.values()),
        "missing claim": any(claims.get(key) not in owners for key, owners in holders.items()),
        "orphaned claim": any(owner not in holders.get(key, ()) for key, owner in claims.items()),
        "lost update": any(amount < 0 for amount in excess.values()),
        "repeated update": any(amount > 0 for amount in excess.values()),
        "value handed out twice": len(set(scheduler.handed)) < len(scheduler.handed),
    }
    return found | {name for name, holds in checks.items() if holds}
