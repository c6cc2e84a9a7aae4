"""From the start of a process to its first answer: the `vecberg` command beside Lance in Python.

The files are in the page cache. Vecberg is at its defaults, and Lance has the least effort that
reaches the recall. Its time is also shown without Python's start and imports.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import datasets
import numpy as np
from scale import COMMAND
from system_lance import Lance, Lists
from system_vecberg import TABLE, write_table
from tuning import RECALL, Contender, K, by_speed, tune

LANCE_KINDS = ("IVF_RQ", "IVF_SQ")
LANCE_PROGRAM = """
import json, sys, time
import lance
started = time.perf_counter()
found = lance.dataset(sys.argv[1]).to_table(["id", "_distance"], nearest=json.loads(sys.argv[2]))
print(json.dumps([found["id"].to_pylist(), time.perf_counter() - started]))
"""

Answer = tuple[list[int], list[float]]  # the ids, and the seconds by each way of counting


def timed(*line: object) -> tuple[str, float]:
    started = time.perf_counter()
    output = subprocess.check_output(list(map(str, line)), text=True, stderr=subprocess.DEVNULL)
    return output, time.perf_counter() - started


def ask_vecberg(warehouse: Path, query: np.ndarray) -> Answer:
    options = [f"--query={','.join(map(str, query))}", "-k", K, "--select=id", "--format=jsonl"]
    output, seconds = timed(COMMAND, "--warehouse", warehouse, "search", TABLE, *options)
    return [json.loads(line)["id"] for line in output.splitlines()], [seconds]


def ask_lance(tuned: Contender, query: np.ndarray) -> Answer:
    nearest = json.dumps({"column": "emb", "q": query.tolist(), "k": K, **tuned.setting})
    output, seconds = timed(sys.executable, "-c", LANCE_PROGRAM, tuned.index.path, nearest)
    ids, after_imports = json.loads(output)
    return ids, [seconds, after_imports]


def compare(data: datasets.Dataset, systems: dict[str, Callable], rounds: int) -> None:
    for ask in systems.values():
        ask(data.queries[-1])  # brings the program and the index into the page cache
    turns = [{name: ask(query) for name, ask in systems.items()} for query in data.queries[:rounds]]
    ours = statistics.median(turn["Vecberg"][1][0] for turn in turns)
    print(f"| {len(data.base):,} × {data.base.shape[1]} | Recall | ms | Over Vecberg's |")
    print("|---|--:|--:|--:|")
    for name in systems:
        ids, times = zip(*(turn[name] for turn in turns), strict=True)
        titles = (name, "The same, without Python's start and imports")
        for title, seconds in zip(titles, np.median(times, axis=0), strict=False):
            recall = data.recall(np.array(ids))
            print(f"| {title} | {recall:.2f} | {1e3 * seconds:.1f} | {seconds / ours:.1f}× |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=datasets.SETS, default="million")
    parser.add_argument("--lance", nargs="*", default=LANCE_KINDS, help="kinds of index")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--warehouse", type=Path, help="keep Vecberg's table here, and reuse it")
    arguments = parser.parse_args()
    data = datasets.load(arguments.set)
    with tempfile.TemporaryDirectory(prefix="warehouse-", dir=datasets.CACHE) as scratch:
        warehouse = (arguments.warehouse or Path(scratch, "new")).absolute()
        if not warehouse.exists():
            write_table(data, str(warehouse)).create_index(metric=data.metric)
        systems = {"Vecberg": partial(ask_vecberg, warehouse)}
        for kind in arguments.lance:
            best = by_speed(tune([Lists(Lance(data), kind)], K, RECALL), batch=False)[0]
            systems[f"Lance {Lance.version}, {best}"] = partial(ask_lance, best)
        compare(data, systems, arguments.rounds)


if __name__ == "__main__":
    main()
