"""Histories in which an index could serve wrong rows, or be lost. `theirs` is another engine."""

import os
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from embeddings import clustered, for_pyiceberg, indexed, puffins, recall, rows_of

import vecberg

MATRIX = clustered(30_000)
QUERIES = clustered(100, seed=1)
DAY = 24 * 3600


def rows(first, end):
    return rows_of(MATRIX[first:end], first)


def while_written(table_rows, steps):
    """Rows that take `steps` after the write has read them, and before it commits."""

    def batches():
        yield from table_rows.to_batches()
        steps()

    return pa.RecordBatchReader.from_batches(table_rows.schema, batches())


def assert_finds(table, end, mode, **options):
    assert table.search(QUERIES, **options).mode == mode
    assert recall(table, MATRIX[:end], QUERIES, **options) >= 0.95


def segments(table):
    return {s["segment"] for s in table.search(QUERIES[0], explain=True).explanation["segments"]}


def clean_up(table):
    table.expire_snapshots(older_than="0s")
    table.orphans(older_than="0s", delete=True, force=True)


class Theirs:
    def __init__(self, catalog):
        self.catalog = catalog

    def load(self):
        return self.catalog.load_table("a.b")

    def append(self, first, end):
        table = self.load()
        table.append(for_pyiceberg(table, rows(first, end)))

    def expire_all_but_the_head(self):
        table = self.load()
        head = table.current_snapshot().snapshot_id
        ids = [s.snapshot_id for s in table.snapshots() if s.snapshot_id != head]
        table.maintenance.expire_snapshots().by_ids(ids).commit()


@pytest.fixture
def theirs(pyiceberg_catalog):
    return Theirs(pyiceberg_catalog)


@pytest.fixture
def table(catalog):
    return indexed(catalog, MATRIX[:3000])


def test_racing_appends_each_keep_their_delta(catalog, table):
    other = catalog.load_table("a.b")
    commit = table.append(while_written(rows(3000, 3200), lambda: other.append(rows(3200, 3400))))
    assert table.current_snapshot().snapshot_id == commit.snapshot_id
    assert table.index_status()[0].deltas == 2
    assert_finds(table, 3400, "index")


def test_a_file_of_another_engine_is_scanned_until_it_is_indexed(table, theirs):
    theirs.append(3000, 3200)
    assert_finds(table.refresh(), 3200, "mixed")
    status = table.index_status()[0]
    assert (status.covered_rows, status.reasons) == (3000, ["1 file: not indexed yet"])
    before = table.current_snapshot()
    planned = table.optimize(index_only=True, dry_run=True)
    assert [(step.action, step.rows, step.snapshot_id) for step in planned] == [
        ("index", 200, None)
    ]
    assert table.refresh().current_snapshot() == before
    table.optimize(index_only=True)
    assert_finds(table, 3200, "index")
    assert_finds(table, 3200, "mixed", snapshot_id=before.snapshot_id)


@pytest.mark.parametrize("mend", ["append", "optimize"])
def test_segments_are_bound_again_after_expiry_cuts_the_line(table, theirs, mend):
    built = segments(table)
    theirs.append(3000, 3100)
    theirs.expire_all_but_the_head()
    assert_finds(table.refresh(), 3100, "scan")
    table.orphans(older_than="0s", delete=True, force=True)
    if mend == "append":
        table.append(rows(3100, 3200))
    else:
        table.optimize(index_only=True)
    assert_finds(table, 3200 if mend == "append" else 3100, "index")
    assert built < segments(table)


def test_with_every_puffin_gone_the_metric_stays_and_optimize_rebuilds(catalog, warehouse):
    indexed(catalog, MATRIX[:3000], "cosine")
    for path in puffins(warehouse):
        path.unlink()
    table = catalog.load_table("a.b")
    assert "missing" in table.search(QUERIES).reasons[0]
    assert recall(table, MATRIX[:3000], QUERIES, "cosine") == 1
    table.optimize()
    assert recall(table, MATRIX[:3000], QUERIES, "cosine", fallback="error") >= 0.95


def test_an_index_of_an_empty_table_is_trained_by_the_first_append(catalog):
    table = catalog.create_table("a.b", rows(0, 1).schema, vectors={"emb": 32})
    table.create_index()
    table.append(rows(0, 20_000))
    assert_finds(table, 20_000, "index")


