"""Every error that leafid raises on purpose.

Each has a stable `code` and a message that tells the user what to do. They take the message alone, so that
they survive the way back from a worker process.
"""


class LeafidError(Exception):
    code = "error"


class InputError(LeafidError):
    """The caller can fix it by sending something else."""

    code = "invalid_input"


class UnreadableImageError(InputError):
    code = "unreadable_image"


class TooLargeError(InputError):
    code = "too_large"


class NoLeafError(InputError):
    code = "no_leaf"


class UnavailableError(LeafidError):
    """The request is sound, but something that it needs is not there."""

    code = "unavailable"


class ModelUnavailableError(UnavailableError):
    code = "model_unavailable"
