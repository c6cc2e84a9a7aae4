"""The JSON API of `vecberg serve`, and its limits."""

import base64
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager

import numpy as np
import pytest
from embeddings import for_pyiceberg
from serving import wait_for
from support import ids_of, item_rows, nearest, vectors

ITEMS = "/v1/tables/shop.items"
QUERY = vectors(1, seed=9)[0]


def packed(vector):
    return base64.b64encode(np.asarray(vector, "<f4").tobytes()).decode()


def ids(reply):
    return [row["id"] for row in reply["rows"]]


def new_row(number, title="new"):
    return {"id": number, "title": title, "ts": "2026-03-01T00:00:00Z", "emb": QUERY.tolist()}


def test_a_search_answers_as_the_command_does(items, serve, cli):
    reply = serve()("POST", f"{ITEMS}/search", {"query": QUERY.tolist(), "k": 5})
    assert ids(reply) == nearest(vectors(500), QUERY, 5)
    query = json.dumps(QUERY.tolist())
    assert reply == cli.json("search", "shop.items", "--query", query, "-k", 5)


def test_vectors_may_be_binary_and_come_in_batches(items, serve):
    server, queries = serve(), vectors(20, seed=9)
    expected = [nearest(vectors(500), query, 3) for query in queries]
    batch = json.dumps({"query": [queries[0].tolist(), *map(packed, queries[1:])], "k": 3})
    escaped = batch.replace("/", "\\/").replace("+", "\\u002B").replace("=", "\\u003d")
    for body in (batch, escaped):
        reply = server("POST", f"{ITEMS}/search", body)
        assert ids(reply) == np.ravel(expected).tolist()
        assert [row["_query"] for row in reply["rows"]] == np.repeat(range(20), 3).tolist()
    single = server("POST", f"{ITEMS}/search", {"query": packed(queries[0]), "k": 3})
    assert ids(single) == expected[0]
    assert "_query" not in single["rows"][0]


def test_each_request_sees_the_latest_commit_unless_it_says_otherwise(
    items, serve, pyiceberg_catalog
):
    server = serve()
    before = server("POST", f"{ITEMS}/scan", {})
    theirs = pyiceberg_catalog.load_table("shop.items")
    theirs.append(for_pyiceberg(theirs, item_rows(500, 5)))
    assert server("POST", f"{ITEMS}/scan", {"max_staleness_ms": 3_600_000}) == before
    latest = server("POST", f"{ITEMS}/scan", {})
    assert latest["snapshot_id"] == str(theirs.current_snapshot().snapshot_id)
    assert len(latest["rows"]) == 505
    assert server("POST", f"{ITEMS}/scan", {"snapshot_id": before["snapshot_id"]}) == before


def test_a_table_that_is_dropped_and_made_again_is_followed(catalog, items, serve):
    server = serve()
    assert server("GET", ITEMS)["rows"] == 500
    catalog.drop_table("shop.items")
    assert server("GET", ITEMS, status=404)["error"]["code"] == "no_such_table"
    assert server("GET", "/v1/tables") == []
    catalog.create_table("shop.items", rows=item_rows(0, 3), vectors="emb")
    assert server("GET", ITEMS)["rows"] == 3


def test_each_kind_of_write_commits(items, serve):
    server, text = serve(), 'a "quoted" ] \\ } text'
    for kind, body, added, deleted in [
        ("append", {"rows": [new_row(500, text)]}, 1, 0),
        ("upsert", {"rows": [new_row(1), new_row(501)], "join_cols": ["id"]}, 2, 1),
        ("update", {"row_filter": "id = 2", "set": "title = :t", "params": {"t": "x"}}, 1, 1),
        ("overwrite", {"rows": [new_row(3)], "overwrite_filter": "id IN (3, 4)"}, 1, 2),
        ("delete", {"row_filter": "id IN :ids", "params": {"ids": [5, 6]}}, 0, 2),
    ]:
        reply = server("POST", f"{ITEMS}/{kind}", body)
        assert (reply["added_rows"], reply["deleted_rows"]) == (added, deleted)
        assert reply["snapshot_id"] == server("GET", f"{ITEMS}/history")[-1]["snapshot_id"]
    items.refresh()
    assert ids_of(items) == sorted(set(range(502)) - {4, 5, 6})
    (row,) = items.scan(row_filter="id = 500").to_arrow().to_pylist()
    assert (row["title"], row["emb"]) == (text, QUERY.tolist())


def test_a_write_that_is_sent_again_to_any_server_commits_once(items, serve):
    body, key = {"rows": [new_row(500)]}, {"Idempotency-Key": "first"}
    first = serve()("POST", f"{ITEMS}/append", body, headers=key)
    again = serve()("POST", f"{ITEMS}/append", body | {"idempotency_key": "first"})
    assert (again["repeated"], again["snapshot_id"]) == (True, first["snapshot_id"])
    items.refresh()
    assert len(ids_of(items)) == 501


def test_two_clients_of_one_server_cannot_lose_an_update(items, serve):
    server = serve()
    base = server("POST", f"{ITEMS}/scan", {"row_filter": "id = 1"})["snapshot_id"]
    body = {"join_cols": ["id"], "based_on": base}
    server("POST", f"{ITEMS}/upsert", body | {"rows": [new_row(1, "one")]})
    lost = server("POST", f"{ITEMS}/upsert", body | {"rows": [new_row(1, "two")]}, status=409)
    assert lost["error"]["code"] == "conflict"
    assert server.metrics()['vecberg_commits_total{table="shop.items",outcome="conflict"}'] == 1


