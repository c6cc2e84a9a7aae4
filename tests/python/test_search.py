"""Searching from Python, and reading the result."""

import inspect
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import duckdb
import numpy as np
import pandas as pd
import polars
import pyarrow as pa
import pytest
from embeddings import clustered, indexed
from support import distances, item_rows, nearest, vectors

import vecberg

MATRIX = vectors(500)
QUERY = vectors(1, seed=99)[0]


@pytest.mark.parametrize("metric", ["l2", "cosine", "dot"])
def test_an_indexed_search_meets_its_recall_with_true_distances(catalog, metric):
    matrix = vectors(5000)
    table = catalog.create_table("a.b", rows={"id": np.arange(5000), "v": matrix}, vectors="v")
    commit = table.create_index(metric=metric)
    found = 0
    for query in vectors(100, seed=1):
        hits = table.search(query, fallback="error")
        ids = hits.to_numpy("id")
        expected = distances(matrix[ids], query, metric)
        np.testing.assert_allclose(hits.to_numpy("_distance"), expected, atol=1e-4)
        found += len(set(ids) & set(nearest(matrix, query, metric=metric)))
    assert found >= 950
    assert (hits.snapshot_id, hits.mode, hits.reasons) == (commit.snapshot_id, "index", [])
    assert hits.index_version == table.index_status()[0].index_version


def test_without_an_index_a_search_scans_and_says_so(items):
    hits = items.search(QUERY)
    assert hits.to_numpy("id").tolist() == nearest(MATRIX, QUERY)
    assert (len(hits), hits.mode, hits.index_version) == (10, "scan", None)
    assert hits.reasons
    assert hits.to_arrow().column_names == ["id", "title", "ts", "_distance"]
    assert "10 rows" in repr(hits)
    with pytest.raises(vecberg.IndexUnavailableError):
        items.search(QUERY, fallback="error")


def test_appended_rows_are_found_at_once_and_not_in_the_past(items):
    before = items.create_index().snapshot_id
    items.append(item_rows(500, 50))
    query = vectors(50, seed=500)[3]
    hits = items.search(query, k=1)
    assert (hits.to_numpy("id")[0], hits.mode) == (503, "index")
    assert items.search(query, snapshot_id=before).to_numpy("id").max() < 500


@pytest.mark.parametrize(
    "query",
    [
        QUERY.tolist(),
        tuple(QUERY),
        QUERY.astype(np.float64),
        QUERY.astype(">f4"),
        np.repeat(QUERY, 2)[::2],
        np.frombuffer(b"\0" + QUERY.tobytes(), np.float32, offset=1),
        pa.array(QUERY),
        pd.Series(QUERY),
        pa.array([QUERY])[0],
    ],
    ids=[
        "list",
        "tuple",
        "double",
        "big-endian",
        "strided",
        "unaligned",
        "arrow",
        "pandas",
        "cell",
    ],
)
def test_a_query_may_take_any_form(items, query):
    assert items.search(query, 5).to_numpy("id").tolist() == nearest(MATRIX, QUERY, 5)


def test_a_matrix_of_queries_numbers_its_rows(items):
    for queries in (MATRIX[:3], np.asfortranarray(MATRIX[:3]), pd.Series(list(MATRIX[:3]))):
        hits = items.search(queries, k=2)
        assert hits.to_numpy("_query").tolist() == [0, 0, 1, 1, 2, 2]
        assert hits.to_numpy("id")[::2].tolist() == [0, 1, 2]
    assert items.search(MATRIX[:1], k=1).to_numpy("_query").tolist() == [0]
    assert len(items.search(MATRIX[:0])) == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": QUERY[:-1]}, "15.*16|16.*15"),
        ({"query": np.full(16, np.nan)}, "NaN"),
        ({"query": "mug"}, "vector or a matrix"),
        ({"query": 1.5}, "vector or a matrix"),
        ({"query": [[1, 2], [3]]}, "vector or a matrix"),
        ({"query": np.zeros((1, 1, 16), np.float32)}, "vector or a matrix"),
        ({"k": 0}, "k must be at least 1"),
        ({"k": -1}, "k must be at least 1"),
        ({"recall": 0}, "recall"),
        ({"metric": "manhattan"}, "manhattan"),
        ({"fallback": "never"}, "fallback"),
        ({"snapshot_id": 0}, "snapshot id"),
        ({"selected_fields": ["id\0x"]}, "NUL"),
    ],
)
def test_a_wrong_value_is_explained(items, arguments, message):
    with pytest.raises(vecberg.InvalidInputError, match=message):
        items.search(**{"query": QUERY} | arguments)


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ([], {}, "missing the argument 'query'"),
        ([QUERY, 1, "id"], {}, "at most 2 positional"),
        ([QUERY, 1], {"k": 2}, "multiple values"),
        ([QUERY], {"limit": 2}, "unexpected keyword argument 'limit'"),
        ([QUERY], {"k": 2.5}, "k takes an integer, not float"),
        ([QUERY], {"selected_fields": [1]}, "selected_fields takes text, not int"),
    ],
)
def test_a_wrong_call_is_a_type_error(items, arguments, keywords, message):
    with pytest.raises(TypeError, match=message):
        items.search(*arguments, **keywords)


