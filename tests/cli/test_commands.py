import json
import os
import re
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from rich.cells import cell_len

from singletable.rules.catalogue import all_rules
from tests.cli.running import singletable

SHOP = """\
entities:
  Order:
    attributes: {customer_id: id, order_id: id, store: id, courier: id}
    key: {partition: "CUSTOMER#{customer_id}", sort: "ORDER#{order_id}"}
    patterns:
      of_customer: {by: [customer_id], collection: account}
      of_store: {by: [store], returns: [courier], description: "The [bold]store's[/bold] :smile: \\e[2J list"}
"""
INVOICE = """\
  Invoice:
    attributes: {customer_id: id, invoice_id: id}
    key: {partition: "CUSTOMER#{customer_id}", sort: "ORDER#{invoice_id}"}
"""
BY_COURIER = "      of_courier: {by: [courier]}\n"
HOT = "      all: {by: []}\n"


@pytest.fixture(autouse=True)
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    write(SHOP)


def write(text):
    Path("shop.yaml").write_text(text, encoding="utf-8")


def test_check_exits_with_0_1_or_2():
    assert singletable("check", "shop.yaml") == (0, "shop: 1 entity, 2 patterns, 1 GSI. No errors.\n", "")
    write(SHOP + INVOICE)
    failed = singletable("check", "shop.yaml")
    assert failed.status == 1 and "error[key-collision]" in failed.out and "No errors" not in failed.out
    write(SHOP.replace("store: id", "store: idd"))
    invalid = singletable("check", "shop.yaml", "--format", "json")
    assert (invalid.status, invalid.rules) == (2, ["invalid-schema"])


def test_strict_fails_on_a_warning_and_a_baseline_waives_it():
    write(SHOP + HOT)
    assert [singletable("check", "shop.yaml", *strict).status for strict in ([], ["--strict"])] == [0, 1]
    assert "Added 1 waiver to shop.yaml" in singletable("check", "shop.yaml", "--baseline").out
    assert singletable("check", "shop.yaml", "--strict").status == 0


@pytest.mark.parametrize("command", ["check", "plan", "lock", "diff", "migrate status", "migrate next"])
@pytest.mark.parametrize(
    "arguments", [["absent.yaml"], ["."], ["shop.yaml", "--lock", "shop.yaml"], [], ["shop.yaml", "--typo"], ["a", "b"]]
)
def test_input_that_cannot_be_used_still_gives_json(command, arguments):
    result = singletable(*command.split(), *arguments, "--format", "json")
    assert (result.status, result.rules, result.err) == (2, ["unusable-input"], "")


def test_input_that_cannot_be_used_is_one_line_for_a_person():
    result = singletable("check", "absent\x1b.yaml")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert result.err.startswith("error: ") and r"absent\x1b.yaml" in result.err


def test_a_mistyped_lock_path_does_not_pass_for_no_lock():
    assert singletable("check", "shop.yaml", "--lock", "absent.json").status == 2
    assert singletable("lock", "shop.yaml", "--lock", "other.json").status == 0
    write(SHOP + BY_COURIER)
    assert singletable("check", "shop.yaml", "--lock", "other.json", "--format", "json").rules == ["stale-lock"]


def test_sarif_and_github_keep_the_status():
    write(SHOP + INVOICE)
    sarif, github = (singletable("check", "shop.yaml", "--format", name) for name in ("sarif", "github"))
    assert (sarif.status, github.status) == (1, 1)
    assert "key-collision" in [result["ruleId"] for result in sarif.json["runs"][0]["results"]]
    assert re.match(r"::error file=shop.yaml,line=\d+,.*title=key-collision::", github.out)
    unread = singletable("check", "absent.yaml", "--format", "sarif")
    assert unread.json["runs"][0]["invocations"] == [{"executionSuccessful": False}]


def test_plan_shows_keys_conditions_and_users_text_as_it_is():
    result = singletable("plan", "shop.yaml")
    for phrase in (
        "│ Order │ CUSTOMER#{customer_id} │ ORDER#{order_id} │",
        'Order.of_customer pk = "CUSTOMER#{customer_id}" AND begins_with(sk, "ORDER#") served by the table key',
        "GSI gsi1 projects INCLUDE courier",
        r"Order.of_store The [bold]store's[/bold] :smile: \x1b[2J list",
        "Collections account on the table",
        "Why no fewer GSIs",
    ):
        assert phrase in result.words
    assert "\x1b" not in result.out


