"""Vecberg as a user meets it: a committed table on disk, searched through the Python package."""

import tempfile

import numpy as np
from datasets import CACHE, Dataset
from system import Cost, Index, Search, Setting, System, opened

import vecberg

# The shortfall from 1 shrinks by a tenth at each step, from recall 0.5 to 0.999.
RECALLS = [round(1 - 0.5 * 0.9**step, 5) for step in range(60)]
TABLE = "bench.vectors"


class Vecberg(System):
    name, version, kernels = "Vecberg", vecberg.__version__, vecberg.simd()

    def __init__(self, data: Dataset) -> None:
        super().__init__(data)
        self.index = IndexedTable(self)
        self.index.build()

    def indexes(self) -> list[Index]:
        return [self.index]

    def exact(self) -> tuple[Index, Setting]:
        return self.index, {"exact": True}

    def prepared(self, vectors: np.ndarray) -> np.ndarray:
        return vectors


class IndexedTable(Index):
    def __init__(self, system: System) -> None:
        super().__init__(system, "table")
        # Beside the cache, because the temporary folder may be in memory.
        self.warehouse = tempfile.TemporaryDirectory(prefix="warehouse-", dir=CACHE)
        write_table(self.data, self.warehouse.name)

    def build(self, threads: int = 1) -> Cost:
        table = self.open()
        return Cost.of(lambda: table.create_index(metric=self.data.metric, threads=threads))[1]

    def open(self) -> vecberg.Table:
        return vecberg.load_catalog(warehouse=self.warehouse.name).load_table(TABLE)

    def size(self) -> int:
        return self.open().index_status()[0].bytes

    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{"recall": recall} for recall in RECALLS]]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        search, fields = opened(self).search, ["id"]
        recall, exact = setting.get("recall"), bool(setting.get("exact"))

        def run(queries: np.ndarray) -> np.ndarray:
            return search(
                queries, k=k, selected_fields=fields, threads=threads, recall=recall, exact=exact
            ).to_numpy("id")

        return run


def write_table(data: Dataset, warehouse: str) -> vecberg.Table:
    catalog = vecberg.load_catalog(warehouse=warehouse)
    return catalog.create_table(TABLE, rows=data.rows(), vectors="emb")
