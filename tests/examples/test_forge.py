"""The example service, through its Lambda handlers."""

import importlib
import json
import re
import time
from datetime import timedelta
from pathlib import Path

import boto3
import pytest

from singletable.project import Project
from tests.cli.running import singletable

FORGE = Path(__file__).parents[2] / "examples" / "forge"


class Service:
    """The handlers on a new table."""

    def __init__(self, table):
        self.table = table
        self.api, self.notifier = (
            importlib.reload(importlib.import_module(f"examples.forge.service.{name}")) for name in ("api", "notifier")
        )

    def send(self, request, token="", query=None, **body):
        method, path = request.split()
        event = {
            "requestContext": {"http": {"method": method}},
            "rawPath": path,
            "queryStringParameters": query,
            "headers": {"authorization": f"Bearer {token}"},
            "body": json.dumps(body),
        }
        response = self.api.handle(event, None)
        return response["statusCode"], json.loads(response["body"])

    def ok(self, *arguments, **body):
        status, answer = self.send(*arguments, **body)
        assert status == 200, answer
        return answer

    def sign_up(self, login):
        return self.ok("POST /users", login=login, email=f"{login}@example.com")["token"]

    def stream_event(self):
        streams, arn = boto3.client("dynamodbstreams"), self.table.latest_stream_arn
        (shard,) = streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]
        start = streams.get_shard_iterator(StreamArn=arn, ShardId=shard["ShardId"], ShardIteratorType="TRIM_HORIZON")
        records = streams.get_records(ShardIterator=start["ShardIterator"])["Records"]
        for record in records:
            record["dynamodb"]["ApproximateCreationDateTime"] = int(time.time())
        return {"Records": records}


@pytest.fixture
def forge(dynamodb, monkeypatch):
    monkeypatch.setenv("SINGLETABLE_TABLE", "forge")
    shape = Project.open(FORGE / "forge.yaml").lock.layout.table.to_create_table()
    stream = {"StreamEnabled": True, "StreamViewType": "NEW_AND_OLD_IMAGES"}
    return Service(
        dynamodb.create_table(TableName="forge", BillingMode="PAY_PER_REQUEST", StreamSpecification=stream, **shape)
    )


@pytest.fixture
def ann(forge):
    """The token of a user who has the repository ann/tool."""
    token = forge.sign_up("ann")
    forge.ok("POST /repos/ann", token, name="tool")
    return token


def test_the_schema_is_clean_and_its_lock_and_module_are_current():
    checked = singletable("check", FORGE / "forge.yaml", "--strict", "--format", "json")
    assert (checked.status, checked.rules) == (0, [])


def test_the_code_has_no_key_text_or_expression():
    written = [file.read_text(encoding="utf-8") for file in FORGE.glob("service/*.py") if file.name != "db.py"]
    assert written and not re.findall(r"[A-Z]#|\b[ps]k\b|gsi\d|Expression|boto3", "".join(written))


def test_users_and_organizations_share_their_logins(forge, ann):
    forge.ok("POST /orgs", ann, login="acme")
    for status, answer in (
        forge.send("POST /users", login="ACME", email="new@example.com"),
        forge.send("POST /orgs", ann, login="Ann"),
        forge.send("PATCH /user", ann, login="acme"),
    ):
        assert (status, answer["attributes"]) == (409, ["login"])
    assert forge.send("POST /users", login="bo", email="ANN@example.com")[1]["attributes"] == ["email"]


def test_a_new_login_keeps_the_repositories_and_frees_the_old_one(forge, ann):
    forge.ok("PATCH /user", ann, login="anna")
    forge.ok("POST /users", login="ann", email="other@example.com")
    assert [one["name"] for one in forge.ok("GET /repos/Anna")["items"]] == ["tool"]
    assert forge.ok("GET /repos/ann") == {"items": [], "cursor": None}


