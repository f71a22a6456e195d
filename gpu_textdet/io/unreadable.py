"""Why a picture cannot be used, in words that fit an error record."""

from gpu_textdet.errors import InputError

MAX_HELD_BYTES = 256 * 2**20
"""A shard's member or a URL is read whole into memory, so a larger one is refused."""
TOO_MANY_BYTES = f"over the limit of {MAX_HELD_BYTES // 2**20} MiB for a shard's member or a URL"


class UnreadablePicture(InputError):
    """A picture cannot be used. The message is the cause alone, without the path."""


def cause_of(error: Exception) -> str:
    """
    >>> cause_of(PermissionError(13, "Permission denied", "a.jpg")), cause_of(KeyError("x"))
    ('permission denied', "KeyError: 'x'")
    """
    if isinstance(error, UnreadablePicture):
        return str(error)
    if isinstance(error, FileNotFoundError):
        return "no such file"
    if isinstance(error, IsADirectoryError):
        return "a folder, not a file"
    if isinstance(error, OSError) and error.strerror:
        return str(error.strerror).lower()
    return f"{type(error).__name__}: {' '.join(str(error).split())}".removesuffix(": ")
