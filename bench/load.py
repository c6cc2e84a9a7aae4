"""Loading CSV and JSON Lines beside PyArrow, and peak memory as the input grows tenfold.

The systems take turns on generated files, and the median of the rounds is reported as Markdown.
PyArrow gets the faster of its whole-file and its streaming reader, and has to split and cast the
vectors of a CSV file, as its users do.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.json
import pyarrow.parquet as pq

import vecberg

DIMENSION = 384
WORDS = ["mug", "torch", "large", "steel", "pan", "crème", "blue", "kettle", "set", "of", "two"]
ARROW_TYPES = {
    "long": pa.int64(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "string": pa.string(),
    "timestamptz": pa.timestamp("us", "UTC"),
    "list<float>": pa.list_(pa.float32()),
}


@dataclass(frozen=True)
class Sample:
    path: Path
    types: dict[str, str]
    rows: int

    @property
    def megabytes(self) -> float:
        return self.path.stat().st_size / 1e6


def titles(random: np.random.Generator, count: int) -> list[str]:
    return [" ".join(words) for words in random.choice(WORDS, (count, 5)).tolist()]


def write_scalars(path: Path, rows: int) -> Sample:
    random = np.random.default_rng(1)
    times = np.datetime_as_string(
        np.datetime64("2026-01-01") + random.integers(0, 3e7, rows).astype("timedelta64[s]")
    )
    prices = np.round(random.uniform(1, 1000, rows), 2).tolist()
    scores = random.standard_normal(rows).tolist()
    with path.open("w") as file:
        file.write("id,title,ts,price,score,sold\n")
        for i, row in enumerate(zip(titles(random, rows), times, prices, scores, strict=True)):
            file.write("{},{},{}Z,{},{},{}\n".format(i, *row, "true" if i % 3 else "false"))
    kinds = ["long", "string", "timestamptz", "double", "double", "boolean"]
    names = ["id", "title", "ts", "price", "score", "sold"]
    return Sample(path, dict(zip(names, kinds, strict=True)), rows)


def write_vectors(path: Path, rows: int) -> Sample:
    """As pandas saves `matrix.tolist()`: each float with the digits of a double."""
    random = np.random.default_rng(2)
    matrix = random.standard_normal((rows, DIMENSION), dtype=np.float32) / np.float32(20)
    is_csv = path.suffix == ".csv"
    line = '{},{},"{}"\n' if is_csv else '{{"id":{},"title":"{}","emb":{}}}\n'
    with path.open("w") as file:
        file.write("id,title,emb\n" if is_csv else "")
        for i, title in enumerate(titles(random, rows)):
            file.write(line.format(i, title, matrix[i].tolist()))
    return Sample(path, {"id": "long", "title": "string", "emb": "list<float>"}, rows)


def parse_vectors(rows: pa.Table | pa.RecordBatch) -> pa.Table | pa.RecordBatch:
    if "emb" not in rows.schema.names or rows.schema.field("emb").type != pa.string():
        return rows
    items = pc.split_pattern(pc.ascii_trim(rows["emb"], "[]"), ", ")
    return rows.set_column(
        rows.schema.names.index("emb"), "emb", items.cast(pa.list_(pa.float32()))
    )


def arrow_batches(sample: Sample, typed: bool, whole: bool) -> Iterator[pa.Table | pa.RecordBatch]:
    types = {name: ARROW_TYPES[kind] for name, kind in sample.types.items()} if typed else {}
    if sample.path.suffix == ".csv":
        types.pop("emb", None)
        read = pyarrow.csv.read_csv if whole else pyarrow.csv.open_csv
        rows = read(sample.path, convert_options=pyarrow.csv.ConvertOptions(column_types=types))
    else:
        read = pyarrow.json.read_json if whole else pyarrow.json.open_json
        options = pyarrow.json.ParseOptions(explicit_schema=pa.schema(types) if typed else None)
        rows = read(sample.path, parse_options=options)
    return map(parse_vectors, [rows] if whole else rows)


def arrow_read(sample: Sample, typed: bool, whole: bool) -> int:
    return sum(map(len, arrow_batches(sample, typed, whole)))


def arrow_load(sample: Sample, folder: Path) -> int:
    """To a synced Parquet file, with no table around it. Vectors are stored as Vecberg does."""
    (rows,) = arrow_batches(sample, typed=False, whole=True)
    others = [name for name in rows.schema.names if name != "emb"]
    codecs = dict.fromkeys(others, "zstd") | {"emb.list.element": "none"}
    with (folder / "rows.parquet").open("wb") as file:
        pq.write_table(rows, file, compression=codecs, use_dictionary=others)
        file.flush()
        os.fsync(file.fileno())
    return len(rows)


def vecberg_read(sample: Sample, typed: bool) -> int:
    files = vecberg.read_files(sample.path, types=sample.types if typed else None)
    return sum(map(len, files.to_arrow_batch_reader()))


def vecberg_load(sample: Sample, folder: Path) -> int:
    catalog = vecberg.load_catalog(warehouse=tempfile.mkdtemp(dir=folder))
    vectors = [name for name in sample.types if name == "emb"]
    table = catalog.create_table(
        "bench.rows", rows=vecberg.read_files(sample.path), vectors=vectors
    )
    return table.describe()["rows"]


def race(sample: Sample, runs: list[Callable[[], int]], rounds: int, clock) -> list[float]:
    """Megabytes a second for each run."""
    seconds: list[list[float]] = [[] for _ in runs]
    for _ in range(rounds):
        for run, times in zip(runs, seconds, strict=True):
            start = clock()
            rows = run()
            times.append(clock() - start)
            assert rows == sample.rows, (run, rows)
    return [sample.megabytes / statistics.median(times) for times in seconds]


def compare(sample: Sample, folder: Path, rounds: int, clock) -> None:
    def readers(typed: bool) -> list[Callable[[], int]]:
        theirs = [partial(arrow_read, sample, typed, whole) for whole in (True, False)]
        return [partial(vecberg_read, sample, typed), *theirs]

    tasks = {
        "read, types given": readers(typed=True),
        "read, types inferred": readers(typed=False),
        "load": [partial(load, sample, folder) for load in (vecberg_load, arrow_load)],
    }
    for task, runs in tasks.items():
        ours, *theirs = race(sample, runs, rounds, clock)
        best = max(theirs)
        print(f"| {sample.path.name} | {task} | {ours:.0f} | {best:.0f} | {ours / best:.2f} |")


def peak_megabytes(sample: Sample, copies: int, folder: Path) -> float:
    """Of the command, on one file that holds the sample's rows `copies` times."""
    path = folder / f"grown{sample.path.suffix}"
    with path.open("wb") as grown, sample.path.open("rb") as source:
        grown.write(source.readline() if path.suffix == ".csv" else b"")
        start = source.tell()
        for _ in range(copies):
            source.seek(start)
            shutil.copyfileobj(source, grown)
    command = shutil.which("vecberg", path=Path(sys.executable).parent) or "vecberg"
    with tempfile.TemporaryDirectory(dir=folder) as warehouse:
        create = [command, "create", "bench.rows", "--from", path, "--warehouse", warehouse]
        # Through a fresh interpreter, as a child's peak starts from its parent's.
        measure = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        output = subprocess.check_output([sys.executable, "-c", measure, *create], text=True)
    path.unlink()
    return int(output.split()[-1]) / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--cpu-time", action="store_true", help="for a machine that is not idle")
    parser.add_argument("--no-memory", action="store_true")
    parser.add_argument("--quick", action="store_true", help="three rounds, and no memory")
    arguments = parser.parse_args()
    rounds = 3 if arguments.quick else arguments.rounds
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: arguments.threads])
    pa.set_cpu_count(arguments.threads)
    clock = time.process_time if arguments.cpu_time else time.perf_counter

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        samples = [
            write_scalars(folder / "scalars.csv", 1_000_000),
            write_vectors(folder / "vectors.csv", 9_000),
            write_vectors(folder / "vectors.jsonl", 9_000),
        ]
        print(f"MB/s with {arguments.threads} threads, beside PyArrow {pa.__version__}\n")
        print("| File | Task | Vecberg | PyArrow | Ratio |\n|---|---|--:|--:|--:|")
        for sample in samples:
            compare(sample, folder, rounds, clock)
        if arguments.no_memory or arguments.quick:
            return
        print("\nPeak MB of `vecberg create`\n")
        print("| File | MB of input | Once | Ten times |\n|---|--:|--:|--:|")
        for sample in samples:
            once, grown = (peak_megabytes(sample, copies, folder) for copies in (1, 10))
            print(f"| {sample.path.name} | {sample.megabytes:.0f} | {once:.0f} | {grown:.0f} |")


if __name__ == "__main__":
    main()
