"""Spark and Vecberg take turns on the same tables, in every format version."""

import os
import re
import time
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest
from python.support import by_id, ids_of, item_rows, nearest, table_files, vectors
from spark import CATALOG, spark_session

import vecberg

versions = pytest.mark.parametrize("version", [1, 2, 3])

# Each column's value for the rows of `range()`.
COLUMNS = {
    "flag boolean": "id % 2 = 0",
    "small int": "id - 20",
    "single float": "CASE id WHEN 5 THEN 'inf' ELSE CAST(id / 4 AS string) END",
    "wide double": "id / 3",
    "price decimal(9, 2)": "(id - 20) * 1.25",
    "huge decimal(38, 10)": "id * 123456789012345678.5",
    "day date": "date_add(DATE '1969-12-01', CAST(id * 3 AS int))",
    "local timestamp_ntz": "timestamp_micros(id * 1000001 - 7)",
    "ts timestamp": "timestamp_seconds((id - 20) * 20000)",
    "text string": "concat('é/ ', id % 3, repeat('x', CAST(id AS int)))",
    "blob binary": "unhex(hex(id * 255))",
    "tags array<string>": "array(CAST(id AS string), NULL)",
    "attrs map<string, int>": "map('k', id)",
    "names map<int, array<double>>": "map(id, array(id / 2))",
    "place struct<zip: int, town: string>": "struct(nullif(id, 3), 'town')",
}
FILTERS = [
    "small BETWEEN -3 AND 4 OR place.zip IS NULL",
    "day < '1970-01-01' AND price >= -20.001",
    "ts >= '1969-12-31T12:00:00Z' AND ts < '1970-01-02T00:00:00Z'",
    "text LIKE 'é/ 1%' AND NOT flag",
    "id IN (1, 2, 33) OR single > 9",
    "array_contains(tags, '8') OR attrs['k'] = 9",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lake")


@pytest.fixture(scope="module")
def spark(folder):
    with spark_session(folder) as session:
        yield session


@pytest.fixture
def lake(spark, folder):
    return vecberg.load_catalog(CATALOG, uri=f"sqlite:///{folder}/catalog.db", warehouse=folder)


@pytest.fixture
def name(request):
    return "t." + re.sub(r"\W+", "_", request.node.name).strip("_")


def settings(version, **others):
    modes = {f"write.{write}.mode": "merge-on-read" for write in ("delete", "update", "merge")}
    return {"format-version": str(version)} | (modes if version > 1 else {}) | others


def create_in_spark(spark, name, columns, partition_by, properties):
    listed = ", ".join(f"'{key}' = '{value}'" for key, value in properties.items())
    partitioning = f"PARTITIONED BY ({partition_by})" if partition_by else ""
    spark.sql(
        f"CREATE TABLE {name} ({columns}) USING iceberg {partitioning} TBLPROPERTIES ({listed})"
    )


def every_type(first, end):
    parts = (column.split(" ", 1) for column in COLUMNS)
    values = (
        f"CASE WHEN id % 7 != 6 THEN CAST({value} AS {kind}) END {column}"
        for (column, kind), value in zip(parts, COLUMNS.values(), strict=True)
    )
    return f"SELECT id, {', '.join(values)} FROM range({first}, {end}, 1, 1)"


def assert_same_rows(spark, table, where="TRUE", columns=("*",)):
    theirs = spark.sql(f"SELECT {', '.join(columns)} FROM {table.name()} WHERE {where}").toArrow()
    ours = table.refresh().scan(where, selected_fields=columns).to_arrow()
    assert by_id(ours) == by_id(theirs), where
    assert ours.num_rows, where
    return ours


def delete_formats(spark, name):
    return {row[0] for row in spark.sql(f"SELECT file_format FROM {name}.delete_files").collect()}


def java_table(spark, name):
    return spark._jvm.org.apache.iceberg.spark.Spark3Util.loadIcebergTable(
        spark._jsparkSession, name
    )


@pytest.mark.parametrize(
    ("version", "form"), [(1, "parquet"), (2, "parquet"), (3, "parquet"), (2, "avro")]
)
def test_we_read_what_spark_writes(spark, lake, name, version, form):
    properties = settings(version, **{"write.format.default": form})
    create_in_spark(spark, name, ", ".join(["id long", *COLUMNS]), "month(day), flag", properties)
    spark.sql(f"INSERT INTO {name} {every_type(0, 30)}")
    spark.sql(f"ALTER TABLE {name} DROP PARTITION FIELD flag")
    spark.sql(f"ALTER TABLE {name} ADD PARTITION FIELD bucket(2, id)")
    spark.sql(f"ALTER TABLE {name} ADD PARTITION FIELD truncate(4, text)")
    spark.sql(f"INSERT INTO {name} {every_type(30, 50)}")
    spark.sql(f"DELETE FROM {name} WHERE id % 5 = 4")
    spark.sql(f"UPDATE {name} SET wide = wide + 1 WHERE id % 10 = 0")
    assert delete_formats(spark, name) == {1: set(), 2: {form.upper()}, 3: {"PUFFIN"}}[version]
    table = lake.load_table(name)
    before = assert_same_rows(spark, table)
    snapshot_id = table.current_snapshot().snapshot_id
    verdicts = spark.sql(
        f"SELECT id, _pos, _file, array({', '.join(FILTERS)}) AS passes FROM {name}"
    ).collect()
    for number, where in enumerate(FILTERS):
        found = table.scan(where, selected_fields=["id", "_pos", "_file"]).to_pylist()
        assert {tuple(row.values()) for row in found} == {
            row[:3] for row in verdicts if row.passes[number]
        }, where

    for change in [
        "ALTER COLUMN small TYPE long",
        "ALTER COLUMN single TYPE double",
        "ALTER COLUMN price TYPE decimal(20, 2)",
        "RENAME COLUMN place.town TO city",
        "ADD COLUMN place.floor int",
        "DROP COLUMN blob",
        "ADD COLUMN blob string FIRST",
    ]:
        spark.sql(f"ALTER TABLE {name} {change}")
    spark.sql(f"UPDATE {name} SET small = 5000000000, blob = 'new' WHERE id = 1")
    assert_same_rows(spark, table)
    assert_same_rows(spark, table, "small > 25 OR price < -20 OR single = 0.25")
    assert table.scan(snapshot_id=snapshot_id).to_arrow() == before


@versions
def test_spark_reads_what_we_write(spark, lake, name, version):
    rows = spark.sql(every_type(0, 50)).toArrow()
    table = lake.create_table(
        name,
        rows=rows.slice(0, 30),
        key="id",
        partition_by=["day(ts)", "truncate(4, text)"],
        properties={"format-version": version},
    )
    table.alter(add_partitions=["bucket(2, price)"], drop_partitions=["day(ts)"])
    table.append(rows.slice(30, 10))
    table.delete("id % 5 = 4")
    table.update("id % 10 = 0", set="wide = wide + 1")
    table.upsert(rows.slice(36))
    assert delete_formats(spark, name) == {1: set(), 2: {"PARQUET"}, 3: {"PUFFIN"}}[version]
    found = assert_same_rows(spark, table)
    assert sorted(found["id"].to_pylist()) == [i for i in range(50) if i % 5 != 4 or i >= 36]
    for where in FILTERS:
        assert_same_rows(spark, table, where, ["id"])

    table.alter(
        types={"small": "long", "single": "double", "price": "decimal(20, 2)"},
        rename_columns={"place.town": "city"},
        drop_columns=["blob"],
        add_columns={"note": "string"},
    )
    table.append([{"id": 99, "small": 5_000_000_000, "note": "new"}])
    spark.sql(f"DELETE FROM {name} WHERE id % 4 = 1")
    table.delete("id % 4 = 2")
    assert {i % 4 for i in assert_same_rows(spark, table)["id"].to_pylist()} == {0, 3}


def test_row_lineage_survives_both_engines(spark, lake, name):
    columns = ["id", "n", "_row_id", "_last_updated_sequence_number"]
    create_in_spark(spark, name, "id long, n long", "", settings(2))
    spark.sql(f"INSERT INTO {name} SELECT id, 0 FROM range(0, 10, 1, 1)")
    spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('format-version' = '3')")
    table = lake.load_table(name)
    table.append({"id": list(range(10, 20)), "n": [0] * 10})
    first = by_id(assert_same_rows(spark, table, columns=columns))
    assert len({row["_row_id"] for row in first} - {None}) == 20
    spark.sql(f"UPDATE {name} SET n = 1 WHERE id IN (1, 11)")
    table.update("id IN (2, 12)", set="n = 2")
    table.optimize()
    last = by_id(assert_same_rows(spark, table, columns=columns))
    for old, new in zip(first, last, strict=True):
        assert new["_row_id"] == old["_row_id"]
        assert new[columns[3]] == {0: old[columns[3]], 1: 3, 2: 4}[new["n"]]


def test_default_values_fill_old_files_and_new_rows(spark, lake, name):
    # Iceberg 1.10's vectorised reader fails on the default of a decimal.
    properties = settings(3, **{"read.parquet.vectorization.enabled": "false"})
    create_in_spark(spark, name, "id long", "", properties)
    spark.sql(f"INSERT INTO {name} VALUES (1)")
    iceberg = spark._jvm.org.apache.iceberg
    change = java_table(spark, name).updateSchema()
    defaults = {
        "brand": ("string", "none"),
        "price": ("decimal(9, 2)", "1.50"),
        "day": ("date", "2026-03-01"),
        "ts": ("timestamptz", "2026-03-01T09:00:00+00:00"),
    }
    for column, (type_name, text) in defaults.items():
        kind = iceberg.types.Types.fromPrimitiveString(type_name)
        value = spark._jvm.java.math.BigDecimal(text) if column == "price" else text
        change.addRequiredColumn(column, kind, iceberg.expressions.Expressions.lit(value))
    change.updateColumnDefault("brand", iceberg.expressions.Expressions.lit("later")).commit()
    table = lake.load_table(name)
    table.append({"id": [2]})
    rows = by_id(assert_same_rows(spark, table))
    assert [row["brand"] for row in rows] == ["none", "later"]
    assert {row["ts"] for row in rows} == {datetime(2026, 3, 1, 9, tzinfo=UTC)}
    assert table.scan("brand = 'none' AND price = 1.5").to_pylist() == rows[:1]


def test_java_reads_the_types_that_spark_lacks(spark, lake, name):
    rows = pa.table(
        {
            "id": [1, 2],
            "ns": pa.array([-1, 1_772_355_600_123_456_789], pa.timestamp("ns", "UTC")),
            "clock": pa.array([1, 34_200_000_000], pa.time64("us")),
            "key": pa.array([bytes(16), bytes(range(240, 256))], pa.uuid()),
        }
    )
    partition_by = ["hour(ns)", "bucket(8, ns)", "bucket(8, key)"]
    table = lake.create_table(name, rows=rows, partition_by=partition_by, properties=settings(3))
    iceberg = spark._jvm.org.apache.iceberg
    instant = "2026-03-01T09:00:00.123456789+00:00"
    equal = iceberg.expressions.Expressions.equal("ns", instant)
    opened = java_table(spark, name)
    assert len(list(opened.newScan().filter(equal).planFiles().iterator())) == 1
    records = iceberg.data.IcebergGenerics.read(opened).build().iterator()
    assert sorted(record.toString() for record in records) == [
        "Record(1, 1969-12-31T23:59:59.999999999Z, 00:00:00.000001, " + str(UUID(int=0)) + ")",
        "Record(2, 2026-03-01T09:00:00.123456789Z, 09:30, f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfeff)",
    ]
    assert table.scan("ns = :t", params={"t": instant}).to_arrow()["id"].to_pylist() == [2]


def test_imported_files_are_read_by_name_and_partition(spark, lake, name, folder):
    source = folder / "plain"
    spark.sql("SELECT id, id % 2 AS odd FROM range(6)").write.partitionBy("odd").parquet(
        str(source)
    )
    create_in_spark(spark, name, "id long, odd int", "odd", settings(2))
    spark.sql(f"CALL system.add_files('{name}', '`parquet`.`{source}`')")
    spark.sql(f"ALTER TABLE {name} RENAME COLUMN id TO number")
    rows = lake.load_table(name).scan("odd = 1").to_pylist()
    assert sorted(rows, key=str) == [{"number": i, "odd": 1} for i in (1, 3, 5)]


def test_variants_and_orc_are_refused_only_when_they_are_needed(spark, lake, name):
    create_in_spark(spark, name, "id long, doc variant", "", settings(3))
    spark.sql(f"INSERT INTO {name} VALUES (1, parse_json('[1]'))")
    table = lake.load_table(name)
    assert table.scan(selected_fields="id").to_pylist() == [{"id": 1}]
    with pytest.raises(vecberg.VecbergError, match="variant"):
        table.scan().to_arrow()
    spark.sql(f"ALTER TABLE {name} DROP COLUMN doc")
    spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('write.format.default' = 'orc')")
    spark.sql(f"INSERT INTO {name} VALUES (2)")
    assert table.refresh().scan("id = 1").to_pylist() == [{"id": 1}]
    with pytest.raises(vecberg.VecbergError, match="ORC"):
        table.scan().to_arrow()


def assert_search_is_right(spark, table):
    rows = spark.sql(f"SELECT id, emb FROM {table.name()}").toArrow()
    matrix, ids = np.array(rows["emb"].to_pylist()), rows["id"].to_numpy()
    queries = np.concatenate([vectors(2000)[:10], -vectors(2000)[:10]])
    expected = [set(ids[nearest(matrix, query)]) for query in queries]
    found = table.refresh().search(queries, recall=0.99).to_numpy("id").reshape(-1, 10)
    assert set(found.flat) <= set(ids)
    assert all(len(set(row)) == 10 for row in found)
    assert sum(len(truth & set(row)) for truth, row in zip(expected, found, strict=True)) >= 190


def age_files(location):
    long_ago = time.time() - 10 * 86400
    for path in Path(location.removeprefix("file:")).rglob("*"):
        os.utime(path, (long_ago, long_ago))


@versions
def test_search_stays_right_through_sparks_upkeep(spark, lake, name, version):
    table = lake.create_table(
        name, rows=item_rows(0, 2000), vectors="emb", properties=settings(version)
    )
    table.create_index("emb")
    table.append(item_rows(2000, 500))
    stray = Path(table.describe()["location"].removeprefix("file:"), "data", "stray.parquet")
    stray.touch()
    steps = [
        f"""MERGE INTO {name} t USING (SELECT * FROM {name} WHERE id < 8) s ON t.id = s.id
            WHEN MATCHED AND t.id < 4 THEN DELETE
            WHEN MATCHED THEN UPDATE SET emb = transform(s.emb, x -> -x)""",
        f"CALL system.rewrite_manifests('{name}')",
        f"CALL system.rewrite_data_files('{name}', options => map('rewrite-all', 'true'))",
        f"CALL system.expire_snapshots('{name}', TIMESTAMP '2100-01-01', 1)",
        f"CALL system.remove_orphan_files('{name}')",
    ]
    for step in steps:
        age_files(table.describe()["location"])
        spark.sql(step).collect()
        assert_search_is_right(spark, table)
        if step is steps[-1]:
            assert not stray.exists()
            assert table.search(vectors(1)[0]).mode == "index"
        table.optimize()
        (status,) = table.index_status()
        assert status.covered_files == status.files, step
        assert table.search(vectors(1)[0]).mode == "index"
    assert_search_is_right(spark, table)


@versions
def test_the_streaming_reader_passes_over_index_commits(spark, lake, name, version, tmp_path):
    table = lake.create_table(
        name, rows=item_rows(0, 300), vectors="emb", properties=settings(version)
    )
    table.create_index("emb")
    table.append(item_rows(300, 200))
    table.optimize()
    table.append(item_rows(500, 100))
    assert "replace" in [snapshot.operation for snapshot in table.snapshots()]
    sink = f"streamed{version}"
    writer = spark.readStream.table(name).select("id").writeStream.format("memory").queryName(sink)
    query = writer.option("checkpointLocation", str(tmp_path / "checkpoint")).start()
    try:
        query.processAllAvailable()
    finally:
        query.stop()
    assert sorted(row.id for row in spark.table(sink).collect()) == list(range(600))


def spark_ids(spark, source):
    return sorted(row.id for row in spark.sql(f"SELECT id FROM {source}").collect())


@versions
def test_spark_reads_and_writes_what_has_evolved(spark, lake, name, version):
    rows = pa.table({"id": pa.array([1, 2], pa.int32()), "kind": ["a", "b"], "old": [0.5, 1.5]})
    table = lake.create_table(
        name, rows=rows, partition_by="kind", properties={"format-version": version}
    )
    table.create_tag("first").alter(
        drop_columns="old",
        rename_columns={"kind": "sort"},
        add_columns={"home": "struct<city: string>"},
        types={"id": "long"},
        drop_partitions="kind",
        add_partitions="bucket(2, id)",
    )
    table.append(pa.table({"id": [2**40], "home": [{"city": "Oslo"}]}))
    table.alter(set_properties={"format-version": min(version + 1, 3)}, add_partitions="sort")
    spark.sql(f"INSERT INTO {name} VALUES (3, 'b', NULL)")
    assert spark_ids(spark, f"{name} WHERE sort = 'b' OR home.city = 'Oslo'") == [2, 3, 2**40]
    assert spark_ids(spark, f"{name} VERSION AS OF 'first'") == [1, 2]
    assert ids_of(table.refresh()) == [1, 2, 3, 2**40]


def test_spark_agrees_on_what_is_left_after_a_clean_up(spark, lake, name):
    table = lake.create_table(name, rows=item_rows(0, 10), vectors="emb")
    table.create_branch("trial").append(item_rows(10, 5), branch="trial")
    spark.sql(f"ALTER TABLE {name} SET TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')")
    spark.sql(f"DELETE FROM {name} WHERE id = 3")
    table.refresh().create_tag("deleted").append(item_rows(20, 1))
    table.rollback_to_snapshot(table.refs()["deleted"].snapshot_id).append(item_rows(30, 1))
    spark.sql(f"CALL system.rewrite_data_files('{name}', options => map('rewrite-all', 'true'))")
    assert len(table.expire_snapshots(older_than="0s").snapshot_ids) == 3
    assert table.orphans(older_than="0s", delete=True, force=True) == []

    kept = [0, 1, 2, *range(4, 10)]
    assert spark_ids(spark, name) == [*kept, 30]
    assert spark_ids(spark, f"{name} VERSION AS OF 'deleted'") == kept
    assert spark_ids(spark, f"{name} VERSION AS OF 'trial'") == list(range(15))
    folder = table.describe()["location"].removeprefix("file:")
    needed = spark.sql(f"SELECT DISTINCT file_path FROM {name}.all_files").count()
    assert len([path for path in table_files(folder) if path.suffix == ".parquet"]) == needed
