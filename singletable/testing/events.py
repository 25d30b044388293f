"""Hears the DynamoDB calls of every botocore client in the process.

A client copies its session's handlers when it is made, so a handler would miss the clients that exist already. This
listens to the class through which all of them, aiobotocore's too, announce a call.
"""

import sys
import threading
from collections.abc import Callable
from functools import cache, wraps
from types import FrameType
from typing import Any, NamedTuple

from singletable.base.application import is_application_file
from singletable.base.findings import Location


class Call(NamedTuple):
    """A call as it was serialized. `metadata` is its service's, of which each session has its own object."""

    operation: str
    body: bytes
    metadata: object
    at: Location | None


Listener = Callable[[Call], None]

_SDKS = ("aioboto3", "aiobotocore", "boto3", "botocore", "pynamodb")
_listeners: list[Listener] = []
_turn = threading.Lock()


def listen(listener: Listener) -> None:
    with _turn:
        _tap_events()
        _listeners.append(listener)


def stop_listening(listener: Listener) -> None:
    _listeners.remove(listener)


def metadata_of(session: Any) -> object:
    """For a session of boto3, botocore or their asynchronous kin."""
    loader = getattr(session, "_session", session).get_component("data_loader")
    return loader.load_service_model("dynamodb", "service-2")["metadata"]


def application_line() -> Location | None:
    """The innermost line of the application's own code on this thread's stack."""
    frame: FrameType | None = sys._getframe()
    while frame and not _is_applications(frame):
        frame = frame.f_back
    return Location(frame.f_code.co_filename, frame.f_lineno, "") if frame else None


def _is_applications(frame: FrameType) -> bool:
    # A Lambda function's folder may hold the SDKs beside its own code.
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    return package not in _SDKS and is_application_file(frame.f_code.co_filename)


@cache
def _tap_events() -> None:
    """Once and for good: undoing it could also undo the patch of a library that came later."""
    from botocore.hooks import EventAliaser

    emit = EventAliaser.emit_until_response

    @wraps(emit)
    def tapped(self: EventAliaser, event_name: str, **event: Any) -> Any:
        if _listeners and event_name.startswith("before-call.dynamodb."):
            model = event["model"]
            call = Call(model.name, event["params"]["body"], model.metadata, application_line())
            for listener in tuple(_listeners):
                listener(call)
        return emit(self, event_name, **event)

    EventAliaser.emit_until_response = tapped  # type: ignore[method-assign]
