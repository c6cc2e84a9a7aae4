"""The result of a join."""

from typing import Any

from vecberg import _native
from vecberg._rows import Rows


class Join(Rows):
    """Pairs of near rows, found on demand. Later writes do not change them.

    `snapshot_id` and `right_snapshot_id` are those joined. `index_version`, `mode` and `reasons`
    tell how the right side is searched.
    """

    def __init__(self, table: _native.Table, **options: Any) -> None:
        stream, report = _native.join(table, **options)
        self.snapshot_id, self.right_snapshot_id = (
            report[name] and int(report[name]) for name in ("snapshot_id", "right_snapshot_id")
        )
        self.index_version: int | None = report["index_version"]
        self.mode: str = report["mode"]
        self.reasons: list[str] = report["reasons"]
        self._table = table
        self._options = options
        self._unread = [stream]

    def _open(self) -> object:
        if self._unread:
            return self._unread.pop()
        pinned = {
            "snapshot_id": self.snapshot_id,
            "right_snapshot_id": self.right_snapshot_id,
            "ref": None,
            "as_of": None,
        }
        if not (self.snapshot_id and self.right_snapshot_id):
            pinned["row_filter"] = "false"
        return _native.join(self._table, **self._options | pinned)[0]

    def __repr__(self) -> str:
        return f"<Join of {_native.table_name(self._table)}: mode={self.mode!r}>"
