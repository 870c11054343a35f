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


class OutOfMemoryError(TooLargeError):
    """The same picture may succeed when more memory is free."""


class NoLeafError(InputError):
    code = "no_leaf"


class UnavailableError(LeafidError):
    """The request is sound, but something that it needs is not there."""

    code = "unavailable"


class ModelUnavailableError(UnavailableError):
    code = "model_unavailable"


class BusyError(UnavailableError):
    code = "busy"


class NotReadyError(UnavailableError):
    code = "not_ready"


class WorkerFailedError(UnavailableError):
    """The worker process died or ran out of time on this job."""

    code = "worker_failed"


class StoreUnavailableError(UnavailableError):
    code = "store_unavailable"


class StorageFullError(StoreUnavailableError):
    code = "storage_full"


class SlowUploadError(InputError):
    code = "slow_upload"


class NotFoundError(LeafidError):
    code = "not_found"


class ConflictError(LeafidError):
    """The request is sound, but what the library holds stands in its way."""

    code = "conflict"


class DeletedError(ConflictError):
    """A curator has deleted or purged this picture."""

    code = "deleted"


class EmptyLibraryError(ConflictError):
    code = "empty_library"


class AccessError(LeafidError):
    """No key was sent, or one that is unknown or revoked."""

    code = "unauthorized"


class ForbiddenError(AccessError):
    """The key is good, but its role is too low."""

    code = "forbidden"


class QuotaError(LeafidError):
    code = "too_many_pending"


class SetupError(LeafidError):
    """Whoever runs leafid has to change a setting or the installation."""

    code = "setup"


class SchemaError(SetupError):
    code = "wrong_schema"
