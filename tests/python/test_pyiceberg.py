"""Vecberg and PyIceberg share tables."""

import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest
from pyiceberg import transforms
from support import by_id, item_rows, nearest, vectors

COLUMNS = {
    "id": pa.array([1, 2, 3], pa.int64()),
    "flag": pa.array([True, False, None]),
    "small": pa.array([-(2**31) + 8, 2**31 - 1, None], pa.int32()),
    "single": pa.array([-0.5, float("inf"), None], pa.float32()),
    "double": pa.array([1e-300, 2.5, None]),
    "price": pa.array([Decimal("-12.34"), Decimal("9999999.99"), None], pa.decimal128(9, 2)),
    "huge": pa.array([Decimal(10) ** 27, Decimal("-0.0000000001"), None], pa.decimal128(38, 10)),
    "day": pa.array([date(1969, 12, 31), date(2026, 3, 1), None]),
    "clock": pa.array([time(0, 0), time(23, 59, 59, 999999), None]),
    "local": pa.array([datetime(1969, 12, 31, 23, 59), datetime(2026, 3, 1, 9), None]),
    "ts": pa.array([datetime(1900, 1, 1, tzinfo=UTC), datetime(2026, 3, 1, 9, tzinfo=UTC), None]),
    "text": pa.array(["", "żółć / a=b 🧊 longer than any bound", None]),
    "bytes": pa.array([b"", b"\xff\x00" * 20, None]),
    "fixed": pa.array([b"abc", b"\0\0\xff", None], pa.binary(3)),
    "uid": pa.array([uuid.UUID(int=1).bytes, uuid.UUID(int=2**127).bytes, None], pa.uuid()),
    "tags": pa.array([[], ["a", None], None]),
    "point": pa.array([{"x": 1, "y": [1.5]}, {"x": None, "y": None}, {"x": 3, "y": []}]),
    "labels": pa.array([[("a", 1), ("b", None)], [], None], pa.map_(pa.string(), pa.int64())),
}
ALL_TYPES = pa.table(COLUMNS)

PARTITIONS = {
    "text": ("text", transforms.IdentityTransform()),
    "flag": ("flag", transforms.IdentityTransform()),
    "price": ("price", transforms.IdentityTransform()),
    "ts": ("ts", transforms.IdentityTransform()),
    "year(day)": ("day", transforms.YearTransform()),
    "month(local)": ("local", transforms.MonthTransform()),
    "day(ts)": ("ts", transforms.DayTransform()),
    "hour(ts)": ("ts", transforms.HourTransform()),
    "bucket(16, id)": ("id", transforms.BucketTransform(16)),
    "bucket(16, text)": ("text", transforms.BucketTransform(16)),
    "bucket(16, price)": ("price", transforms.BucketTransform(16)),
    "truncate(3, text)": ("text", transforms.TruncateTransform(3)),
    "truncate(4, small)": ("small", transforms.TruncateTransform(4)),
}


def partitions(table):
    return sorted(repr(task.file.partition) for task in table.scan().plan_files())


def test_pyiceberg_reads_every_type_that_we_write(catalog, pyiceberg_catalog):
    ours = catalog.create_table("lake.types", rows=ALL_TYPES)
    assert by_id(ours.scan()) == ALL_TYPES.to_pylist()
    theirs = pyiceberg_catalog.load_table("lake.types")
    assert by_id(theirs.scan().to_arrow()) == ALL_TYPES.to_pylist()
    for row_filter in ("price > 0.00", "text > 'ż'", "day > '2026-01-01'", "small > 0"):
        assert theirs.scan(row_filter).to_arrow()["id"].to_pylist() == [2]


def test_we_read_and_append_every_type_that_pyiceberg_writes(catalog, pyiceberg_catalog):
    pyiceberg_catalog.create_namespace("lake")
    theirs = pyiceberg_catalog.create_table("lake.types", ALL_TYPES.schema)
    theirs.append(ALL_TYPES.slice(0, 2))
    ours = catalog.load_table("lake.types")
    ours.append(ALL_TYPES.slice(2))
    assert by_id(ours.scan()) == by_id(theirs.refresh().scan().to_arrow()) == ALL_TYPES.to_pylist()


