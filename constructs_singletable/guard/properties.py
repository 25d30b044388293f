"""The locks in the custom resource's properties. Deployed stacks hold this form, so later releases must read it.

This file runs in Lambda too.
"""

import base64
import json
import zlib
from collections.abc import Sequence
from typing import Any


def compress(value: object) -> str:
    return base64.b64encode(zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 9)).decode()


def pack_locks(locks: Sequence[dict[str, Any]]) -> str:
    """Takes each `LockSummary` as JSON. Most entities are the same in every revision, and are written only once."""
    pool: dict[str, int] = {}

    def packed(revision: dict[str, Any]) -> dict[str, Any]:
        numbers = [pool.setdefault(json.dumps(entity), len(pool)) for entity in revision["entities"].items()]
        return revision | {"entities": numbers}

    shrunk = [one | {"revision": packed(one["revision"]), "known": list(map(packed, one["known"]))} for one in locks]
    return compress({"locks": shrunk, "entities": list(map(json.loads, pool))})


def unpack_locks(text: str) -> list[dict[str, Any]]:
    document = json.loads(zlib.decompress(base64.b64decode(text)))

    def whole(revision: dict[str, Any]) -> dict[str, Any]:
        return revision | {"entities": dict(document["entities"][number] for number in revision["entities"])}

    return [
        one | {"revision": whole(one["revision"]), "known": list(map(whole, one["known"]))} for one in document["locks"]
    ]
