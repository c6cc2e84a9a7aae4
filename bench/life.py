"""A year of daily appends and updates, timed beside the same rows loaded and indexed at once."""

import argparse
import math
import statistics
import tempfile
import time

import datasets
import numpy as np

import vecberg

K = 10
ROUNDS = 7
WEEK = 7


def age(catalog: vecberg.Catalog, data: datasets.Dataset, days: int, heavy: bool) -> vecberg.Table:
    """Row i always has vector i, so that the set's true neighbours hold at the end.

    Each day updates 1% of a day's rows, and only writes do upkeep. If it is `heavy`, each day
    updates 1% of the whole table, and `optimize` runs weekly: last, a week before the end.
    """
    random = np.random.default_rng(datasets.SEED)
    daily = np.array_split(np.arange(len(data.base)), days)
    first = {"id": daily[0], "emb": data.base[daily[0]]}
    table = catalog.create_table(f"aged.heavy_{heavy}", rows=first, vectors="emb", key="id")
    table.create_index(metric=data.metric)
    for day, ids in enumerate(daily[1:], start=1):
        if heavy and (days - day) % WEEK == 0:
            table.optimize()
            table.expire_snapshots(older_than="0s")
        count = math.ceil((ids[0] if heavy else len(ids)) / 100)
        updated = random.choice(ids[0], count, replace=False)
        table.upsert({"id": updated, "emb": data.base[updated]})
        table.append({"id": ids, "emb": data.base[ids]})
    return table


def search_all(table: vecberg.Table, queries: np.ndarray) -> np.ndarray:
    return np.array(
        [table.search(query, k=K, selected_fields=["id"]).to_numpy("id") for query in queries]
    )


def compare(title: str, aged: vecberg.Table, fresh: vecberg.Table, data: datasets.Dataset) -> None:
    recalls = [data.recall(search_all(table, data.queries)) for table in (aged, fresh)]
    seconds: list[list[float]] = [[], []]
    for _ in range(ROUNDS):
        for table, times in zip((aged, fresh), seconds, strict=True):
            started = time.process_time()
            search_all(table, data.queries)
            times.append(time.process_time() - started)
    old, new = (1e6 * statistics.median(times) / len(data.queries) for times in seconds)
    status = aged.index_status()[0]
    print(
        f"| {title} | {status.files} | {status.segments} | {status.dead_rows:,} "
        f"| {old:.0f} ({recalls[0]:.3f}) | {new:.0f} ({recalls[1]:.3f}) | {old / new:.2f} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=datasets.SETS, default="glosses")
    parser.add_argument("--days", type=int, default=365)
    arguments = parser.parse_args()
    data = datasets.load(arguments.set)

    with tempfile.TemporaryDirectory(prefix="warehouse-", dir=datasets.CACHE) as warehouse:
        catalog = vecberg.load_catalog(warehouse=warehouse)
        rows = {"id": np.arange(len(data.base)), "emb": data.base}
        fresh = catalog.create_table("bench.fresh", rows=rows, vectors="emb", key="id")
        fresh.create_index(metric=data.metric)

        titles = ["Daily updates; upkeep", "Files", "Segments", "Dead rows", "Aged, µs (recall)"]
        print(f"| {' | '.join(titles)} | Fresh | Ratio |")
        print("|---" * 7 + "|")
        light = age(catalog, data, arguments.days, heavy=False)
        compare("1% of a day's rows; writes alone", light, fresh, data)
        heavy = age(catalog, data, arguments.days, heavy=True)
        compare("1% of all rows; a week after `optimize`", heavy, fresh, data)


if __name__ == "__main__":
    main()