def test_a_dropped_index_does_not_come_back_on_a_branch(table):
    table.create_branch("side")
    table.drop_index()
    table.append(rows(3000, 3100), branch="side")
    assert_finds(table, 3100, "scan", ref="side")
    assert table.index_status(ref="side") == []


def test_a_branch_has_its_own_deltas(table):
    table.create_tag("before").create_branch("side")
    table.append(rows(3000, 3100), branch="side")
    assert_finds(table, 3100, "index", ref="side")
    assert_finds(table, 3000, "index")
    table.append(rows(3000, 3500))
    table.optimize()
    clean_up(table)
    for ref, end in [("before", 3000), ("side", 3100), ("main", 3500)]:
        assert_finds(vecberg.load_catalog().load_table("a.b"), end, "index", ref=ref)


def test_a_snapshot_never_uses_a_later_index(table):
    first = table.snapshots()[0]
    assert_finds(table, 3000, "scan", snapshot_id=first.snapshot_id)
    assert table.search(QUERIES, snapshot_id=first.snapshot_id).index_version is None


def test_the_index_of_an_abandoned_line_is_not_used(table, theirs):
    table.rollback_to_snapshot(table.snapshots()[0].snapshot_id)
    theirs.append(3000, 3100)
    table.refresh().expire_snapshots(older_than="0s")
    assert_finds(table, 3100, "scan")


def test_a_delta_is_not_bound_to_a_model_that_was_deleted(catalog, warehouse, table):
    other = catalog.load_table("a.b")
    old = puffins(warehouse)

    def retrain():
        other.optimize(purge_deleted=True)
        other.expire_snapshots(older_than="0s")
        assert not any(path.exists() for path in old)

    commit = table.append(while_written(rows(3000, 3200), retrain))
    fresh = catalog.load_table("a.b")
    reasons = fresh.search(QUERIES, snapshot_id=commit.snapshot_id).reasons
    assert reasons == ["1 file: not indexed yet"]
    assert_finds(fresh, 3200, "index")


def test_a_path_that_is_used_again_is_another_file(catalog, theirs, tmp_path):
    path = tmp_path / "reused.parquet"
    table = catalog.create_table("a.b", rows(0, 1).schema, vectors={"emb": 32})

    def add(vectors):
        plain = {"compression": "none", "use_dictionary": False, "write_statistics": False}
        pq.write_table(rows_of(vectors), path, **plain)
        theirs.load().add_files([str(path)])
        return path.stat().st_size

    size = add(MATRIX[3000:6000])
    table.refresh().create_index()
    table.search(QUERIES)
    theirs.load().delete()
    assert add(MATRIX[:3000]) == size
    assert_finds(table.refresh(), 3000, "scan")


def test_another_engines_rewrite_is_claimed_by_no_old_segment(table, theirs):
    table.append(rows(3000, 3200))
    theirs.load().delete("id = 5")
    allowed = np.arange(3200) != 5
    assert table.refresh().search(QUERIES).mode == "mixed"
    assert table.index_status()[0].dead_rows == 3000
    assert recall(table, MATRIX[:3200], QUERIES, allowed=allowed) >= 0.95
    table.optimize()
    assert recall(table, MATRIX[:3200], QUERIES, allowed=allowed, fallback="error") >= 0.95
    assert table.index_status()[0].dead_rows == 0


def test_after_a_purge_no_file_holds_the_deleted_row(table, warehouse):
    def holders():
        files = (path for path in warehouse.rglob("*") if path.is_file())
        return [path for path in files if MATRIX[7].tobytes() in path.read_bytes()]

    made_from_it = holders() + puffins(warehouse)
    table.delete("id = 7")
    assert table.index_status()[0].dead_rows == 1
    assert [step.action for step in table.optimize(purge_deleted=True)] == ["compact", "retrain"]
    table.expire_snapshots(older_than="0s")
    assert len(made_from_it) == 4
    assert holders() == [path for path in made_from_it if path.exists()] == []
    assert len(puffins(warehouse)) == 3
    allowed = np.arange(3000) != 7
    assert recall(table, MATRIX[:3000], QUERIES, allowed=allowed, fallback="error") >= 0.95


def test_compaction_binds_its_segments_in_the_same_commit(table):
    for first in range(3000, 3060, 10):
        table.append(rows(first, first + 10))
    compacted = table.optimize()[0]
    assert compacted.action == "compact"
    assert_finds(table, 3060, "index", snapshot_id=compacted.snapshot_id)
    assert table.optimize() == []


