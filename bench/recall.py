"""Checks Vecberg's untouched defaults against NumPy: recall@10, and every distance returned.

It also reports the recall of queries that are unlike the rows: means of three queries and, among
WordNet's glosses, its nouns. Those have no target.
"""

import argparse
import sys

import datasets
import numpy as np
from system_vecberg import Vecberg

K = 10
TARGET = 0.95
TOLERANCE = 1e-4  # float32 sums against float64 ones


def check(data: datasets.Dataset) -> bool:
    index = Vecberg(data).index
    table = index.open()
    hits = table.search(data.queries, k=K)
    ids = hits.to_numpy("id").reshape(-1, K)
    expected = data.distances(ids)
    errors = np.abs(hits.to_numpy("_distance").reshape(-1, K) - expected)
    error = (errors / np.maximum(np.abs(expected), 1)).max()

    recall = data.recall(ids)
    passed = hits.mode == "index" and recall >= TARGET and error <= TOLERANCE
    verdict = "ok" if passed else "FAILED"
    print(f"| {data.name} | {data.metric} | {hits.mode} | {recall:.4f} | {error:.1e} | {verdict} |")
    for unlike in (
        datasets.unlike_queries(data) if data.metric == datasets.SETS[data.name][1] else []
    ):
        hits = table.search(unlike.queries, k=K)
        recall = unlike.recall(hits.to_numpy("id").reshape(-1, K))
        print(f"| {unlike.name} | {data.metric} | {hits.mode} | {recall:.4f} | | |")
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", nargs="+", choices=datasets.SETS, default=datasets.REAL_SETS)
    parser.add_argument("--metrics", nargs="+", choices=datasets.METRICS, default=datasets.METRICS)
    arguments = parser.parse_args()

    print(f"| Set | Metric | Mode | Recall@{K} | Worst distance error | |\n" + "|---" * 6 + "|")
    passed = [
        check(datasets.load(name, metric))
        for name in arguments.sets
        for metric in arguments.metrics
    ]
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
