"""Schemas as Windows tools save them."""

import json

import pytest
import yaml

from singletable.loader import declare, load
from singletable.output.terminal import findings_text
from tests.schema.reading import declared, findings_of, meaning, order

SCHEMA = order(key='{partition: "BESTÄLLNING#{id}", sort: ORDER}')
TEXTS = {"s.yaml": SCHEMA, "s.json": json.dumps(yaml.safe_load(SCHEMA), indent=4, ensure_ascii=False)}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("name", TEXTS)
def test_a_file_with_a_byte_order_mark_means_the_same_and_is_quoted(tmp_path, name, encoding):
    expected, path = meaning(declared(tmp_path, SCHEMA)), tmp_path / name
    path.write_text("\ufeff" + TEXTS[name], encoding=encoding, newline="\r\n")
    assert meaning(declare(load(path))) == expected
    path.write_text("\ufeff" + TEXTS[name].replace("#{id}", "#{di}"), encoding=encoding, newline="\r\n")
    assert '"BESTÄLLNING#{di}"' in findings_text(findings_of(lambda: load(path))).split("|", 1)[1]
