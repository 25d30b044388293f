"""Adds and finds users. It knows no key format and no index name: the lock beside it does."""

import os
from pathlib import Path
from typing import Any

import boto3

from singletable.keys import Keys

keys = Keys.load(Path(__file__).with_name("saas.lock.json"))
table = boto3.resource("dynamodb").Table(os.environ["SINGLETABLE_TABLE"])


def handle(event: dict[str, Any], context: object) -> list[dict[str, Any]]:
    match event:
        case {"add": given}:
            user = {name: given.get(name) for name in ("tenant_id", "user_id", "email", "name", "role")}
            table.put_item(Item=keys.item("User", user))
            return [user]
        case {"tenant_id": tenant_id}:
            users = keys.query("User.in_tenant", {"tenant_id": tenant_id}).run(table)
            return [{"user_id": user["user_id"], "name": user["name"]} for user in users]
        case {"email": email}:
            # This pattern returns keys alone, and the ids are inside them.
            return [keys.parse(user)[1] for user in keys.query("User.by_email", {"email": email}).run(table)]
    raise ValueError("the event must have `add`, `tenant_id` or `email`")
