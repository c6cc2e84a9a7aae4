"""Filters, held against SQLite, which has the same rules for NULL."""

import random
import sqlite3
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np
import pyarrow as pa
import pytest
from support import START, item_rows

import vecberg

WORDS = ["", "a", "ab", "abc", "abd", "b%", "b_c", "it's", "é", "éa", "zzz", "x" * 40]
DAY_ZERO = date(1969, 12, 20)
SCHEMA = pa.schema(
    {"id": pa.int64(), "n": pa.int32(), "x": pa.float64(), "s": pa.string(), "d": pa.date32()}
)
VALUES = {
    "n": lambda rng: rng.randint(-12, 12),
    "x": lambda rng: rng.randint(-8, 8) / 4,
    "s": lambda rng: rng.choice(WORDS),
    "d": lambda rng: DAY_ZERO + timedelta(days=rng.randint(0, 12) * 7),
}


def ids(table, row_filter, **params):
    rows = table.scan(row_filter, params=params, selected_fields="id").to_arrow()
    return sorted(rows["id"].to_pylist())


def literal(rng, column):
    if rng.random() < 0.05:
        return "NULL"
    if column == "n" and rng.random() < 0.3:
        return rng.choice(["2.5", "-2.5", "5000000000", "-5000000000", "1e1", "2147483647"])
    value = VALUES[column](rng)
    return str(value) if column in "nx" else "'" + str(value).replace("'", "''") + "'"


def condition(rng, depth):
    if depth and rng.random() < 0.7:
        left, right = condition(rng, depth - 1), condition(rng, depth - 1)
        return rng.choice([f"({left} AND {right})", f"({left} OR {right})", f"NOT ({left})"])
    column = rng.choice("nxsd")
    one, two, three = (literal(rng, column) for _ in range(3))
    operator = rng.choice(["=", "!=", "<", "<=", ">", ">="])
    negation = rng.choice(["", "NOT"])
    pattern = rng.choice(["a%", "ab%", "%b%", "_", "é%", "a_c", "b!%", "b!_%", "%", "x%x", "ab"])
    return rng.choice(
        [
            f"{column} {operator} {one}",
            f"{one} {operator} {column}",
            f"{column} {negation} IN ({one}, {two}, {three})",
            f"{column} {negation} BETWEEN {one} AND {two}",
            f"{column} IS {negation} NULL",
            f"s {negation} LIKE '{pattern}' ESCAPE '!'",
            f"n {operator} x",
            f"n * 2 - coalesce(x, 1) {operator} n % 5",
            f"({column} {operator} {one}) IS {negation} {rng.choice(['NULL', 'TRUE', 'FALSE'])}",
        ]
    )


@pytest.mark.parametrize(
    "partition_by",
    [[], ["n"], ["truncate(5, n)", "month(d)"], ["bucket(4, s)", "year(d)"], ["truncate(2, s)"]],
    ids=str,
)
def test_random_filters_agree_with_sqlite(catalog, partition_by):
    rng = random.Random(str(partition_by))
    rows = [
        {"id": i} | {c: None if rng.random() < 0.15 else make(rng) for c, make in VALUES.items()}
        for i in range(120)
    ]
    rows.sort(key=lambda row: (row["n"] is None, row["n"]))
    table = catalog.create_table("t.rows", SCHEMA, partition_by=partition_by)
    for first in range(0, len(rows), 15):
        table.append(pa.Table.from_pylist(rows[first : first + 15], SCHEMA))
    oracle = sqlite3.connect(":memory:")
    oracle.execute("CREATE TABLE t (id INT, n INT, x REAL, s TEXT, d TEXT)")
    texts = [row | {"d": row["d"] and str(row["d"])} for row in rows]
    oracle.executemany("INSERT INTO t VALUES (:id, :n, :x, :s, :d)", texts)
    for _ in range(400):
        where = condition(rng, rng.randint(0, 3))
        expected = [i for (i,) in oracle.execute(f"SELECT id FROM t WHERE {where} ORDER BY id")]
        assert ids(table, where) == expected, where
    oracle.close()


@pytest.mark.parametrize(
    ("partition_by", "where", "files_left"),
    [
        ("day(ts)", "ts >= '2026-03-02T00:00Z' AND ts < '2026-03-03T00:00Z'", 1),
        ("bucket(8, id)", "id = 77", 1),
        ("truncate(100, id)", "id BETWEEN 150 AND 299", 2),
        ("truncate(6, title)", "title LIKE 'item 3%'", 1),
    ],
)
def test_files_that_cannot_match_are_not_opened(
    catalog, warehouse, partition_by, where, files_left
):
    table = catalog.create_table(
        "t.rows",
        rows=item_rows(0, 900),
        partition_by=partition_by,
        properties={"write.metadata.metrics.default": "none"},
    )
    found = table.scan(where, selected_fields=["id", "_file"]).to_arrow()
    needed = {path.removeprefix("file://") for path in found["_file"].to_pylist()}
    assert len(needed) == files_left
    for path in warehouse.rglob("*.parquet"):
        if str(path) not in needed:
            path.unlink()
    assert ids(table, where) == sorted(found["id"].to_pylist())


def test_manifests_that_cannot_match_are_not_read(catalog, warehouse):
    table = catalog.create_table("t.rows", rows=item_rows(0, 10), partition_by="day(ts)")
    first_day = [path for path in warehouse.rglob("*.avro") if not path.name.startswith("snap")]
    table.append(item_rows(1000, 10))
    for path in first_day:
        path.unlink()
    late = START + timedelta(days=2)
    assert ids(catalog.load_table("t.rows"), "ts > :t", t=late) == list(range(1000, 1010))


