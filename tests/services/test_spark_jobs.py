"""Building, upkeep, search and joins on executors that are processes of their own."""

import os
import signal
from pathlib import Path

import manual
import numpy as np
import pyarrow as pa
import pytest
from embeddings import clustered, recall, rows_of
from spark import spark_cluster

import vecberg
import vecberg.spark
from vecberg.spark import SparkTable

MATRIX = clustered(24_000)
QUERIES = clustered(300, seed=1)


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    with spark_cluster(tmp_path_factory.mktemp("cluster")) as session:
        yield session


@pytest.fixture
def table(catalog):
    table = catalog.create_table("a.b", rows_of(MATRIX).schema, vectors={"emb": 32}, key="id")
    for first in range(0, len(MATRIX), 4000):
        table.append(rows_of(MATRIX[first : first + 4000], first))
    return table


def test_a_build_survives_a_killed_executor_and_is_as_good_as_a_local_one(
    spark, table, tmp_path, monkeypatch
):
    marker = tmp_path / "killed"

    def open_or_kill_the_executor(version):
        try:
            marker.touch(exist_ok=False)
        except FileExistsError:
            return vecberg.Table.from_metadata(version.metadata_location)
        process = os.getpid()
        while Path(f"/proc/{process}/comm").read_text() != "java\n":
            process = int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])
        assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{process}/cmdline").read_bytes()
        os.kill(process, signal.SIGKILL)
        marker.write_text("done")
        os._exit(1)

    monkeypatch.setattr(vecberg.spark, "_open", open_or_kill_the_executor)
    SparkTable(spark, table).create_index(metric="cosine", task_rows=8000)
    assert marker.read_text() == "done"
    assert (len(table.snapshots()), table.index_status()[0].segments) == (7, 3)
    on_spark = recall(table, MATRIX, QUERIES, "cosine", fallback="error")
    table.create_index()
    assert on_spark >= max(0.95, recall(table, MATRIX, QUERIES, "cosine") - 0.02)


def test_a_failed_job_publishes_nothing(spark, table, warehouse, monkeypatch):
    before = table.metadata_location
    plan = vecberg.jobs.plan

    def plan_then_lose_a_file(*arguments, **options):
        job = plan(*arguments, **options)
        next(warehouse.rglob("*.parquet")).unlink()
        return job

    monkeypatch.setattr(vecberg.jobs, "plan", plan_then_lose_a_file)
    with pytest.raises(Exception, match="NotFoundError"):
        SparkTable(spark, table).create_index(task_rows=8000)
    assert table.refresh().metadata_location == before


def test_optimize_compacts_and_merges_on_the_cluster(spark, table):
    on_spark = SparkTable(spark, table)
    on_spark.create_index(task_rows=8000)
    table.delete("id < 100")
    assert len(on_spark.optimize(purge_deleted=True)) == 2
    status = table.index_status()[0]
    assert (status.files, status.segments, status.covered_rows) == (1, 1, 23_900)
    allowed = np.arange(len(MATRIX)) >= 100
    assert recall(table, MATRIX, QUERIES, allowed=allowed, fallback="error") >= 0.95
    assert on_spark.optimize() == []


def test_search_and_join_give_the_same_rows_as_in_one_process(spark, table):
    table.create_index()
    on_spark = SparkTable(spark, table)
    queries = pa.table(
        {"id": range(301), "emb": pa.array([*QUERIES, None], pa.list_(pa.float32()))}
    )
    found = on_spark.search(spark.createDataFrame(queries).repartition(2), "emb", k=3).toArrow()
    found = found.sort_by([("query_id", "ascending"), ("_distance", "ascending")])
    assert found.column_names == ["query_id", "id", "_distance"]
    assert found["id"].to_pylist() == table.search(QUERIES, k=3).to_numpy("id").tolist()

    options = {"k": 1, "row_filter": "id % 50 = 0"}
    pairs = on_spark.join(tasks=4, **options).toArrow().sort_by("left_id")
    assert pairs.to_pylist() == table.join(**options).to_arrow().sort_by("left_id").to_pylist()


@pytest.mark.parametrize("page", manual.pages_needing("spark"))
def test_the_manual(page, cli, spark, tmp_path):
    # Spark's working folder is not the test's.
    stand_ins = {f'"{path}"': f'"{tmp_path / path}"' for path in ["day2/a.parquet", "duplicates"]}
    manual.run(page, cli, services=["spark"], stand_ins=stand_ins, names={"spark": spark})
