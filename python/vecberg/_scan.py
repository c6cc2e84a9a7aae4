"""Rows of a table that are read on demand."""

from contextlib import suppress
from typing import Any, Literal

from vecberg import _html, _native
from vecberg._rows import Rows, import_stream

SnapshotIds = dict[str, int | None]


class _Pinned(Rows):
    """Rows that come from the same snapshots however often they are read."""

    def __init__(self, table: _native.Table, **options: Any) -> None:
        self._table = table
        self._options = options
        # Opening now makes a wrong argument fail where it was written.
        stream, self._snapshot_ids = self._start(options)
        self._unread = [stream]

    def _start(self, options: dict[str, Any]) -> tuple[object, SnapshotIds]:
        """Start a stream, and tell its snapshots by the names of the options that choose them."""
        raise NotImplementedError

    def _open(self) -> object:
        with suppress(IndexError):
            return self._unread.pop()
        return self._reopen()

    def _reopen(self) -> object:
        # An id is the last resort, as it also brings back the columns that its snapshot had.
        stream, snapshot_ids = self._start(self._options)
        if snapshot_ids == self._snapshot_ids:
            return stream
        pinned: dict[str, object] = {**self._snapshot_ids, "ref": None, "as_of": None}
        if None in self._snapshot_ids.values():  # a table was empty
            pinned["row_filter"] = "FALSE"
        return self._start(self._options | pinned)[0]

    @property
    def snapshot_id(self) -> int | None:
        """The snapshot that is read; None if the table has none."""
        return self._snapshot_ids["snapshot_id"]

    def _repr_html_(self) -> str:
        source = f"{_native.table_name(self._table)}, snapshot {self.snapshot_id}"
        return _html.preview(import_stream(self._reopen()), None, source)


class Scan(_Pinned):
    """The rows of one snapshot, read on demand. Later writes do not change them."""

    def _start(self, options: dict[str, Any]) -> tuple[object, SnapshotIds]:
        stream, snapshot_id = _native.scan(self._table, **options)
        return stream, {"snapshot_id": snapshot_id}

    def __repr__(self) -> str:
        given = (f", {key}={value!r}" for key, value in self._options.items() if value is not None)
        return f"<Scan of {_native.table_name(self._table)}{''.join(given)}>"


class Join(_Pinned):
    """Pairs of near rows, found on demand. Later writes do not change them.

    Attributes:
        index_version: That of the right side's index; None if it has none.
        mode: How the right side is searched.
        reasons: Why files of it are scanned.
    """

    index_version: int | None
    mode: Literal["index", "mixed", "scan"]
    reasons: list[str]

    def _start(self, options: dict[str, Any]) -> tuple[object, SnapshotIds]:
        stream, report = _native.join(self._table, **options)
        self.index_version = report["index_version"]
        self.mode = report["mode"]
        self.reasons = report["reasons"]
        names = ("snapshot_id", "right_snapshot_id")
        return stream, {name: report[name] and int(report[name]) for name in names}

    @property
    def right_snapshot_id(self) -> int | None:
        """The snapshot that is searched; None if that table has none."""
        return self._snapshot_ids["right_snapshot_id"]

    def __repr__(self) -> str:
        return f"<Join of {_native.table_name(self._table)}: mode={self.mode!r}>"
