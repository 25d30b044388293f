"""One history of three environments, and the faults that it must not show.

A wrong read: a query differs from the facts, and the guard had nothing to say. A restore or a failed deployment makes
reads wrong by itself; then the guard must refuse or warn until `migrate run` has mended the table. That holds
too for restored items of an entity that neither a record nor the lock remembers, once that entity returns. Code whose
wrong reads were reported in that way goes on reading wrongly while it drains, which is no fault of its successor.

A false alarm: the guard refuses a deployment that `Environment.is_harmless`, although `migrate run` has ended since
the last change. Before that run, keys can be complete by luck that nothing records, so a refusal that the run lifts is
counted apart. Deploying the same commit again, and taking back a first step, must pass even without a run.

No way on: following the refusals' advice does not bring an environment (each in turn) to main's schema.
"""

import random
from collections import Counter

from singletable.base.errors import InputError
from singletable.guard import check as guard
from singletable.live.run import run_migration
from tests.guard.simulation.environment import Environment
from tests.guard.simulation.memory import NAME, MemoryMigrator, RequestError, indexes_of
from tests.guard.simulation.repository import Design, repository

HISTORIES_OF_A_REPOSITORY = 100


class Fault(AssertionError):
    def __init__(self, kind, detail, log):
        super().__init__("\n  ".join([f"{kind}: {detail}", *log]))
        self.kind = kind


