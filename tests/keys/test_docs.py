from singletable.lock import read_lock
from tests.cli.running import singletable
from tests.docs.blocks import blocks_of, follow


def test_the_key_builders_page_runs(dynamodb, tmp_path, monkeypatch):
    follow("docs/keys.md", tmp_path)
    monkeypatch.chdir(tmp_path)
    shape = read_lock("shop.lock.json").layout.table.to_create_table()
    dynamodb.create_table(TableName="shop", BillingMode="PAY_PER_REQUEST", **shape)
    names = {}
    exec("\n".join(block.text for block in blocks_of("docs/keys.md") if block.language == "python"), names)
    assert names["table"].scan()["Items"] == [names["order"]]


def test_the_lock_formats_page_shows_a_real_lock(tmp_path):
    follow("docs/lock-format.md", tmp_path)
    assert singletable("lock", str(tmp_path / "blog.yaml")).status == 0
    (shown,) = [block.text for block in blocks_of("docs/lock-format.md") if block.language == "json"]
    assert (tmp_path / "blog.lock.json").read_text(encoding="utf-8") == shown