def test_plan_says_what_makes_a_key_sparse():
    write(SHOP.replace("store: id", "store: optional id"))
    assert "when store is set" in singletable("plan", "shop.yaml").out


def test_plan_says_what_overloading_would_give_an_imported_schema():
    def model(name, index):
        indexes = {
            label: {"pk": {"field": f"{prefix}pk", "composite": [by]}, "sk": {"field": f"{prefix}sk", "composite": []}}
            for label, prefix, by in (("main", "", f"{name}_id"), ("other", index, f"{name}_group"))
        }
        indexes["other"]["index"] = index
        attributes = {f"{name}_{what}": {"type": "string", "required": True} for what in ("id", "group")}
        return {"model": {"service": "s", "entity": name, "version": "1"}, "attributes": attributes, "indexes": indexes}

    Path("models.json").write_text(json.dumps([model("cat", "gsi1"), model("dog", "gsi2")]))
    write("source: {electrodb: models.json}")
    assert "Overloading 2 GSIs now; 1 would do" in singletable("plan", "shop.yaml").words
    assert singletable("plan", "shop.yaml", "--format", "json").json["overloading"]


def test_plan_keeps_long_templates_whole_within_80_columns():
    partition, sort = "顧客" * 5 + "#{customer_id}#AND_A_LONG_TAIL", "A_RATHER_LONG_PREFIX_FOR_ORDERS#{order_id}"
    write(SHOP.replace("CUSTOMER#{customer_id}", partition).replace("ORDER#{order_id}", sort))
    out = singletable("plan", "shop.yaml").out
    assert max(map(cell_len, out.splitlines())) <= 80
    assert f"│ {partition}" in out and f"│ {sort}" in out


def test_a_terminal_that_is_not_utf_8_gets_escapes():
    write(SHOP.replace("CUSTOMER", "顧客"))
    assert r"\u9867\u5ba2#{customer_id}" in singletable("plan", "shop.yaml", encoding="ascii").out
    assert (
        "顧客"
        in singletable("plan", "shop.yaml", "--format", "json", encoding="ascii").json["conditions"][
            "Order.of_customer"
        ]
    )


def test_lock_says_what_it_accepted_and_diff_says_it_beforehand():
    assert singletable("diff", "shop.yaml").status == 2
    assert "taken to be new" in singletable("lock", "shop.yaml").out
    assert singletable("lock", "shop.yaml").out == "shop.lock.json is up to date.\n"
    assert singletable("diff", "shop.yaml") == (0, "No changes against shop.lock.json.\n", "")
    write(SHOP + BY_COURIER)
    before, diff = Path("shop.lock.json").read_bytes(), singletable("diff", "shop.yaml", "--format", "json")
    assert (diff.status, diff.rules, Path("shop.lock.json").read_bytes()) == (0, [], before)
    assert [change["subject"] for change in diff.json["changes"]] == ["Order.of_courier", "gsi2"]
    shown, accepted = singletable("diff", "shop.yaml").out, singletable("lock", "shop.yaml").out
    for step in diff.json["migration"]["details"]:
        assert step["description"] in shown and step["description"] in accepted
    assert "Migration, step 1 of 2" in singletable("plan", "shop.yaml").out


def test_a_breaking_change_fails_diff_and_lock_until_it_is_allowed():
    singletable("lock", "shop.yaml")
    before = Path("shop.lock.json").read_bytes()
    write(SHOP.replace("CUSTOMER#", "BUYER#"))
    for command in ("diff", "lock"):
        result = singletable(command, "shop.yaml", "--format", "json")
        assert (result.status, result.rules, Path("shop.lock.json").read_bytes()) == (1, ["breaking-change"], before)
    assert singletable("lock", "shop.yaml", "--allow-breaking", "Order").status == 0


def test_reset_plans_afresh():
    singletable("lock", "shop.yaml")
    write(SHOP + BY_COURIER)
    assert singletable("lock", "shop.yaml", "--reset", "--format", "json").json["migration"] is None
    assert singletable("check", "shop.yaml").status == 0


