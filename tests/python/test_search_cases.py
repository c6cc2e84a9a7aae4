"""Data and queries on which approximate indexes are known to go wrong."""

import numpy as np
import pyarrow as pa
import pytest
from embeddings import clustered, for_pyiceberg, indexed, recall, rows_of
from support import distances

import vecberg

METRICS = ["l2", "cosine", "dot"]
QUERIES = clustered(200, seed=1)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Ranks that are random, and ranks by the distance from a corner of the data."""
    matrix = clustered(100_000)
    by_chance = np.random.default_rng(5).permutation(len(matrix))
    by_place = np.argsort(np.argsort(distances(matrix, 3 * matrix[0])))
    catalog = vecberg.load_catalog(warehouse=tmp_path_factory.mktemp("large"))
    table = indexed(catalog, matrix, by_chance=by_chance, by_place=by_place)
    return table, matrix, {"by_chance": by_chance, "by_place": by_place}


@pytest.mark.parametrize("column", ["by_chance", "by_place"])
@pytest.mark.parametrize("share", [0.5, 0.05, 0.005, 0.0001])
def test_a_filter_still_fills_k_at_the_target_recall(large, column, share):
    table, matrix, ranks = large
    kept = int(share * len(matrix))
    filtered = {"row_filter": f"{column} < :kept", "params": {"kept": kept}, "fallback": "error"}
    assert recall(table, matrix, QUERIES, allowed=ranks[column] < kept, **filtered) >= 0.95


@pytest.mark.parametrize(("k", "target"), [(1, 0.95), (100, 0.95), (10, 0.99), (1000, 0.95)])
def test_any_k_and_recall_is_met(large, k, target):
    table, matrix, _ = large
    assert recall(table, matrix, clustered(300, seed=2), k=k, recall=target) >= target


def test_the_same_filter_with_other_parameters_is_another_filter(large):
    table, _, _ = large
    for wanted in (7, 8, 7):
        hits = table.search(QUERIES[0], row_filter="id = :id", params={"id": wanted})
        assert hits.to_numpy("id").tolist() == [wanted]
        assert hits.mode == "scan"
        assert "match the filter" in hits.reasons[0]


def test_with_the_nearest_thousand_deleted_the_next_are_found(catalog):
    matrix = clustered(20_000)
    table = indexed(catalog, matrix)
    gone = np.argsort(distances(matrix, QUERIES[0]))[:1000]
    table.delete("id IN :ids", params={"ids": gone.tolist()})
    allowed = ~np.isin(np.arange(len(matrix)), gone)
    around = QUERIES[0] + 0.02 * np.random.default_rng(0).standard_normal((100, 32), np.float32)
    assert recall(table, matrix, around, allowed=allowed, fallback="error") >= 0.95


def test_a_row_embedded_again_is_found_once_by_its_new_vector(catalog):
    matrix = clustered(3000)
    table = indexed(catalog, matrix)
    table.upsert(rows_of(QUERIES[:1], first=7))
    assert 7 not in table.search(matrix[7], k=3).to_numpy("id")
    hits = table.search(QUERIES[0], k=3000)
    assert (hits.to_numpy("id")[0], hits.to_numpy("_distance")[0], hits.mode) == (7, 0, "index")
    assert sorted(hits.to_numpy("id")) == list(range(3000))


@pytest.mark.parametrize("metric", ["l2", "cosine"])
def test_identical_vectors_give_k_rows_at_distance_zero(catalog, metric):
    table = indexed(catalog, np.repeat(QUERIES[:1], 5000, axis=0), metric)
    hits = table.search(QUERIES[0], fallback="error")
    assert hits.to_numpy("_distance").tolist() == [0] * 10
    assert hits.to_numpy("id").tolist() == sorted(set(table.search(QUERIES[0]).to_numpy("id")))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("dimension", [1, 3, 4097])
@pytest.mark.parametrize("count", [1, 9])
def test_tiny_tables_give_exact_answers(catalog, count, dimension, metric):
    matrix = clustered(count, dimension)
    table = indexed(catalog, matrix, metric)
    for k in (3, 50):
        assert recall(table, matrix, clustered(5, dimension, 1), metric, k, fallback="error") == 1


def test_an_empty_table_has_no_neighbours(catalog):
    table = catalog.create_table("a.b", rows_of(QUERIES).schema, vectors={"emb": 32})
    assert table.create_index().snapshot_id is None
    assert len(table.search(QUERIES, fallback="error")) == 0


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("share", [0.5, 0.01])
def test_null_vectors_are_never_returned(catalog, metric, share):
    matrix = clustered(20_000)
    embedded = np.random.default_rng(1).random(len(matrix)) < share
    emb = pa.array([row if has else None for row, has in zip(matrix, embedded, strict=True)])
    table = catalog.create_table("a.b", rows={"id": np.arange(20_000), "emb": emb}, vectors="emb")
    table.create_index(metric=metric)
    assert recall(table, matrix, QUERIES, metric, allowed=embedded, fallback="error") >= 0.95
    assert recall(table, matrix, QUERIES, metric, allowed=embedded, exact=True) == 1
    assert len(table.search(QUERIES[0], k=20_000)) == embedded.sum()
    assert table.optimize() == []


def test_bad_vectors_of_another_engine_are_skipped_and_counted(catalog, pyiceberg_catalog):
    matrix = clustered(2005)
    table = indexed(catalog, matrix[:2000], "cosine")
    bad = [[np.nan] * 32, [1.0] * 31, [0.0] * 32, [None] + [1.0] * 31, matrix[2004].tolist()]
    theirs = pyiceberg_catalog.load_table("a.b")
    theirs.append(for_pyiceberg(theirs, pa.table({"id": range(2000, 2005), "emb": bad})))
    table.refresh()
    for mode in ("mixed", "index"):
        hits = table.search(matrix[2004], k=3000)
        assert (hits.mode, hits.to_numpy("id")[0]) == (mode, 2004)
        assert sorted(hits.to_numpy("id")) == [*range(2000), 2004]
        table.optimize(index_only=True)
    assert table.index_status()[0].skipped_vectors == 4


def test_dot_meets_its_recall_on_vectors_of_any_length(catalog):
    matrix = clustered(20_000)
    lengths = np.random.default_rng(2).uniform(1, 1000, (len(matrix), 1))
    matrix = (matrix / np.linalg.norm(matrix, axis=1, keepdims=True) * lengths).astype(np.float32)
    assert recall(indexed(catalog, matrix, "dot"), matrix, QUERIES, "dot") >= 0.95


def test_l2_meets_its_recall_far_from_the_origin(catalog):
    matrix = clustered(20_000) + np.float32(1e4)
    assert recall(indexed(catalog, matrix), matrix, QUERIES + np.float32(1e4)) >= 0.95


@pytest.mark.parametrize("added", [300, 3000, 15_000])
def test_appends_that_drift_far_keep_the_recall(catalog, added):
    old, new = clustered(20_000), 4 + 3 * clustered(added, world=9)[:, ::-1]
    table = indexed(catalog, old)
    table.append(rows_of(new, first=len(old)))
    queries = 4 + 3 * clustered(200, seed=1, world=9)[:, ::-1]
    assert recall(table, np.vstack([old, new]), queries) >= 0.95


def test_a_column_added_later_is_null_in_old_files(catalog, pyiceberg_catalog):
    from pyiceberg.types import StringType

    matrix = clustered(3000)
    table = indexed(catalog, matrix[:2000])
    with pyiceberg_catalog.load_table("a.b").update_schema() as update:
        update.add_column("brand", StringType())
    brands = [None, "x", "y", "z"] * 250
    table.refresh().append(rows_of(matrix[2000:], 2000, brand=brands))
    allowed = np.array([False] * 2000 + [brand in ("y", "z") for brand in brands])
    assert recall(table, matrix, QUERIES, allowed=allowed, row_filter="brand != 'x'") >= 0.95
    assert table.search(matrix[5], k=1).to_pylist() == [{"id": 5, "brand": None, "_distance": 0}]


def test_a_cache_too_small_for_anything_changes_no_answer(large):
    table, _, _ = large
    warehouse = table.describe()["location"].removeprefix("file://").rsplit("/", 2)[0]
    cramped = vecberg.load_catalog(warehouse=warehouse, cache_bytes=1).load_table("a.b")
    for options in ({}, {"exact": True}, {"row_filter": "by_chance < 300"}):
        expected = table.search(QUERIES[:20], **options).to_arrow()
        assert cramped.search(QUERIES[:20], **options).to_arrow() == expected


def test_each_vector_column_has_its_own_index_and_metric(catalog):
    first, second = clustered(4000), clustered(4000, 8, world=3)
    rows = rows_of(first).append_column("small", rows_of(second)["emb"])
    table = catalog.create_table("a.b", rows=rows.slice(0, 3000), vectors=["emb", "small"])
    table.create_index("emb")
    table.create_index("small", metric="cosine")
    table.append(rows.slice(3000))
    with pytest.raises(vecberg.InvalidInputError, match="name the column"):
        table.search(QUERIES)
    assert recall(table, first, QUERIES, column="emb", fallback="error") >= 0.95
    table.drop_index("emb")
    assert table.search(QUERIES, column="emb").mode == "scan"
    queries = clustered(200, 8, 1, world=3)
    assert recall(table, second, queries, "cosine", column="small", fallback="error") >= 0.95


def test_another_metric_scans_and_says_why(large):
    table, matrix, _ = large
    assert table.search(QUERIES[0], metric="dot").reasons == [
        "1 file: the index is for l2, not dot"
    ]
    hits = table.search(QUERIES[0], metric="dot")
    assert hits.to_numpy("id")[0] == distances(matrix, QUERIES[0], "dot").argmin()


def test_a_filter_on_the_partition_skips_the_other_segments(catalog):
    matrix = clustered(12_000)
    shop = np.arange(12_000) % 3
    rows = rows_of(matrix, shop=shop)
    table = catalog.create_table("a.b", rows=rows[:9000], vectors="emb", partition_by=["shop"])
    table.create_index(by_partition=True)
    table.append(rows[9000:])
    assert table.index_status()[0].deltas == 3
    table.optimize(index_only=True)
    hits = table.search(QUERIES[0], row_filter="shop = 1", explain=True)
    skipped = {s["partition"]: s["use"] == "skipped" for s in hits.explanation["segments"]}
    assert skipped == {"shop=0": True, "shop=1": False, "shop=2": True}
    assert recall(table, matrix, QUERIES, allowed=shop == 1, row_filter="shop = 1") >= 0.95
    assert recall(table, matrix, QUERIES, fallback="error") >= 0.95


def test_a_segment_in_many_shards_gives_the_same_answers(catalog, warehouse):
    matrix = clustered(20_000)
    whole = indexed(catalog, matrix)
    properties = {"vector.index.shard-size-bytes": "1"}
    sharded = catalog.create_table(
        "a.c", rows=rows_of(matrix), vectors="emb", properties=properties
    )
    sharded.create_index()
    assert len(list(warehouse.rglob("c/metadata/_vector/*"))) > 4
    found = sharded.search(QUERIES, fallback="error").to_numpy("id")
    assert found.tolist() == whole.search(QUERIES).to_numpy("id").tolist()


def test_like_takes_the_vector_of_the_one_row_that_matches(large):
    table, matrix, _ = large
    hits = table.search(like="id = :id", row_filter="id != :id", params={"id": 7})
    assert hits.to_arrow() == table.search(matrix[7], row_filter="id != 7").to_arrow()
    with pytest.raises(vecberg.InvalidInputError, match="several rows"):
        table.search(like="id < 2")
    with pytest.raises(vecberg.NotFoundError, match="no row matches"):
        table.search(like="id = -1")


def test_a_member_of_a_struct_can_be_selected(catalog):
    place = [{"city": f"c{i}", "zip": i} for i in range(50)]
    table = indexed(catalog, QUERIES[:50], place=place)
    hits = table.search(QUERIES[9], k=1, selected_fields=["place.zip"])
    assert hits.to_pylist() == [{"place": {"zip": 9}, "_distance": 0}]


def test_explain_tells_what_was_probed_and_what_was_scanned(catalog, pyiceberg_catalog, cli):
    indexed(catalog, clustered(3000))
    theirs = pyiceberg_catalog.load_table("a.b")
    theirs.append(for_pyiceberg(theirs, rows_of(QUERIES, 3000)))
    told = cli.json("search", "a.b", "--like", "id = 7", "--explain")["explanation"]
    assert [segment["use"] for segment in told["segments"]] == ["probed"]
    assert [(f["matching_rows"], f["reason"]) for f in told["scanned_files"]] == [
        (200, "not indexed yet")
    ]
    assert told["work"]["rows_verified"] >= 10
    assert 0 < told["microseconds"]["scan"] <= told["microseconds"]["total"]
    assert "not indexed yet" in cli("search", "a.b", "--like", "id = 7", "--explain").stderr


def test_a_build_that_outgrows_its_memory_spills_to_tmpdir(catalog, monkeypatch, tmp_path):
    matrix = clustered(50_000, 64)
    table = catalog.create_table("a.b", rows=rows_of(matrix), vectors="emb")
    monkeypatch.setenv("TMPDIR", str(tmp_path / "spill"))
    with pytest.raises(vecberg.VecbergError, match=r"temporary file in .*/spill"):
        table.create_index(memory_limit=matrix.nbytes // 6)
    (tmp_path / "spill").mkdir()
    table.create_index(memory_limit=matrix.nbytes // 6)
    assert list((tmp_path / "spill").iterdir()) == []
    assert recall(table, matrix, clustered(100, 64, seed=1), fallback="error") >= 0.95
