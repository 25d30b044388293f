"""The memory and the time that `init` and `audit --items` take, for a million items against a tenth of that."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (100_000, 1_000_000)
_FIELDS = ("PK", "SK", "GSI1PK", "GSI1SK")


def _key(partition: str, sort: str) -> list[dict[str, str]]:
    return [{"AttributeName": partition, "KeyType": "HASH"}, {"AttributeName": sort, "KeyType": "RANGE"}]


def _item(number: int) -> dict[str, str]:
    customer, day = f"c{number // 4}", f"2025-{1 + number % 12:02}-{1 + number % 28:02}"
    item = {"PK": f"CUSTOMER#{customer}", "SK": "PROFILE", "customer": customer, "note": "x" * 100}
    if number % 4:
        order, store = f"o{number}", f"s{number % 97}"
        item |= {"SK": f"ORDER#{order}", "order": order, "store": store, "day": day}
        item |= {"GSI1PK": f"STORE#{store}", "GSI1SK": f"{day}#{order}"}
    return item


def _write(folder: Path, size: int) -> None:
    """As one page of a Scan, which a reader cannot take line by line."""
    index = {"IndexName": "GSI1", "KeySchema": _key(*_FIELDS[2:]), "Projection": {"ProjectionType": "ALL"}}
    table = {
        "TableName": "shop",
        "KeySchema": _key(*_FIELDS[:2]),
        "AttributeDefinitions": [{"AttributeName": field, "AttributeType": "S"} for field in _FIELDS],
        "GlobalSecondaryIndexes": [index],
    }
    (folder / "table.json").write_text(json.dumps({"Table": table}), encoding="utf-8")
    with (folder / "items.json").open("w", encoding="utf-8") as file:
        for number in range(size):
            file.write("," if number else '{"Items": [')
            file.write(json.dumps({name: {"S": text} for name, text in _item(number).items()}))
        file.write("]}")


def _measure(folder: str, command: str) -> tuple[float, float]:
    """Processor seconds and peak megabytes."""
    arguments = [sys.executable, "-m", "singletable", *command.split(), "--items", "items.json"]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"singletable {command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def main() -> None:
    first: dict[str, float] = {}
    for size in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            _write(Path(folder), size)
            for command in ("init table.json -o shop.yaml", "audit shop.yaml"):
                name, (seconds, megabytes) = command.split()[0], _measure(folder, command)
                growth = seconds / first.setdefault(name, seconds)
                print(f"{name:6}{size:>10,} items {megabytes:5.0f} MB {seconds:6.1f} s {growth:5.1f} x", flush=True)


if __name__ == "__main__":
    main()
