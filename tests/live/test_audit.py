import boto3
import pytest

from tests.cli.running import singletable
from tests.live.shop import BY_COURIER, key_of, order


def test_faults_are_grouped_by_entity_and_cause(shop):
    shop.put_orders(5, without=("gsi1pk", "gsi1sk"))
    profile = shop.keys.item("Customer", {"customer_id": "c1", "name": "Ann"})
    for item in (
        shop.keys.item("Order", order(5)),
        shop.keys.item("Order", order(6)) | {"store": "south"},
        shop.keys.item("Order", order(7)) | {"store": "secret#value"},
        profile | {"gsi1pk": "STORE#north", "gsi1sk": "ORDER#x"},
        {"pk": "CUSTOMER#c2", "sk": "PROFILE", "customer_id": "c2"},
        {"pk": "LEGACY", "sk": "1"},
    ):
        shop.table.put_item(Item=item)
    before, result = shop.items(), shop.run("audit")
    assert (result.status, result.json["read"], result.json["complete"], shop.items()) == (1, 11, True, before)
    assert [(fault["rule"], fault["entity"], fault["items"]) for fault in result.json["faults"]] == [
        ("broken-promise", "Order", 1),
        ("missing-attribute", "Customer", 1),
        ("missing-key", "Order", 5),
        ("stale-key", "Order", 1),
        ("stray-key", "Customer", 1),
        ("unknown-item", None, 1),
    ]
    missing = result.json["findings"][2]
    assert missing["message"] == "5 Order items in shop: no gsi1pk and gsi1sk, so queries can miss them"
    assert missing["example"].splitlines() == [f'pk="CUSTOMER#c{n}", sk="ORDER#o{n}"' for n in range(3)]
    assert result.json["findings"][0]["locations"][0]["path"] == "entities.Order.attributes.store"
    assert "secret" not in result.out


def test_every_sarif_location_has_a_file(shop):
    shop.table.put_item(Item={"pk": "LEGACY", "sk": "1"})
    shop.table.put_item(Item=key_of(0) | order(0))
    log = singletable("audit", shop.path, "--table", "shop", "--format", "sarif").json
    places = [at for result in log["runs"][0]["results"] for at in result["locations"] + result["relatedLocations"]]
    assert [at["physicalLocation"]["artifactLocation"]["uri"] for at in places] == ["shop.json"] * 2


@pytest.mark.parametrize("command", ["audit", "backfill", "migrate status", "migrate next"])
def test_an_arn_names_the_region(shop, command):
    shop.patterns["of_courier"] = BY_COURIER
    shop.accept()
    shop.dynamodb = boto3.resource("dynamodb", "eu-west-1")
    far = shop.create("far")
    try:
        conflict = shop.run(command, "--region", "us-west-2", table=far.table_arn)
        assert conflict.status == 2 and "--region is us-west-2" in conflict.out
        assert shop.run(command, table=far.table_arn).status == 0
    finally:
        far.delete()


def test_a_sample_says_that_it_proves_nothing_of_the_rest(shop):
    shop.put_orders(50)
    sample = singletable("audit", shop.path, "--table", "shop", "--sample", 40)
    assert sample.out == "Read a sample of shop: 40 items. It proves nothing of the rest.\nNo errors in the sample.\n"
    whole = shop.run("audit", "--sample", 500).json
    assert (whole["read"], whole["complete"]) == (50, True)


def test_it_needs_no_lock_and_honours_waivers(shop):
    shop.lock_path.unlink()
    shop.table.put_item(Item={"pk": "LEGACY", "sk": "1"})
    shop.table.put_item(Item=key_of(0) | order(0))
    shop.schema["waivers"] = [{"rule": "unknown-item", "at": "table", "reason": "another application"}]
    shop.save()
    assert shop.run("audit").rules == ["missing-key"]
    assert not shop.lock_path.exists()
