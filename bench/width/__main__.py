"""Times every feature through C, Python, the command and HTTP, to show where one of them lags.

There is no peer here. Each interface starts from the same table, with all cores, and the median of
its calls is reported, in milliseconds. A call is repeated for a fifth of a second, and at least
three times, but for `optimize` and `expire`, which come last and once. Writes are synced.
"""

import argparse
import contextlib
import itertools
import json
import os
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).parents[2]
sys.path += [str(ROOT / folder) for folder in ("bench", "tests/python", "tests/services")]

import numpy as np  # noqa: E402
import pyarrow as pa  # noqa: E402
import pyarrow.csv  # noqa: E402
import pyarrow.parquet as pq  # noqa: E402
import tables  # noqa: E402
from interfaces import C, Call, Command, Http, Interface, Python  # noqa: E402

INTERFACES = {"C": C, "Python": Python, "Command": Command, "HTTP": Http}
SMALL, WRITES, PATIENCE = 2_000, 3, 0.2
EVENTS = 100_000

Calls = Callable[[int], Call]


def write_inputs(count: int) -> None:
    np.save("queries.npy", queries := tables.vectors(1000, seed=1))
    np.save("query.npy", queries[0])
    for serial in range(WRITES):
        fresh = np.arange(100) + count + 100 * serial
        scattered = np.arange(serial, count, count // 100)[:100]
        pq.write_table(tables.rows_for(fresh, 2 + serial), f"new-{serial}.parquet")
        pq.write_table(tables.rows_for(scattered, 9 + serial), f"changed-{serial}.parquet")
    rows = tables.rows_for(np.arange(count // 20))
    lists = pa.array([json.dumps(row) for row in np.round(rows["emb"].to_pylist(), 6).tolist()])
    pyarrow.csv.write_csv(rows.drop_columns("emb").append_column("emb", lists), "rows.csv")


def schema_of(serial: int) -> str:
    fields = [{"name": f"field{serial}_{number}", "type": "long"} for number in range(20)]
    return json.dumps({"type": "record", "name": "Event", "fields": fields})


def reads(count: int) -> dict[str, Calls]:
    def tenant(n: int) -> str:
        return f"tenant = 'tenant {n % tables.TENANTS}' AND price >= {n / 1000}"

    return {
        "Open the table and search": lambda n: Call("first_search", n),
        # Before the single searches, for which it fills the cache.
        "Search 1,000 queries": lambda n: Call("batch", n),
        "Search": lambda n: Call("search", n),
        "Search with a new filter, 1% of rows": lambda n: Call("search", n, text=tenant(n)),
        "The same, half of the rows": lambda n: Call("search", n, text=f"price < 500.{n:06}"),
        "Exact search": lambda n: Call("exact", n),
        "Join 1% of the rows to all": lambda n: Call("join", n, text="tenant = 'tenant 7'"),
        "Scan two columns": lambda n: Call("scan", n, text="TRUE"),
        "Scan for one id": lambda n: Call("scan", n, text=f"id = {n * 7919 % count}"),
    }


def writes(count: int) -> dict[str, Calls]:
    def scattered(n: int) -> str:
        return f"id IN ({', '.join(map(str, range(n, count, count // 100)))})"

    def fresh(n: int) -> str:
        return f"id >= {count + 100 * n} AND id < {count + 100 * (n + 1)}"

    return {
        "Load CSV, a twentieth of the rows": lambda n: Call("load", n, f"t.new{n}", "rows.csv"),
        "Append 100 rows": lambda n: Call("append", n, f"new-{n}.parquet"),
        "Overwrite them": lambda n: Call("overwrite", n, f"new-{n}.parquet", fresh(n)),
        "Upsert 100 scattered rows": lambda n: Call("upsert", n, f"changed-{n}.parquet"),
        "Update 100": lambda n: Call("update", n, text=scattered(n + 6)),
        "Delete 100": lambda n: Call("delete", n, text=scattered(n + 12)),
        "Register a schema": lambda n: Call("register", n, f"subject{n}", schema_of(n)),
        "Look it up": lambda n: Call("look_up", n, f"subject{n}"),
    }


def time_read(interface: Interface, calls: Calls) -> float:
    """Caches fill during the first calls, so the later half counts."""
    times = []
    for serial in itertools.count():
        times.append(interface.seconds(calls(serial)))
        if len(times) >= 6 and sum(times[3:]) > PATIENCE:
            break
    return statistics.median(times[len(times) // 2 :])


def time_all(interface: Interface, count: int, brokers: str | None) -> dict[str, float]:
    changes = writes(count)
    if brokers:
        changes[f"Ingest {EVENTS:,} events"] = lambda n: Call("ingest", n, f"t.fed{n}", brokers)
    times = {}
    for title, calls in (reads(count) | changes).items():
        if not interface.has(calls(0).feature):
            continue
        if title in changes:
            times[title] = statistics.median(interface.seconds(calls(n)) for n in range(WRITES))
        else:
            times[title] = time_read(interface, calls)
    for feature in filter(interface.has, ("optimize", "expire")):
        times[feature.capitalize()] = interface.seconds(Call(feature, 0))
    return times


def link_unless_database(source: str, target: str) -> None:
    (shutil.copy if ".db" in source else os.link)(source, target)


def measure(kind: str, count: int, names: list[str], with_kafka: bool) -> dict[str, dict]:
    write_inputs(count)
    tables.KINDS[kind](tables.rows_for(np.arange(count)))
    results = {}
    with contextlib.ExitStack() as stack:
        brokers = fill_topic(stack) if with_kafka else None
        os.rename("warehouse", "original")
        for name in names:
            shutil.copytree("original", "warehouse", copy_function=link_unless_database)
            with contextlib.closing(INTERFACES[name]()) as interface:
                results[name] = time_all(interface, count, brokers)
            shutil.rmtree("warehouse")
    return results


def fill_topic(stack: contextlib.ExitStack) -> str:
    import kafka

    import ingest

    cluster = stack.enter_context(kafka.kafka())
    ingest.Stream(cluster, "warehouse/registry.db", "events", with_vectors=False).fill(EVENTS)
    return cluster.brokers


def report(title: str, results: dict[str, dict]) -> None:
    print(f"\n| {title}, ms | {' | '.join(results)} |\n|---|" + "--:|" * len(results))
    for feature in dict.fromkeys(itertools.chain(*results.values())):
        cells = (f"{1e3 * t[feature]:.3g}" if feature in t else "" for t in results.values())
        print(f"| {feature} | {' | '.join(cell and f'{float(cell):,g}' for cell in cells)} |")
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="of the large tables")
    parser.add_argument("--tables", nargs="+", choices=["small", *tables.KINDS])
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    parser.add_argument("--quick", action="store_true", help="leaves out Spark and Kafka")
    options = parser.parse_args()
    kinds = [kind for kind in ("small", *tables.KINDS) if kind != "spark" or not options.quick]
    for kind in options.tables or kinds:
        count = SMALL if kind == "small" else options.rows
        with_kafka = kind == "small" and not options.quick
        # In the build folder, because the temporary one may be in memory.
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder, contextlib.chdir(folder):
            results = measure(
                kind.replace("small", "vecberg"), count, options.interfaces, with_kafka
            )
        report(f"{kind}, {count:,} rows", results)


if __name__ == "__main__":
    main()