def test_the_documented_signature_is_the_real_one(items):
    defaults = {name: p.default for name, p in inspect.signature(items.search).parameters.items()}
    assert len(items.search(**defaults | {"query": QUERY})) == 10


def test_to_numpy_gives_every_kind_of_column(catalog):
    rows = {
        "small": pa.array([1, 2], pa.int32()),
        "real": [0.5, 1.5],
        "large": [2**62 + 1, None],
        "text": ["a", None],
        "flag": [True, False],
        "other": [None, [1.0, 2.0]],
        "v": np.float32([[0, 0], [3, 4]]),
    }
    hits = catalog.create_table("a.b", rows=rows, vectors="v").search([0, 0], selected_fields="*")
    assert (hits.to_numpy("small").dtype, hits.to_numpy("small").tolist()) == (np.int32, [1, 2])
    for name in ("real", "large", "text", "flag"):
        assert hits.to_numpy(name).tolist() == rows[name]
    assert hits.to_numpy("other").tolist() == [[None, None], [1, 2]]
    np.testing.assert_array_equal(hits.to_numpy("v"), rows["v"], strict=True)
    with pytest.raises(vecberg.VecbergError, match="absent"):
        hits.to_numpy("absent")


def test_an_empty_result_has_its_columns(items):
    hits = items.search(QUERY, max_distance=0)
    assert hits.to_numpy("id").shape == hits.to_numpy("title").shape == (0,)
    assert hits.to_pandas().columns.tolist() == ["id", "title", "ts", "_distance"]


def test_hits_outlive_their_table_and_catalog(items, warehouse):
    hits = vecberg.load_catalog(warehouse=warehouse).load_table("shop.items").search(QUERY)
    rows = hits.to_arrow()
    del hits
    assert rows["id"].to_pylist() == nearest(MATRIX, QUERY)


def test_duckdb_and_polars_read_hits_directly(items):
    hits = items.search(QUERY, selected_fields=["id"])
    expected = nearest(MATRIX, QUERY)
    assert duckdb.sql("SELECT id FROM hits").fetchall() == [(i,) for i in expected]
    assert polars.DataFrame(hits)["id"].to_list() == hits.to_polars()["id"].to_list() == expected


def test_threads_search_through_a_handle_that_others_write_through(items):
    items.create_index()

    def work(turn):
        if turn % 25 == 0:
            items.append(item_rows(1000 + turn, 1))
        return items.search(MATRIX[turn], k=1).to_numpy("id")[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(200))) == list(range(200))
    assert items.current_snapshot().total_rows == 508


def test_searching_to_numpy_never_imports_pyarrow(items):
    program = """
import sys, vecberg
vecberg.load_catalog().load_table("shop.items").search([0] * 16).to_numpy("id")
assert "pyarrow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize("stored", [[], ["id"]])
def test_the_distance_may_be_selected_like_a_column(items, stored):
    hits = items.search(vectors(500)[7], k=3, selected_fields=["_distance", *stored]).to_arrow()
    assert (hits.column_names, hits.num_rows) == ([*stored, "_distance"], 3)


@pytest.mark.parametrize("threads", [1, 2, 3, 7])
def test_each_query_of_a_batch_is_answered_however_threads_share_it(catalog, threads):
    matrix = clustered(3000)
    table = indexed(catalog, matrix)
    for count in (17, 331, 1000, 2999):
        hits = table.search(matrix[:count], k=1, threads=threads)
        assert hits.to_numpy("_query").tolist() == list(range(count))
        assert (hits.to_numpy("id") == np.arange(count)).mean() > 0.99
