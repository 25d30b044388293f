import json
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pytest

from singletable.base.errors import InputError
from singletable.live.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from singletable.live.tally import Fault, Tally

FORMAT_1 = Path(__file__).with_name("checkpoint-format-1.json")
"""As the first release wrote it. Never write it again: later releases must open it as it is."""

FAULT = Fault("missing-attribute", "Order", ("store",))
CHECKPOINT = Checkpoint(
    "arn:aws:dynamodb:us-east-1:123456789012:table/shop 1 1767225600.0",
    "ab" * 32,
    4,
    {0: None, 1: {"pk": "注文#1", "sk": Decimal("0." + "9" * 38)}, 3: {"pk": b"\x00\xff"}},
    Tally(Counter(read=7, written=2), Counter({FAULT: 1}), {FAULT: ['pk="A", sk="B"']}),
)


def test_the_first_format_opens():
    assert read_checkpoint(FORMAT_1) == CHECKPOINT


def test_it_comes_back_as_it_was_written_and_only_its_owner_can_read_it(tmp_path):
    write_checkpoint(tmp_path / "at.json", CHECKPOINT)
    assert read_checkpoint(tmp_path / "at.json") == CHECKPOINT
    assert [(path.name, path.stat().st_mode & 0o077) for path in tmp_path.iterdir()] == [("at.json", 0)]


def test_no_damage_is_believed(tmp_path):
    good, path = FORMAT_1.read_bytes().rstrip(), tmp_path / "at.json"
    cut = [good[:length] for length in range(0, len(good), 7)]
    flipped = [good[:at] + bytes([good[at] ^ 1]) + good[at + 1 :] for at in range(0, len(good), 3)]
    for damaged in [*cut, *flipped, b"[]", b"null", b"[" * 100_000, b"\xff\xfe"]:
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="delete it"):
            read_checkpoint(path)


def test_a_newer_format_asks_for_an_upgrade(tmp_path):
    (tmp_path / "at.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="newer release"):
        read_checkpoint(tmp_path / "at.json")
