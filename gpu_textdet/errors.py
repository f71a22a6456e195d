"""The errors whose messages are meant for the user."""


class InputError(ValueError):
    """A file, folder or setting cannot be used. The message names the cause, and is shown as it is."""


class ComputeError(RuntimeError):
    """The device or the cluster cannot work on any picture, so the job stops. The message names the cause."""
