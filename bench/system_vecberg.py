"""Vecberg as a user meets it: a committed table on disk, searched through the Python package."""

import tempfile

import numpy as np
import pyarrow as pa
from datasets import CACHE, Dataset
from system import Cost, Index, Search, Setting, System

import vecberg

# The shortfall from 1 shrinks by a tenth at each step, from recall 0.5 to 0.999.
RECALLS = [round(1 - 0.5 * 0.9**step, 5) for step in range(60)]


class Vecberg(System):
    name = "Vecberg"

    def __init__(self, data: Dataset) -> None:
        self.version = f"{vecberg.__version__} {vecberg.simd()}"
        self.index = IndexedTable(data)

    def indexes(self, quick: bool) -> list[Index]:
        return [self.index]

    def exact(self) -> tuple[Index, Setting]:
        return self.index, {"exact": True}


class IndexedTable(Index):
    name = "table"

    def __init__(self, data: Dataset) -> None:
        self.data = data
        # Beside the cache, because the temporary folder may be in memory.
        self.warehouse = tempfile.TemporaryDirectory(prefix="warehouse-", dir=CACHE)
        count, dimension = data.base.shape
        vectors = pa.FixedSizeListArray.from_arrays(data.base.reshape(-1), dimension)
        rows = pa.table({"id": np.arange(count), "emb": vectors})
        catalog = vecberg.load_catalog("default", warehouse=self.warehouse.name)
        self.table = catalog.create_table("bench.vectors", rows.schema, vectors={"emb": dimension})
        self.table.append(rows)

    def build(self) -> Cost:
        return Cost.of(lambda: self.table.create_index("emb", metric=self.data.metric, threads=1))

    def size(self) -> int:
        return self.table.index_status()[0].bytes

    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{"recall": recall} for recall in RECALLS]]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        search, fields = self.table.search, ["id"]
        recall, exact = setting.get("recall"), bool(setting.get("exact"))

        def run(queries: np.ndarray) -> np.ndarray:
            return search(
                queries, k=k, selected_fields=fields, threads=threads, recall=recall, exact=exact
            ).to_numpy("id")

        return run