class Pipeline:
    """Deploys to one environment. The CDK guard is told what is deployed; `preflight` alone does not withdraw."""

    def __init__(self, tool, commit, rng, events):
        self.tool, self.rng, self.events = tool, rng, events
        self.environment = Environment(commit, rng)
        self.deployed, self.backups, self.log = [commit], [], [f"{tool}: create {commit}"]
        self.is_damaged = self.has_run = self.is_running = False
        self.reported = None

    def note(self, event, detail=""):
        self.events[event] += 1
        self.log.append(f"{event} {detail}")

    def fail(self, kind, detail):
        raise Fault(kind, detail, self.log)

    def ask(self, commit, force=False):
        deployed = self.environment.code.summary.revision if self.tool == "cdk" else None
        forced = commit.lock.revision.id if force else None
        return guard.check(self.environment.table, NAME, commit.summary, deployed=deployed, force_revision=forced)

    def deploy(self, commit, *, insist=False, force=False):
        """The rules that refused it. With `insist`, the team runs `migrate run` if that may help."""
        environment, verdict = self.environment, self.ask(commit, force)
        if verdict.refusals:
            self.note(f"refused: {verdict.refusals[0].rule}", f"{commit} {verdict.refusals[0]}")
            return self._judge_refusal(commit, verdict.refusals, insist)
        if any("leaves the code" in warning.message for warning in verdict.warnings):
            self.note("warned that an entity leaves before there is a record, and ran first")
            if self.run():
                return self.deploy(commit, insist=insist, force=force)
        if self.tool != "preflight":
            guard.withdraw(environment.table, NAME, commit.summary, verdict.deployed)
        self.note("deployed", commit)
        try:
            environment.deploy(commit)
        except RequestError as error:
            self.fail("failed deployment", error)
        self.deployed.append(commit)
        self.has_run = False
        self.is_damaged &= bool(verdict.warnings)
        if any("unknown entity" in warning.message for warning in verdict.warnings):
            self.note("warned that restored items may be a new entity's")
            self.is_damaged = True
        self.verify()
        return ()

    def _judge_refusal(self, commit, refusals, insist):
        code = self.environment.code
        if not self.environment.is_harmless(commit):
            return refusals
        is_first_step = code.follows is commit and commit.patterns.keys() == code.patterns.keys()
        takes_back = is_first_step and not commit.lock.migration and commit.entities == code.entities
        if self.has_run or ((commit is code or takes_back) and not (self.is_damaged or self.is_running)):
            self.fail("false alarm", refusals[0])
        self.events["harmless, refused until `migrate run`"] += 1
        if insist and self.run():
            return self.deploy(commit)
        return refusals

    def run(self, meanwhile=None):
        """Whether `migrate run` ended well. The team deletes a removed entity's items when it is told to."""
        environment, commit = self.environment, self.environment.code

        def drain():
            environment.write()
            environment.behind = None

        self.note("ran")
        migrator = MemoryMigrator(environment.table, commit, drain, meanwhile or (lambda: None))
        try:
            result = run_migration(commit.lock, migrator, 900)
            for _ in range(2):  # A rollback during the run writes such items again.
                if result.last_pass == "blocked" and "invoice" not in commit.entities:
                    environment.delete("invoice")
                    result = run_migration(commit.lock, migrator, 900)
        except InputError as error:
            self.note("run stopped", error)
            return False
        if result.last_pass != "clean":
            self.fail("no way on", f"`migrate run` is {result.last_pass}: {result.work}")
        self.has_run, self.is_damaged = environment.code is commit, False
        if self.reported is not environment.behind:
            self.reported = None
        self.verify()
        return True

    def run_through_a_rollback(self):
        """Another pipeline rolls back and deploys again, between a pass and its record."""
        there_and_back = self.deployed[-2:]

        def meanwhile():
            while there_and_back:
                self.deploy(there_and_back.pop(0))

        self.note("rolled back during a run")
        self.has_run, self.is_running = False, True
        self.run(meanwhile)
        self.is_running = False

    def fail_a_deployment(self, commit):
        """CloudFormation rolls back after the new code has run, and leaves a GSI that it created."""
        environment, before = self.environment, self.environment.code
        drops = indexes_of(before.summary.table).keys() - indexes_of(commit.summary.table).keys()
        if drops or self.is_damaged or commit.entities.keys() != before.entities.keys() or self.deploy(commit):
            return
        self.note("failed and rolled back")
        guard.withdraw(environment.table, NAME, before.summary, commit.summary.revision)
        environment.code, environment.behind, environment.table.tags = before, None, before.tags
        self.deployed.pop()
        self.is_damaged = True
        self.verify()

    def back_up(self):
        self.backups.append(self.environment.copy())
        self.log.append(f"backup {len(self.backups) - 1}")

    def restore(self):
        """The items and the record go back, under the deployed code and its indexes. The tags may be lost."""
        environment, backup = self.environment, self.rng.choice(self.backups)
        table = environment.table
        table.items, table.record, environment.facts = dict(backup.table.items), backup.table.record, dict(backup.facts)
        table.restores += 1
        table.tags = self.rng.choice([table.tags, {}])
        self.note("restored", f"{self.backups.index(backup)} {table.tags}")
        self.is_damaged, self.has_run, environment.behind = True, False, None
        self.verify()

    def verify(self):
        if wrong := self.environment.wrong_read(excused=self.reported):
            verdict = self.ask(self.environment.code) if self.is_damaged else None
            if not (verdict and (verdict.refusals or verdict.warnings)):
                self.fail("wrong read", wrong)
            self.events["wrong reads after damage, reported"] += 1
            self.reported = self.environment.code

    def catch_up(self, design):
        """From the deployed lock: finish its migration, edit, and deploy each step with a run after it."""
        environment = self.environment
        self.log.append(f"catching up with {design}")
        for name in environment.table.indexes.keys() - indexes_of(environment.code.summary.table).keys():
            del environment.table.indexes[name]
        while self.run():
            code = environment.code
            goal = design._replace(invoice_key=code.design.invoice_key)
            if not code.lock.migration and code.design == goal:
                return
            singly = (code.design._replace(**{name: getattr(goal, name)}) for name in Design._fields)
            edits = (code.edited(one) for one in (goal, *singly) if one != code.design)
            commit = code.advanced if code.lock.migration else next(filter(None, edits))
            refusals = self.deploy(commit)
            if refusals and all("force this revision" in one.help for one in refusals):
                environment.delete("invoice")
                refusals = self.deploy(commit, force=True)
            if refusals:
                self.fail("no way on", refusals[0])
        self.fail("no way on", "`migrate run` stops")

    def act(self, log):
        rng, code = self.rng, self.environment.code
        later = log[len(log) - log[::-1].index(code) :] if code in log else ()
        coming = rng.choice([*later[:1] * 4, log[-1]])
        if rng.random() < 0.7:
            self.environment.table.building.clear()
        weights = {"deploy": 14, "roll back": 3, "run": 1, "back up": 1, "restore": 1, "fail": 1, "race": 1}
        match rng.choices(list(weights), list(weights.values()))[0]:
            case "deploy" if coming is not code or rng.random() < 0.2:
                if not self.deploy(coming, insist=rng.random() < 0.5) and rng.random() < 0.7:
                    self.run()
            case "roll back":
                self.note("tried a rollback")
                if not self.deploy(rng.choice(self.deployed[-3:]), insist=rng.random() < 0.5) and rng.random() < 0.4:
                    self.run()
            case "run":
                self.run()
            case "back up":
                self.back_up()
            case "restore" if self.backups:
                self.restore()
            case "fail" if self.tool == "cdk":
                self.fail_a_deployment(coming)
            case "race" if not self.is_damaged:
                self.run_through_a_rollback()


def history(seed):
    """Counts what happened, or raises Fault."""
    rng, events = random.Random(seed), Counter()
    moments = repository(seed // HISTORIES_OF_A_REPOSITORY)
    tools = ("cdk", "pulumi", "preflight")
    for tool in tools:
        start = rng.randrange(len(moments) - 8)
        branch = rng.choice(["main", "main", "other"])
        pipeline = Pipeline(tool, moments[start][branch][-1], rng, events)
        for logs in moments[start : start + 10]:
            if rng.random() < 0.1:
                branch = "other" if branch == "main" else "main"
            pipeline.act(logs[branch])
        if tool == tools[seed % 3]:
            pipeline.catch_up(moments[-1]["main"][-1].design)
    return events
