"""What a release has stored must open whole in every later one.

`stored/` has a warehouse for each format version. When a format changes, run this file to add one,
and never change those that are there.
"""

import os
import sys
import tarfile
import tempfile
from pathlib import Path

import numpy as np
import pytest
from embeddings import rows_of

import vecberg

STORED = Path(__file__).with_name("stored")
# Iceberg's paths are absolute. This one leads to wherever the archive is unpacked.
WAREHOUSE = "/proc/self/cwd/warehouse"
STORED_ROWS = {"format-1.tar.xz": 1100, "format-2.tar.xz": 2200}
METRICS = ["l2", "cosine", "dot"]
SCHEMAS = [
    {"type": "record", "name": "Item", "fields": [{"name": "id", "type": "long"}, *more]}
    for more in ([], [{"name": "title", "type": "string", "default": ""}])
]


def store(archive):
    random = np.random.default_rng(0)
    catalog = vecberg.load_catalog(warehouse=WAREHOUSE)
    for metric in METRICS:
        # Enough rows to be calibrated, and few digits, so that the archive is small.
        matrix = np.round(16 * random.standard_normal((2200, 8), dtype=np.float32)) / 16
        table = catalog.create_table(
            f"a.{metric}", rows=rows_of(matrix[:2100]), vectors="emb", key="id"
        )
        table.create_index(metric=metric)
        table.append(rows_of(matrix[2100:], 2100))
        table.delete("id < 10")
    registry = vecberg.load_registry(f"{WAREHOUSE}/registry.db")
    for schema in SCHEMAS:
        registry.register("items-value", schema)
    registry.set_consumer("items-value", "billing", SCHEMAS[0])
    del registry
    with tarfile.open(archive, "w:xz") as packed:
        packed.add("warehouse")


@pytest.fixture(params=sorted(STORED.glob("*.tar.xz")), ids=lambda path: path.name)
def unpacked(request):
    with tarfile.open(request.param) as packed:
        packed.extractall()
    return STORED_ROWS[request.param.name]


@pytest.mark.parametrize("metric", METRICS)
def test_a_stored_index_is_used_and_grows(unpacked, metric):
    table = vecberg.load_catalog(warehouse=WAREHOUSE).load_table(f"a.{metric}")
    status = table.index_status()[0]
    assert (status.metric, status.covered_rows, status.segments, status.dead_rows) == (
        metric,
        unpacked,
        2,
        10,
    )
    queries = np.random.default_rng(1).standard_normal((200, 8), dtype=np.float32)
    assert table.check_index(queries=queries, dry_run=True)[0].recall >= 0.95
    table.append(rows_of(queries, unpacked))
    assert [step.action for step in table.optimize(index_only=True)] == ["merge"]
    assert len(table.search(queries[0], k=3000, fallback="error")) == unpacked + 190


def test_a_stored_registry_keeps_its_schemas_and_consumers(unpacked):
    registry = vecberg.load_registry(f"{WAREHOUSE}/registry.db")
    assert len(registry.versions("items-value")) == 2
    assert list(registry.consumers("items-value")) == ["billing"]
    message = registry.encode(registry.schema("items-value", 1), {"id": 7})
    assert registry.decode(message, reader=registry.schema("items-value", 2)) == {
        "id": 7,
        "title": "",
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        store(STORED / f"{sys.argv[1]}.tar.xz")
