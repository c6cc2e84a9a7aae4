"""The command's work on tables."""

import csv
import json
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from support import item_rows, nearest, table_files, vector_column, vectors


@pytest.fixture
def days(cli):
    """shop.items holds day1.parquet, and day2.parquet waits."""
    pq.write_table(item_rows(0, 500), "day1.parquet")
    pq.write_table(item_rows(500, 100), "day2.parquet")
    np.save("q.npy", vectors(500)[7])
    return cli.json("create", "shop.items", "--from", "day1.parquet", "--vector=emb", "--key=id")


def test_create_index_append_search_and_travel(cli, days):
    assert days["added_rows"] == 500
    indexed = cli.json("index", "create", "shop.items", "emb", "--metric", "cosine")
    assert "Appended 100 rows to shop.items" in cli("append", "shop.items", "day2.parquet").stdout
    (status,) = cli.json("index", "status", "shop.items")
    assert (status["metric"], status["covered_rows"]) == ("cosine", 600)

    np.save("new.npy", vectors(100, seed=500)[3])
    reply = cli.json("search", "shop.items", "--query", "new.npy", "-k", "3", "--select", "id")
    assert list(reply) == ["snapshot_id", "index_version", "mode", "reasons", "rows"]
    assert (reply["mode"], reply["reasons"]) == ("index", [])
    assert reply["snapshot_id"] == cli.json("history", "shop.items")[-1]["snapshot_id"]
    assert reply["rows"][0] == {"id": 503, "_distance": pytest.approx(0, abs=1e-6)}

    past = cli.json("search", "shop.items", "-q", "new.npy", "--snapshot", indexed["snapshot_id"])
    assert past["snapshot_id"] == indexed["snapshot_id"]
    assert max(row["id"] for row in past["rows"]) < 500


@pytest.mark.parametrize("form", ["table", "csv", "jsonl"])
def test_search_tells_its_provenance_apart_from_the_rows(cli, days, form):
    result = cli("search", "shop.items", "--query", "q.npy", "--format", form)
    assert f"snapshot {days['snapshot_id']}, no index, mode scan" in result.stderr
    assert "item 7" in result.stdout
    assert days["snapshot_id"] not in result.stdout


def test_a_query_can_be_written_out(cli, days):
    query = vectors(500)[7]
    for text in (",".join(map(str, query)), json.dumps(query.tolist()), str(query)):
        rows = cli.json("search", "shop.items", "--query", text)["rows"]
        assert [row["id"] for row in rows] == nearest(vectors(500), query)


def test_a_matrix_of_queries_numbers_its_rows(cli, days):
    np.save("many.npy", vectors(500)[:3].astype(np.float64))
    rows = cli.json("search", "shop.items", "--query", "many.npy", "-k1")["rows"]
    assert [(row["_query"], row["id"]) for row in rows] == [(0, 0), (1, 1), (2, 2)]


def test_max_distance_and_fallback_narrow_a_search(cli, days):
    assert (
        len(cli.json("search", "shop.items", "-q", "q.npy", "--max-distance", "0.1")["rows"]) == 1
    )
    assert (
        "index" in cli("search", "shop.items", "-q", "q.npy", "--fallback=error", status=1).stderr
    )


def test_create_takes_several_files_and_vectors_apart(cli):
    pq.write_table(item_rows(0, 30).drop_columns("emb"), "a.parquet")
    pq.write_table(item_rows(30, 20).drop_columns("emb"), "b.parquet")
    np.save("emb.npy", vectors(50))
    options = ["--vectors=emb=emb.npy", "--partition=bucket(4, id)", "--type=id=int"]
    cli(
        "create", "shop.items", "--from", "a.parquet", "b.parquet", *options, "--property=owner=a=b"
    )
    table = cli.json("describe", "shop.items")
    assert (table["rows"], table["properties"]["owner"]) == (50, "a=b")
    assert table["partition_by"] == ["bucket(4, id)"]
    assert (table["columns"][0]["type"], table["columns"][-1]["dimension"]) == ("int", 16)
    rows = sorted(cli.json("scan", "shop.items"), key=lambda row: row["id"])
    np.testing.assert_array_equal(np.float32([row["emb"] for row in rows]), vectors(50))


def test_reports_come_in_every_format(cli, days):
    for command in ("tables", "describe shop.items", "history shop.items", "scan shop.items -n 2"):
        words = command.split()
        assert cli(*words).stdout
        assert cli.json(*words)
        assert all(map(json.loads, cli(*words, "--format=jsonl").stdout.splitlines()))
        assert list(csv.DictReader(cli(*words, "--format=csv").stdout.splitlines()))


def test_global_options_go_before_or_after_the_command(cli, days, warehouse):
    pq.write_table(item_rows(0, 5), "few.parquet")
    cli("--warehouse", "lake", "--threads", "1", "create", "a.b", "--from", "few.parquet")
    assert cli.json("tables", "--warehouse", "lake", "--memory-limit", "1GiB") == [{"table": "a.b"}]
    assert cli.json("tables") == [{"table": "shop.items"}]


def write_bad_file(fault):
    matrix = list(vectors(100))
    if fault == "dimension":
        matrix[42] = matrix[42][:-1]
    elif fault == "nan":
        matrix[42][5] = np.nan
    pq.write_table(item_rows(500, 100).set_column(3, "emb", vector_column(matrix)), "bad.parquet")
    if fault == "truncated":
        Path("bad.parquet").write_bytes(Path("bad.parquet").read_bytes()[:-100])


@pytest.mark.parametrize(
    ("fault", "words"), [("dimension", ["15", "16"]), ("nan", ["emb", "NaN"]), ("truncated", [])]
)
@pytest.mark.parametrize("command", ["append shop.items", "create shop.new --vector emb --from"])
def test_a_bad_file_is_named_and_commits_nothing(cli, days, warehouse, command, fault, words):
    write_bad_file(fault)
    before = table_files(warehouse)
    result = cli(*command.split(), "day2.parquet", "bad.parquet", status=1)
    assert all(word in result.stderr for word in ["bad.parquet", *words]), result.stderr
    assert table_files(warehouse) == before
    assert cli.json("tables") == [{"table": "shop.items"}]


def test_a_missing_table_is_named_and_creates_no_warehouse(cli, warehouse):
    assert "shop.none" in cli("scan", "shop.none", status=1).stderr
    assert "shop.none" in cli("append", "shop.none", "day1.parquet", status=1).stderr
    assert not warehouse.exists()


def test_a_full_disk_fails_a_read_but_not_a_finished_write(cli, days):
    with open("/dev/full", "w") as full:
        assert "No space" in cli("scan", "shop.items", stdout=full, status=1).stderr
        assert "No space" in cli("tables", stdout=full, status=1).stderr
        assert "done, but" in cli("append", "shop.items", "day2.parquet", stdout=full).stderr
    assert cli.json("describe", "shop.items")["rows"] == 600


def test_a_closed_pipe_ends_a_read_quietly(cli, days):
    command = [cli.path, "scan", "shop.items", "--format=jsonl"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == -signal.SIGPIPE


def test_ctrl_c_leaves_nothing_half_written(cli, days, warehouse):
    pq.write_table(item_rows(500, 50_000), "big.parquet")
    before = table_files(warehouse)
    command = [cli.path, "append", "shop.items", *["big.parquet"] * 200]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and table_files(warehouse) == before:
            time.sleep(0.005)
        process.send_signal(signal.SIGINT)
        assert "stopped" in process.stderr.read()
    assert process.returncode == -signal.SIGINT
    assert table_files(warehouse) == before
