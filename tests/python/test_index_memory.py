"""An index of more data than the memory limit."""

import subprocess
import sys

import numpy as np
import pyarrow as pa
from embeddings import clustered, indexed, rows_of

import vecberg

BLOCK = clustered(10_000, 256)
BLOCKS = 60
LIMIT = BLOCK.nbytes * BLOCKS // 6

# A child's peak starts at its parent's size, so the command is started from a small process.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)
"""


def block(number):
    return BLOCK + np.roll(BLOCK, 1 + number, axis=0) / 2


def test_build_and_search_keep_within_a_sixth_of_the_data(catalog, cli):
    def peak(*arguments):
        line = [sys.executable, "-c", PEAK, cli.path, *arguments, "--memory-limit", str(LIMIT)]
        return int(subprocess.run(line, check=True, capture_output=True).stdout)

    blocks = (rows_of(block(n), n * len(BLOCK)).to_batches()[0] for n in range(BLOCKS))
    rows = pa.RecordBatchReader.from_batches(rows_of(BLOCK).schema, blocks)
    table = catalog.create_table("a.b", rows=rows, vectors="emb")
    np.save("queries.npy", block(BLOCKS)[:300])

    assert peak("index", "create", "a.b") < LIMIT
    assert peak("search", "a.b", "--query", "queries.npy", "--fallback", "error") < LIMIT
    assert peak("search", "a.b", "--like", "id = 7", "--exact") < LIMIT
    assert table.check_index(queries=np.load("queries.npy"), dry_run=True)[0].recall >= 0.95


def test_a_full_cache_passes_to_the_table_that_is_searched_now(warehouse):
    catalog = vecberg.load_catalog(warehouse=warehouse, cache_bytes=BLOCK.nbytes)
    first, second = indexed(catalog, BLOCK), indexed(catalog, BLOCK[:2000], name="a.second")
    first.search(BLOCK[:2000])
    for _ in range(100):
        expected = second.search(BLOCK[:500:5]).to_pylist()
    for path in warehouse.rglob("*.parquet"):
        path.unlink()
    assert second.search(BLOCK[:500:5]).to_pylist() == expected
