"""The error that stands for a mistake in what the user supplied."""


class InputError(ValueError):
    """A file, folder or setting cannot be used. The message names the cause, and is shown as it is."""
