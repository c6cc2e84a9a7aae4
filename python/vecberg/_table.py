"""A handle on one table."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, Literal, Self

from vecberg import _html, _native
from vecberg._arguments import Metric, Names, Params, Path, Properties, Time, plain_params
from vecberg._life import TableLife
from vecberg._reports import Commit, History, IndexStatus, OptimizeStep, RecallCheck, Snapshot
from vecberg._rows import import_schema
from vecberg._scan import Join, Scan

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import ArrayLike


class Table(TableLife):
    """An Iceberg table, from `Catalog.load_table` or `Catalog.create_table`.

    A handle stays on its snapshot until it writes or is refreshed. Threads may share it: reads
    run side by side, and writes take turns.

    Reads take one of `snapshot_id`, `ref` (a branch or a tag) and `as_of` (a datetime with a zone,
    ISO 8601 text or milliseconds since 1970). Long calls take `threads` and `memory_limit` (bytes).
    Filters are SQL, with `:name` standing for `params["name"]`.

    A write is one commit, of the rows and their index together. Each takes `branch` and
    `snapshot_properties`; an `idempotency_key`, with which a repeated call commits nothing; and
    `based_on`, the id of the snapshot from which it was computed. With `evolve_schema`, an append,
    upsert or overwrite also adds the columns that are new.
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

    def snapshots(self) -> History:
        """List the retained snapshots, oldest first."""
        return History(map(Snapshot._from_json, _native.history(self)))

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
        by_partition: bool = False,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> Commit:
        """Index a vector column, replacing any index that it had. Appends keep it up to date.

        `column` may be left out if there is only one. `metric` becomes the column's. With
        `by_partition`, each partition has segments of its own.
        """
        with self._write_lock:
            return _native.create_index(
                self,
                column=column,
                metric=metric,
                by_partition=by_partition,
                threads=threads,
                memory_limit=memory_limit,
            )

    def drop_index(self, column: str | None = None) -> None:
        """Remove a column's index. Its searches then scan, by the same metric."""
        with self._write_lock:
            _native.drop_index(self, column)

    def check_index(
        self,
        column: str | None = None,
        *,
        queries: ArrayLike | None = None,
        samples: int | None = None,
        k: int = 10,
        recall: float | None = None,
        group_by: str | None = None,
        fail_below: float = 0.9,
        dry_run: bool = False,
        threads: int | None = None,
    ) -> list[RecallCheck]:
        """Measure recall against exact search: of each index, then of each of its groups.

        Without `queries`, `samples` rows of the table are the queries. Groups are partitions, or
        the values of the column `group_by`. What falls below `fail_below` is marked stale, unless
        it is a `dry_run`: it is then scanned until `optimize` has rebuilt it.
        """
        with self._write_lock:
            reports = _native.check_index(
                self,
                column=column,
                queries=queries,
                samples=samples,
                k=k,
                recall=recall,
                group_by=group_by,
                fail_below=fail_below,
                dry_run=dry_run,
                threads=threads,
            )
        return [RecallCheck._from_json(report) for report in reports]

    def optimize(
        self,
        *,
        dry_run: bool = False,
        purge_deleted: bool = False,
        index_only: bool = False,
        branch: str | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> list[OptimizeStep]:
        """Do whatever upkeep is due to the data files and the indexes, and tell what that was.

        `purge_deleted` rewrites both so that, after expiry, nothing of a deleted row is left.
        """
        with self._write_lock:
            steps = _native.optimize(
                self,
                dry_run=dry_run,
                purge_deleted=purge_deleted,
                index_only=index_only,
                branch=branch,
                threads=threads,
                memory_limit=memory_limit,
            )
        return [OptimizeStep._from_json(step) for step in steps]

    def join(
        self,
        other: Table | None = None,
        *,
        k: int | None = None,
        max_distance: float | None = None,
        column: str | None = None,
        row_filter: str | None = None,
        selected_fields: Names | None = None,
        right_column: str | None = None,
        right_filter: str | None = None,
        right_selected_fields: Names | None = None,
        params: Params | None = None,
        metric: Metric | None = None,
        recall: float | None = None,
        exact: bool = False,
        fallback: Literal["scan", "error"] = "scan",
        snapshot_id: int | None = None,
        ref: str | None = None,
        as_of: Time | None = None,
        right_snapshot_id: int | None = None,
        threads: int | None = None,
        memory_limit: int | None = None,
    ) -> Join:
        """Pair each row with its `k` nearest rows in `other`, or with other rows of this table.

        With `max_distance` and no `k`, it finds every pair that near; within one table, each once.
        Columns are prefixed `left_` and `right_`. Within one table, the right side's column, filter
        and fields are the left's unless they are given.
        """
        options = {name: value for name, value in locals().items() if name != "self"}
        options["params"] = params and plain_params("params", params)
        return Join(self, **options)

    def index_status(
        self, *, snapshot_id: int | None = None, ref: str | None = None, as_of: Time | None = None
    ) -> list[IndexStatus]:
        """Tell how much of the table each index covers."""
        reports = _native.index_status(self, snapshot_id=snapshot_id, ref=ref, as_of=as_of)
        return [IndexStatus._from_json(report) for report in reports]

    def _repr_html_(self) -> str:
        table = self.describe()
        names = ["name", "type", "required", "dimension", "metric", "indexed"]
        rows = ([column[name] for name in names] for column in table["columns"][: _html.MOST_ROWS])
        size = (
            "" if table["rows"] is None else f"{table['rows']:,} row{'s' * (table['rows'] != 1)}, "
        )
        return _html.grid(
            names,
            rows,
            f"{table['table']}: {size}snapshot {table['snapshot_id']}",
            _html.counted(len(table["columns"]), "column"),
            table["key"] and f"key: {', '.join(table['key'])}",
            table["partition_by"] and f"partitioned by {', '.join(table['partition_by'])}",
        )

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
