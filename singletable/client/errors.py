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
    """There is an item with that key."""


class NotFoundError(Error):
    """There is no item of the entity with that key."""


class UniqueError(Error):
    """Another item has that unique value."""


class ConditionError(Error):
    """The item is not as `expect` says."""


class VersionError(ConditionError):
    """Another writer has changed or deleted the item since it was read."""


class ConflictError(Error):
    """Other writers or DynamoDB's limits stood in the way of every attempt. It is safe to try again."""


class UnknownOutcomeError(Error):
    """A write's response was lost, and later writes have hidden what it did. It is not safe to try again.

    `was_applied` is True if only its result is unknown, and None if it may or may not have been applied.
    """

    was_applied: bool | None = None


class DecodeError(Error):
    """A stored item is not as the schema declares it."""


class MaxItemsError(Error):
    """A query reached its pattern's `max_items` before it had the answer."""
