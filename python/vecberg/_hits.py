"""The result of a search."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from vecberg import _html, _native
from vecberg._rows import Rows

if TYPE_CHECKING:
    import pyarrow as pa
    from numpy.typing import NDArray

# The extension makes its arrays with these.
INT32, INT64, FLOAT32, FLOAT64 = (np.dtype(name) for name in ("i4", "i8", "f4", "f8"))


class Hits(_native.Hits, Rows):
    """The rows that a search found, and how it found them. `len` counts the rows."""

    __slots__ = ()

    def _to_numpy_through_arrow(self, column: str) -> NDArray[Any]:
        table = self.to_arrow()
        names = table.column_names
        if column not in names:  # the library has found it, so it differs only in case
            column = next(name for name in names if name.lower() == column.lower())
        return _to_numpy(table[column].combine_chunks())

    def _repr_html_(self) -> str:
        index = f", index version {self.index_version}" if self.index_version else ""
        source = f"snapshot {self.snapshot_id}{index}, mode {self.mode}"
        return _html.preview(self.to_arrow_batch_reader(), len(self), source, *self.reasons)

    def __repr__(self) -> str:
        reasons = f", reasons={self.reasons}" if self.reasons else ""
        return (
            f"<Hits: {len(self)} rows, snapshot_id={self.snapshot_id}, "
            f"index_version={self.index_version}, mode={self.mode!r}{reasons}>"
        )


def _dense_values(values: pa.Array) -> NDArray[Any] | None:
    """Make an array of numbers, or a matrix of vectors, from values that hold no nulls."""
    import pyarrow as pa

    kind = values.type
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return np.array(values)
    if hasattr(kind, "value_type") and pa.types.is_floating(kind.value_type):
        lengths = values.value_lengths().unique().to_pylist() or [0]
        if len(lengths) == 1:
            return np.array(values.flatten()).reshape(len(values), lengths[0])
    return None


def _to_numpy(values: pa.Array) -> NDArray[Any]:
    dense = _dense_values(values.drop_null())
    if dense is None:
        return np.array(values.to_numpy(zero_copy_only=False))
    if not values.null_count:
        return dense
    # NaN would turn large integers into floats that are not equal to them.
    masked = np.ma.MaskedArray(np.zeros((len(values), *dense.shape[1:]), dense.dtype), mask=True)
    masked[np.array(values.is_valid())] = dense
    return masked
