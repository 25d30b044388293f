"""Just enough of DynamoDB for a backfill, on loopback, with a delay on every request.

moto spends more processor time on a request than the client does, and would be what is measured. This server keeps
its items as they are and evaluates no condition: it only records which ones were updated.
"""

import asyncio
import json
from multiprocessing.connection import Connection
from typing import Any


class Table:
    def __init__(self, shape: dict[str, Any], items: list[dict[str, Any]]) -> None:
        self.shape, self.items = shape, items
        self.position = {item["pk"]["S"]: position for position, item in enumerate(items)}
        self.updated: set[str] = set()

    def answer(self, operation: str, request: dict[str, Any]) -> dict[str, Any]:
        if operation == "Scan":
            return self._scan(request)
        if operation == "UpdateItem":
            self.updated.add(request["Key"]["pk"]["S"])
        if operation == "DescribeTable":
            # The count of updated items stands in for the count of items, so that the benchmark can check its runs.
            return {"Table": self.shape | {"CreationDateTime": 0, "ItemCount": len(self.updated)}}
        return {}

    def _scan(self, request: dict[str, Any]) -> dict[str, Any]:
        stride, last = request.get("TotalSegments", 1), request.get("ExclusiveStartKey")
        start = self.position[last["pk"]["S"]] + stride if last else request.get("Segment", 0)
        rest = self.items[start::stride]
        page = rest[: request.get("Limit", 1000)]
        more = {"LastEvaluatedKey": {field: page[-1][field] for field in ("pk", "sk")}} if page != rest else {}
        return {"Items": page, **more}


def serve(table: Table, delay: float, parent: Connection) -> None:
    """Sends the port to `parent`, and then serves until the process is ended."""

    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while await reader.readline():
            lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().split("\r\n")
            headers = {name.lower(): value for name, value in (line.split(": ", 1) for line in lines)}
            request = json.loads(await reader.readexactly(int(headers["content-length"])))
            await asyncio.sleep(delay)
            body = json.dumps(table.answer(headers["x-amz-target"].partition(".")[2], request)).encode()
            writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body))

    async def listen() -> None:
        server = await asyncio.start_server(converse, "127.0.0.1", 0)
        parent.send(server.sockets[0].getsockname()[1])
        await server.serve_forever()

    asyncio.run(listen())
