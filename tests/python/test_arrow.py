"""Each of Arrow's layouts and types keeps its values on the way into a table."""

from datetime import UTC, date, datetime, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import vecberg

TEXTS = ["short", None, "", "longer than a view can hold inline"]
LISTS = [[1, None], None, [], [4]]
TIMES = [datetime(1969, 12, 31, 23, 59, 59, tzinfo=UTC), None, datetime(2026, 3, 1, tzinfo=UTC)]
PRICES = [Decimal("-1.25"), None, Decimal("99.99")]
LONGS = pa.list_(pa.int64())
UTC_MICROSECONDS = pa.timestamp("us", "UTC")

# The values, the type that they are given in, and the type that the table has.
LAYOUTS = [
    ([-128, None, 127], pa.int8(), pa.int32()),
    ([0, None, 2**16 - 1], pa.uint16(), pa.int32()),
    ([0, None, 2**32 - 1], pa.uint32(), pa.int64()),
    ([0, None, 2**63 - 1], pa.uint64(), pa.int64()),
    ([Decimal(10**19), None], pa.decimal128(20, 0), pa.decimal128(20, 0)),
    (PRICES, pa.decimal256(4, 2), pa.decimal128(4, 2)),
    ([np.float16(-0.5), None], pa.float16(), pa.float32()),
    ([True, None, False], pa.bool_(), pa.bool_()),
    (TEXTS, pa.large_string(), pa.string()),
    (TEXTS, pa.string_view(), pa.string()),
    (TEXTS, pa.dictionary(pa.int8(), pa.string()), pa.string()),
    ([date(1969, 12, 31), None], pa.date64(), pa.date32()),
    ([time(23, 59, 59), None], pa.time32("s"), pa.time64("us")),
    ([time(0, 0, 0, 1), None], pa.time64("ns"), pa.time64("us")),
    (TIMES, pa.timestamp("s", "Asia/Tokyo"), UTC_MICROSECONDS),
    (TIMES, pa.timestamp("ns", "UTC"), UTC_MICROSECONDS),
    (LISTS, pa.large_list(pa.int64()), LONGS),
    (LISTS, pa.list_view(pa.int64()), LONGS),
    (LISTS, pa.list_(pa.uint64()), LONGS),
    ([[1, 2], None, [None, 4]], pa.list_(pa.int64(), 2), LONGS),
    ([{"x": 1}, None, {"x": None}], pa.struct({"x": pa.int8()}), pa.struct({"x": pa.int32()})),
    (
        [[("a", 1)], None, []],
        pa.map_(pa.large_string(), pa.int8()),
        pa.map_(pa.string(), pa.int32()),
    ),
]


@pytest.mark.parametrize(("values", "given", "stored"), LAYOUTS, ids=[str(x[1]) for x in LAYOUTS])
def test_sliced_chunks_keep_their_values(catalog, values, given, stored):
    array = pa.array(values * 7, given)
    chunks = pa.chunked_array([array.slice(1, 9), array.slice(3, 0), array.slice(11)])
    column = catalog.create_table("a.b", rows=pa.table({"x": chunks})).scan().to_arrow()["x"]
    column.validate(full=True)
    assert column.type == stored
    assert column.to_pylist() == chunks.to_pylist()


def test_list_views_may_overlap_and_go_backwards(catalog):
    views = pa.ListViewArray.from_arrays([2, 0, 1], [2, 3, 1], [1, 2, 3, 4])
    table = catalog.create_table("a.b", rows=pa.table({"x": views}))
    assert table.scan().to_arrow()["x"].to_pylist() == [[3, 4], [1, 2, 3], [2]]


def test_unsigned_longs_in_a_file_become_longs(catalog):
    pq.write_table(pa.table({"x": pa.array([7], pa.uint64())}), "rows.parquet")
    table = catalog.create_table("a.b", rows=vecberg.read_files("rows.parquet"))
    assert table.scan().to_arrow()["x"].type == pa.int64()


@pytest.mark.parametrize(
    ("array", "words"),
    [
        (pa.array([1, 2**63], pa.uint64()), "row 2.*out of range"),
        (pa.array([1000, 1001], pa.timestamp("ns")), "row 2.*finer than a microsecond"),
        (pa.array([b"a", b"\xff"]).view(pa.string()), "row 2.*not UTF-8"),
        (pa.array([b"a", b"\xc5", b"\xbc"]).view(pa.string()), "row 2.*not UTF-8"),
        (pa.array([-99, -100], pa.decimal128(3, 0)).view(pa.decimal128(2, 0)), "row 2.*range"),
        (pa.array([0, 86_400_000_000]).view(pa.time64("us")), "row 2.*within a day"),
        (pa.array([-1], pa.int32()).view(pa.time32("s")), "within a day"),
        (pa.array([1], pa.duration("s")), "duration"),
        (pa.array([None]), '"x"'),
    ],
)
def test_what_a_table_cannot_hold_is_refused(catalog, array, words):
    with pytest.raises(vecberg.VecbergError, match=words):
        catalog.create_table("a.b", rows=pa.table({"x": array}))
    assert catalog.list_tables() == []