def test_appends_keep_their_deltas_few_and_retrain_as_the_table_grows(table):
    for first in range(3000, 30_000, 500):
        table.append(rows(first, first + 500))
        assert table.index_status()[0].segments <= 4
    assert_finds(table, 30_000, "index")
    assert "retrain" not in [step.action for step in table.optimize(dry_run=True)]
    assert table.search(QUERIES[0], explain=True).explanation["work"]["codes_scanned"] < 6000


def test_a_segment_is_rewritten_once_a_fifth_is_dead(catalog):
    day = np.arange(10_000) // 1000
    table = indexed(catalog, MATRIX[:10_000], partition_by=["day"], day=day)
    table.delete("day = 0")
    assert table.index_status()[0].dead_rows == 1000
    table.delete("day = 1")
    assert table.index_status()[0].dead_rows == 0
    assert recall(table, MATRIX[:10_000], QUERIES, allowed=day > 1, fallback="error") >= 0.95


def test_garbage_goes_only_when_nothing_reaches_it_and_it_is_old(table, theirs, warehouse):
    first = puffins(warehouse)
    table.create_index(metric="cosine")
    for path in first:
        os.utime(path, (time.time() - 4 * DAY,) * 2)
    assert table.optimize() == []

    theirs.expire_all_but_the_head()
    os.utime(first[0])
    assert table.refresh().index_status()[0].unreferenced_blobs == 3
    assert [(step.action, step.files) for step in table.optimize()] == [("delete", 2)]
    assert [path.exists() for path in first] == [True, False, False]
    assert recall(table, MATRIX[:3000], QUERIES, "cosine", fallback="error") >= 0.95


def test_index_files_can_lie_outside_the_table(table, warehouse, tmp_path):
    table.set_properties({"vector.index.location": str(tmp_path / "indexes")})
    table.append(rows(3000, 3100))
    assert_finds(table, 3100, "index")
    table.create_index()
    clean_up(table)
    assert (puffins(warehouse), len(list(tmp_path.glob("indexes/*/_*.puffin")))) == ([], 3)
    assert_finds(vecberg.load_catalog().load_table("a.b"), 3100, "index")


def test_optimize_leaves_the_index_of_another_table_in_the_same_folder(catalog, table, warehouse):
    catalog.register_table("a.renamed", table.metadata_location)
    catalog.drop_table("a.b")
    for path in puffins(warehouse):
        os.utime(path, (time.time() - 4 * DAY,) * 2)
    assert indexed(catalog, MATRIX[:100]).optimize() == []
    assert_finds(catalog.load_table("a.renamed"), 3000, "index")


@pytest.mark.parametrize("index_commit", ["create", "upkeep"])
def test_a_handles_own_index_commits_are_no_conflict_once_expired(table, index_commit):
    table.scan("id = 7").to_arrow()
    if index_commit == "create":
        table.create_index()
    else:
        table.append(rows(3000, 9500))
    assert table.current_snapshot().operation == "replace"
    table.delete("id = 8")
    table.expire_snapshots(older_than="0s")
    assert table.upsert(rows(7, 8)).deleted_rows == 1


def test_a_forked_child_does_not_remove_its_parents_staged_segments(table):
    table.create_index(by_partition=True)
    with table.transaction() as tx:
        tx.append(rows(3000, 3100))
        if (child := os.fork()) == 0:
            tx.abort()
            os._exit(0)
        os.waitpid(child, 0)
    assert_finds(table, 3100, "index", snapshot_id=tx.result.snapshot_id)


def test_a_purge_of_the_last_rows_leaves_no_model(table, warehouse):
    made_from_them = puffins(warehouse)
    table.delete(all=True)
    assert [step.action for step in table.optimize(purge_deleted=True)] == ["retrain"]
    assert table.optimize(purge_deleted=True) == []
    table.expire_snapshots(older_than="0s")
    assert not any(path.exists() for path in made_from_them)
    table.append(rows(0, 500))
    assert_finds(table, 500, "index")


def test_a_dropped_column_takes_its_index_files_with_it(table, warehouse):
    table.alter(drop_columns=["emb"])
    table.append({"id": [3000]})
    table.expire_snapshots(older_than="0s")
    assert puffins(warehouse) == []
