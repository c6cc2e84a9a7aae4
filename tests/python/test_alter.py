"""Schema and partition evolution, and properties, as Vecberg and PyIceberg then read them."""

import json
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyiceberg.transforms import IdentityTransform
from support import DIMENSION, by_id, item_rows, vectors

import vecberg

ROWS = pa.table(
    {
        "id": pa.array([1, 2], pa.int32()),
        "price": pa.array([Decimal("1.50"), None], pa.decimal128(5, 2)),
        "home": [{"city": "Oslo", "zip": "0150"}, {"city": "Lima", "zip": None}],
        "lines": [[{"sku": "a"}], []],
        "weights": pa.array([[0.5], []], pa.list_(pa.float32())),
    }
)


@pytest.fixture
def orders(catalog):
    return catalog.create_table("shop.orders", rows=ROWS, key="id", partition_by="bucket(4, id)")


@pytest.fixture
def read_by_both(pyiceberg_catalog):
    def read(table):
        rows = by_id(table.scan().to_arrow())
        assert by_id(pyiceberg_catalog.load_table(table.name()).scan().to_arrow()) == rows
        return rows

    return read


def stored(table):
    return json.loads(Path(table.metadata_location.removeprefix("file://")).read_text())


def test_earlier_rows_read_in_the_new_columns(orders, read_by_both):
    orders.alter(
        drop_columns="home.zip",
        rename_columns={"price": "total", "home.city": "town"},
        add_columns={"lines.element.units": "int", "tags": "map<string, list<decimal(9, 2)>>"},
        types={"id": "long", "total": "decimal(9, 2)", "weights": "list<double>"},
        docs={"total": "With tax"},
    )
    orders.append(pa.table({"id": [2**40], "lines": [[{"sku": "b", "units": 3}]]}))
    first, _, third = read_by_both(orders)
    assert first == {
        "id": 1,
        "total": Decimal("1.50"),
        "home": {"town": "Oslo"},
        "lines": [{"sku": "a", "units": None}],
        "weights": [0.5],
        "tags": None,
    }
    assert third["lines"] == [{"sku": "b", "units": 3}]
    earlier = orders.scan(snapshot_id=orders.snapshots()[0].snapshot_id).to_arrow()
    assert by_id(earlier) == by_id(ROWS)


def test_a_column_added_again_does_not_bring_its_values_back(orders, read_by_both):
    orders.alter(drop_columns="price", add_columns={"price": "decimal(5, 2)"})
    assert [row["price"] for row in read_by_both(orders)] == [None, None]


def test_union_adds_only_what_is_missing(orders):
    schema = pa.schema(
        [
            ("ID", pa.int64()),
            pa.field("note", pa.string(), nullable=False),
            ("seen", pa.timestamp("ns", "UTC")),
            ("home", pa.struct([("floor", pa.int32())])),
        ]
    )
    orders.alter(union_by_name=schema)
    columns = {column["name"]: column for column in orders.describe()["columns"]}
    assert list(columns) == [*ROWS.column_names, "note", "seen"]
    assert (columns["id"]["type"], columns["seen"]["type"]) == ("int", "timestamptz")
    assert not columns["note"]["required"]
    assert columns["home"]["type"] == "struct<city: string, zip: string, floor: int>"
    location = orders.metadata_location
    assert orders.alter(union_by_name=schema).metadata_location == location


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"drop_columns": "id"}, "part of the table's key"),
        ({"drop_columns": "id", "key": (), "drop_partitions": "id_bucket_4"}, "was partitioned by"),
        ({"drop_columns": "prize"}, 'did you mean "price"'),
        ({"drop_columns": "lines.element.sku"}, "no column would be left"),
        ({"drop_columns": "weights.element"}, "not a column"),
        ({"make_optional": "id"}, "part of the table's key"),
        ({"rename_columns": {"price": "HOME"}}, 'already a column "home"'),
        ({"rename_columns": {"price": "id_bucket_4"}}, "both be named"),
        ({"add_columns": {"price.x": "int"}}, "no struct"),
        ({"add_columns": {"x": "map<int>"}}, "is no type"),
        ({"add_columns": {"x": "struct<a: int, a: int>"}}, "two columns"),
        ({"add_columns": {"x": "timestamp_ns"}}, "format-version=3"),
        ({"types": {"price": "decimal(9, 3)"}}, "cannot change"),
        ({"types": {"id": "string"}}, "cannot change"),
        ({"key": "price"}, "it is optional"),
        ({"defaults": {"price": "1"}}, "format-version=3"),
        ({"vectors": {"home": 3}}, "cannot be a vector column"),
        ({"add_partitions": "bucket(4, id)"}, "repeats"),
        ({"drop_partitions": "price"}, "not partitioned by"),
        ({"set_properties": {"format-version": 1}}, "can only rise"),
        ({"set_properties": {"commit.retry.num-retries": "many"}}, "whole number"),
        ({"set_properties": {"gc.enabled": "never"}}, "true or false"),
        ({"set_properties": {"vector.column.1.metric": "dot"}}, "reserved"),
        ({"remove_properties": "vector.index.puffin"}, "reserved"),
    ],
)
def test_a_refused_change_commits_no_part(orders, change, message):
    location = orders.metadata_location
    with pytest.raises(vecberg.InvalidInputError, match=message):
        orders.alter(docs={"lines": "Ordered"}, **change)
    assert orders.refresh().metadata_location == location


