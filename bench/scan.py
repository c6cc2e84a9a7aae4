"""Loading, planning and scanning tables beside PyIceberg, and the memory of a streamed scan.

Both engines read the same files, which PyIceberg wrote with its defaults, from a warm page cache
and with all cores. They take turns, each run loads the table anew, and the median is reported: as
Markdown on standard output, and as JSON. PyIceberg's cache of manifests is emptied before each
run, as a new Vecberg handle has none either.
"""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyiceberg.manifest
from commits import open_catalog

ENGINES = ("vecberg", "pyiceberg")
EVENTS_PER_FILE = 250_000
PLANNED_FILES = 10_000


def events(first: int, count: int) -> pa.Table:
    random = np.random.default_rng(first)
    ids = np.arange(first, first + count)
    return pa.table(
        {
            "id": ids,
            "ts": pa.array(1_772_000_000_000_000 + ids * 50_000, pa.timestamp("us", "UTC")),
            "tenant": pa.array([f"tenant-{n}" for n in range(50)]).take(
                random.integers(50, size=count)
            ),
            "amount": random.integers(100_000, size=count) / 100,
            "url": [f"https://example.com/items/{n}" for n in random.integers(10**9, size=count)],
        }
    )


def items(first: int, count: int, dimension: int = 384) -> pa.Table:
    values = np.random.default_rng(first).standard_normal(count * dimension, dtype=np.float32)
    offsets = np.arange(count + 1, dtype=np.int32) * dimension
    emb = pa.ListArray.from_arrays(offsets, values)
    return pa.table({"id": np.arange(first, first + count), "emb": emb})


def fill(catalog, name: str, make_rows, files: int, rows_per_file: int) -> None:
    table = catalog.create_table(name, make_rows(0, 1).schema)
    for number in range(files):
        table.append(make_rows(number * rows_per_file, rows_per_file))


def entry_like(model, path: str, **changes):
    fields = ("content", "file_format", "partition", "record_count", "file_size_in_bytes")
    fields += ("column_sizes", "value_counts", "null_value_counts", "split_offsets")
    members = {field: getattr(model, field) for field in fields}
    entry = pyiceberg.manifest.DataFile.from_args(file_path=path, **members, **changes)
    entry.spec_id = model.spec_id
    return entry


def fill_with_links(catalog, name: str, source: str, copies: int) -> None:
    """Each file of `source` several times over, as hard links, which take no time to write."""
    files = [task.file for task in catalog.load_table(source).scan().plan_files()]
    table = catalog.create_table(name, events(0, 1).schema)
    with table.transaction() as change, change.update_snapshot().fast_append() as append:
        for number, model in itertools.product(range(copies), files):
            path = model.file_path.removeprefix("file://")
            os.link(path, f"{path}-{number}")
            append.append_data_file(entry_like(model, f"{path}-{number}"))


def fill_many_files(catalog, name: str) -> None:
    """Ten manifests of a thousand files. They only need planning, so all copy one file's entry."""
    table = catalog.create_table(name, events(0, 1).schema)
    table.append(events(0, 100))
    (model,) = (task.file for task in table.scan().plan_files())
    for first in range(0, PLANNED_FILES, 1000):
        with table.transaction() as change, change.update_snapshot().fast_append() as append:
            for number in range(max(first, 1), first + 1000):
                lower, upper = (n.to_bytes(8, "little") for n in (number * 100, number * 100 + 99))
                entry = entry_like(
                    model,
                    f"{model.file_path}-{number}",
                    lower_bounds=dict(model.lower_bounds) | {1: lower},
                    upper_bounds=dict(model.upper_bounds) | {1: upper},
                )
                append.append_data_file(entry)


