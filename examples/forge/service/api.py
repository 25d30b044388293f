"""The HTTP API, for a function URL or an API Gateway HTTP API. The table's name is in $SINGLETABLE_TABLE."""

import json
from base64 import b64decode
from dataclasses import asdict
from http import HTTPStatus
from typing import Any
from uuid import uuid4

from . import accounts, repositories
from .db import AlreadyExistsError, Client, ConditionError, ConflictError, NotFoundError, Repository, UniqueError

PAGE = 30

db = Client()


class Refused(Exception):
    """A request that is answered with this status."""

    def __init__(self, status: HTTPStatus) -> None:
        super().__init__(status.phrase)
        self.status = status


class Request:
    """An event of payload format 2.0. `request[name]` is a field of its JSON body."""

    def __init__(self, event: dict[str, Any]) -> None:
        self.method: str = event["requestContext"]["http"]["method"]
        self.path: list[str] = event["rawPath"].strip("/").split("/")
        self.query: dict[str, Any] = event.get("queryStringParameters") or {}
        self._token = event.get("headers", {}).get("authorization", "").removeprefix("Bearer ")
        body = event.get("body") or "{}"
        self._body = json.loads(b64decode(body) if event.get("isBase64Encoded") else body)

    def __getitem__(self, name: str) -> Any:
        if not isinstance(self._body, dict) or self._body.get(name) is None:
            raise ValueError(f"the body must have {name}")
        return self._body[name]

    def user_id(self) -> str:
        if (user_id := accounts.signed_in(db, self._token)) is None:
            raise Refused(HTTPStatus.UNAUTHORIZED)
        return user_id


def handle(event: dict[str, Any], context: object) -> dict[str, Any]:
    # The client's errors never show a value, so they are safe to send and to log.
    try:
        return _response(HTTPStatus.OK, _route(Request(event)))
    except Refused as error:
        return _response(error.status, {"error": str(error)})
    except NotFoundError as error:
        return _response(HTTPStatus.NOT_FOUND, {"error": str(error)})
    except (AlreadyExistsError, UniqueError, ConditionError, ConflictError) as error:
        return _response(HTTPStatus.CONFLICT, {"error": str(error), "attributes": error.attributes})
    except ValueError as error:
        return _response(HTTPStatus.BAD_REQUEST, {"error": str(error)})


def _route(request: Request) -> object:
    match request.method, request.path:
        case "POST", ["users"]:
            return {"token": accounts.sign_up(db, request["login"], request["email"])}
        case "PATCH", ["user"]:
            return db.user.update(user_id=request.user_id(), set={"login": request["login"]})
        case "GET", ["user", "starred"]:
            return repositories.starred(db, request.user_id())
        case "GET", ["user", "notifications"]:
            inbox = db.notification.query.inbox(user_id=request.user_id(), descending=True, max_items=PAGE)
            return [notification.text for notification in inbox]
        case "POST", ["sessions"]:
            return {"token": accounts.start_session(db, request.user_id())}
        case "DELETE", ["sessions"]:
            accounts.sign_out_everywhere(db, request.user_id())
        case "POST", ["orgs"]:
            accounts.found_organization(db, request.user_id(), request["login"])
        case "GET", ["repos", owner]:
            owned = db.repository.query.of_owner(owner_id=accounts.account_id(db, owner))
            return owned.page(PAGE, request.query.get("cursor"))._asdict()
        case "POST", ["repos", owner]:
            if not accounts.acts_for(db, request.user_id(), owner_id := accounts.account_id(db, owner)):
                raise Refused(HTTPStatus.FORBIDDEN)
            return db.repository.create(Repository(owner_id=owner_id, name=request["name"], repository_id=str(uuid4())))
        case _, ["repos", owner, name, *rest]:
            return _route_in(repositories.find(db, owner, name), request, rest)
        case _:
            raise Refused(HTTPStatus.NOT_FOUND)
    return {}


def _route_in(repository: Repository, request: Request, path: list[str]) -> object:
    repository_id = repository.repository_id
    match request.method, path:
        case "GET", []:
            return repository
        case "PUT", ["star"]:
            repositories.star(db, repository, request.user_id())
        case "DELETE", ["star"]:
            repositories.unstar(db, repository, request.user_id())
        case "GET", ["issues"]:
            state = request.query.get("state", "open")
            issues = db.issue.query.in_state(repository_id=repository_id, state=state, descending=True)
            return issues.page(PAGE, request.query.get("cursor"))._asdict()
        case "POST", ["issues"]:
            return {"number": repositories.open_issue(db, repository, request.user_id(), request["title"])}
        case "PATCH", ["issues", number]:
            if not accounts.acts_for(db, request.user_id(), repository.owner_id):
                raise Refused(HTTPStatus.FORBIDDEN)
            return db.issue.update(
                repository_id=repository_id,
                number=int(number),
                set={"state": request["state"]},
                expect={"revision": request["revision"]},
            )
        case _:
            raise Refused(HTTPStatus.NOT_FOUND)
    return {}


def _response(status: HTTPStatus, body: object) -> dict[str, Any]:
    headers = {"content-type": "application/json"}
    return {"statusCode": status.value, "headers": headers, "body": json.dumps(body, default=asdict)}
