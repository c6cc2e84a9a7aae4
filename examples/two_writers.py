"""Two writers race on one table: what retries by itself, what is left behind, what is refused.

Each race is deterministic, as both handles are loaded before either commits. The output folder
gets the daily CSV files, the warehouse, one JSON file for each step, and report.md.
"""

import argparse
import csv
import json
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyarrow as pa

import vecberg

ORDERS = "lake.conc.orders"
COUNTERS = "lake.conc.counters"
HITS = "name = 'hits'"
ORDERS_A_DAY = 100

Result = dict[str, Any]


class Lake:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.warehouse = folder / "warehouse"
        self.catalog = vecberg.load_catalog(
            "default", warehouse=self.warehouse, uri=f"sqlite:///{self.warehouse}/catalog.db"
        )

    def orders_of(self, day: int) -> vecberg.Files:
        """Write the CSV file of a day in March 2026."""
        path = self.folder / f"orders-2026-03-{day:02}.csv"
        with path.open("w", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["order_id", "amount", "order_ts"])
            for i in range(ORDERS_A_DAY):
                time = f"2026-03-{day:02}T{i // 6:02}:{i % 6}0:00Z"
                writer.writerow([day * 1000 + i, 5 + i * 37 % 200, time])
        return vecberg.read_files(path)

    def two_handles(self, name: str) -> tuple[vecberg.Table, vecberg.Table]:
        return self.catalog.load_table(name), self.catalog.load_table(name)

    def rows_by_day(self) -> dict[str, int]:
        rows = self.catalog.load_table(ORDERS).scan(selected_fields="order_ts").to_pylist()
        days = sorted(row["order_ts"].date().isoformat() for row in rows)
        return {day: days.count(day) for day in days}

    def files(self) -> set[str]:
        return {
            str(path.relative_to(self.warehouse))
            for path in self.warehouse.rglob("*")
            if path.is_file() and not path.name.startswith("catalog.db")
        }

    def counter(self) -> int:
        return read_hits(self.catalog.load_table(COUNTERS))


def read_hits(table: vecberg.Table) -> int:
    (row,) = table.scan(row_filter=HITS).to_pylist()
    return int(row["value"])


def write_hits(table: vecberg.Table, value: int) -> vecberg.Commit:
    return table.overwrite([{"name": "hits", "value": value}], overwrite_filter=HITS)


def refusal(write: Callable[[], object]) -> Result:
    try:
        write()
    except (vecberg.CommitFailedException, vecberg.ValidationException) as error:
        return {"exception": type(error).__name__, "message": str(error)}
    raise RuntimeError("the write should have been refused")


def create(lake: Lake) -> Result:
    table = lake.catalog.create_table(
        ORDERS,
        rows=lake.orders_of(1),
        types={"amount": "int", "order_ts": "timestamptz"},
        properties={"format-version": 2},
    )
    description = table.describe()
    return {
        "format_version": description["format_version"],
        "columns": {column["name"]: column["type"] for column in description["columns"]},
        "rows_by_day": lake.rows_by_day(),
    }


def race_appends(lake: Lake) -> Result:
    a, b = lake.two_handles(ORDERS)
    first, second = a.append(lake.orders_of(2)), b.append(lake.orders_of(3))
    snapshots = b.snapshots()
    ids = [snapshot.snapshot_id for snapshot in snapshots]
    return {
        "retries": {"A": first.retries, "B": second.retries},
        "snapshots": [str(snapshot_id) for snapshot_id in ids],
        "in_one_line": [snapshot.parent_snapshot_id for snapshot in snapshots] == [None, *ids[:-1]],
        "rows_by_day": lake.rows_by_day(),
    }


def stage_and_die(folder: Path) -> None:
    lake = Lake(folder)
    with lake.catalog.load_table(ORDERS).transaction() as transaction:
        transaction.append(lake.orders_of(5))
        os.kill(os.getpid(), signal.SIGKILL)


def race_without_retries(lake: Lake) -> Result:
    lake.catalog.load_table(ORDERS).set_properties({"commit.retry.num-retries": 0})
    a, b = lake.two_handles(ORDERS)
    a.append(lake.orders_of(4))
    before = lake.files()
    refused = refusal(lambda: b.append(lake.orders_of(5)))
    after = lake.files()

    child = multiprocessing.get_context("spawn").Process(target=stage_and_die, args=[lake.folder])
    child.start()
    child.join()
    return {
        "B": refused,
        "left_by_B": sorted(after - before),
        "child_exit_code": child.exitcode,
        "left_by_child": sorted(lake.files() - after),
        "rows_by_day": lake.rows_by_day(),
    }