def test_a_column_that_another_engine_sorts_by_stays(orders, pyiceberg_catalog):
    with pyiceberg_catalog.load_table("shop.orders").update_sort_order() as order:
        order.asc("price", IdentityTransform())
    with pytest.raises(vecberg.InvalidInputError, match="sorted by it"):
        orders.alter(drop_columns="price")


def test_a_stale_handle_builds_on_the_latest_columns(orders, catalog):
    catalog.load_table("shop.orders").alter(add_columns={"a": "int"})
    orders.alter(add_columns={"b": "int"})
    ids = [column["id"] for column in orders.describe()["columns"]]
    assert orders.schema().names[-2:] == ["a", "b"]
    assert len(set(ids)) == len(ids)


@pytest.mark.parametrize("version", [1, 2])
def test_files_of_every_partitioning_stay_readable(catalog, read_by_both, version):
    table = catalog.create_table(
        "shop.items",
        rows=item_rows(0, 300),
        partition_by="day(ts)",
        properties={"format-version": version},
    )
    table.alter(drop_partitions="day(ts)", add_partitions=["month(ts)", "bucket(2, id)"])
    table.append(item_rows(300, 10))
    table.alter(drop_partitions=["ts_month", "bucket(2, id)"], add_partitions="day(ts)")
    table.append(item_rows(310, 10))
    assert [row["id"] for row in read_by_both(table)] == list(range(320))
    metadata = stored(table)
    assert metadata["default-spec-id"] == (2 if version == 1 else 0)
    assert metadata["last-partition-id"] == (1003 if version == 1 else 1002)


def test_a_field_emptied_in_version_1_comes_back_in_its_place(catalog, read_by_both):
    table = catalog.create_table(
        "shop.items", rows=item_rows(0, 2), partition_by="title", properties={"format-version": 1}
    )
    table.alter(drop_partitions="title").append(item_rows(2, 2))
    table.alter(set_properties={"format-version": 2}, add_partitions="title")
    assert table.describe()["partition_by"] == ["title"]
    assert len(read_by_both(table.refresh())) == 4


def test_a_former_partition_column_may_have_been_dropped_elsewhere(
    catalog, pyiceberg_catalog, read_by_both
):
    table = catalog.create_table("shop.items", rows=item_rows(0, 5), partition_by="title")
    table.alter(drop_partitions="title")
    pyiceberg_catalog.load_table("shop.items").update_schema().delete_column("title").commit()
    table.refresh().alter(add_partitions="day(ts)")
    table.append(item_rows(5, 5).drop_columns("title"))
    assert len(read_by_both(table)) == 10


