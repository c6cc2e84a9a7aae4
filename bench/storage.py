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
import pyarrow as pa

import vecberg

sys.path.append(str(Path(__file__).parents[1] / "tests/services"))
import proxies
import servers

K = 10
TARGET = 0.95
TUNING_QUERIES = 100
PROBES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64)

Search = Callable[[np.ndarray], np.ndarray]
Open = Callable[[str], Search]  # from the store's address


def recall_of(search: Search, data: datasets.Dataset) -> float:
    pairs = zip(data.queries[:TUNING_QUERIES], data.truth(K), strict=False)
    return statistics.fmean(np.isin(truth, search(query)).mean() for query, truth in pairs)


def build_vecberg(rows: pa.Table, metric: str, store: servers.ObjectStore, folder: str) -> Open:
    settings = {"uri": f"sqlite:///{folder}/catalog.db", "warehouse": f"s3://{store.BUCKET}/v"}
    settings |= store.properties
    table = vecberg.load_catalog(**settings).create_table("a.b", rows=rows, vectors="emb", key="id")
    table.create_index(metric=metric)

    def open_at(endpoint: str) -> Search:
        opened = vecberg.load_catalog(**settings | {"s3.endpoint": endpoint}).load_table("a.b")
        return lambda query: opened.search(query, k=K, selected_fields=["id"]).to_numpy("id")

    return open_at


def lance_search(dataset: lance.LanceDataset, effort: dict[str, int | None]) -> Search:
    def search(query: np.ndarray) -> np.ndarray:
        nearest = {"column": "emb", "q": query, "k": K, **effort}
        return dataset.to_table(columns=["id", "_distance"], nearest=nearest)["id"].to_numpy()

    return search


def tune_lance(dataset: lance.LanceDataset, data: datasets.Dataset) -> dict[str, int | None]:
    """Refining costs a wave of reads, and probes only bytes, so it is kept as low as it can be."""

    def is_enough(probes: int, refine: int | None) -> bool:
        effort = {"nprobes": probes, "refine_factor": refine}
        return recall_of(lance_search(dataset, effort), data) >= TARGET

    refine = next(refine for refine in (None, 2, 3, 4, 8, 16) if is_enough(PROBES[-1], refine))
    return {"nprobes": next(n for n in PROBES if is_enough(n, refine)), "refine_factor": refine}


def build_lance(
    rows: pa.Table, data: datasets.Dataset, kind: str, store: servers.ObjectStore, folder: str
) -> Open:
    path = Path(folder, kind)
    dimension = data.base.shape[1]
    width = next(width for width in (8, 6, 4, 2, 1) if dimension % width == 0)
    codes = {"num_sub_vectors": dimension // width} if kind == "IVF_PQ" else {}
    local = lance.write_dataset(rows, path).create_index("emb", kind, metric=data.metric, **codes)
    effort = tune_lance(local, data)
    print(f"Lance {kind}: {effort}", file=sys.stderr)
    for file in filter(Path.is_file, path.rglob("*")):
        key = str(file.relative_to(folder))
        store.client.put_object(Bucket=store.BUCKET, Key=key, Body=file.read_bytes())

    def open_at(endpoint: str) -> Search:
        options = {"endpoint": endpoint, "allow_http": "true", "region": "us-east-1"}
        options |= {"access_key_id": store.KEY_ID, "secret_access_key": store.SECRET}
        dataset = lance.dataset(f"s3://{store.BUCKET}/{kind}", storage_options=options)
        return lance_search(dataset, effort)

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
    vectors = pa.FixedSizeListArray.from_arrays(data.base.ravel(), data.base.shape[1])
    rows = pa.table({"id": np.arange(len(data.base)), "emb": vectors})
    with (
        servers.seaweedfs() as store,
        proxies.serving(proxies.StoreProxy(store.port, delay=0.03)) as proxy,
        tempfile.TemporaryDirectory() as folder,
    ):
        systems = {"Vecberg": build_vecberg(rows, data.metric, store, folder)}
        for kind in arguments.lance:
            systems[f"Lance {lance.__version__} {kind}"] = build_lance(
                rows, data, kind, store, folder
            )
        print("| System, recall@10 | Step | ms | Waves | Requests | kB |")
        print("|---|---|---:|---:|---:|---:|")
        for name, open_at in systems.items():
            recall = recall_of(open_at(store.properties["s3.endpoint"]), data)
            measure(f"{name}, {recall:.3f}", open_at, data.queries[-arguments.rounds - 1 :], proxy)


if __name__ == "__main__":
    main()
