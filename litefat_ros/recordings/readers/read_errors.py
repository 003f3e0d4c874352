"""Collect what a reader skipped or could not read, so that it can continue and report it once."""

from collections.abc import Hashable

from litefat_ros.errors import CorruptRecordingError

MAX_LISTED_ERRORS = 5


class ReadErrorLog:
    """One message for each key, in order of occurrence."""

    def __init__(self) -> None:
        self._messages: dict[Hashable, str] = {}

    def __bool__(self) -> bool:
        return bool(self._messages)

    def add_error(self, message: str, key: Hashable = None) -> None:
        self._messages.setdefault(key or message, message)

    def replace_error(self, message: str, key: Hashable) -> None:
        self._messages[key] = message

    def format_message(self) -> str:
        messages = list(self._messages.values())
        if len(messages) > MAX_LISTED_ERRORS:
            messages[MAX_LISTED_ERRORS:] = [f"and {len(messages) - MAX_LISTED_ERRORS} more errors"]
        return "; ".join(messages)

    def raise_errors(self) -> None:
        if self._messages:
            raise CorruptRecordingError(self.format_message())
