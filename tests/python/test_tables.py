"""Creating, appending to and reading tables from Python."""

import contextlib
import gc
import signal
import sys
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from support import by_id, item_rows, table_files, vector_column, vectors

import vecberg

ROWS = item_rows(500, 20)

FORMS = {
    "table": lambda: ROWS,
    "batch": lambda: ROWS.to_batches()[0],
    "reader": lambda: ROWS.to_reader(max_chunksize=7),
    "reordered": lambda: ROWS.select(["emb", "ts", "title", "id"]),
    "pandas": lambda: ROWS.to_pandas(),
    "shuffled pandas": lambda: ROWS.to_pandas().sample(frac=1, random_state=0),
    "pandas with a named index": lambda: ROWS.to_pandas().set_index("id"),
    "polars": lambda: pl.DataFrame(ROWS),
    "columns": lambda: ROWS.to_pydict() | {"emb": vectors(20, seed=500)},
    "columns of doubles": lambda: (
        ROWS.to_pydict() | {"emb": np.asfortranarray(vectors(20, seed=500), np.float64)}
    ),
    "dicts": lambda: ROWS.to_pylist(),
}


@pytest.mark.parametrize("form", FORMS)
def test_rows_may_take_any_form(catalog, items, form):
    commit = items.append(FORMS[form]())
    assert (commit.added_rows, commit.snapshot_id) == (20, items.current_snapshot().snapshot_id)
    assert by_id(items.scan())[500:] == ROWS.to_pylist()
    created = catalog.create_table("shop.new", rows=FORMS[form](), vectors="emb")
    assert by_id(created.scan()) == ROWS.to_pylist()


def test_a_pandas_index_that_holds_data_is_never_lost(catalog, items):
    frame = ROWS.to_pandas().set_axis([f"doc-{number}" for number in range(20)])
    with pytest.raises(vecberg.InvalidInputError, match="__index_level_0__"):
        items.append(frame)
    (first,) = catalog.create_table("a.b", rows=frame).scan(limit=1)
    assert first["__index_level_0__"] == "doc-0"


def test_a_table_starts_empty_from_a_schema(catalog):
    table = catalog.create_table(
        "shop.items",
        ROWS.schema,
        vectors={"emb": 16},
        key="id",
        partition_by=["day(ts)"],
        properties={"commit.retry.num-retries": 3, "gc.enabled": True},
    )
    assert (table.name(), table.current_snapshot(), table.snapshots()) == ("shop.items", None, [])
    assert not table.schema().field("id").nullable
    assert table.properties["gc.enabled"] == "true"
    assert table.scan().to_arrow().num_rows == len(table.search(vectors(1)[0])) == 0
    assert "shop.items(id, title, ts, emb[16])" in repr(table)
    assert table.append(ROWS.slice(0, 0)).snapshot_id is None
    assert catalog.list_tables() == catalog.list_tables("shop") == ["shop.items"]
    with pytest.raises(vecberg.TableAlreadyExistsError, match=r"shop\.items"):
        catalog.create_table("shop.items", ROWS.schema)


def test_files_stream_into_a_table(catalog, items):
    pq.write_table(ROWS.drop_columns("emb"), "rows.parquet")
    np.save("emb.npy", vectors(20, seed=500))
    files = vecberg.read_files(Path("rows.parquet"), vectors={"emb": Path("emb.npy")})
    assert files.to_pylist() == ROWS.to_pylist()
    items.append(files)
    assert by_id(items.scan())[500:] == ROWS.to_pylist()
    assert "emb[16]" in repr(catalog.create_table("a.b", rows=files))


def test_a_handle_stays_on_its_snapshot_and_rebases_its_appends(catalog, items):
    other = catalog.load_table("shop.items")
    items.append(ROWS)
    assert other.scan().to_arrow().num_rows == 500
    other.append(item_rows(600, 5), snapshot_properties={"job": "late"})
    assert items.refresh().scan().to_arrow().num_rows == 525
    first, second, third = items.snapshots()
    assert (second.parent_snapshot_id, third.parent_snapshot_id) == (
        first.snapshot_id,
        second.snapshot_id,
    )
    assert (third.operation, third.summary["job"]) == ("append", "late")


def test_a_scan_keeps_its_rows_however_often_it_is_read(items):
    scan = items.scan(selected_fields=["id"])
    items.append(ROWS)
    assert scan.to_arrow().shape == scan.to_pandas().shape == pa.table(scan).shape == (500, 1)
    assert items.scan(limit=3).to_arrow().num_rows == 3
    assert items.scan(limit=0).to_arrow().num_rows == 0