def test_parameters_stay_values(items):
    assert ids(items, "title = :t", t="x' OR '1' = '1") == []
    assert ids(items, "title = :t", t="item 7\0") == []
    assert ids(items, "title = ':t'", t="item 7") == []
    assert ids(items, "title = :t", t="item 7") == [7]


def test_an_optional_parameter_can_be_null(items):
    assert len(ids(items, ":n IS NULL OR id = :n", n=None)) == 500
    assert ids(items, ":n IS NULL OR id = :n", n=3) == [3]


@pytest.mark.parametrize(
    "wanted",
    [[3, 5], {3, 5}, range(3, 6, 2), np.array([3, 5]), pa.array([3, 5]), ["3", 5.0, 2**70, None]],
    ids=lambda wanted: type(wanted).__name__,
)
def test_a_list_parameter_may_be_any_collection(items, wanted):
    assert ids(items, "id IN :wanted", wanted=wanted) == [3, 5]
    assert ids(items, "id IN (:wanted)", wanted=wanted) == [3, 5]


def test_parameters_of_every_type_find_their_row(catalog):
    values = {
        "flag": pa.array([True]),
        "single": pa.array([0.1], pa.float32()),
        "price": pa.array([Decimal("12.50")], pa.decimal128(9, 2)),
        "day": pa.array([date(2026, 3, 1)]),
        "clock": pa.array([datetime(2026, 3, 1, 9, 30, 1, 5, UTC).time()]),
        "instant": pa.array([START]),
        "blob": pa.array([b"\0\xff"]),
        "key": pa.array([UUID(int=7).bytes], pa.uuid()),
    }
    table = catalog.create_table("t.rows", rows=pa.table({"id": [1]} | values))
    for name, value in values.items():
        assert ids(table, f"{name} = :v", v=value[0].as_py()) == [1], name
        assert ids(table, f"{name} != :v", v=value[0]) == [], name
    assert ids(table, "single = 0.1 AND single = :v", v=np.float32(0.1)) == [1]


def test_a_scan_keeps_its_parameters_as_they_were(items):
    wanted = [1]
    scan = items.scan("id IN :wanted", params={"wanted": wanted})
    wanted.append(2)
    assert scan.to_arrow().num_rows == scan.to_arrow().num_rows == 1


def test_the_limit_counts_matching_rows(items):
    assert items.scan("id % 100 = 0", limit=3).to_arrow()["id"].to_pylist() == [0, 100, 200]


def test_a_bad_filter_fails_where_it_is_written(items):
    with pytest.raises(vecberg.InvalidInputError, match=r'character 12.*did you mean "title"'):
        items.scan("id = 1 AND titel = 'x'")
    with pytest.raises(TypeError, match="'t' cannot hold a dict"):
        items.scan("id = :t", params={"t": {}})


def test_the_command_takes_filters_and_parameters(cli, items):
    def found(where, *params):
        options = [word for param in params for word in ("--param", param)]
        return [row["id"] for row in cli.json("scan", "shop.items", "--where", where, *options)]

    assert found("id = :n + 1 OR title = :t", "n=4", "t=item 9") == [5, 9]
    assert found("id IN :ids AND id > :n", "ids=1", "n=1", "ids=3", "ids=2") == [2, 3]
    assert (
        "no value was given for :n"
        in cli("scan", "shop.items", "--where", "id = :n", status=1).stderr
    )


def test_searches_match_the_same_rows_from_columns_in_memory(catalog):
    """Long enough for several blocks, of which the sorted `id` rules out some."""
    rng = random.Random(5)
    count = 20_000
    columns = {
        name: [None if rng.random() < 0.1 else value(rng) for _ in range(count)]
        for name, value in VALUES.items()
    }
    columns["x"][7] = float("nan")
    rows = pa.table({"id": range(count), **columns}, schema=SCHEMA)
    rows = rows.append_column("emb", pa.array([[float(row)] for row in range(count)]))
    table = catalog.create_table("a.b", rows=rows, vectors="emb")
    table.delete("id % 7 = 3 OR n = 0")
    filters = [condition(rng, 2) for _ in range(60)]
    filters += [f"{condition(rng, 0)} AND id >= {rng.randrange(count)}" for _ in range(30)]
    filters += ["id < 8192", "id = 8192 OR s = 'ab'", "12 / n = 3", "s = 'a' AND 1 = 1"]
    for text in filters:
        hits = table.search([-1.0], k=count, row_filter=text, selected_fields=["id"])
        assert hits.to_numpy("id").tolist() == ids(table, text), text


def test_a_new_filter_on_columns_in_memory_reads_no_file(catalog, warehouse):
    rows = {
        "id": np.arange(1000),
        "tenant": [f"t{row % 10}" for row in range(1000)],
        "tags": [[row % 3] for row in range(1000)],
        "where": [{"floor": row % 5} for row in range(1000)],
        "emb": np.arange(1000, dtype=np.float32)[:, None],
    }
    table = catalog.create_table(
        "a.b", rows=pa.table(rows | {"emb": list(rows["emb"])}), vectors="emb"
    )

    def nearest(tenant, floor):
        text = 'tenant = :t AND "where".floor >= :f AND tags IS NOT NULL AND id > 10'
        hits = table.search([0.0], 2, row_filter=text, params={"t": tenant, "f": floor})
        return hits.to_numpy("id").tolist()

    assert [nearest(f"t{tenant}", 1) for tenant in (1, 2, 3)] == [[11, 21], [12, 22], [13, 23]]
    for path in warehouse.rglob("*.parquet"):
        path.unlink()
    assert nearest("t4", 4) == [14, 24]
