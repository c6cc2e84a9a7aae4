"""What Vecberg raises. Where PyIceberg has a name for a failure, it is the same here."""


class VecbergError(Exception):
    """The base of all others."""


class InvalidInputError(VecbergError, ValueError):
    """The arguments or the rows are wrong. Nothing was committed."""


class NotFoundError(VecbergError, LookupError):
    """A file, a snapshot or another named thing does not exist."""


class NoSuchTableError(NotFoundError):
    """The catalog has no table of that name."""


class TableAlreadyExistsError(VecbergError):
    """The catalog already has a table of that name."""


class CorruptDataError(VecbergError):
    """A file is cut short or breaks its format."""


class UnsupportedError(VecbergError):
    """The input is valid, but uses a feature that Vecberg lacks."""


class StorageError(VecbergError, OSError):
    """The file system or the catalog failed."""


class OutOfMemoryError(VecbergError, MemoryError):
    """An allocation failed."""


class CommitFailedException(VecbergError):
    """Other writers kept winning. Nothing changed, so the write can be tried again."""


class CommitStateUnknownException(VecbergError):
    """The commit may or may not have landed. Look at the history before writing again."""


class ValidationException(VecbergError):
    """What the write depends on has changed. Read it again."""


class IndexUnavailableError(VecbergError):
    """The search would have to scan, and `fallback="error"` forbids it."""