@pytest.mark.parametrize("at", [{"ref": "main"}, {"as_of": "2999-01-01T00:00Z"}])
def test_a_scan_of_a_moving_point_keeps_its_rows_too(items, at):
    scan = items.scan(**at)
    items.append(ROWS)
    assert len(scan.to_arrow()) == len(scan.to_arrow()) == 500
    assert scan.snapshot_id == items.snapshots()[0].snapshot_id


def test_rows_of_an_empty_table_stay_empty(catalog):
    table = catalog.create_table("a.b", ROWS.schema, vectors={"emb": 16})
    scan, pairs = table.scan(), table.join()
    table.append(ROWS)
    assert [list(rows) for rows in (scan, scan, pairs, pairs)] == [[]] * 4


def test_a_join_is_read_again_in_the_columns_that_it_had(items):
    pairs = items.alter(rename_columns={"title": "name"}).join(k=1, selected_fields="name")
    assert pairs.to_arrow() == pairs.to_arrow()


def test_rows_iterate_as_dicts(items):
    hits = items.search(vectors(1)[0], k=3)
    assert list(hits) == hits.to_pylist()
    assert [row["id"] for row in items.scan("id < 3")] == [0, 1, 2]
    assert pl.DataFrame(items.scan()).schema == items.scan().to_polars().schema


def test_a_snapshot_id_may_be_text_as_in_json(items):
    as_text = items.describe()["snapshot_id"]
    assert items.scan(snapshot_id=as_text).snapshot_id == int(as_text)
    with pytest.raises(vecberg.InvalidInputError, match="'main' is not a snapshot id"):
        items.scan(snapshot_id="main")


def test_a_table_is_created_only_if_it_is_missing(catalog):
    assert not catalog.table_exists("a.b")
    for _ in range(2):
        table = catalog.create_table_if_not_exists("a.b", rows=ROWS, vectors="emb")
    assert catalog.table_exists("a.b")
    assert len(table.scan().to_arrow()) == 20


def test_an_update_takes_a_dict_whose_names_and_values_stay_text(catalog):
    name = 'a" = 1, "b'
    table = catalog.create_table("a.b", rows={"id": [1, 2], name: ["", ""], "emb": vectors(2)})
    values = {name: "'; --", "emb": vectors(1, seed=5)[0]}
    table.update("id = :id", values, params={"id": 2})
    with table.transaction() as transaction:
        transaction.update("id = 1", {name: None})
    first, second = by_id(table.scan())
    assert (first[name], second[name], second["emb"]) == (None, "'; --", values["emb"].tolist())


def test_time_travel_takes_a_datetime_text_or_milliseconds(items):
    first = items.current_snapshot()
    time.sleep(0.005)
    items.append(ROWS)
    elsewhere = first.committed_at.astimezone(timezone(timedelta(hours=9)))
    for as_of in (first.committed_at, elsewhere, elsewhere.isoformat(), first.timestamp_ms):
        assert items.scan(as_of=as_of).to_arrow().num_rows == 500
        assert items.search(vectors(1)[0], as_of=as_of).snapshot_id == first.snapshot_id
    assert items.scan(snapshot_id=first.snapshot_id).to_arrow().num_rows == 500
    assert items.scan(ref="main").to_arrow().num_rows == 520
    with pytest.raises(vecberg.VecbergError):
        items.scan(as_of=first.timestamp_ms - 60_000)
    with pytest.raises(vecberg.InvalidInputError, match="time zone"):
        items.scan(as_of=datetime(2026, 1, 1))


@pytest.mark.parametrize("to_form", [pa.table, pa.Table.to_pandas], ids=["arrow", "pandas"])
@pytest.mark.parametrize(
    "vector", [np.zeros(15), np.full(16, np.nan), np.full(16, np.inf)], ids=["short", "nan", "inf"]
)
def test_a_bad_vector_is_named_and_commits_nothing(items, warehouse, vector, to_form):
    matrix = list(vectors(20))
    matrix[12] = vector.astype(np.float32)
    before = table_files(warehouse)
    with pytest.raises(vecberg.InvalidInputError, match=r"row 1[23].*emb"):
        items.append(to_form(ROWS.set_column(3, "emb", vector_column(matrix))))
    assert table_files(warehouse) == before


