"""The table, files and Python names that the manual's snippets take for granted."""

import gzip
import json
import subprocess
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from events import ITEM_FIELDS, optional, record
from support import item_rows, vectors

import vecberg

ITEM_SCHEMA = record(id="long", title="string")
READER_SCHEMA = record(id="long")


def shop_rows(first, count):
    ids = np.arange(first, first + count)
    rows = item_rows(first, count)
    for name, values in {
        "tenant": np.where(ids % 2, "initech", "acme"),
        "price": ids % 40 + 0.5,
        "stock": ids % 9,
        "day": [date(2025, 12, 31) + timedelta(int(number % 3)) for number in ids],
    }.items():
        rows = rows.append_column(name, pa.array(values))
    return rows


def write_csv(path, rows):
    rows.to_pandas().assign(emb=rows["emb"].to_pylist()).to_csv(path, index=False)


def write_files():
    Path("day2").mkdir()
    for name, rows in {"day1": shop_rows(0, 300), "day2/a": shop_rows(300, 20)}.items():
        write_csv(f"{name}.csv", rows)
        pq.write_table(rows, f"{name}.parquet")
    lines = (json.dumps(row, default=str) + "\n" for row in shop_rows(320, 20).to_pylist())
    Path("day2/a.jsonl.gz").write_bytes(gzip.compress("".join(lines).encode()))
    write_csv("changed.csv", shop_rows(5, 3))
    write_csv("acme.csv", shop_rows(0, 1))
    shop_rows(400, 300).drop_columns("emb").to_pandas().to_csv("titles.csv", index=False)
    np.save("titles.npy", vectors(300).astype(np.float64))
    np.save("q.npy", vectors(1)[0])

    first = record(**ITEM_FIELDS)
    second = record(**ITEM_FIELDS, price=optional("double"))
    for name, schema in {"v1": first, "v2": second, "reader": READER_SCHEMA}.items():
        Path(f"{name}.avsc").write_text(json.dumps(schema))

    certify = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost"
    files = ["-keyout", "key.pem", "-out", "cert.pem"]
    subprocess.run([*certify.split(), *files], check=True, capture_output=True)


def open_shop():
    """Fills the working folder, and gives the names."""
    write_files()
    catalog = vecberg.load_catalog()
    items = catalog.create_table(
        "shop.items", rows=shop_rows(0, 300), vectors="emb", key="id", partition_by="day(ts)"
    )
    items.create_index(metric="cosine")
    return {
        "np": np,
        "vecberg": vecberg,
        "catalog": catalog,
        "items": items,
        "query": vectors(1)[0],
        "queries": vectors(3),
        "rows": shop_rows(1000, 20),
        "changed": shop_rows(5, 3),
        "day2": shop_rows(300, 20),
        "item_schema": ITEM_SCHEMA,
        "reader_schema": READER_SCHEMA,
    }