def read(engine: str, catalog, name: str, options: dict | None) -> int:
    table = catalog.load_table(name)
    if options is None:
        return len(table.schema())
    if name != "bench.planned":
        return table.scan(**options).to_arrow().num_rows
    # Vecberg has no call that only plans, so it also reads the one file that is left.
    scan = table.scan(**options)
    return len(list(scan.plan_files())) if engine == "pyiceberg" else scan.to_arrow().num_rows


def milliseconds(catalogs: dict, name: str, options: dict | None, rounds: int) -> dict[str, float]:
    times = {engine: [] for engine in ENGINES}
    for _ in range(rounds):
        answers = set()
        for engine in ENGINES:
            pyiceberg.manifest.clear_manifest_cache()
            began = time.perf_counter()
            answers.add(read(engine, catalogs[engine], name, options))
            times[engine].append((time.perf_counter() - began) * 1000)
        if len(answers) != 1:
            raise RuntimeError(f"the engines disagree on {name}: {answers}")
    return {engine: statistics.median(times[engine]) for engine in ENGINES}


def streamed_megabytes(folder: str, name: str) -> float:
    """The peak memory of a process that reads the table batch by batch, beyond its imports."""
    program = f"""
import re, pyarrow, vecberg
def peak(): return int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
catalog = vecberg.load_catalog(warehouse={folder!r})
before = peak()
for batch in catalog.load_table({name!r}).scan().to_arrow_batch_reader(): pass
print((peak() - before) / 1024)
"""
    return float(
        subprocess.run([sys.executable, "-c", program], check=True, capture_output=True).stdout
    )


CASES = {
    "Load a table of 100 snapshots": ("bench.small", None),
    "Scan 100 files of 1,000 rows": ("bench.small", {}),
    "Scan 2,000,000 events": ("bench.events", {}),
    "Scan two of their columns": ("bench.events", {"selected_fields": ("id", "amount")}),
    "Scan one tenant of 50": ("bench.events", {"row_filter": "tenant = 'tenant-7'"}),
    "Find one id": ("bench.events", {"row_filter": "id = 1234567"}),
    "Scan 100,000 vectors of 384": ("bench.items", {}),
    "Plan over 10,000 files": ("bench.planned", {"row_filter": "id = 7"}),
}


def prepare(folder: str) -> None:
    catalog = open_catalog("pyiceberg", folder)
    if catalog.namespace_exists("bench"):
        return
    catalog.create_namespace("bench")
    fill(catalog, "bench.small", events, 100, 1000)
    fill(catalog, "bench.events", events, 8, EVENTS_PER_FILE)
    fill_with_links(catalog, "bench.tenfold", "bench.events", 10)
    fill(catalog, "bench.items", items, 4, 25_000)
    fill_many_files(catalog, "bench.planned")


def measure(folder: str, rounds: int) -> dict:
    prepare(folder)
    catalogs = {engine: open_catalog(engine, folder) for engine in ENGINES}
    results = {"pyiceberg": version("pyiceberg"), "cores": len(os.sched_getaffinity(0))}
    print("| Case | Vecberg, ms | PyIceberg, ms | Ratio |\n|---|--:|--:|--:|")
    for case, (name, options) in CASES.items():
        results[case] = times = milliseconds(catalogs, name, options, rounds)
        ours, theirs = times.values()
        print(f"| {case} | {ours:.1f} | {theirs:.1f} | {theirs / ours:.1f} |", flush=True)
    print("\n| Streamed events | Peak memory, MB |\n|--:|--:|")
    for name, rows in (("bench.events", "2,000,000"), ("bench.tenfold", "20,000,000")):
        results[f"Megabytes for {rows} events"] = peak = streamed_megabytes(folder, name)
        print(f"| {rows} | {peak:.0f} |")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--folder", type=Path, help="keeps the tables there for the next run")
    parser.add_argument("--json", type=Path, default=Path("build/bench-scan.json"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = (arguments.folder or Path(temporary)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        results = measure(str(folder), arguments.rounds)
    arguments.json.parent.mkdir(parents=True, exist_ok=True)
    arguments.json.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
