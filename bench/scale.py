"""How the cost of a build and of a query grows with ten times the rows, through the command."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import vecberg

COMMAND = shutil.which("vecberg", path=Path(sys.executable).parent) or "vecberg"
K = 10
COLD_RUNS = 15


def run(warehouse: str, *arguments: object) -> tuple[float, float, float]:
    """The seconds, the CPU seconds and the peak MiB of one command.

    It starts from a small process, since a child's peak includes its parent's size at the fork.
    """
    line = [COMMAND, "--warehouse", warehouse, *map(str, arguments)]
    timed = ["/usr/bin/time", "--format", "%U %S %M", *line]
    started = time.perf_counter()
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - started
    user, system, peak = map(float, done.stderr.splitlines()[-1].split())
    return seconds, user + system, peak / 1024


def measure(name: str, memory_limit: str) -> dict[str, float]:
    data = datasets.load(name)
    rows = len(data.base)
    with tempfile.TemporaryDirectory(prefix="warehouse-", dir=datasets.CACHE) as warehouse:
        ids, query = Path(warehouse, "ids.parquet"), Path(warehouse, "query.npy")
        pq.write_table(pa.table({"id": np.arange(rows)}), ids)
        vectors = f"emb={datasets.CACHE / f'{name}-base.npy'}"
        create = ["create", "a.b", "--from", ids, "--vectors", vectors, "--vector", "emb"]
        _, load_cpu, load_peak = run(warehouse, *create, "--key", "id")
        index = ["index", "create", "a.b", "--metric", data.metric, "--memory-limit", memory_limit]
        _, build_cpu, build_peak = run(warehouse, *index, "--threads", 1)

        cold = []
        for vector in data.queries[:COLD_RUNS]:
            np.save(query, vector)
            cold.append(run(warehouse, "search", "a.b", "--query", query)[0])

        table = vecberg.load_catalog(warehouse=warehouse).load_table("a.b")
        recall = data.recall(table.search(data.queries, k=K).to_numpy("id").reshape(-1, K))
        started = time.process_time()
        for vector in data.queries:
            table.search(vector, k=K).to_numpy("id")
        warm = (time.process_time() - started) / len(data.queries)
        work = table.search(data.queries, k=K, explain=True).explanation["work"]
        return {
            "Rows": rows,
            "Load, CPU seconds": load_cpu,
            "Load, peak MiB": load_peak,
            "Build, CPU seconds": build_cpu,
            "Build, peak MiB": build_peak,
            "Table, bytes a row": sum(map(os.path.getsize, Path(warehouse).rglob("data/*"))) / rows,
            "Index, bytes a row": table.index_status()[0].bytes / rows,
            "Recall@10 at the default, %": 100 * recall,
            "Cells probed": work["cells_probed"] / len(data.queries),
            "Codes scanned": work["codes_scanned"] / len(data.queries),
            "Warm query, µs": 1e6 * warm,
            "Command, start to answer, ms": 1e3 * statistics.median(cold),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sets", nargs=2, choices=datasets.SETS, default=["scale-200k", "scale-2m"]
    )
    parser.add_argument("--memory-limit", default="1G")
    arguments = parser.parse_args()
    small, large = (measure(name, arguments.memory_limit) for name in arguments.sets)
    print("| | {} | {} | Ratio |\n|---|---|---|---|".format(*arguments.sets))
    for title in small:
        cells = (f"{x:,.{0 if x >= 100 else 1}f}" for x in (small[title], large[title]))
        print(f"| {title} | {' | '.join(cells)} | {large[title] / small[title]:.2f} |")


if __name__ == "__main__":
    main()
