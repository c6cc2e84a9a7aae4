"""The rate of small commits beside PyIceberg's, and their cost as a table's history grows.

Both write to a SQLite catalog on the same disk. Vecberg syncs every file and folder before it
acknowledges a commit; PyIceberg syncs only its catalog. The two take turns, each round on a new
table, and the median of the rounds is reported: as Markdown on standard output, and as JSON.
"""

import argparse
import json
import logging
import multiprocessing
import statistics
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.exceptions import CommitFailedException

import vecberg

NAME = "bench.events"
ROWS = pa.table({"id": pa.array(range(10)), "text": [f"event {i}" for i in range(10)]})
UPKEEP_EVERY = 100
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


def commit_costs(marks: list[int], upkeep: bool, parent: Path) -> dict[int, float]:
    """Mean milliseconds for each of the hundred commits before a mark, with their upkeep."""
    costs = {}
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        table = create_table("vecberg", folder, properties=TIDY_METADATA)
        for done in range(UPKEEP_EVERY, max(marks) + 1, UPKEEP_EVERY):
            began = time.monotonic()
            for _ in range(UPKEEP_EVERY):
                table.append(ROWS)
            if upkeep:
                table.expire_snapshots(older_than="0s", retain_last=UPKEEP_EVERY)
            if done in marks:
                costs[done] = (time.monotonic() - began) * 1000 / UPKEEP_EVERY
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round, and 1,000 snapshots")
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

    marks = [100, 1000] if arguments.quick else [100, 1000, 10_000]
    print(f"\n| Milliseconds a commit, after | {' | '.join(f'{mark:,}' for mark in marks)} |")
    print("|---" * (len(marks) + 1) + "|")
    for title, upkeep in [("every snapshot kept", False), ("expiry every 100 commits", True)]:
        costs = results["costs_ms"][title] = commit_costs(marks, upkeep, parent)
        print(f"| {title} | {' | '.join(f'{cost:.1f}' for cost in costs.values())} |", flush=True)
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps(results, indent=1))


if __name__ == "__main__":
    main()