def test_only_members_create_an_organizations_repositories(forge, ann):
    forge.ok("POST /orgs", ann, login="acme")
    assert forge.send("POST /repos/acme", forge.sign_up("bo"), name="site")[0] == 403
    assert [forge.send("POST /repos/acme", ann, name=name)[0] for name in ("site", "Site")] == [200, 409]


def test_issues_are_numbered_without_gaps_also_from_a_stale_counter(forge, ann):
    repositories, db = forge.api.repositories, forge.api.db
    stale = repositories.find(db, "ann", "tool")
    assert forge.ok("POST /repos/ann/tool/issues", ann, title="First") == {"number": 1}
    assert forge.send("POST /repos/ann/tool/issues", ann, title=5)[0] == 400
    assert repositories.open_issue(db, stale, stale.owner_id, "Second") == 2


def test_issues_come_in_pages_with_the_newest_first(forge, ann, monkeypatch):
    monkeypatch.setattr(forge.api, "PAGE", 2)
    for title in "abc":
        forge.ok("POST /repos/ann/tool/issues", ann, title=title)
    first = forge.ok("GET /repos/ann/tool/issues")
    second = forge.ok("GET /repos/ann/tool/issues", query={"cursor": first["cursor"]})
    assert [[issue["number"] for issue in page["items"]] for page in (first, second)] == [[3, 2], [1]]


def test_closing_an_issue_needs_its_revision_and_notifies_its_author_once(forge, ann):
    bo = forge.sign_up("bo")
    forge.ok("POST /repos/ann/tool/issues", bo, title="Typo")
    (issue,) = forge.ok("GET /repos/ann/tool/issues")["items"]
    close = {"request": "PATCH /repos/ann/tool/issues/1", "state": "closed", "revision": issue["revision"]}
    assert [forge.send(token=token, **close)[0] for token in (bo, ann, ann)] == [403, 200, 409]
    assert forge.ok("GET /repos/ann/tool/issues")["items"] == []
    assert len(forge.ok("GET /repos/ann/tool/issues", query={"state": "closed"})["items"]) == 1
    event = forge.stream_event()
    for _ in range(2):
        forge.notifier.handle(event, None)
    assert [forge.ok("GET /user/notifications", token) for token in (bo, ann)] == [["#1 Typo is now closed"], []]


def test_a_star_counts_once(forge, ann):
    bo, counts = forge.sign_up("bo"), []
    for method, token in [("PUT", ann), ("PUT", ann), ("PUT", bo), ("DELETE", ann), ("DELETE", ann)]:
        forge.ok(f"{method} /repos/ann/tool/star", token)
        counts.append(forge.ok("GET /repos/ann/tool")["stars"])
    assert counts == [1, 1, 2, 1, 1]
    assert [[one["name"] for one in forge.ok("GET /user/starred", token)] for token in (ann, bo)] == [[], ["tool"]]


def test_a_session_ends_when_it_expires_or_its_user_signs_out(forge, ann, monkeypatch):
    second = forge.ok("POST /sessions", ann)["token"]
    monkeypatch.setattr(forge.api.accounts, "SESSION_LIFETIME", timedelta(seconds=-1))
    expired = forge.ok("POST /sessions", ann)["token"]
    assert [forge.send("GET /user/starred", token)[0] for token in (second, expired)] == [200, 401]
    forge.ok("DELETE /sessions", ann)
    assert [forge.send("GET /user/starred", token)[0] for token in (ann, second)] == [401, 401]


def test_bad_requests_are_refused_without_their_values(forge, ann):
    answers = [
        forge.send("POST /users", login="secret!", email="a@example.com"),
        forge.send("POST /users", login="secret"),
        forge.send("GET /repos/ann/tool/issues", query={"state": "secret"}),
        forge.send("GET /repos/ann/tool/issues", query={"cursor": "secret"}),
        forge.send("GET /repos/secret"),
        forge.send("GET /repos/ann/secret"),
        forge.send("PATCH /repos/ann/tool/issues/7", ann, state="closed", revision=1),
    ]
    assert [status for status, _ in answers] == [400, 400, 400, 400, 404, 404, 404]
    assert "secret" not in str(answers)
