"""Searches under a filter, beside Lance and beside Faiss with a bitmap that is ready.

The peers get the least effort that reaches the recall; Vecberg is at its defaults. It is timed both
with one filter for all queries, whose rows it remembers, and with a filter that is new each time.
"""

import argparse
import itertools
import math
import statistics
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace

import datasets
import faiss
import lance
import numpy as np
import pyarrow as pa
import system_lance
from system import Search, normalised, usual_lists

import vecberg

K = 10
TARGET = 0.95
QUERIES = 200
SHARES = (0.5, 0.05, 0.005, 0.0001)
ROUNDS = 3
EFFORTS = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024)


def ranks_of(data: datasets.Dataset) -> dict[str, np.ndarray]:
    """A filter keeps the lowest ranks: a random set of rows, or those around one row."""
    apart = np.linalg.norm(data.base - data.base[0], axis=1)
    random = np.random.default_rng(datasets.SEED).permutation(len(data.base))
    return {"random": random, "correlated": np.argsort(np.argsort(apart))}


def recall_of(search: Search, queries: np.ndarray, truth: np.ndarray) -> float:
    pairs = zip(queries, truth, strict=True)
    return statistics.fmean(np.isin(true, search(query)).mean() for query, true in pairs)


def microseconds(search: Search, queries: np.ndarray) -> float:
    def one_round() -> float:
        started = time.perf_counter()
        for query in queries:
            search(query)
        return 1e6 * (time.perf_counter() - started) / len(queries)

    return statistics.median(one_round() for _ in range(ROUNDS))


def best_of(ladders: list[Iterator[Search]], queries: np.ndarray, truth: np.ndarray) -> float:
    """The time of the fastest ladder's first step that reaches the recall."""
    reached = (
        next((step for step in ladder if recall_of(step, queries, truth) >= TARGET), None)
        for ladder in ladders
    )
    return min(microseconds(search, queries) for search in reached if search)


class Lance:
    def __init__(self, rows: pa.Table, data: datasets.Dataset, folder: str) -> None:
        self.metric = data.metric
        self.dataset = lance.write_dataset(rows, f"{folder}/lance")
        lists = round(math.sqrt(len(rows)))
        self.dataset.create_index("emb", "IVF_SQ", metric=data.metric, num_partitions=lists)
        for column in ("random", "correlated"):
            self.dataset.create_scalar_index(column, "BTREE")

    def ladders(self, condition: str, is_few: bool) -> list[Iterator[Search]]:
        def step(**effort: object) -> Search:
            effort |= {"metric": self.metric}
            return system_lance.searcher(self.dataset, K, effort, filter=condition, prefilter=True)

        probing = (step(nprobes=count, refine_factor=2) for count in EFFORTS)
        return [probing, *([iter([step(use_index=False)])] if is_few else [])]


class Faiss:
    def __init__(self, data: datasets.Dataset) -> None:
        faiss.omp_set_num_threads(1)
        self.unit = data.metric == "cosine"
        base = normalised(data.base) if self.unit else data.base
        rows, dimension = base.shape
        lists = usual_lists(rows)
        self.lists = faiss.index_factory(dimension, f"IVF{lists},PQ{dimension // 2}x4fs,RFlat")
        self.lists.train(base[np.random.default_rng(0).permutation(rows)[: 64 * lists]])
        self.lists.add(base)
        self.flat = faiss.downcast_index(self.lists.refine_index)

    def ladders(self, kept: np.ndarray) -> list[Iterator[Search]]:
        self.bitmap = np.packbits(kept, bitorder="little")
        self.selector = selector = faiss.IDSelectorBitmap(self.bitmap)

        def step(index: faiss.Index, parameters: faiss.SearchParameters) -> Search:
            def search(query: np.ndarray) -> np.ndarray:
                query = normalised(query[None]) if self.unit else query[None]
                return index.search(query, K, params=parameters)[1]

            return search

        def probing(factor: int) -> Iterator[Search]:
            for count in EFFORTS:
                lists = faiss.SearchParametersIVF(sel=selector, nprobe=count)
                refine = faiss.IndexRefineSearchParameters(k_factor=factor, base_index_params=lists)
                yield step(self.lists, refine)

        return [
            probing(4),
            probing(12),
            iter([step(self.flat, faiss.SearchParameters(sel=selector))]),
        ]


def compare(data: datasets.Dataset, folder: str) -> None:
    ranks = ranks_of(data)
    rows = data.rows(**ranks)
    catalog = vecberg.load_catalog(warehouse=folder)
    table = catalog.create_table("a.b", rows=rows, vectors="emb", key="id")
    table.create_index(metric=data.metric)
    with_lance, with_faiss, serial = Lance(rows, data, folder), Faiss(data), itertools.count()

    for column, share in itertools.product(ranks, SHARES):
        count = max(round(share * len(rows)), K)
        kept, condition = ranks[column] < count, f"{column} < {count}"
        few = replace(data, name=f"{data.name}-{column}-{count}", base=data.base[kept])
        truth = np.flatnonzero(kept)[few.truth(K)]
        queries = data.queries[:QUERIES]

        def ours(query: np.ndarray, is_new: bool = False, condition: str = condition) -> np.ndarray:
            params = {"unused": next(serial)} if is_new else None
            hits = table.search(
                query, K, row_filter=condition, params=params, selected_fields=["id"], threads=1
            )
            return hits.to_numpy("id")

        recall = recall_of(ours, data.queries, truth)
        repeated = microseconds(ours, queries)
        new = microseconds(lambda query: ours(query, True), queries)
        lances = best_of(with_lance.ladders(condition, share < 0.01), queries, truth[:QUERIES])
        faisses = best_of(with_faiss.ladders(kept), queries, truth[:QUERIES])
        print(
            f"| {column} | {share:.2%} | {recall:.3f} | {repeated:,.0f} | {new:,.0f} "
            f"| {lances:,.0f} | {faisses:,.0f} | {lances / new:.1f} | {faisses / repeated:.1f} |",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=datasets.SETS, default="glosses")
    data = datasets.load(parser.parse_args().set)
    titles = ["Rows", "Kept", "Recall", "Same filter, µs", "New filter", "Lance", "Faiss"]
    print(f"| {' | '.join(titles)} | Lance / new | Faiss / same |\n" + "|---" * 9 + "|")
    with tempfile.TemporaryDirectory(prefix="warehouse-", dir=datasets.CACHE) as folder:
        compare(data, folder)


if __name__ == "__main__":
    main()
