"""Jobs whose tasks run apart from their commit, and what may happen in between."""

import pickle

import numpy as np
import pytest
from embeddings import clustered, puffins, recall, rows_of

import vecberg
from vecberg import jobs

MATRIX = clustered(12_500)
QUERIES = clustered(100, seed=1)


@pytest.fixture
def table(catalog):
    """Six files of 2,000 rows."""
    table = catalog.create_table("a.b", rows_of(MATRIX).schema, vectors={"emb": 32}, key="id")
    for first in range(0, 12_000, 2000):
        table.append(rows_of(MATRIX[first : first + 2000], first))
    return table


def run_apart(job, table):
    """As a worker does: with its own copy of the job, and no catalog."""
    worker = vecberg.Table.from_metadata(table.metadata_location)
    return [pickle.loads(pickle.dumps(job)).run(worker, task) for task in reversed(job.tasks)]


def test_tasks_publish_nothing_until_their_one_commit(table):
    job = jobs.plan(table, "create_index", metric="cosine", task_rows=4000)
    results = run_apart(job, table)
    assert (len(results), len(table.refresh().snapshots()), table.index_status()) == (3, 6, [])
    assert job.commit(table, results).snapshot_id == table.snapshots()[6].snapshot_id
    assert recall(table, MATRIX[:12_000], QUERIES, "cosine", fallback="error") >= 0.95
    assert job.commit(table, results).snapshot_id is None

    merge = jobs.plan(table, "mend_index")
    merge.commit(table, run_apart(merge, table))
    assert table.index_status()[0].segments == 1
    assert recall(table, MATRIX[:12_000], QUERIES, "cosine", fallback="error") >= 0.95
    assert jobs.plan(table, "mend_index") is None


def test_a_commit_needs_one_sound_result_of_each_task(table, warehouse):
    job, other = (jobs.plan(table, "create_index", task_rows=6000) for _ in range(2))
    before = puffins(warehouse)
    first, second = run_apart(job, table)
    made = set(puffins(warehouse)) - set(before)
    wrong = {
        "2 tasks, but there are 1 results": [first],
        "more than one result": [first, run_apart(job, table)[0]],
        "not one of this job": [first, run_apart(other, table)[1]],
    }
    for message, results in wrong.items():
        with pytest.raises(vecberg.InvalidInputError, match=message):
            job.commit(table, results)
    made.pop().write_bytes(bytes(10**6))
    with pytest.raises(vecberg.CorruptDataError):
        job.commit(table, [first, second])
    assert table.refresh().index_status() == []


def test_a_build_claims_none_of_the_files_that_a_compaction_made_meanwhile(catalog, table):
    job = jobs.plan(table, "create_index")
    results = run_apart(job, table)
    catalog.load_table("a.b").optimize()
    job.commit(table, results)
    assert (table.index_status()[0].segments, table.search(QUERIES).mode) == (0, "scan")
    assert [step.action for step in table.optimize()] == ["index"]
    assert recall(table, MATRIX[:12_000], QUERIES, fallback="error") >= 0.95


def test_a_retraining_that_loses_a_race_keeps_the_winners_delta(catalog, table):
    table.create_index()
    job = jobs.plan(table, "mend_index", purge_deleted=True)
    results = run_apart(job, table)
    catalog.load_table("a.b").append(rows_of(MATRIX[12_000:], 12_000))
    job.commit(table, results)
    assert table.index_status()[0].segments == 2
    assert recall(table, MATRIX, QUERIES, fallback="error") >= 0.95
    assert [(step.action, step.rows) for step in table.optimize(index_only=True)] == [
        ("index", 500)
    ]


def test_a_job_for_an_index_that_was_replaced_binds_nothing(catalog, table):
    table.create_index()
    job = jobs.plan(table, "mend_index", purge_deleted=True)
    results = run_apart(job, table)
    catalog.load_table("a.b").create_index(metric="dot")
    assert job.commit(table, results).snapshot_id is None
    assert recall(table, MATRIX[:12_000], QUERIES, "dot", fallback="error") >= 0.95


def test_compaction_tasks_index_what_they_write(table):
    table.create_index()
    table.delete("id < 100")
    job = jobs.plan(table, "compact", purge_deleted=True)
    results = run_apart(job, table)
    commit = job.commit(table, results)
    assert job.commit(table, results).snapshot_id == commit.snapshot_id
    status = table.index_status()[0]
    assert (status.files, status.covered_rows, status.dead_rows) == (1, 11_900, 0)
    allowed = np.arange(12_000) >= 100
    assert recall(table, MATRIX[:12_000], QUERIES, allowed=allowed, fallback="error") >= 0.95


def test_a_compaction_conflicts_with_a_delete_in_its_files(catalog, table):
    job = jobs.plan(table, "compact")
    results = run_apart(job, table)
    catalog.load_table("a.b").delete("id = 5")
    with pytest.raises(vecberg.ValidationException):
        job.commit(table, results)
    assert table.refresh().scan().to_arrow().num_rows == 11_999
