"""Rows and checks that the tests share."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa

DIMENSION = 16
START = datetime(2026, 3, 1, tzinfo=UTC)


def vectors(count, seed=0):
    return np.random.default_rng(seed).standard_normal((count, DIMENSION), dtype=np.float32)


def vector_column(matrix):
    return pa.array(list(matrix), pa.list_(pa.float32()))


def item_rows(first, count):
    """Rows whose vectors are `vectors(count, seed=first)`."""
    ids = range(first, first + count)
    return pa.table(
        {
            "id": pa.array(ids, pa.int64()),
            "title": pa.array([f"item {i}" for i in ids], pa.string()),
            "ts": pa.array(
                [START + timedelta(minutes=5 * i) for i in ids], pa.timestamp("us", "UTC")
            ),
            "emb": vector_column(vectors(count, seed=first)),
        }
    )


def distances(matrix, query, metric="l2"):
    matrix, query = matrix.astype(np.float64), query.astype(np.float64)
    if metric == "l2":
        return np.linalg.norm(matrix - query, axis=1)
    if metric == "dot":
        return -(matrix @ query)
    return 1 - matrix @ query / (np.linalg.norm(matrix, axis=1) * np.linalg.norm(query))


def nearest(matrix, query, k=10, metric="l2"):
    return np.argsort(distances(matrix, query, metric))[:k].tolist()


def by_id(table):
    return sorted(table.to_pylist(), key=lambda row: row["id"])


def table_files(warehouse):
    """Every file of the tables, so that a test can see that a failed write left none."""
    paths = Path(warehouse).rglob("*")
    return {path for path in paths if path.is_file() and not path.name.startswith("catalog.db")}


def ids_of(table):
    """In order, from a table of either engine."""
    return sorted(table.scan(selected_fields=("id",)).to_arrow()["id"].to_pylist())


def append_with_retries(table, rows):
    """PyIceberg gives up on races that Vecberg sees through by itself."""
    from pyiceberg.exceptions import CommitFailedException

    while True:
        try:
            return table.append(rows)
        except CommitFailedException:
            table.refresh()
