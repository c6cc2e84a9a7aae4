"""Writing rows, one commit at a time or in a transaction."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Self, TypeAlias, TypedDict, Unpack

from vecberg import _native
from vecberg._arguments import Names, Params, Properties
from vecberg._input import Data, export_rows, exported
from vecberg._reports import Commit
from vecberg._rows import import_stream
from vecberg.exceptions import InvalidInputError

if TYPE_CHECKING:
    import pyarrow as pa

Change: TypeAlias = "str | Mapping[str, object] | Callable[[pa.Table], Data]"


class WriteOptions(TypedDict, total=False):
    """What every write takes; `Table` tells their meaning."""

    branch: str | None
    snapshot_properties: Properties | None
    idempotency_key: str | None
    based_on: int | None
    evolve_schema: bool  # for append, upsert and overwrite
    threads: int | None
    memory_limit: int | None


class Turns:
    """A lock that raises where a thread would wait for itself."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holder: int | None = None

    def __enter__(self) -> None:
        if self._holder == threading.get_ident():
            raise InvalidInputError("a write is running on this handle; load the table again")
        self._lock.acquire()
        self._holder = threading.get_ident()

    def __exit__(self, *exception: object) -> None:
        self._holder = None
        self._lock.release()


def _filter_or_all(text: str | None, all_rows: bool) -> str:
    if (text is None) != all_rows:
        raise InvalidInputError("give either a filter, or all=True to mean every row")
    return "TRUE" if text is None else text


def _export_change(
    change: Change | None, params: Params | None, table: _native.Table
) -> tuple[object, Params | None]:
    """Give the change as SQL or as a function of capsules, and the parameters that it needs."""
    if callable(change):
        return (
            lambda rows: export_rows(
                change(import_stream(rows).read_all()), table, same_columns=True
            ),
            params,
        )
    if not isinstance(change, Mapping):
        return change, params
    values = {f"_set_{place}": value for place, value in enumerate(change.values())}
    quoted = (name.replace('"', '""') for name in change)
    text = ", ".join(f'"{name}" = :{value}' for name, value in zip(quoted, values, strict=True))
    return text, {**(params or {}), **values}


class Writes(_native.Table):
    """The writes of a table."""

    def __init__(self) -> None:
        self._write_lock = Turns()

    def append(self, rows: Data, **options: Unpack[WriteOptions]) -> Commit:
        """Add rows. Columns match by name.

        If another writer commits first, the append is rebased. If a row is refused, it raises
        `InvalidInputError` and commits nothing.
        """
        with exported(rows, self) as stream, self._write_lock:
            return _native.append(self, stream, **options)

    def delete(
        self,
        delete_filter: str | None = None,
        *,
        params: Params | None = None,
        all: bool = False,
        **options: Unpack[WriteOptions],
    ) -> Commit:
        """Delete the rows that match at the time of the commit."""
        text = _filter_or_all(delete_filter, all)
        with self._write_lock:
            return _native.delete_rows(self, text, params=params, **options)

    def update(
        self,
        row_filter: str | None = None,
        set: Change | None = None,
        *,
        params: Params | None = None,
        all: bool = False,
        **options: Unpack[WriteOptions],
    ) -> Commit:
        """Change the rows that match, starting from their values at the time of the commit.

        `set` is SQL, such as `"stock = stock + 5"`; a dict of columns and their new values; or a
        function from a PyArrow table of the rows to the whole rows that replace them, which is
        called again if another writer changes them.
        """
        text = _filter_or_all(row_filter, all)
        change, params = _export_change(set, params, self)
        with self._write_lock:
            return _native.update(self, change, text, params=params, **options)

    def upsert(
        self, rows: Data, join_cols: Names | None = None, **options: Unpack[WriteOptions]
    ) -> Commit:
        """Add rows, replacing those with the same key: `join_cols`, or else the table's.

        Raises `ValidationException` if another writer has changed one of these rows since this
        handle last scanned it.
        """
        with exported(rows, self, same_columns=True) as stream, self._write_lock:
            return _native.upsert(self, stream, join_cols, **options)

    def overwrite(
        self,
        rows: Data,
        overwrite_filter: str | None = None,
        *,
        params: Params | None = None,
        all: bool = False,
        **options: Unpack[WriteOptions],
    ) -> Commit:
        """Replace the rows that match with `rows`.

        Raises `ValidationException` if another writer has changed one of them since this handle
        last scanned it or, if it never has, since the handle's snapshot.
        """
        text = _filter_or_all(overwrite_filter, all)
        with exported(rows, self) as stream, self._write_lock:
            return _native.overwrite(self, stream, text, params=params, **options)

    def transaction(self, **options: Unpack[WriteOptions]) -> Transaction:
        """Start several writes that become one snapshot. Use it in a `with` block."""
        return Transaction(self, _native.transaction_begin(self, **options))


class Transaction:
    """Writes that become one snapshot. Each sees those before it, and is as on `Table`.

    A `with` block commits at its end and leaves the outcome in `result`. If it raises, or a step
    has failed, nothing is committed and the files are removed.
    """

    def __init__(self, table: Writes, handle: object) -> None:
        self.result: Commit | None = None
        self._table = table
        self._handle = handle
        self._is_open = True
        self._turns = Turns()
        self._changes: list[object] = []  # the commit may call these functions again

    def append(self, rows: Data) -> None:
        """Add rows."""
        with exported(rows, self._table) as stream, self._turns:
            _native.append(self._handle, stream)

    def delete(
        self, delete_filter: str | None = None, *, params: Params | None = None, all: bool = False
    ) -> None:
        """Delete the rows that match."""
        with self._turns:
            _native.delete_rows(self._handle, _filter_or_all(delete_filter, all), params=params)

    def update(
        self,
        row_filter: str | None = None,
        set: Change | None = None,
        *,
        params: Params | None = None,
        all: bool = False,
    ) -> None:
        """Change the rows that match."""
        text = _filter_or_all(row_filter, all)
        change, params = _export_change(set, params, self._table)
        with self._turns:
            self._changes.append(change)
            _native.update(self._handle, change, text, params=params)

    def upsert(self, rows: Data, join_cols: Names | None = None) -> None:
        """Add rows, replacing those with the same key."""
        with exported(rows, self._table, same_columns=True) as stream, self._turns:
            _native.upsert(self._handle, stream, join_cols)

    def overwrite(
        self,
        rows: Data,
        overwrite_filter: str | None = None,
        *,
        params: Params | None = None,
        all: bool = False,
    ) -> None:
        """Replace the rows that match with `rows`."""
        text = _filter_or_all(overwrite_filter, all)
        with exported(rows, self._table) as stream, self._turns:
            _native.overwrite(self._handle, stream, text, params=params)

    def commit_transaction(self) -> Commit:
        """Commit the steps, and end the transaction whether or not that succeeds."""
        try:
            with self._turns, self._table._write_lock:
                self.result = _native.transaction_commit(self._handle)
        finally:
            self.abort()
        return self.result

    def abort(self) -> None:
        """End the transaction, and remove the files of steps that were not committed."""
        with self._turns:
            if self._is_open:
                self._is_open = False
                _native.transaction_close(self._handle)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *exception: object) -> None:
        if kind is None and self._is_open:
            self.commit_transaction()
        self.abort()
