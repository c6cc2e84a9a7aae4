"""The rate of small commits beside PyIceberg's, and their cost as a table's history grows.

Both write to a SQLite catalog on the same disk. Vecberg syncs every file and folder before it
acknowledges a commit; PyIceberg syncs only its catalog. The two take turns, each round on a new
table, and the median of the rounds is reported: as Markdown on standard output, and as JSON.

The cost at a mark is the mean of the hundred commits after it. Two controls tell Vecberg's growth
from the file system's: creating empty files in the same folder at that moment, and the same run in
memory. (Without a journal, ext4 passes over each inode freed in the last minute to find a new one.)
Where every snapshot is kept, the quick form does not make the last 9,000 but copies their entries
into the metadata file, which is all of them that a commit handles.
"""

import argparse
import json
import logging
import multiprocessing
import os
import statistics
import tempfile
import time
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException

import vecberg

NAME = "bench.events"
ROWS = pa.table({"id": pa.array(range(10)), "text": [f"event {i}" for i in range(10)]})
UPKEEP_EVERY = 100
MARKS = (100, 1000, 10_000)
FILES_OF_A_COMMIT = 4
MEMORY = Path("/dev/shm")
# The log of metadata files is kept short, or 10,000 commits would leave tens of gigabytes.
TIDY_METADATA = {"write.metadata.delete-after-commit.enabled": "true"}


def open_catalog(engine: str, folder: str):
    settings = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": f"file://{folder}"}
    if engine == "vecberg":
        return vecberg.load_catalog("default", **settings)
    logging.getLogger("pyiceberg").setLevel(logging.ERROR)
    return SqlCatalog("default", **settings)


def create_table(engine: str, folder: str, name: str = NAME, properties: dict | None = None):
    catalog = open_catalog(engine, folder)
    if engine == "pyiceberg":
        catalog.create_namespace_if_not_exists("bench")
    return catalog.create_table(name, ROWS.schema, properties=properties or {})


def append(table) -> None:
    while True:
        try:
            table.append(ROWS)
            return
        except CommitFailedException:  # PyIceberg's own retries ran out
            table.refresh()


def write(engine: str, folder: str, number: int, commits: int, start, spans) -> None:
    append(create_table(engine, folder, f"bench.warm{number}"))
    table = open_catalog(engine, folder).load_table(NAME)
    start.wait()
    began = time.monotonic()
    for _ in range(commits):
        append(table)
    spans.put((began, time.monotonic()))


def commit_rate(engine: str, writers: int, commits: int, parent: Path) -> float:
    """Commits a second, of separate processes that share one table."""
    context = multiprocessing.get_context("spawn")
    start, spans = context.Barrier(writers), context.Queue()
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        table = create_table(engine, folder)
        share = commits // writers
        processes = [
            context.Process(target=write, args=(engine, folder, number, share, start, spans))
            for number in range(writers)
        ]
        for process in processes:
            process.start()
        for process in processes:
            process.join()
        began, ended = zip(*(spans.get(timeout=1) for _ in processes), strict=True)
        if table.refresh().scan().to_arrow().num_rows != share * writers * ROWS.num_rows:
            raise RuntimeError(f"{engine} lost or doubled rows")
    return share * writers / (max(ended) - min(began))


def local(location: str) -> Path:
    return Path(location.removeprefix("file://"))


def time_commits(table, upkeep: bool) -> float:
    """Mean milliseconds for each of a hundred commits, with their upkeep."""
    began = time.monotonic()
    for _ in range(UPKEEP_EVERY):
        table.append(ROWS)
    if upkeep:
        table.expire_snapshots(older_than="0s", retain_last=UPKEEP_EVERY)
    return (time.monotonic() - began) * 1000 / UPKEEP_EVERY


