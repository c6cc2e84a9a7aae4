"""Appends, deletes, upserts and compaction beside PyIceberg, or PyArrow where it has none.

Each measure starts from a new table with the same rows, written by the engine that is measured,
and loads a new handle. Vecberg syncs its files; the peers do not. The engines take turns, and the
median of the rounds is reported: as Markdown on standard output, and as JSON.

Vecberg writes position deletes by default, which readers then apply, whereas PyIceberg rewrites
files. So Vecberg is also measured with `copy-on-write`, which does the same work as the peer.
"""

import argparse
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.dataset as ds
from commits import open_catalog

NAME = "bench.items"
DIMENSION = 128
ROUNDS = 5
REWRITING = {f"write.{kind}.mode": "copy-on-write" for kind in ("delete", "merge")}


def make_rows(ids: np.ndarray, with_vectors: bool, seed: int = 0) -> pa.Table:
    random = np.random.default_rng(seed)
    rows = pa.table(
        {
            "id": ids,
            "tenant": pa.array([f"tenant {i}" for i in range(100)]).take(ids % 100),
            "title": pa.array(random.integers(0, 2**40, len(ids))).cast(pa.string()),
            "price": random.random(len(ids)).round(2),
        }
    )
    if not with_vectors:
        return rows
    values = random.standard_normal(len(ids) * DIMENSION, dtype=np.float32)
    offsets = np.arange(len(ids) + 1, dtype=np.int32) * DIMENSION
    return rows.append_column("emb", pa.ListArray.from_arrays(offsets, values))


def rewrite_with_pyarrow(table, folder: str) -> int:
    """The files' part of a compaction, with no commit."""
    paths = [task.file.file_path.removeprefix("file://") for task in table.scan().plan_files()]
    options = ds.ParquetFileFormat().make_write_options(compression="zstd")
    ds.write_dataset(
        ds.dataset(paths),
        f"{folder}/compacted",
        format="parquet",
        file_options=options,
        min_rows_per_group=1 << 17,
    )
    return len(paths)


@dataclass
class Measure:
    name: str
    rows: pa.Table
    files: int  # that hold the rows at the start; with 0 the table is empty
    run: Callable  # of the engine, a table and its folder
    rows_after: int
    peer: str = "PyIceberg"
    has_modes: bool = True


def measures(count: int, with_vectors: bool) -> list[Measure]:
    rows = make_rows(np.arange(count), with_vectors)
    random = np.random.default_rng(1)
    doomed = ", ".join(map(str, random.choice(count, 100, replace=False)))
    ids = np.concatenate([random.choice(count, 500, replace=False), count + np.arange(500)])
    changed = make_rows(ids, with_vectors, seed=2)

    def compact(engine, table, folder):
        return table.optimize() if engine == "vecberg" else rewrite_with_pyarrow(table, folder)

    def deleting(row_filter):
        return lambda engine, table, folder: table.delete(row_filter)

    def append(engine, table, folder):
        return table.append(rows)

    def upsert(engine, table, folder):
        return table.upsert(changed, join_cols=["id"])

    return [
        Measure("append", rows, 0, append, count, has_modes=False),
        Measure("delete 100 scattered ids", rows, 10, deleting(f"id IN ({doomed})"), count - 100),
        Measure(
            "delete 1% by tenant", rows, 10, deleting("tenant = 'tenant 7'"), count * 99 // 100
        ),
        Measure("upsert 1,000 rows, half new", rows, 10, upsert, count + 500),
        Measure("compact 100 files", rows, 100, compact, count, "PyArrow", has_modes=False),
    ]


def time_once(measure: Measure, engine: str, properties: dict, parent: Path) -> tuple[float, float]:
    """Wall and CPU seconds."""
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        catalog = open_catalog(engine, folder)
        if engine == "pyiceberg":
            catalog.create_namespace("bench")
        table = catalog.create_table(NAME, measure.rows.schema, properties=properties)
        with table.transaction() as transaction:
            for i in range(measure.files):
                size = len(measure.rows) // measure.files
                transaction.append(measure.rows.slice(i * size, size))

        table = catalog.load_table(NAME)
        wall, cpu = time.perf_counter(), time.process_time()
        measure.run(engine, table, folder)
        spent = time.perf_counter() - wall, time.process_time() - cpu
        found = catalog.load_table(NAME).scan(selected_fields=("id",)).to_arrow()
        assert len(found) == measure.rows_after, (measure.name, engine)
        return spent


def compare(measure: Measure, rounds: int, parent: Path) -> dict[str, dict[str, float]]:
    entrants = {"peer": ("pyiceberg", {}), "vecberg": ("vecberg", {})}
    if measure.has_modes:
        entrants["vecberg_rewriting"] = ("vecberg", REWRITING)
    times = [
        {name: time_once(measure, *entrant, parent) for name, entrant in entrants.items()}
        for _ in range(rounds)
    ]
    return {
        name: {
            clock: statistics.median(spent[name][i] for spent in times)
            for i, clock in enumerate(("wall_s", "cpu_s"))
        }
        for name in entrants
    }


def cell(result: dict, name: str) -> str:
    if name not in result:
        return ""
    wall, cpu = result[name]["wall_s"], result[name]["cpu_s"]
    ratio = "" if name == "peer" else f", {result['peer']['wall_s'] / wall:.1f}x"
    return f"{wall * 1000:,.0f} ({cpu * 1000:,.0f}){ratio}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round for all but appends")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the rows")
    parser.add_argument("--output", type=Path, default=Path("build/bench-writes.json"))
    arguments = parser.parse_args()
    arguments.output.parent.mkdir(parents=True, exist_ok=True)

    results = {"versions": {name: version(name) for name in ("pyiceberg", "pyarrow")}}
    for count, with_vectors in ((1_000_000, False), (200_000, True)):
        count = count * arguments.scale
        title = f"{count:,} rows" + (f" with vectors of {DIMENSION}" if with_vectors else "")
        print(f"\n## {title}: wall (CPU) milliseconds\n")
        print("| Write | Peer | Its time | Vecberg | Vecberg, rewriting |\n" + "|---" * 5 + "|")
        results[title] = {}
        for measure in measures(count, with_vectors):
            rounds = 1 if arguments.quick and measure.files else ROUNDS
            result = compare(measure, rounds, arguments.output.parent.resolve())
            results[title][measure.name] = result
            cells = [cell(result, name) for name in ("peer", "vecberg", "vecberg_rewriting")]
            print(f"| {measure.name} | {measure.peer} | {' | '.join(cells)} |", flush=True)
    arguments.output.write_text(json.dumps(results, indent=2) + "\n")


if __name__ == "__main__":
    main()
