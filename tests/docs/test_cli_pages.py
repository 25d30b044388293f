import runpy

from tests.cli.running import singletable
from tests.docs.blocks import blocks_of, follow, write_files


def test_the_command_line_page(tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert len(follow("docs/cli.md", tmp_path)) == 3


def test_the_backfill_page(tmp_path, monkeypatch, dynamodb):
    monkeypatch.chdir(tmp_path)
    write_files(blocks_of("docs/backfill.md")[:2], tmp_path)
    singletable("lock", "shop.yaml")
    table = dynamodb.create_table(**singletable("export", "create-table", "shop.yaml").json)
    for number in "123":
        table.put_item(Item={"pk": f"ORDER#{number}", "sk": "ORDER", "order_id": number, "store": "a", "courier": "b"})
    assert len(follow("docs/backfill.md", tmp_path)) == 7

    orders = (tmp_path / "shop.yaml").read_text()
    cart = '  Cart: {attributes: {id: id}, key: {partition: "CART#{id}", sort: CART}}\n'
    table.put_item(Item={"pk": "CART#1", "sk": "CART", "id": "1"})
    for schema, options in ((orders + cart, ["--reset"]), (orders, [])):
        (tmp_path / "shop.yaml").write_text(schema)
        assert singletable("lock", "shop.yaml", *options).status == 0
    runpy.run_path("delete_removed.py")
    assert [item["sk"] for item in table.scan()["Items"]] == ["ORDER"] * 3
