"""Lance as a peer: a dataset on disk that returns its `id` column, as Vecberg's table does.

Its thread pools cannot be resized, so it may use every core in every measure.
"""

from functools import cached_property
from pathlib import Path

import lance
import numpy as np
from system import Cost, Index, PeerIndex, Search, Setting, System, bytes_under, opened, rising

QUERY_COUNT = 200  # at milliseconds each, all of them would take most of a run
REFINE_FACTORS = (4, 2, None)
GRAPH = {"m": 16, "ef_construction": 100, "num_partitions": 1}


class Lance(System):
    name, version = "Lance", lance.__version__

    def indexes(self) -> list[Index]:
        return [Lists(self, "IVF_SQ"), Lists(self, "IVF_RQ"), Graph(self, "IVF_HNSW_SQ")]

    @cached_property
    def queries(self) -> np.ndarray:
        return self.data.queries[:QUERY_COUNT]


class Lists(PeerIndex):
    """With Lance's own choice of the number of lists."""

    def options(self) -> dict[str, int]:
        if self.name != "IVF_PQ":
            return {}
        dimension = self.data.base.shape[1]
        width = next(width for width in (8, 6, 4, 2, 1) if dimension % width == 0)
        return {"num_sub_vectors": dimension // width}

    def build_into(self, path: Path) -> Cost:
        create = lance.write_dataset(self.data.rows(), path).create_index
        return Cost.of(lambda: create("emb", self.name, metric=self.data.metric, **self.options()))[
            1
        ]

    def open(self) -> lance.LanceDataset:
        return lance.dataset(self.path)

    def size(self) -> int:
        return bytes_under(self.path / "_indices")

    def efforts(self, k: int) -> list[Setting]:
        return [{"nprobes": count} for count in rising(1, 256)]

    def ladders(self, k: int) -> list[list[Setting]]:
        return [
            [{**effort, "refine_factor": factor} for effort in self.efforts(k)]
            for factor in REFINE_FACTORS
        ]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        return searcher(opened(self), k, setting)


class Graph(Lists):
    def options(self) -> dict[str, int]:
        return GRAPH

    def efforts(self, k: int) -> list[Setting]:
        return [{"ef": width} for width in rising(k, 4096)]


def searcher(dataset: lance.LanceDataset, k: int, effort: dict, **scan: object) -> Search:
    if "ef" in effort:  # Lance refuses a width below the number of candidates
        effort = {**effort, "ef": max(effort["ef"], k * (effort["refine_factor"] or 1))}

    def search(queries: np.ndarray) -> np.ndarray:
        nearest = {"column": "emb", "q": queries, "k": k, **effort}
        return dataset.to_table(["id", "_distance"], nearest=nearest, **scan)["id"].to_numpy()

    return search
