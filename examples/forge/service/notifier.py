"""Reads the table's stream, and tells an issue's author when it is closed or opened again."""

from datetime import UTC, datetime, timedelta
from typing import Any

from .db import Client, Issue, Notification

KEPT_FOR = timedelta(days=90)

db = Client()


def handle(event: dict[str, Any], context: object) -> None:
    for record in event["Records"]:
        match db.decode(record):
            case (Issue() as old, Issue() as new) if old.state != new.state:
                at = datetime.fromtimestamp(record["dynamodb"]["ApproximateCreationDateTime"], UTC)
                # Lambda may deliver a record twice. It then has the same key, so there is still one notification.
                db.notification.put(
                    Notification(
                        user_id=new.author_id,
                        at=at,
                        event_id=record["eventID"],
                        text=f"#{new.number} {new.title} is now {new.state}",
                        expires_at=at + KEPT_FOR,
                    )
                )
