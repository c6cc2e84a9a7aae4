"""Reading a table's rows."""

from typing import Any

from vecberg import _native
from vecberg._rows import Rows


class Scan(Rows):
    """The rows of one snapshot, read on demand. Later writes do not change them."""

    def __init__(self, table: _native.Table, **options: Any) -> None:
        self._table = table
        self._options = options
        self._snapshot_id = self._handle_snapshot_id()
        # Opening now makes a wrong argument fail where it was written.
        self._unread = [_native.scan(table, **options)]

    def _handle_snapshot_id(self) -> int | None:
        snapshot_id = _native.describe(self._table)["snapshot_id"]
        return None if snapshot_id is None else int(snapshot_id)

    def _open(self) -> object:
        if self._unread:
            return self._unread.pop()
        options = self._options
        travels = any(options[name] is not None for name in ("snapshot_id", "ref", "as_of"))
        if not travels and self._handle_snapshot_id() != self._snapshot_id:
            was_empty = self._snapshot_id is None
            options = options | ({"limit": 0} if was_empty else {"snapshot_id": self._snapshot_id})
        return _native.scan(self._table, **options)

    def __repr__(self) -> str:
        given = (f", {key}={value!r}" for key, value in self._options.items() if value is not None)
        return f"<Scan of {_native.table_name(self._table)}{''.join(given)}>"
