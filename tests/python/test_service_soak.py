"""Searches, writers, upkeep and expiry at once. `make test-sanitizers` also runs it under TSan."""

import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from embeddings import clustered, for_pyiceberg, indexed, rows_of
from serving import wait_for
from support import append_with_retries, distances

TABLE = "/v1/tables/a.b"
FIRST, STEP, ROUNDS = 1200, 20, 12
MATRIX = clustered(FIRST + 2 * STEP * ROUNDS, dimension=16)
SIDES = np.arange(len(MATRIX)) % 2


def as_token(cli, server, name, *options):
    secret = cli("token", "add", name, "--table", "*", *options).stdout.strip()
    return partial(server, headers={"Authorization": f"Bearer {secret}"})


def write_through(ask, gone):
    """A row enters `gone` once its deletion has been acknowledged."""
    for step in range(ROUNDS):
        ids = range(FIRST + step * STEP, FIRST + (step + 1) * STEP)
        rows = [{"id": i, "emb": MATRIX[i].tolist(), "side": i % 2} for i in ids]
        ask("POST", f"{TABLE}/{'upsert' if step % 2 else 'append'}", {"rows": rows})
        found = ask("POST", f"{TABLE}/search", {"query": rows[0]["emb"], "k": 1, "exact": True})
        assert found["rows"][0]["id"] == ids[0]
        doomed = list(range(step * STEP, (step + 1) * STEP))
        ask("POST", f"{TABLE}/delete", {"row_filter": "id IN :ids", "params": {"ids": doomed}})
        gone.append(doomed)


def write_beside(table, expire):
    """Expiry comes between appends, as PyIceberg cannot retry from an expired snapshot."""
    for first in range(FIRST + STEP * ROUNDS, len(MATRIX), 4 * STEP):
        part = slice(first, first + 4 * STEP)
        rows = rows_of(MATRIX[part], first, side=SIDES[part])
        append_with_retries(table, for_pyiceberg(table, rows))
        if first == FIRST + STEP * ROUNDS:
            expire()


def search_until(done, ask, side, gone):
    random, count = np.random.default_rng(side), 0
    while not done.wait(0.01):
        deleted = set(np.ravel(gone[:]))
        query = MATRIX[random.integers(STEP * ROUNDS)]
        rows = ask("POST", f"{TABLE}/search", {"query": query.tolist()})["rows"]
        ids = [row["id"] for row in rows]
        assert len(set(ids) - deleted) == 10
        assert all(SIDES[ids] == side)
        reported = [row["_distance"] for row in rows]
        np.testing.assert_allclose(reported, distances(MATRIX[ids], query), atol=1e-5)
        count += 1
    return count


def test_answers_stay_right_while_everything_runs(catalog, pyiceberg_catalog, cli, serve):
    indexed(catalog, MATRIX[:FIRST], side=SIDES[:FIRST])
    cli("token", "add", "watcher", "--metrics")
    upkeep = ("--upkeep-interval", 0.3, "--upkeep-share", 1, "--recall-sample", 0.5)
    server = serve("--tokens", "tokens.json", *upkeep)
    admin = as_token(cli, server, "admin", "--rights", "read,write")
    tenants = [as_token(cli, server, f"t{side}", "--where", f"side = {side}") for side in (0, 1)]
    early = [snapshot["snapshot_id"] for snapshot in admin("GET", f"{TABLE}/history")]

    done, gone = threading.Event(), []

    def expire():
        wait_for(lambda: len(gone) >= ROUNDS // 2)
        catalog.load_table("a.b").expire_snapshots(snapshot_ids=list(map(int, early)))

    with ThreadPoolExecutor(6) as pool:
        try:
            searches = [
                pool.submit(search_until, done, tenants[i % 2], i % 2, gone) for i in range(4)
            ]
            writes = [
                pool.submit(write_through, admin, gone),
                pool.submit(write_beside, pyiceberg_catalog.load_table("a.b"), expire),
            ]
            for write in writes:
                write.result()
            wait_for(lambda: not admin("GET", f"{TABLE}/indexes")[0]["reasons"])
            wait_for(lambda: server.log("recall") or any(search.done() for search in searches))
        finally:
            done.set()
        assert all(search.result() for search in searches)

    rows = admin("POST", f"{TABLE}/scan", {"selected_fields": ["id"], "limit": 10_000})["rows"]
    assert sorted(row["id"] for row in rows) == list(range(STEP * ROUNDS, len(MATRIX)))
    assert not server.log("upkeep_failed")


def resident_kilobytes(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"RssAnon:\s*(\d+)", status)[1])


def test_memory_stays_level(catalog, cli, serve):
    indexed(catalog, MATRIX, side=SIDES)
    rights = ("--table", "*", "--where", "side = 0", "--rights", "read,write")
    headers = {"Authorization": f"Bearer {cli('token', 'add', 't', *rights).stdout.strip()}"}
    server = serve("--tokens", "tokens.json", "--log-level", "error")
    connection = server.connect()

    def post(route, body, status=200):
        connection.request("POST", f"{TABLE}/{route}", json.dumps(body), headers)
        reply = connection.getresponse()
        assert (reply.status, bool(reply.read())) == (status, True)

    def after_a_round(number):
        post("update", {"row_filter": "id = 0", "set": "side = 0"})
        for i in range(500):
            post("search", {"query": MATRIX[i].tolist(), "row_filter": f"id <> {number * 500 + i}"})
            if i % 10 == 0:
                post("scan", {"limit": 5})
                post("search", {"like": "nothing = 1"}, 400)
        return resident_kilobytes(server)

    sizes = [after_a_round(number) for number in range(8)]
    connection.close()
    assert sizes[-1] - sizes[2] < 1500, sizes
