"""hnswlib as a peer. pip compiles it here, for this processor."""

from importlib.metadata import version

import hnswlib
import numpy as np
from datasets import CACHE, Dataset
from system import Cost, Index, Search, Setting, System, rising

SPACES = {"l2": "l2", "cosine": "cosine", "dot": "ip"}
CONSTRUCTION_WIDTH = 200


class Hnswlib(System):
    name = "hnswlib"

    def __init__(self, data: Dataset) -> None:
        self.version = version("hnswlib")
        self.data = data

    def indexes(self, quick: bool) -> list[Index]:
        return [Graph(self.data, links) for links in ([16] if quick else [12, 16, 32])]


class Graph(Index):
    def __init__(self, data: Dataset, links: int) -> None:
        self.data, self.links = data, links
        self.name = f"M={links}"
        self.path = CACHE / f"hnswlib-{version('hnswlib')}" / f"{data.name}-{data.metric}-{links}"
        self.graph: hnswlib.Index | None = None

    def empty(self) -> hnswlib.Index:
        return hnswlib.Index(SPACES[self.data.metric], self.data.base.shape[1])

    def build(self) -> Cost:
        graph = self.empty()
        graph.init_index(len(self.data.base), M=self.links, ef_construction=CONSTRUCTION_WIDTH)
        cost = Cost.of(lambda: graph.add_items(self.data.base, num_threads=1))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        graph.save_index(str(self.path))
        return cost

    def size(self) -> int:
        return self.path.stat().st_size - self.data.base.nbytes

    def ladders(self, k: int) -> list[list[Setting]]:
        return [[{"ef": width} for width in rising(k, 4096)]]

    def searcher(self, setting: Setting, k: int, threads: int, query_count: int) -> Search:
        if self.graph is None:
            if not self.path.exists():
                self.build()
            self.graph = self.empty()
            self.graph.load_index(str(self.path))
        self.graph.set_ef(int(setting["ef"]))
        query = self.graph.knn_query

        def run(queries: np.ndarray) -> np.ndarray:
            return query(queries, k, threads)[0]

        return run
