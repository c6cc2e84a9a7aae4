"""Rows on their way in: everything becomes an Arrow stream."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias

import numpy as np

from vecberg import _native
from vecberg._files import Files
from vecberg.exceptions import InvalidInputError, VecbergError

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa


class ArrowSchema(Protocol):
    """A schema of any library that speaks Arrow."""

    def __arrow_c_schema__(self) -> object: ...


class ArrowStream(Protocol):
    """A table, a frame or a reader of any library that speaks Arrow."""

    def __arrow_c_stream__(self) -> object: ...


Data: TypeAlias = "ArrowStream | pd.DataFrame | Mapping[str, Any] | Sequence[Mapping[str, Any]]"


def export_schema(schema: ArrowSchema) -> object:
    """Return the capsule of a schema."""
    if not hasattr(schema, "__arrow_c_schema__"):
        raise TypeError(
            f"schema takes an Arrow schema, not {type(schema).__name__}; "
            "to create a table from data, pass it as rows="
        )
    return schema.__arrow_c_schema__()


def export_rows(rows: Data, table: _native.Table | None = None, **reading: Any) -> object:
    """Return the capsule of a stream of rows for `table`. `reading` matters only to files."""
    if isinstance(rows, Files):
        return rows._open(**({"schema": _native.table_schema(table)} if table else {}), **reading)
    if hasattr(rows, "__arrow_c_stream__") and not _is_instance(rows, "pandas", "DataFrame"):
        return rows.__arrow_c_stream__()

    import pyarrow as pa

    try:
        return _to_arrow(rows).__arrow_c_stream__()
    except (pa.ArrowException, OverflowError) as error:
        raise InvalidInputError("; ".join(map(str, error.args))) from error


@contextmanager
def exported(rows: Data, table: _native.Table | None = None, **reading: Any) -> Iterator[object]:
    """Lend `export_rows` to a write. Ctrl-C in a reader's own Python code stays what it is."""
    interrupts: list[BaseException] = []

    def watch(reader: pa.RecordBatchReader) -> Iterator[pa.RecordBatch]:
        try:
            yield from reader
        except (KeyboardInterrupt, SystemExit) as interrupt:
            interrupts.append(interrupt)  # Arrow's C interface carries only its text
            raise

    if _is_instance(rows, "pyarrow", "RecordBatchReader"):
        reader: pa.RecordBatchReader = rows
        rows = sys.modules["pyarrow"].RecordBatchReader.from_batches(reader.schema, watch(reader))
    try:
        yield export_rows(rows, table, **reading)
    except VecbergError:
        if interrupts:
            raise interrupts[0] from None
        raise


def _is_instance(value: object, module: str, name: str) -> bool:
    """Tell without importing the module."""
    return module in sys.modules and isinstance(value, getattr(sys.modules[module], name))


def _to_arrow(rows: object) -> pa.Table:
    import pyarrow as pa

    if _is_instance(rows, "pandas", "DataFrame"):
        return _from_pandas(rows)
    if isinstance(rows, Mapping):
        return pa.table({name: _to_column(name, values) for name, values in rows.items()})
    if isinstance(rows, list | tuple) and all(isinstance(row, Mapping) for row in rows):
        names = dict.fromkeys(name for row in rows for name in row)
        return pa.table({name: [row.get(name) for row in rows] for name in names})
    raise TypeError(
        "rows must be Arrow data, a pandas or Polars DataFrame, a dict of columns, a list of dicts "
        f"or vecberg.read_files(...), not {type(rows).__name__}"
    )


def _from_pandas(frame: pd.DataFrame) -> pa.Table:
    """Convert a frame. Its index becomes columns too, except for mere row numbers."""
    import pyarrow as pa

    names = [
        f"__index_level_{level}__"  # as PyArrow calls it
        if name is None
        and len(frame)
        and frame.index.get_level_values(level).dtype.kind not in "iu"
        else name
        for level, name in enumerate(frame.index.names)
    ]
    if levels := [name for name in names if name is not None and name not in frame.columns]:
        frame = frame.rename_axis(index=names).reset_index(levels)
    return pa.Table.from_pandas(frame, preserve_index=False)


def _to_column(name: str, values: object) -> object:
    """Turn a matrix into a column of vectors, without a copy if it is in C order."""
    import pyarrow as pa

    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise TypeError(
            f"the column {name!r} takes a value for each row, not one {type(values).__name__}; "
            "pass a single row as [row]"
        )
    if not isinstance(values, np.ndarray) or values.ndim != 2:
        return values
    if values.shape[1] == 0:
        raise InvalidInputError("a matrix of vectors has no columns")
    return pa.FixedSizeListArray.from_arrays(values.reshape(-1), values.shape[1])
