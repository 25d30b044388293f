"""Repositories, their issues and their stars."""

from contextlib import suppress
from datetime import UTC, datetime

from .accounts import account_id
from .db import AlreadyExistsError, Client, ConditionError, ConflictError, Issue, NotFoundError, Repository, Star

_ATTEMPTS = 10


def find(db: Client, owner: str, name: str) -> Repository:
    return _read(db, account_id(db, owner), name)


def open_issue(db: Client, repository: Repository, author_id: str, title: str) -> int:
    """Gives its number. The counter moves in the same transaction, so no number is skipped or used twice."""
    owner_id, name = repository.owner_id, repository.name
    for _ in range(_ATTEMPTS):
        last = repository.last_issue
        issue = Issue(repository_id=repository.repository_id, number=last + 1, title=title, author_id=author_id)
        try:
            with db.transaction() as tx:
                tx.repository.update(owner_id=owner_id, name=name, add={"last_issue": 1}, expect={"last_issue": last})
                tx.issue.create(issue)
        except ConditionError:
            repository = _read(db, owner_id, name)
        else:
            return issue.number
    raise ConflictError("too many issues are being opened at once")


def star(db: Client, repository: Repository, user_id: str) -> None:
    owner_id, name, now = repository.owner_id, repository.name, datetime.now(UTC)
    with suppress(AlreadyExistsError), db.transaction() as tx:
        tx.star.create(
            Star(user_id=user_id, repository_id=repository.repository_id, owner_id=owner_id, name=name, starred_at=now)
        )
        tx.repository.update(owner_id=owner_id, name=name, add={"stars": 1})


def unstar(db: Client, repository: Repository, user_id: str) -> None:
    with suppress(NotFoundError), db.transaction() as tx:
        # With `expect`, a delete needs its item. So the count falls only if there was a star.
        tx.star.delete(user_id=user_id, repository_id=repository.repository_id, expect={})
        tx.repository.update(owner_id=repository.owner_id, name=repository.name, add={"stars": -1})


def starred(db: Client, user_id: str) -> list[Repository]:
    """The latest first."""
    stars = db.star.query.of_user(user_id=user_id, descending=True, max_items=100)
    return db.repository.get_many({"owner_id": star.owner_id, "name": star.name} for star in stars)


def _read(db: Client, owner_id: str, name: str) -> Repository:
    if (repository := db.repository.get(owner_id=owner_id, name=name, consistent=True)) is None:
        raise NotFoundError("the account has no repository of this name")
    return repository