@pytest.mark.parametrize("field", PARTITIONS)
def test_both_put_rows_in_the_same_partitions(catalog, pyiceberg_catalog, field):
    column, transform = PARTITIONS[field]
    rows = ALL_TYPES.select(list(dict.fromkeys(["id", column])))
    catalog.create_table("lake.ours", rows=rows, partition_by=field)
    theirs = pyiceberg_catalog.create_table("lake.theirs", rows.schema)
    with theirs.update_spec() as spec:
        spec.add_field(column, transform)
    theirs.append(rows)

    ours = pyiceberg_catalog.load_table("lake.ours")
    assert ours.spec().fields[0].transform == transform
    assert partitions(ours) == partitions(theirs)
    assert by_id(ours.scan().to_arrow()) == rows.to_pylist()
    catalog.load_table("lake.theirs").append(rows)
    assert partitions(theirs.refresh()) == sorted(2 * partitions(ours))
    assert by_id(catalog.load_table("lake.theirs").scan())[::2] == rows.to_pylist()


def test_pyiceberg_reads_and_appends_to_our_indexed_table(catalog, pyiceberg_catalog):
    first, second = item_rows(0, 500), item_rows(500, 50)
    ours = catalog.create_table("shop.items", rows=first, vectors="emb", partition_by="day(ts)")
    ours.create_index()
    theirs = pyiceberg_catalog.load_table("shop.items")
    assert by_id(theirs.scan().to_arrow()) == first.to_pylist()
    assert theirs.inspect.snapshots()["operation"].to_pylist() == ["append", "replace"]

    theirs.append(second)
    hits = ours.refresh().search(vectors(50, seed=500)[3], k=1)
    assert hits.to_numpy("id").tolist() == [503]
    assert (hits.mode, hits.snapshot_id) == ("mixed", theirs.current_snapshot().snapshot_id)
    assert hits.reasons

    ours.append(item_rows(550, 10))
    assert theirs.refresh().scan().to_arrow().num_rows == 560


def test_we_search_index_and_append_to_its_table(catalog, pyiceberg_catalog):
    rows = item_rows(0, 500)
    pyiceberg_catalog.create_namespace("shop")
    theirs = pyiceberg_catalog.create_table("shop.items", rows.schema)
    theirs.append(rows)
    first = theirs.current_snapshot().snapshot_id

    ours = catalog.load_table("shop.items")
    query = vectors(500)[7]
    assert ours.search(query, column="emb").to_numpy("id").tolist() == nearest(vectors(500), query)
    ours.create_index("emb", metric="cosine")
    ours.append(item_rows(500, 50))
    hits = ours.search(query)
    assert (hits.to_pylist()[0]["title"], hits.mode) == ("item 7", "index")

    assert by_id(theirs.refresh().scan().to_arrow()) == by_id(ours.scan())
    assert [s.snapshot_id for s in ours.snapshots()] == [s.snapshot_id for s in theirs.snapshots()]
    assert by_id(ours.scan(snapshot_id=first)) == rows.to_pylist()
    assert by_id(theirs.scan(snapshot_id=first).to_arrow()) == rows.to_pylist()


def test_we_follow_its_schema_changes_and_rewrites(items, pyiceberg_catalog):
    items.create_index()
    theirs = pyiceberg_catalog.load_table("shop.items")
    with theirs.update_schema() as schema:
        schema.rename_column("title", "name")
        schema.union_by_name(pa.schema({"stock": pa.int32()}))
    theirs.delete("id = 7")

    assert by_id(items.refresh().scan()) == by_id(theirs.scan().to_arrow())
    hits = items.search(vectors(500)[7])
    assert hits.to_numpy("id").tolist() == nearest(vectors(500), vectors(500)[7], k=11)[1:]