def find_orphans(lake: Lake) -> Result:
    orphans = lake.catalog.load_table(ORDERS).orphans()
    paths = [Path(orphan.path.removeprefix("file://")) for orphan in orphans]
    return {
        "orphans": [str(path.relative_to(lake.warehouse)) for path in paths],
        "too_young_to_delete": sum(orphan.too_young for orphan in orphans),
    }


def race_overwrites(a: vecberg.Table, b: vecberg.Table, lake: Lake) -> Result:
    read = {"A": read_hits(a), "B": read_hits(b)}
    write_hits(a, read["A"] + 5)
    return {
        "read": read,
        "B": refusal(lambda: write_hits(b, read["B"] + 5)),
        "B_after_refresh": refusal(lambda: write_hits(b.refresh(), read["B"] + 5)),
        "counter": lake.counter(),
    }


def read_again(b: vecberg.Table, lake: Lake) -> Result:
    read = read_hits(b.refresh())
    write_hits(b, read + 5)
    counter = lake.counter()

    # The same race from 10 again, with one call for each writer.
    write_hits(b, 10)
    for table in lake.two_handles(COUNTERS):
        table.update(HITS, set="value = value + 5")
    return {"read": read, "counter": counter, "counter_by_update": lake.counter()}


def run_steps(lake: Lake) -> list[Result]:
    results = [step(lake) for step in (create, race_appends, race_without_retries, find_orphans)]
    schema = pa.schema([("name", pa.string()), ("value", pa.int64())])
    lake.catalog.create_table(COUNTERS, schema, rows=[{"name": "hits", "value": 10}])
    a, b = lake.two_handles(COUNTERS)
    return [*results, race_overwrites(a, b, lake), read_again(b, lake)]


def report(results: list[Result]) -> str:
    _, appends, failed, orphans, overwrites, recovered = results
    return f"""\
# Two writers, one table

## Automatic retries

A and B appended from the same snapshot. Retries: {appends["retries"]["A"]} for A and \
{appends["retries"]["B"]} for B. The table then had {len(appends["snapshots"])} snapshots in one \
line, and {sum(appends["rows_by_day"].values())} rows.

**Rule:** jobs that append, or that leave the whole computation to `update` or `delete`, may rely on
retries. Give a job that a scheduler may run twice an idempotency key.

## What a failed commit leaves

With `commit.retry.num-retries` at 0, B got `{failed["B"]["exception"]}`. The table holds \
{", ".join(failed["rows_by_day"])}. Files left by B: {len(failed["left_by_B"])}. Files left by a \
process that was killed before its commit: {len(failed["left_by_child"])}.

Orphans found: {len(orphans["orphans"])} ({", ".join(f"`{path}`" for path in orphans["orphans"])}).

**Rule:** a writer whose commit fails cleans up at once. Crashes, commits of unknown outcome and
other engines leave orphans: one scheduled job runs `vecberg orphans --delete`, say weekly. It takes
only files three days old, so it is safe beside running writers. Nobody deletes files by hand.

## Lost updates

A and B both read {overwrites["read"]["B"]} and wrote {overwrites["counter"]}. B got \
`{overwrites["B"]["exception"]}`, and `{overwrites["B_after_refresh"]["exception"]}` again after \
only refreshing. It then read {recovered["read"]} and recomputed.

Final counter: {recovered["counter"]}. With one `update` call for each writer: \
{recovered["counter_by_update"]}.

**Rule:** a job that reads rows and writes back what it computed, by `overwrite` or `upsert`, must
read again after a `ValidationException`. It must never resubmit the same values.
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder for the output")
    folder = parser.parse_args().folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        sys.exit(f"{folder} is not empty")

    results = run_steps(Lake(folder))
    for number, result in enumerate(results, start=1):
        (folder / f"step-{number}.json").write_text(json.dumps(result, indent=2) + "\n")
    (folder / "report.md").write_text(report(results))
    print(report(results), end="")


if __name__ == "__main__":
    main()
