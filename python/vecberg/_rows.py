"""Rows on their way out. PyArrow is slow to import, so that waits until it is needed."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from vecberg import _native
from vecberg._arguments import Path

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl
    import pyarrow as pa


@dataclass
class _Exported:
    """Capsules, in the form that PyArrow imports."""

    schema: object
    array: object = None

    def __arrow_c_schema__(self) -> object:
        return self.schema

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.schema, self.array


def import_schema(capsule: object) -> pa.Schema:
    """Turn a capsule into a PyArrow schema."""
    import pyarrow as pa

    return pa.schema(_Exported(capsule))


def _import_batches(stream: object) -> Iterator[pa.RecordBatch]:
    import pyarrow as pa

    while (array := _native.stream_next(stream)) is not None:
        yield pa.record_batch(_Exported(_native.stream_schema(stream), array))


def import_stream(stream: object) -> pa.RecordBatchReader:
    """Turn a capsule into a PyArrow reader that raises Vecberg's exceptions."""
    import pyarrow as pa

    schema = import_schema(_native.stream_schema(stream))
    return pa.RecordBatchReader.from_batches(schema, _import_batches(stream))


class Rows:
    """Rows that can be read any number of times, also by DuckDB, Polars or PyArrow directly.

    Iterating gives a dict for each.
    """

    __slots__ = ()

    def _open(self) -> object:
        """Start a stream, and return its capsule."""
        raise NotImplementedError

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._open()

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for batch in self.to_arrow_batch_reader():
            yield from batch.to_pylist()

    def to_arrow_batch_reader(self) -> pa.RecordBatchReader:
        """Read a batch at a time, in bounded memory."""
        return import_stream(self._open())

    def to_arrow(self) -> pa.Table:
        """Read all rows into a PyArrow table."""
        return self.to_arrow_batch_reader().read_all()

    def to_pandas(self, **options: Any) -> pd.DataFrame:
        """Read all rows into pandas. `options` go to `pyarrow.Table.to_pandas`."""
        return self.to_arrow().to_pandas(**options)

    def to_polars(self) -> pl.DataFrame:
        """Read all rows into Polars."""
        import polars as pl

        return pl.DataFrame(self.to_arrow())

    def to_pylist(self) -> list[dict[str, Any]]:
        """Read all rows as dicts."""
        rows: list[dict[str, Any]] = self.to_arrow().to_pylist()
        return rows

    def save(self, path: Path) -> None:
        """Write a `.parquet`, `.csv`, `.json`, `.jsonl` or `.txt` file, whole or not at all."""
        _native.save_rows(self._open(), path)
