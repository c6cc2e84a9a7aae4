"""A handle on one table."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Self

from vecberg import _native
from vecberg._arguments import Metric, Names, Params, Path, Properties, Time, plain_params
from vecberg._life import TableLife
from vecberg._reports import Commit, IndexStatus, Snapshot
from vecberg._rows import import_schema
from vecberg._scan import Scan

if TYPE_CHECKING:
    import pyarrow as pa


class Table(TableLife):
    """An Iceberg table, from `Catalog.load_table` or `Catalog.create_table`.

    A handle stays on its snapshot until it writes or is refreshed. Threads may share it: reads
    run side by side, and writes take turns.

    Reads take one of `snapshot_id`, `ref` (a branch or a tag) and `as_of` (a datetime with a zone,
    ISO 8601 text or milliseconds since 1970). Long calls take `threads` and `memory_limit` (bytes).
    """

    @staticmethod
    def from_metadata(metadata_location: Path, properties: Properties | None = None) -> Table:
        """Open a table read-only by its metadata file, with `properties` such as `s3.endpoint`."""
        catalog = _native.open_catalog(name=None, properties=properties or {}, cache_bytes=None)
        return _native.open_metadata(catalog, os.fspath(metadata_location))

    def name(self) -> str:
        """Return `namespace.table`."""
        return _native.table_name(self)

    def schema(self) -> pa.Schema:
        """Return the current columns."""
        return import_schema(_native.table_schema(self))

    def describe(self) -> dict[str, Any]:
        """Return what `vecberg describe --format json` prints."""
        return _native.describe(self)

    @property
    def properties(self) -> dict[str, str]:
        """A copy of the table's properties."""
        return dict(self.describe()["properties"])

    @property
    def metadata_location(self) -> str:
        """The metadata file that the handle is on, for engines that open a table by it."""
        return str(self.describe()["metadata_location"])

    def snapshots(self) -> list[Snapshot]:
        """List the retained snapshots, oldest first."""
        return [Snapshot._from_json(entry) for entry in _native.history(self)]

    def current_snapshot(self) -> Snapshot | None:
        """Return the snapshot that the handle is on, or None before the first write."""
        current = (entry for entry in _native.history(self) if entry["current"])
        return next(map(Snapshot._from_json, current), None)

    def refresh(self) -> Self:
        """Move to the latest commit of any engine."""
        with self._write_lock:
            _native.refresh(self)
        return self

    def scan(
        self,
        row_filter: str | None = None,
        *,
        params: Params | None = None,
        selected_fields: Names | None = None,
        limit: int | None = None,
        snapshot_id: int | None = None,
        ref: str | None = None,
        as_of: Time | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> Scan:
        """Read the rows that match, with all columns unless `selected_fields` names some."""
        return Scan(
            self,
            row_filter=row_filter,
            params=None if params is None else plain_params("params", params),
            selected_fields=selected_fields,
            limit=limit,
            snapshot_id=snapshot_id,
            ref=ref,
            as_of=as_of,
            threads=threads,
            memory_limit=memory_limit,
        )

    def create_index(
        self,
        column: str | None = None,
        *,
        metric: Metric | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> Commit:
        """Index a vector column, replacing any index that it had. Appends keep it up to date.

        `column` may be left out if there is only one. `metric` becomes the column's.
        """
        with self._write_lock:
            return _native.create_index(
                self, column=column, metric=metric, threads=threads, memory_limit=memory_limit
            )

    def index_status(
        self, *, snapshot_id: int | None = None, ref: str | None = None, as_of: Time | None = None
    ) -> list[IndexStatus]:
        """Tell how much of the table each index covers."""
        reports = _native.index_status(self, snapshot_id=snapshot_id, ref=ref, as_of=as_of)
        return [IndexStatus._from_json(report) for report in reports]

    def __repr__(self) -> str:
        table = self.describe()
        columns = ", ".join(
            column["name"] + (f"[{column['dimension']}]" if column["dimension"] else "")
            for column in table["columns"]
        )
        return (
            f"<Table {table['table']}({columns}): rows={table['rows']}, "
            f"snapshot_id={table['snapshot_id']}>"
        )
