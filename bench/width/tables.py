"""The same rows as tables of several origins and histories, each indexed by Vecberg."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from interfaces import TABLE

import vecberg

DIMENSION = 256
TENANTS = 100
COMMITS = 500


def vectors(count: int, seed: int) -> np.ndarray:
    """Clusters with a decaying spectrum."""
    centres = np.random.default_rng(0).standard_normal((1000, DIMENSION), dtype=np.float32)
    random = np.random.default_rng([1, seed])
    points = random.standard_normal((count, DIMENSION), dtype=np.float32)
    points += centres[random.integers(len(centres), size=count)]
    return points / np.sqrt(np.arange(1, DIMENSION + 1, dtype=np.float32))


def rows_for(ids: np.ndarray, seed: int = 0) -> pa.Table:
    random = np.random.default_rng([2, seed])
    offsets = np.arange(len(ids) + 1, dtype=np.int32) * DIMENSION
    return pa.table(
        {
            "id": ids,
            "tenant": [f"tenant {number}" for number in random.integers(TENANTS, size=len(ids))],
            "title": [f"item {number:x}" for number in random.integers(2**60, size=len(ids))],
            "price": random.integers(10**5, size=len(ids)) / 100,
            "emb": pa.ListArray.from_arrays(offsets, vectors(len(ids), seed).ravel()),
        }
    )


def by_vecberg(rows: pa.Table) -> vecberg.Table:
    table = vecberg.load_catalog().create_table(TABLE, rows=rows, vectors="emb", key="id")
    table.create_index()
    return table


def with_deletes(rows: pa.Table) -> None:
    """A sixth of the rows, scattered, in 50 commits."""
    table = by_vecberg(rows)
    for remainder in range(50):
        table.delete(f"id % 300 = {6 * remainder + 5}")


def with_many_commits(rows: pa.Table) -> None:
    size = -(-len(rows) // COMMITS)
    table = by_vecberg(rows.slice(0, size))
    for first in range(size, len(rows), size):
        table.append(rows.slice(first, size))


def adopt(metadata_location: str) -> None:
    vecberg.load_catalog().register_table(TABLE, metadata_location).create_index("emb")


def by_pyiceberg(rows: pa.Table) -> None:
    from pyiceberg.catalog.sql import SqlCatalog

    folder = Path("warehouse").resolve()
    catalog = SqlCatalog("other", uri="sqlite://", warehouse=f"file://{folder}")
    catalog.create_namespace("t")
    table = catalog.create_table(TABLE, rows.schema)
    table.append(rows)
    adopt(table.metadata_location)


def by_spark(rows: pa.Table) -> None:
    from spark import spark_session

    folder = Path("warehouse/spark").resolve()
    folder.mkdir(parents=True)
    pq.write_table(rows, "rows.parquet", row_group_size=10_000)
    with spark_session(folder) as spark:
        spark.read.parquet("rows.parquet").writeTo(TABLE).create()
    adopt(str(max(folder.rglob("*.metadata.json"))))


KINDS = {
    "vecberg": by_vecberg,
    "pyiceberg": by_pyiceberg,
    "spark": by_spark,
    "deletes": with_deletes,
    "commits": with_many_commits,
}