def test_rows_that_are_no_table_are_refused(catalog, items):
    with pytest.raises(TypeError, match="not str"):
        items.append("day2.parquet")
    with pytest.raises(TypeError, match="rows="):
        catalog.create_table("a.b", ROWS)
    with pytest.raises(TypeError, match=r"'title'.*\[row\]"):
        items.append({"title": "one row, not one for each letter"})
    for given in [vectors(20), {"emb": vectors(20)}]:
        with pytest.raises(TypeError, match="give their values in the rows"):
            catalog.create_table("a.b", rows=ROWS, vectors=given)
    with pytest.raises(vecberg.InvalidInputError, match="length"):
        items.append({"id": [1, 2], "emb": vectors(3)})
    with pytest.raises(vecberg.InvalidInputError, match="colour"):
        items.append(pd.DataFrame({"id": [1], "colour": ["red"]}))


def test_a_source_that_fails_midway_commits_nothing(items, warehouse):
    def batches():
        yield from ROWS.to_batches()
        raise RuntimeError("the model is down")

    before = table_files(warehouse)
    with pytest.raises(vecberg.VecbergError, match="the model is down"):
        items.append(pa.RecordBatchReader.from_batches(ROWS.schema, batches()))
    assert table_files(warehouse) == before


def test_a_missing_table_is_named_and_creates_no_warehouse(catalog, warehouse):
    with pytest.raises(vecberg.NoSuchTableError, match=r"shop\.none"):
        catalog.load_table("shop.none")
    assert not warehouse.exists()


def test_a_truncated_input_file_is_named_and_commits_nothing(items, warehouse):
    for name in ("good.parquet", "cut.parquet"):
        pq.write_table(ROWS, name)
    Path("cut.parquet").write_bytes(Path("cut.parquet").read_bytes()[:-50])
    before = table_files(warehouse)
    with pytest.raises(vecberg.CorruptDataError, match=r"cut\.parquet"):
        items.append(vecberg.read_files(["good.parquet", "cut.parquet"]))
    assert table_files(warehouse) == before


def test_a_truncated_data_file_keeps_its_exception_in_mid_stream(items, warehouse):
    (path,) = warehouse.rglob("*.parquet")
    items.append(ROWS)
    path.write_bytes(path.read_bytes()[:-50])
    table = vecberg.load_catalog(warehouse=warehouse).load_table("shop.items")
    with pytest.raises(vecberg.CorruptDataError, match=path.name):
        table.scan().to_arrow()
    with pytest.raises(vecberg.CorruptDataError, match=path.name):
        table.search(vectors(1)[0])


@contextlib.contextmanager
def interrupted():
    """The block must end by a Ctrl-C that comes soon after its start."""
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    try:
        with pytest.raises(KeyboardInterrupt):
            yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_ctrl_c_stops_a_write_and_leaves_nothing(items, warehouse):
    endless = pa.concat_tables([item_rows(500, 10_000)] * 2000)
    before = table_files(warehouse)
    with interrupted():
        items.append(endless)
    with interrupted(), items.transaction() as transaction:
        transaction.append(endless)
    assert table_files(warehouse) == before


def test_ctrl_c_in_the_source_of_the_rows_is_no_error_of_the_write(catalog, items, warehouse):
    def slow_reader():
        def batches():
            yield from ROWS.to_batches()
            time.sleep(60)

        return pa.RecordBatchReader.from_batches(ROWS.schema, batches())

    before = table_files(warehouse)
    with interrupted():
        items.append(slow_reader())
    with interrupted():
        catalog.create_table("a.b", rows=slow_reader())
    assert table_files(warehouse) == before


def test_ctrl_c_stops_a_join_that_finds_nothing(catalog):
    table = catalog.create_table("a.b", rows={"emb": vectors(200_000)}, vectors="emb")
    pairs = table.join(max_distance=1e-9)
    with interrupted():
        pairs.to_arrow()


def test_calls_keep_no_reference_to_their_arguments(items):
    query, text, names = vectors(1)[0], "".join(["id < ", ":n"]), ["".join(["i", "d"])]
    held = [items, query, text, names, names[0], params := {"n": 9}]

    def call():
        given = {"row_filter": text, "params": params, "selected_fields": names}
        items.search(query, **given).to_numpy("id")
        items.scan(**given).to_arrow()
        items.join(**given).to_arrow()
        for wrong in [{"fallback": text}, {"snapshot_id": text}, {"column": text}, {"kk": text}]:
            with contextlib.suppress(vecberg.VecbergError, TypeError):
                items.search(query, **given, **wrong)

    def blocks_in_use():
        gc.collect()
        sys._clear_type_cache()
        return sys.getallocatedblocks()

    call()
    blocks, counts = blocks_in_use(), list(map(sys.getrefcount, held))
    for _ in range(300):
        call()
    assert blocks_in_use() - blocks < 150
    assert list(map(sys.getrefcount, held)) == counts
