"""Measuring recall, and what follows when it is too low."""

import numpy as np
import pytest
from embeddings import clustered, indexed, recall

import vecberg

MATRIX = clustered(20_000)
QUERIES = clustered(200, seed=1)


@pytest.fixture
def table(catalog):
    ids = np.arange(len(MATRIX))
    models = np.where(ids % 2, "v1", "v2")
    return indexed(catalog, MATRIX, partition_by=["shop"], shop=ids % 3, model=models)


def test_the_check_agrees_with_brute_force(table):
    whole, *groups = table.check_index(queries=QUERIES, recall=0.8, dry_run=True)
    assert whole.recall == pytest.approx(recall(table, MATRIX, QUERIES, recall=0.8), abs=0.002)
    assert (whole.group, whole.neighbours, whole.metric, whole.index_version) == (
        None,
        2000,
        "l2",
        1,
    )
    assert [group.group for group in groups] == ["shop=0", "shop=1", "shop=2"]
    assert sum(group.neighbours for group in groups) == 2000


def test_a_sound_index_passes_and_nothing_is_committed(table, cli):
    before = table.current_snapshot()
    groups = cli.json("index", "check", "a.b", "--by", "model", "--fail-below", 0.9)
    assert [(group["group"], group["passed"]) for group in groups] == [
        (None, True),
        ("model=v1", True),
        ("model=v2", True),
    ]
    assert table.refresh().current_snapshot() == before


def test_what_fails_is_scanned_until_optimize_rebuilds_it(table, cli):
    failing = ["index", "check", "a.b", "--recall", 0.5, "--fail-below", 0.9999]
    cli(*failing, "--dry-run", status=3)
    assert table.refresh().search(QUERIES[0]).mode == "index"

    assert "optimize" in cli(*failing, status=3).stderr
    hits = table.refresh().search(QUERIES[0])
    assert hits.mode == "scan"
    assert "stale: a check found its recall" in hits.reasons[0]
    assert table.index_status()[0].stale_segments == 1

    assert [(step.action, step.reason) for step in table.optimize(index_only=True)] == [
        ("retrain", "it is stale")
    ]
    assert recall(table, MATRIX, QUERIES, fallback="error") >= 0.95


def test_there_must_be_an_index_to_check(items):
    with pytest.raises(vecberg.NotFoundError, match="no index"):
        items.check_index()
