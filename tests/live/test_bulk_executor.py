import pickle
import subprocess
import sys
import zipfile

from tests.cli.running import singletable
from tests.live.shop import Shop, backfills, key_of, order

# The tool imports the module from its zip file, Spark pickles the function, and a worker calls it with each item.
WORKER = """
import importlib, pickle, sys
sys.path.insert(0, "python_modules.zip")
generate = pickle.loads(pickle.dumps(importlib.import_module("python_modules.update.shop").generate))
pickle.dump([generate(item) for item in pickle.load(sys.stdin.buffer)], sys.stdout.buffer)
assert "singletable" not in sys.modules
"""


def generated_updates(shop, *options):
    exported = singletable("export", "bulk-executor", shop.path, *options)
    assert exported.status == 0, exported.err
    with zipfile.ZipFile("python_modules.zip", "w") as archive:
        archive.writestr("python_modules/__init__.py", "")
        archive.writestr("python_modules/update/__init__.py", "")
        archive.writestr("python_modules/update/shop.py", exported.out)
    # -S leaves site-packages out: Glue has no singletable.
    worker = [sys.executable, "-I", "-S", "-c", WORKER]
    done = subprocess.run(worker, input=pickle.dumps(shop.items()), stdout=subprocess.PIPE, check=True)
    return pickle.loads(done.stdout)


def test_the_module_does_the_steps_backfill(shop):
    shop.put_orders(3)
    shop.add_two_indexes()
    assert generated_updates(shop) == [{}] * 3
    assert "Left for a later step" in singletable("export", "bulk-executor", shop.path).err
    shop.go_to(backfills)
    shop.table.put_item(Item=shop.keys.item("Order", order(0)))
    shop.table.put_item(Item=key_of(3) | order(3, courier="a#b"))
    shop.table.put_item(Item={"pk": "LEGACY", "sk": "1"})
    updates = generated_updates(shop)
    assert updates == [shop.keys.repair(item) or {} for item in shop.items()]
    assert [bool(update) for update in updates] == [False, True, True, False, False]
    for update in filter(None, updates):
        shop.table.update_item(**update)
    assert shop.run("audit").rules == ["broken-promise", "unknown-item"]


def test_the_module_changes_a_stored_key_only_with_rewrite(shop):
    item = shop.keys.item("Order", order(0)) | {"gsi1pk": "STORE#North"}
    shop.table.put_item(Item=item)
    assert generated_updates(shop) == [{}]
    assert generated_updates(shop, "--rewrite", "Order") == [shop.keys.repair(item)]
    assert singletable("export", "bulk-executor", shop.path, "--rewrite", "Ordr").status == 2


def test_names_stay_text(tmp_path, monkeypatch, dynamodb):
    monkeypatch.chdir(tmp_path)
    hostile = "'''\"\"\"\\\nfrom singletable import x\u2028注"
    entity = {
        "attributes": {"id": "id", "kind": {"enum": [hostile], "field": "a.b'"}},
        "key": {"partition": "A#{id}", "sort": "A"},
        "patterns": {"all": {"key": {"partition": "K'\\#{kind}", "sort": "{id}"}}},
    }
    shop = Shop(tmp_path, dynamodb, {"entities": {"A": entity}})
    shop.table.put_item(Item={"pk": "A#1", "sk": "A", "id": "1", "a.b'": hostile})
    (update,) = generated_updates(shop)
    shop.table.update_item(**update)
    assert shop.items()[0]["gsi1pk"] == f"K'\\#{hostile}"
