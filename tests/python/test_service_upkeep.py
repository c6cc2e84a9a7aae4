"""What the server does in the background, and how it tells of it."""

import os
import re
from pathlib import Path

import numpy as np
from embeddings import clustered, for_pyiceberg, indexed, puffins, rows_of
from serving import wait_for

TABLE = "/v1/tables/a.b"
LABELS = '{table="a.b",column="emb"}'
BRISK = ("--upkeep-interval", 0.1, "--upkeep-share", 1)
ROOT = Path(__file__).parents[2]


def status_of(server):
    return server("GET", f"{TABLE}/indexes")[0]


def run_job(server, **order):
    number = server("POST", f"{TABLE}/jobs", order, status=202)["id"]

    def finished():
        (job,) = (job for job in server("GET", f"{TABLE}/jobs") if job["id"] == number)
        return job["state"] in ("done", "failed") and job

    return wait_for(finished)


def test_several_servers_index_the_files_of_other_engines_and_delete_nothing(
    catalog, pyiceberg_catalog, serve, warehouse
):
    table = indexed(catalog, clustered(2000))
    garbage = puffins(warehouse)[0].with_name("_00000000-0000-4000-8000-000000000000.puffin")
    garbage.write_bytes(b"left by a crash")
    os.utime(garbage, (0, 0))
    theirs = pyiceberg_catalog.load_table("a.b")
    theirs.append(for_pyiceberg(theirs, rows_of(clustered(500, seed=1), first=2000)))
    before = puffins(warehouse)

    servers = [serve(*BRISK) for _ in range(2)]
    for server in servers:
        wait_for(lambda s=server: s.metrics().get(f"vecberg_index_covered_rows{LABELS}") == 2500)
        assert server("POST", f"{TABLE}/search", {"like": "id = 2400"})["mode"] == "index"
        assert server.metrics()[f"vecberg_index_unreferenced_blobs{LABELS}"] >= 1
        assert not server.log("upkeep_failed")
    assert status_of(servers[0])["dead_rows"] == 0
    assert set(before) <= set(puffins(warehouse))

    serve(*BRISK, "--expire-older-than", "0s")
    wait_for(lambda: not garbage.exists() and len(servers[0]("GET", f"{TABLE}/history")) == 1)
    table.refresh()
    assert table.scan().to_arrow().num_rows == 2500


def test_index_jobs_run_in_the_background(catalog, serve):
    catalog.create_table("a.b", rows=rows_of(clustered(1000)), vectors="emb")
    server = serve("--upkeep-interval", 0)
    assert "no index" in run_job(server, kind="check_index")["error"]
    created = run_job(server, kind="create_index", metric="cosine")
    assert created["result"]["snapshot_id"] == status_of(server)["snapshot_id"]
    assert status_of(server)["metric"] == "cosine"
    assert run_job(server, kind="check_index")["result"][0]["passed"]
    assert run_job(server, kind="optimize")["state"] == "done"
    assert run_job(server, kind="drop_index")["state"] == "done"
    assert server("GET", f"{TABLE}/indexes") == []


def test_recall_is_measured_on_real_queries(catalog, serve):
    indexed(catalog, clustered(3000), partition_by=["side"], side=np.arange(3000) % 2)
    server = serve(*BRISK, "--recall-sample", 0.5)
    server("POST", f"{TABLE}/search", {"query": clustered(200, seed=1).tolist()})
    check = wait_for(lambda: server("GET", f"{TABLE}/recall"))[0]
    assert 30 <= check["queries"] <= 105
    whole, *groups = check["groups"]
    assert whole["recall"] > 0.9
    assert len(groups) == 2
    assert server.metrics()[f"vecberg_sampled_recall{LABELS}"] > 0.9


def test_what_fails_the_threshold_is_marked_stale_and_rebuilt_once(catalog, serve):
    random = np.random.default_rng(0)
    indexed(catalog, random.standard_normal((6000, 32), dtype=np.float32))
    server = serve(*BRISK, "--recall-sample", 1, "--recall-threshold", 1)
    search = {"query": random.standard_normal((200, 32)).tolist(), "selected_fields": ["id"]}

    def checks_after_searching():
        seen = len(server("GET", f"{TABLE}/recall"))
        version = server("POST", f"{TABLE}/search", search)["index_version"]
        return version, wait_for(lambda: server("GET", f"{TABLE}/recall")[seen:])[0]["groups"][0]

    first_version, first = checks_after_searching()
    assert (first["passed"], first["marked_stale"]) == (False, 1)
    wait_for(lambda: server.log("upkeep"))
    assert status_of(server)["stale_segments"] == 0
    second_version, second = checks_after_searching()
    assert second_version > first_version
    assert (second["passed"], second["marked_stale"]) == (False, 0)


def test_odd_queries_mark_nothing_that_serves_the_rows_well(catalog, serve):
    indexed(catalog, clustered(6000, 128))
    server = serve(*BRISK, "--recall-sample", 1, "--recall-threshold", 0.93)
    odd = np.random.default_rng(0).standard_normal((200, 128))
    server("POST", f"{TABLE}/search", {"query": odd.tolist(), "selected_fields": ["id"]})
    whole = wait_for(lambda: server("GET", f"{TABLE}/recall"))[0]["groups"][0]
    assert (whole["passed"], whole["marked_stale"]) == (False, 0)
    assert status_of(server)["stale_segments"] == 0
    assert not server.log("upkeep")


def test_the_gauges_of_an_index_go_with_it(catalog, serve):
    table = indexed(catalog, clustered(1000))
    server = serve(*BRISK)

    def is_shown():
        return f"vecberg_index_lag_seconds{LABELS}" in server.metrics()

    wait_for(is_shown)
    table.drop_index()
    wait_for(lambda: not is_shown())
    table.create_index()
    wait_for(is_shown)
    catalog.drop_table("a.b")
    wait_for(lambda: not is_shown())


def test_the_alert_rules_name_metrics_that_exist(catalog, serve):
    indexed(catalog, clustered(1000))
    server = serve(*BRISK, "--recall-sample", 1)
    server("POST", f"{TABLE}/search", {"query": clustered(40).tolist()})
    server("POST", f"{TABLE}/search", {"like": "id = 1", "exact": True, "metric": "dot"})
    server("POST", f"{TABLE}/delete", {"row_filter": "id = 1"})
    wanted = set(re.findall(r"vecberg_\w+", (ROOT / "examples/alerts.yml").read_text()))
    assert len(wanted) > 5
    wait_for(lambda: wanted <= {name.partition("{")[0] for name in server.metrics()}, seconds=30)