def test_plan_and_diff_say_what_a_repack_would_do():
    singletable("lock", "shop.yaml")
    write(SHOP + INVOICE.replace("ORDER#", "INVOICE#") + "    patterns: {one: {by: [invoice_id]}}\n")
    assert singletable("diff", "shop.yaml", "--format", "json").json["repack"]["widened"] == ["Order.of_store"]
    singletable("lock", "shop.yaml")
    while singletable("migrate", "next", "shop.yaml", "--unchecked", "--format", "json").json["migration"]:
        pass
    assert "would use 1 GSI instead of 2" in singletable("plan", "shop.yaml").words
    assert singletable("lock", "shop.yaml", "--repack", "--format", "json").json["migration"]["step"] == 1


def test_adopt_writes_a_first_lock_only_without_drift():
    table = singletable("export", "create-table", "shop.yaml").json
    Path("table.json").write_text(json.dumps(table))
    write(SHOP + BY_COURIER)
    Path("bare.json").write_text(json.dumps(table | {"KeySchema": table["KeySchema"][:1]}))
    refused = singletable("lock", "shop.yaml", "--adopt", "bare.json", "--format", "json")
    assert (refused.status, "table-key-mismatch" in refused.rules, Path("shop.lock.json").exists()) == (1, True, False)
    write(SHOP)
    adopted = singletable("lock", "shop.yaml", "--adopt", "table.json")
    assert adopted.status == 0 and "taken to be new" not in adopted.out and Path("shop.lock.json").exists()


def test_an_exported_table_can_be_created_and_adopted_live(dynamodb):
    write(f"name: 店 a\n{SHOP}{HOT}")
    exported = singletable("export", "create-table", "shop.yaml")
    assert "warning[hot-partition]" in exported.err
    table = dynamodb.create_table(**exported.json)
    assert (table.name, table.billing_mode_summary["BillingMode"]) == ("a-table", "PAY_PER_REQUEST")
    assert singletable("lock", "shop.yaml", "--table", table.name).status == 0


def test_nothing_is_exported_from_a_schema_with_errors():
    write(SHOP + INVOICE)
    result = singletable("export", "create-table", "shop.yaml")
    assert (result.status, result.out) == (1, "") and "key-collision" in result.err


def test_the_json_schema_is_exported():
    assert "entities" in singletable("export", "json-schema").json["properties"]


def test_explain_has_every_rule_and_suggests_the_nearest():
    listing = singletable("explain").out
    assert all(f"│ {rule} " in listing for rule in all_rules())
    assert "What to do." in singletable("explain", "key-collision").out
    assert singletable("explain", "key-colision") == (
        2,
        "",
        'error: there is no rule "key-colision"; did you mean key-collision?\n',
    )


def test_help_lists_the_commands_and_a_typo_is_refused():
    assert all(name in singletable("--help").out for name in ("check", "backfill", "migrate", "import", "export"))
    assert "create-table" in singletable("export", "--help").out
    assert singletable("chek", "shop.yaml").status == 2
    assert singletable("--version").out == f"singletable {version('singletable')}\n"


def test_check_loads_only_what_it_needs():
    program = "import sys; from singletable.cli.app import run; run(['check', 'shop.yaml']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert not {"rich", "jinja2", "boto3", "singletable.tables", "singletable.cli.commands.plan"} & set(loaded)
    assert "singletable.cli.commands.check" in loaded


def test_a_closed_pipe_is_silent_and_keeps_the_status():
    write(SHOP + INVOICE)
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "singletable", "plan", "shop.yaml"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")


@pytest.mark.parametrize("export", ["create-table", "json-schema", "bulk-executor"])
def test_an_export_as_json_is_one_object(export):
    singletable("lock", "shop.yaml")
    wrapped = singletable("export", export, "shop.yaml", "--format", "json")
    assert wrapped.json == {"document": singletable("export", export, "shop.yaml").out, "findings": []}


@pytest.mark.parametrize("command", ["", "lock", "backfill", "migrate", "migrate next", "export"])
def test_help_fits_80_columns_uncut_and_flags_take_no_value(command):
    lines = singletable(*command.split(), "--help").out.splitlines()
    assert max(map(len, lines)) <= 80
    assert [line for line in lines[1:] if "<bool>" in line or line.endswith("...")] == []


def test_findings_of_a_python_schema_are_placed_in_its_file_for_code_scanning():
    Path("app.py").write_text("import singletable\nS = singletable.Schema(name='shop', entities={})\n")
    results = singletable("check", "app.py:T", "--format", "sarif").json["runs"][0]["results"]
    assert [found["locations"][0]["physicalLocation"]["artifactLocation"] for found in results] == [{"uri": "app.py"}]
