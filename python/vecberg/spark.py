"""Building, upkeep, batch search and joins on a Spark cluster.

>>> items = SparkTable(spark, catalog.load_table("shop.items"))
>>> items.create_index(metric="cosine")
>>> items.search(queries, "embedding", k=10).show()

Spark schedules and retries the tasks. The executors need `vecberg`, and the table's storage.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from vecberg import jobs
from vecberg._arguments import Metric, Properties
from vecberg._reports import Commit
from vecberg._scan import Join
from vecberg._table import Table
from vecberg.exceptions import InvalidInputError

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

__all__ = ["SparkTable"]

FEWEST_TASK_ROWS = 1_000_000  # each task makes a segment, and a search prefers few


@dataclass(frozen=True)
class _Version:
    """One version of a table, which an executor can open without the catalog."""

    metadata_location: str
    properties: tuple[tuple[str, Any], ...]


@lru_cache(maxsize=4)  # Spark reuses its Python workers, and the handle keeps the index in memory
def _open(version: _Version) -> Table:
    return Table.from_metadata(version.metadata_location, dict(version.properties))


def _neighbours(
    table: Table, batch: pa.RecordBatch, query_column: str, options: dict[str, Any]
) -> pa.Table:
    rows = pa.Table.from_batches([batch.filter(batch[query_column].is_valid())])
    vectors = rows[query_column].combine_chunks()
    lengths = vectors.value_lengths().unique().to_pylist()
    if len(lengths) > 1:
        raise InvalidInputError(f'"{query_column}" has vectors of lengths {sorted(lengths)}')
    matrix = np.asarray(vectors.flatten(), np.float32).reshape(len(rows), *lengths)
    hits = table.search(matrix, **options).to_arrow()
    queries = rows.drop_columns(query_column).take(hits["_query"])
    found = hits.drop_columns("_query")
    names = [f"query_{name}" for name in queries.column_names] + found.column_names
    return pa.table(queries.columns + found.columns, names=names)


class SparkTable:
    """A table whose heavy work runs on the executors of `spark`.

    Args:
        spark: The session.
        table: The driver's handle, which plans and commits.
        properties: What executors need to reach the storage, such as `s3.endpoint`. They also find
            credentials in their own environment.
        memory_limit: In bytes, for each task.
    """

    def __init__(
        self,
        spark: SparkSession,
        table: Table,
        properties: Properties | None = None,
        *,
        memory_limit: int | None = None,
    ) -> None:
        self._spark = spark
        self._table = table
        self._properties = tuple((properties or {}).items())
        self._memory_limit = memory_limit
        self._threads = int(spark.conf.get("spark.task.cpus", "1") or 1)

    def _version(self, table: Table | None = None) -> _Version:
        return _Version((table or self._table).metadata_location, self._properties)

    def _run(self, kind: jobs.Kind, task_rows: int | None, **options: Any) -> Commit | None:
        context = self._spark.sparkContext
        if task_rows is None:
            snapshot = self._table.refresh().current_snapshot()
            rows = int(snapshot.summary.get("total-records", 0)) if snapshot else 0
            task_rows = max(math.ceil(rows / context.defaultParallelism), FEWEST_TASK_ROWS)
        job = jobs.plan(self._table, kind, task_rows=task_rows, **options)
        if job is None:
            return None
        version, without_tasks = self._version(), jobs.Job(job.text)
        run = {"threads": self._threads, "memory_limit": self._memory_limit}
        tasks = context.parallelize(job.tasks, max(len(job.tasks), 1))
        results = tasks.map(lambda task: without_tasks.run(_open(version), task, **run)).collect()
        return job.commit(self._table, results)

    def create_index(
        self,
        column: str | None = None,
        *,
        metric: Metric | None = None,
        by_partition: bool = False,
        task_rows: int | None = None,
    ) -> Commit:
        """As `Table.create_index`, in one commit. The driver trains the model on a sample.

        By default the rows are shared among the cluster's cores, a million or more to a task.
        """
        options = {"column": column, "metric": metric, "by_partition": by_partition}
        commit = self._run("create_index", task_rows, **options)
        assert commit is not None
        return commit

    def optimize(
        self,
        *,
        purge_deleted: bool = False,
        branch: str | None = None,
        task_rows: int | None = None,
    ) -> list[Commit]:
        """Compact the data files, then mend and merge each index. Each job is one commit."""
        options = {"purge_deleted": purge_deleted, "branch": branch}
        commits = [self._run("compact", task_rows, **options)]
        for column in self._table.describe()["columns"]:
            if column["indexed"]:
                commits.append(self._run("mend_index", task_rows, column=column["name"], **options))
        return [commit for commit in commits if commit and commit.snapshot_id]

    def _map(
        self, rows: DataFrame, schema: pa.Schema, work: Callable[[pa.RecordBatch], Any]
    ) -> DataFrame:
        from pyspark.sql.pandas.types import from_arrow_schema

        def each(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for batch in batches:
                yield from work(batch)

        return rows.mapInArrow(each, from_arrow_schema(schema, prefer_timestamp_ntz=True))

    def search(
        self, queries: DataFrame, query_column: str, k: int = 10, **options: Any
    ) -> DataFrame:
        """Find the `k` nearest rows for each vector in `query_column`, at the handle's snapshot.

        Each comes after the query's other columns, which are prefixed `query_`. A null vector
        finds nothing. `options` are those of `Table.search`.
        """
        from pyspark.sql.pandas.types import to_arrow_schema

        version = self._version()
        options = {"k": k, "threads": self._threads} | options
        first = queries.select(query_column).dropna().head()
        if first is None:
            raise InvalidInputError(f'"{query_column}" holds no vector')
        # Searching for one here tells the columns, and fails early if the options are wrong.
        sample = pa.RecordBatch.from_pylist([first.asDict()])
        found = _neighbours(self._table, sample, query_column, options).schema
        others = [f for f in to_arrow_schema(queries.schema) if f.name != query_column]
        schema = pa.schema([f.with_name(f"query_{f.name}") for f in others] + list(found))

        def work(batch: pa.RecordBatch) -> list[pa.RecordBatch]:
            if batch[query_column].null_count == len(batch):
                return []
            batches: list[pa.RecordBatch]
            batches = _neighbours(_open(version), batch, query_column, options).to_batches()
            return batches

        return self._map(queries, schema, work)

    def join(
        self, other: Table | None = None, *, tasks: int | None = None, **options: Any
    ) -> DataFrame:
        """As `Table.join`, with the left rows shared among `tasks`: by default one a core."""
        schema = self._table.join(other, **options).to_arrow_batch_reader().schema
        left, right = self._version(), other and self._version(other)
        parts = tasks or self._spark.sparkContext.defaultParallelism
        options = {"threads": self._threads, "part_count": parts} | options

        def work(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
            for part in batch["id"].to_pylist():
                pairs = Join(_open(left), other=right and _open(right), part=part, **options)
                yield from pairs.to_arrow_batch_reader()

        return self._map(self._spark.range(parts, numPartitions=parts), schema, work)