def time_bare_files(table) -> float:
    """Mean milliseconds to create as many empty files as a commit does, in the table's folder."""
    folder = local(table.metadata_location).parent
    paths = [folder / f"_{i}" for i in range(FILES_OF_A_COMMIT * UPKEEP_EVERY)]
    began = time.monotonic()
    for path in paths:
        os.close(os.open(path, os.O_CREAT))
    spent = time.monotonic() - began
    for path in paths:
        path.unlink()
    return spent * 1000 / UPKEEP_EVERY


def costs_with_upkeep(parent: Path) -> tuple[list[float], list[float]]:
    """At each mark: the cost of a commit, and of its bare files."""
    costs, bare = [], []
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        table = create_table("vecberg", folder, properties=TIDY_METADATA)
        for done in range(0, MARKS[-1] + 1, UPKEEP_EVERY):
            cost = time_commits(table, upkeep=True)
            if done in MARKS:
                costs.append(cost)
                bare.append(time_bare_files(table))
    return costs, bare


def lengthen_history(folder: str, table, count: int):
    """The table with `count` snapshots, the earliest being copies of its first one."""
    path = local(table.metadata_location)
    document = json.loads(path.read_text())
    first, entry = document["snapshots"][0], document["snapshot-log"][0]
    ids = [first["snapshot-id"] ^ i for i in range(count - len(document["snapshots"]), -1, -1)]
    line = [first | {"snapshot-id": b, "parent-snapshot-id": a} for a, b in pairwise(ids)]
    document["snapshots"][:1] = [first | {"snapshot-id": ids[0]}, *line]
    document["snapshot-log"][:1] = [entry | {"snapshot-id": each} for each in ids]
    path.write_text(json.dumps(document, separators=(",", ":")))
    return open_catalog("vecberg", folder).load_table(NAME)


def costs_without_upkeep(parent: Path, quick: bool) -> list[float]:
    costs = []
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        table = create_table("vecberg", folder, properties=TIDY_METADATA)
        for mark in MARKS:
            if quick and mark == MARKS[-1]:
                table = lengthen_history(folder, table, mark)
            for _ in range(mark - len(table.snapshots())):
                table.append(ROWS)
            costs.append(time_commits(table, upkeep=False))
    return costs


def commit_costs(parent: Path, quick: bool) -> dict[str, list[float]]:
    kept = costs_without_upkeep(parent, quick)
    on_disk, bare = costs_with_upkeep(parent)
    return {
        "every snapshot kept": kept,
        "expiry every 100 commits": on_disk,
        "of which to create four empty files": bare,
        "expiry every 100 commits, in memory": costs_with_upkeep(MEMORY)[0],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round, and a copied history")
    parser.add_argument("--folder", type=Path, default=Path("build"), help="on the disk to measure")
    parser.add_argument("--json", type=Path, default=Path("build/bench-commits.json"))
    arguments = parser.parse_args()
    parent = arguments.folder.resolve()
    parent.mkdir(parents=True, exist_ok=True)
    results = {"pyiceberg": version("pyiceberg"), "rates": {}, "costs_ms": {}}

    print(f"| Commits/s | Vecberg | PyIceberg {results['pyiceberg']} | Ratio |\n|---|---|---|---|")
    for writers in (1, 4):
        rounds = [
            [commit_rate(engine, writers, 100, parent) for engine in ("vecberg", "pyiceberg")]
            for _ in range(1 if arguments.quick else 5)
        ]
        ours, theirs = map(statistics.median, zip(*rounds, strict=True))
        results["rates"][writers] = {"vecberg": ours, "pyiceberg": theirs}
        title = "1 writer" if writers == 1 else f"{writers} writers"
        print(f"| {title} | {ours:.0f} | {theirs:.1f} | {ours / theirs:.1f} |", flush=True)

    print(f"\n| Milliseconds a commit, after | {' | '.join(f'{mark:,}' for mark in MARKS)} |")
    print("|---" * (len(MARKS) + 1) + "|")
    for title, costs in commit_costs(parent, arguments.quick).items():
        results["costs_ms"][title] = dict(zip(MARKS, costs, strict=True))
        print(f"| {title} | {' | '.join(f'{cost:.2f}' for cost in costs)} |")
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
