"""`--table`, against moto and other servers on loopback."""

import socket
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import boto3
import pytest
from botocore.client import BaseClient

from tests.cli.running import singletable
from tests.tables.shop import GSI, SPARE, TTL, found, schema_in, table
from tests.tables.sources import index


@pytest.fixture
def deploy(dynamodb):
    def create(shape, step=None, ttl=True):
        client = dynamodb.meta.client
        tags = [{"Key": f"tag{n}", "Value": "x"} for n in range(15)]
        tags += [] if step is None else [{"Key": "singletable:step", "Value": str(step)}]
        client.create_table(TableName="shop", BillingMode="PAY_PER_REQUEST", Tags=tags, **shape)
        if ttl:
            client.update_time_to_live(TableName="shop", TimeToLiveSpecification=TTL)

    return create


def live(command, folder, **lock):
    return singletable(command, schema_in(folder, **lock), "--table", "shop", "--format", "json")


def refusing(monkeypatch, operation, code):
    call = BaseClient._make_api_call

    def refuse(client, name, arguments):
        if name == operation:
            raise client.exceptions.ClientError({"Error": {"Code": code, "Message": "not\nallowed"}}, name)
        return call(client, name, arguments)

    monkeypatch.setattr(BaseClient, "_make_api_call", refuse)


def test_the_planned_table_passes_both(tmp_path, deploy):
    deploy(table(), step=2)
    assert live("drift", tmp_path).rules == live("preflight", tmp_path, step=3).rules == []
    assert live("preflight", tmp_path, step=4).rules == ["step-skipped"]


@pytest.mark.parametrize("command", ["drift", "preflight"])
def test_an_arn_names_its_region(tmp_path, dynamodb, command):
    client = boto3.client("dynamodb", region_name="eu-north-1")
    arn = client.create_table(TableName="far", BillingMode="PAY_PER_REQUEST", **table())["TableDescription"]["TableArn"]
    try:
        client.update_time_to_live(TableName="far", TimeToLiveSpecification=TTL)
        arguments = command, schema_in(tmp_path, step=0), "--table", arn
        assert singletable(*arguments).status == singletable(*arguments, "--region", "eu-north-1").status == 0
        refused = singletable(*arguments, "--region", "us-west-2")
        assert refused.status == 2 and "--region is us-west-2, but" in refused.err
    finally:
        client.delete_table(TableName="far")


def test_every_sarif_location_of_a_live_table_has_a_file(tmp_path, deploy):
    deploy(table(index("gsi1", "gsi1pk", "gsi1sk", "KEYS_ONLY"), index("old", "x")), ttl=False)
    (log,) = singletable("drift", schema_in(tmp_path), "--table", "shop", "--format", "sarif").json["runs"]
    places = [at for result in log["results"] for at in result["locations"] + result["relatedLocations"]]
    assert len(places) > len(log["results"])
    assert all(at["physicalLocation"]["artifactLocation"]["uri"].endswith("shop.yaml") for at in places)


def test_a_table_that_has_drifted(tmp_path, deploy):
    deploy(table(index("gsi1", "gsi1pk", "gsi1sk", "KEYS_ONLY"), index("old", "x")), ttl=False)
    assert live("drift", tmp_path).rules == ["missing-index", "projection-gap", "ttl-mismatch", "unused-index"]
    assert live("preflight", tmp_path, step=0).rules == [
        "index-edited",
        "multiple-index-changes",
        "unplanned-index-drop",
    ]


def test_a_denied_call_is_no_pass(tmp_path, deploy, monkeypatch):
    deploy(table(GSI, SPARE))
    refusing(monkeypatch, "DescribeTimeToLive", "AccessDeniedException")
    refusing(monkeypatch, "ListTagsOfResource", "AccessDeniedException")
    for command, action in (("drift", "DescribeTimeToLive"), ("preflight", "ListTagsOfResource")):
        result = live(command, tmp_path, step=1)
        assert (result.status, set(result.rules)) == (1, {"unproven"}) and f"allow dynamodb:{action}" in found(result)[
            0
        ]


def test_a_record_that_may_not_be_read_is_no_pass(tmp_path, deploy, monkeypatch):
    deploy(table())
    refusing(monkeypatch, "GetItem", "AccessDeniedException")
    result = live("preflight", tmp_path, step=0)
    assert (result.status, result.rules) == (1, ["unproven"]) and "allow dynamodb:GetItem" in found(result)[0]


def test_an_emulator_without_tags(tmp_path, deploy, monkeypatch):
    deploy(table())
    refusing(monkeypatch, "ListTagsOfResource", "UnknownOperationException")
    assert live("preflight", tmp_path, step=0).rules == []
    assert live("preflight", tmp_path, step=2).rules == ["step-skipped"]


def assert_refused(folder, cause, *options):
    result = singletable("drift", schema_in(folder), "--table", "shop", *options)
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1) and cause in result.err


def test_a_missing_table(tmp_path, deploy):
    deploy(table())
    assert_refused(tmp_path, "the table shop does not exist in eu-west-1", "--region", "eu-west-1")


@pytest.mark.parametrize(
    ("code", "cause"), [("AccessDeniedException", "not allowed"), ("ExpiredTokenException", "refused the credentials")]
)
def test_a_refused_description(tmp_path, monkeypatch, code, cause):
    refusing(monkeypatch, "DescribeTable", code)
    assert_refused(tmp_path, cause)


@pytest.mark.parametrize(
    ("unset", "options", "cause"),
    [
        (["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], [], "no AWS credentials"),
        (["AWS_DEFAULT_REGION", "AWS_REGION"], [], "no AWS Region"),
        ([], ["--profile", "nope"], "(nope) could not be found"),
        ([], ["--endpoint-url", "127.0.0.1:9"], "an endpoint looks like"),
    ],
)
def test_missing_settings(tmp_path, monkeypatch, unset, options, cause):
    others = (
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        *(f"AWS_CONTAINER_CREDENTIALS_{form}_URI" for form in ("FULL", "RELATIVE")),
    )
    for name in (*unset, *others):
        monkeypatch.delenv(name, raising=False)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "none"))
    assert_refused(tmp_path, cause, *options)


def test_an_endpoint_where_nothing_listens(tmp_path):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        assert_refused(tmp_path, "cannot reach AWS", "--endpoint-url", f"http://127.0.0.1:{reserved.getsockname()[1]}")


def test_without_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    assert_refused(tmp_path, '"singletable[aws]"')


@pytest.mark.parametrize(("status", "cause"), [(200, "does not answer as DynamoDB"), (404, "DescribeTable failed")])
def test_an_endpoint_that_is_not_dynamodb(tmp_path, status, cause):
    class Page(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(status)
            self.end_headers()
            self.wfile.write(b"<html>\n</html>")

    with HTTPServer(("127.0.0.1", 0), Page) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        assert_refused(tmp_path, cause, "--endpoint-url", f"http://127.0.0.1:{server.server_port}")