def test_an_upgraded_table_takes_writes_and_defaults(catalog, read_by_both):
    rows = ROWS.select(["id"])
    table = catalog.create_table("shop.orders", rows=rows, properties={"format-version": 1})
    table.set_properties({"format-version": 2}).append(pa.table({"id": [3]}))
    table.alter(
        set_properties={"format-version": 3},
        add_columns={"state": "string", "due": "timestamptz", "units": "int"},
        defaults={"state": "new", "due": "2026-03-01T10:00+01:00", "units": 1},
    )
    table.alter(defaults={"state": "open"}).append(pa.table({"id": [4]}))
    rows = read_by_both(table)
    assert [row["state"] for row in rows] == ["new", "new", "new", "open"]
    assert {(row["units"], row["due"].hour) for row in rows} == {(1, 9)}
    assert table.describe()["format_version"] == 3
    assert "format-version" not in table.properties


def test_imported_files_follow_a_rename(catalog, pyiceberg_catalog, read_by_both, tmp_path):
    rows = pa.table({"id": [1], "name": ["mug"]})
    pq.write_table(rows, tmp_path / "plain.parquet")
    pyiceberg_catalog.create_namespace("shop")
    theirs = pyiceberg_catalog.create_table("shop.imported", rows.schema)
    theirs.add_files([str(tmp_path / "plain.parquet")])
    table = catalog.load_table("shop.imported").alter(rename_columns={"name": "title"})
    assert read_by_both(table) == [{"id": 1, "title": "mug"}]


def test_a_vector_column_keeps_its_definition_until_it_is_dropped(items):
    items.alter(rename_columns={"emb": "old"}, vectors={"new": 3})
    assert items.search(vectors(500)[7], k=1, column="old").to_numpy("id")[0] == 7
    with pytest.raises(vecberg.InvalidInputError, match="expects 3"):
        items.append(pa.table({"id": [1], "new": [[1.0]]}))
    with pytest.raises(vecberg.InvalidInputError, match=f"has {DIMENSION} dimensions"):
        items.alter(vectors={"old": 5})
    items.alter(drop_columns=["old", "new"])
    assert not [key for key in items.properties if key.startswith("vector.column.")]


def test_properties_are_shared_with_other_engines(orders, pyiceberg_catalog):
    orders.set_properties({"owner": "żaneta", "gc.enabled": False, "old": 1})
    orders.remove_properties("old", "never set")
    theirs = pyiceberg_catalog.load_table("shop.orders").properties
    assert theirs == orders.properties == {"owner": "żaneta", "gc.enabled": "false"}


def test_the_command_alters_in_one_commit(cli, orders):
    versions = len(stored(orders)["metadata-log"])
    result = cli(
        *("alter", "shop.orders", "--add", "spot=struct<x: double, y: double>", "--drop", "lines"),
        *("--rename", "price=total", "--type", "id=long", "--dimension", "weights=1", "--no-key"),
        *("--optional", "id", "--partition", "home.city", "--drop-partition", "bucket(4, id)"),
        *("--property", "owner=me", "--doc", "total=With tax"),
    )
    assert result.stdout == "Altered shop.orders.\n"
    table = cli.json("describe", "shop.orders")
    assert orders.refresh().schema().names == ["id", "total", "home", "weights", "spot"]
    assert (table["key"], table["partition_by"]) == ([], ["home.city"])
    assert table["columns"][3]["dimension"] == 1
    assert len(stored(orders.refresh())["metadata-log"]) == versions + 1
    assert "say what is to change" in cli("alter", "shop.orders", status=2).stderr


def test_a_columns_own_settings_follow_it(orders, pyiceberg_catalog):
    metrics, bloom = "write.metadata.metrics.column.", "write.parquet.bloom-filter-enabled.column."
    orders.set_properties(
        {f"{metrics}home.zip": "none", f"{metrics}price": "full", f"{bloom}id": "true"}
    )
    orders.alter(rename_columns={"home": "address", "id": "number"}, drop_columns=["price"])
    assert stored(orders)["properties"] == {
        f"{metrics}address.zip": "none",
        f"{bloom}number": "true",
    }
    orders.append(pa.table({"number": [3], "address": [{"city": "Rome", "zip": "secret"}]}))
    files = [task.file for task in pyiceberg_catalog.load_table(orders.name()).scan().plan_files()]
    bounds = {bound for file in files for bound in file.lower_bounds.values()}
    assert bounds & {b"Rome", b"secret"} == {b"Rome"}
