"""Reads and writes Parquet beside PyArrow, on one thread each, with the files in the page cache.

Times are processor time, the kernel's included, and the least of several rounds.
"""

import argparse
import itertools
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import vecberg

DIMENSION = 384


def make_sets(scale: float) -> dict[str, pa.Table]:
    random = np.random.default_rng(0)
    count = int(1_000_000 * scale)
    words = pa.array([random.bytes(random.integers(2, 6)).hex() for _ in range(20_000)])

    def sentences(length: int) -> pa.Array:
        chosen = words.take(random.zipf(1.3, count * length) % len(words))
        return pc.binary_join(pa.ListArray.from_arrays(offsets(count, length), chosen), " ")

    def offsets(rows: int, length: int) -> np.ndarray:
        return np.arange(rows + 1, dtype=np.int32) * length

    floats = random.standard_normal(count // 16 * DIMENSION, dtype=np.float32)
    ends = np.r_[0, random.integers(0, 6, count).cumsum()].astype(np.int32)
    gaps = random.random(count) < 0.1
    return {
        "vectors": pa.table(
            {"emb": pa.ListArray.from_arrays(offsets(count // 16, DIMENSION), floats)}
        ),
        "numbers": pa.table(
            {
                "id": np.arange(count),
                "at": pa.array(random.integers(10**6, size=count).cumsum(), pa.timestamp("us")),
                "units": random.integers(100, size=count, dtype=np.int32),
                "price": random.random(count),
            }
        ),
        "nulls": pa.table(
            {
                "units": pa.array(random.integers(100, size=count), mask=gaps),
                "price": pa.array(random.random(count), mask=gaps[::-1]),
                "flag": pa.array(random.random(count) < 0.5, mask=gaps),
            }
        ),
        "text": pa.table(
            {"tenant": words.take(random.integers(200, size=count)), "title": sentences(6)}
        ),
        "lists": pa.table(
            {
                "tags": pa.ListArray.from_arrays(
                    ends, words.take(random.integers(999, size=ends[-1]))
                )
            }
        ),
    }


def race(rounds: int, *works: Callable[[], object]) -> list[float]:
    """Takes the contestants in turn, so that a busy moment hurts them alike."""
    best = [float("inf")] * len(works)
    for _, (index, work) in itertools.product(range(rounds), enumerate(works)):
        start = time.process_time()
        work()
        best[index] = min(best[index], time.process_time() - start)
    return best


def scan_with_vecberg(path: Path) -> int:
    return sum(len(batch) for batch in pa.RecordBatchReader.from_stream(vecberg.read_files(path)))


def scan_with_pyarrow(path: Path, batch_rows: int) -> int:
    file = pq.ParquetFile(path, pre_buffer=False, page_checksum_verification=True)
    return sum(len(batch) for batch in file.iter_batches(batch_rows, use_threads=False))


def copy_bytes(path: Path) -> None:
    """The floor: the kernel's copy of the file into a buffer that is reused."""
    buffer = bytearray(4 << 20)
    with path.open("rb", buffering=0) as file:
        while file.readinto(buffer):
            pass


def write_with_pyarrow(rows: pa.Table, folder: Path, are_vectors: bool) -> None:
    """As Vecberg does: a new file, with checksums, synced; vectors plain, and all else in zstd."""
    options = {"compression": "none", "use_dictionary": False, "write_statistics": False}
    with tempfile.NamedTemporaryFile(dir=folder, prefix="theirs", delete=False) as file:
        chosen = options if are_vectors else {"compression": "zstd"}
        pq.write_table(rows, file.name, write_page_checksum=True, **chosen)
        os.fsync(file.fileno())


def report(name: str, task: str, size: int, ours: float, theirs: float, note: str = "") -> None:
    speeds = f"{size / ours / 1e6:.0f} | {size / theirs / 1e6:.0f} | {theirs / ours:.2f}"
    print(f"| {name} | {task} | {speeds} | {note} |", flush=True)


def measure(name: str, rows: pa.Table, folder: Path, rounds: int) -> None:
    are_vectors = name == "vectors"
    catalog = vecberg.load_catalog(warehouse=folder)
    table = catalog.create_table(
        "bench.t", rows.schema, vectors={"emb": DIMENSION} if are_vectors else ()
    )
    default = folder / "default.parquet"
    append = partial(table.append, rows, threads=1)
    times = race(rounds, append, partial(write_with_pyarrow, rows, folder, are_vectors))
    ours = next((folder / "bench").rglob("*.parquet"))
    theirs = next(folder.glob("theirs*"))
    sizes = f"{ours.stat().st_size / 1e6:.1f} MB against {theirs.stat().st_size / 1e6:.1f}"
    report(name, "write", rows.nbytes, *times, sizes)

    pq.write_table(rows, default)
    for task, path in [("read Vecberg's file", ours), ("read PyArrow's default", default)]:
        assert vecberg.read_files(path).to_arrow().cast(rows.schema) == rows
        peers = [partial(scan_with_pyarrow, path, size) for size in (1024, 8192, 65536)]
        own, copy, *peer = race(
            rounds, partial(scan_with_vecberg, path), partial(copy_bytes, path), *peers
        )
        note = f"copying the file: {rows.nbytes / copy / 1e6:.0f}" if are_vectors else ""
        report(name, task, rows.nbytes, own, min(peer), note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="millions of rows")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sets", nargs="+", help="by default all")
    arguments = parser.parse_args()
    print(f"| Set | Task | Vecberg, MB/s | PyArrow {pa.__version__}, MB/s | Ratio | Note |")
    print("|---|---|---:|---:|---:|---|")
    for name, rows in make_sets(arguments.scale).items():
        if not arguments.sets or name in arguments.sets:
            with tempfile.TemporaryDirectory() as folder:
                measure(name, rows, Path(folder), arguments.rounds)


if __name__ == "__main__":
    main()
