"""Lance as a peer: a dataset on disk that returns its `id` column, as Vecberg's table does.

Its thread pools cannot be resized, so it may use every core in every measure.
"""

from functools import cached_property
from pathlib import Path

import lance
import numpy as np
from system import Cost, Index, PeerIndex, Search, Setting, System, bytes_under, opened, rising

QUERY_COUNT = 200  # at milliseconds each, all of them would take most of a run
REFINE_FACTORS = (2, None)


class Lance(System):
    name, version = "Lance", lance.__version__
    timed_calls = 50

    def indexes(self) -> list[Index]:
        kinds = ["IVF_SQ"] if self.data.base.shape[1] % 8 else ["IVF_SQ", "IVF_RQ"]  # its rule
        return [Lists(self, kind) for kind in kinds]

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
        options = {"metric": self.data.metric, **self.options()}
        return Cost.of(lambda: create("emb", self.name, **options))[1]

    def open(self) -> lance.LanceDataset:
        return lance.dataset(self.path)

    def size(self) -> int:
        return bytes_under(self.path / "_indices")

    def ladders(self, k: int) -> list[list[Setting]]:
        return [
            [{"nprobes": count, "refine_factor": factor} for count in rising(1, 256)]
            for factor in REFINE_FACTORS
        ]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        return searcher(opened(self), k, setting)


def searcher(dataset: lance.LanceDataset, k: int, effort: dict, **scan: object) -> Search:
    def search(queries: np.ndarray) -> np.ndarray:
        nearest = {"column": "emb", "q": queries, "k": k, **effort}
        return dataset.to_table(["id", "_distance"], nearest=nearest, **scan)["id"].to_numpy()

    return search
