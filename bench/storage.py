"""Searches a table in S3 beside Lance, through a proxy that adds 30 ms to each request.

Both use one SeaweedFS on loopback, return `id` and the distance, and keep their default caches.
Lance's effort is the least that reaches Vecberg's default recall target.
"""

import argparse
import itertools
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import datasets
import lance
import numpy as np
import system_lance
from system import Search

import vecberg

sys.path.append(str(Path(__file__).parents[1] / "tests/services"))
import proxies
import servers

K = 10
TARGET = 0.95
TUNING_QUERIES = 100
PROBES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128)

Open = Callable[[str], Search]  # from the store's address


def recall_of(search: Search, data: datasets.Dataset) -> float:
    pairs = zip(data.queries[:TUNING_QUERIES], data.truth(K), strict=False)
    return statistics.fmean(np.isin(truth, search(query)).mean() for query, truth in pairs)


def build_vecberg(data: datasets.Dataset, store: servers.ObjectStore, folder: str) -> Open:
    settings = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": f"s3://{store.BUCKET}/v"}
    settings |= store.properties
    table = vecberg.load_catalog(**settings).create_table(
        "a.b", rows=data.rows(), vectors="emb", key="id"
    )
    table.create_index(metric=data.metric)

    def open_at(endpoint: str) -> Search:
        opened = vecberg.load_catalog(**settings | {"s3.endpoint": endpoint}).load_table("a.b")
        return lambda query: opened.search(query, k=K, selected_fields=["id"]).to_numpy("id")

    return open_at


def tune_lance(dataset: lance.LanceDataset, data: datasets.Dataset) -> dict[str, int | None]:
    """Refining costs a wave of reads, and probes only bytes, so it is kept as low as it can be."""

    def is_enough(probes: int, refine: int | None) -> bool:
        effort = {"nprobes": probes, "refine_factor": refine}
        return recall_of(system_lance.searcher(dataset, K, effort), data) >= TARGET

    refine = next(refine for refine in (None, 2, 3, 4, 8, 16) if is_enough(PROBES[-1], refine))
    return {"nprobes": next(n for n in PROBES if is_enough(n, refine)), "refine_factor": refine}


def build_lance(data: datasets.Dataset, kind: str, store: servers.ObjectStore) -> Open:
    index = system_lance.Lists(system_lance.Lance(data), kind)
    effort = index.noted("effort on an object store", lambda: tune_lance(index.open(), data))
    print(f"Lance {kind}: {effort}", file=sys.stderr)
    for file in filter(Path.is_file, index.path.rglob("*")):
        key = f"{kind}/{file.relative_to(index.path)}"
        store.client.put_object(Bucket=store.BUCKET, Key=key, Body=file.read_bytes())

    def open_at(endpoint: str) -> Search:
        options = {"endpoint": endpoint, "allow_http": "true", "region": "us-east-1"}
        options |= {"access_key_id": store.KEY_ID, "secret_access_key": store.SECRET}
        dataset = lance.dataset(f"s3://{store.BUCKET}/{kind}", storage_options=options)
        return system_lance.searcher(dataset, K, effort)

    return open_at


def measure(name: str, open_at: Open, queries: np.ndarray, proxy: proxies.StoreProxy) -> None:
    """Each round opens the table anew, and asks a query, another one, and that one again."""
    costs = {step: [] for step in ("open", "first query", "second query", "second, repeated")}
    for first, second in itertools.pairwise(queries):
        search = None
        for step, query in zip(costs, [None, first, second, second], strict=True):
            proxy.log.clear()
            start = time.perf_counter()
            if search:
                search(query)
            else:
                search = open_at(proxy.uri)
            milliseconds = 1e3 * (time.perf_counter() - start)
            kilobytes = sum(exchange.reply_size for exchange in proxy.log) / 1e3
            costs[step].append((milliseconds, proxy.waves(), len(proxy.log), kilobytes))
    for step, rounds in costs.items():
        medians = " | ".join(f"{median:.0f}" for median in np.median(rounds, axis=0))
        print(f"| {name} | {step} | {medians} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", default="fashion", choices=datasets.SETS)
    parser.add_argument("--lance", nargs="*", default=["IVF_PQ", "IVF_SQ"], help="kinds of index")
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--rows", type=int, help="use only so many")
    arguments = parser.parse_args()
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    data = datasets.load(arguments.set)
    if arguments.rows:
        data = replace(data, name=f"{data.name}-{arguments.rows}", base=data.base[: arguments.rows])
    with (
        servers.seaweedfs() as store,
        proxies.serving(proxies.StoreProxy(store.port, delay=0.03)) as proxy,
        tempfile.TemporaryDirectory() as folder,
    ):
        systems = {"Vecberg": build_vecberg(data, store, folder)}
        for kind in arguments.lance:
            systems[f"Lance {lance.__version__} {kind}"] = build_lance(data, kind, store)
        print("| System, recall@10 | Step | ms | Waves | Requests | kB |")
        print("|---|---|---:|---:|---:|---:|")
        for name, open_at in systems.items():
            recall = recall_of(open_at(store.properties["s3.endpoint"]), data)
            measure(f"{name}, {recall:.3f}", open_at, data.queries[-arguments.rounds - 1 :], proxy)


if __name__ == "__main__":
    main()
