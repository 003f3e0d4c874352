"""Errors that a user can cause and correct. Their messages are displayed unmodified."""


class LitefatError(Exception):
    """The base class of every error whose message states its cause."""


class ImageError(LitefatError, ValueError):
    """An image cannot be read."""


class SettingsError(LitefatError, ValueError):
    """A setting is unknown, out of range or inconsistent with another setting."""


class ModelError(LitefatError):
    """A network or a model file is missing, corrupt or in an unsupported format."""


class RecordingError(LitefatError):
    """A video or a bag cannot be read."""


class CorruptRecordingError(RecordingError):
    """A recording is truncated or corrupt. The data before that point is valid."""


class OutputError(LitefatError):
    """A result cannot be written."""

    @classmethod
    def from_os_error(cls, path: object, error: OSError) -> "OutputError":
        return cls(f"cannot write {path}: {error.strerror or error}")


class DataError(LitefatError):
    """Training data or its labels are invalid."""


def get_user_message(error: Exception) -> str:
    """Return the message for an error that a user can correct, or "" for any other error."""
    if isinstance(error, LitefatError):
        return str(error)
    # Each library reports a failed allocation with a different exception and text.
    memory_error_texts = "Insufficient memory", "bad_alloc", "can't start new thread", "failed to map segment"
    if isinstance(error, MemoryError) or any(text in str(error) for text in memory_error_texts):
        return "there is not enough memory for this input: raise the memory limit, or downscale the video"
    return ""
