"""Commits hold through races, crashes and repeats."""

import itertools
import multiprocessing
import os
import random
import re
import subprocess
import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pyiceberg.catalog import load_catalog as load_pyiceberg_catalog
from support import append_with_retries, ids_of, item_rows, table_files, vectors

import vecberg

PROCESSES = multiprocessing.get_context("fork")
OFTEN_MERGED = {"commit.manifest.min-count-to-merge": 5}


def append_each(engine, warehouse, ids):
    uri = f"sqlite:///{warehouse}/catalog.db"
    load = vecberg.load_catalog if engine == "vecberg" else load_pyiceberg_catalog
    table = load("default", uri=uri).load_table("shop.items")
    for number in ids:
        append_with_retries(table, item_rows(number, 1))


def test_racing_engines_keep_every_row_once(catalog, pyiceberg_catalog, warehouse):
    table = catalog.create_table("shop.items", item_rows(0, 0).schema, properties=OFTEN_MERGED)
    shares = [("vecberg", range(40)), ("vecberg", range(40, 80)), ("pyiceberg", range(80, 88))]
    # PyArrow's threads do not survive a fork.
    with multiprocessing.get_context("spawn").Pool(len(shares)) as pool:
        pool.starmap(append_each, [(engine, warehouse, ids) for engine, ids in shares])
    assert ids_of(table.refresh()) == list(range(88))
    assert ids_of(pyiceberg_catalog.load_table("shop.items")) == list(range(88))
    assert [snapshot.total_rows for snapshot in table.snapshots()] == list(range(1, 89))


def test_a_killed_writer_leaves_the_old_state_or_the_new(catalog, items, pyiceberg_catalog):
    items.create_index()

    def write_forever(first, acknowledged):
        for number in itertools.count(first, 3):
            items.append(item_rows(number, 3))
            acknowledged.value = number + 3

    count = 500
    delays = random.Random(1)
    for _ in range(30):
        acknowledged = PROCESSES.RawValue("q", count)
        child = PROCESSES.Process(target=write_forever, args=(count, acknowledged))
        child.start()
        while acknowledged.value == count and child.is_alive():
            time.sleep(0.001)
        time.sleep(delays.uniform(0, 0.01))
        child.kill()
        child.join()
        assert child.exitcode == -9
        ids = ids_of(items.refresh())
        count = len(ids)
        assert count - acknowledged.value in (0, 3)
        assert ids == list(range(count))
    hits = items.search(vectors(3, seed=count - 3)[2], k=1)
    assert hits.to_numpy("id").tolist() == [count - 1]
    assert ids_of(pyiceberg_catalog.load_table("shop.items")) == list(range(count))


def test_every_file_and_name_is_synced_before_the_catalog_moves(cli, catalog, warehouse):
    rows = item_rows(0, 1000)
    table = catalog.create_table("shop.items", rows=rows, vectors="emb", partition_by="day(ts)")
    table.create_index()
    pq.write_table(item_rows(1000, 1000), "more.parquet")
    before = table_files(warehouse)
    calls = "openat,mkdir,write,pwrite64,fsync,fdatasync,unlink"
    trace = ["strace", "-f", "-y", "-z", "-e", f"trace={calls}", "-o", "trace"]
    subprocess.run([*trace, cli.path, "append", "shop.items", "more.parquet"], check=True)

    unsynced, created, swaps = set(), set(), 0
    for line in Path("trace").read_text().splitlines():
        event = re.match(rf'\d+ +(\w+)\(.*?[<"]({re.escape(str(warehouse))}[^>"]*)', line)
        if not event:
            continue
        call, path = event.groups()
        if path.endswith("catalog.db") and "write" in call:
            assert not {name for name in unsynced if "/shop" in name}
            swaps += 1
        if "sync" in call:
            unsynced.discard(path)
        elif "write" in call:
            unsynced.add(path)
        elif call != "openat" or "O_CREAT" in line:
            unsynced.add(os.path.dirname(path))
            created.add(Path(path))
    assert swaps
    assert created >= table_files(warehouse) - before
    assert not unsynced


def test_a_repeated_key_adds_nothing_and_leaves_nothing(catalog, items, warehouse):
    rows = item_rows(500, 20)
    stale = catalog.load_table("shop.items")
    first = items.append(rows, idempotency_key="day2")
    items.append(item_rows(520, 1))
    before = table_files(warehouse)
    again = stale.append(rows.take(list(range(19, -1, -1))), idempotency_key="day2")
    assert (again.snapshot_id, again.added_rows) == (first.snapshot_id, 0)
    with pytest.raises(vecberg.InvalidInputError, match='"day2" was used with other input'):
        items.append(rows.slice(1), idempotency_key="day2")
    assert table_files(warehouse) == before


def test_writers_that_race_with_one_key_commit_once(items):
    rows = item_rows(500, 5)
    options = {"target": items.append, "args": [rows], "kwargs": {"idempotency_key": "day2"}}
    children = [PROCESSES.Process(**options) for _ in range(4)]
    for child in children:
        child.start()
    for child in children:
        child.join()
    assert [child.exitcode for child in children] == [0] * 4
    assert ids_of(items.refresh()) == list(range(505))


def test_a_key_outlives_expiry_but_not_a_rollback(items):
    items.append(item_rows(500, 5), idempotency_key="expired")
    kept = items.append(item_rows(505, 5))
    items.expire_snapshots(older_than="0s")
    assert len(items.snapshots()) == 1
    items.append(item_rows(510, 5), idempotency_key="undone")
    items.rollback_to_snapshot(kept.snapshot_id)
    items.append(item_rows(500, 5), idempotency_key="expired")
    items.append(item_rows(510, 5), idempotency_key="undone")
    assert ids_of(items) == list(range(515))


def test_the_command_takes_a_key(cli, items):
    pq.write_table(item_rows(500, 5), "day2.parquet")
    for _ in range(2):
        cli("append", "shop.items", "day2.parquet", "--idempotency-key", "day2")
    assert ids_of(items.refresh()) == list(range(505))


def test_a_key_does_not_return_with_a_new_branch_of_the_same_name(items):
    items.create_branch("audit")
    items.append(item_rows(500, 5), branch="audit", idempotency_key="day2")
    items.append(item_rows(505, 5), branch="audit")
    items.append(item_rows(510, 5))
    items.expire_snapshots(older_than="0s")
    items.remove_branch("audit")
    items.create_branch("audit")
    assert not items.append(item_rows(500, 5), branch="audit", idempotency_key="day2").repeated


def test_a_key_that_was_rolled_back_does_not_return_with_expiry(items):
    first = items.current_snapshot().snapshot_id
    items.create_tag("before")
    items.append(item_rows(500, 5), idempotency_key="day2")
    items.append(item_rows(505, 5))
    items.expire_snapshots(older_than="0s")
    items.set_current_snapshot(first)
    items.remove_tag("before")
    items.append(item_rows(510, 5))
    items.expire_snapshots(older_than="0s")
    assert not items.append(item_rows(500, 5), idempotency_key="day2").repeated
