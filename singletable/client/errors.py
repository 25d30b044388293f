"""The client's errors. They name entities and attributes but never show values, which may end up in logs."""


class Error(Exception):
    """A read or write that the table's contents ruled out.

    In a transaction, `operation` is the position of the one that failed, counted from 0.
    """

    def __init__(self, message: str, entity: str = "", attributes: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.entity, self.attributes = entity, attributes
        self.operation: int | None = None


class AlreadyExistsError(Error):
    """A create whose key an item has already."""


class NotFoundError(Error):
    """A call that needs an item, where the entity has none with that key."""


class UniqueError(Error):
    """A write of a unique value that another item has."""


class ConditionError(Error):
    """A write to an item that is not as `expect` says."""


class VersionError(ConditionError):
    """A write to an item that another writer has changed or deleted since it was read."""


class ConflictError(Error):
    """A call whose every attempt met other writers or DynamoDB's limits. It is safe to try again."""


class UnknownOutcomeError(Error):
    """A write whose response was lost, and whose effect later writes have hidden. It is not safe to try again.

    `was_applied` is True if only its result is unknown, and None if it may or may not have been applied.
    """

    was_applied: bool | None = None


class DecodeError(Error):
    """A stored item that is not as the schema declares it."""


class MaxItemsError(Error):
    """A query that reached its pattern's `max_items` before it had the answer."""
