"""A year of daily appends and updates, with only the upkeep that writes do by themselves.

The aged table is then timed beside a copy of its rows that was loaded and indexed at once.
"""

import argparse
import statistics
import tempfile
import time

import datasets
import numpy as np

import vecberg

K = 10
UPDATED_SHARE = 0.01  # of the table's rows, each day
ROUNDS = 7


def age(catalog: vecberg.Catalog, data: datasets.Dataset, days: int) -> vecberg.Table:
    """Row i always has vector i, so that the set's true neighbours hold at the end."""
    random = np.random.default_rng(datasets.SEED)
    daily = np.array_split(np.arange(len(data.base)), days)
    first = {"id": daily[0], "emb": data.base[daily[0]]}
    table = catalog.create_table("bench.aged", rows=first, vectors="emb", key="id")
    table.create_index(metric=data.metric)
    for ids in daily[1:]:
        updated = random.choice(ids[0], round(ids[0] * UPDATED_SHARE), replace=False)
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
        started = time.process_time()
        aged = age(catalog, data, arguments.days)
        print(f"{arguments.days} days of {data.name}: {time.process_time() - started:.0f} CPU s\n")
        rows = {"id": np.arange(len(data.base)), "emb": data.base}
        fresh = catalog.create_table("bench.fresh", rows=rows, vectors="emb", key="id")
        fresh.create_index(metric=data.metric)

        print("| Upkeep | Files | Segments | Dead rows | Aged, µs (recall) | Fresh | Ratio |")
        print("|---" * 7 + "|")
        compare("By writes alone", aged, fresh, data)
        aged.optimize()
        compare("After one `optimize`", aged, fresh, data)


if __name__ == "__main__":
    main()