def test_writes_follow_a_table_that_is_changed_or_made_anew(items, catalog, serve):
    server = serve()
    server("POST", f"{ITEMS}/append", {"rows": [new_row(9000)]})
    items.refresh()
    items.update("id = 9000", set="title = 'theirs'")
    replacement = {"rows": [new_row(9000)], "overwrite_filter": "id = 9000"}
    assert server("POST", f"{ITEMS}/overwrite", replacement)["deleted_rows"] == 1
    schema = items.schema()
    catalog.drop_table("shop.items")
    server("POST", f"{ITEMS}/append", {"rows": [new_row(1)]}, status=404)
    catalog.create_table("shop.items", schema)
    server("POST", f"{ITEMS}/append", {"rows": [new_row(1)]})
    assert len(server("POST", f"{ITEMS}/scan", {})["rows"]) == 1


def test_bad_requests_are_explained_and_change_nothing(items, serve):
    server = serve()
    for route, body, message in [
        ("search", b"", "empty"),
        ("search", b"[]", "not a JSON object"),
        ("search", b'{"k": 1,}', "not a JSON object"),
        ("search", b'{"k": 1}\0{', "not a JSON object"),
        ("search", b'{"query": [1, 2', "not a JSON object"),
        ("search", b'{"like": "a\\', "not a JSON object"),
        ("search", b'{"k":', "not a JSON object"),
        ("search", b'{"query": [1, 2}}', "vector 1"),
        ("search", b'{"k": 1, "k": 2}', "twice"),
        ("search", b'{"\xff": 1}', "no member"),
        ("search", {}, '"query" or "like"'),
        ("search", {"like": "id = 1", "filter": "id > 3"}, 'no member "filter"'),
        ("search", {"like": "id = 1", "k": 0}, '"k" must be'),
        ("search", {"like": "id = 1", "snapshot_id": 12}, "as a string"),
        ("search", {"query": [1, 2]}, "16"),
        ("search", {"query": [[1, 2], [1]]}, "vector 2 has 1 values"),
        ("search", {"query": "AAA"}, "base64"),
        ("search", {"query": packed([np.nan] * 16)}, "NaN"),
        ("scan", {"row_filter": "titel = 'a'"}, "title"),
        ("scan", {"params": {"a": {}}}, '"params" must be'),
        ("append", {"rows": {"id": 1}}, "array"),
        ("append", {"rows": [new_row(1), new_row(2) | {"emb": [1]}]}, "expects 16"),
        ("delete", {}, "needs a filter"),
        ("scan?snapshot_id=1", {}, "none in the URL"),
    ]:
        reply = server("POST", f"{ITEMS}/{route}", body, status=400)
        assert message in reply["error"]["message"], body
    assert len(server("GET", f"{ITEMS}/history")) == 1


def test_requests_past_a_limit_are_refused(items, serve):
    server = serve("--max-k", 20, "--max-batch", 3, "--max-rows", 50)
    for route, body, status in [
        ("search", {"like": "id = 1", "k": 20}, 200),
        ("search", {"like": "id = 1", "k": 21}, 413),
        ("search", {"query": [packed(QUERY)] * 3}, 200),
        ("search", {"query": [packed(QUERY)] * 4}, 413),
        ("search", {"query": [packed(QUERY)] * 3, "k": 20}, 413),
        ("scan", {"limit": 51}, 413),
    ]:
        server("POST", f"{ITEMS}/{route}", body, status=status)
    reply = server("POST", f"{ITEMS}/scan", {})
    assert len(reply["rows"]) == reply["limit"] == 50


@contextmanager
def stalled_catalog(warehouse):
    with closing(sqlite3.connect(warehouse / "catalog.db")) as database:
        database.execute("BEGIN EXCLUSIVE")
        yield


def test_overload_is_refused_and_not_queued(items, serve, warehouse):
    server = serve("--max-running", 1, "--max-waiting", 2)
    with ThreadPoolExecutor(6) as pool:
        with stalled_catalog(warehouse):
            calls = [pool.submit(server.request, "GET", ITEMS) for _ in range(6)]
            finished = as_completed(calls)
            for _ in range(3):
                reply = next(finished).result()
                assert (reply.status, reply.headers["Retry-After"]) == (429, "1")
            assert server.metrics()["vecberg_http_waiting_requests"] == 2
            server("GET", "/readyz")
        assert sorted(call.result().status for call in calls) == [200] * 3 + [429] * 3


def test_a_request_ends_at_the_time_limit(items, serve, warehouse):
    server = serve("--max-running", 1, "--timeout", 0.05)
    with ThreadPoolExecutor(1) as pool:
        with stalled_catalog(warehouse):
            scan = pool.submit(server, "POST", f"{ITEMS}/scan", {}, status=503)
            wait_for(lambda: server.metrics().get("vecberg_http_running_requests"))
            assert server("GET", ITEMS, status=503)["error"]["code"] == "timeout"
        assert scan.result()["error"]["code"] == "timeout"


@pytest.mark.parametrize("route", ["delete", "jobs"])
def test_a_read_only_server_changes_nothing(items, serve, route):
    body = {"row_filter": "TRUE"} if route == "delete" else {"kind": "create_index"}
    serve("--read-only")("POST", f"{ITEMS}/{route}", body, status=403)


def test_the_log_tells_how_a_search_was_answered_but_not_what_it_asked(items, serve):
    server = serve()
    body = {"query": [0.123456] * 16, "row_filter": "title <> 'private'"}
    reply = server("POST", f"{ITEMS}/search", body)
    (line,) = server.log("request")
    assert (line["table"], line["snapshot_id"]) == ("shop.items", reply["snapshot_id"])
    assert (line["mode"], line["fallback"]) == ("scan", reply["reasons"][0])
    assert "private" not in server.log_text()
    assert "0.123456" not in server.log_text()
    name = 'vecberg_search_fallbacks_total{table="shop.items",reason="the column has no index"}'
    assert server.metrics()[name] == 1
